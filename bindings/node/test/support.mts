import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import pg from "pg";

const home = mkdtempSync(join(tmpdir(), "rimeid-"));
process.on("exit", () => rmSync(home, { recursive: true, force: true }));

/** A folder that lasts until the file's tests end. */
export function folder(): string {
  return mkdtempSync(join(home, "store-"));
}

/** The URL of a new database, on the server that `.ci/with-postgres` has started. */
export async function database(): Promise<string> {
  const server = process.env.POSTGRES_URL;
  if (!server) throw new Error("run the tests under .ci/with-postgres");
  const name = `test_${crypto.randomUUID().replaceAll("-", "")}`;
  const client = new pg.Client(server);
  await client.connect();
  await client.query(`CREATE DATABASE ${name}`);
  await client.end();
  return new URL(name, server).href;
}

export async function until(holds: () => boolean): Promise<void> {
  while (!holds()) await setTimeout(10);
}

/** Runs a CommonJS program that has the package as `rimeid`. */
export async function program(source: string, env: Record<string, string> = {}) {
  const path = join(mkdtempSync("test/out/program-"), "main.cjs");
  writeFileSync(path, `const rimeid = require("rimeid");\n(async () => { ${source} })();`);
  const child = spawn(process.execPath, ["--expose-gc", path], { env: { ...process.env, ...env }, timeout: 60_000 });
  let [stdout, stderr] = ["", ""];
  child.stdout.on("data", (data) => (stdout += data));
  child.stderr.on("data", (data) => (stderr += data));
  const [code, signal] = await once(child, "close");
  return { end: code ?? signal, lines: stdout.split("\n").filter(Boolean), stderr };
}
