//! The metrics. Dashboards and alerts rely on their names and labels, so those never change.

use super::Reporter;

pub(super) struct Metric {
    /// A counter's name ends in `_total`. Any other is a gauge's.
    name: &'static str,
    /// The label that it has besides `generator`.
    label: Option<&'static str>,
    help: &'static str,
}

macro_rules! metrics {
    ($($constant:ident = $name:literal $([$label:literal])?, $help:literal;)*) => {
        $(pub(super) const $constant: Metric = Metric {
            name: $name,
            label: [$(Some($label),)? None][0],
            help: $help,
        };)*
    };
}

metrics! {
    PROBLEM = "rimeid_problem" ["error"], "1 while this is what is wrong, and 0 afterwards.";
    WAITS = "rimeid_waits_total", "Calls that had to wait.";
    STORE_FORGOT = "rimeid_store_forgot_total" ["may_have_repeated"],
        "Times the store was found to have lost an acknowledged write.";
    TWINS = "rimeid_twins_total", "Times a copy of this process was found to hold its lease.";
    STORE = "rimeid_store_info" ["fingerprint"], "1 for the fingerprint of each namespace in use.";
    NODE = "rimeid_node_id", "The node id, or the first of several.";
    ROLLBACKS = "rimeid_clock_rollbacks_total", "Times the clock fell behind the last ID.";
    LARGEST_STEP = "rimeid_clock_largest_step_seconds",
        "The farthest the clock has been behind the last ID.";
    LEASE_LEFT = "rimeid_lease_left_seconds", "How long IDs go on without a renewal.";
    RENEWALS = "rimeid_lease_renewals_total", "Renewals that succeeded.";
    RENEWAL_FAILURES = "rimeid_lease_renewal_failures_total" ["error"], "Renewals that failed.";
    NODE_CHANGES = "rimeid_node_changes_total", "Lost or borrowed node ids that were replaced.";
    IN_HAND = "rimeid_tickets_in_hand", "Tickets that can be issued without the store.";
    TICKETS_LEFT = "rimeid_tickets_left", "Tickets in hand, and those that nobody has reserved.";
    BLOCKS = "rimeid_ticket_blocks_total", "Blocks of tickets that were reserved.";
    FETCH_FAILURES = "rimeid_ticket_fetch_failures_total" ["error"],
        "Tries to reserve a block that failed.";
}

/// Each use looks the metric up and describes it anew, so a recorder may be installed at any time.
impl Reporter {
    /// Adds to a counter. `value` is that of its label.
    pub(super) fn add(&self, metric: &Metric, value: Option<&str>, count: u64) {
        #[cfg(feature = "metrics")]
        if let Some(labels) = self.labels(metric, value) {
            metrics::describe_counter!(metric.name, metric.help);
            metrics::counter!(target: "rimeid", metric.name, labels).increment(count);
        }
    }

    /// Sets a gauge. `value` is that of its label.
    pub(super) fn set(&self, metric: &Metric, value: Option<&str>, level: f64) {
        #[cfg(feature = "metrics")]
        if let Some(labels) = self.labels(metric, value) {
            metrics::describe_gauge!(metric.name, metric.help);
            metrics::gauge!(target: "rimeid", metric.name, labels).set(level);
        }
    }

    #[cfg(feature = "metrics")]
    fn labels(&self, metric: &Metric, value: Option<&str>) -> Option<Vec<metrics::Label>> {
        let mut labels = vec![metrics::Label::new("generator", self.name.clone()?)];
        labels.extend(
            metric.label.zip(value).map(|(key, value)| metrics::Label::new(key, value.to_owned())),
        );
        Some(labels)
    }
}
