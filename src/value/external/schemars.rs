//! The JSON Schema of an ID.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::json_string::JsonString;
use crate::value::id::Id;

/// A decimal string, as it is written; a schema for reading also admits an integer.
impl<S> JsonSchema for Id<S> {
    fn schema_name() -> Cow<'static, str> {
        Self::title().into()
    }

    fn schema_id() -> Cow<'static, str> {
        "rimeid::Id".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = json_schema!({ "type": "string", "pattern": Self::pattern() });
        if generator.contract().is_deserialize() {
            schema.insert("type".into(), vec!["string", "integer"].into());
            schema.insert("minimum".into(), 0.into());
        }
        schema
    }
}

#[cfg(feature = "prefixed")]
macro_rules! with_prefix {
    ($form:ty) => {
        impl<S: crate::HasPrefix> JsonSchema for $form {
            fn schema_name() -> Cow<'static, str> {
                Self::title().into()
            }

            fn schema_id() -> Cow<'static, str> {
                format!("rimeid::{}", Self::schema_name()).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "pattern": Self::pattern() })
            }
        }
    };
}

#[cfg(feature = "prefixed")]
with_prefix!(crate::prefixed::Prefixed<S>);
#[cfg(feature = "typeid")]
with_prefix!(crate::typeid::TypeId<S>);
#[cfg(feature = "masked")]
with_prefix!(crate::masked::Masked<S>);
