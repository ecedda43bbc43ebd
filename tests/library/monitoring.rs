//! Metrics and events, as Prometheus and a log show them.

use std::io::{self, Write};
use std::sync::mpsc::channel;
use std::sync::{LazyLock, Mutex};

use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use rimeid::store::{Memory, Store, StoreError};
use rimeid::{Error, Lease, Tickets};

use crate::support::*;

const DOCS: &str = include_str!("../../docs/monitoring.md");

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static PROMETHEUS: LazyLock<PrometheusHandle> = LazyLock::new(|| {
    let log = tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG).with_ansi(false);
    log.with_writer(|| Log).init();
    PrometheusBuilder::new().install_recorder().unwrap()
});

struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What is reported under one name.
struct Dashboard(&'static str);

/// Runs `test` where no other test reports.
fn watching(name: &'static str, test: impl FnOnce(Dashboard)) {
    in_own_process(
        |_| {},
        || {
            LazyLock::force(&PROMETHEUS);
            test(Dashboard(name));
        },
    );
}

impl Dashboard {
    /// `series` is a metric's name without `rimeid_`, and then its other label if it has one.
    fn value(&self, series: &str) -> Option<f64> {
        let (metric, label) = series.split_at(series.find(',').unwrap_or(series.len()));
        assert!(DOCS.contains(&format!("| `rimeid_{metric}` |")), "{metric} is not in the docs");
        let start = format!("rimeid_{metric}{{generator=\"{}\"{label}}} ", self.0);
        PROMETHEUS.render().lines().find_map(|line| line.strip_prefix(&start)?.parse().ok())
    }

    #[track_caller]
    fn shows(&self, series: &str, value: f64) {
        eventually(&format!("{series} was {value}"), || self.value(series) == Some(value));
    }

    #[track_caller]
    fn counts(&self, series: &str) {
        eventually(&format!("{series} rose"), || self.value(series) > Some(0.0));
    }

    #[track_caller]
    fn logs(&self, event: &str, fields: &str) {
        assert!(DOCS.contains(&format!("`{event}`")), "{event} is not in the docs");
        let words = format!("event=\"{event}\" generator=\"{}\" {fields}", self.0);
        eventually(&words, || String::from_utf8_lossy(&LOG.lock().unwrap()).contains(words.trim()));
    }
}

fn short_lease(store: impl Store) -> Lease {
    Lease::new(store).window(ms(200)).grace(ms(0)).namespace("shop".parse().unwrap())
}

#[test]
fn an_outage_shows_from_its_first_failure_to_its_end() {
    watching("shop", |board| {
        let link = FaultyStore::on(&Memory::new());
        let ids = tiny(&clock()).node(3).lease(short_lease(link.clone())).build().unwrap();
        assert_eq!(board.value("node_id"), Some(3.0));
        assert_eq!(board.value(r#"store_forgot_total,may_have_repeated="true""#), Some(0.0));
        board.logs("started", "nodes=[3]");
        board.counts("lease_renewals_total");
        board.logs("lease_renewed", "");

        link.set_down(true);
        board.counts(r#"lease_renewal_failures_total,error="store_failed""#);
        board.shows(r#"problem,error="store_failed""#, 1.0);
        board.logs("renewal_failed", r#"error="store_failed""#);
        link.set_down(false);
        board.shows(r#"problem,error="store_failed""#, 0.0);
        board.logs("problem_over", r#"error="store_failed""#);

        assert_eq!(ids.next_id().unwrap().sequence(), 2, "a sample spent an ID");
        ids.close().unwrap();
        assert_eq!(board.value("lease_left_seconds"), Some(0.0));
        assert_eq!(board.value(r#"problem,error="lease_expired""#), None);
        board.logs("lease_released", "");
    });
}

#[test]
fn the_time_left_falls_while_the_store_hangs_and_a_new_node_id_is_told() {
    watching("shop", |board| {
        let (clock, store) = (clock(), Memory::new());
        let link = FaultyStore::on(&store);
        let ids = tiny(&clock).lease(short_lease(link.clone()).within(..2)).build().unwrap();
        let (old, new) = (ids.node(), 1 - ids.node());
        let ((hung, hangs), (resume, resumed)) = (channel(), channel::<()>());
        let hang = move || _ = (hung.send(()), resumed.recv());
        *link.before_write.lock().unwrap() = Some(Box::new(hang));
        hangs.recv().unwrap();
        clock.advance(ms(102));
        board.shows("lease_left_seconds", 0.1);
        clock.advance(ms(1000));
        board.shows("lease_left_seconds", 0.0);
        board.shows(r#"problem,error="lease_expired""#, 1.0);
        board.logs("problem", r#"error="lease_expired""#);

        let _taker =
            tiny(&clock).node(old).lease(short_lease(store)).report_as("taker").build().unwrap();
        drop(resume);
        board.shows("node_id", new as f64);
        board.shows("node_changes_total", 1.0);
        board.shows("lease_left_seconds", 0.202);
        board.logs("node_changed", &format!("from={old} to={new}"));
    });
}

#[test]
fn a_store_that_forgot_is_counted_once() {
    watching("shop", |board| {
        let folder = tempfile::tempdir().unwrap();
        let store = rimeid::store::Directory::new(&folder);
        let _ids = tiny(&clock()).node(0).lease(short_lease(store)).build().unwrap();
        // A renewal that is under way may put the file back unawares.
        let series = r#"store_forgot_total,may_have_repeated="false""#;
        eventually("it was noticed", || {
            let _ = std::fs::remove_file(folder.path().join("shop/node-0"));
            let renewals = board.value("lease_renewals_total").unwrap();
            eventually("it renewed", || board.value("lease_renewals_total") > Some(renewals + 1.0));
            board.value(series) > Some(0.0)
        });
        assert_eq!(board.value(series), Some(1.0));
        board.shows(r#"problem,error="store_forgot""#, 1.0);
        board.logs("store_forgot", "may_have_repeated=false");
    });
}

#[test]
fn a_generator_without_a_lease_reports_only_under_a_name() {
    watching("plain", |board| {
        let clock = clock();
        drop(tiny(&clock).node(1).build().unwrap());
        assert_eq!(PROMETHEUS.render().trim(), "");

        let ids = tiny(&clock).node(1).report_as("plain").build().unwrap();
        (0..5).for_each(|_| _ = ids.next_id().unwrap());
        clock.rewind(ms(2000));
        assert_eq!(ids.try_next_id().unwrap_err().name(), "clock_behind");
        board.shows("clock_rollbacks_total", 1.0);
        drop(ids);
        let values = ["waits_total", "clock_rollbacks_total", "clock_largest_step_seconds"];
        assert_eq!(values.map(|series| board.value(series)), [1.0, 1.0, 2.0].map(Some));
        assert_eq!(board.value("lease_left_seconds"), None);
        board.logs("clock_rollback", "count=1 largest_step=2s");
        board.logs("calls_waited", "count=1");
    });
}

#[test]
fn tickets_show_what_is_in_hand_and_what_is_left() {
    watching("tickets", |board| {
        let link = FaultyStore::on(&Memory::new());
        let builder = || Tickets::builder(link.clone()).start(101).last(200).block_size(10..=10);
        let tickets = builder().build().unwrap();
        let levels = || ["tickets_in_hand", "tickets_left"].map(|series| board.value(series));
        assert_eq!(levels(), [Some(10.0), Some(100.0)]);

        // Another process's block lies between ours.
        drop(builder().report_as("other").build().unwrap());
        (0..7).for_each(|_| _ = tickets.next_id().unwrap());
        eventually("a second block came", || levels() == [Some(13.0), Some(83.0)]);
        board.shows("ticket_blocks_total", 2.0);
        board.logs("block_fetched", "size=10");

        link.set_down(true);
        assert_eq!(std::iter::from_fn(|| tickets.next_id().ok()).count(), 13);
        drop(tickets);
        assert_eq!((levels(), board.value("waits_total")), ([Some(0.0), Some(70.0)], Some(1.0)));
        board.counts(r#"ticket_fetch_failures_total,error="store_failed""#);
        board.logs("fetch_failed", r#"error="store_failed""#);
    });
}

#[test]
fn a_ticket_counter_that_was_forgotten_is_counted_once() {
    watching("tickets", |board| {
        let link = FaultyStore::on(&Memory::new());
        let tickets = Tickets::builder(link.clone()).block_size(10..=10).build().unwrap();
        link.switch_to(&Memory::new());
        (0..6).for_each(|_| _ = tickets.next_id().unwrap());
        board.shows("ticket_blocks_total", 2.0);
        assert_eq!(board.value(r#"store_forgot_total,may_have_repeated="true""#), Some(1.0));
    });
}

#[test]
fn a_name_stays_text() {
    watching(r#"a\"} 1\nb"#, |board| {
        let _ids = tiny(&clock()).node(2).report_as("a\"} 1\nb").build().unwrap();
        assert!(PROMETHEUS.render().lines().all(|line| !line.starts_with('b')));
        assert!(PROMETHEUS.render().contains(&board.0[..6]));
        assert_eq!(LOG.lock().unwrap().iter().filter(|byte| **byte == b'\n').count(), 1);
    });
}

#[test]
fn a_stores_error_is_named_by_its_kind() {
    let kinds =
        [StoreError::no_answer, StoreError::transient, StoreError::permanent, StoreError::new];
    assert_eq!(
        kinds.map(|kind| Error::from(kind("why")).name()),
        ["store_no_answer", "store_transient", "store_permanent", "store_failed"]
    );
}
