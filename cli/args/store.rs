//! Which store a subcommand uses, and the warnings that go with that choice.

use std::env;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use rimeid::scheme::Dynamic;
use rimeid::store::{self, Directory, Durability, Name, Store};
use rimeid::{Builder, Config, Error, Tickets, TicketsBuilder};

use crate::args::options::{Flags, set};
use crate::failure::{Failure, Outcome};
use crate::input::sanitize;
use crate::output;

#[derive(clap::Args)]
#[command(next_help_heading = "Store")]
pub struct StoreOptions {
    /// A directory, postgres://..., mysql://..., redis://..., etcd://host:port[,host:port...] or
    /// k8s://NAMESPACE [env: RIMEID_STORE] [default: rimeid in the user's state folder]
    #[arg(long)]
    store: Option<String>,
    /// A separate ID space in the store [env: RIMEID_NAMESPACE] [default: one for each layout]
    #[arg(long, value_name = "NAME")]
    namespace: Option<Name>,
    /// Refuse a store or namespace that has another fingerprint, or none [env: RIMEID_EXPECT]
    #[arg(long, value_name = "FINGERPRINT")]
    expect: Option<String>,
}

impl Flags for StoreOptions {
    fn apply(&self, config: &mut Config) -> Outcome {
        set(config, "--store", self.store.as_ref())?;
        set(config, "--namespace", self.namespace.as_ref())?;
        set(config, "--expect", self.expect.as_ref())
    }
}

/// The store that was named, or else the default folder.
#[derive(Clone)]
pub struct ChosenStore {
    pub store: Arc<dyn Store>,
    kind: StoreKind,
}

#[derive(Clone)]
enum StoreKind {
    DefaultFolder(PathBuf),
    Folder,
    Server,
}

impl ChosenStore {
    pub fn open(config: &Config) -> Outcome<Self> {
        let (Some(store), Some(location)) = (config.store()?, config.get("store")) else {
            let folder = state_folder()?;
            let store = Arc::new(Directory::new(&folder));
            return Ok(Self { store, kind: StoreKind::DefaultFolder(folder) });
        };
        Ok(Self::named(store, location))
    }

    /// The store that a flag other than `--store` names.
    pub fn open_at(flag: &str, location: &str) -> Outcome<Self> {
        match store::open(location) {
            Ok(store) => Ok(Self::named(store, location)),
            Err(error) => Err(Failure::usage(format!("{flag} {error}"))),
        }
    }

    fn named(store: Arc<dyn Store>, location: &str) -> Self {
        if location.contains("://") {
            return Self { store, kind: StoreKind::Server };
        }
        if !Path::new(location).exists() {
            tell_of_a_new_folder(location);
        }
        Self { store, kind: StoreKind::Folder }
    }

    /// A generator with a lease on this store. A given node id needs none on one machine, where
    /// processes share its word, so it has one only if a store or a lease's setting asks for that.
    pub fn builder(&self, config: &Config) -> Outcome<Builder<Dynamic>> {
        let is_alone = self.is_default() && config.node()?.is_some();
        if is_alone
            && rimeid::machine_folder()?.is_some()
            && let Ok(builder) = config.builder()
        {
            return Ok(builder);
        }
        Ok(config.builder_on(Arc::clone(&self.store))?)
    }

    /// Says how far IDs are unique, if no store was named.
    pub fn note_if_default(&self) {
        if let StoreKind::DefaultFolder(folder) = &self.kind {
            output::note(format!(
                "these IDs are unique on this machine only, among users of {}; for more, give --store",
                folder.display()
            ));
        }
    }

    /// Whether no store was named.
    pub fn is_default(&self) -> bool {
        matches!(self.kind, StoreKind::DefaultFolder(_))
    }

    /// For IDs that are meant to join those of a fleet, which the default folder knows nothing of.
    pub fn warn_if_default(&self) {
        if let StoreKind::DefaultFolder(folder) = &self.kind {
            output::warn(format!(
                "no store was named, so these IDs are unique on this machine only, among users of \
                 {}. A process on another machine or store can take the same node id and repeat \
                 them; give all of them one --store or RIMEID_STORE",
                folder.display()
            ));
        }
    }

    /// Builds tickets that are on this store, and warns if it may lose them.
    pub fn start_tickets(&self, builder: TicketsBuilder) -> Result<Tickets, Error> {
        let tickets = builder.build()?;
        // This gives a new namespace its fingerprint. Without one, a counter that is lost and then
        // counted as far again looks whole. A failure shows again at the next read.
        if tickets.health().fingerprint.is_none() {
            let _ = tickets.check();
        }
        // That problem is told by whoever watches their health.
        if !matches!(tickets.health().problem, Some(Error::StoreMayForget { .. })) {
            self.warn_unless_durable("tickets can repeat");
        }
        Ok(tickets)
    }

    pub fn warn_of_set_aside_nodes(&self) {
        self.warn_unless_durable(
            "a lease can take a node id that was set aside, and repeat its IDs",
        );
    }

    /// For records whose loss no quarantine covers. `at_stake` is what would come of it.
    pub fn warn_unless_durable(&self, at_stake: &str) {
        let why = match self.store.durability() {
            Ok(Durability::AtRisk(why) | Durability::Hidden(why) | Durability::Forgets(why)) => why,
            // Hardly any disk can be checked, and a warning on every run would be passed over.
            Ok(Durability::Unknown(why)) if matches!(self.kind, StoreKind::Server) => why,
            Ok(_) => return,
            Err(error) => format!("the store's durability cannot be checked: {error}"),
        };
        output::warn(format!("if the store loses a write, {at_stake}: {why}"));
    }
}

fn tell_of_a_new_folder(location: &str) {
    let shown = sanitize(location, 200);
    if location.contains(path::is_separator) {
        output::note(format!("{shown} does not exist, so it is a new, empty store"));
    } else {
        output::warn(format!(
            "{shown} does not exist, and is taken as a new folder here, not as a server. Its IDs \
             can repeat those of any other store. For a server give a URL such as postgres://...; \
             for a folder write ./{shown}"
        ));
    }
}

fn state_folder() -> Outcome<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = || Some(env::home_dir().filter(|home| home.is_absolute())?.join(".local/state"));
    let state = variable("XDG_STATE_HOME").or_else(|| variable("LOCALAPPDATA")).or_else(home);
    let missing = || Failure::runtime("there is no home folder to keep a store in; give --store");
    Ok(state.ok_or_else(missing)?.join("rimeid"))
}
