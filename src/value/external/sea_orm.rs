//! An ID as a `BIGINT` column in any of sea-orm's databases.

use std::sync::Arc;

use sea_orm::sea_query::{ArrayType, ColumnType, Nullable, ValueType, ValueTypeErr};
use sea_orm::{
    ActiveValue, ColIdx, DbErr, IntoActiveValue, QueryResult, TryFromU64, TryGetError, TryGetable,
    Value,
};

use crate::value::error::ValueError;
use crate::value::id::Id;
use crate::value::scheme::Scheme;

/// sea-orm gives a conversion no way to fail, and its drivers panic on a `u64` past `i64::MAX`. So a layout
/// that has such IDs is refused when the program is built:
///
/// ```compile_fail,E0080
/// let _ = sea_orm::Value::from(rimeid::Id::<rimeid::scheme::Discord>::default());
/// ```
fn to_bigint<S: Scheme>(id: Id<S>) -> i64 {
    const { assert!(S::LAYOUT.bits() < 64, "sea-orm needs a layout of at most 63 bits") };
    id.to_u64().cast_signed()
}

fn checked<S, T: From<Id<S>>>(
    from: &'static str,
    id: Result<Id<S>, ValueError>,
) -> Result<T, DbErr> {
    id.map(T::from).map_err(|error| DbErr::TryIntoErr { from, into: "Id", source: Arc::new(error) })
}

/// Stores a form as the ID that `$to_id` takes out of it.
macro_rules! as_a_bigint {
    ($form:ty, $to_id:expr) => {
        impl<S: Scheme> From<$form> for Value {
            fn from(form: $form) -> Self {
                to_bigint($to_id(form)).into()
            }
        }

        impl<S: Scheme> Nullable for $form {
            fn null() -> Value {
                i64::null()
            }
        }

        impl<S: Scheme> ValueType for $form {
            fn try_from(value: Value) -> Result<Self, ValueTypeErr> {
                let id: Result<Id<S>, _> = <i64 as ValueType>::try_from(value)?.try_into();
                id.map(Self::from).map_err(|_| ValueTypeErr)
            }

            fn type_name() -> String {
                "Id".into()
            }

            fn array_type() -> ArrayType {
                i64::array_type()
            }

            fn column_type() -> ColumnType {
                i64::column_type()
            }
        }

        impl<S: Scheme> TryGetable for $form {
            fn try_get_by<I: ColIdx>(row: &QueryResult, column: I) -> Result<Self, TryGetError> {
                Ok(checked::<S, _>("i64", i64::try_get_by(row, column)?.try_into())?)
            }
        }

        impl<S: Scheme> TryFromU64 for $form {
            fn try_from_u64(raw: u64) -> Result<Self, DbErr> {
                checked::<S, _>("u64", raw.try_into())
            }
        }

        impl<S: Scheme> IntoActiveValue<Self> for $form {
            fn into_active_value(self) -> ActiveValue<Self> {
                ActiveValue::Set(self)
            }
        }

        #[cfg(feature = "sqlx-postgres")]
        impl<S: Scheme> sea_orm::sea_query::postgres_array::NotU8 for $form {}

        #[cfg(feature = "sqlx-postgres")]
        impl<S: Scheme> sea_orm::TryGetableArray for $form {
            fn try_get_by<I: ColIdx>(
                row: &QueryResult,
                column: I,
            ) -> Result<Vec<Self>, TryGetError> {
                let raw = Vec::<i64>::try_get_by(row, column)?;
                raw.into_iter().map(|raw| Ok(checked::<S, _>("i64", raw.try_into())?)).collect()
            }
        }
    };
}

as_a_bigint!(Id<S>, std::convert::identity);
#[cfg(feature = "prefixed")]
as_a_bigint!(crate::prefixed::Prefixed<S>, crate::prefixed::Prefixed::id);
#[cfg(feature = "masked")]
as_a_bigint!(crate::masked::Masked<S>, crate::masked::Masked::id);
