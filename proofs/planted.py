"""Mistakes that the proofs must catch, which shows that they can fail."""

from dataclasses import dataclass
from typing import Any

import direction
import lanes
import lease
import move
import sql
from induction import Protocol
from lease import (
    apply_a_write,
    copy_a_holder,
    find_a_late_write,
    give_up_a_claim,
    hear_an_answer,
    make_a_claim,
    make_a_release,
    make_a_renewal,
)
from move import begin_a_term, change_a_term
from possible import (
    A_CLAIM,
    A_CLOSING,
    A_FAST_CALL,
    A_LOCKED_CALL,
    A_MOVE,
    A_NEW_TICK,
    A_RELEASE,
    A_RENEWAL,
    AN_OPENING,
    SETTLING,
    Steps,
)
from shipped import SECONDS, Edit


@dataclass(frozen=True)
class CodeBug:
    name: str
    theorem: str
    edit: Edit | None
    # What the failure must say.
    saying: str = "with the inputs"
    case: int = 1
    seconds: float = SECONDS


WORD = "src/engine/word.rs"
CODE_BUGS = [
    CodeBug(
        "A full tick spills into the next",
        "taking",
        Edit(WORD, "self.capacity.saturating_sub(number);", "(self.capacity + 1).saturating_sub(number);"),
    ),
    CodeBug(
        "A tick starts at 0, wherever the word is",
        "taking",
        Edit(WORD, "Some(taken) => taken.max(floor)", "Some(_) => floor"),
    ),
    CodeBug(
        "The floor is forgotten after a full tick",
        "taking",
        Edit(WORD, "taken.max(floor)", "taken"),
    ),
    CodeBug(
        "The tick just past the window is used",
        "taking",
        Edit("src/engine/shard.rs", "fetch_max(window.end,", "fetch_max(window.end + 1,"),
    ),
    CodeBug("The slow path asks for a full tick for ever", "deciding", Edit("src/engine/decide.rs", "tick += 1;", "")),
    CodeBug(
        "A word must count past 64 bits",
        "limit",
        Edit("src/engine/sharding.rs", "tick_count() - u64::from(no_room)", "tick_count()"),
    ),
    CodeBug(
        "Shards overlap",
        "distinct_ids",
        Edit("src/engine/sharding.rs", ".shift() + self.bits)", ".shift())"),
    ),
    CodeBug(
        "A field is read with a bit of its neighbour",
        "decoding",
        Edit("src/value/field.rs", "raw >> self.shift & self.max()", "raw >> self.shift & (self.max() << 1 | 1)"),
    ),
    CodeBug(
        "The prover meets an instruction that it does not know",
        "taking",
        Edit(WORD, "left.min(want.most)", "(left as f64).min(want.most as f64) as u64"),
        saying="unknown instruction",
    ),
    CodeBug(
        "A theorem assumes what cannot be",
        "taking",
        Edit("proofs/code/calls.rs", "assume(want.is_some());", "assume(want.is_some() && word >> bits > end);"),
        saying="contradict",
    ),
    CodeBug("The solver runs out of time", "deciding", None, saying="gave up", seconds=0.001),
]


@dataclass(frozen=True)
class ProtocolBug:
    name: str
    # The rule of the model that is left out, and steps that then break the theorem.
    dropped: str
    steps: Steps
    protocol: Protocol[Any, Any] = lease.PROTOCOL


PROTOCOL_BUGS = [
    ProtocolBug("A window is used before it is recorded", "was applied", [make_a_claim, hear_an_answer] * 2),
    ProtocolBug("A swap is a read and then a write", "the swap compares", A_CLAIM * 2),
    ProtocolBug("A claim starts at its own clock's time", "starts after the old term", A_CLAIM * 2),
    ProtocolBug(
        "A window is given back before callers are shut out",
        "callers are shut out",
        [*A_CLAIM, make_a_release, apply_a_write, *A_CLAIM],
    ),
    ProtocolBug(
        "A claim that was given up is used after all",
        "was not given up",
        [make_a_claim, give_up_a_claim, apply_a_write, hear_an_answer, *A_CLAIM],
    ),
    ProtocolBug(
        "A renewal lowers a write whose answer was lost",
        "lowers no write",
        [*A_CLAIM, make_a_renewal, apply_a_write, find_a_late_write]
        + [make_a_renewal, hear_an_answer, apply_a_write, *A_CLAIM],
    ),
    ProtocolBug(
        "A holder takes any later record with its token for its own",
        "is the holder's own write",
        [*A_CLAIM, copy_a_holder, *A_RENEWAL, find_a_late_write, *A_RENEWAL],
    ),
    ProtocolBug(
        "A holder that has found a twin releases the twin's record",
        "is the holder's own write",
        [*A_CLAIM, copy_a_holder, *A_RENEWAL, find_a_late_write, *A_RELEASE, *A_CLAIM],
    ),
    ProtocolBug(
        "Two copies can make the same write",
        "has a new stamp",
        [*A_CLAIM, copy_a_holder, make_a_renewal, *A_RENEWAL, hear_an_answer],
    ),
    ProtocolBug(
        "A holder draws on more grace than it has",
        "the grace was acknowledged",
        [*A_CLAIM, lease.draw_on_the_grace, *A_CLAIM],
    ),
    ProtocolBug(
        "A borrower goes beyond the reservation", "the loan was acknowledged", [*A_CLAIM, lease.borrow, *A_CLAIM]
    ),
    ProtocolBug(
        "A release gives back what was lent", "keeps what was lent", [*A_CLAIM, lease.borrow, *A_RELEASE, *A_CLAIM]
    ),
    ProtocolBug(
        "A note outlives the release", "the note is not withdrawn", [*A_CLAIM, *A_RELEASE, lease.borrow, *A_CLAIM]
    ),
    ProtocolBug(
        "A new holder starts in the lowest lane",
        "starts in an upper lane",
        [*SETTLING, lanes.lose_the_record, lanes.claim],
        lanes.PROTOCOL,
    ),
    ProtocolBug(
        "A holder stays in the lowest lane in its grace",
        "leaves the lowest lane",
        [*SETTLING, lanes.draw_on_the_grace, lanes.lose_the_record, *SETTLING],
        lanes.PROTOCOL,
    ),
    ProtocolBug(
        "A holder is still settled after its window has run out",
        "its window has not run out",
        [*SETTLING, lanes.lose_the_record, *SETTLING, lanes.renew],
        lanes.PROTOCOL,
    ),
    ProtocolBug(
        "A holder settles although its record was lost",
        "its record is unbroken, or it has settled",
        [lanes.claim, lanes.lose_the_record, lanes.claim, *[lanes.renew] * 4],
        lanes.PROTOCOL,
    ),
    ProtocolBug(
        "A move opens the new record from a read of the old, without closing it",
        "the old record was closed",
        [*A_CLOSING, *AN_OPENING, begin_a_term, begin_a_term],
        move.PROTOCOL,
    ),
    ProtocolBug(
        "A move that is run again forgets what the new store has leased",
        "keeps the new store's end",
        [*A_MOVE, begin_a_term, *A_CLOSING, *AN_OPENING, begin_a_term],
        move.PROTOCOL,
    ),
    ProtocolBug(
        "A holder writes its record back over a closed one",
        "the record is still the holder's",
        [begin_a_term, *A_MOVE, begin_a_term, change_a_term],
        move.PROTOCOL,
    ),
    ProtocolBug(
        "Two opposite moves each write their direction after a read",
        "the direction is swapped",
        [direction.read_the_stores] * 2 + [direction.take_the_direction, direction.close_a_record] * 2,
        direction.PROTOCOL,
    ),
    ProtocolBug(
        "The SQL function changes the word without the lock",
        "the lock is free",
        [sql.take_the_lock, *A_LOCKED_CALL, sql.take_one_slot],
        sql.PROTOCOL,
    ),
    ProtocolBug("It starts a tick at 0, wherever the word is", "lies above the word", A_NEW_TICK * 2, sql.PROTOCOL),
    ProtocolBug(
        "It uses what it counts beyond a full tick",
        "lies in the gate's tick",
        [*A_NEW_TICK, *A_FAST_CALL, *A_NEW_TICK],
        sql.PROTOCOL,
    ),
    ProtocolBug(
        "It counts before it reads the gate",
        "only a cache counts before the gate is read",
        [sql.cache_a_slot, *A_NEW_TICK, sql.use_a_cached_slot],
        sql.PROTOCOL,
    ),
    ProtocolBug(
        "It gives a whole tick to a counter with a cache",
        "the counter has no cache",
        [sql.cache_a_slot, *A_NEW_TICK, sql.use_a_cached_slot],
        sql.PROTOCOL,
    ),
    ProtocolBug(
        "It opens the gate before it sets the counter",
        "has set the counter",
        [sql.take_the_lock, sql.take_the_tick, sql.open_the_gate, *A_FAST_CALL],
        sql.PROTOCOL,
    ),
    ProtocolBug(
        "It opens the gate before it raises the word",
        "has taken the tick",
        [sql.take_the_lock, sql.set_the_counter, sql.open_the_gate, *A_LOCKED_CALL],
        sql.PROTOCOL,
    ),
]
