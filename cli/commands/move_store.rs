//! `rimeid move`

use std::sync::Arc;

use rimeid::store::{Name, Store};
use rimeid::{Error, Holder, Layout, Lease, Move, NodeState};

use crate::args::options::{LayoutOptions, config, set};
use crate::args::store::ChosenStore;
use crate::commands::layout;
use crate::commands::nodes;
use crate::failure::{Failure, Outcome, verdict};
use crate::output;

/// Move leases and tickets to another store, while the fleet runs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid move --from postgres://app@db/orders --to etcd://10.0.0.1:2379
  rimeid move --from /var/lib/rimeid --to postgres://app@db/orders --namespace orders

Each run moves every node id that is not held, and lists those that are. Restart their holders on the
new store, and run it again until its status is 0. It is safe to interrupt. The first run moves the
tickets, so from then on the old store gives none.")]
pub struct Args {
    /// The old store
    #[arg(long, value_name = "STORE")]
    from: String,
    /// The new store
    #[arg(long, value_name = "STORE")]
    to: String,
    /// Move this namespace alone [env: RIMEID_NAMESPACE] [default: the layout's, and tickets]
    #[arg(long, value_name = "NAME")]
    namespace: Option<Name>,
    /// Refuse an old store that has another fingerprint, or none [env: RIMEID_EXPECT]
    #[arg(long, value_name = "FINGERPRINT")]
    expect: Option<String>,
    /// List the holders as one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    layout: LayoutOptions,
}

pub fn run(args: &Args) -> Outcome {
    let mut config = config(&[&args.layout])?;
    set(&mut config, "--namespace", args.namespace.as_ref())?;
    set(&mut config, "--expect", args.expect.as_ref())?;
    let namespaces = match config.namespace()? {
        Some(namespace) => vec![namespace],
        None => vec![Name::for_layout(&config.layout()?), "tickets".parse()?],
    };
    let from = ChosenStore::open_at("--from", &args.from)?.store;
    let to = ChosenStore::open_at("--to", &args.to)?;
    let mut moving = Move::new(Arc::clone(&from), Arc::clone(&to.store), namespaces.clone());
    if let Some(expected) = config.expected()? {
        moving = moving.expect(expected);
    }
    let held = moving.run().map_err(|error| match error {
        // The library's settings have the names of these options.
        Error::Setting { .. } => Failure::usage(format!("--{error}")),
        error => error.into(),
    })?;

    to.warn_unless_durable("IDs and tickets can repeat");
    if let Err(error) = warn_of_other_layouts(&from, &namespaces) {
        output::warn(format!("the old store's other layouts cannot be listed: {error}"));
    }
    if held.is_empty() {
        let names: Vec<_> = namespaces.iter().map(Name::as_str).collect();
        output::note(format!("all of {} has moved", names.join(" and ")));
        return Ok(());
    }
    let printed = nodes::print(&held, None, args.json);
    output::error(format!(
        "the old store still has {} held; restart their holders on the new store, and run this again",
        if held.len() == 1 { "1 node id".into() } else { format!("{} node ids", held.len()) }
    ));
    verdict(true, printed)
}

/// Each layout that has been leased has a record in `rimeid.layouts`; `rimeid::store` has the format.
fn warn_of_other_layouts(old: &Arc<dyn Store>, moved: &[Name]) -> Result<(), Error> {
    for (namespace, record) in old.list(&"rimeid.layouts".parse()?)? {
        let field = record.split(' ').find_map(|field| field.strip_prefix("layout="));
        let Some(Ok(layout)) = field.map(str::parse::<Layout>) else { continue };
        if !moved.contains(&namespace) && !has_moved(old, &layout) {
            output::warn(format!(
                "the old store has leases of the layout {}, which were not moved; to move them, run \
                 this with --namespace {namespace}",
                layout::name(&layout)
            ));
        }
    }
    Ok(())
}

fn has_moved(old: &Arc<dyn Store>, layout: &Layout) -> bool {
    let is_moved = |holder: &Holder| matches!(holder.state, NodeState::Moved(_));
    match Lease::new(Arc::clone(old)).holders(layout) {
        Ok(holders) => !holders.is_empty() && holders.iter().all(is_moved),
        Err(error) => matches!(error, Error::Moved { .. }),
    }
}
