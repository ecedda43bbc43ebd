// The harness's protocol: `protocol.mjs NAME TASK ARGUMENTS...`. See docs/harness.md.

import { Snowflake } from "@sapphire/snowflake";
import { writeSync } from "node:fs";
import * as rimeid from "rimeid";
import { monotonicFactory } from "ulid";
import { v7 } from "uuid";
import { uuidv7 } from "uuidv7";

/** @typedef {() => unknown} Next */
/** @typedef {{ next: Next, close?: () => Promise<void> }} Contender */
/** @typedef {() => Contender | Promise<Contender>} Open */

const { BENCH_NODE: node = "", BENCH_STORE: store } = process.env;

/** @param {rimeid.Settings} settings */
async function ours(settings) {
  const ids = await rimeid.Generator.open(settings);
  return { next: () => ids.nextId(), close: () => ids.close() };
}

/** @type {Record<string, Open>} */
const contenders = {
  floor: () => ({ next: () => 0 }),
  rimeid: () => ours({ node }),
  "rimeid, leased": () => ours({ store }),
  "@sapphire/snowflake": () => {
    const ids = new Snowflake(new Date("2025-01-01"));
    [ids.workerId, ids.processId] = [BigInt(node) / 32n, BigInt(node) % 32n];
    return { next: () => ids.generate() };
  },
  "rimeid uuid7": () => ({ next: rimeid.uuid7 }),
  uuid: () => ({ next: v7 }),
  uuidv7: () => ({ next: uuidv7 }),
  "rimeid ulid": () => ({ next: rimeid.ulid }),
  ulid: () => ({ next: monotonicFactory() }),
};

const now = () => performance.now() * 1e6;
const nobody = new Int32Array(new SharedArrayBuffer(4));
/** @param {number} nanos */
const sleep = (nanos) => Atomics.wait(nobody, 0, 0, nanos / 1e6);
/** @param {unknown[]} ids */
const report = (ids) => writeSync(1, `${[process.pid, ...ids].join(" ")}\n`);

/**
 * The time that `count` calls take, and then their IDs.
 * @param {Next} next
 * @param {number} count
 */
function timed(next, count) {
  const line = new Array(1 + count).fill(null);
  const start = now();
  for (let n = 1; n <= count; n++) line[n] = next();
  line[0] = Math.round(now() - start);
  return line;
}

/** @type {Record<string, (next: Next, ...words: string[]) => string[]>} */
const timedTasks = {
  paced(next, between, gap, count) {
    const memory = new Uint8Array(between === "work" ? 4 << 20 : 0);
    return Array.from({ length: Number(count) }, () => {
      const due = now() + Number(gap) * (0.9 + Math.random() / 5);
      if (between === "asleep") sleep(due - now());
      while (between !== "asleep" && now() < due) {
        for (let n = 0; n < memory.length; n += 64) memory[n]++;
        if (between === "work") memory[1] = Date.now();
      }
      return timed(next, 1).join(" ");
    });
  },
  bursts(next, pause, size, count) {
    return Array.from({ length: Number(count) }, () => {
      sleep(Number(pause));
      return timed(next, Number(size)).join(" ");
    });
  },
  flood(next, nanos, most) {
    const runs = [];
    const [length, limit, before, start] = [Number(nanos), Number(most), process.cpuUsage(), now()];
    while (now() - start < length && runs.length * 256 < limit) runs.push(timed(next, 256));
    const [time, { user, system }] = [Math.round(now() - start), process.cpuUsage(before)];
    return [[time, (user + system) * 1000, ...runs.map((run) => run.slice(1).join(" "))].join(" ")];
  },
};

/** @param {Next} next */
function draw(next) {
  const ids = [];
  try {
    while (ids.length < 20) ids.push(next());
  } catch {
    // The line ends early.
  }
  report(ids);
}

/**
 * @param {Open} open
 * @param {boolean} keeps
 */
async function onDuty(open, keeps) {
  for (;;) {
    report([]);
    try {
      const { next, close } = await open();
      for (draw(next); keeps; draw(next)) sleep(1e6);
      await close?.();
    } catch {
      sleep(1e6);
    }
  }
}

const [name, task, ...words] = process.argv.slice(2);
if (task === "issue" || task === "rebuild") await onDuty(contenders[name], task === "issue");
const { next } = await contenders[name]();
for (let n = 0; n < 10_000; n++) timed(next, 1 + (n % 8));
console.log(timedTasks[task](next, ...words).join("\n"));
