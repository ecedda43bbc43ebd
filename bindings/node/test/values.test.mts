// The vectors are those of the library's own tests.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { inspect } from "node:util";
import * as rimeid from "rimeid";
import { decode, InvalidValueError, Keys, Layout, SettingError } from "rimeid";

const [OLD, NEW] = ["000102030405060708090a0b0c0d0e0f", "F0E1D2C3B4A5968778695A4B3C2D1E0F"];
// The UUIDv7 of RFC 9562's appendix.
const UUID = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
const TIME = new Date("2022-02-22T19:22:22Z");

test("Discord's example is decoded, and lies in the range of its millisecond", () => {
  const id = 175928847299117063n;
  const { time, node, sequence, fields } = decode(id, "discord");
  assert.deepEqual([time.toISOString(), node, sequence, fields.worker], ["2016-04-30T11:18:25.796Z", 32, 7, 1]);
  const layout = new Layout("discord");
  assert.deepEqual(layout.decode(`${id}`), decode(id, `${layout}`));
  const { start, end } = layout.range(time, time.getTime() + 1);
  assert.ok(start <= id && id < end && end - start === 2n ** 22n);
});

test("a layout takes an epoch and a tick", () => {
  const baidu = new Layout("time:29,worker:21,sequence:13", { tick: "1s", epoch: new Date(1474300800000) });
  const { time, node, sequence } = baidu.decode((5n << 34n) | (9n << 13n) | 3n);
  assert.deepEqual([time.getTime(), node, sequence], [1474300805000, 9, 3]);
});

test("the text forms are fixed", () => {
  const vectors: [bigint, string[]][] = [
    [0n, ["0", "0000000000000000", "0000000000000", "00000000000"]],
    [61n, ["61", "000000000000003d", "000000000001X", "0000000000z"]],
    [2n ** 64n - 1n, ["18446744073709551615", "ffffffffffffffff", "FZZZZZZZZZZZZ", "LygHa16AHYF"]],
  ];
  for (const [id, texts] of vectors) {
    (["decimal", "hex", "base32", "base62"] as const).forEach((encoding, index) => {
      assert.equal(rimeid.toText(id, encoding), texts[index]);
      assert.equal(rimeid.fromText(texts[index], encoding), id);
    });
  }
  assert.equal(rimeid.toPrefixed(13587, "order"), "order_0000000000d8k");
  assert.equal(rimeid.fromPrefixed("order_0000000000d8k", "order"), 13587n);
  assert.equal(rimeid.toTypeId(UUID, "user"), "user_01fwhe4ydgfk1shh6w1g60eecf");
  assert.equal(rimeid.fromTypeId("user_01fwhe4ydgfk1shh6w1g60eecf", "user"), UUID);
});

test("the published vectors of masking hold", () => {
  const rows = readFileSync("../../docs/masked.md", "utf8")
    .split("|---|\n")
    .at(-1)!
    .split("\n\n")[0]
    .trim()
    .split("\n");
  assert.ok(rows.length >= 7);
  for (const row of rows) {
    const [, key, prefix, id, text] = row.split("|").map((cell) => cell.replace(/[ `]/g, ""));
    assert.equal(new Keys(key).mask(id, prefix), text);
    assert.equal(new Keys(key).unmask(text, prefix), BigInt(id));
  }
});

test("the first key masks, all are read, and none is shown", () => {
  process.env.ROTATED = `${NEW},${OLD}`;
  const keys = Keys.fromEnv("ROTATED");
  assert.equal(keys.mask(7n), new Keys(NEW).mask(7n));
  assert.equal(keys.unmask(new Keys(OLD).mask(7n)), 7n);
  assert.equal(inspect(keys, { showHidden: true }), "Keys {}");
});

test("UUIDs and ULIDs rise, and carry their time", () => {
  for (const [next, timeOf] of [
    [rimeid.uuid7, rimeid.uuid7Time],
    [rimeid.ulid, rimeid.ulidTime],
  ] as const) {
    const ids = Array.from({ length: 10_000 }, next);
    assert.deepEqual(ids, [...new Set(ids)].sort());
    assert.ok(Math.abs(timeOf(ids[0]).getTime() - Date.now()) < 300_000);
  }
  assert.deepEqual([rimeid.uuid7Time(UUID), rimeid.ulidTime("01fwhe4ydgfk1shh6w1g60eecf")], [TIME, TIME]);
  const { start, end } = rimeid.uuid7Range(TIME, TIME.getTime() + 1);
  assert.ok(start < UUID && UUID < end);
  const zeros = "0".repeat(16);
  assert.deepEqual(rimeid.ulidRange(TIME, TIME.getTime() + 1), {
    start: `01FWHE4YDG${zeros}`,
    end: `01FWHE4YDH${zeros}`,
  });
});

test("parseJson keeps long integers, and changes nothing else", () => {
  const rest = String.raw`"a\" 175928847299117063 \\", 7, 1.75928847299117063e30, 0.175928847299117063`;
  assert.deepEqual(rimeid.parseJson(`[${rest}, 175928847299117063]`), JSON.parse(`[${rest}, "175928847299117063"]`));
});

test("bad input names its fault", () => {
  const cases: [() => unknown, new (...args: never[]) => Error, RegExp][] = [
    [() => decode(-1n), InvalidValueError, /from 0/],
    [() => decode(2n ** 64n), InvalidValueError, /from 0/],
    [() => decode(2n ** 63n), InvalidValueError, /63 bits/],
    [() => decode(1.5e18), InvalidValueError, /lost/],
    [() => decode("1.2316E+18"), InvalidValueError, /spreadsheet/],
    [() => decode(null as never), TypeError, /bigint/],
    [() => decode(1, "twiter"), SettingError, /layout/],
    [() => new Layout().range(TIME, 0), InvalidValueError, /before it starts/],
    [() => new Layout().range(new Date(NaN), 0), InvalidValueError, /no Date/],
    [() => rimeid.toText(1, "base64" as never), InvalidValueError, /base62/],
    [() => rimeid.fromText(7 as never, "hex"), TypeError, /string/],
    [() => rimeid.toPrefixed(1, "Order"), InvalidValueError, /lower-case/],
    [() => rimeid.fromPrefixed("user_0000000000d8k", "order"), InvalidValueError, /"order", and has "user"/],
    [() => rimeid.uuid7Time(crypto.randomUUID()), InvalidValueError, /version 4/],
    [() => rimeid.uuid7Time("é\ud800"), InvalidValueError, /32 hex/],
    [() => rimeid.ulidTime("8" + "0".repeat(25)), InvalidValueError, /128 bits/],
    [() => new rimeid.ManualClock(-1), InvalidValueError, /1970/],
    [() => new Keys(OLD.slice(1)), SettingError, /32 hex digits/],
    [() => Keys.fromEnv("NO_SUCH_KEY"), SettingError, /NO_SUCH_KEY/],
    [() => new Keys(NEW).unmask(new Keys(OLD).mask(1)), InvalidValueError, /another key/],
  ];
  for (const [call, kind, words] of cases) {
    assert.throws(call, (error) => error instanceof kind && words.test(error.message), `${call}`);
  }
});
