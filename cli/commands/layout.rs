//! `rimeid layout`

use std::io::{self, Write};

use indicatif::{HumanCount, HumanFloatCount};
use rimeid::Layout;
use serde_json::{Value, json};

use crate::args::options::LayoutOptions;
use crate::commands::diagram;
use crate::commands::propose::Needs;
use crate::failure::Outcome;
use crate::output::{self, row};

/// Draw a layout's bit budget, or propose a layout
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid layout
  rimeid layout --layout sonyflake --json
  rimeid layout --nodes 300 --rate 50000 --years 40")]
pub struct Args {
    /// Propose a layout for this many node ids
    #[arg(long, value_name = "N", requires_all = ["rate", "years"])]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    nodes: Option<u64>,
    /// ... each issuing up to this many IDs a second
    #[arg(long, value_name = "PER_SECOND", requires = "nodes", value_parser = positive)]
    rate: Option<f64>,
    /// ... for this many years from now
    #[arg(long, value_name = "Y", requires = "nodes", value_parser = positive)]
    years: Option<f64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    layout: LayoutOptions,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number| *number > 0.0 && *number < 1e20);
    number.ok_or("give a number above 0 and below 1e20")
}

pub fn run(args: &Args) -> Outcome {
    let needs = match (args.nodes, args.rate, args.years) {
        (Some(nodes), Some(rate), Some(years)) => Some(Needs { nodes, rate, years }),
        _ => None,
    };
    let layout = match &needs {
        Some(needs) => {
            let (tick, epoch_ms) = args.layout.tick_and_epoch_ms()?;
            needs.propose(tick, epoch_ms)?
        }
        None => args.layout.layout()?,
    };
    let out = &mut output::stdout();
    if args.json {
        return Ok(writeln!(out, "{}", to_json(&layout))?);
    }
    print(out, &layout)?;
    if needs.is_some() {
        writeln!(out, "\n--layout {layout}\n\n{}", to_rust(&layout))?;
    }
    Ok(())
}

/// A preset's name, or else the layout's text.
pub fn name(layout: &Layout) -> String {
    let preset = Layout::PRESETS.iter().find(|(_, preset)| preset == layout);
    preset.map_or_else(|| layout.to_string(), |(name, _)| (*name).into())
}

fn print(out: &mut impl Write, layout: &Layout) -> io::Result<()> {
    diagram::draw(out, &diagram::of_layout(layout, None))?;
    row(out, "layout", name(layout))?;
    row(out, "nodes", HumanCount(layout.node_count()))?;
    let (rate, per_tick) =
        (HumanFloatCount(layout.ids_per_second()), HumanCount(layout.ids_per_tick()));
    row(
        out,
        "IDs a second",
        format!("{rate} for each node ({per_tick} every {:?})", layout.tick()),
    )?;
    row(out, "epoch", output::time(layout.epoch_ms()))?;
    let left = match output::years_until(layout.end_ms()) {
        ..=0.0 => "it has run out".into(),
        years => format!("in {years:.1} years"),
    };
    row(out, "runs out", format!("{} ({left})", output::time(layout.end_ms())))?;
    if !layout.is_time_ordered() {
        row(out, "order", "time is not the top field, so IDs do not sort by time")?;
    } else if layout.bits() == u64::BITS {
        let half = layout.epoch_ms().midpoint(layout.end_ms());
        row(out, "top bit", format!("set from {}, when IDs outgrow a BIGINT", output::time(half)))?;
    }
    Ok(())
}

fn to_json(layout: &Layout) -> Value {
    let field = |field: &rimeid::Field| json!({ "name": field.name(), "bits": field.bits(), "shift": field.shift() });
    json!({
        "layout": layout.to_string(),
        "fields": layout.fields().iter().map(field).collect::<Value>(),
        "bits": layout.bits(),
        "nodes": layout.node_count(),
        "ids_per_tick": layout.ids_per_tick(),
        "ids_per_second": layout.ids_per_second(),
        "tick_ns": layout.tick().as_nanos() as u64,
        "epoch": output::rfc3339(layout.epoch_ms()),
        "epoch_ms": layout.epoch_ms(),
        "end": output::rfc3339(layout.end_ms()),
        "end_ms": layout.end_ms(),
    })
}

fn to_rust(layout: &Layout) -> String {
    let fields = layout.fields().iter().map(|field| format!("{}: {}", field.name(), field.bits()));
    let tick = match layout.tick().as_nanos() {
        nanos if nanos % 1_000_000 == 0 => format!("from_millis({})", nanos / 1_000_000),
        nanos => format!("from_nanos({nanos})"),
    };
    format!(
        "rimeid::scheme! {{\n    pub MyScheme {{ {} }},\n    tick = core::time::Duration::{tick},\n    \
         epoch_ms = {},\n}}",
        fields.collect::<Vec<_>>().join(", "),
        layout.epoch_ms()
    )
}
