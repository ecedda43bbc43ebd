import { date, type Time, unixMs } from "./arguments.js";
import { rethrow, typed } from "./errors.js";
import type { Range } from "./layout.js";
import { addon } from "./native.js";

/** A new UUIDv7. Those of one process rise strictly, across its threads. */
export function uuid7(): string {
  try {
    return addon.uuid7();
  } catch (error) {
    rethrow(error);
  }
}

/** The time of a UUIDv7. */
export function uuid7Time(uuid: string): Date {
  return date(typed(() => addon.uuid7Time(uuid)));
}

/** The UUIDv7s whose time is from `from` up to `to`. */
export function uuid7Range(from: Time, to: Time): Range<string> {
  const [start, end] = typed(() => addon.uuid7Range(unixMs(from), unixMs(to)));
  return { start, end };
}

/** A new ULID. Those of one process rise strictly, across its threads. */
export function ulid(): string {
  try {
    return addon.ulid();
  } catch (error) {
    rethrow(error);
  }
}

/** The time of a ULID. */
export function ulidTime(ulid: string): Date {
  return date(typed(() => addon.ulidTime(ulid)));
}

/** The ULIDs whose time is from `from` up to `to`. */
export function ulidRange(from: Time, to: Time): Range<string> {
  const [start, end] = typed(() => addon.ulidRange(unixMs(from), unixMs(to)));
  return { start, end };
}
