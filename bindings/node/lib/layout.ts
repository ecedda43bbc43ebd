import { date, type IdLike, parseId, type Time, unixMs } from "./arguments.js";
import { typed } from "./errors.js";
import type * as native from "./native.js";
import { type LayoutSettings, toNative } from "./settings.js";

/** An ID taken apart. */
export interface Parts {
  /** The start of its tick. */
  time: Date;
  /** The node id: every field but time and sequence. */
  node: number;
  sequence: number;
  /** The value of each of the layout's fields. */
  fields: Record<string, number>;
}

/** Bounds for `WHERE id >= start AND id < end`. */
export interface Range<T> {
  start: T;
  end: T;
}

/** The shape of a 64-bit ID. */
export class Layout {
  readonly #native: native.Layout;
  readonly #names: string[];

  /** A preset such as `twitter`, or fields such as `time:41,node:10,sequence:12`. Without either, the default. */
  constructor(layout?: string, settings: Omit<LayoutSettings, "layout"> = {}) {
    this.#native = typed(() => toNative({ ...settings, layout }, false).layout());
    this.#names = this.#native.names();
  }

  /** The layout that `RIMEID_LAYOUT`, `RIMEID_EPOCH` and `RIMEID_TICK` give. */
  static fromEnv(): Layout {
    return new Layout(typed(() => toNative({}, true).layout()).text());
  }

  /** Takes an ID apart. */
  decode(id: IdLike): Parts {
    const [time, node, sequence, ...values] = typed(() => this.#native.decode(parseId(id))).map(Number);
    const fields = Object.fromEntries(this.#names.map((name, index) => [name, values[index]]));
    return { time: date(time), node, sequence, fields };
  }

  /** The IDs whose time is from `from` up to `to`. */
  range(from: Time, to: Time): Range<bigint> {
    const [start, end] = typed(() => this.#native.range(unixMs(from), unixMs(to)));
    return { start, end };
  }

  /** The text that the constructor and the command take. */
  toString(): string {
    return this.#native.text();
  }
}

/** Takes an ID apart. The layout is the default one unless it is given. */
export function decode(id: IdLike, layout?: string | Layout): Parts {
  return (layout instanceof Layout ? layout : new Layout(layout)).decode(id);
}
