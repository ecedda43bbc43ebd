import assert from "node:assert/strict";
import { test } from "node:test";
import { Generator, NodeUnavailableError } from "rimeid";
import { folder, program } from "./support.mjs";

const DRAW = `const draw = async () => (await rimeid.Generator.fromEnv()).take(20000).join("\\n");`;
const hosts = {
  cluster: `${DRAW}
    const cluster = require("node:cluster");
    if (cluster.isWorker) process.send(await draw(), () => process.disconnect());
    else for (let n = 0; n < 4; n++) cluster.fork().on("message", (ids) => console.log(ids));`,
  worker_threads: `${DRAW}
    const { Worker, parentPort } = require("node:worker_threads");
    if (parentPort) parentPort.postMessage(await draw());
    else for (let n = 0; n < 4; n++) new Worker(__filename).on("message", (ids) => console.log(ids));`,
};

for (const [name, source] of Object.entries(hosts)) {
  test(`no ID repeats under ${name}, on one node id or on a store`, async () => {
    for (const env of [{ RIMEID_NODE: "9" }, { RIMEID_STORE: folder() }] as Record<string, string>[]) {
      const { end, lines, stderr } = await program(source, { ...env, RIMEID_LAYOUT: "js53" });
      assert.deepEqual([end, stderr, lines.length, new Set(lines).size], [0, "", 80_000, 80_000]);
    }
  });
}

const OPEN = "const ids = await rimeid.Generator.fromEnv();";
const stop = (handler: string) => `${OPEN} setInterval(() => {}, 1000);
  process.once("SIGTERM", () => setImmediate(() => { ids.nextId(); ${handler} }));
  process.kill(process.pid, "SIGTERM");`;
const inWorker = (work: string, main: string) => `const { Worker, parentPort } = require("node:worker_threads");
  if (parentPort) { ${OPEN} parentPort.postMessage(0); ${work} }
  else { const worker = new Worker(__filename).on("message", () => ${main}); }`;
const ends: [string, string, number | string][] = [
  ["an empty event loop", `${OPEN} process.on("exit", () => ids.nextId());`, 0],
  ["a collection and an exit", "await rimeid.Generator.fromEnv(); gc();", 0],
  ["process.exit", `${OPEN} process.exit(3);`, 3],
  ["an uncaught error", `${OPEN} throw new Error();`, 1],
  ["a graceful stop", stop("process.exit()"), 0],
  ["a graceful stop that sends its signal again", stop("process.kill(process.pid)"), "SIGTERM"],
  ["a worker's termination in a wait", inWorker("for (;;) await ids.takeAsync(1e6);", "worker.terminate()"), 0],
  ["an exit beside a busy worker", inWorker("for (;;) ids.nextId();", "process.exit()"), 0],
];

async function reopenAfter(source: string, expected: number | string) {
  const settings = { store: folder(), node: 3, layout: "js53" };
  const env = { RIMEID_STORE: settings.store, RIMEID_NODE: "3", RIMEID_LAYOUT: "js53", RIMEID_WINDOW: "5m" };
  const { end, stderr } = await program(source, env);
  assert.equal(end, expected, stderr);
  await (await Generator.open(settings)).close();
}

for (const [name, source, end] of ends) test(`the lease is given back at ${name}`, () => reopenAfter(source, end));

test("a killed process keeps its node id", async () => {
  await assert.rejects(reopenAfter(`${OPEN} process.kill(process.pid, "SIGKILL");`, "SIGKILL"), NodeUnavailableError);
});
