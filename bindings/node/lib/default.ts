import { SettingError } from "./errors.js";
import { Generator } from "./generator.js";

let current: Generator | undefined;
let opening: Promise<Generator> | undefined;

/** Makes `generator` the one behind this thread's ORM columns. `undefined` forgets it. */
export function setDefault(generator: Generator | undefined): void {
  if (generator !== undefined && !(generator instanceof Generator)) {
    throw new TypeError("give a Generator; was Generator.open awaited?");
  }
  current = generator;
}

/** This thread's default generator. Unless one was set, the first call opens it from the environment. */
export async function openDefault(): Promise<Generator> {
  if (current) return current;
  // Each call after a failure tries afresh.
  opening ??= Generator.fromEnv()
    .then(async (opened) => {
      if (current) await opened.close();
      return (current ??= opened);
    })
    .finally(() => (opening = undefined));
  return opening;
}

/** The default generator, for code that cannot await. It throws until there is one. */
export function getDefault(): Generator {
  if (current) return current;
  throw new SettingError("there is no default generator yet: await openDefault() at start-up", "setting");
}
