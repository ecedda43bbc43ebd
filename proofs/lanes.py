"""The lanes of one node id, in a store that may lose any write, with any number of holders and steps.

The clocks agree: no reading is more than `SKEW` below an earlier one. A holder whose window has run out, or whose
record was lost before it settled, goes on as a new holder. The quarantine is the same protocol with the upper lanes
forbidden, so this is its proof too.

A write and its answer are one step here, and any holder may replace any record. The simulation adds late writes.
"""

from dataclasses import dataclass, replace

import z3
from z3 import And, If, Not, Or

from induction import Expr, Outcome, Protocol, Step, each, larger, put

HOLDER = z3.DeclareSort("LanesHolder")
NOBODY = z3.Const("nobody", HOLDER)
WINDOW, SKEW = z3.Ints("window skew")
QUARANTINE = WINDOW + 2 * SKEW


@dataclass(frozen=True)
class State:
    # The highest reading of any clock, and whose write the store holds.
    latest: Expr
    writer: Expr
    # For each holder: its clock at the claim, and the end of its window.
    exists: Expr
    since: Expr
    end: Expr
    # For each holder: whether it has had a floor of 0, and for which ticks.
    settled: Expr
    lowest_from: Expr
    lowest_until: Expr


NONE, ZERO = z3.K(HOLDER, False), z3.K(HOLDER, 0)
FIRST = State(z3.IntVal(0), NOBODY, NONE, ZERO, ZERO, NONE, ZERO, ZERO)


@dataclass(frozen=True)
class Choice:
    holder: Expr
    clock: Expr
    floor: Expr


def write(s: State, it: Choice, rules: dict[str, Expr]) -> Outcome[State]:
    h = it.holder
    after = put(replace(s, latest=larger(s.latest, it.clock), writer=h), h, end=larger(s.end[h], it.clock + WINDOW))
    agree = And(WINDOW > 0, SKEW >= 0, it.clock >= 0, it.clock >= s.latest - SKEW)
    return rules | {"the clocks agree": agree}, after


def enter_a_lane(s: State, it: Choice, first_tick: Expr, until: Expr) -> State:
    h, is_lowest = it.holder, it.floor == 0
    first = If(s.settled[h], s.lowest_from[h], first_tick)
    until = If(is_lowest, until, s.lowest_until[h])
    return put(s, h, settled=Or(s.settled[h], is_lowest), lowest_from=first, lowest_until=until)


def claim(s: State, it: Choice) -> Outcome[State]:
    """`Claimer::claim`."""
    h = it.holder
    rules = {"is new": And(Not(s.exists[h]), h != NOBODY), "starts in an upper lane": it.floor > 0}
    rules, after = write(put(s, h, exists=True, since=it.clock), it, rules)
    return rules, enter_a_lane(after, it, it.clock, after.end[h])


def renew(s: State, it: Choice) -> Outcome[State]:
    """`Term::acknowledge`, with `Quarantine::after`."""
    h = it.holder
    rules = {
        "is a holder": s.exists[h],
        "its window has not run out": it.clock < s.end[h],
        "its record is unbroken, or it has settled": Or(s.writer == h, s.settled[h]),
        "settles only after a quarantine's length": Or(it.floor > 0, s.settled[h], it.clock >= s.since[h] + QUARANTINE),
    }
    rules, after = write(s, it, rules)
    return rules, enter_a_lane(after, it, s.since[h] + QUARANTINE, after.end[h])


def draw_on_the_grace(s: State, it: Choice) -> Outcome[State]:
    """`Keeper::draw`, and `Loan::draw`. Either may reach any tick."""
    rules = {"is a holder": s.exists[it.holder], "leaves the lowest lane": it.floor > 0}
    return rules, enter_a_lane(s, it, s.end[it.holder], it.clock)


def lose_the_record(s: State, it: Choice) -> Outcome[State]:
    """A wipe, a failover or a restore. What is there instead is no holder's last write."""
    return {}, replace(s, writer=NOBODY)


ONE, OTHER = z3.Consts("one_holder other_holder", HOLDER)


def share_a_tick_of_the_lowest_lane(s: State) -> Expr:
    tick = z3.Int("shared")
    have_it = [And(s.settled[h], s.lowest_from[h] <= tick, tick < s.lowest_until[h]) for h in (ONE, OTHER)]
    return And(ONE != OTHER, *have_it)


def invariant(s: State) -> dict[str, Expr]:
    h, g = z3.Consts("h g", HOLDER)

    def is_over_before(old: Expr, new: Expr) -> Expr:
        """No clock can still read a time in the old one's window."""
        return And(s.end[old] + SKEW <= s.lowest_from[new], s.lowest_from[new] <= s.latest)

    return {
        "nobody is no holder": And(Not(s.exists[NOBODY]), s.latest >= 0),
        "a holder starts with nothing": each([h], Not(s.exists[h]), Not(s.settled[h]), s.end[h] == 0),
        "no window reaches farther than a window": each(
            [h], s.exists[h], s.end[h] <= s.latest + WINDOW, WINDOW > 0, SKEW >= 0
        ),
        "the lowest lane ends with the window": each([h], s.settled[h], s.lowest_until[h] <= s.end[h]),
        "nobody else has written since an unbroken claim": each(
            [h, g],
            And(s.writer == h, s.exists[h], Not(s.settled[h]), s.exists[g], g != h),
            s.end[g] <= s.since[h] + SKEW + WINDOW,
        ),
        "of two that have settled, one was over first": each(
            [h, g], And(s.settled[h], s.settled[g], g != h), Or(is_over_before(g, h), is_over_before(h, g))
        ),
    }


def details(step: Step[State, Choice], s: State, it: Choice) -> dict[str, Expr]:
    if step is lose_the_record:
        return {"window": WINDOW, "skew": SKEW}
    return {"holder": it.holder, "clock": it.clock, "floor": it.floor}


PROTOCOL = Protocol(
    statement="Whatever the store loses, no two holders of a node id have one tick in the lowest lane.",
    first=FIRST,
    choice=Choice(z3.Const("holder", HOLDER), z3.Int("clock"), z3.Int("floor")),
    steps=[claim, renew, draw_on_the_grace, lose_the_record],
    invariant=invariant,
    faults=[share_a_tick_of_the_lowest_lane],
    details=details,
)
