import { constants } from "node:os";
import { isMainThread } from "node:worker_threads";
import { typed } from "./errors.js";
import { flush, poll } from "./logging.js";
import * as native from "./native.js";

const STOPS = ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT"] as const;

/** The generators with a lease. A collection that freed one would wait for its store. */
const leased = new Set<native.Generator>();
let isKillWrapped = false;

/** @internal */
export function noteOpened(generator: native.Generator): void {
  if (!generator.hasStore()) return;
  leased.add(generator);
  poll(true);
  if (isMainThread && !isKillWrapped) wrapKill();
}

/** @internal */
export function noteClosed(generator: native.Generator): void {
  if (!leased.delete(generator)) return;
  flush();
  poll(leased.size > 0);
}

/**
 * NestJS and signal-exit end a graceful stop by sending the signal again, and dying of it runs no handler of the exit.
 * A listener of our own would not do: it would change what they and Node make of the signal.
 */
function wrapKill(): void {
  isKillWrapped = true;
  const kill = process.kill;
  process.kill = (pid, signal) => {
    const stop = STOPS.find((name) => name === (signal ?? "SIGTERM") || constants.signals[name] === signal);
    // The kernel spares a container's first process, which goes on to a normal exit.
    if (pid === process.pid && pid !== 1 && stop && process.listenerCount(stop) === 0) {
      native.addon.beforeExit();
      flush();
    }
    return kill.call(process, pid, signal);
  };
}

/**
 * Makes a process safe that was resumed from a snapshot: every lease is claimed afresh, and UUIDs and ULIDs get new
 * random bits. Call it from the platform's restore hook, before the first ID.
 */
export function afterRestore(): void {
  typed(() => native.addon.afterRestore());
}
