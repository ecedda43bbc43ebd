//! `rimeid sql`

pub mod database;
mod schema;
mod script;
mod template;

use std::io::{self, Write};
use std::sync::Arc;
use std::time::SystemTime;

use rimeid::store::Name;
use rimeid::{Config, Layout};

use self::database::DatabaseId;
use self::schema::Schema;
use self::script::{Reservation, Script};
use crate::args::options::{LayoutOptions, config, set};
use crate::args::store::{ChosenStore, StoreOptions};
use crate::failure::{Failure, Outcome};
use crate::output;

/// Reserve a node id, and print the SQL that lets PostgreSQL issue IDs with it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid sql --store postgres://app@db/orders --label 'orders database' > rimeid.sql
  psql postgres://app@db/orders -f rimeid.sql

  rimeid sql --migration > migrations/0007_rimeid.sql
  rimeid sql --claim --store etcd://etcd:2379 --database \"$DATABASE_URL\" | psql \"$DATABASE_URL\"

SQL with a node id in it fails in every database but one, and is safe to run there again. Each run
of this command reserves another node id, unless it has --node or --migration.")]
pub struct Args {
    /// Print the functions with no node id, for every database; it needs no store
    #[arg(long, conflicts_with_all = ["claim", "node", "within", "label", "database"])]
    migration: bool,
    /// Print only the SQL that gives a node id to one database, which has run the migration
    #[arg(long, conflicts_with = "spread")]
    claim: bool,
    /// The database that gets the node id: its URL, or the identity that next_id() gives in its
    /// error [default: the store, if it is a PostgreSQL]
    #[arg(long, value_name = "URL|IDENTITY")]
    database: Option<String>,
    /// Start each quiet tick at a scattered sequence number, for data sharded by `id % N`
    #[arg(long)]
    spread: bool,
    /// The schema that gets the functions
    #[arg(long, value_name = "NAME", default_value = Schema::DEFAULT)]
    schema: Schema,
    /// The node id, which may be one that is set aside already [default: a random free one]
    #[arg(long, value_name = "N", conflicts_with = "within")]
    node: Option<u64>,
    /// Pick from the node ids A up to, not including, B [env: RIMEID_WITHIN]
    #[arg(long, value_name = "A..B")]
    within: Option<String>,
    /// Which database the node id is for, as `rimeid nodes` shows it [default: the schema's name]
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    #[command(flatten)]
    layout: LayoutOptions,
    #[command(flatten)]
    store: StoreOptions,
}

pub fn run(args: &Args) -> Outcome {
    let mut config = config(&[&args.layout, &args.store])?;
    set(&mut config, "--within", args.within.as_ref())?;
    let layout = config.layout()?;
    let mut script = Script::new(&layout, &args.schema).map_err(Failure::usage)?;
    if args.spread {
        script = script.spread().map_err(Failure::usage)?;
    }
    // A layout that is not in its years is refused before anything is reserved.
    script.first_tick(SystemTime::now())?;
    let text = if args.migration {
        script.migration()
    } else if args.claim {
        script.claim(&reserve(args, &config, &layout)?)?
    } else {
        script.whole(&reserve(args, &config, &layout)?)?
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// The query with which `doctor` finds the functions, if the layout can have any.
#[cfg(feature = "postgres-no-provider")]
pub fn survey(layout: &Layout) -> Option<String> {
    Some(Script::new(layout, &Schema::DEFAULT.parse().ok()?).ok()?.survey())
}

fn reserve(args: &Args, config: &Config, layout: &Layout) -> Outcome<Reservation> {
    let database = DatabaseId::choose(args.database.as_deref(), config)?;
    let chosen = ChosenStore::open(config)?;
    let namespace = config.namespace()?.unwrap_or_else(|| Name::for_layout(layout));
    let label = args.label.clone().unwrap_or_else(|| default_label(&args.schema));
    let lease = config.lease(Arc::clone(&chosen.store))?.label(&label);
    // RIMEID_NODE is passed over: it is a service's node id, and the database must have another.
    let node = match args.node {
        Some(node) => lease.reserve_nodes(layout, node..=node).map(|()| node)?,
        None => lease.reserve_free_node(layout)?,
    };
    chosen.warn_if_default();
    chosen.warn_of_set_aside_nodes();
    output::note(format!(
        "node id {node} is set aside for the database {database}; give it to no other generator"
    ));
    let holder = lease.inspect(layout)?.holders.into_iter().find(|holder| holder.node == node);
    let since_ms = holder.and_then(|holder| holder.since).map(output::unix_ms);
    Ok(Reservation { database, namespace, node, since_ms })
}

/// A label holds fewer kinds of character than a schema's name.
fn default_label(schema: &Schema) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_- ".contains(c);
    format!("rimeid sql, schema {}", schema.name().replace(|c| !is_plain(c), "?"))
}
