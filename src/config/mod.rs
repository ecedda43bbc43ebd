//! Settings as text, from the environment or by name.

mod node_range;
mod values;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::RangeBounds;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt};

pub use self::node_range::NodeRange;
use crate::error::Error;
use crate::fleet::lease::{Lease, checked_grace, checked_window};
use crate::fleet::ticket::{Tickets, TicketsBuilder};
use crate::generator::{Builder, Configured};
use crate::store::identity::Identity;
use crate::store::record::Namespace;
use crate::store::{self, Name, Store};
use crate::value::fingerprint::Fingerprint;
use crate::value::layout::Layout;
use crate::value::scheme::Dynamic;
use crate::{Clock, Rollback};

const LAYOUT_SETTINGS: [&str; 3] = ["layout", "epoch", "tick"];
/// The settings that mean nothing without a store.
const LEASE_SETTINGS: [&str; 8] =
    ["namespace", "window", "grace", "patience", "max-skew", "quarantine", "within", "expect"];

/// Settings as text, by name. [`Builder::from_env`] and the `rimeid` command both read theirs with it.
///
/// | Name | Variable | Text |
/// |---|---|---|
/// | `store` | `RIMEID_STORE` | What [`store::open`] takes |
/// | `namespace` | `RIMEID_NAMESPACE` | A [`Name`] |
/// | `layout` | `RIMEID_LAYOUT` | A [`Layout`]: a preset, or a list of fields |
/// | `epoch` | `RIMEID_EPOCH` | Unix milliseconds, a date or an RFC 3339 time, in place of the layout's |
/// | `tick` | `RIMEID_TICK` | A length, in place of the layout's |
/// | `node` | `RIMEID_NODE` | A node id |
/// | `window` | `RIMEID_WINDOW` | A length, for [`Lease::window`] |
/// | `grace` | `RIMEID_GRACE` | A length, for [`Lease::grace`]; `0s` is none |
/// | `patience` | `RIMEID_PATIENCE` | A length, for [`Lease::patience`] |
/// | `max-skew` | `RIMEID_MAX_SKEW` | A length, for [`Lease::max_skew`] |
/// | `quarantine` | `RIMEID_QUARANTINE` | `true`, `1`, `yes` or `on`, or `false`, `0`, `no` or `off`, in any case |
/// | `within` | `RIMEID_WITHIN` | A [`NodeRange`], for [`Lease::within`] |
/// | `expect` | `RIMEID_EXPECT` | The [`Fingerprint`] that the namespace must have |
/// | `clock` | `RIMEID_CLOCK` | A [`Clock`]: `tsc`, `anchored`, `coarse` or `system` |
/// | `rollback` | `RIMEID_ROLLBACK` | A [`Rollback`]: `fail`, `wait:LENGTH`, `carry-on:LENGTH`, or with a store `spare` |
///
/// A length is such as `500ms`, `1.5s` or `1h 30m`. A text is read only by a method that needs it,
/// and a bad one is then an [`Error::Setting`] that names the variable. Empty text is bad too, so a
/// template that lost its value cannot pick another store or switch a safeguard off.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let url = folder.path().to_str().unwrap();
/// let mut config = rimeid::Config::new(); // or from_env()
/// config.set("store", url)?;
/// config.set("within", "64..96")?;
/// assert!((64..96).contains(&config.builder()?.build()?.node()));
/// # Ok::<(), rimeid::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Config {
    entries: BTreeMap<&'static str, Entry>,
}

#[derive(Clone)]
struct Entry {
    /// What an error calls it.
    origin: String,
    text: OsString,
}

impl Builder {
    /// Starts from the `RIMEID_*` variables, as the `rimeid` command does. [`Config`] lists them.
    ///
    /// With `RIMEID_STORE` the generator has a lease, and with only `RIMEID_NODE` it has none. With
    /// neither, `build` fails unless the program gives one. The program can add to the settings, but
    /// `build` fails if it replaces a layout, a node id or a lease that came from a variable.
    ///
    /// ```no_run
    /// use rimeid::{Builder, Id, scheme::Standard};
    ///
    /// let ids = Builder::from_env()?.scheme::<Standard>().build()?;
    /// let id: Id = ids.next_id()?;
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Config::builder`].
    pub fn from_env() -> Result<Builder<Dynamic>, Error> {
        Config::from_env().builder()
    }
}

impl Config {
    /// No settings at all.
    pub fn new() -> Self {
        Self::default()
    }

    /// The settings that have a variable in the environment.
    pub fn from_env() -> Self {
        let entry = |name| {
            let origin = variable(name);
            Some((name, Entry { text: env::var_os(&origin)?, origin }))
        };
        Self { entries: names().filter_map(entry).collect() }
    }

    /// The name of every variable that [`from_env`](Self::from_env) reads.
    pub fn variables() -> impl Iterator<Item = String> {
        names().map(variable)
    }

    /// Gives a setting this text, in place of any that it has. The name may be spelt `max-skew`,
    /// `max_skew` or `--max-skew`, and errors spell it the same way.
    ///
    /// # Errors
    ///
    /// If there is no setting of that name.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let Some(known) = known(name) else {
            // The name is not quoted, since it may be part of a password that was split wrongly.
            let all: Vec<_> = names().collect();
            return Err(Error::setting("an unknown setting", format!("use {}", all.join(", "))));
        };
        self.entries.insert(known, Entry { origin: name.into(), text: text.into() });
        Ok(())
    }

    /// A setting's text, if it has one. The name is spelt as for [`set`](Self::set). A store's text may hold a password.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.entries.get(known(name)?)?.text.to_str()
    }

    /// Where a setting came from, if it is set: its variable, or the name that `set` was given.
    pub fn origin(&self, name: &str) -> Option<&str> {
        self.entries.get(known(name)?).map(|entry| entry.origin.as_str())
    }

    /// A generator's builder, with a lease if there is a store. See [`Builder::from_env`].
    ///
    /// # Errors
    ///
    /// If a text is bad, the node id lies outside `within`, or a lease's setting has no store.
    pub fn builder(&self) -> Result<Builder<Dynamic>, Error> {
        if let Some(store) = self.store()? {
            return self.builder_on(store);
        }
        if let Some(origin) = self.first_origin(&LEASE_SETTINGS) {
            let problem = "it is for a lease, and there is no store; set RIMEID_STORE or `store`";
            return Err(Error::setting(origin, problem));
        }
        if self.rollback()? == Some(Rollback::Spare) {
            let origin = self.origin("rollback").unwrap_or_default();
            return Err(Error::setting(origin, "a spare node id needs a store to come from"));
        }
        self.builder_with(None)
    }

    /// As [`builder`](Self::builder), with a lease on a store that the program has opened.
    ///
    /// # Errors
    ///
    /// If a text is bad, or the node id lies outside `within`.
    pub fn builder_on(&self, store: impl Store) -> Result<Builder<Dynamic>, Error> {
        self.builder_with(Some(self.lease(store)?))
    }

    fn builder_with(&self, lease: Option<Lease>) -> Result<Builder<Dynamic>, Error> {
        let (layout, node) = (self.layout()?, self.node()?);
        let origin = |name| self.origin(name).unwrap_or(name).to_owned();
        if let (Some(node), Some(within)) = (node, self.within()?)
            && !within.contains(&node)
        {
            let problem =
                format!("node id {node} lies outside {}; drop one of them", origin("within"));
            return Err(Error::setting(origin("node"), problem));
        }
        let mut builder =
            Builder::default().layout(layout).nodes(node).clock(self.clock()?.unwrap_or_default());
        builder = self.rollback()?.into_iter().fold(builder, Builder::on_rollback);
        builder.settings.configured = Configured {
            layout: self.first_origin(&LAYOUT_SETTINGS).map(|origin| (origin.into(), layout)),
            node: node.map(|node| (origin("node"), node)),
            source: lease.map(|lease| (origin("store"), Box::new(lease) as _)),
            within: self.origin("within").map(String::from),
            is_node_replaced: false,
        };
        Ok(builder)
    }

    /// A lease on `store`, with the namespace and every setting of a lease.
    ///
    /// # Errors
    ///
    /// If the text of one of those is bad.
    pub fn lease(&self, store: impl Store) -> Result<Lease, Error> {
        let mut lease = Lease::new(store).quarantine(self.quarantine()?);
        if let Some(namespace) = self.namespace()? {
            lease = lease.namespace(namespace);
        }
        if let Some(within) = self.within()? {
            lease = lease.within(within);
        }
        if let Some(window) = self.window()? {
            lease = lease.window(window);
        }
        if let Some(grace) = self.read("grace", |text| checked_grace(values::length(text)?))? {
            lease = lease.grace(grace);
        }
        if let Some(patience) = self.read("patience", values::length)? {
            lease = lease.patience(patience);
        }
        if self.rollback()? == Some(Rollback::Spare) {
            lease = lease.spare_count(1);
        }
        if let Some(max_skew) = self.max_skew()? {
            lease = lease.max_skew(max_skew);
        }
        if let Some(expected) = self.expected()? {
            lease = lease.expect(expected);
        }
        Ok(lease)
    }

    /// A builder of tickets on `store`, in the namespace if one is set.
    ///
    /// Tickets have a namespace and so a fingerprint of their own, but a fleet expects only one. So
    /// with no namespace set, that of the layout's namespace does too. To tell, this asks the store.
    ///
    /// # Errors
    ///
    /// If a text is bad, or the store is asked and fails.
    pub fn tickets(&self, store: impl Store) -> Result<TicketsBuilder, Error> {
        let (store, namespace) = (Arc::new(store), self.namespace()?);
        let mut tickets = Tickets::builder(Arc::clone(&store));
        if let Some(expected) = self.expected()? {
            let is_the_layouts = namespace.is_none()
                && match Identity::expecting([expected]).check(&self.space(store)?) {
                    Ok(()) => true,
                    Err(Error::WrongStore { .. }) => false,
                    Err(error) => return Err(error),
                };
            if !is_the_layouts {
                tickets = tickets.expect(expected);
            }
        }
        if let Some(namespace) = namespace {
            tickets = tickets.namespace(namespace);
        }
        Ok(tickets)
    }

    /// The fingerprint of the leases' namespace in `store`. It is made if there is none, unless one is
    /// expected.
    ///
    /// # Errors
    ///
    /// If a text is bad, the store fails, or another fingerprint is expected.
    pub fn fingerprint(&self, store: impl Store) -> Result<Fingerprint, Error> {
        Identity::expecting(self.expected()?).establish(&self.space(Arc::new(store))?)
    }

    fn space(&self, store: Arc<dyn Store>) -> Result<Namespace, Error> {
        let namespace = match self.namespace()? {
            Some(namespace) => namespace,
            None => Name::for_layout(&self.layout()?),
        };
        Ok(Namespace { store, namespace })
    }

    /// The layout, by default [`Layout::DEFAULT`], with the epoch and the tick if they are set.
    ///
    /// # Errors
    ///
    /// If one of the three texts is bad, or they do not go together.
    pub fn layout(&self) -> Result<Layout, Error> {
        let layout = self.read("layout", str::parse)?.unwrap_or(Layout::DEFAULT);
        let with_tick = |text: &str| -> Result<Layout, String> {
            layout.with_tick(values::length(text)?).map_err(|error| error.to_string())
        };
        let layout = self.read("tick", with_tick)?.unwrap_or(layout);
        let with_epoch = |text: &str| -> Result<Layout, String> {
            layout.with_epoch_ms(values::unix_ms(text)?).map_err(|error| error.to_string())
        };
        Ok(self.read("epoch", with_epoch)?.unwrap_or(layout))
    }

    /// The store, if one is set. It is not contacted yet.
    ///
    /// # Errors
    ///
    /// As [`store::open`].
    pub fn store(&self) -> Result<Option<Arc<dyn Store>>, Error> {
        // Spaces can be part of a path, so this text alone is not trimmed.
        let Some((origin, text)) = self.text("store")? else { return Ok(None) };
        match store::open(text) {
            Err(Error::Setting { name, problem }) if name == "store" => {
                Err(Error::setting(origin, problem))
            }
            Err(error @ Error::Setting { .. }) => Err(Error::setting(origin, error)),
            opened => opened.map(Some),
        }
    }

    fn rollback(&self) -> Result<Option<Rollback>, Error> {
        self.read("rollback", values::rollback)
    }

    fn first_origin(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.origin(name))
    }

    /// A setting's origin and text.
    fn text(&self, name: &str) -> Result<Option<(&str, &str)>, Error> {
        let Some(Entry { origin, text }) = self.entries.get(name) else { return Ok(None) };
        match text.to_str() {
            None => Err(Error::setting(origin, "it is not UTF-8")),
            Some(text) if text.trim().is_empty() => {
                Err(Error::setting(origin, "it is empty; give it a value, or leave it unset"))
            }
            Some(text) => Ok(Some((origin, text))),
        }
    }

    /// The error never quotes the text, which may be a store's URL in the wrong variable.
    fn read<T, E: fmt::Display>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Error> {
        let Some((origin, text)) = self.text(name)? else { return Ok(None) };
        let refuse = |why| Error::setting(origin, format!("invalid value: {why}"));
        parse(text.trim()).map(Some).map_err(refuse)
    }
}

/// Each setting alone. It is `None` if it is not set, and an error if its text is bad.
#[expect(clippy::missing_errors_doc, reason = "it is said once, above")]
impl Config {
    /// The namespace.
    pub fn namespace(&self) -> Result<Option<Name>, Error> {
        self.read("namespace", |text| text.parse().map_err(problem))
    }

    /// The node id.
    pub fn node(&self) -> Result<Option<u64>, Error> {
        self.read("node", |text| text.parse().map_err(|_| "give a whole number, 0 or more"))
    }

    /// The node ids that a lease picks from.
    pub fn within(&self) -> Result<Option<NodeRange>, Error> {
        self.read("within", |text| text.parse().map_err(problem))
    }

    /// The lease's window.
    pub fn window(&self) -> Result<Option<Duration>, Error> {
        self.read("window", |text| checked_window(values::length(text)?))
    }

    /// How far this machine's clock may be from the store's.
    pub fn max_skew(&self) -> Result<Option<Duration>, Error> {
        self.read("max-skew", values::length)
    }

    /// The fingerprint that is expected.
    pub fn expected(&self) -> Result<Option<Fingerprint>, Error> {
        self.read("expect", |text| text.parse().map_err(problem))
    }

    /// The generator's clock.
    pub fn clock(&self) -> Result<Option<Clock>, Error> {
        self.read("clock", values::clock)
    }

    /// Whether the quarantine is on. It is off if it is not set.
    pub fn quarantine(&self) -> Result<bool, Error> {
        Ok(self.read("quarantine", values::switch)?.unwrap_or(false))
    }
}

/// Shows what is set and no text, since any of them may hold a password.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origins: Vec<_> = self.entries.values().map(|entry| &entry.origin).collect();
        f.debug_struct("Config").field("set", &origins).finish_non_exhaustive()
    }
}

fn names() -> impl Iterator<Item = &'static str> {
    ["store", "node"]
        .into_iter()
        .chain(LAYOUT_SETTINGS)
        .chain(LEASE_SETTINGS)
        .chain(["clock", "rollback"])
}

/// The setting that `name` stands for, in any of its spellings.
fn known(name: &str) -> Option<&'static str> {
    let plain = name.strip_prefix("--").unwrap_or(name).replace('_', "-");
    names().find(|known| *known == plain)
}

fn variable(name: &str) -> String {
    format!("RIMEID_{}", name.to_ascii_uppercase().replace('-', "_"))
}

/// What is wrong, without the name that the value's own parser gave it.
fn problem(error: Error) -> String {
    match error {
        Error::Setting { problem, .. } => problem,
        other => other.to_string(),
    }
}
