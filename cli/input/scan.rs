//! Every ID in any text: a log, an SQL dump, a page of HTML.

use jiff::Timestamp;
use rimeid::Layout;

use super::id::{AnyId, Value};
use super::lines::Lines;
use super::search::{Notes, Search, Visit};
use super::shape::{is_a_time, shapes};

pub fn read(mut lines: Lines<'_>, search: &Search<'_>, visit: Visit<'_>) -> Notes {
    let Search { parser, layout, is_wanted, .. } = *search;
    // No ID is older than Twitter's, and any small number falls just after the epoch.
    let (now_ms, epoch_ms) = (Timestamp::now().as_millisecond() as u64, layout.epoch_ms());
    let likely = |since_ms: u64| since_ms.max(Layout::TWITTER.epoch_ms())..now_ms + 86_400_000;
    let of_layout = likely(epoch_ms + now_ms.saturating_sub(epoch_ms) / 1000);
    let is_recent = |wide: u128| likely(0).contains(&((wide >> 80) as u64));
    let is_an_id = |id: &AnyId, text: &str| match id.value {
        _ if id.form.is_some() => true,
        Value::Number(raw, _) => {
            !is_a_time(text) && layout.decode(raw).is_ok_and(|id| of_layout.contains(&id.unix_ms))
        }
        Value::Ulid(ulid) => is_recent(ulid.0),
        // Without its hyphens, it may be a hash.
        Value::Uuid(id) if text.len() == 32 => id.get_version_num() == 7 && is_recent(id.as_u128()),
        Value::Uuid(_) => true,
    };

    let (mut text, mut taken, mut last, mut left_out) = (Vec::new(), 0_u64, 0, None);
    loop {
        let number = lines.number();
        let ends = lines.append_piece(&mut text)?;
        // A line of any length is taken in pieces, which end between words.
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.%".contains(byte);
        let word = text.iter().rev().take(4096).take_while(is_in_word).count();
        let len = text.len() - if ends == Some(false) { word } else { 0 };
        for shape in shapes(&String::from_utf8_lossy(&text[..len]), parser.encoding) {
            match parser.parse(shape) {
                Ok(id) if !is_wanted(id.value) => {}
                Ok(id) if is_an_id(&id, shape) => {
                    visit(number, Ok(Some(id))).map(|()| taken += 1)?
                }
                Err(invalid) if invalid.is_id => visit(number, Err(invalid))?,
                _ => left_out.get_or_insert((number, 0_u64)).1 += 1,
            }
        }
        last = if len > 0 { number } else { last };
        text.drain(..len);
        if ends.is_none() {
            break;
        }
    }
    let mut note = format!("IDs taken: {taken}; lines read: {last}");
    if let Some((first, count)) = left_out {
        note += &format!(
            "; long numbers left out: {count}, the first on line {first}. They read as dates or have \
             no likely time; if they are IDs, check --layout and --epoch"
        );
    }
    if taken == 0 && left_out.is_some() { Err(note) } else { Ok(vec![note]) }
}
