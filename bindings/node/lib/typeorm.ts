import {
  Column,
  type ColumnOptions,
  type EntitySubscriberInterface,
  EventSubscriber,
  type InsertEvent,
  type ObjectLiteral,
  type ValueTransformer,
} from "typeorm";
import { openDefault, parseId } from "./index.js";

/** Anything else is a string already, or null, or one of TypeORM's operators. */
const digits = (id: unknown) => (typeof id === "number" || typeof id === "bigint" ? parseId(id).toString() : id);

const reference: ValueTransformer = { to: digits, from: digits };
/** `IdSubscriber` knows its columns by this object. */
const key: ValueTransformer = { ...reference };

/** The options of `IdColumn`, for an `EntitySchema`: `columns: { id: idColumn }`. */
export const idColumn = {
  type: "bigint",
  primary: true,
  transformer: key,
  // An upsert then keeps the ID of the row that it meets.
  update: false,
} as const;

/** A `bigint` primary key that is a string in JavaScript. `IdSubscriber` fills it in. */
export function IdColumn(options: Pick<ColumnOptions, "name" | "comment"> = {}): PropertyDecorator {
  return Column({ ...options, ...idColumn });
}

/** A `bigint` that is a string in JavaScript, for a foreign key. */
export function IdReference(options: Omit<ColumnOptions, "type" | "transformer"> = {}): PropertyDecorator {
  return Column({ ...options, type: "bigint", transformer: reference });
}

/**
 * Awaits an ID for each row that `save`, `insert`, `upsert` or the query builder inserts without one. It opens the
 * default generator if need be. List it in `subscribers`.
 */
export class IdSubscriber implements EntitySubscriberInterface {
  async beforeInsert({ entity, metadata, queryRunner }: InsertEvent<ObjectLiteral>): Promise<void> {
    for (const column of metadata.primaryColumns) {
      if (entity && column.transformer === key && column.getEntityValue(entity) == null) {
        // TypeORM reads back a column that has a default, and an upsert may end with another ID than this one.
        // Among the column's options, the same would make it nullable.
        if (queryRunner.connection.driver.isReturningSqlSupported("insert")) column.default = null;
        column.setEntityValue(entity, await (await openDefault()).nextStringAsync());
      }
    }
  }
}
EventSubscriber()(IdSubscriber);
