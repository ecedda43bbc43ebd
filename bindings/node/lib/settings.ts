import { types } from "node:util";
import { type IdLike, parseId, unixMs } from "./arguments.js";
import { ManualClock } from "./clock.js";
import { typed } from "./errors.js";
import type { Layout } from "./layout.js";
import * as native from "./native.js";

/** The shape of an ID. */
export interface LayoutSettings {
  /** A preset such as `twitter`, or fields such as `time:41,node:10,sequence:12`. */
  layout?: string | Layout;
  /** The start of tick 0: a `Date`, Unix milliseconds, or a text such as `2024-01-01`. */
  epoch?: Date | number | string;
  /** The length of a tick, such as `10ms`. */
  tick?: string;
}

/** The command's options, in camel case. A length has a unit, as in `30s`. `undefined` leaves a setting as it is. */
export interface Settings extends LayoutSettings {
  /** Where to lease a node id: a URL, or a directory. */
  store?: string;
  /** The node id. Without a store, no other machine may use it. */
  node?: number | string;
  /** The name of the ID space in the store. */
  namespace?: string;
  /** How far ahead a lease is renewed. */
  window?: string;
  /** How long IDs go on without the store. */
  grace?: string;
  /** How long to wait for the store or for a free node id. */
  patience?: string;
  /** What to do when the clock steps back. */
  rollback?: string;
  /** How far this clock may be from the store's. */
  maxSkew?: string;
  /** Whether to wait out any holder that the store may have forgotten. */
  quarantine?: boolean;
  /** The node ids that may be leased, such as `512..1024`. */
  within?: string;
  /** The fingerprint that the store must have. */
  expect?: string;
  /** The name of a clock, such as `anchored`, or a clock for tests. */
  clock?: string | ManualClock;
  /** How to wait for the next tick when this one is full. The default is `sleep`. */
  wait?: "sleep" | "spin";
  /** Whether to vary the first sequence number of a tick, so that `id % n` is even. */
  spread?: boolean;
  /** The highest ID that exists already. Opening fails unless new IDs will sort above it. */
  above?: IdLike;
}

/** @internal Settings go through by name, so the library decides which there are. */
export function toNative(settings: Settings, fromEnv: boolean): native.Settings {
  if (typeof settings !== "object" || settings === null) throw new TypeError("give the settings as an object");
  const all = new native.addon.Settings(fromEnv);
  for (const [key, value] of Object.entries(settings)) {
    if (value === undefined) continue;
    // As a text, null would name a directory.
    if (value === null) throw new TypeError("a setting cannot be null; leave it out");
    if (key === "above") all.setAbove(parseId(value));
    else if (key === "clock" && value instanceof ManualClock) all.setClock(value.native);
    else if (key === "store" && typeof value !== "string") throw new TypeError("store: give a string");
    else {
      const name = key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
      typed(() => all.set(name, String(types.isDate(value) ? unixMs(value) : value)));
    }
  }
  return all;
}
