//! `rimeid fingerprint`

use std::io::{self, Write};

use crate::args::options::{LayoutOptions, config};
use crate::args::store::{ChosenStore, StoreOptions};
use crate::failure::Outcome;

/// Print a namespace's fingerprint, making it if there is none
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid fingerprint --store postgres://app@db/orders
  rimeid fingerprint --store postgres://app@db/orders --namespace tickets

Put it in the fleet's RIMEID_EXPECT, and a process that is given any other store does not start.")]
pub struct Args {
    #[command(flatten)]
    layout: LayoutOptions,
    #[command(flatten)]
    store: StoreOptions,
}

pub fn run(args: &Args) -> Outcome {
    let config = config(&[&args.layout, &args.store])?;
    let chosen = ChosenStore::open(&config)?;
    chosen.note_if_default();
    let fingerprint = config.fingerprint(chosen.store)?;
    Ok(writeln!(io::stdout(), "{fingerprint}")?)
}
