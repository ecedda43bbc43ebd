//! Layouts as types, so that an [`Id`](crate::Id) knows its own.
//!
//! Each preset has a scheme here. [`scheme!`](crate::scheme!) defines your own.

use crate::value::layout::Layout;

/// A type that stands for one [`Layout`]. Define one with [`scheme!`](crate::scheme!).
pub trait Scheme: 'static {
    /// The layout of this scheme's IDs.
    const LAYOUT: Layout;
}

/// Stands in for a scheme when the layout is known only at run time.
///
/// An `Id<Dynamic>` prints, parses, sorts and converts like any other. To see its parts, pass it to
/// [`Layout::decode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dynamic {}

/// Any [`Scheme`], or [`Dynamic`]. It cannot be implemented directly.
pub trait AnyScheme: sealed::Sealed + 'static {
    /// How many of an ID's 64 bits may be set.
    const BITS: u32;
}

impl<S: Scheme> AnyScheme for S {
    const BITS: u32 = S::LAYOUT.bits();
}

impl AnyScheme for Dynamic {
    const BITS: u32 = u64::BITS;
}

/// For a `const` block, where it fails the build.
#[cfg(feature = "std")]
pub(crate) const fn assert_same_layout<S: Scheme, T: Scheme>() {
    assert!(S::LAYOUT.is(&T::LAYOUT), "one generator serves only schemes of the same layout");
}

mod sealed {
    pub trait Sealed {}
    impl<S: super::Scheme> Sealed for S {}
    impl Sealed for super::Dynamic {}
}

/// Defines a [`Scheme`]: a type for [`Id`](crate::Id) to carry.
///
/// ```
/// use core::time::Duration;
/// use rimeid::{Id, Layout};
///
/// // A known layout under a name of its own, so that IDs of two tables cannot be mixed up.
/// rimeid::scheme!(pub User); // the default layout
/// rimeid::scheme!(pub Post = Layout::TWITTER);
/// assert_eq!(<User as rimeid::Scheme>::LAYOUT, Layout::DEFAULT);
///
/// rimeid::scheme! {
///     /// Fields run from the high bit down.
///     pub Order { time: 39, region: 4, host: 8, sequence: 12 },
///     tick = Duration::from_millis(10),
///     epoch_ms = 1_751_760_000_000,
/// }
///
/// let id = Id::<Order>::from_parts(100, 0x209, 0)?;
/// assert_eq!(id.field("region"), Some(2));
/// # Ok::<(), rimeid::ValueError>(())
/// ```
///
/// A bad layout does not compile:
///
/// ```compile_fail,E0080
/// rimeid::scheme! {
///     TooWide { time: 43, node: 10, sequence: 12 },
///     tick = core::time::Duration::from_millis(1),
///     epoch_ms = 0,
/// }
/// ```
///
/// Nor does an ID in another scheme's place:
///
/// ```compile_fail,E0308
/// rimeid::scheme!(User);
/// rimeid::scheme!(Order);
/// let user: rimeid::Id<User> = rimeid::Id::<Order>::default();
/// ```
#[macro_export]
macro_rules! scheme {
    ($(#[$meta:meta])* $vis:vis $name:ident $(;)?) => {
        $crate::scheme!($(#[$meta])* $vis $name = $crate::Layout::DEFAULT);
    };
    ($(#[$meta:meta])* $vis:vis $name:ident = $layout:expr $(;)?) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis enum $name {}

        impl $crate::Scheme for $name {
            const LAYOUT: $crate::Layout = $layout;
        }

        // Checks the layout even if nothing uses it.
        const _: $crate::Layout = <$name as $crate::Scheme>::LAYOUT;

        $crate::__scheme_for_utoipa!($name);
    };
    (
        $(#[$meta:meta])* $vis:vis $name:ident { $($field:ident: $bits:expr),+ $(,)? },
        tick = $tick:expr, epoch_ms = $epoch_ms:expr $(,)?
    ) => {
        $crate::scheme! {
            $(#[$meta])* $vis $name =
            match $crate::Layout::new(&[$((::core::stringify!($field), $bits)),+], $tick, $epoch_ms) {
                ::core::result::Result::Ok(layout) => layout,
                ::core::result::Result::Err(error) => ::core::panic!("{}", error.summary()),
            }
        }
    };
}

/// With the feature, `external/utoipa.rs` has this.
#[cfg(not(feature = "utoipa"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __scheme_for_utoipa {
    ($name:ident) => {};
}

scheme! {
    /// The scheme of [`Layout::DEFAULT`], and of a plain `Id`.
    pub Standard = Layout::DEFAULT
}
scheme! {
    /// The scheme of [`Layout::TWITTER`].
    pub Twitter = Layout::TWITTER
}
scheme! {
    /// The scheme of [`Layout::DISCORD`].
    pub Discord = Layout::DISCORD
}
scheme! {
    /// The scheme of [`Layout::INSTAGRAM`].
    pub Instagram = Layout::INSTAGRAM
}
scheme! {
    /// The scheme of [`Layout::SONYFLAKE`].
    pub Sonyflake = Layout::SONYFLAKE
}
scheme! {
    /// The scheme of [`Layout::MASTODON`].
    pub Mastodon = Layout::MASTODON
}
scheme! {
    /// The scheme of [`Layout::TSID`].
    pub Tsid = Layout::TSID
}
scheme! {
    /// The scheme of [`Layout::JS53`].
    pub Js53 = Layout::JS53
}
