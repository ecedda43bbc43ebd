//! The mistakes.

pub struct Bug {
    pub name: &'static str,
    /// A file in `src`, the text that is there, and what takes its place.
    pub edits: &'static [(&'static str, &'static str, &'static str)],
    pub caught_by: &'static str,
    /// Words of the failure's message.
    pub saying: &'static str,
}

const CAS: &str = "if self.0.compare_exchange_weak(word, slots.end, Acquire, Relaxed).is_ok() {";
const DUPLICATE: &str = "a duplicate";
const CLOSING: &str = "models::leases::closed_and_taken_over";
const NEW_EXPIRY: &str = "models::clocks::a_new_expiry_does_not_vouch_for_an_old_offset";
const NEW_LIMIT: &str = "models::leases::a_new_limit_comes_with_the_words_move";
const NEW_SHARD: &str = "models::leases::a_new_shard_is_whole_when_a_caller_finds_it";
const NEW_GAP: &str = "models::tickets::a_new_gap_comes_with_the_word_that_called_for_it";
const LAST_BLOCK: &str = "models::tickets::the_end_comes_with_the_last_block";
const SUPPLY: &str = "models::tickets::a_caller_beside_a_supply";
const SHARD_COUNT: &str = "models::registry::a_new_shard_count_starts_after_the_old_one";
const OLD_TIME: &str = "a time from before the step";
const FORGETTING: &str = "tests::simulation::with_a_quarantine_a_store_that_forgets_repeats_no_id";
const OUTAGES: &str = "tests::simulation::grace_and_borrowing_repeat_no_id";
const LANES: &str =
    "tests::simulation::in_lanes_a_store_that_forgets_repeats_no_id_of_a_settled_holder";
const LOAN: &str = "models::machine::a_borrower_beside_a_release";
const TWINS_AND_MOVES: &str = "tests::simulation::twins_share_only_the_window_they_were_copied_with_and_a_move_repeats_nothing";

pub const BUGS: &[Bug] = &[
    Bug {
        name: "A load and then a store, in place of the CAS",
        edits: &[("engine/word.rs", CAS, "self.0.store(slots.end, Relaxed); if true {")],
        caught_by: "models::word::three_race_within_a_tick",
        saying: DUPLICATE,
    },
    Bug {
        name: "Tick and sequence in two atomics",
        edits: &[
            ("engine/word.rs", "struct Word(AtomicU64)", "struct Word(AtomicU64, AtomicU64)"),
            ("engine/word.rs", "AtomicU64::new(0))", "AtomicU64::new(0), AtomicU64::new(0))"),
            ("engine/word.rs", "#[repr(transparent)]", ""),
            (
                "engine/word.rs",
                "self.0.load(Relaxed)",
                "self.1.load(Relaxed) * 4 + self.0.load(Relaxed)",
            ),
            (
                "engine/word.rs",
                CAS,
                "if self.0.compare_exchange(word % 4, slots.end % 4, Relaxed, Relaxed).is_ok() {
                    self.1.store(slots.end / 4, Relaxed);",
            ),
        ],
        caught_by: "models::word::two_race_to_open_a_tick",
        saying: DUPLICATE,
    },
    Bug {
        name: "The sequence is reset before the check for a rollback",
        edits: &[
            ("engine/word.rs", "struct Word(", "struct Word(pub(crate) "),
            (
                "engine/slow.rs",
                "let decision = decide(",
                "let sequence = self.rules.sequence;
                if seen.now.ticks_begun != sequence.ticks_used(seen.word) {
                    shard.line.word.0.store(sequence.first_slot(sequence.tick(seen.word)), Relaxed);
                }
                let decision = decide(",
            ),
        ],
        caught_by: "models::policies::a_dip_of_the_clock_leaves_the_sequence_alone",
        saying: DUPLICATE,
    },
    Bug {
        name: "The sequence spills into the node's bits",
        edits: &[("engine/word.rs", "self.capacity.saturating_sub(number);", "want.most;")],
        caught_by: "models::shards::shards_by_node_id",
        saying: DUPLICATE,
    },
    Bug {
        name: "Shards overlap",
        edits: &[("engine/sharding.rs", ".shift() + self.bits)", ".shift())")],
        caught_by: "models::shards::shards_of_one_sequence",
        saying: DUPLICATE,
    },
    Bug {
        name: "A shard does not note its tick for the others",
        edits: &[("engine/mod.rs", "if tick > last {", "if false {")],
        caught_by: "models::order::a_later_call_on_another_shard_gets_no_earlier_tick",
        saying: "out of order",
    },
    Bug {
        name: "A shard does not look at the others' ticks",
        edits: &[("engine/mod.rs", "(tick >= last).then", "(last < u64::MAX).then")],
        caught_by: "models::order::a_later_call_on_another_shard_gets_no_earlier_tick",
        saying: "out of order",
    },
    Bug {
        name: "The slow path reads the clock before the word",
        edits: &[
            ("engine/slow.rs", "(shard.timer.read(&self.source, &shard.line.ruler))", "(now)"),
            ("engine/slow.rs", "let seen = ", "let now = self.source.wall.now(); let seen = "),
        ],
        caught_by: "models::word::a_stale_reading_on_the_slow_path_is_no_rollback",
        saying: "a false rollback",
    },
    Bug {
        name: "The limit is not looked at after the CAS",
        edits: &[("engine/shard.rs", "?;\n        if tick >= self.limit() {", "?; if false {")],
        caught_by: CLOSING,
        saying: DUPLICATE,
    },
    Bug {
        name: "A closer reads the word with a plain load",
        edits: &[("engine/shard.rs", "word.publish()", "word.peek()")],
        caught_by: CLOSING,
        saying: DUPLICATE,
    },
    Bug {
        name: "The limit is not looked at before the CAS",
        edits: &[("engine/shard.rs", ");\n        if tick >= self.limit() {", "); if false {")],
        caught_by: "models::leases::lost_and_taken_back",
        saying: DUPLICATE,
    },
    Bug {
        name: "A handle does not look at the limit",
        edits: &[("generator/handle.rs", " || tick >= shard.limit()", "")],
        caught_by: "models::clocks::a_handle_on_the_coarse_clock_stops_at_its_blocks_end_and_at_close",
        saying: "an ID after close",
    },
    Bug {
        name: "The offset is loaded before the expiry",
        edits: &[
            (
                "engine/clock/timer.rs",
                "now.wrapping_add(self.offset.load(Relaxed))",
                "now.wrapping_add(old)",
            ),
            (
                "engine/clock/timer.rs",
                "let left = self.",
                "let old = self.offset.load(Relaxed); let left = self.",
            ),
        ],
        caught_by: NEW_EXPIRY,
        saying: OLD_TIME,
    },
    Bug {
        name: "The counter is not scaled slow",
        edits: &[("engine/clock/scale.rs", "(scale - scale / TOLERANCE,", "(scale,")],
        caught_by: "tests::clocks::the_anchored_clock_is_under_a_tick_behind_and_never_ahead",
        saying: "ahead",
    },
    Bug {
        name: "A pause between the two readings goes unnoticed",
        edits: &[("engine/clock/timer.rs", "< tick / 32;", "< u64::MAX;")],
        caught_by: "tests::clocks::a_pause_on_either_side_of_a_reading_leaves_no_anchor",
        saying: "assertion failed",
    },
    Bug {
        name: "A handle runs past the end of its block",
        edits: &[("generator/handle.rs", "at == last || ", "")],
        caught_by: "models::clocks::a_handle_on_the_coarse_clock_stops_at_its_blocks_end_and_at_close",
        saying: DUPLICATE,
    },
    Bug {
        name: "A new shard count does not start after the old one",
        edits: &[("engine/registry.rs", "|_| old_count != count", "|_| false")],
        caught_by: SHARD_COUNT,
        saying: DUPLICATE,
    },
    Bug {
        name: "A window is used before it is recorded",
        edits: &[(
            "fleet/lease/keeper.rs",
            "let results = claimer.records.swap_each(",
            "changes.iter().for_each(|(_, term, new, _)| term.node.grant(term.from..new.until()));
            let results = claimer.records.swap_each(",
        )],
        caught_by: "models::leases::lost_and_replaced",
        saying: DUPLICATE,
    },
    Bug {
        name: "A window is given back before callers are shut out",
        edits: &[
            (
                "fleet/lease/keeper.rs",
                "self.holdings.iter().filter_map(Holding::node).for_each(|node| node.shut());",
                "",
            ),
            ("fleet/lease/term.rs", "self.node.shut();", ""),
        ],
        caught_by: CLOSING,
        saying: DUPLICATE,
    },
    Bug {
        name: "The window's end is not checked",
        edits: &[("engine/shard.rs", "fetch_max(window.end,", "fetch_max(1 << 40,")],
        caught_by: "tests::simulation::no_fault_repeats_an_id_and_progress_returns",
        saying: "two terms share a tick",
    },
    Bug {
        name: "The window's start is not checked",
        edits: &[("engine/shard.rs", "first_slot(window.start)", "first_slot(0)")],
        caught_by: "models::leases::lost_and_taken_back",
        saying: DUPLICATE,
    },
    Bug {
        name: "A holder whose window ran out serves no new quarantine",
        edits: &[(
            "fleet/lease/quarantine.rs",
            "Served(first_tick) if !ran_out",
            "Served(first_tick)",
        )],
        caught_by: "tests::keeper::findings::a_quarantine_starts_again_only_if_the_window_ran_out",
        saying: "assertion",
    },
    Bug {
        name: "A quarantine goes on after its record was lost",
        edits: &[(
            "fleet/lease/keeper.rs",
            "term.quarantine = term.quarantine.after_a_break();",
            "",
        )],
        caught_by: FORGETTING,
        saying: "two terms share a tick",
    },
    Bug {
        name: "Any later record with a holder's token is taken for its own",
        edits: &[(
            "fleet/lease/term.rs",
            "if found == ours || self.unanswered.contains(found) {",
            "if found.token() == ours.token() && (found.term, found.until()) >= (ours.term, ours.until()) {",
        )],
        caught_by: TWINS_AND_MOVES,
        saying: "two terms share a tick",
    },
    Bug {
        name: "A holder draws on more grace than the store has acknowledged",
        edits: &[("fleet/lease/grace.rs", "let end = end.min(term.acknowledged.until());", "")],
        caught_by: OUTAGES,
        saying: "two terms share a tick",
    },
    Bug {
        name: "A release gives back what was borrowed",
        edits: &[(
            "fleet/lease/term.rs",
            "note.withdraw().min(self.acknowledged.until())",
            "note.withdraw().min(0)",
        )],
        caught_by: OUTAGES,
        saying: "two terms share a tick",
    },
    Bug {
        name: "A new holder starts its ticks at 0",
        edits: &[("fleet/lease/lane.rs", "Lane::New if self.are_needed", "Lane::New if false")],
        caught_by: LANES,
        saying: "two terms share a tick",
    },
    Bug {
        name: "A holder in its grace starts its ticks at 0",
        edits: &[("fleet/lease/lane.rs", "Lane::Grace if self.are_needed", "Lane::Grace if false")],
        caught_by: LANES,
        saying: "two terms share a tick",
    },
    Bug {
        name: "A move forgets where a node id ended",
        edits: &[(
            "fleet/mover/nodes.rs",
            "end(closure).max(old_end)",
            "end(closure).min(old_end)",
        )],
        caught_by: TWINS_AND_MOVES,
        saying: "two terms share a tick",
    },
    Bug {
        name: "The ticker is not woken",
        edits: &[(
            "engine/coarse.rs",
            "fn wake(&self) {",
            "fn wake(&self) { if !self.stopped.load(Relaxed) { return; }",
        )],
        caught_by: "models::clocks::a_handle_on_the_coarse_clock_lets_go_of_an_old_tick",
        saying: "exceeded maximum number of branches",
    },
    Bug {
        name: "A ticket block's end is published before the gap in front of it",
        edits: &[(
            "fleet/ticket/dispenser.rs",
            "self.gap_start.store(old_end, Release);",
            "self.end.store(block.end, Release); self.gap_start.store(old_end, Release);",
        )],
        caught_by: SUPPLY,
        saying: "not ours",
    },
    Bug {
        name: "A call for a ticket gives up on a stale end",
        edits: &[("fleet/ticket/dispenser.rs", "fetch_add(0, AcqRel)", "load(Acquire)")],
        caught_by: SUPPLY,
        saying: "- - | 2",
    },
];

/// The bug of writing `Relaxed` for the ordering that follows a text.
macro_rules! weaker {
    ($name:literal, $file:literal, $text:literal $ordering:ident, $caught_by:expr, $saying:expr) => {
        Bug {
            name: concat!("Relaxed for ", $name),
            edits: &[(
                $file,
                concat!($text, stringify!($ordering)),
                concat!($text, "std::sync::atomic::Ordering::Relaxed"),
            )],
            caught_by: $caught_by,
            saying: $saying,
        }
    };
}

/// Every ordering of an atomic that an ID or a ticket goes through, unless it is `Relaxed` already.
#[rustfmt::skip]
pub const WEAKER_ORDERINGS: &[Bug] = &[
    weaker!("the CAS", "engine/word.rs", "slots.end, " Acquire, CLOSING, DUPLICATE),
    weaker!("a closer's read of the word", "engine/word.rs", "fetch_add(0, " Release, CLOSING, DUPLICATE),
    weaker!("a caller's load of the limit", "engine/shard.rs", "limit.load(" Acquire, NEW_LIMIT, "ticks are open"),
    weaker!("raising the limit", "engine/shard.rs", "window.end, " Release, NEW_LIMIT, "ticks are open"),
    weaker!("lowering the limit", "engine/shard.rs", "swap(0, " Release, "models::leases::closed_under_a_caller", "the wrong reason"),
    weaker!("storing an anchor's expiry", "engine/clock/timer.rs", "- 1)), " Release, NEW_EXPIRY, OLD_TIME),
    weaker!("loading an anchor's expiry", "engine/clock/timer.rs", "expires.load(" Acquire, NEW_EXPIRY, OLD_TIME),
    weaker!("putting a shard in the table", "engine/table.rs", "place.store(ptr::from_ref(shard).cast_mut(), " Release, "models::leases::lost_and_replaced", "Causality violation"),
    weaker!("finding a shard in the table", "engine/table.rs", "[index].load(" Acquire, "models::leases::lost_and_replaced", "Causality violation"),
    weaker!("copying a shard's pointer", "engine/view.rs", "first.store(first, " Release, NEW_SHARD, "Causality violation"),
    weaker!("loading that copy", "engine/view.rs", "shard = self.first.load(" Acquire, NEW_SHARD, "Causality violation"),
    weaker!("counting a node id's users", "engine/registry.rs", "members.load(" Acquire, SHARD_COUNT, DUPLICATE),
    weaker!("leaving the registry", "engine/registry.rs", "fetch_sub(1, " Release, SHARD_COUNT, DUPLICATE),
    weaker!("drawing on a note", "fleet/lease/loan.rs", "fetch_max(end, " Acquire, LOAN, "were given back"),
    weaker!("withdrawing a note", "fleet/lease/loan.rs", "fetch_add(0, " Release, LOAN, "were given back"),
    weaker!("storing a ticket block's end", "fleet/ticket/dispenser.rs", "swap(block.end, " AcqRel, SUPPLY, "not ours"),
    weaker!("loading a ticket block's end", "fleet/ticket/dispenser.rs", "self.end.load(" Acquire, SUPPLY, "not ours"),
    weaker!("asking for the latest end", "fleet/ticket/dispenser.rs", "fetch_add(0, " AcqRel, SUPPLY, "not ours"),
    weaker!("storing a gap's start", "fleet/ticket/dispenser.rs", "store(old_end, " Release, NEW_GAP, "from the future"),
    weaker!("storing a gap's end", "fleet/ticket/dispenser.rs", "store(block.start, " Release, NEW_GAP, "from the future"),
    weaker!("loading a gap's start", "fleet/ticket/dispenser.rs", "gap_start.load(" Acquire, NEW_GAP, "from the future"),
    weaker!("loading a gap's end", "fleet/ticket/dispenser.rs", "gap_end.load(" Acquire, NEW_GAP, "from the future"),
    weaker!("saying that tickets have ended", "fleet/ticket/dispenser.rs", "store(true, " Release, LAST_BLOCK, "tickets in hand"),
    weaker!("asking whether they have", "fleet/ticket/dispenser.rs", "ended.load(" Acquire, LAST_BLOCK, "tickets in hand"),
];
