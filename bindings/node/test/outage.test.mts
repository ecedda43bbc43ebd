import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { test } from "node:test";
import { Generator, LeaseError, RimeidError, setLogger } from "rimeid";
import { database, until } from "./support.mjs";

/** A proxy on this event loop, so the store cannot answer a call that blocks the loop. */
async function behindProxy() {
  const url = new URL(await database());
  const [port, sockets] = [Number(url.port), new Set<Socket>()];
  let isUp = true;
  const server = createServer((client) => {
    if (!isUp) return client.destroy();
    const upstream = connect(port, url.hostname);
    for (const socket of [client, upstream]) sockets.add(socket.on("error", () => socket.destroy()));
    client.pipe(upstream).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  url.port = `${(server.address() as AddressInfo).port}`;
  const setUp = (up: boolean) => (isUp = up) || sockets.forEach((socket) => socket.destroy());
  return { store: url.href, setUp };
}

test("without grace an outage is a typed error and a warning, and an async call waits for its end", async () => {
  const { store, setUp } = await behindProxy();
  const warnings: string[] = [];
  setLogger({ warn: (message) => warnings.push(message) });
  const ids = await Generator.open({ store, window: "1s", grace: "0s" });
  const first = ids.nextId();
  setUp(false);
  await until(() => !ids.health().ready && warnings.some((message) => message.includes("event=renewal_failed")));
  await assert.rejects(
    until(() => ids.nextId() < first),
    LeaseError,
  );
  assert.ok(ids.health().problem instanceof RimeidError);

  const patiently = (): Promise<bigint> => ids.nextIdAsync().catch(patiently);
  const waiting = Promise.all(Array.from({ length: 100 }, patiently));
  setUp(true);
  assert.equal(new Set([first, ...(await waiting)]).size, 101);
  await ids.close();
  setUp(false);
});

test("with grace, IDs go on past the window", async () => {
  const { store, setUp } = await behindProxy();
  const ids = await Generator.open({ store, window: "1s", grace: "10m" });
  setUp(false);
  const end = Date.now() + 3000;
  while (ids.decode(await ids.nextIdAsync()).time.getTime() < end) await new Promise((go) => setTimeout(go, 20));
  assert.ok(ids.health().ready && ids.health().problem);
  setUp(true);
  await until(() => !ids.health().problem);
  await ids.close();
  setUp(false);
});
