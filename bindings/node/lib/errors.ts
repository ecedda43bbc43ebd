/** Any failure of rimeid's, with the library's message. An argument of the wrong type is a `TypeError` instead. */
export class RimeidError extends Error {
  constructor(
    message: string,
    /** A label for a metric or a log, such as `clock_behind`. */
    readonly code: string,
    /** How long until another try can succeed, where time alone will mend it. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
    this.name = new.target.name;
  }

  /** `JSON.stringify` would leave out an error's message, as in a reply with `health()`. */
  toJSON(): { name: string; code: string; message: string; retryAfterMs?: number } {
    const { name, code, message, retryAfterMs } = this;
    return { name, code, message, retryAfterMs };
  }
}

/** A setting, a layout or a key is wrong. */
export class SettingError extends RimeidError {}
/** A number, a text or a time is not an ID's. */
export class InvalidValueError extends RimeidError {}
/** The tick is used up, and this call does not wait for the next. */
export class WouldWaitError extends RimeidError {}
/** The clock has gone back, or is far from the store's, or is outside the layout's years. */
export class ClockError extends RimeidError {}
/** The lease has run out. IDs resume once it is renewed. */
export class LeaseError extends RimeidError {}
/** Another process has the lease on the node id, or none is free. */
export class NodeUnavailableError extends RimeidError {}
/** The store failed, or cannot be trusted. */
export class StoreError extends RimeidError {}
/** The store has another fingerprint than the one expected, or has moved. */
export class WrongStoreError extends StoreError {}
/** The generator is closed. */
export class ClosedError extends RimeidError {}

const classes: Record<string, typeof RimeidError | undefined> = {
  Setting: SettingError,
  Value: InvalidValueError,
  WouldWait: WouldWaitError,
  Clock: ClockError,
  Lease: LeaseError,
  NodeUnavailable: NodeUnavailableError,
  Store: StoreError,
  WrongStore: WrongStoreError,
  Closed: ClosedError,
};

/** @internal The error for a reason that `src/errors.rs` wrote. */
export function fromReason(reason: string): RimeidError {
  const [, kind, code, retry, message] = /^rimeid (\w+) (\w+) (\S+) (.*)$/s.exec(reason) ?? [];
  if (message === undefined) return new RimeidError(reason, "system");
  return new (classes[kind] ?? RimeidError)(message, code, retry === "-" ? undefined : Number(retry));
}

/** @internal Throws what the addon threw, as an error of its class. */
export function rethrow(error: unknown): never {
  // By its code, since in a test runner's sandbox the addon's errors are another realm's.
  const { code, message } = error as { code?: unknown; message: string };
  if (code === "GenericFailure") throw fromReason(message);
  throw code === "StringExpected" ? new TypeError(`give a string: ${message}`) : error;
}

/** @internal Calls the addon. */
export function typed<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    rethrow(error);
  }
}
