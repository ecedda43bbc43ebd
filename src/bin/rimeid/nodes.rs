//! `rimeid nodes`

use std::io::Write;
use std::time::SystemTime;

use rimeid::Holder;
use serde_json::json;

use crate::failure::Outcome;
use crate::options::{LayoutOptions, StoreOptions};
use crate::output::{self, BOLD};

/// List who holds which node id, and until when
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid nodes
  rimeid nodes --store etcd://10.0.0.1:2379,10.0.0.2:2379 --layout twitter --json

A node id is held, released (closed cleanly) or expired (its holder stopped renewing).")]
pub struct Args {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    layout: LayoutOptions,
    #[command(flatten)]
    store: StoreOptions,
}

pub fn run(args: &Args) -> Outcome {
    let holders = args.store.lease()?.holders(&args.layout.layout()?)?;
    let out = &mut output::stdout();
    if holders.is_empty() {
        output::note("no node id has been leased with this store, layout and namespace");
    } else if !args.json {
        writeln!(out, "{BOLD}{:>7}  {:<8}  {:<24}  holder{BOLD:#}", "node", "state", "until")?;
    }
    for holder in &holders {
        let (Holder { node, name, .. }, state) = (holder, state(holder));
        let until_ms = output::unix_ms(holder.until);
        if args.json {
            let until = output::rfc3339(until_ms);
            let object = json!({ "node": node, "state": state, "until": until, "until_ms": until_ms, "holder": name });
            writeln!(out, "{object}")?;
        } else {
            writeln!(out, "{node:>7}  {state:<8}  {:<24}  {name}", output::time(until_ms))?;
        }
    }
    Ok(())
}

pub fn state(holder: &Holder) -> &'static str {
    match holder.released {
        true => "released",
        false if holder.until > SystemTime::now() => "held",
        false => "expired",
    }
}
