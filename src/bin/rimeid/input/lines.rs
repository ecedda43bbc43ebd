//! Bytes to lines of UTF-8, whatever the byte order mark and line ends, in bounded memory.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The longest line, and the longest CSV record.
pub const MAX_LINE: usize = 1 << 20;

const NOT_TEXT: [(&[u8], &str); 8] = [
    (b"\x1f\x8b", "is compressed with gzip; pipe it through `zcat`"),
    (b"\x28\xb5\x2f\xfd", "is compressed with zstd; pipe it through `zstdcat`"),
    (b"\xfd7zX", "is compressed with xz; pipe it through `xzcat`"),
    (b"PK\x03\x04", "is a zip archive or a spreadsheet; unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "is a spreadsheet; save it as CSV"),
    (b"PAR1", "is Parquet; export the column as CSV"),
    (b"\xff\xfe\0\0", "is UTF-32; save it as UTF-8"),
    (b"\0\0\xfe\xff", "is UTF-32; save it as UTF-8"),
];

pub struct Lines<'a> {
    source: BufReader<Box<dyn Read + 'a>>,
    line: Vec<u8>,
    number: u32,
    after_cr: bool,
}

impl<'a> Lines<'a> {
    pub fn new(mut source: impl Read + 'a) -> Result<Self, String> {
        let mut start = Vec::new();
        source.by_ref().take(4).read_to_end(&mut start).map_err(unreadable)?;
        if let Some((_, what)) = NOT_TEXT.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(format!("it {what}"));
        }
        // UTF-16 without its mark shows by the zeros beside ASCII.
        let mark: &[u8] = match start[..] {
            [1..=255, 0, 1..=255, 0] => b"\xff\xfe",
            [0, 1..=255, 0, 1..=255] => b"\xfe\xff",
            _ => b"",
        };
        let whole = mark.chain(Cursor::new(start)).chain(source);
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(whole);
        let source = BufReader::with_capacity(1 << 16, Box::new(text) as Box<dyn Read>);
        Ok(Self { source, line: Vec::new(), number: 0, after_cr: false })
    }

    /// The next line and its number. Bytes that are not UTF-8 are replaced: they may well lie in
    /// another column than the IDs.
    pub fn next(&mut self) -> Result<Option<(u32, &str)>, String> {
        self.line.clear();
        self.number = self.number.checked_add(1).ok_or("it has more than 4 billion lines")?;
        if !self.read_line()? && self.line.is_empty() {
            return Ok(None);
        }
        if !self.line.is_ascii() {
            self.line = String::from_utf8_lossy(&self.line).replace('\u{feff}', "").into_bytes();
        }
        Ok(Some((self.number, str::from_utf8(&self.line).unwrap_or_default())))
    }

    /// Whether the line had an end.
    fn read_line(&mut self) -> Result<bool, String> {
        loop {
            let bytes = match self.source.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok([]) => return Ok(false),
                other => other.map_err(unreadable)?,
            };
            if std::mem::take(&mut self.after_cr) && bytes[0] == b'\n' {
                self.source.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', bytes);
            let len = end.unwrap_or(bytes.len());
            if self.line.len() + len > MAX_LINE {
                return Err(format!("line {} is longer than the limit of 1 MiB", self.number));
            }
            self.line.extend_from_slice(&bytes[..len]);
            self.after_cr = bytes.get(len) == Some(&b'\r');
            self.source.consume(len + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}

fn unreadable(error: io::Error) -> String {
    format!("cannot read it: {error}")
}
