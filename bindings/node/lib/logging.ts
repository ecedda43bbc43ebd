import { addon } from "./native.js";

/** Where events go. `console`, pino and winston all fit. A level without a method is dropped. */
export interface Logger {
  info?(message: string): unknown;
  warn?(message: string): unknown;
  error?(message: string): unknown;
}

/** The addon's threads never call JavaScript, so events are fetched this often. */
const POLL_MS = 250;

const standard: Logger = { warn: (message) => console.warn(message), error: (message) => console.error(message) };
let logger = standard;
let timer: NodeJS.Timeout | undefined;

/**
 * Sends events of level info and above to `to`. Until then, and after `undefined`, warnings and errors go to the
 * console. Any thread that holds a lease may log another thread's event, so call this in each.
 */
export function setLogger(to: Logger | undefined): void {
  logger = to ?? standard;
}

/** @internal Logs the events that wait. */
export function flush(): void {
  for (let event; (event = addon.takeEvent());) {
    try {
      logger[event[0]]?.(`rimeid: ${event[1]}`);
    } catch (error) {
      // It would end the process from a timer that is not the application's.
      console.error(`rimeid: ${event[1]}`, error);
    }
  }
}

/** @internal Starts or stops fetching events. The timer does not keep the process alive. */
export function poll(isWanted: boolean): void {
  clearInterval(timer);
  process.off("exit", flush);
  if (!isWanted) return;
  timer = setInterval(flush, POLL_MS).unref();
  process.on("exit", flush);
}
