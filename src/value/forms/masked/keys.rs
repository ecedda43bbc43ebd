//! The masking keys. No error or `Debug` output here may hold any part of one.

use std::str::FromStr;
use std::sync::OnceLock;
use std::{env, fmt, iter};

use super::Masked;
use super::cipher::{Check, Cipher, SUFFIX};
use crate::error::Error;
use crate::value::forms::{FormError, HasPrefix, Prefix, PrefixedText};
use crate::value::id::Id;
use crate::value::scheme::{AnyScheme, Standard};

/// Reading tries each key in turn, so each adds to its time and to a forger's odds.
const MAX_KEYS: usize = 16;

static INSTALLED: OnceLock<Keys> = OnceLock::new();

/// The key that masks IDs, and others whose texts are still read.
///
/// As text, it is up to 16 keys of 32 hex digits with commas between them, and the first one masks.
/// Make a key with `openssl rand -hex 16`, and use it for nothing else.
///
/// ```
/// use rimeid::{Id, masked::Keys};
///
/// let (old, new) = ([1; 16], [2; 16]);
/// let id: Id = Id::from_u64(13_587)?;
/// let text = Keys::new(&old).mask(id).to_string();
///
/// let rotated = Keys::new(&new).also_read(&old)?;
/// assert_eq!(rotated.unmask(&text), Ok(id));
/// assert_ne!(rotated.mask(id).to_string(), text);
/// # Ok::<(), rimeid::Error>(())
/// ```
pub struct Keys {
    // Boxed, so that moving them leaves no copy that would not be wiped.
    current: Box<Cipher>,
    #[expect(clippy::vec_box)]
    others: Vec<Box<Cipher>>,
}

impl Keys {
    /// Masks with `key`, which must be random and secret.
    pub fn new(key: &[u8; 16]) -> Self {
        Self { current: Box::new(Cipher::new(key)), others: Vec::new() }
    }

    /// Also reads what was masked with `key`.
    ///
    /// # Errors
    ///
    /// If that makes more than 16 keys.
    pub fn also_read(self, key: &[u8; 16]) -> Result<Self, Error> {
        self.and(key, "Keys::also_read")
    }

    /// The keys in an environment variable. The command reads `RIMEID_KEY`.
    ///
    /// # Errors
    ///
    /// If it is not set, or is malformed.
    pub fn from_env(variable: &str) -> Result<Self, Error> {
        // A key passed here by mistake must not be echoed as the variable's name.
        let is_name =
            !variable.as_bytes().windows(16).any(|run| run.iter().all(u8::is_ascii_hexdigit));
        let name = if is_name { variable } else { "the variable named in Keys::from_env" };
        let text = env::var_os(variable).ok_or_else(|| {
            Error::setting(name, "it is not set; it must hold the masking key, as 32 hex digits")
        })?;
        Self::parse(&text.to_string_lossy(), name)
    }

    /// Makes these the process's keys, which [`Masked`] and the serde adapter use.
    ///
    /// # Errors
    ///
    /// If other keys have been installed already. The same ones again are no error, so each of your
    /// tests can install them.
    pub fn install(self) -> Result<(), Error> {
        let _no_fork = crate::process::fork::hold()?;
        match (INSTALLED.set(self), INSTALLED.get()) {
            (Err(ours), Some(theirs)) if !ours.samples().eq(theirs.samples()) => {
                Err(Error::setting("Keys::install", "this process has other masking keys already"))
            }
            _ => Ok(()),
        }
    }

    /// Masks `id` with the first key, under its scheme's prefix.
    #[inline]
    pub fn mask<S: HasPrefix>(&self, id: Id<S>) -> Masked<S> {
        let sealed = self.current.seal(id.to_u64(), const { Check::of(&S::PREFIX) });
        Masked { id, sealed: Some(sealed) }
    }

    /// The ID behind a text that any of these keys has masked.
    ///
    /// # Errors
    ///
    /// If the text has another prefix, was made with another key, or has been changed.
    #[inline]
    pub fn unmask<S: AnyScheme + HasPrefix>(&self, text: &str) -> Result<Id<S>, FormError> {
        self.read(text).map(Masked::id)
    }

    /// As [`mask`](Self::mask), for a prefix that is known only at run time.
    pub fn encode(&self, prefix: &Prefix, value: u64) -> PrefixedText {
        SUFFIX.write(prefix, self.current.seal(value, Check::of(prefix)))
    }

    /// As [`unmask`](Self::unmask), for any prefix. The caller must see that it is one it knows.
    ///
    /// # Errors
    ///
    /// If the text was made with another key, or has been changed.
    pub fn decode(&self, text: &str) -> Result<(Prefix, u64), FormError> {
        let (prefix, sealed) = SUFFIX.read(text)?;
        Ok((prefix, self.open(sealed, Check::of(&prefix))?))
    }

    #[inline]
    pub(super) fn installed() -> Result<&'static Self, FormError> {
        INSTALLED.get().ok_or(FormError::NoKeys)
    }

    #[inline]
    pub(super) fn read<S: AnyScheme + HasPrefix>(
        &self,
        text: &str,
    ) -> Result<Masked<S>, FormError> {
        let sealed = SUFFIX.read_for::<S>(text)?;
        let value = self.open(sealed, const { Check::of(&S::PREFIX) })?;
        // The error for a value outside the layout would show that value to whoever sent the text.
        Ok(Masked {
            id: Id::from_u64(value).map_err(|_| FormError::NotOurs)?,
            sealed: Some(sealed),
        })
    }

    #[inline]
    fn open(&self, sealed: u128, check: Check) -> Result<u64, FormError> {
        self.ciphers().find_map(|cipher| cipher.open(sealed, check)).ok_or(FormError::NotOurs)
    }

    #[inline]
    fn ciphers(&self) -> impl Iterator<Item = &Cipher> {
        iter::once(&self.current).chain(&self.others).map(|cipher| &**cipher)
    }

    /// What each key makes of one block, which tells keys apart without reading them.
    fn samples(&self) -> impl Iterator<Item = u128> {
        self.ciphers().map(|cipher| cipher.seal(0, Check::of(&Standard::PREFIX)))
    }

    fn and(mut self, key: &[u8; 16], source: &str) -> Result<Self, Error> {
        if 1 + self.others.len() == MAX_KEYS {
            return Err(Error::setting(source, format!("give at most {MAX_KEYS} keys")));
        }
        self.others.push(Box::new(Cipher::new(key)));
        Ok(self)
    }

    fn parse(text: &str, source: &str) -> Result<Self, Error> {
        let key = |digits: &str| {
            let is_key = digits.len() == 32 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
            let key = u128::from_str_radix(digits, 16).ok().filter(|_| is_key);
            key.map(u128::to_be_bytes).ok_or_else(|| {
                Error::setting(source, "a key has 32 hex digits, and commas go between several")
            })
        };
        let mut keys = text.split(',').map(str::trim);
        let first = Self::new(&key(keys.next().unwrap_or_default())?);
        keys.try_fold(first, |keys, digits| keys.and(&key(digits)?, source))
    }
}

impl FromStr for Keys {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text, "the masking keys")
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys").field("count", &(1 + self.others.len())).finish_non_exhaustive()
    }
}
