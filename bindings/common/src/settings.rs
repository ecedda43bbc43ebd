//! A generator's settings as text: those of the command, and two that are the program's own.

use std::time::Duration;

use rimeid::scheme::Dynamic;
use rimeid::{Builder, Config, Exhaustion, Layout, ManualClock};

use crate::error::Error;

/// A list of settings is refused beyond this many bytes.
const MAX_LIST: usize = 64 * 1024;

/// What [`Config`] takes, and `wait` and `spread`.
#[derive(Clone, Default)]
pub struct Settings {
    config: Config,
    spins: bool,
    spreads: bool,
    manual_clock: Option<ManualClock>,
    above: Option<u64>,
}

impl Settings {
    /// The settings in the `RIMEID_*` variables.
    pub fn from_env() -> Self {
        Self { config: Config::from_env(), ..Self::default() }
    }

    /// Gives a setting this text, in place of any that it has.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let word = text.trim().to_ascii_lowercase();
        let refuse = |choices| Err(Error::Setting(format!("{name}: give {choices}")));
        match (name.trim_start_matches('-'), &*word) {
            ("wait", "sleep" | "spin") => self.spins = word == "spin",
            ("wait", _) => return refuse("sleep or spin"),
            ("spread", "true" | "1" | "yes" | "on") => self.spreads = true,
            ("spread", "false" | "0" | "no" | "off") => self.spreads = false,
            ("spread", _) => return refuse("true or false"),
            _ => {
                let unknown = |error| Error::Setting(format!("{error}, wait, spread"));
                self.config.set(name, text).map_err(unknown)?;
            }
        }
        Ok(())
    }

    /// Sets a clock for tests, in place of the setting `clock`.
    pub fn set_manual_clock(&mut self, clock: ManualClock) {
        self.manual_clock = Some(clock);
    }

    /// As [`Builder::above`].
    pub fn set_above(&mut self, highest: u64) {
        self.above = Some(highest);
    }

    /// Sets each `name=value` of a list, which is split and quoted as in a shell. A switch needs no
    /// value.
    pub fn set_list(&mut self, list: &str) -> Result<(), Error> {
        let refuse = |problem| Error::Setting(format!("the settings: {problem}"));
        if list.len() > MAX_LIST {
            return Err(refuse("they are longer than 64 KiB"));
        }
        // A stray character at the end of a path would quietly name another store.
        let list = list.trim_start_matches('\u{feff}').replace(['\r', '\u{a0}'], " ");
        let words = shlex::split(&list).ok_or_else(|| refuse("a quote is not closed"))?;
        let mut names = Vec::new();
        for word in &words {
            let (name, text) = match word.split_once('=') {
                None if matches!(word.trim_start_matches('-'), "quarantine" | "spread") => {
                    (&**word, "true")
                }
                Some((name, text)) if !text.ends_with([',', ';']) => (name, text),
                _ => {
                    return Err(refuse(
                        "write name=value, with spaces between settings and quotes around a value \
                         that has one",
                    ));
                }
            };
            self.set(name, text)?;
            let name = name.trim_start_matches('-').replace('_', "-");
            if names.contains(&name) {
                return Err(Error::Setting(format!("{name}: it is given twice")));
            }
            names.push(name);
        }
        Ok(())
    }

    /// The layout, with the epoch and the tick if they are set.
    pub fn layout(&self) -> Result<Layout, Error> {
        Ok(self.config.layout()?)
    }

    pub(crate) fn has_store(&self) -> bool {
        self.config.origin("store").is_some()
    }

    pub(crate) fn builder(&self) -> Result<Builder<Dynamic>, Error> {
        let mut builder = self.config.builder()?;
        if let Some(clock) = &self.manual_clock {
            builder = builder.clock(clock);
        }
        if let Some(highest) = self.above {
            builder = builder.above(highest);
        }
        if self.spins {
            // As long as a call would sleep.
            let max = Duration::from_secs(5).max(2 * self.layout()?.tick());
            builder = builder.on_exhaustion(Exhaustion::Spin { max });
        }
        Ok(builder.spread(self.spreads))
    }
}
