import { setImmediate } from "node:timers/promises";
import type { IdLike } from "./arguments.js";
import { fromReason, InvalidValueError, rethrow, type RimeidError, typed } from "./errors.js";
import { Layout, type Parts } from "./layout.js";
import type * as native from "./native.js";
import { noteClosed, noteOpened } from "./process.js";
import { type Settings, toNative } from "./settings.js";

/** A batch is refused beyond this, so that a wrong count cannot use up the heap. */
const MAX_BATCH = 1_000_000;
/** `takeAsync` lets the event loop run after this many IDs. */
const SLICE = 4096;

/** Whether a generator can go on issuing IDs. */
export interface Health {
  /** The answer for a readiness probe. */
  ready: boolean;
  /** What is wrong, even if IDs are still being issued. */
  problem?: RimeidError;
  /** Whether the store has shown, at any time, that IDs may have repeated. */
  mayHaveRepeated: boolean;
  /** The node id. With a lease on any free one, that can change. */
  node?: number;
  /** How long IDs go on without the store. */
  leaseLeftMs?: number;
  /** The fingerprint of the namespace in the store, for the setting `expect`. */
  fingerprint?: string;
}

/** Issues 64-bit IDs that rise strictly. */
export class Generator {
  /** The layout of its IDs. */
  readonly layout: Layout;
  readonly #native: native.Generator;
  readonly #slot = new BigUint64Array(new ArrayBuffer(8));
  readonly #draw: () => void;
  #waiting?: Promise<bigint>;
  #closing?: Promise<void>;

  private constructor(opened: unknown) {
    this.#native = opened as native.Generator;
    if (!this.#native?.drawInto) throw new TypeError("use await Generator.open(settings)");
    this.#draw = this.#native.drawInto(this.#slot);
    this.layout = new Layout(this.#native.layout().text());
    noteOpened(this.#native);
  }

  /** Opens a generator on `store`, `node` or both. It takes no setting from the environment. */
  static async open(settings: Settings): Promise<Generator> {
    return new Generator(await toNative(settings, false).open().catch(rethrow));
  }

  /** Opens a generator with the process's `RIMEID_*` variables, not a worker's own `env`. `settings` override them. */
  static async fromEnv(settings: Settings = {}): Promise<Generator> {
    return new Generator(await toNative(settings, true).open().catch(rethrow));
  }

  /**
   * Issues an ID. It waits for the clock if that takes at most 20 ms, as for the next tick, and never for the store.
   * Where it throws for that reason, `nextIdAsync` would wait.
   */
  nextId(): bigint {
    return this.#idAtHand() ?? this.#nextIdSoon();
  }

  /** `nextId` in decimal digits, for JSON. */
  nextString(): string {
    return this.nextId().toString();
  }

  /** Issues an ID, or throws where there is none at once. */
  tryNextId(): bigint {
    return this.#idAtHand() ?? typed(() => this.#native.tryNextId());
  }

  /**
   * Issues an ID, waiting off the event loop for the clock or a late lease, within the library's limits. However many
   * calls wait, a generator takes one thread of libuv's pool.
   */
  async nextIdAsync(): Promise<bigint> {
    for (;;) {
      // One call waits for all, so an outage takes one thread of libuv's pool. The others come after it, in order.
      if (this.#waiting) {
        await this.#waiting;
        continue;
      }
      return this.#idAtHand() ?? (await (this.#waiting = this.#nextIdLater()));
    }
  }

  /** `nextIdAsync` in decimal digits. */
  async nextStringAsync(): Promise<string> {
    return (await this.nextIdAsync()).toString();
  }

  /** Issues up to a million IDs, waiting as `nextId` does for each tick. */
  take(count: number): bigint[] {
    checkCount(count);
    const ids: bigint[] = [];
    while (ids.length < count) {
      ids.push(this.nextId());
      this.#addAtHand(ids, count);
    }
    return ids;
  }

  /** `take`, waiting as `nextIdAsync` does. */
  async takeAsync(count: number): Promise<bigint[]> {
    checkCount(count);
    const ids: bigint[] = [];
    while (ids.length < count) {
      if (ids.length > 0) await setImmediate();
      ids.push(await this.nextIdAsync());
      this.#addAtHand(ids, count);
    }
    return ids;
  }

  /** Takes apart an ID of this generator's layout. */
  decode(id: IdLike): Parts {
    return this.layout.decode(id);
  }

  /** Whether it can go on issuing IDs. It does no I/O. */
  health(): Health {
    const { problem, ...rest } = typed(() => this.#native.health());
    return problem ? { ...rest, problem: fromReason(problem) } : rest;
  }

  /** Gives the lease back, as the end of the process does too. Once it has settled, calls throw `ClosedError`. */
  close(): Promise<void> {
    const closed = () => noteClosed(this.#native);
    return (this.#closing ??= this.#native.close().finally(closed).catch(rethrow));
  }

  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** The ID 0 is passed over, which does no harm. */
  #idAtHand(): bigint | null {
    this.#draw();
    const id = this.#slot[0];
    return id === 0n ? null : id;
  }

  #nextIdSoon(): bigint {
    return typed(() => this.#native.nextIdSoon());
  }

  #nextIdLater(): Promise<bigint> {
    const over = () => (this.#waiting = undefined);
    return this.#native.nextIdLater().finally(over).catch(rethrow);
  }

  #addAtHand(ids: bigint[], count: number): void {
    for (const id of this.#native.idsAtHand(Math.min(count - ids.length, SLICE))) ids.push(id);
  }
}

function checkCount(count: number): void {
  if (!Number.isInteger(count) || count < 0 || count > MAX_BATCH) {
    throw new InvalidValueError(`a batch has from 0 to ${MAX_BATCH} IDs`, "value");
  }
}
