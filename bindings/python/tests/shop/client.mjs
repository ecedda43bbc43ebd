// Uses the shop as a browser would, with JSON.parse and nothing cleverer.
// usage: node client.mjs URL FRAMEWORK KEYS, where KEYS has the true keys of the rows that were seeded.
import assert from "node:assert/strict";
import process from "node:process";

const [url, framework] = process.argv.slice(2);
const { customer, number, tag, orders } = JSON.parse(process.argv[4]);

async function call(method, path, body, status) {
  const headers = { "content-type": "application/json", accept: "application/json" };
  const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  assert.ok(status ? response.status === status : response.ok, `${method} ${path}: ${response.status} ${text}`);
  return text && JSON.parse(text);
}

async function rest(base, keys, badRequest) {
  const listed = await call("GET", `${base}/orders`);
  assert.deepEqual(listed.map((order) => order.id), orders);
  for (const order of listed) assert.deepEqual(await call("GET", `${base}/orders/${order.id}`), order);

  await call("DELETE", `${base}/orders/${listed[7].id}`);
  assert.deepEqual(await call("GET", `${base}/orders`), listed.filter((_, index) => index !== 7));

  const { id, ...created } = await call("POST", `${base}/orders`, { item: "tea", tags: [tag], ...keys });
  assert.deepEqual(created, { item: "tea", customer, account: customer, payer: number, country: 1, tags: [tag] });
  assert.equal((await call("GET", `${base}/orders/${id}`)).id, id);
  for (const bad of ["9223372036854775808", "1e3", 1.5, true]) {
    await call("POST", `${base}/orders`, { item: "tea", tags: [bad], ...keys }, badRequest);
  }

  const { paths, components } = await call("GET", `${base}/openapi.json`);
  const typeOf = (schema) => (schema.anyOf?.[0] ?? schema.items ?? schema).type;
  const schemas = Object.entries(components.schemas).filter(([name]) => /Order|Customer|Account/.test(name));
  assert.ok(schemas.length >= 2);
  for (const [name, { properties }] of schemas) {
    for (const [field, schema] of Object.entries(properties).filter(([, schema]) => !schema.allOf)) {
      assert.equal(typeOf(schema), field.startsWith("country") ? "integer" : "string", `${name}.${field}`);
    }
  }
  assert.equal(paths[`${base}/orders/{id}`].get.parameters[0].schema.type, "string");
}

async function graphql(query, variables) {
  const { data, errors } = await call("POST", "/graphql", { query, variables });
  assert.equal(errors, undefined);
  return data;
}

const clients = {
  async drf() {
    assert.deepEqual(await call("GET", `/drf/customers/${customer}`), {
      id: customer,
      pk: customer,
      name: "ada",
      number,
      orders,
      paid: [],
      account: { pk: customer, customer, customer_id: customer },
      account_key: customer,
    });
    await rest("/drf", { customer, account: customer, payer: number, country: 1 }, 400);
    const body = { name: "bo", number: tag, paid: [] };
    assert.equal((await call("POST", "/drf/customers", body)).number, tag);
    await call("POST", "/drf/customers", { ...body, name: "cy" }, 400);
  },

  async ninja() {
    await rest("/ninja", { customer_id: customer, account_id: customer, payer_id: number, country_id: 1 }, 422);
    assert.deepEqual(await call("DELETE", `/ninja/orders/${orders[0]}`), { id: orders[0] });
    await call("GET", "/ninja/orders/9223372036854775808", undefined, 422);
  },

  async graphene() {
    const fields = "{ id customer { id number } tags { id } }";
    const listed = (await graphql(`{ orders ${fields} }`)).orders;
    assert.deepEqual(listed, orders.map((id) => ({ id, customer: { id: customer, number }, tags: [{ id: tag }] })));
    for (const order of listed) {
      assert.deepEqual(await graphql(`query($id: ID) { order(id: $id) ${fields} }`, { id: order.id }), { order });
    }
    const form = 'mutation($tag: ID!) { saveCustomer(input: { name: "bo", number: $tag }) { customer { number } } }';
    assert.equal((await graphql(form, { tag })).saveCustomer.customer.number, tag);
    const save = "mutation($input: SaveOrderInput!) { saveOrder(input: $input) { id customer } }";
    const input = { id: orders[7], item: "milk", customer };
    assert.deepEqual((await graphql(save, { input })).saveOrder, { id: orders[7], customer });
    const { __type } = await graphql('{ __type(name: "Order") { fields { name type { ofType { name } } } } }');
    assert.equal(__type.fields.find((field) => field.name === "id").type.ofType.name, "ID");
  },
};

await clients[framework]();
