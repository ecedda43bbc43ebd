//! Walking through what programs write as JSON, piece by piece and in bounded memory.
//!
//! A JSON library would refuse Python's `NaN`, a JavaScript assignment and half a surrogate pair, and
//! would hold a string whole. Here each value is only text, so no digit is lost to a float either.

use rimeid::Encoding;

use crate::input::shape::ids;

const MAX_DEPTH: usize = 100;
/// A text is cut after this many bytes, which is too many for an ID already.
const MAX_TEXT: usize = 8192;

pub enum Event<'a> {
    Open,
    /// In an array of arrays each inner one is a row, and its values are cells with a number.
    Value(&'a str, Option<usize>),
    /// A key that is no step of the path: a data frame's row number, or MongoDB's wrapper of a value.
    RowKey(&'a str),
    EndOfArray,
    EndOfObject,
}

/// Takes each event with its dotted path. An array's items have the array's path.
pub type Listener<'a> = &'a mut dyn FnMut(&str, Event<'_>);

#[derive(Default)]
pub struct Walker<'a> {
    /// A key on this path is a step even if it is a number.
    wanted: &'a str,
    /// Whether the text is a line of JSON Lines, which counts as an item of an array.
    is_a_line: bool,
    token: Token,
    text: Vec<u8>,
    next: Next,
    open: Vec<Container>,
    path: String,
    /// Whether there were words outside the brackets.
    pub saw_text: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Token {
    #[default]
    None,
    Word,
    String,
    Escape,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Next {
    #[default]
    Value,
    Key,
    Colon,
    Comma,
}

struct Container {
    is_object: bool,
    /// Whether it is an array in an array, or an object whose first key is a [`Event::RowKey`].
    is_of_rows: bool,
    path_len: usize,
    commas: usize,
}

impl<'a> Walker<'a> {
    pub fn new(wanted: &'a str, is_a_line: bool) -> Self {
        Self { wanted, is_a_line, ..Self::default() }
    }

    pub fn is_outside(&self) -> bool {
        self.open.is_empty()
    }

    pub fn push(&mut self, bytes: &[u8], on: Listener<'_>) -> Result<(), String> {
        for &byte in bytes {
            self.token = match (self.token, byte) {
                (Token::String, b'"') => {
                    self.end_token(on)?;
                    continue;
                }
                (Token::String, b'\n') => return Err("a quote is not closed".into()),
                (Token::String, b'\\') => Token::Escape,
                (Token::String | Token::Escape, _) => Token::String,
                _ if byte.is_ascii_alphanumeric() || b"+-._".contains(&byte) => Token::Word,
                _ => {
                    self.sign(byte, on)?;
                    continue;
                }
            };
            if self.text.len() < MAX_TEXT {
                self.text.push(byte);
            }
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<(), String> {
        self.sign(b' ', &mut |_, _| {})?;
        self.is_outside().then_some(()).ok_or_else(|| "it is cut short".into())
    }

    fn sign(&mut self, byte: u8, on: Listener<'_>) -> Result<(), String> {
        if self.token == Token::Word {
            self.end_token(on)?;
        }
        let (depth, in_object) = (self.open.len(), self.open.last().map(|it| it.is_object));
        match (byte, in_object, self.next) {
            (b'[' | b'{', ..) if depth == MAX_DEPTH => {
                return Err(format!("it is nested deeper than the limit of {MAX_DEPTH}"));
            }
            (b'[' | b'{', None, _) | (b'[' | b'{', _, Next::Value) => {
                let is_object = byte == b'{';
                let is_of_rows = !is_object && in_object.map_or(self.is_a_line, |is| !is);
                let path_len = self.path.len();
                self.open.push(Container { is_object, is_of_rows, path_len, commas: 0 });
                self.next = if is_object { Next::Key } else { Next::Value };
                on(&self.path, Event::Open);
            }
            (b']', Some(false), _) | (b'}', Some(true), Next::Key | Next::Comma) => {
                self.path.truncate(self.open.remove(depth - 1).path_len);
                on(&self.path, if byte == b'}' { Event::EndOfObject } else { Event::EndOfArray });
                self.next = Next::Comma;
            }
            (b',', Some(is_object), Next::Comma) => {
                self.open[depth - 1].commas += 1;
                self.next = if is_object { Next::Key } else { Next::Value };
            }
            (b':', _, Next::Colon) => self.next = Next::Value,
            (b'"', Some(_), _) => self.token = Token::String,
            (b' ' | b'\t' | b'\r' | b'\n', ..) => {}
            (_, None, _) if !b"]}".contains(&byte) => {}
            _ => return Err(format!("`{}` is out of place", byte.escape_ascii())),
        }
        Ok(())
    }

    fn end_token(&mut self, on: Listener<'_>) -> Result<(), String> {
        let mut text = String::from_utf8_lossy(&self.text);
        if text.contains('\\')
            && let Ok(plain) = serde_json::from_str::<String>(&format!("\"{text}\""))
        {
            text = plain.into();
        }
        self.next = match (self.open.last_mut(), self.next) {
            (None, _) if ids(&text, Encoding::Decimal).next().is_some() => {
                return Err("an ID stands outside the brackets".into());
            }
            (None, next) => next,
            (Some(within), Next::Value) => {
                let cell = (within.is_of_rows && !within.is_object).then_some(within.commas + 1);
                on(&self.path, Event::Value(&text, cell));
                Next::Comma
            }
            (Some(object), Next::Key) => {
                self.path.truncate(object.path_len);
                self.path.extend([if object.path_len > 0 { "." } else { "" }, &text]);
                if object.commas == 0 {
                    let is_a_wrapper = text.starts_with("$number") || text == "$uuid";
                    let is_a_row = is_a_wrapper || text.parse::<u64>().is_ok();
                    object.is_of_rows = is_a_row && after(&self.path, self.wanted).is_none();
                }
                if object.is_of_rows {
                    self.path.truncate(object.path_len);
                    on(&self.path, Event::RowKey(&text));
                }
                Next::Colon
            }
            _ => return Err("a comma or a colon is missing".into()),
        };
        self.saw_text |= self.is_outside();
        self.text.clear();
        self.token = Token::None;
        Ok(())
    }
}

/// What is left of the path `whole` after `start`, which may be in any letter case.
pub fn after<'a>(start: &str, whole: &'a str) -> Option<&'a str> {
    let (head, rest) = whole.split_at_checked(start.len())?;
    let rest = if rest.is_empty() || start.is_empty() { rest } else { rest.strip_prefix('.')? };
    head.eq_ignore_ascii_case(start).then_some(rest)
}
