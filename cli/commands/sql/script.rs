//! The three scripts. Each is `templates/frame.sql` around some of the other templates.

use std::time::SystemTime;

use rimeid::store::Name;
use rimeid::{Error, Field, Layout};
use serde_json::json;

use super::database::{DatabaseId, IDENTITY};
use super::schema::{Schema, literal};
use super::template::Values;

const FRAME: &str = include_str!("templates/frame.sql");
const INSTALLED: &str = include_str!("templates/installed.sql");
const FUNCTIONS: &str = include_str!("templates/functions.sql");
const SPREAD: &str = include_str!("templates/spread.sql");
const KEEP_A_CLAIM: &str = include_str!("templates/keep_a_claim.sql");
const NEED_FUNCTIONS: &str = include_str!("templates/need_functions.sql");
const ONE_DATABASE: &str = include_str!("templates/one_database.sql");
const CLAIM: &str = include_str!("templates/claim.sql");

/// A node id that is set aside for a database.
pub struct Reservation {
    pub database: DatabaseId,
    pub namespace: Name,
    pub node: u64,
    /// Since when, in Unix milliseconds. This tells it from a later reservation of the node id.
    pub since_ms: Option<u64>,
}

pub struct Script {
    layout: Layout,
    sequence: Field,
    /// The ticks whose IDs fit a `bigint`.
    ticks: u64,
    /// The options that print a script for the same layout and schema.
    options: String,
    is_spread: bool,
    values: Values,
}

impl Script {
    pub fn new(layout: &Layout, schema: &Schema) -> Result<Self, &'static str> {
        let (Some(&time), Some(&sequence), true) =
            (layout.field("time"), layout.field("sequence"), layout.is_time_ordered())
        else {
            return Err("the SQL functions need a layout whose top field is its time");
        };
        if !layout.tick().as_nanos().is_multiple_of(1000) {
            return Err("PostgreSQL's clock counts microseconds, so a tick must be whole ones");
        }
        let ticks = time.max().min(i64::MAX as u64 >> time.shift()) + 1;
        let (shape, options) = (Name::for_layout(layout), options(layout, schema));
        let values = Values::default()
            .with("script", schema.dollar_quote("script"))
            .with("body", schema.dollar_quote("body"))
            .with("schema", schema.identifier())
            .with("schema_text", schema.text())
            .with("word", schema.sequence("word"))
            .with("spare_word", schema.sequence("next_id_word"))
            .with("gate", schema.sequence("next_id_gate"))
            .with("counter", schema.sequence("next_id_counter"))
            .with("place", place(&format!("{}::regnamespace", schema.text())))
            .with("identity", IDENTITY)
            .with("claim_command", command(" --claim", &options))
            .with("unclaimed", json!({ "layout": shape.as_str() }))
            .with("shape", shape)
            .with("ticks", ticks)
            .with("epoch_us", u128::from(layout.epoch_ms()) * 1000)
            .with("tick_us", layout.tick().as_micros())
            .with("time_shift", time.shift())
            .with("sequence_bits", sequence.bits())
            .with("sequence_shift", sequence.shift())
            .with("sequence_max", sequence.max())
            .with("last_slot", (ticks << sequence.bits()) - 1)
            .with("last_id", i64::MAX as u64 >> 63_u32.saturating_sub(layout.bits()))
            .with("node_of_id", node_of_id(layout, [time, sequence]))
            .with("spread", "-- With --spread, a quiet tick would start at a scattered slot.");
        Ok(Self { layout: *layout, sequence, ticks, options, is_spread: false, values })
    }

    /// Starts each quiet tick at a scattered sequence number.
    pub fn spread(mut self) -> Result<Self, &'static str> {
        if self.sequence.shift() > 0 {
            return Err(
                "--spread: this layout's lowest bits are not its sequence, so they cannot be spread",
            );
        }
        let spread = self.values.fill(SPREAD);
        (self.values, self.is_spread) = (self.values.with("spread", spread), true);
        Ok(self)
    }

    /// The tick after the one of `now`. Whoever had a node id that is free now has used none so late.
    pub fn first_tick(&self, now: SystemTime) -> Result<u64, Error> {
        match self.layout.tick_at(now)? + 1 {
            tick if tick < self.ticks => Ok(tick),
            _ => Err(rimeid::ValueError::TimeOutsideLayout.into()),
        }
    }

    /// The functions, for any number of databases.
    pub fn migration(&self) -> String {
        let heading = format!(
            "-- rimeid's IDs for PostgreSQL, with no node id, of the layout\n-- {}\n--\n\
             -- In each database, next_id() fails until `rimeid sql --claim` has given it a node id.",
            self.layout
        );
        let values = self.values.clone().with("node_bits", "NULL");
        frame(values, &heading, &[FUNCTIONS, KEEP_A_CLAIM])
    }

    /// A node id for a database that has the functions.
    pub fn claim(&self, reservation: &Reservation) -> Result<String, Error> {
        self.with_node_id(reservation, NEED_FUNCTIONS, " --claim")
    }

    /// The functions and a node id.
    pub fn whole(&self, reservation: &Reservation) -> Result<String, Error> {
        self.with_node_id(reservation, FUNCTIONS, if self.is_spread { " --spread" } else { "" })
    }

    /// `flag` is the one that prints this kind of script.
    fn with_node_id(
        &self,
        Reservation { database, namespace, node, since_ms }: &Reservation,
        functions: &str,
        flag: &str,
    ) -> Result<String, Error> {
        let layout = &self.layout;
        let heading = format!(
            "-- rimeid's IDs for PostgreSQL, with the node id {node} of the layout\n-- {layout}\n--\n\
             -- It is for the database with the identity {database}, and fails in any other."
        );
        let node_bits = layout.encode(0, *node, 0)?;
        let claim = json!({
            "layout": Name::for_layout(layout).as_str(),
            "namespace": namespace.as_str(),
            "node": node,
            "node_bits": node_bits,
            "first_tick": self.first_tick(SystemTime::now())?,
            "since_ms": since_ms,
            "database": database.to_string(),
            "copies_fail": true,
        });
        let values = (self.values.clone())
            .with("node_bits", format!("'{node_bits}'"))
            // With a space after each colon, or SQLAlchemy's `text` would see parameters.
            .with("claim", format!("{claim:#}"))
            .with("database", database)
            .with("this_command", command(flag, &self.options));
        Ok(frame(values, &heading, &[ONE_DATABASE, functions, CLAIM]))
    }

    /// A query for what scripts have installed, in any schema: its name, and an object in JSON.
    #[cfg(feature = "postgres-no-provider")]
    pub fn survey(&self) -> String {
        format!(
            "SELECT schema::text, to_json(found)::text \
             FROM (SELECT *, {} AS place, {IDENTITY} AS database FROM (\n{}\n) installed) found ORDER BY 1, claim",
            place("schema"),
            self.values.fill(INSTALLED)
        )
    }
}

fn frame(values: Values, heading: &str, steps: &[&str]) -> String {
    let installed = values.fill(INSTALLED);
    let steps: Vec<_> = steps.iter().map(|step| values.fill(step)).collect();
    let values = values.with("heading", heading).with("installed", installed);
    values.with("steps", steps.join("\n\n")).fill(FRAME) + "\n"
}

/// An expression for where a schema is: in which cluster and database. A replica has the same
/// three numbers, and a copy that was made with SQL does not.
fn place(schema: &str) -> String {
    format!(
        "concat_ws('/', (pg_control_system()).system_identifier,\n        \
         (SELECT oid FROM pg_database WHERE datname = current_database()), {schema}::oid)"
    )
}

fn options(layout: &Layout, schema: &Schema) -> String {
    let mut options = String::new();
    if *layout != Layout::DEFAULT {
        options += &format!(" --layout={layout}");
    }
    if schema.name() != Schema::DEFAULT {
        options += &format!(" --schema={}", schema.shell_word());
    }
    options
}

/// A string literal with the command that prints a script, up to the database's identity.
fn command(flag: &str, options: &str) -> String {
    literal(&format!("rimeid sql{flag} --store STORE{options} --database="))
}

/// The node fields of `id`, joined from the high bit down.
fn node_of_id(layout: &Layout, others: [Field; 2]) -> String {
    let nodes = layout.fields().iter().filter(|field| !others.contains(field));
    nodes.fold("id & 0".into(), |higher, field| {
        format!("(({higher}) << {}) | ((id >> {}) & {})", field.bits(), field.shift(), field.max())
    })
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn a_script_starts_in_the_next_tick_if_the_layout_has_one() {
        let (layout, schema) =
            ("time:10,sequence:1,epoch=0".parse().unwrap(), "ids".parse().unwrap());
        let script = Script::new(&layout, &schema).unwrap();
        let first = |ms| script.first_tick(UNIX_EPOCH + Duration::from_millis(ms)).ok();
        assert_eq!([1022, 1023].map(first), [Some(1023), None]);
    }
}
