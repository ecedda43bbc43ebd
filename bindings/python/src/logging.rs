//! Hands the library's `tracing` events to `rimeid/_logging.py`.
//!
//! The threads that keep a lease must never wait for the GIL or for a handler. So they queue their
//! events, and one more thread calls Python.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};
use std::{fmt, process, thread};

use pyo3::prelude::*;
use tracing::Level;
use tracing::field::{Field, Visit};

use crate::waiting::detached;

/// Events beyond this many are dropped while a handler is stuck.
const BACKLOG: usize = 256;
/// The longest that a handler can hold up a fork or an exit.
const PATIENCE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_micros(200);

/// The latest process's queue. None is ever freed. A fork may have copied a parent's in any state,
/// so a child makes its own.
static QUEUE: AtomicPtr<Queue> = AtomicPtr::new(std::ptr::null_mut());

/// SeqCst throughout: `deliver` and `_pause_logging` each write a flag and then read the other's, and one
/// of them must see both writes.
struct Queue {
    process: u32,
    sender: SyncSender<Entry>,
    is_running: AtomicBool,
    receiver: std::sync::Mutex<Receiver<Entry>>,
    /// Entries that are queued or being logged.
    pending: AtomicUsize,
    is_in_python: AtomicBool,
    pauses: AtomicUsize,
}

#[derive(Default)]
struct Entry {
    level: u8,
    message: String,
    fields: BTreeMap<&'static str, String>,
}

impl Queue {
    fn of_this_process() -> &'static Self {
        loop {
            let seen = QUEUE.load(SeqCst);
            // SAFETY: it is null, or a box that was leaked below.
            if let Some(queue) = unsafe { seen.as_ref() }
                && queue.process == process::id()
            {
                return queue;
            }
            let (sender, receiver) = mpsc::sync_channel(BACKLOG);
            let fresh = Box::leak(Box::new(Self {
                process: process::id(),
                sender,
                is_running: AtomicBool::new(false),
                receiver: receiver.into(),
                pending: AtomicUsize::new(0),
                is_in_python: AtomicBool::new(false),
                pauses: AtomicUsize::new(0),
            }));
            let _ = QUEUE.compare_exchange(seen, fresh, SeqCst, SeqCst);
        }
    }

    fn push(&'static self, entry: Entry) {
        if !self.is_running.swap(true, SeqCst)
            && thread::Builder::new().name("rimeid-log".into()).spawn(|| self.run()).is_err()
        {
            self.is_running.store(false, SeqCst);
            return;
        }
        self.pending.fetch_add(1, SeqCst);
        if self.sender.try_send(entry).is_err() {
            self.pending.fetch_sub(1, SeqCst);
        }
    }

    fn run(&self) {
        let Ok(receiver) = self.receiver.lock() else { return };
        for entry in receiver.iter() {
            self.deliver(entry);
            self.pending.fetch_sub(1, SeqCst);
        }
    }

    fn deliver(&self, Entry { level, message, fields }: Entry) {
        self.is_in_python.store(true, SeqCst);
        while self.pauses.load(SeqCst) > 0 {
            self.is_in_python.store(false, SeqCst);
            thread::sleep(10 * POLL);
            self.is_in_python.store(true, SeqCst);
        }
        Python::try_attach(|py| {
            // A foreign thread attaches to the main interpreter. If the package was imported in
            // another, it is not there.
            let logged = match py.import("sys")?.getattr("modules")?.get_item("rimeid._logging") {
                Ok(module) => module.call_method1("log", (level, message, fields)),
                Err(_) => return Ok(()),
            };
            if let Err(error) = logged {
                error.write_unraisable(py, None);
            }
            PyResult::Ok(())
        });
        self.is_in_python.store(false, SeqCst);
    }
}

/// Log what is queued, and then keep the thread that logs out of Python.
#[pyfunction]
pub(crate) fn _pause_logging(py: Python<'_>) {
    let (queue, began) = (Queue::of_this_process(), Instant::now());
    let wait_while = |holds: &(dyn Fn() -> bool + Sync)| {
        while holds() && began.elapsed() < PATIENCE {
            detached(py, || thread::sleep(POLL));
        }
    };
    wait_while(&|| queue.pending.load(SeqCst) > 0 && queue.pauses.load(SeqCst) == 0);
    queue.pauses.fetch_add(1, SeqCst);
    wait_while(&|| queue.is_in_python.load(SeqCst));
}

/// Undo one `_pause_logging`.
#[pyfunction]
pub(crate) fn _resume_logging() {
    let _ = Queue::of_this_process().pauses.fetch_update(SeqCst, SeqCst, |n| n.checked_sub(1));
}

/// Starts to listen. The other languages' queue would not do, as a fork may copy it locked.
pub(crate) fn listen() {
    rimeid_binding::events::listen_with(|event| {
        // The numbers of Python's levels.
        let level = match *event.metadata().level() {
            Level::ERROR => 40,
            Level::WARN => 30,
            _ => 20,
        };
        let mut entry = Entry { level, ..Entry::default() };
        event.record(&mut entry);
        Queue::of_this_process().push(entry);
    });
}

impl Visit for Entry {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.fields.insert(field.name(), value.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        match field.name() {
            "message" => self.message = format!("{value:?}"),
            _ => self.record_str(field, &format!("{value:?}")),
        }
    }
}
