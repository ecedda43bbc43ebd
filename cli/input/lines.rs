//! Bytes to lines of UTF-8, whatever the byte order mark and line ends, in bounded memory.

use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::shape::TRY_SCAN;

/// The longest line of a table, the longest CSV record, and about the most that is peeked at.
pub const MAX_LINE: usize = 1 << 20;

const NOT_TEXT: [(&[u8], &str); 6] = [
    (b"\x28\xb5\x2f\xfd", "is compressed with zstd; pipe it through `zstdcat`"),
    (b"\xfd7zX", "is compressed with xz; pipe it through `xzcat`"),
    (b"PK\x03\x04", "is a zip archive or a spreadsheet; unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "is a spreadsheet; save it as CSV"),
    (b"PAR1", "is Parquet; export the column as CSV"),
    (b"PGDM", "is an archive of pg_dump; pipe it through `pg_restore -f -`"),
];

const FULL_OF_NULS: &str = "it is full of NUL bytes, so it is binary, UTF-32, or UTF-16 without a \
    byte order mark; unpack it, or save it as UTF-8";

pub struct Lines<'a> {
    /// What has been peeked at, and then the rest.
    source: Chain<Cursor<Vec<u8>>, BufReader<Box<dyn Read + 'a>>>,
    /// The last line as it was saved. The `\n` of a `\r\n` comes at the start of the next.
    pub saved: Vec<u8>,
    repaired: String,
    /// The lines that have ended.
    ended: u32,
    after_cr: bool,
}

impl<'a> Lines<'a> {
    pub fn new(source: impl Read + 'a) -> Result<Self, String> {
        let (mut start, mut source) = first_bytes(Box::new(source)).map_err(unreadable)?;
        if start.starts_with(b"\x1f\x8b") {
            let unpacked = first_bytes(Box::new(MultiGzDecoder::new(source)));
            (start, source) = unpacked.map_err(|why| format!("cannot unpack its gzip: {why}"))?;
        }
        if let Some((_, what)) = NOT_TEXT.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(format!("it {what}"));
        }
        let mut decoder = DecodeReaderBytesBuilder::new();
        let text = Box::new(decoder.utf8_passthru(true).strip_bom(true).build(source));
        let source = Cursor::default().chain(BufReader::with_capacity(1 << 16, text as _));
        Ok(Self { source, saved: Vec::new(), repaired: String::new(), ended: 0, after_cr: false })
    }

    /// The start of the text, with `\n` for each line end, up to a line that is `enough`. It is read
    /// again afterwards.
    pub fn peek(
        mut self,
        mut enough: impl FnMut(u32, &str) -> bool,
    ) -> Result<(String, Self), String> {
        let (mut head, mut start) = (Vec::new(), 0);
        while head.len() < MAX_LINE
            && let Some(ends) = self.append_piece(&mut head)?
        {
            if ends && enough(self.ended, trimmed(&String::from_utf8_lossy(&head[start..]))) {
                break;
            }
            start = if ends { head.len() } else { start };
        }
        let text = String::from_utf8_lossy(&head).replace('\u{feff}', "");
        // A cell may hold a NUL, or bytes of another encoding.
        let odd = text.chars().take(512).filter(|c| ['\0', '\u{fffd}'].contains(c)).count();
        if text.contains('\0') && 3 * odd > head.len().min(512) {
            return Err(FULL_OF_NULS.into());
        }
        let source = Cursor::new(head).chain(self.source.into_inner().1);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        Ok((text, Self { source, ended: 0, after_cr: false, ..self }))
    }

    /// The number of the line that comes next, or has been begun.
    pub fn number(&self) -> u32 {
        self.ended + 1
    }

    /// The next line and its number, unless it is longer than `limit`.
    pub fn next(&mut self, limit: usize) -> Result<Option<(u32, &str)>, String> {
        let (number, mut saved) = (self.number(), std::mem::take(&mut self.saved));
        saved.clear();
        while self.append_piece(&mut saved)? == Some(false) && saved.len() <= limit + 1 {}
        self.saved = saved;
        // Bytes that are not UTF-8 are replaced: they may well lie in another column than the IDs.
        let line = trimmed(str::from_utf8(&self.saved).unwrap_or_else(|_| {
            self.repaired = String::from_utf8_lossy(&self.saved).into();
            &self.repaired
        }));
        if line.len() > limit || self.saved.len() > limit + 1 && self.ended < number {
            let mib = limit >> 20;
            return Err(format!("line {number} is longer than the limit of {mib} MiB; {TRY_SCAN}"));
        }
        Ok((self.ended == number || !line.is_empty()).then_some((number, line)))
    }

    /// Appends some more of the present line, and tells whether that ended it. `None` is the end.
    pub fn append_piece(&mut self, to: &mut Vec<u8>) -> Result<Option<bool>, String> {
        let bytes = loop {
            match self.source.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok([]) => return Ok(None),
                other => break other.map_err(unreadable)?,
            }
        };
        let start = usize::from(self.after_cr && bytes[0] == b'\n');
        let end = memchr::memchr2(b'\n', b'\r', &bytes[start..]);
        let len = end.map_or(bytes.len(), |end| start + end + 1);
        to.extend_from_slice(&bytes[..len]);
        self.after_cr = bytes[len - 1] == b'\r';
        self.source.consume(len);
        self.ended += u32::from(end.is_some());
        match self.ended {
            u32::MAX => Err("it has more than 4 billion lines".into()),
            _ => Ok(Some(end.is_some())),
        }
    }
}

/// The first four bytes, and `source` from its start.
fn first_bytes(mut source: Box<dyn Read + '_>) -> io::Result<(Vec<u8>, Box<dyn Read + '_>)> {
    let mut start = Vec::new();
    source.by_ref().take(4).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}

/// Files that were joined have a byte order mark each.
fn trimmed(line: &str) -> &str {
    line.trim_start_matches(['\n', '\u{feff}']).trim_end_matches(['\r', '\n'])
}

fn unreadable(error: io::Error) -> String {
    format!("cannot read it: {error}")
}
