"""`next_id()` in PostgreSQL, with any number of calls and steps, and any width of the sequence field.

Each step is one operation on a sequence, as in `cli/commands/sql/templates/functions.sql`. The clock
does not appear: a call may ask for any tick. A call that waits for ever is one that takes no more steps.
"""

from dataclasses import dataclass, replace

import z3
from z3 import And, Implies, Not, Or

from induction import Expr, Outcome, Protocol, Step, each, put

CALL = z3.DeclareSort("Call")
SLOT, slot_at, (tick, number) = z3.TupleSort("Slot", [z3.IntSort(), z3.IntSort()])
LAST_NUMBER = z3.Int("last_number")
STAGE, (NEW, GATE_READ, CACHED, PLANNED, COUNTER_SET, TICK_TAKEN, RETURNED, CANCELLED) = z3.EnumSort(
    "Stage", ["new", "gate_read", "cached", "planned", "counter_set", "tick_taken", "returned", "cancelled"]
)


def below(a: Expr, b: Expr) -> Expr:
    return Or(tick(a) < tick(b), And(tick(a) == tick(b), number(a) < number(b)))


def up_to(a: Expr, b: Expr) -> Expr:
    return Not(below(b, a))


def is_a_slot(a: Expr) -> Expr:
    return And(0 <= number(a), number(a) <= LAST_NUMBER)


def end_of(a_tick: Expr) -> Expr:
    return slot_at(a_tick, LAST_NUMBER)


@dataclass(frozen=True)
class State:
    word: Expr
    gate: Expr
    counter: Expr
    has_cache: Expr
    # How often the counter has been altered. That empties every session's cache.
    version: Expr
    # The call that took the lock last.
    holder: Expr
    # For each call.
    stage: Expr
    slot: Expr
    gate_seen: Expr
    version_seen: Expr


FIRST = State(
    word=slot_at(0, 0),
    gate=z3.IntVal(-1),
    counter=slot_at(0, 0),
    has_cache=z3.Bool("first_has_cache"),
    version=z3.IntVal(0),
    holder=z3.Const("first_holder", CALL),
    stage=z3.K(CALL, NEW),
    slot=z3.K(CALL, slot_at(0, 0)),
    gate_seen=z3.K(CALL, 0),
    version_seen=z3.K(CALL, 0),
)


@dataclass(frozen=True)
class Choice:
    call: Expr
    slot: Expr
    has_cache: Expr


def is_at(s: State, call: Expr, *stages: Expr) -> Expr:
    return Or(*(s.stage[call] == stage for stage in stages))


def has_the_lock(s: State, call: Expr) -> Expr:
    return is_at(s, call, PLANNED, COUNTER_SET, TICK_TAKEN)


def read_the_gate(s: State, it: Choice) -> Outcome[State]:
    return {"begins a call": is_at(s, it.call, NEW)}, put(s, it.call, stage=GATE_READ, gate_seen=s.gate)


def skip_slots(s: State, it: Choice) -> Outcome[State]:
    """`nextval` gives a slot that is thrown away, or the counter comes back from a crash a little higher."""
    return {"counts up": And(is_a_slot(it.slot), below(s.counter, it.slot))}, replace(s, counter=it.slot)


def count_a_slot(s: State, it: Choice) -> Outcome[State]:
    """`nextval` gives the call its ID, with or without the lock."""
    rules, counted = skip_slots(s, it)
    rules["has read the gate"] = is_at(s, it.call, GATE_READ)
    rules["lies in the gate's tick"] = tick(it.slot) == s.gate_seen[it.call]
    return rules, put(counted, it.call, stage=RETURNED, slot=it.slot)


def cache_a_slot(s: State, it: Choice) -> Outcome[State]:
    """`nextval` puts a slot by for a later call, which so has counted before it reads the gate."""
    rules, counted = skip_slots(s, it)
    rules["begins a call"] = is_at(s, it.call, NEW)
    rules["only a cache counts before the gate is read"] = s.has_cache
    return rules, put(counted, it.call, stage=CACHED, slot=it.slot, version_seen=s.version)


def is_cached(s: State, call: Expr) -> Expr:
    return And(is_at(s, call, CACHED), s.version_seen[call] == s.version)


def use_a_cached_slot(s: State, it: Choice) -> Outcome[State]:
    rules = {"is still cached": is_cached(s, it.call), "lies in the gate's tick": tick(s.slot[it.call]) == s.gate}
    return rules, put(s, it.call, stage=RETURNED)


def take_the_lock(s: State, it: Choice) -> Outcome[State]:
    """The call reads the word and picks a slot, by its clock and by `--spread`."""
    rules = {
        "begins a call": And(is_at(s, it.call, NEW), is_a_slot(it.slot)),
        "the lock is free": Not(has_the_lock(s, s.holder)),
        "lies above the word": below(s.word, it.slot),
    }
    return rules, put(replace(s, holder=it.call), it.call, stage=PLANNED, slot=it.slot)


def set_the_counter(s: State, it: Choice) -> Outcome[State]:
    """This may lower it, since calls count on beyond a full tick."""
    after = put(replace(s, counter=s.slot[it.call]), it.call, stage=COUNTER_SET)
    return {"has picked a slot": is_at(s, it.call, PLANNED)}, after


def take_the_tick(s: State, it: Choice) -> Outcome[State]:
    rules = {
        "has the lock": has_the_lock(s, it.call),
        "has set the counter": is_at(s, it.call, COUNTER_SET),
        "the counter has no cache": Not(s.has_cache),
    }
    return rules, put(replace(s, word=end_of(tick(s.slot[it.call]))), it.call, stage=TICK_TAKEN)


def open_the_gate(s: State, it: Choice) -> Outcome[State]:
    rules = {"has the lock": has_the_lock(s, it.call), "has taken the tick": is_at(s, it.call, TICK_TAKEN)}
    return rules, put(replace(s, gate=tick(s.slot[it.call])), it.call, stage=RETURNED)


def take_one_slot(s: State, it: Choice) -> Outcome[State]:
    """What a call does when the counter has a cache, and all that a call of the first release's function does."""
    after = put(replace(s, word=s.slot[it.call]), it.call, stage=RETURNED)
    return {"has picked a slot": is_at(s, it.call, PLANNED, COUNTER_SET)}, after


def cancel_a_call(s: State, it: Choice) -> Outcome[State]:
    """That frees the lock, and undoes no change to a sequence."""
    return {"has the lock": has_the_lock(s, it.call)}, put(s, it.call, stage=CANCELLED)


def alter_the_counter(s: State, it: Choice) -> Outcome[State]:
    """`ALTER SEQUENCE` waits for each transaction that has used the sequence."""
    rules = {"waits for the call that set it": Not(is_at(s, s.holder, COUNTER_SET, TICK_TAKEN))}
    return rules, replace(s, has_cache=it.has_cache, version=s.version + 1)


ONE, OTHER = z3.Consts("one_call other_call", CALL)


def share_a_slot(s: State) -> Expr:
    return And(ONE != OTHER, is_at(s, ONE, RETURNED), is_at(s, OTHER, RETURNED), s.slot[ONE] == s.slot[OTHER])


def owns(s: State, call: Expr) -> Expr:
    """Whether nothing but a cancellation or an emptied cache can keep the call from returning its slot."""
    return Or(is_at(s, call, RETURNED, TICK_TAKEN), And(is_cached(s, call), tick(s.slot[call]) == s.gate))


def invariant(s: State) -> dict[str, Expr]:
    c, d = z3.Consts("c d", CALL)
    slot = s.slot[c]
    return {
        "the word covers the gate's tick": up_to(end_of(s.gate), s.word),
        "the counter is never behind the gate": tick(s.counter) >= s.gate,
        "no call has seen a later gate": each([c], is_at(s, c, GATE_READ), s.gate_seen[c] <= s.gate),
        "only a counter with a cache has cached slots": each(
            [c],
            is_at(s, c, CACHED),
            is_a_slot(slot),
            s.version_seen[c] <= s.version,
            Implies(is_cached(s, c), s.has_cache),
        ),
        "one call has the lock": each([c], has_the_lock(s, c), c == s.holder, is_a_slot(slot), tick(slot) > s.gate),
        "a picked slot lies above the word": each([c], is_at(s, c, PLANNED, COUNTER_SET), below(s.word, slot)),
        "a counter that was set stays there or above": each(
            [c], is_at(s, c, COUNTER_SET, TICK_TAKEN), up_to(slot, s.counter)
        ),
        "a taken tick ends at the word": each(
            [c], is_at(s, c, TICK_TAKEN), s.word == end_of(tick(slot)), Not(s.has_cache)
        ),
        "a taken tick is unused from its first slot on": each(
            [c, d], And(is_at(s, c, TICK_TAKEN), owns(s, d), c != d), below(s.slot[d], slot)
        ),
        "the word and the counter cover what is owned": each(
            [c], owns(s, c), up_to(slot, s.word), Implies(tick(slot) == s.gate, up_to(slot, s.counter))
        ),
        "no slot is owned twice": each([c, d], And(owns(s, c), owns(s, d), c != d), slot != s.slot[d]),
    }


def details(step: Step[State, Choice], s: State, it: Choice) -> dict[str, Expr]:
    if step is alter_the_counter:
        return {"cache": s.has_cache}
    if step is skip_slots:
        return {"tick": tick(s.counter), "number": number(s.counter)}
    if step is read_the_gate:
        return {"call": it.call, "tick": s.gate}
    return {"call": it.call, "tick": tick(s.slot[it.call]), "number": number(s.slot[it.call])}


PROTOCOL = Protocol(
    statement="No two calls of the SQL function return the same slot.",
    first=FIRST,
    choice=Choice(z3.Const("call", CALL), z3.Const("slot", SLOT), z3.Bool("has_cache")),
    steps=[
        *(read_the_gate, count_a_slot, skip_slots, cache_a_slot, use_a_cached_slot),
        *(take_the_lock, set_the_counter, take_the_tick, open_the_gate, take_one_slot),
        *(cancel_a_call, alter_the_counter),
    ],
    invariant=invariant,
    faults=[share_a_slot],
    details=details,
)
