//! Other crates' traits for [`Id`](crate::Id): one file and one feature each.

#[cfg(feature = "diesel")]
mod diesel;
#[cfg(any(feature = "schemars", feature = "utoipa"))]
mod json_string;
#[cfg(feature = "postgres-types")]
mod postgres_types;
#[cfg(feature = "schemars")]
mod schemars;
#[cfg(feature = "sea-orm")]
mod sea_orm;
#[cfg(feature = "serde")]
pub mod serde;
#[cfg(feature = "sqlx")]
mod sqlx;
#[cfg(feature = "utoipa")]
pub mod utoipa;
