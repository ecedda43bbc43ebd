//! The options of a subcommand that reads IDs from files.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use rimeid::Layout;
use rimeid::masked::Keys;

use crate::args::options::EncodingOption;
use crate::failure::{Failure, Outcome};
use crate::input::id::{Parser, Value};
use crate::input::{self, LookAhead, Search, sanitize};
use crate::output;

#[derive(clap::Args)]
pub struct FileOptions {
    /// Read the input as this, with no guessing [default: whichever it looks like]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// The column that holds the IDs: a name in any letter case, or else a number from 1. In JSON, a
    /// dotted path such as tweet.id. In a dump of several tables, TABLE.COLUMN [default: id]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The character between a table's cells [default: whichever finds the column]
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The only kind of ID that `--format scan` takes [default: all]
    #[arg(long, value_enum, ignore_case = true)]
    kind: Option<Kind>,
    #[command(flatten)]
    encoding: EncodingOption,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// One ID a line
    Lines,
    /// A table, with commas or --delimiter between its cells
    Csv,
    /// A JSON document, or JSON Lines
    Json,
    /// Every ID in any text, such as a log, an SQL dump or HTML
    Scan,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Snowflake,
    Uuid,
    Ulid,
}

impl FileOptions {
    pub fn parser(&self) -> Parser {
        Parser { encoding: self.encoding.get(), keys: keys() }
    }

    pub fn search<'a>(
        &'a self,
        parser: &'a Parser,
        layout: &'a Layout,
        look_ahead: LookAhead,
    ) -> Outcome<Search<'a>> {
        let is_wanted: fn(Value) -> bool = match self.kind {
            None => |_| true,
            Some(Kind::Snowflake) => |id| matches!(id, Value::Number(..)),
            Some(Kind::Uuid) => |id| matches!(id, Value::Uuid(_)),
            Some(Kind::Ulid) => |id| matches!(id, Value::Ulid(_)),
        };
        let format = match self.format {
            _ if self.kind.is_some() && !self.scans() => {
                return Err(Failure::usage("--kind is for --format scan"));
            }
            Some(Format::Lines | Format::Scan) if self.names_a_column() => {
                return Err(Failure::usage(
                    "this --format has no columns; leave out --column and --delimiter",
                ));
            }
            Some(Format::Json) if self.delimiter.is_some() => {
                return Err(Failure::usage("JSON has no --delimiter"));
            }
            Some(Format::Lines) => Some(input::Format::Lines),
            Some(Format::Csv) => Some(input::Format::Csv),
            Some(Format::Json) => Some(input::Format::Json),
            Some(Format::Scan) => Some(input::Format::Scan),
            None => None,
        };
        let look_ahead = if self.names_a_column() { LookAhead::Full } else { look_ahead };
        Ok(Search {
            parser,
            format,
            column: self.column.as_deref(),
            delimiter: self.delimiter,
            look_ahead,
            echo: &|_, _, _| Ok(()),
            layout,
            is_wanted,
        })
    }

    pub fn scans(&self) -> bool {
        self.format == Some(Format::Scan)
    }

    pub fn names_a_column(&self) -> bool {
        self.column.is_some() || self.delimiter.is_some()
    }

    pub fn names_a_structure(&self) -> bool {
        self.names_a_column() || matches!(self.format, Some(Format::Csv | Format::Json))
    }
}

/// A file that is open, or standard input.
pub struct Source {
    /// Fit to be shown.
    pub name: String,
    pub bytes: Box<dyn Read>,
    pub size: Option<u64>,
}

impl Source {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Outcome<Self> {
        if path == Path::new("-") {
            if io::stdin().is_terminal() {
                output::note("paste IDs, one a line; Ctrl-D ends");
            }
            return Ok(Self {
                name: "standard input".into(),
                bytes: Box::new(io::stdin().lock()),
                size: None,
            });
        }
        let name = sanitize(&path.to_string_lossy(), 200);
        let file = File::open(path)
            .map_err(|why| Failure::runtime(format!("{name}: cannot open it: {why}")))?;
        let size = file.metadata().ok().filter(|meta| meta.is_file()).map(|meta| meta.len());
        Ok(Self { name, bytes: Box::new(file), size })
    }
}

/// The masking keys. They are never an argument, which other users of the machine could see.
pub fn keys() -> Result<Keys, rimeid::Error> {
    Keys::from_env("RIMEID_KEY")
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"\\t" | b"tab" => Ok(b'\t'),
        &[byte] if !byte.is_ascii_alphanumeric() && !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character that is no letter, digit or quote, or `tab`"),
    }
}
