//! `rimeid nodes`

use std::io::{self, IsTerminal, Write};
use std::ops::RangeBounds;
use std::sync::Arc;
use std::time::Duration;

use rimeid::{Fingerprint, Holder, Inspection, Layout, Lease, NodeRange, NodeState};
use serde_json::json;

use crate::args::lease::{LeaseOptions, length};
use crate::args::options::{Flags, LayoutOptions, config, set_length};
use crate::args::store::{ChosenStore, StoreOptions};
use crate::failure::{Failure, Outcome, verdict};
use crate::input::escape;
use crate::output::{self, BOLD};

/// List who holds which node id, or set node ids aside
#[derive(clap::Args)]
#[command(mut_args(|arg| arg.global(true)), after_help = "\
Examples:
  rimeid nodes
  rimeid nodes --store etcd://10.0.0.1:2379,10.0.0.2:2379 --layout twitter --json
  rimeid nodes reserve 0..32

A node id is held, released (closed cleanly), in grace (its holder has died or cannot reach the
store), expired or reserved.
During a move it can also be moved (to another store) or arriving (from one).")]
pub struct Args {
    #[command(subcommand)]
    change: Option<Change>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    layout: LayoutOptions,
    #[command(flatten)]
    store: StoreOptions,
}

#[derive(clap::Subcommand)]
enum Change {
    /// Set node ids aside for generators without a lease, so that no lease takes them
    #[command(after_help = "\
Examples:
  rimeid nodes reserve 0..32 --store postgres://app@db/orders --label 'the Java services'
  rimeid nodes reserve 1023")]
    Reserve {
        /// The node ids from A up to, not including, B; or one alone
        #[arg(value_name = "A..B")]
        nodes: NodeRange,
        /// What they are for, as the list shows it
        #[arg(long, value_name = "TEXT")]
        label: Option<String>,
    },
    /// Give back node ids that were set aside, or reserved into the far future
    #[command(after_help = format!("Examples:\n  rimeid nodes free 1023\n  rimeid nodes free 0..32\n\nFirst {BE_SURE}."))]
    Free {
        /// The node ids from A up to, not including, B; or one alone
        #[arg(value_name = "A..B")]
        nodes: NodeRange,
        /// The longest window that a holder may have; one that may be alive is watched for so long
        /// [env: RIMEID_WINDOW] [default: 10s]
        #[arg(long, value_name = "LENGTH", value_parser = length)]
        window: Option<Duration>,
        /// Do not ask on a terminal
        #[arg(long, short)]
        yes: bool,
    },
    /// Set the namespace's quarantine to what these options need, or end it if they have none
    #[command(after_help = "\
Examples:
  rimeid nodes reset-quarantine --quarantine --window 10s
  rimeid nodes reset-quarantine --quarantine=false

The quarantine grows by itself to suit the longest window. Run this once no holder has that window.")]
    ResetQuarantine(LeaseOptions),
}

const BE_SURE: &str = "be sure that no generator without a lease uses such a node id, that no stopped \
    process holds it, and that no ID with it and a time later than now has been kept";

pub fn run(args: &Args) -> Outcome {
    let mut config = config(&[&args.layout, &args.store])?;
    match &args.change {
        Some(Change::Free { window, .. }) => set_length(&mut config, "--window", *window)?,
        Some(Change::ResetQuarantine(lease)) => lease.apply(&mut config)?,
        _ => {}
    }
    let (chosen, layout) = (ChosenStore::open(&config)?, config.layout()?);
    let lease = config.lease(Arc::clone(&chosen.store))?;
    match &args.change {
        None => list(lease.inspect(&layout)?, args.json),
        Some(Change::Reserve { nodes, label }) => {
            lease.label(label.as_deref().unwrap_or_default()).reserve_nodes(&layout, *nodes)?;
            chosen.warn_of_set_aside_nodes();
            Ok(())
        }
        Some(Change::Free { nodes, yes, .. }) => free(&lease, &layout, *nodes, *yes),
        Some(Change::ResetQuarantine(_)) => {
            lease.reset_quarantine(&layout)?;
            match lease.inspect(&layout)?.quarantine {
                Some(length) => output::note(format!("the namespace's quarantine is {length:?}")),
                None => output::note("the namespace has no quarantine"),
            }
            Ok(())
        }
    }
}

fn free(lease: &Lease, layout: &Layout, nodes: NodeRange, yes: bool) -> Outcome {
    let first = nodes.first();
    layout.encode(0, first, 0).map_err(Failure::usage)?;
    output::note(format!("{BE_SURE}; else its next holder can repeat IDs"));
    if !yes && io::stdin().is_terminal() && io::stderr().is_terminal() {
        let plural = if nodes.contains(&(first + 1)) { "s" } else { "" };
        let _ = write!(io::stderr(), "Free node id{plural} {nodes}? [y/N] ");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).map_err(Failure::runtime)?;
        if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
            return Err(Failure::runtime("nothing was changed"));
        }
    }
    Ok(lease.free_nodes(layout, nodes)?)
}

/// A record that cannot be read is a failure, after the others have been listed.
fn list(Inspection { holders, problems, fingerprint, .. }: Inspection, json: bool) -> Outcome {
    match fingerprint {
        Some(fingerprint) => output::note(format!("the namespace's fingerprint is {fingerprint}")),
        None => output::note("the namespace has no fingerprint yet"),
    }
    let is_damage = |problem: &rimeid::Error| matches!(problem, rimeid::Error::Record { .. });
    for problem in &problems {
        if is_damage(problem) { output::error(problem) } else { output::warn(problem) }
    }
    verdict(problems.iter().any(is_damage), print(&holders, fingerprint, json))
}

pub fn print(holders: &[Holder], fingerprint: Option<Fingerprint>, json: bool) -> Outcome {
    let out = &mut output::stdout();
    if holders.is_empty() {
        output::note("no node id has been leased with this store, layout and namespace");
    } else if !json {
        writeln!(
            out,
            "{BOLD}{:>7}  {:<8}  {:<24}  {:<24}  holder{BOLD:#}",
            "node", "state", "since", "until"
        )?;
    }
    for holder in holders {
        let (node, state) = (holder.node, state(holder));
        let until_ms = (!holder.reserved).then(|| output::unix_ms(holder.until));
        if json {
            let since_ms = holder.since.map(output::unix_ms);
            let object = json!({
                "node": node,
                "state": state,
                "until": until_ms.and_then(output::rfc3339),
                "until_ms": until_ms,
                "holder": holder.name,
                "label": holder.label,
                "since": since_ms.and_then(output::rfc3339),
                "since_ms": since_ms,
                "fingerprint": fingerprint.map(|fingerprint| fingerprint.to_string()),
            });
            writeln!(out, "{object}")?;
        } else {
            let endless = if holder.state == NodeState::Reserved { "until freed" } else { "-" };
            let until = until_ms.map_or(endless.into(), output::time);
            let since =
                holder.since.map_or("-".into(), |since| output::time(output::unix_ms(since)));
            writeln!(
                out,
                "{node:>7}  {state:<8}  {since:<24}  {until:<24}  {}",
                escape(&who(holder))
            )?;
        }
    }
    Ok(())
}

fn who(holder: &Holder) -> String {
    match (&holder.state, &holder.label) {
        (NodeState::Moved(location), _) => format!("to {location}"),
        (NodeState::Arriving, _) => "from the old store".into(),
        (_, Some(label)) => format!("by \"{label}\""),
        (_, None) => holder.name.clone(),
    }
}

fn state(holder: &Holder) -> &'static str {
    match holder.state {
        NodeState::Held => "held",
        NodeState::InGrace => "grace",
        NodeState::Released => "released",
        NodeState::Expired => "expired",
        NodeState::Reserved => "reserved",
        NodeState::Moved(_) => "moved",
        NodeState::Arriving => "arriving",
        _ => "unknown",
    }
}
