//! The things that go wrong, and what one costs.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Fault {
    /// The generator is closed and made anew, again and again, for 0.4 s
    Rebuilt,
    /// The process forks after its first ID, and both go on for 0.4 s
    Forked,
    /// The process is killed after 0.3 s, and runs again for 0.7 s with the clock set back
    Restarted,
    /// Four workers on one machine have the same settings, for 0.4 s
    Workers,
    /// Two machines have the same settings, for 0.4 s
    Machines,
    /// The wall clock steps back by 0.3 s; observed for 0.6 s
    StepBack,
    /// The wall clock steps back by an hour; observed for 0.6 s
    HourBack,
    /// The wall clock steps forward by an hour; observed for 0.6 s
    HourForward,
    /// The store is down for 20 s, under a worker that has run for 5 s
    StoreDown,
    /// A new machine starts while the store is down; observed for 1 s
    StartInOutage,
    /// The store loses its data, and then a new machine starts; observed for 3 s
    StoreWiped,
}

impl Fault {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Rebuilt => "rebuilt",
            Self::Forked => "forked",
            Self::Restarted => "restarted",
            Self::Workers => "4 workers",
            Self::Machines => "2 machines",
            Self::StepBack => "0.3 s back",
            Self::HourBack => "1 h back",
            Self::HourForward => "1 h forward",
            Self::StoreDown => "store down",
            Self::StartInOutage => "start in an outage",
            Self::StoreWiped => "store wiped",
        }
    }

    pub fn needs_store(self) -> bool {
        matches!(self, Self::StoreDown | Self::StartInOutage | Self::StoreWiped)
    }

    pub fn moves_clock(self) -> bool {
        matches!(self, Self::Restarted | Self::StepBack | Self::HourBack | Self::HourForward)
    }
}

/// What a fault cost.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Harm {
    pub ids: u64,
    pub duplicates: u64,
    /// In the process that went longest without.
    pub seconds_without_ids: f64,
    /// Whether a process still had none when the trial ended.
    pub lasting: bool,
    pub crashed: bool,
}

impl fmt::Display for Harm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = (self.seconds_without_ids * 10.0).round() / 10.0;
        let lasting = if self.lasting { "+" } else { "" };
        let crashed = if self.crashed { ", crash" } else { "" };
        write!(f, "{} / {seconds}{lasting}{crashed}", self.duplicates)
    }
}
