import assert from "node:assert/strict";
import { after, test } from "node:test";
import { IdColumn, idColumn, IdReference, IdSubscriber } from "rimeid/typeorm";
import { Column, DataSource, Entity, EntitySchema, In, JoinColumn, ManyToOne, OneToMany } from "typeorm";
import { database } from "./support.mjs";

@Entity()
class Purchase {
  @IdColumn() id!: string;
  @Column("text", { nullable: true, unique: true }) name?: string;
  @Column("int", { default: 0 }) total!: number;
  @OneToMany(() => Item, (item) => item.purchase, { cascade: true }) items!: Item[];
}

@Entity()
class Item {
  @IdColumn() id!: string;
  @IdReference() purchaseId!: string;
  @ManyToOne(() => Purchase, (purchase) => purchase.items) @JoinColumn() purchase!: Purchase;
}

const Note = new EntitySchema<{ id: string }>({ name: "note", columns: { id: idColumn } });

const url = await database();
process.env.RIMEID_STORE = url;
const entities = [Purchase, Item, Note];
const db = await new DataSource({ type: "postgres", url, entities, subscribers: [IdSubscriber] }).initialize();
await db.synchronize();
after(() => db.destroy());
const purchases = db.getRepository(Purchase);

test("every way to insert gives each row its own ID", async () => {
  const blanks = () => Array.from({ length: 100 }, () => ({ total: 1 }));
  await purchases.save(blanks());
  await purchases.save(purchases.create(blanks()));
  await purchases.insert(blanks());
  await purchases.createQueryBuilder().insert().values(blanks()).execute();
  assert.equal(await purchases.countBy({ total: 1 }), 400);
  assert.match((await db.getRepository(Note).save({})).id, /^\d{17,19}$/);
});

test("IDs and foreign keys are exact strings, through a cascade and JSON", async () => {
  const saved = await purchases.save({ id: "9007199254740993", items: [{}, {}] });
  const sent = JSON.parse(
    JSON.stringify(await purchases.findOne({ where: { id: saved.id }, relations: { items: true } })),
  );
  assert.deepEqual(
    sent.items.map((item: Item) => item.purchaseId),
    ["9007199254740993", "9007199254740993"],
  );
  assert.equal(await db.getRepository(Item).countBy({ id: In(sent.items.map((item: Item) => item.id)) }), 2);
  await assert.rejects(purchases.findOneBy({ id: Number(saved.id) as never }), /lost/);
});

test("a second save and an upsert keep the row's ID", async () => {
  const saved = await purchases.save({ name: "tea", total: 2 });
  const id = saved.id;
  await purchases.save({ ...saved, total: 3 });
  const again: Partial<Purchase> = { name: "tea", total: 4 };
  const { identifiers } = await purchases.upsert(again, ["name"]);
  assert.deepEqual([identifiers, again.id], [[{ id }], id]);
  assert.deepEqual({ ...(await purchases.findOneBy({ name: "tea" })) }, { id, name: "tea", total: 4 });
});

test("the schema is stable", async () => {
  assert.deepEqual((await db.driver.createSchemaBuilder().log()).upQueries, []);
});
