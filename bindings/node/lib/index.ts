export { type IdLike, parseId, type Time } from "./arguments.js";
export { ManualClock } from "./clock.js";
export { getDefault, openDefault, setDefault } from "./default.js";
export {
  ClockError,
  ClosedError,
  InvalidValueError,
  LeaseError,
  NodeUnavailableError,
  RimeidError,
  SettingError,
  StoreError,
  WouldWaitError,
  WrongStoreError,
} from "./errors.js";
export { Generator, type Health } from "./generator.js";
export { parseJson } from "./json.js";
export { decode, Layout, type Parts, type Range } from "./layout.js";
export { type Logger, setLogger } from "./logging.js";
export { afterRestore } from "./process.js";
export type { LayoutSettings, Settings } from "./settings.js";
export { type Encoding, fromPrefixed, fromText, fromTypeId, Keys, toPrefixed, toText, toTypeId } from "./texts.js";
export { ulid, ulidRange, ulidTime, uuid7, uuid7Range, uuid7Time } from "./wide.js";
