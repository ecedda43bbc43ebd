import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { eq, relations } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { pgTable, text } from "drizzle-orm/pg-core";
import pg from "pg";
import { Generator, parseJson, setDefault } from "rimeid";
import { idColumn, idReference } from "rimeid/drizzle";
import { database } from "./support.mjs";

const orders = pgTable("orders", { id: idColumn(), name: text().unique() });
const items = pgTable("items", { id: idColumn(), orderId: idReference("order_id").references(() => orders.id) });
const schema = {
  orders,
  items,
  ofOrders: relations(orders, ({ many }) => ({ items: many(items) })),
  ofItems: relations(items, ({ one }) => ({
    order: one(orders, { fields: [items.orderId], references: [orders.id] }),
  })),
};

const url = await database();
const db = drizzle(url, { schema });
await db.execute(`CREATE TABLE orders (id ${orders.id.getSQLType()} PRIMARY KEY, name text UNIQUE);
  CREATE TABLE items (id bigint PRIMARY KEY, order_id bigint REFERENCES orders)`);
setDefault(await Generator.open({ store: url }));
after(() => db.$client.end());

test("each row gets its own ID, also from one object and one prepared statement", async () => {
  const rows = await db.insert(orders).values(Array(1000).fill({})).returning();
  const prepared = db.insert(orders).values({}).returning().prepare("one_order");
  rows.push(...(await prepared.execute()), ...(await prepared.execute()));
  const statement = db.insert(orders).values({}).returning().toSQL();
  for (let n = 0; n < 2; n++) rows.push(...(await db.$client.query(statement.sql, statement.params)).rows);
  const ids: string[] = rows.map((row) => row.id);
  assert.equal(new Set(ids).size, 1004);
});

test("an ID and a foreign key go through JSON and find their rows", async () => {
  const [order] = await db.insert(orders).values({ id: "9007199254740993" }).returning();
  const [item] = await db.insert(items).values({ orderId: order.id }).returning();
  const sent = JSON.parse(JSON.stringify(item));
  assert.deepEqual(await db.select().from(items).where(eq(items.id, sent.id)), [
    { id: item.id, orderId: "9007199254740993" },
  ]);
  await assert.rejects(
    async () =>
      db
        .select()
        .from(items)
        .where(eq(items.id, Number(sent.id) as never)),
    /lost/,
  );
});

test("an upsert keeps the row's ID", async () => {
  const upsert = () =>
    db
      .insert(orders)
      .values({ name: "tea" })
      .onConflictDoUpdate({ target: orders.name, set: { name: "tea" } })
      .returning();
  assert.deepEqual(await upsert(), await upsert());
});

test("a relational query is exact with parseJson, and refused without", async () => {
  const [order] = await db.insert(orders).values({}).returning();
  const [item] = await db.insert(items).values({ orderId: order.id }).returning();
  const query = async () => db.query.orders.findFirst({ where: eq(orders.id, order.id), with: { items: true } });
  await assert.rejects(query, /parseJson/);
  pg.types.setTypeParser(pg.types.builtins.JSON, parseJson);
  assert.deepEqual(await query(), { ...order, items: [item] });
});

test("it works under require too", () => {
  const require = createRequire(import.meta.url);
  const table = require("drizzle-orm/pg-core").pgTable("t", { id: require("rimeid/drizzle").idColumn() });
  assert.ok(table.id.primary && table.id.name === "id");
});
