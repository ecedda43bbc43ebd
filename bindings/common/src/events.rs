//! The library's `tracing` events, queued for a language to fetch and log.
//!
//! The threads that keep a lease never enter the language's runtime, so no logger can delay a renewal.

use std::collections::VecDeque;
use std::fmt::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Level, Metadata, Subscriber};

/// The oldest events are dropped while this many wait.
const BACKLOG: usize = 256;

/// One event of level `INFO` or above.
#[derive(Debug)]
pub struct Event {
    /// `info`, `warn` or `error`.
    pub level: &'static str,
    /// The message, and then each field as `name=value`.
    pub text: String,
}

/// Starts to queue events, for [`take`].
pub fn listen() {
    listen_with(|event| {
        let level = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warn",
            _ => "info",
        };
        let mut line = Line::default();
        event.record(&mut line);
        let mut queue = queue();
        if queue.len() == BACKLOG {
            queue.pop_front();
        }
        queue.push_back(Event { level, text: line.message + &line.fields });
    });
}

/// Hands each event of level `INFO` or above to `hear`, which must not block. A binding has a copy of
/// `tracing` of its own, so no other subscriber is displaced.
pub fn listen_with(hear: fn(&tracing::Event<'_>)) {
    let _ = tracing::subscriber::set_global_default(Listener(hear));
}

/// Takes the oldest event, if one waits.
pub fn take() -> Option<Event> {
    queue().pop_front()
}

fn queue() -> MutexGuard<'static, VecDeque<Event>> {
    static QUEUE: Mutex<VecDeque<Event>> = Mutex::new(VecDeque::new());
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Listener(fn(&tracing::Event<'_>));

impl Subscriber for Listener {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && metadata.target() == "rimeid" && *metadata.level() <= Level::INFO
    }

    fn event(&self, event: &tracing::Event<'_>) {
        self.0(event);
    }

    // No span is enabled.
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[derive(Default)]
struct Line {
    message: String,
    fields: String,
}

impl Visit for Line {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        // Writing to a string cannot fail.
        let _ = match field.name() {
            "message" => write!(self.message, "{value:?}"),
            name => write!(self.fields, " {name}={value:?}"),
        };
    }
}
