"""The lease protocol for one node id, with any number of holders, copies and steps.

A holder is one process's part in one term, from the moment that it makes the claim. A process that claims again
is a new holder. Copying a process copies each of its holders, and the copy is the original's twin.

The model allows more than the code does. A holder may make any write that the rules below permit, at any moment,
so clocks do not appear: whatever one says, the write it leads to is among these. A write that was made may reach
the store never, late or many times, and its answer may come never or late, to each twin that knows of it. A
holder that has crashed takes no more steps. One that has found a twin may go on, although the code stops.

A holder's limit rises within what the store has acknowledged, at a renewal or from its grace. Those who borrow from it
share its word, so their ticks count as its own.

A stamp makes each write's record unlike any other, so "write" and "record" mean the same here.

The horizon is the farthest `until` among the writes that a process had made when it was copied, sent or not. Below it
nothing is promised: twins both use the window that they inherited, both hear the answer to a renewal that was under
way, and one twin's release lets a third process claim ticks that the other still has.
"""

from dataclasses import dataclass, fields, replace

import z3
from z3 import And, ForAll, If, Implies, Not, Or, Store

from induction import Expr, Outcome, Protocol, Step, each, larger, put

WRITE, HOLDER = z3.DeclareSort("Write"), z3.DeclareSort("Holder")
KIND, (CLAIM, RENEWAL, RELEASE) = z3.EnumSort("Kind", ["claim", "renewal", "release"])

# What a write says, which never changes. It swaps the `expected` record for its own.
kind = z3.Function("kind", WRITE, KIND)
start, until = (z3.Function(name, WRITE, z3.IntSort()) for name in ("start", "until"))
expected = z3.Function("expected", WRITE, WRITE)
# The claim that began its term, and the holder that drew its stamp.
claim_of, maker = z3.Function("claim_of", WRITE, WRITE), z3.Function("maker", WRITE, HOLDER)


@dataclass(frozen=True)
class State:
    record: Expr
    # Whether any holder was copied, and the farthest `until` that one had written by then.
    copied: Expr
    horizon: Expr
    # For each write.
    made: Expr
    applied: Expr
    given_up: Expr
    # For each holder, what it knows. A copy inherits all of this.
    exists: Expr
    claim: Expr
    own_writes: Expr
    farthest_written: Expr
    expects: Expr
    held: Expr
    abandoned: Expr
    closed: Expr
    acknowledged: Expr
    limit: Expr
    lent: Expr
    opened: Expr
    # For each holder, what only the proof knows: the farthest end of the applied writes that it made itself.
    reserved: Expr


NOT_OF_A_HOLDER = ("record", "copied", "horizon", "made", "applied", "given_up")
INHERITED = [it.name for it in fields(State) if it.name not in (*NOT_OF_A_HOLDER, "reserved")]
# Whatever the store holds at first. No record is one that ends at 0.
FIRST_RECORD = z3.Const("first_record", WRITE)
NO_WRITES, NO_HOLDERS, ZERO = z3.K(WRITE, False), z3.K(HOLDER, False), z3.K(HOLDER, 0)
FIRST = State(
    record=FIRST_RECORD,
    copied=z3.BoolVal(False),
    horizon=z3.IntVal(0),
    made=NO_WRITES,
    applied=NO_WRITES,
    given_up=NO_WRITES,
    exists=NO_HOLDERS,
    claim=z3.K(HOLDER, FIRST_RECORD),
    own_writes=z3.K(HOLDER, NO_WRITES),
    farthest_written=ZERO,
    expects=z3.K(HOLDER, FIRST_RECORD),
    held=NO_HOLDERS,
    abandoned=NO_HOLDERS,
    closed=NO_HOLDERS,
    acknowledged=ZERO,
    limit=ZERO,
    lent=ZERO,
    opened=ZERO,
    reserved=ZERO,
)


@dataclass(frozen=True)
class Choice:
    holder: Expr
    twin: Expr
    write: Expr
    tick: Expr


def first_tick(s: State, h: Expr) -> Expr:
    return start(s.claim[h])


def is_claim(w: Expr) -> Expr:
    return And(kind(w) == CLAIM, claim_of(w) == w, 0 <= start(w), start(w) <= until(w))


def starts_safely(s: State, w: Expr) -> Expr:
    """Where the old record ends, or where it starts if it is a claim that was given up."""
    old = expected(w)
    return Or(start(w) == until(old), And(s.given_up[old], start(w) == start(old)))


def is_in_the_term(s: State, h: Expr, w: Expr) -> Expr:
    return And(claim_of(w) == s.claim[h], start(w) == first_tick(s, h))


def keeps_what_was_opened(s: State, h: Expr, w: Expr) -> Expr:
    return until(w) >= larger(s.opened[h], first_tick(s, h))


def make(s: State, h: Expr, w: Expr, rules: dict[str, Expr]) -> Outcome[State]:
    """Draws a write's stamp, once all else in it is settled. From then on it may reach the store."""
    is_new = And(Not(s.made[w]), w != FIRST_RECORD, maker(w) == h)
    own_writes, farthest = Store(s.own_writes[h], w, True), larger(s.farthest_written[h], until(w))
    after = put(put(s, w, made=True), h, own_writes=own_writes, farthest_written=farthest)
    return rules | {"has a new stamp": is_new}, after


def make_a_claim(s: State, it: Choice) -> Outcome[State]:
    """`Claimer::plan`."""
    h, w = it.holder, it.write
    rules = {"is a claim": And(is_claim(w), Not(s.exists[h])), "starts after the old term": starts_safely(s, w)}
    return make(put(s, h, exists=True, claim=w), h, w, rules)


def make_a_renewal(s: State, it: Choice) -> Outcome[State]:
    """`Keeper::extend`."""
    h, w = it.holder, it.write
    rules = {
        "is a renewal": And(kind(w) == RENEWAL, s.held[h], is_in_the_term(s, h, w), expected(w) == s.expects[h]),
        "keeps what was acknowledged": until(w) >= s.acknowledged[h],
        "lowers no write": until(w) >= until(expected(w)),
    }
    return make(s, h, w, rules)


def make_a_release(s: State, it: Choice) -> Outcome[State]:
    """`Keeper::close`."""
    h, w = it.holder, it.write
    rules = {
        "is a release": And(kind(w) == RELEASE, s.held[h], is_in_the_term(s, h, w), expected(w) == s.expects[h]),
        "callers are shut out": s.closed[h],
        "keeps what was opened": keeps_what_was_opened(s, h, w),
        "keeps what was lent": until(w) >= s.lent[h],
    }
    return make(s, h, w, rules)


def apply_a_write(s: State, it: Choice) -> Outcome[State]:
    """`Store::compare_and_swap`."""
    h, w = maker(it.write), it.write
    rules = {"was made": s.made[w], "the swap compares": s.record == expected(w)}
    return rules, put(put(replace(s, record=w), w, applied=True), h, reserved=larger(s.reserved[h], until(w)))


def hear_an_answer(s: State, it: Choice) -> Outcome[State]:
    """`Term::acknowledge`."""
    h, w = it.holder, it.write
    rules = {
        "is awaited": And(s.own_writes[h][w], kind(w) != RELEASE),
        "was applied": s.applied[w],
        "was not given up": Not(s.abandoned[h]),
        "has the window within it": it.tick <= until(w),
    }
    ends = {"acknowledged": larger(s.acknowledged[h], until(w)), "limit": larger(s.limit[h], it.tick)}
    return rules, put(s, h, held=True, expects=w, **ends)


def draw_on_the_grace(s: State, it: Choice) -> Outcome[State]:
    """`Keeper::draw`."""
    h = it.holder
    rules = {"is held": s.held[h], "the grace was acknowledged": it.tick <= s.acknowledged[h]}
    return rules, put(s, h, limit=larger(s.limit[h], it.tick))


def borrow(s: State, it: Choice) -> Outcome[State]:
    """`Loan::draw`, by any process on the holder's machine. loom checks that it is one step to `Note::withdraw`."""
    h = it.holder
    rules = {
        "has a note": s.held[h],
        "the loan was acknowledged": it.tick <= s.acknowledged[h],
        "the note is not withdrawn": Not(s.closed[h]),
    }
    return rules, put(s, h, lent=larger(s.lent[h], it.tick))


def find_a_late_write(s: State, it: Choice) -> Outcome[State]:
    """`Term::judge`. What it read may have been replaced since."""
    h, w = it.holder, it.write
    rules = {
        "has the holder's token": And(s.held[h], s.applied[w], is_in_the_term(s, h, w)),
        "is the holder's own write": s.own_writes[h][w],
    }
    return rules, put(s, h, expects=w)


def give_up_a_claim(s: State, it: Choice) -> Outcome[State]:
    """`Claimer::unanswered`. A twin may have heard the answer."""
    h = it.holder
    rules = {"is unanswered": And(s.exists[h], Not(s.held[h]))}
    return rules, put(put(s, h, abandoned=True), s.claim[h], given_up=True)


def open_a_tick(s: State, it: Choice) -> Outcome[State]:
    """`Shard::take`. The theorems on the code show that it keeps these rules."""
    h = it.holder
    rules = {
        "is open": Not(s.closed[h]),
        "is in the window": And(s.held[h], first_tick(s, h) <= it.tick, it.tick < s.limit[h]),
    }
    return rules, put(s, h, opened=larger(s.opened[h], it.tick + 1))


def shut_callers_out(s: State, it: Choice) -> Outcome[State]:
    """`Term::shut`, which also withdraws the note: before a release, on finding a twin, and after a restore."""
    return {"is held": s.held[it.holder]}, put(s, it.holder, closed=True)


def copy_a_holder(s: State, it: Choice) -> Outcome[State]:
    """A snapshot that is resumed once more."""
    h = it.holder
    after = put(s, it.twin, **{name: getattr(s, name)[h] for name in INHERITED})
    horizon = larger(s.horizon, s.farthest_written[h])
    rules = {"is a copy": And(s.exists[h], Not(s.exists[it.twin]))}
    return rules, replace(after, copied=z3.BoolVal(True), horizon=horizon)


def is_usable(s: State, h: Expr, tick: Expr) -> Expr:
    """Whether a holder or its borrowers have used a tick, or still may."""
    end = larger(If(s.closed[h], s.opened[h], s.limit[h]), s.lent[h])
    return And(s.held[h], first_tick(s, h) <= tick, tick < end)


ONE, OTHER = z3.Consts("one other", HOLDER)
SHARED = z3.Int("shared")


def share_a_tick(s: State) -> Expr:
    return And(ONE != OTHER, is_usable(s, ONE, SHARED), is_usable(s, OTHER, SHARED))


def share_a_tick_past_the_horizon(s: State) -> Expr:
    return And(share_a_tick(s), SHARED >= s.horizon)


def share_a_tick_with_no_copy(s: State) -> Expr:
    return And(share_a_tick(s), Not(s.copied))


def invariant(s: State) -> dict[str, Expr]:
    """A holder's stake is the ticks from the horizon on that its own writes have reserved, and it has not given up.

    Stakes never overlap. A write that two twins know of ends by the horizon, so while it is the record there is
    no stake at all, and the twin whose write replaces it is the only one that can go on.
    """
    (h, g), w = z3.Consts("h g", HOLDER), z3.Const("w", WRITE)

    def begin(it: Expr) -> Expr:
        return larger(first_tick(s, it), s.horizon)

    def end(it: Expr) -> Expr:
        kept = larger(s.opened[it], s.lent[it])
        return If(And(s.closed[it], kept < s.reserved[it]), kept, s.reserved[it])

    def has_a_stake(it: Expr) -> Expr:
        return And(s.exists[it], Not(s.abandoned[it]), begin(it) < end(it))

    by = maker(w)
    is_release = And(s.closed[by], keeps_what_was_opened(s, by, w), until(w) >= s.lent[by])
    follows_its_own = And(
        s.own_writes[by][expected(w)], If(kind(w) == RENEWAL, until(w) >= until(expected(w)), is_release)
    )
    return {
        "stakes do not overlap": each(
            [h, g], And(has_a_stake(h), has_a_stake(g), h != g), Or(end(h) <= begin(g), end(g) <= begin(h))
        ),
        "the record covers every stake": each([h], has_a_stake(h), end(h) <= until(s.record)),
        "the record starts after the stakes of all but its maker": each(
            [h], And(has_a_stake(h), h != maker(s.record)), end(h) <= start(s.record)
        ),
        "the record was applied": Or(s.record == FIRST_RECORD, s.applied[s.record]),
        "a window past the horizon was reserved": each(
            [h],
            s.held[h],
            s.exists[h],
            s.own_writes[h][s.expects[h]],
            Not(s.abandoned[h]),
            s.acknowledged[h] <= larger(s.reserved[h], s.horizon),
            s.acknowledged[h] <= s.farthest_written[h],
        ),
        "a write that was inherited ends by the horizon": each(
            [h, w],
            s.own_writes[h][w],
            s.exists[h],
            s.made[w],
            is_in_the_term(s, h, w),
            until(w) <= s.farthest_written[h],
            Or(by == h, until(w) <= s.horizon),
        ),
        "a claim that a twin gave up ends by the horizon": each(
            [w], s.given_up[w], s.made[w], Or(s.abandoned[by], until(w) <= s.horizon)
        ),
        "a holder has made its claim": each([h], s.exists[h], s.own_writes[h][s.claim[h]], first_tick(s, h) >= 0),
        "a holder starts with nothing": each([h], Not(s.exists[h]), Not(s.abandoned[h]), s.reserved[h] == 0),
        "only an answer gives a window": each([h], Not(s.held[h]), s.acknowledged[h] == 0, Not(s.closed[h])),
        "open ticks lie in the window": ForAll([h], And(s.opened[h] <= s.limit[h], s.limit[h] <= s.acknowledged[h])),
        "what was lent was acknowledged": ForAll([h], s.lent[h] <= s.acknowledged[h]),
        "only a copy raises the horizon": And(s.horizon >= 0, Implies(Not(s.copied), s.horizon == 0)),
        "what was applied stays reserved": each([w], s.applied[w], s.made[w], until(w) <= s.reserved[by]),
        "writes on their way keep the rules": each(
            [w],
            s.made[w],
            s.own_writes[by][w],
            start(w) <= until(w),
            If(kind(w) == CLAIM, And(is_claim(w), starts_safely(s, w)), follows_its_own),
        ),
    }


def details(step: Step[State, Choice], s: State, it: Choice) -> dict[str, Expr]:
    holder, w = {"holder": it.holder}, it.write
    write = {"write": w, "from": start(w), "until": until(w)}
    special: dict[Step[State, Choice], dict[str, Expr]] = {
        apply_a_write: write,
        give_up_a_claim: holder,
        open_a_tick: holder | {"tick": it.tick},
        draw_on_the_grace: holder | {"until": it.tick},
        borrow: holder | {"until": it.tick},
        shut_callers_out: holder,
        copy_a_holder: holder | {"twin": it.twin, "horizon": s.horizon},
    }
    return special.get(step, holder | write)


PROTOCOL = Protocol(
    statement="No two holders of a node id share a tick at or past the horizon, or any tick if none was copied.",
    first=FIRST,
    choice=Choice(z3.Const("holder", HOLDER), z3.Const("twin", HOLDER), z3.Const("write", WRITE), z3.Int("tick")),
    steps=[
        make_a_claim,
        make_a_renewal,
        make_a_release,
        apply_a_write,
        hear_an_answer,
        draw_on_the_grace,
        borrow,
        find_a_late_write,
        give_up_a_claim,
        open_a_tick,
        shut_callers_out,
        copy_a_holder,
    ],
    invariant=invariant,
    faults=[share_a_tick_past_the_horizon, share_a_tick_with_no_copy],
    details=details,
)
