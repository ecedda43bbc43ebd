//! The JSON Schema of an ID.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::id::Id;

/// A decimal string, as it is written; a schema for reading also admits an integer.
impl<S> JsonSchema for Id<S> {
    fn schema_name() -> Cow<'static, str> {
        "Id".into()
    }

    fn schema_id() -> Cow<'static, str> {
        "rimeid::Id".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = json_schema!({ "type": "string", "pattern": "^[0-9]{1,20}$" });
        if generator.contract().is_deserialize() {
            schema.insert("type".into(), vec!["string", "integer"].into());
            schema.insert("minimum".into(), 0.into());
        }
        schema
    }
}
