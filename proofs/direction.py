"""Moves between two stores in opposite directions, started at once, with any number of movers and steps.

A mover that closed records as "arriving" in each store would leave neither able to go on. So before its first write it
records its direction, by a swap on one record that both directions share.
"""

from dataclasses import dataclass, replace

import z3
from z3 import And, Implies, Not, Or

from induction import Expr, Outcome, Protocol, Step, each, put

MOVER = z3.DeclareSort("Mover")
DIRECTION, (UNSET, THERE, BACK) = z3.EnumSort("Direction", ["unset", "there", "back"])
direction_of = z3.Function("direction_of", MOVER, DIRECTION)


@dataclass(frozen=True)
class State:
    record: Expr
    # For each mover.
    has_read: Expr
    read: Expr
    may_close: Expr
    # For each direction, whether its new store has a record that is closed as "arriving".
    arriving: Expr


FIRST = State(UNSET, z3.K(MOVER, False), z3.K(MOVER, UNSET), z3.K(MOVER, False), z3.K(DIRECTION, False))


@dataclass(frozen=True)
class Choice:
    mover: Expr


def read_the_stores(s: State, it: Choice) -> Outcome[State]:
    """`NamespaceMove::plan`."""
    return {"has a direction": direction_of(it.mover) != UNSET}, put(s, it.mover, has_read=True, read=s.record)


def take_the_direction(s: State, it: Choice) -> Outcome[State]:
    """`NamespaceMove::take_direction`."""
    m = it.mover
    rules = {
        "has read": s.has_read[m],
        "no opposite move has begun": Or(s.read[m] == UNSET, s.read[m] == direction_of(m)),
        "the direction is swapped": s.record == s.read[m],
    }
    return rules, put(replace(s, record=direction_of(m)), m, may_close=True)


def close_a_record(s: State, it: Choice) -> Outcome[State]:
    """`NamespaceMove::keep_newcomers_out`, and all that follows."""
    rules = {"has taken the direction": s.may_close[it.mover]}
    return rules, put(s, direction_of(it.mover), arriving=True)


def wait_for_each_other(s: State) -> Expr:
    return And(s.arriving[THERE], s.arriving[BACK])


def invariant(s: State) -> dict[str, Expr]:
    m = z3.Const("m", MOVER)
    return {
        "a mover has a direction": each([m], s.has_read[m], direction_of(m) != UNSET),
        "who may close has the recorded one": each([m], s.may_close[m], s.record == direction_of(m), s.record != UNSET),
        "records arrive only in that": And(
            Not(s.arriving[UNSET]), *(Implies(s.arriving[it], s.record == it) for it in (THERE, BACK))
        ),
    }


def details(step: Step[State, Choice], s: State, it: Choice) -> dict[str, Expr]:
    return {"mover": it.mover, "direction": direction_of(it.mover)}


PROTOCOL = Protocol(
    statement="Of two opposite moves, at most one closes a record.",
    first=FIRST,
    choice=Choice(z3.Const("mover", MOVER)),
    steps=[read_the_stores, take_the_direction, close_a_record],
    invariant=invariant,
    faults=[wait_for_each_other],
    details=details,
)
