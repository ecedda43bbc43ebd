//! `rimeid serve`, in a build without it.

use crate::failure::{Failure, Outcome};

/// Issue IDs over HTTP; this build lacks it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cargo install --path . -F serve")]
pub struct Args {
    #[arg(hide = true, allow_hyphen_values = true)]
    _ignored: Vec<String>,
}

pub fn run(_: &Args) -> Outcome {
    Err(Failure::usage("this needs rimeid's `serve` feature, which `cli` includes"))
}
