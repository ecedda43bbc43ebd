// Prints an ID of its own and one of a worker thread, from the store in the environment, and closes nothing.

import { isMainThread, Worker } from "node:worker_threads";
import { Generator } from "rimeid";

console.log(await (await Generator.fromEnv()).nextStringAsync());
if (isMainThread) new Worker(import.meta.filename);
