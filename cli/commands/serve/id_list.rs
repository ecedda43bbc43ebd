//! Writing `{"ids":["..."],"texts":["..."]}`. No form of an ID has a character that JSON would escape.

use rimeid::ulid::Ulid;
use rimeid::uuid::Uuid;
use rimeid::{Encoding, prefixed, typeid};

use super::query::{Form, Order};

/// All but the lists' items, and a little more.
const FRAME: usize = 32;

pub struct IdList<'a> {
    json: Vec<u8>,
    texts: Vec<u8>,
    encoding: Encoding,
    form: Option<&'a Form<'a>>,
}

impl<'a> IdList<'a> {
    /// The most bytes that the reply to `order` can have.
    pub fn size(order: &Order<'_>) -> usize {
        let id = if order.kind.is_wide() { 36 } else { 20 };
        let text = match &order.form {
            None => 0,
            Some(Form::Prefixed(prefix) | Form::Masked(prefix, _) | Form::TypeId(prefix)) => {
                prefix.as_str().len() + 29 + 3
            }
        };
        // Each item has two quotes and a comma.
        FRAME + order.count * (id + 3 + text)
    }

    pub fn new(order: &'a Order<'a>, encoding: Encoding) -> Self {
        let mut json = Vec::with_capacity(Self::size(order));
        json.extend(br#"{"ids":["#);
        Self { json, texts: Vec::new(), encoding, form: order.form.as_ref() }
    }

    pub fn push_number(&mut self, id: u64) {
        push(&mut self.json, &self.encoding.encode(id));
        match self.form {
            Some(Form::Prefixed(prefix)) => push(&mut self.texts, &prefixed::encode(prefix, id)),
            Some(Form::Masked(prefix, keys)) => push(&mut self.texts, &keys.encode(prefix, id)),
            Some(Form::TypeId(_)) | None => {}
        }
    }

    pub fn push_uuid(&mut self, id: Uuid) {
        self.push_wide(id.hyphenated().encode_lower(&mut Uuid::encode_buffer()), id);
    }

    pub fn push_ulid(&mut self, id: Ulid) {
        self.push_wide(id.array_to_str(&mut [0; 26]), Uuid::from_u128(id.0));
    }

    fn push_wide(&mut self, text: &str, bits: Uuid) {
        push(&mut self.json, text);
        if let Some(Form::TypeId(prefix)) = self.form {
            push(&mut self.texts, &typeid::encode(prefix, bits));
        }
    }

    pub fn finish(self) -> Vec<u8> {
        let Self { mut json, texts, .. } = self;
        if !texts.is_empty() {
            json.pop_if(|last| *last == b',');
            json.extend(br#"],"texts":["#);
            json.extend(texts);
        }
        json.pop_if(|last| *last == b',');
        json.extend(b"]}\n");
        json
    }
}

fn push(list: &mut Vec<u8>, text: &str) {
    list.push(b'"');
    list.extend(text.as_bytes());
    list.extend(b"\",");
}
