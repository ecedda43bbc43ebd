//! The options of a subcommand that leases a node id.

use std::time::Duration;

use jiff::SignedDuration;
use rimeid::{Config, Lease};

use crate::args::options::{Flags, set, set_length};
use crate::failure::{Failure, Outcome};
use crate::output;

#[derive(clap::Args)]
#[command(next_help_heading = "Lease")]
pub struct LeaseOptions {
    /// The node id [env: RIMEID_NODE] [default: a free one from the store]
    #[arg(long, value_name = "N")]
    node: Option<u64>,
    /// Lease from the node ids A up to, not including, B [env: RIMEID_WITHIN]
    #[arg(long, value_name = "A..B")]
    within: Option<String>,
    #[arg(help = format!(
        "How far ahead time is reserved [env: RIMEID_WINDOW] [default: {:?}]",
        Lease::DEFAULT_WINDOW
    ))]
    #[arg(long, value_name = "LENGTH", value_parser = length)]
    window: Option<Duration>,
    /// How long IDs go on while the store is down [env: RIMEID_GRACE] [default: ten times the
    /// process's age, up to 1h; none with --node]
    #[arg(long, value_name = "LENGTH", value_parser = length)]
    grace: Option<Duration>,
    /// How long the start waits for a node id or the store [env: RIMEID_PATIENCE] [default: 1.5 windows]
    #[arg(long, value_name = "LENGTH", value_parser = length)]
    patience: Option<Duration>,
    #[arg(help = format!(
        "How far this machine's clock may be from the store's [env: RIMEID_MAX_SKEW] [default: {:?}]",
        Lease::DEFAULT_MAX_SKEW
    ))]
    #[arg(long, value_name = "LENGTH", value_parser = length)]
    max_skew: Option<Duration>,
    /// Wait for a window and twice the skew first, so that IDs are unique even if the store forgets
    /// [env: RIMEID_QUARANTINE]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true")]
    quarantine: Option<String>,
}

impl Flags for LeaseOptions {
    fn apply(&self, config: &mut Config) -> Outcome {
        set(config, "--node", self.node)?;
        set(config, "--within", self.within.as_ref())?;
        set_length(config, "--window", self.window)?;
        set_length(config, "--grace", self.grace)?;
        set_length(config, "--patience", self.patience)?;
        set_length(config, "--max-skew", self.max_skew)?;
        set(config, "--quarantine", self.quarantine.as_ref())
    }
}

impl LeaseOptions {
    /// For a kind of ID that has no lease. It lets `--node` pass, and every variable, since those are
    /// set once for all of a machine's commands.
    pub fn refuse(&self) -> Outcome {
        let Self { node: _, within, window, grace, patience, max_skew, quarantine } = self;
        let has_a_length = [window, grace, patience, max_skew].iter().any(|it| it.is_some());
        if within.is_some() || has_a_length || quarantine.is_some() {
            return Err(Failure::usage(
                "--within, --window, --grace, --patience, --max-skew and --quarantine are for \
                 Snowflake IDs; this kind has no lease",
            ));
        }
        Ok(())
    }
}

/// Says why nothing is about to happen for a while.
pub fn note_if_quarantined(config: &Config) -> Outcome {
    if config.quarantine()? {
        output::note("the first ID comes after the quarantine, which is 20 s by default");
    }
    Ok(())
}

pub fn length(text: &str) -> Result<Duration, &'static str> {
    let length = text.parse::<SignedDuration>().ok().and_then(|length| length.try_into().ok());
    length.ok_or("give a length of time, such as 500ms, 10s or 1h")
}
