//! Drawing bit fields.

use std::io::{self, Write};

use anstyle::AnsiColor::{Blue, Cyan, Green, Magenta, Yellow};
use rimeid::Layout;

/// One box: a field's name and width, and the line below them.
pub struct Part {
    pub name: String,
    pub bits: u32,
    pub below: String,
}

/// The boxes of a 64-bit layout, with the bits of `raw` in them if it is given.
pub fn of_layout(layout: &Layout, raw: Option<u64>) -> Vec<Part> {
    let unused = Some(("unused", 64 - layout.bits())).filter(|(_, bits)| *bits > 0);
    let fields = layout.fields().iter().map(|field| (field.name(), field.bits()));
    parts(&unused.into_iter().chain(fields).collect::<Vec<_>>(), raw.map(u128::from))
}

/// Boxes for `fields`, from the high bit down. A value of more than 64 bits is drawn in hex.
pub fn parts(fields: &[(&str, u32)], value: Option<u128>) -> Vec<Part> {
    let total: u32 = fields.iter().map(|(_, bits)| bits).sum();
    let mut shift = total;
    let part = |&(name, bits): &(&str, u32)| {
        shift -= bits;
        let width = bits as usize;
        let below = match value.map(|value| value >> shift & ((1 << bits) - 1)) {
            Some(value) if total > 64 => format!("{value:0digits$x}", digits = width.div_ceil(4)),
            Some(value) => format!("{value:0width$b}"),
            None => "▒".repeat(width),
        };
        Part { name: name.into(), bits, below }
    };
    fields.iter().map(part).collect()
}

pub fn draw(out: &mut impl Write, parts: &[Part]) -> io::Result<()> {
    let label = |part: &Part| match part.bits {
        1 => "1 bit".to_owned(),
        bits => format!("{bits} bits"),
    };
    let width =
        |part: &Part| part.name.len().max(label(part).len()).max(part.below.chars().count());
    let rule =
        |joint| parts.iter().map(|part| "─".repeat(width(part))).collect::<Vec<_>>().join(joint);
    writeln!(out, "┌{}┐", rule("┬"))?;
    for line in 0..3 {
        for (part, colour) in parts.iter().zip([Blue, Cyan, Green, Yellow, Magenta].iter().cycle())
        {
            let (text, style) = ([&part.name, &label(part), &part.below], colour.on_default());
            write!(out, "│{style}{:^1$}{style:#}", text[line], width(part))?;
        }
        writeln!(out, "│")?;
    }
    writeln!(out, "└{}┘", rule("┴"))
}
