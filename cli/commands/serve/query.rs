//! Reading a request's parameters. An error is the cause that its 400 names.

use std::borrow::Cow;

use clap::ValueEnum;
use rimeid::masked::Keys;
use rimeid::{Error, Prefix};

use crate::args::kind::Kind;
use crate::input::quote;

const MAX_COUNT: usize = 10_000;

/// What `POST /ids` asks for.
pub struct Order<'a> {
    pub kind: Kind,
    pub count: usize,
    /// It suits the kind.
    pub form: Option<Form<'a>>,
}

/// How `texts` are written.
pub enum Form<'a> {
    Prefixed(Prefix),
    Masked(Prefix, &'a Keys),
    TypeId(Prefix),
}

impl<'a> Order<'a> {
    pub fn read(query: &str, keys: &'a Result<Keys, Error>) -> Result<Self, String> {
        let [count, kind, form, prefix] = parameters(query, ["count", "kind", "form", "prefix"])?;
        let count = match count.map(|count| count.parse()) {
            None => 1,
            Some(Ok(count @ 1..=MAX_COUNT)) => count,
            Some(_) => return Err(format!("count is a whole number from 1 to {MAX_COUNT}")),
        };
        let kind = kind.map_or(Ok(Kind::Snowflake), |kind| Kind::from_str(&kind, true));
        let kind = kind.map_err(|_| "kind is snowflake, uuid7, uuid4, ulid or ticket")?;
        let form = match (form, prefix) {
            (None, None) => None,
            (None, Some(_)) => return Err("prefix needs a form: prefixed, masked or typeid".into()),
            (Some(form), prefix) => {
                Some(Form::read(&form, &prefix.unwrap_or_default(), kind, keys)?)
            }
        };
        Ok(Self { kind, count, form })
    }
}

impl<'a> Form<'a> {
    fn read(
        name: &str,
        prefix: &str,
        kind: Kind,
        keys: &'a Result<Keys, Error>,
    ) -> Result<Self, String> {
        let prefix = Prefix::new(prefix).map_err(|why| why.to_string())?;
        match (name.to_ascii_lowercase().as_str(), kind.is_wide()) {
            ("prefixed", false) if prefix == Prefix::NONE => {
                Err("form=prefixed needs a prefix, such as prefix=order".into())
            }
            ("prefixed", false) => Ok(Self::Prefixed(prefix)),
            ("masked", false) => match keys {
                Ok(keys) => Ok(Self::Masked(prefix, keys)),
                Err(_) => Err("form=masked needs RIMEID_KEY, which this server lacks".into()),
            },
            ("typeid", true) => Ok(Self::TypeId(prefix)),
            ("prefixed" | "masked", true) => {
                Err("that form is for 64-bit IDs; a UUID or a ULID takes form=typeid".into())
            }
            ("typeid", false) => {
                Err("that form is for UUIDs and ULIDs; this kind takes prefixed or masked".into())
            }
            _ => Err("form is prefixed, masked or typeid".into()),
        }
    }
}

/// The value of each of `names`, where the query has nothing else.
pub fn parameters<'a, const N: usize>(
    query: &'a str,
    names: [&str; N],
) -> Result<[Option<Cow<'a, str>>; N], String> {
    let mut values = [const { None }; N];
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        let Some(index) = names.iter().position(|known| *known == name) else {
            let (name, known) = (quote(&name), names.join(", "));
            return Err(format!("there is no parameter {name}; this takes only {known}"));
        };
        if values[index].replace(value).is_some() {
            return Err(format!("give {name} at most once"));
        }
    }
    Ok(values)
}
