import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import * as rimeid from "rimeid";
import { ClockError, ClosedError, Generator, ManualClock, SettingError, WouldWaitError } from "rimeid";
import { folder } from "./support.mjs";

const MAY = new Date("2026-05-01T00:00:00Z");
const rises = (ids: bigint[]) => ids.every((id, index) => index === 0 || ids[index - 1] < id);

test("import and require give the same package", () => {
  const required = createRequire(import.meta.url)("rimeid");
  for (const name of Object.keys(required)) assert.equal(rimeid[name as keyof typeof rimeid], required[name], name);
});

test("every kind of call rises, across full ticks", async () => {
  for (const source of [{ node: 7 }, { store: folder() }]) {
    const ids = await Generator.open({ ...source, layout: "js53" });
    const all = [ids.tryNextId(), ids.nextId(), BigInt(ids.nextString()), ...ids.take(5000)];
    all.push(...(await Promise.all(Array.from({ length: 5000 }, () => ids.nextIdAsync()))));
    all.push(...(await ids.takeAsync(5000)), BigInt(await ids.nextStringAsync()), ...ids.take(0));
    assert.ok(all.length === 15_004 && rises(all));
    assert.equal(ids.decode(all[0]).node, ids.health().node);
    await ids.close();
  }
});

test("a manual clock sets the time, and a step back is a typed error", async () => {
  const clock = new ManualClock(MAY);
  const ids = await Generator.open({ node: 1, clock });
  assert.deepEqual(ids.decode(ids.take(4096)[0]).time, MAY);
  assert.throws(() => ids.tryNextId(), { constructor: WouldWaitError, code: "sequence_used_up", retryAfterMs: 1 });
  assert.deepEqual(ids.decode(ids.nextId()).time, clock.now());
  clock.advance(-60_000);
  assert.throws(() => ids.nextId(), ClockError);
  await assert.rejects(ids.nextIdAsync(), { constructor: ClockError, code: "clock_behind" });
});

test("the environment gives settings, and arguments override it", async (t) => {
  Object.assign(process.env, { RIMEID_NODE: "5", RIMEID_LAYOUT: "twitter" });
  t.after(() => delete process.env.RIMEID_NODE && delete process.env.RIMEID_LAYOUT);
  const ids = await Generator.fromEnv({ node: 6, store: undefined });
  assert.deepEqual([ids.health().node, `${ids.layout}`], [6, `${new rimeid.Layout("twitter")}`]);
  assert.equal(`${rimeid.Layout.fromEnv()}`, `${ids.layout}`);
  await assert.rejects(Generator.open({}), { constructor: SettingError, message: /never guessed/ });

  assert.throws(rimeid.getDefault, /openDefault/);
  const [first, second] = await Promise.all([rimeid.openDefault(), rimeid.openDefault()]);
  assert.ok(first === second && first === rimeid.getDefault() && first.health().node === 5);
});

test("wrong settings and counts are refused", async () => {
  await assert.rejects(Generator.open({ node: 1024 }), rimeid.RimeidError);
  await assert.rejects(Generator.open({ node: 1.5 }), SettingError);
  await assert.rejects(Generator.open({ nod: 1 } as never), SettingError);
  await assert.rejects(Generator.open({ store: null } as never), TypeError);
  await assert.rejects(Generator.open({ store: {} } as never), TypeError);
  await assert.rejects(Generator.open({ store: folder(), maxSkew: "soon" }), /max-skew/);
  await assert.rejects(Generator.open({ node: 1, above: "1541815603606036480" }), rimeid.RimeidError);
  assert.throws(() => Reflect.construct(Generator, [{ node: 1 }]), /Generator.open/);
  const ids = await Generator.open({ node: 1 });
  for (const count of [-1, 0.5, NaN, 1e12]) assert.throws(() => ids.take(count), rimeid.InvalidValueError);
});

test("close ends calls that race with it, and frees the node id", async () => {
  const settings = { store: folder(), node: 3, layout: "js53" };
  const ids = await Generator.open(settings);
  const racing = assert.rejects(ids.takeAsync(1_000_000), ClosedError);
  await Promise.all([ids.close(), ids.close(), racing]);
  assert.throws(() => ids.nextId(), ClosedError);
  assert.ok(!ids.health().ready && ids.health().problem instanceof ClosedError);
  assert.match(JSON.stringify(ids.health()), /"name":"ClosedError","code":"closed","message":"[^"]*closed/);
  await (await Generator.open(settings)).close();
});

test("a store with another fingerprint is refused", async () => {
  const ids = await Generator.open({ store: folder() });
  await assert.rejects(Generator.open({ store: folder(), expect: ids.health().fingerprint }), rimeid.WrongStoreError);
});

test("after a restore, the lease is claimed afresh", async () => {
  const ids = await Generator.open({ store: folder() });
  const before = ids.decode(ids.nextId()).node;
  rimeid.afterRestore();
  assert.notEqual(ids.decode(await ids.nextIdAsync()).node, before);
});
