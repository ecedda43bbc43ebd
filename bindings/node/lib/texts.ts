import { type IdLike, parseId } from "./arguments.js";
import { SettingError, typed } from "./errors.js";
import * as native from "./native.js";

const { addon } = native;

/** The last three have a fixed width, and sort as the IDs do. */
export type Encoding = "decimal" | "hex" | "base32" | "base62";

/** Writes an ID in an encoding. */
export function toText(id: IdLike, encoding: Encoding): string {
  return typed(() => addon.toText(parseId(id), encoding));
}

/** Reads what `toText` wrote. */
export function fromText(text: string, encoding: Encoding): bigint {
  return typed(() => addon.fromText(text, encoding));
}

/** Writes an ID after the name of its type, as in `order_0000000000d8k`. */
export function toPrefixed(id: IdLike, prefix: string): string {
  return typed(() => addon.toPrefixed(parseId(id), prefix));
}

/** Reads what `toPrefixed` wrote with this prefix. */
export function fromPrefixed(text: string, prefix: string): bigint {
  return typed(() => addon.fromPrefixed(text, prefix));
}

/** Writes a UUID as a TypeID, as in `user_01fwhe4ydgfk1shh6w1g60eecf`. */
export function toTypeId(uuid: string, prefix: string): string {
  return typed(() => addon.toTypeId(uuid, prefix));
}

/** Reads a TypeID with this prefix, as a UUID. */
export function fromTypeId(text: string, prefix: string): string {
  return typed(() => addon.fromTypeId(text, prefix));
}

/** The keys that mask IDs. The first masks, and all are read. */
export class Keys {
  readonly #native: native.Keys;

  /** Up to 16 keys of 32 hex digits, with commas between. */
  constructor(keys: string) {
    this.#native = typed(() => new addon.Keys(keys));
  }

  /** The keys in an environment variable. */
  static fromEnv(variable = "RIMEID_KEY"): Keys {
    const keys = process.env[variable];
    if (keys === undefined) throw new SettingError(`${variable}: it is not set`, "setting");
    return new Keys(keys);
  }

  /** Writes an ID as a text that shows nothing of its time, node or order. */
  mask(id: IdLike, prefix = ""): string {
    return typed(() => this.#native.mask(parseId(id), prefix));
  }

  /** Reads what any of the keys has masked with this prefix. */
  unmask(text: string, prefix = ""): bigint {
    return typed(() => this.#native.unmask(text, prefix));
  }
}
