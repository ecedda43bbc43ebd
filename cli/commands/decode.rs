//! `rimeid decode`

use std::io::{self, Write};

use rimeid::ulid::Ulid;
use rimeid::{Layout, Prefix};
use serde_json::{Map, json};
use uuid::Uuid;

use crate::args::given_ids::GivenIds;
use crate::args::options::LayoutOptions;
use crate::commands::diagram::{self, Part};
use crate::commands::timeless::{self, ByteOrder, OLDER_THAN_THE_SCHEME};
use crate::failure::Outcome;
use crate::input::id::{AnyId, Value};
use crate::output::{self, row};

/// Explain IDs: 64-bit, UUID, ULID, TypeID, prefixed or masked
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid decode --layout discord 175928847299117063
  rimeid decode https://x.com/someone/status/1541815603606036480
  rimeid decode 017f22e2-79b0-7cc3-98c4-dc0c0c07398f
  rimeid gen -n 3 | rimeid decode --json
  rimeid decode --layout twitter --column tweet.id tweets.js
  rimeid decode orders.csv.gz --column order_id --append > dated.csv

Masked IDs are read with the key in RIMEID_KEY.")]
pub struct Args {
    /// Print one JSON object a line
    #[arg(long, conflicts_with = "append")]
    json: bool,
    #[command(flatten)]
    ids: GivenIds,
    #[command(flatten)]
    layout: LayoutOptions,
}

/// So many IDs that mislead get a warning each.
const MAX_CAVEATS: u64 = 5;

/// An ID taken apart.
pub struct Explained {
    id: String,
    kind: String,
    unix_ms: Option<u64>,
    /// A 64-bit ID, and its layout.
    number: Option<(u64, Layout)>,
    parts: Vec<Part>,
    /// As in [`AnyId`].
    form: Option<(&'static str, Prefix)>,
    /// Why it misleads, after "is".
    caveat: Option<&'static str>,
}

pub fn run(args: &Args) -> Outcome {
    let layout = args.layout.layout()?;
    let mut printer = Printer { json: args.json, shown: 0, future: 0, misleading: 0 };
    let explain = |id| explain(id, &layout);
    let outcome = if args.ids.appends() {
        args.ids.append(&layout, &["time", "node", "sequence"], explain, |id| {
            printer.warn(&id);
            to_cells(&id)
        })
    } else {
        args.ids.for_each(&layout, explain, |id| printer.show(&id))
    };
    if printer.future > 1 {
        output::warn(format!("{} IDs in all have a time in the future", printer.future));
    }
    if printer.misleading > MAX_CAVEATS {
        output::warn(format!("{} IDs in all mislead in such a way", printer.misleading));
    }
    outcome
}

struct Printer {
    json: bool,
    shown: u64,
    future: u64,
    misleading: u64,
}

impl Printer {
    fn show(&mut self, id: &Explained) -> Outcome {
        let out = &mut output::stdout();
        match (self.json, self.shown) {
            (true, _) => out.write_all(format!("{}\n", to_json(id)).as_bytes())?,
            (false, 0) => print(out, id)?,
            (false, _) => writeln!(out).and_then(|()| print(out, id))?,
        }
        self.shown += 1;
        self.warn(id);
        Ok(())
    }

    fn warn(&mut self, id: &Explained) {
        self.misleading += u64::from(id.caveat.is_some());
        if let Some(caveat) = id.caveat.filter(|_| self.misleading <= MAX_CAVEATS) {
            output::warn(format!("{} is {caveat}", id.id));
        }
        if let Some(unix_ms) = id.unix_ms.filter(|unix_ms| output::is_future(*unix_ms)) {
            self.future += 1;
            if self.future == 1 {
                let hints = |(raw, layout)| fitting_epoch(raw, layout) + &fitting_presets(raw);
                let others = id.number.map(hints).unwrap_or_default();
                let time = output::time(unix_ms);
                output::warn(format!("{} has a time in the future, {time}{others}", id.id));
            }
        }
    }
}

pub fn explain(AnyId { value, form }: AnyId, layout: &Layout) -> Result<Explained, String> {
    let explained = match value {
        Value::Number(raw, told) => explain_number(raw, *told.unwrap_or(layout))?,
        Value::Uuid(uuid) => explain_uuid(uuid),
        Value::Ulid(ulid) => explain_ulid(ulid),
    };
    Ok(Explained { form: form.map(|form| *form), ..explained })
}

fn explain_number(raw: u64, layout: Layout) -> Result<Explained, String> {
    let decoded = layout.decode(raw).map_err(|why| format!("{why}{}", fitting_presets(raw)))?;
    let is_counted = timeless::is_older_than_the_scheme(raw, &layout);
    Ok(Explained {
        id: raw.to_string(),
        kind: "snowflake".into(),
        unix_ms: (!is_counted).then_some(decoded.unix_ms),
        number: (!is_counted).then_some((raw, layout)),
        parts: if is_counted {
            diagram::parts(&[("counter", 64)], Some(raw.into()))
        } else {
            diagram::of_layout(&layout, Some(raw))
        },
        form: None,
        caveat: is_counted.then_some(OLDER_THAN_THE_SCHEME),
    })
}

fn explain_uuid(uuid: Uuid) -> Explained {
    let (version, now_ms) = (timeless::version(uuid), output::now_ms());
    // One random UUID in 4,000 has a likely time in another order.
    let is_sound = version == Some(4) || timeless::has_a_likely_time(uuid, now_ms);
    let fits = |order: &ByteOrder| timeless::has_a_likely_time(order.restore(uuid), now_ms);
    if let Some(order) = ByteOrder::ALL.into_iter().find(|order| !is_sound && fits(order)) {
        let restored = explain_uuid(order.restore(uuid));
        return Explained { id: uuid.to_string(), caveat: Some(order.caveat()), ..restored };
    }
    let may_be_a_ulid =
        !matches!(version, Some(4 | 7)) && timeless::starts_with_a_time(uuid, now_ms);
    let [first, second, third] = match version {
        Some(7) => ["time", "rand_a", "rand_b"],
        Some(4) => ["random"; 3],
        _ => ["data"; 3],
    };
    let fields = [(first, 48), ("version", 4), (second, 12), ("variant", 2), (third, 62)];
    Explained {
        id: uuid.to_string(),
        kind: version.map_or("uuid".into(), |version| format!("uuid{version}")),
        unix_ms: timeless::unix_ms(uuid),
        number: None,
        parts: diagram::parts(&fields, Some(uuid.as_u128())),
        form: None,
        caveat: may_be_a_ulid.then_some("likely a ULID stored as a UUID; for its time, pipe it through `rimeid convert --to ulid`"),
    }
}

fn explain_ulid(ulid: Ulid) -> Explained {
    Explained {
        id: format!("{ulid}"),
        kind: "ulid".into(),
        unix_ms: Some(ulid.timestamp_ms()),
        number: None,
        parts: diagram::parts(&[("time", 48), ("random", 80)], Some(ulid.0)),
        form: None,
        caveat: None,
    }
}

/// Part of a message, naming another crate's default epoch if that gives `raw` a likely time.
fn fitting_epoch(raw: u64, layout: Layout) -> String {
    const EPOCHS: [(u64, &str); 2] = [
        (0, "1970, as ferroid's and snowflaked's IDs do"),
        (1_640_995_200_000, "2022, as snowflake_me's IDs do"),
    ];
    // No ID of this kind is older than Twitter's.
    let likely = Layout::TWITTER.epoch_ms()..;
    let fit = |(epoch_ms, since): (u64, &str)| {
        let unix_ms = layout.with_epoch_ms(epoch_ms).ok()?.decode(raw).ok()?.unix_ms;
        let fits = likely.contains(&unix_ms) && !output::is_future(unix_ms);
        let date = &output::rfc3339(unix_ms).filter(|_| fits)?[..10];
        Some(format!(" - it may count from {since}: --epoch {epoch_ms} gives {date}"))
    };
    EPOCHS.into_iter().find_map(fit).unwrap_or_default()
}

/// The end of a message, naming the presets in which `raw` has a time in the past.
fn fitting_presets(raw: u64) -> String {
    let fit = |(name, layout): &(&str, Layout)| {
        let unix_ms = layout.decode(raw).ok()?.unix_ms;
        let date = output::rfc3339(unix_ms).filter(|_| unix_ms <= output::now_ms())?;
        Some(format!("{name} ({})", &date[..10]))
    };
    match Layout::PRESETS.iter().filter_map(fit).collect::<Vec<_>>().join(", ") {
        fits if fits.is_empty() => " - no preset fits; check --layout and --epoch".into(),
        fits => format!(" - as a guess, it may have another --layout: {fits}"),
    }
}

/// Each starts with a digit or is empty, so none is a formula to a spreadsheet.
fn to_cells(id: &Explained) -> Vec<String> {
    let mut cells = vec![id.unix_ms.and_then(output::rfc3339).unwrap_or_default()];
    if let Some(Ok(decoded)) = id.number.map(|(raw, layout)| layout.decode(raw)) {
        cells.extend([decoded.node.to_string(), decoded.sequence.to_string()]);
    }
    cells
}

pub fn to_json(id: &Explained) -> serde_json::Value {
    let time = id.unix_ms.and_then(output::rfc3339);
    let mut object = json!({ "id": id.id, "kind": id.kind, "time": time, "unix_ms": id.unix_ms });
    if let Some((raw, layout)) = &id.number
        && let Ok(decoded) = layout.decode(*raw)
    {
        let fields =
            layout.fields().iter().map(|field| (field.name().into(), field.of(*raw).into()));
        object["node"] = decoded.node.into();
        object["sequence"] = decoded.sequence.into();
        object["fields"] = fields.collect::<Map<_, _>>().into();
    }
    if id.kind == "snowflake" && id.number.is_none() {
        for key in ["node", "sequence", "fields"] {
            object[key] = ().into();
        }
    }
    if let Some((form, prefix)) = &id.form {
        object["form"] = (*form).into();
        object["prefix"] = Some(prefix.as_str()).filter(|name| !name.is_empty()).into();
    }
    object
}

fn print(out: &mut impl Write, id: &Explained) -> io::Result<()> {
    row(out, "id", &id.id)?;
    match id.form {
        Some((form, Prefix::NONE)) => row(out, "form", form)?,
        Some((form, prefix)) => row(out, "form", format!("{form}, with the prefix {prefix}"))?,
        None => {}
    }
    match &id.number {
        Some((_, layout)) => row(out, "layout", crate::commands::layout::name(layout))?,
        None => row(out, "kind", &id.kind)?,
    }
    match id.unix_ms {
        Some(unix_ms) => {
            row(out, "time", format!("{} (Unix ms {unix_ms})", output::time(unix_ms)))?
        }
        None => row(out, "time", "none")?,
    }
    if let Some((raw, layout)) = &id.number
        && let Ok(decoded) = layout.decode(*raw)
    {
        let parts =
            layout.fields().iter().filter(|field| !matches!(field.name(), "time" | "sequence"));
        let parts: Vec<_> =
            parts.map(|field| format!("{} {}", field.name(), field.of(*raw))).collect();
        match parts.len() {
            0 | 1 => row(out, "node", decoded.node)?,
            _ => row(out, "node", format!("{} ({})", decoded.node, parts.join(", ")))?,
        }
        row(out, "sequence", decoded.sequence)?;
    }
    diagram::draw(out, &id.parts)
}
