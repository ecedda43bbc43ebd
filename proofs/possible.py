"""Runs that the protocols must allow. Rules that contradict each other would allow none, and so prove anything."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from z3 import And

import direction
import lanes
import lease
import move
import sql
from induction import Expr, Protocol, Step
from lease import ONE, OTHER, expected, first_tick, until

Steps = list[Step[Any, Any]]

A_CLAIM: Steps = [lease.make_a_claim, lease.apply_a_write, lease.hear_an_answer]
A_RENEWAL: Steps = [lease.make_a_renewal, lease.apply_a_write, lease.hear_an_answer]
A_RELEASE: Steps = [lease.shut_callers_out, lease.make_a_release, lease.apply_a_write]
A_LOST_CLAIM: Steps = [lease.make_a_claim, lease.apply_a_write, lease.give_up_a_claim]
A_LATE_RENEWAL: Steps = [lease.make_a_renewal, lease.apply_a_write, lease.find_a_late_write]
TWO_TICKS: Steps = [lease.open_a_tick, lease.open_a_tick]

SETTLING: Steps = [lanes.claim, lanes.renew, lanes.renew]

A_CLOSING: Steps = [move.make_a_closing, move.apply_a_write]
AN_OPENING: Steps = [move.make_an_opening, move.apply_a_write]
A_MOVE: Steps = [*A_CLOSING, *A_CLOSING, *AN_OPENING]

A_NEW_TICK: Steps = [sql.take_the_lock, sql.set_the_counter, sql.take_the_tick, sql.open_the_gate]
A_FAST_CALL: Steps = [sql.read_the_gate, sql.count_a_slot]
A_LOCKED_CALL: Steps = [sql.take_the_lock, sql.take_one_slot]


@dataclass(frozen=True)
class Run:
    name: str
    protocol: Protocol[Any, Any]
    steps: Steps
    goal: Callable[[Any], Expr]


def is_handed_over(s: lease.State) -> Expr:
    claim, lost = s.claim[ONE], expected(s.claim[ONE])
    is_recovered = And(s.given_up[lost], first_tick(s, ONE) < until(lost), s.acknowledged[ONE] > until(claim))
    is_cut_short = And(s.opened[ONE] <= first_tick(s, OTHER), first_tick(s, OTHER) < s.acknowledged[ONE])
    return And(is_recovered, s.opened[ONE] > 0, s.closed[ONE], s.held[OTHER], is_cut_short)


def opened_one_tick(s: lease.State) -> Expr:
    return And(ONE != OTHER, s.opened[ONE] > 0, s.opened[ONE] == s.opened[OTHER])


def opened_one_tick_past_the_claim(s: lease.State) -> Expr:
    return And(opened_one_tick(s), s.opened[ONE] > until(s.claim[ONE]))


def opened_one_tick_in_two_terms(s: lease.State) -> Expr:
    return And(opened_one_tick(s), s.claim[ONE] != s.claim[OTHER])


def opened_a_tick_past_the_horizon(s: lease.State) -> Expr:
    return s.opened[ONE] > s.horizon


def went_on_without_the_store(s: lease.State) -> Expr:
    return And(s.opened[ONE] > 0, s.lent[ONE] > s.opened[ONE], s.held[OTHER], first_tick(s, OTHER) == s.lent[ONE])


def have_both_settled(s: lanes.State) -> Expr:
    both = (lanes.ONE, lanes.OTHER)
    return And(lanes.ONE != lanes.OTHER, *(And(s.settled[h], s.lowest_from[h] < s.lowest_until[h]) for h in both))


def has_ticks_in_both_stores(s: move.State) -> Expr:
    terms = [(move.ONE, move.OLD), (move.OTHER, move.NEW)]
    return And(*(And(s.begun[t], move.store_of(t) == store, s.start[t] < s.end[t]) for t, store in terms))


def gave_two_slots_of_one_tick(s: sql.State) -> Expr:
    one, other = s.slot[sql.ONE], s.slot[sql.OTHER]
    have_returned = [sql.is_at(s, call, sql.RETURNED) for call in (sql.ONE, sql.OTHER)]
    return And(*have_returned, sql.below(one, other), sql.tick(one) == sql.tick(other))


RUNS = [
    Run(
        "A lost claim is recovered, renewed, released and handed over",
        lease.PROTOCOL,
        [*A_LOST_CLAIM, *A_CLAIM, *A_LATE_RENEWAL, *A_RENEWAL, lease.open_a_tick, *A_RELEASE, *A_CLAIM],
        is_handed_over,
    ),
    Run(
        "One twin goes on past the horizon",
        lease.PROTOCOL,
        [*A_CLAIM, lease.copy_a_holder, lease.copy_a_holder, *A_RENEWAL, lease.open_a_tick],
        opened_a_tick_past_the_horizon,
    ),
    Run(
        "Twins open one tick below the horizon",
        lease.PROTOCOL,
        [*A_CLAIM, lease.copy_a_holder, *TWO_TICKS],
        opened_one_tick,
    ),
    Run(
        "Twins that are copied during a renewal open one tick past the window that they had",
        lease.PROTOCOL,
        [*A_CLAIM, lease.make_a_renewal, lease.copy_a_holder, *A_RENEWAL[1:], lease.hear_an_answer, *TWO_TICKS],
        opened_one_tick_past_the_claim,
    ),
    Run(
        "One twin's release gives a third process a tick of the other's",
        lease.PROTOCOL,
        [*A_CLAIM, lease.copy_a_holder, *A_RELEASE, *A_CLAIM, *TWO_TICKS],
        opened_one_tick_in_two_terms,
    ),
    Run(
        "A holder draws on its grace and lends more, which its release keeps from the next",
        lease.PROTOCOL,
        [*A_CLAIM, lease.draw_on_the_grace, lease.open_a_tick, lease.borrow, *A_RELEASE, *A_CLAIM],
        went_on_without_the_store,
    ),
    Run(
        "A holder settles, is forgotten in its grace, and another settles",
        lanes.PROTOCOL,
        [*SETTLING, lanes.draw_on_the_grace, lanes.lose_the_record, *SETTLING],
        have_both_settled,
    ),
    Run(
        "A node id is used in the old store, moved, and used in the new one",
        move.PROTOCOL,
        [move.begin_a_term, move.change_a_term, *A_MOVE, move.begin_a_term],
        has_ticks_in_both_stores,
    ),
    Run(
        "One of two moves goes ahead",
        direction.PROTOCOL,
        [direction.read_the_stores] * 2 + [direction.take_the_direction, direction.close_a_record],
        lambda s: s.arriving[direction.BACK],
    ),
    Run(
        "The SQL function goes on from an older one, through a cancellation and a cache",
        sql.PROTOCOL,
        [*A_LOCKED_CALL, *A_NEW_TICK[:3], sql.cancel_a_call, sql.skip_slots, *A_NEW_TICK, *A_FAST_CALL]
        + [sql.alter_the_counter, sql.cache_a_slot, sql.use_a_cached_slot],
        gave_two_slots_of_one_tick,
    ),
]
