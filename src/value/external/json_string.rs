//! The strings that serde writes for each form of ID, as the schemas describe them.

pub(super) trait JsonString {
    /// The schema's name. Forms with different patterns have different names.
    fn title() -> String;

    /// A regular expression for the whole string.
    fn pattern() -> String;
}

impl<S> JsonString for crate::value::id::Id<S> {
    fn title() -> String {
        "Id".into()
    }

    fn pattern() -> String {
        "^[0-9]{1,20}$".into()
    }
}

/// Each form is its prefix, and then `$suffix`.
#[cfg(feature = "prefixed")]
macro_rules! with_prefix {
    ($form:ty, $name:literal, $suffix:literal) => {
        impl<S: crate::HasPrefix> JsonString for $form {
            fn title() -> String {
                format!("{}_{}", $name, S::PREFIX).trim_end_matches('_').into()
            }

            fn pattern() -> String {
                let separator = if S::PREFIX == crate::Prefix::NONE { "" } else { "_" };
                format!("^{}{separator}{}$", S::PREFIX, $suffix)
            }
        }
    };
}

#[cfg(feature = "prefixed")]
with_prefix!(crate::prefixed::Prefixed<S>, "Prefixed", "[0-9a-f][0-9a-hjkmnp-tv-z]{12}");
#[cfg(feature = "typeid")]
with_prefix!(crate::typeid::TypeId<S>, "TypeId", "[0-7][0-9a-hjkmnp-tv-z]{25}");
#[cfg(feature = "masked")]
with_prefix!(crate::masked::Masked<S>, "Masked", "1m[0-7][0-9a-hjkmnp-tv-z]{25}");
