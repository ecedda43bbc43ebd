import { types } from "node:util";
import { InvalidValueError, typed } from "./errors.js";
import { addon } from "./native.js";

/** An ID, as a bigint or its decimal digits. A number will do only while it is exact, below 2**53. */
export type IdLike = bigint | string | number;

/** A time, as a `Date` or Unix milliseconds. */
export type Time = Date | number;

/** An ID as a bigint. A number that has lost an ID's last digits is refused. */
export function parseId(id: IdLike): bigint {
  if (typeof id === "string") return typed(() => addon.fromText(id, "decimal"));
  if (typeof id !== "bigint" && typeof id !== "number") throw new TypeError("an ID is a bigint or its digits");
  if (typeof id === "number" && !Number.isSafeInteger(id)) {
    throw new InvalidValueError("this number has lost an ID's last digits; keep the ID as a string", "value");
  }
  if (id < 0 || id >= 2n ** 64n) throw new InvalidValueError("an ID is from 0 to 2**64 - 1", "value");
  return BigInt(id);
}

/** @internal */
export function unixMs(time: Time): number {
  if (typeof time !== "number" && !types.isDate(time)) throw new TypeError("a time is a Date or Unix milliseconds");
  return date(Number(time)).getTime();
}

/** @internal */
export function date(unixMs: number): Date {
  const time = new Date(unixMs);
  if (Number.isNaN(time.getTime())) throw new InvalidValueError(`no Date is at Unix ms ${unixMs}`, "value");
  return time;
}
