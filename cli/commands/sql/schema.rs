//! A schema's name, and the ways to write it so that it stays a name.
//!
//! None of them has a `%`, which drivers such as psycopg take for the place of a parameter.

use std::str::FromStr;

/// Any name that PostgreSQL keeps whole. It is always quoted, so its letter case counts.
#[derive(Clone)]
pub struct Schema(String);

impl FromStr for Schema {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        if (1..=63).contains(&name.len()) && !name.contains(char::is_control) {
            Ok(Self(name.into()))
        } else {
            Err("a schema's name has 1 to 63 bytes, and no control character")
        }
    }
}

impl Schema {
    pub const DEFAULT: &str = "rimeid";

    pub fn name(&self) -> &str {
        &self.0
    }

    /// As it stands in a statement.
    pub fn identifier(&self) -> String {
        if self.0.contains('%') {
            format!("U&{}", self.quoted().replace('\\', "\\\\").replace('%', "\\0025"))
        } else {
            self.quoted()
        }
    }

    /// As a string that casts to `regnamespace`.
    pub fn text(&self) -> String {
        literal(&self.quoted())
    }

    /// One of its sequences, as a string that casts to `regclass`.
    pub fn sequence(&self, name: &str) -> String {
        literal(&format!("{}.{name}", self.quoted()))
    }

    /// As one word of a shell's command.
    pub fn shell_word(&self) -> String {
        if self.0.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            self.0.clone()
        } else {
            format!("'{}'", self.0.replace('\'', "'\\''"))
        }
    }

    /// A dollar quote that the name cannot end.
    pub fn dollar_quote(&self, word: &str) -> String {
        let mut tag = String::from(word);
        while self.0.contains(&tag) {
            tag.push('_');
        }
        format!("${tag}$")
    }

    fn quoted(&self) -> String {
        format!("\"{}\"", self.0.replace('"', "\"\""))
    }
}

/// This form means the same whatever `standard_conforming_strings` is.
pub fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''").replace('%', "\\x25"))
}
