//! `rimeid convert`

use std::io::{self, BufWriter, IsTerminal, Write};

use rimeid::masked::Keys;
use rimeid::ulid::Ulid;
use rimeid::uuid::Uuid;
use rimeid::{Encoding, Layout, Prefix, prefixed, typeid};

use crate::args::files;
use crate::args::given_ids::GivenIds;
use crate::args::options::LayoutOptions;
use crate::failure::{Failure, Outcome, verdict};
use crate::input::id::{AnyId, Value};

/// Write IDs in another form, one a line
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid convert 175928847299117063 --to base62
  rimeid convert 017f22e2-79b0-7cc3-98c4-dc0c0c07398f --to typeid --prefix user
  rimeid gen -n 3 | rimeid convert --to masked --prefix order
  rimeid convert orders.csv --column order_id --to base62 --append

Masked IDs are written and read with the key in RIMEID_KEY, which has 32 hex digits.
The layout matters only to --format scan.")]
pub struct Args {
    /// The form to write
    #[arg(long, value_enum, ignore_case = true, value_name = "FORM")]
    to: Form,
    /// The IDs' type, such as `order`; an ID with another prefix is an error, and an empty prefix is
    /// none [default: each ID's own]
    #[arg(long, value_name = "P")]
    prefix: Option<Prefix>,
    #[command(flatten)]
    ids: GivenIds,
    #[command(flatten)]
    layout: LayoutOptions,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Form {
    Decimal,
    Hex,
    Base32,
    Base62,
    Prefixed,
    Masked,
    Uuid,
    Ulid,
    Typeid,
}

/// A form, with all that writing it needs.
enum Target {
    Plain(Encoding),
    Prefixed,
    Masked(Keys),
    Uuid,
    Ulid,
    TypeId,
}

pub fn run(args: &Args) -> Outcome {
    let named = args.prefix.filter(|prefix| *prefix != Prefix::NONE);
    let target = match args.to {
        Form::Decimal => Target::Plain(Encoding::Decimal),
        Form::Hex => Target::Plain(Encoding::Hex),
        Form::Base32 if named.is_none() => Target::Plain(Encoding::Base32),
        Form::Base62 => Target::Plain(Encoding::Base62),
        Form::Base32 | Form::Prefixed => Target::Prefixed,
        Form::Masked => Target::Masked(files::keys()?),
        Form::Uuid => Target::Uuid,
        Form::Ulid => Target::Ulid,
        Form::Typeid => Target::TypeId,
    };
    let layout = if args.ids.scans() { args.layout.layout()? } else { Layout::DEFAULT };
    let convert = |id: AnyId| target.write(id.value, &target.prefix(&id, args.prefix)?);
    if args.ids.appends() {
        let name = format!("{:?}", args.to).to_lowercase();
        return args.ids.append(&layout, &[&name], convert, |text| vec![text]);
    }
    let capacity = if io::stdout().is_terminal() { 0 } else { 1 << 16 };
    let mut out = BufWriter::with_capacity(capacity, io::stdout().lock());
    let converted = args.ids.for_each(&layout, convert, |text| Ok(writeln!(out, "{text}")?));
    let flushed = out.flush().map_err(Failure::from);
    match converted {
        Err(Failure::Reported) => verdict(true, flushed),
        other => other.and(flushed),
    }
}

impl Target {
    /// The prefix to write. Where the form has none, `asked` only checks the ID's own.
    fn prefix(&self, id: &AnyId, asked: Option<Prefix>) -> Result<Prefix, String> {
        let own = id.form.as_ref().map_or(Prefix::NONE, |form| form.1);
        let has_prefix = matches!(self, Self::Prefixed | Self::Masked(_) | Self::TypeId);
        match asked.unwrap_or(own) {
            asked if asked == own || asked == Prefix::NONE => Ok(asked),
            asked if own != Prefix::NONE => {
                Err(format!("the ID must have the prefix `{asked}`, and has `{own}`"))
            }
            asked if has_prefix => Ok(asked),
            asked => Err(format!(
                "the ID has no prefix `{asked}`, and only prefixed, masked and typeid can add one"
            )),
        }
    }

    fn write(&self, id: Value, prefix: &Prefix) -> Result<String, String> {
        let narrow = || match id {
            Value::Number(raw, _) => Ok(raw),
            _ => Err("a 128-bit ID converts only to uuid, ulid or typeid"),
        };
        let wide = || match id {
            Value::Uuid(uuid) => Ok(uuid),
            Value::Ulid(ulid) => Ok(Uuid::from_u128(ulid.0)),
            _ => {
                Err("a 64-bit ID converts only to decimal, hex, base32, base62, prefixed or masked")
            }
        };
        Ok(match self {
            Self::Plain(encoding) => encoding.encode(narrow()?).to_string(),
            Self::Prefixed if *prefix == Prefix::NONE => return Err("give it a --prefix".into()),
            Self::Prefixed => prefixed::encode(prefix, narrow()?).to_string(),
            Self::Masked(keys) => keys.encode(prefix, narrow()?).to_string(),
            Self::Uuid => wide()?.to_string(),
            Self::Ulid => format!("{}", Ulid(wide()?.as_u128())),
            Self::TypeId => typeid::encode(prefix, wide()?).to_string(),
        })
    }
}
