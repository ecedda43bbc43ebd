import { type SQL, sql } from "drizzle-orm";
import { customType } from "drizzle-orm/pg-core";
import { getDefault, type IdLike, InvalidValueError, parseId } from "./index.js";

const bigint = customType<{ data: string; driverData: IdLike }>({
  dataType: () => "bigint",
  toDriver: (id) => parseId(id).toString(),
  fromDriver(id) {
    if (typeof id === "number" && !Number.isSafeInteger(id)) {
      const fix = "for a relational query, call pg.types.setTypeParser(pg.types.builtins.JSON, rimeid.parseJson)";
      throw new InvalidValueError(`the driver has rounded an ID; ${fix}`, "value");
    }
    return id.toString();
  },
});

const next = () => getDefault().nextString();

/**
 * Drizzle asks for a default when it builds a statement, so every run of a prepared one would get the same ID. A
 * placeholder is encoded at each run instead. This one needs no value, since every object has a `constructor`.
 */
function idAtExecution(): SQL {
  const parameter = sql.param(sql.placeholder("constructor"), { mapToDriverValue: next });
  // For a statement that goes to the driver as it is, as from `toSQL`.
  return sql`${Object.assign(parameter, { toPostgres: next })}`;
}

/** A PostgreSQL `bigint` that is a string in JavaScript, for a foreign key. */
export function idReference(name = "") {
  return bigint(name);
}

/**
 * A primary key of that type. Each row that is inserted without one gets an ID from the default generator, when the
 * statement runs. That holds for each run of a prepared statement.
 */
export function idColumn(name = "") {
  return idReference(name).primaryKey().$defaultFn(idAtExecution);
}
