//! IDs, layouts and the forms in which they are written.

mod encoding;
mod id;
#[cfg(feature = "schemars")]
mod json;
mod layout;
#[cfg(all(feature = "masked", feature = "schemars"))]
mod masked;
#[cfg(all(feature = "typeid", feature = "schemars"))]
mod prefixed;
#[cfg(feature = "serde")]
mod serde_formats;
#[cfg(all(feature = "masked", feature = "typeid", feature = "utoipa"))]
mod utoipa;
