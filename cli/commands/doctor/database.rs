//! The check that the node id of a database's `next_id()` is still set aside for it.

use rimeid::store::Postgres;
use rimeid::{Config, Holder, Inspection, Layout, NodeState};
use serde_json::Value;

use super::Finding;
use super::Grade::{Fail, Fine, Note, Warn};
use crate::commands::sql;
use crate::failure::Outcome;
use crate::output;

const CLAIM_ONE: &str = "Run in it the SQL from `rimeid sql --claim`.";

pub struct Database {
    server: Postgres,
    /// If not, it is the store, which need not have the functions.
    was_named: bool,
}

impl Database {
    pub fn choose(url: Option<&str>, config: &Config) -> Outcome<Option<Self>> {
        let Some(url) = url else {
            let server = config.get("store").and_then(|store| Postgres::new(store).ok());
            return Ok(server.map(|server| Self { server, was_named: false }));
        };
        Ok(Some(Self { server: sql::database::connect("--database", url)?, was_named: true }))
    }

    /// A finding for each schema that has the functions.
    pub fn node_ids(&self, layout: &Layout, store: Option<&Inspection>) -> Vec<Finding> {
        let rows = sql::survey(layout).map_or(Ok(Vec::new()), |it| self.server.read_catalog(&it));
        let (found, advice) = match rows {
            Ok(rows) if !rows.is_empty() => {
                let all: Vec<_> = rows.into_iter().map(|row| Installed::new(row, layout)).collect();
                return all.iter().map(|installed| installed.judge(&all, store)).collect();
            }
            _ if !self.was_named => return Vec::new(),
            Ok(_) => ("it has no next_id() of rimeid".into(), "Check --database and --layout."),
            Err(error) => (error.to_string(), "Check --database and its credentials."),
        };
        vec![(found, Fail(advice))]
    }
}

/// What a script left in one schema.
struct Installed {
    schema: String,
    has_this_layout: bool,
    node: Option<u64>,
    /// When the node id was set aside, if the claim says.
    since_ms: Option<u64>,
    is_a_copy: bool,
}

impl Installed {
    fn new((schema, row): (String, String), layout: &Layout) -> Self {
        let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_default();
        let row = parse(&row);
        let claim = parse(row["claim"].as_str().unwrap_or_default());
        let node_bits = row["node_bits"].as_str().and_then(|bits| bits.parse().ok());
        Self {
            schema,
            has_this_layout: row["has_this_layout"] == true,
            node: node_bits.and_then(|bits| layout.decode(bits).ok()).map(|parts| parts.node),
            since_ms: claim["since_ms"].as_u64(),
            is_a_copy: ["place", "database"]
                .iter()
                .any(|it| claim[it].is_string() && claim[it] != row[it]),
        }
    }

    fn judge(&self, all: &[Self], store: Option<&Inspection>) -> Finding {
        let function = format!("{}.next_id()", self.schema);
        if !self.has_this_layout {
            let grade = Note("To check it, give its --layout.");
            return (format!("{function} has another layout"), grade);
        }
        let Some(node) = self.node else {
            return (format!("{function} has no node id, and so fails"), Fail(CLAIM_ONE));
        };
        let is_twin = |other: &&Self| {
            other.has_this_layout && other.node == self.node && other.schema != self.schema
        };
        let (state, grade) = if self.is_a_copy {
            ("was given to the database of which this is a copy".into(), Fail(CLAIM_ONE))
        } else if let Some(twin) = all.iter().find(is_twin) {
            let grade = Fail("IDs can repeat. Give one of the two schemas another node id.");
            (format!("the schema {} has too", twin.schema), grade)
        } else if let Some(store) = store {
            self.judge_record(store.holders.iter().find(|holder| holder.node == node))
        } else {
            ("cannot be looked up".into(), Warn("Mend the store first."))
        };
        (format!("{function} has the node id {node}, which {state}"), grade)
    }

    fn judge_record(&self, holder: Option<&Holder>) -> Finding {
        let Some(holder) = holder.filter(|holder| holder.state == NodeState::Reserved) else {
            let advice = "IDs can repeat. If this is its fleet's store and namespace, give it \
                          another with `rimeid sql --claim`.";
            return ("is not set aside in this store".into(), Fail(advice));
        };
        let label = holder.label.as_ref().map(|label| format!(" for \"{label}\""));
        let label = label.unwrap_or_default();
        match (self.since_ms, holder.since.map(output::unix_ms)) {
            (Some(ours), Some(since)) if ours != since => (
                format!("was set aside anew{label} at {}", output::time(since)),
                Fail(
                    "IDs can repeat. Give it another with `rimeid sql --claim`; or, if that was \
                     for this database, the same with --node.",
                ),
            ),
            _ => (format!("is set aside{label}"), Fine),
        }
    }
}
