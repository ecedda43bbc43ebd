//! The OpenAPI schema of an ID. What is public here is for `scheme!` alone.
//!
//! Where a type is spelled with parameters, utoipa's derives call `ComposeSchema`, and they want a schema for
//! each parameter too. So every scheme gets one.

pub use std::borrow::Cow;

use utoipa::openapi::{ObjectBuilder, Type};
pub use utoipa::openapi::{RefOr, Schema};
pub use utoipa::{PartialSchema, ToSchema};

use super::json_string::JsonString;
use crate::value::id::Id;
use crate::value::scheme::Dynamic;

macro_rules! as_a_string {
    ($form:ty $(, $bound:path)?) => {
        impl<S $(: $bound)?> utoipa::__dev::ComposeSchema for $form {
            fn compose(_: Vec<RefOr<Schema>>) -> RefOr<Schema> {
                ObjectBuilder::new().schema_type(Type::String).pattern(Some(Self::pattern())).into()
            }
        }

        impl<S $(: $bound)?> ToSchema for $form {
            // The derives cannot see the scheme behind a type alias, so the name itself has the prefix.
            fn name() -> Cow<'static, str> {
                Self::title().into()
            }
        }
    };
}

as_a_string!(Id<S>);
#[cfg(feature = "prefixed")]
as_a_string!(crate::prefixed::Prefixed<S>, crate::HasPrefix);
#[cfg(feature = "typeid")]
as_a_string!(crate::typeid::TypeId<S>, crate::HasPrefix);
#[cfg(feature = "masked")]
as_a_string!(crate::masked::Masked<S>, crate::HasPrefix);

/// Gives a scheme the schema of its IDs.
#[doc(hidden)]
#[macro_export]
macro_rules! __scheme_for_utoipa {
    ($name:ident) => {
        impl $crate::__utoipa::PartialSchema for $name {
            fn schema() -> $crate::__utoipa::RefOr<$crate::__utoipa::Schema> {
                <$crate::Id<Self> as $crate::__utoipa::PartialSchema>::schema()
            }
        }

        impl $crate::__utoipa::ToSchema for $name {
            // Under its bare name, the scheme `Order` could replace the schema of a struct `Order`.
            fn name() -> $crate::__utoipa::Cow<'static, str> {
                ::core::concat!(::core::stringify!($name), "Scheme").into()
            }
        }
    };
}

__scheme_for_utoipa!(Dynamic);
