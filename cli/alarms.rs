//! Watching generators and tickets while they issue IDs, and telling of each problem.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use rimeid::scheme::Dynamic;
use rimeid::{Config, Error, Generator, Health, Lease, Tickets};

use crate::failure::{Failure, Outcome};
use crate::output;

/// What has been found so far. It looks from a thread of its own, which a full pipe cannot hold up.
pub struct Alarms(Mutex<AlarmLog>);

struct AlarmLog {
    watched: Vec<Watched>,
    /// Every problem that has been told.
    told: Vec<Error>,
}

struct Watched {
    /// What goes in front of its messages.
    prefix: &'static str,
    health: Box<dyn Fn() -> Health + Send>,
    /// The problems that have been told since it last had none.
    ongoing: Vec<Error>,
    /// Whether its lease had run out at the last look.
    was_expired: bool,
}

impl Alarms {
    pub const fn new() -> Self {
        Self(Mutex::new(AlarmLog { watched: Vec::new(), told: Vec::new() }))
    }

    /// Watches one more generator or ticket counter, and looks at once.
    pub fn add(&self, prefix: &'static str, health: impl Fn() -> Health + Send + 'static) {
        self.state().watched.push(Watched {
            prefix,
            health: Box::new(health),
            ongoing: Vec::new(),
            was_expired: false,
        });
        self.look();
    }

    /// Looks every `period` until the process ends, and calls `on_repeat` once if IDs may have repeated.
    pub fn watch(&'static self, period: Duration, on_repeat: fn()) -> Outcome {
        let watch = move || {
            while !self.may_have_repeated() {
                thread::sleep(period);
                self.look();
            }
            on_repeat();
            loop {
                thread::sleep(period);
                self.look();
            }
        };
        let started = thread::Builder::new().name("rimeid-alarms".into()).spawn(watch);
        started.map(drop).map_err(|why| Failure::runtime(format!("cannot start a thread: {why}")))
    }

    /// Tells of each problem that has begun since the last look, and of the end of them all.
    pub fn look(&self) {
        let AlarmLog { watched, told } = &mut *self.state();
        for Watched { prefix, health, ongoing, was_expired } in watched {
            let health = health();
            let is_expired = !health.is_ready() && health.lease_left == Some(Duration::ZERO);
            let Health { problem, alarm, .. } = health;
            // A store's failure is the problem both before and after, so the moment would not show.
            if mem::replace(was_expired, is_expired) != is_expired {
                match problem {
                    None | Some(Error::Closed | Error::LeaseExpired { .. }) => {}
                    _ if is_expired => {
                        output::warn("the lease has run out; IDs resume once it is renewed")
                    }
                    _ => output::note("the lease is renewed"),
                }
            }
            match problem {
                Some(Error::Closed) => {}
                Some(problem) if is_new(ongoing, &problem) => {
                    is_new(told, &problem);
                    tell(prefix, &problem);
                }
                None if !ongoing.is_empty() => {
                    ongoing.clear();
                    let but = told.iter().any(is_grave).then_some(", but IDs may have repeated");
                    output::note(format!("{prefix}the problem is over{}", but.unwrap_or_default()));
                }
                _ => {}
            }
            // This outlasts a problem that came and went between two looks, or that `close` found.
            if let Some(alarm) = alarm.filter(|alarm| is_new(told, alarm)) {
                tell(prefix, &alarm);
            }
        }
    }

    /// Tells of a problem that no `health` shows, unless it has been told before.
    #[cfg(feature = "serve")]
    pub fn tell_once(&self, prefix: &str, problem: &Error) {
        if is_new(&mut self.state().told, problem) {
            tell(prefix, problem);
        }
    }

    pub fn may_have_repeated(&self) -> bool {
        self.state().told.iter().any(is_grave)
    }

    /// Goes to the store a last time, which may show that it has forgotten this run. A store that is
    /// down costs no ID, and so is only worth a warning.
    pub fn close(&self, snowflakes: Option<&Generator<Dynamic>>, tickets: Option<&Tickets>) {
        // A closed generator shows no problem but that.
        self.look();
        // An alarm stays in `health`, and is told from there.
        let is_no_alarm = |error: &Error| !error.may_have_repeated();
        if let Some(error) = snowflakes.and_then(|ids| ids.close().err()).filter(is_no_alarm) {
            output::warn(format!(
                "the lease was not given back, and will run out by itself: {error}"
            ));
        }
        if let Some(error) = tickets.and_then(|tickets| tickets.check().err()).filter(is_no_alarm) {
            output::warn(format!(
                "the store could not confirm that it kept these tickets: {error}"
            ));
        }
    }

    /// A failure if IDs may have repeated, whatever else came of the run.
    pub fn verdict(&self, outcome: Outcome) -> Outcome {
        self.look();
        if self.may_have_repeated() { Err(Failure::Reported) } else { outcome }
    }

    fn state(&self) -> MutexGuard<'_, AlarmLog> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How often to look at a leased generator.
pub fn period(config: &Config) -> Outcome<Duration> {
    // A failed renewal shows until the next try, which comes a twentieth of a window later.
    let often = config.window()?.unwrap_or(Lease::DEFAULT_WINDOW) / 40;
    // Each look uses up an ID, so on a layout with few of them it takes one in a hundred.
    let seldom = Duration::from_secs_f64((100.0 / config.layout()?.ids_per_second()).min(1.0));
    Ok(often.min(PERIOD).max(seldom))
}

/// How often to look, where nothing calls for another period.
pub const PERIOD: Duration = Duration::from_millis(50);

/// Whether a problem means that IDs may have repeated.
pub fn is_grave(problem: &Error) -> bool {
    problem.may_have_repeated() || matches!(problem, Error::LayoutsOverlap { .. })
}

/// The message of a failed call, with the cause behind it where the call does not know that.
pub fn with_cause(error: &Error, health: impl FnOnce() -> Health) -> String {
    if matches!(error, Error::LeaseExpired { .. } | Error::TicketsPending)
        && let Some(cause) = health().problem.filter(|cause| cause.name() != error.name())
    {
        return format!("{error}. The cause: {cause}");
    }
    error.to_string()
}

fn tell(prefix: &str, problem: &Error) {
    if is_grave(problem) {
        output::error(format!("{prefix}{problem}"));
    } else {
        output::warn(format!("{prefix}{problem}"));
    }
}

/// Adds `problem` to the `known` ones unless it is among them, and tells whether it did.
fn is_new(known: &mut Vec<Error>, problem: &Error) -> bool {
    let is_new = !known.iter().any(|known| is_same(known, problem));
    if is_new {
        known.push(problem.clone());
    }
    is_new
}

/// Most messages hold a time or a server's words, which differ from one look to the next.
fn is_same(one: &Error, other: &Error) -> bool {
    match one {
        Error::StoreForgot { .. }
        | Error::Twin { .. }
        | Error::StoreMayForget { .. }
        | Error::LayoutsOverlap { .. }
        | Error::Record { .. } => one == other,
        _ => one.name() == other.name(),
    }
}
