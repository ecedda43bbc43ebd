//! Results go to standard output; notes and progress to standard error. Colour needs a terminal.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;

use crate::input::escape;

pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();

pub const YEAR_MS: f64 = 365.25 * 86_400_000.0;

/// Relaxed: it is set before any thread that reads it is started.
static SHOWS_TIMES: AtomicBool = AtomicBool::new(false);

/// Has each later note, warning and error start with the time, as a log's lines do.
#[cfg(feature = "serve")]
pub fn show_times() {
    SHOWS_TIMES.store(true, Relaxed);
}

pub fn stdout() -> impl Write {
    anstream::stdout().lock()
}

pub fn note(text: impl Display) {
    tell(BOLD, "note", text);
}

pub fn warn(text: impl Display) {
    tell(YELLOW, "warning", text);
}

pub fn error(text: impl Display) {
    tell(RED, "error", text);
}

/// Any message may quote a path, a URL or a store, so all are escaped here.
fn tell(style: Style, label: &str, text: impl Display) {
    let text = escape(&text.to_string());
    let when = if SHOWS_TIMES.load(Relaxed) { time(now_ms()) + " " } else { String::new() };
    let line = format!("{when}{style}{label}:{style:#} {text}\n");
    // There is nowhere left to report a failure of standard error.
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// One labelled line of a readable result.
pub fn row(out: &mut impl Write, label: &str, value: impl Display) -> io::Result<()> {
    writeln!(out, "{BOLD}{label:<13}{BOLD:#} {value}")
}

/// A bar, or a spinner if `total` is unknown. It is drawn only on a terminal.
pub fn progress(total: Option<u64>, counter: &str) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), format!("{{wide_bar}} {counter}, {{eta}} left")),
        None => (ProgressBar::no_length(), format!("{{spinner}} {counter}")),
    };
    let style = ProgressStyle::with_template(&template).unwrap_or(ProgressStyle::default_bar());
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// RFC 3339 in UTC, which ends with the year 9999.
pub fn rfc3339(unix_ms: u64) -> Option<String> {
    let time = Timestamp::from_millisecond(unix_ms.try_into().ok()?).ok()?;
    Some(format!("{time:.3}"))
}

pub fn time(unix_ms: u64) -> String {
    rfc3339(unix_ms)
        .unwrap_or_else(|| format!("about the year {:.0}", 1970.0 + unix_ms as f64 / YEAR_MS))
}

pub fn unix_ms(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or(Duration::ZERO).as_millis() as u64
}

pub fn now_ms() -> u64 {
    unix_ms(SystemTime::now())
}

/// Clocks differ, so the next minute is not called the future.
pub fn is_future(unix_ms: u64) -> bool {
    unix_ms > now_ms() + 60_000
}

/// How long until `unix_ms`, in years; negative once it has passed.
pub fn years_until(unix_ms: u64) -> f64 {
    (unix_ms as f64 - now_ms() as f64) / YEAR_MS
}
