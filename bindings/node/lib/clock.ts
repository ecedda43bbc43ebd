import { type Time, unixMs } from "./arguments.js";
import { typed } from "./errors.js";
import * as native from "./native.js";

/**
 * A clock for tests, which moves only when told to or when a call would wait. A generator on it shares nothing with
 * others of its node id, and so gives the same IDs in every run. It needs no store. Fake timers have no effect on
 * any generator, nor on `uuid7` and `ulid`.
 *
 * @example setDefault(await Generator.open({ node: 1, clock: new ManualClock(new Date("2026-05-01")) }));
 */
export class ManualClock {
  /** @internal */
  readonly native: native.ManualClock;

  constructor(time: Time = Date.now()) {
    this.native = typed(() => new native.addon.ManualClock(unixMs(time)));
  }

  /** The time it shows. */
  now(): Date {
    return new Date(this.native.now());
  }

  /** Sets it to `time`, forward or back. */
  set(time: Time): void {
    typed(() => this.native.set(unixMs(time)));
  }

  /** Moves it by `ms`, which may be negative. */
  advance(ms: number): void {
    this.set(this.native.now() + ms);
  }
}
