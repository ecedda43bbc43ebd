"""Proves every theorem, and shows that each planted bug is caught. `proofs/run` starts this."""

import argparse
import sys
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from typing import Any

import direction
import lanes
import lease
import move
import shipped
import sql
from induction import Protocol
from planted import CODE_BUGS, PROTOCOL_BUGS, CodeBug, ProtocolBug
from possible import RUNS, Run
from verdicts import Unproved

# The cases that `--brief` proves.
BRIEF = {"taking": [0, 12], "deciding": [12], "decoding": [0, 3], "distinct_ids": [0, 3], "limit": [10]}
PROTOCOLS: list[Protocol[Any, Any]] = [lease.PROTOCOL, lanes.PROTOCOL, move.PROTOCOL, direction.PROTOCOL, sql.PROTOCOL]


# A title, the word for success, and what gives the outcome or raises `Unproved`.
Check = tuple[str, str, Callable[[], str]]


def catch_in_the_code(bug: CodeBug) -> str:
    theorem = next(it for it in shipped.theorems() if it.name == bug.theorem)
    try:
        shipped.prove(theorem, bug.case, bug.edit, bug.seconds)
    except Unproved as failure:
        if bug.saying in str(failure):
            return str(failure)
        raise
    raise Unproved("it got through")


def prove_a_protocol(protocol: Protocol[Any, Any]) -> str:
    if gap := protocol.gap():
        raise Unproved(f"it cannot be shown that {gap}")
    return f"by induction over {len(protocol.steps)} kinds of step"


def catch_in_a_protocol(bug: ProtocolBug) -> str:
    if bug.protocol.gap(bug.dropped) is None:
        raise Unproved("it got through")
    run = bug.protocol.find_a_run(bug.steps, bug.protocol.is_broken, bug.dropped)
    return "\n  ".join(["the theorem is false after", *run])


def show_a_run(run: Run) -> str:
    return "\n  ".join(["by these steps", *run.protocol.find_a_run(run.steps, run.goal)])


def protocol_checks() -> list[Check]:
    """These take seconds, and Z3's expressions cannot be sent to a worker, so the main process does them."""
    checks: list[Check] = [(f"Theorem. {it.statement}", "proved", partial(prove_a_protocol, it)) for it in PROTOCOLS]
    checks += [(f"Possible. {run.name}.", "shown", partial(show_a_run, run)) for run in RUNS]
    return checks + [(f"Planted. {bug.name}.", "caught:", partial(catch_in_a_protocol, bug)) for bug in PROTOCOL_BUGS]


def all_cases(cases: list[Future[None]], count: int) -> str:
    for case in cases:
        case.result()
    return f"in {len(cases)} of {count} cases"


def report(title: str, success: str, outcome: Callable[[], str]) -> bool:
    print(title, flush=True)
    try:
        print(f"  {success} {outcome()}\n")
    except Unproved as failure:
        print(f"  FAILED: {failure}\n")
        return False
    return True


def code_checks(pool: ProcessPoolExecutor, is_brief: bool) -> list[Check]:
    # This compiles the code before the workers are forked, so that they share it.
    counts = {theorem: shipped.execute(theorem, 0).cases for theorem in shipped.theorems()}
    checks: list[Check] = []
    for theorem, count in counts.items():
        cases = BRIEF.get(theorem.name, range(count)) if is_brief else range(count)
        proofs = [pool.submit(shipped.prove, theorem, case) for case in reversed(cases)]
        checks.append((f"Theorem. {theorem.statement}", "proved", partial(all_cases, proofs, count)))
    return checks + [(f"Planted. {it.name}.", "caught:", pool.submit(catch_in_the_code, it).result) for it in CODE_BUGS]


def main() -> int:
    parser = argparse.ArgumentParser(prog="proofs/run", description="Prove the shipped code and the lease protocol.")
    parser.add_argument("--brief", action="store_true", help="prove only a few cases of the slow theorems")
    parser.add_argument("--leases", action="store_true", help="prove leases, moves and the SQL, and not the code")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        checks = protocol_checks() + ([] if arguments.leases else code_checks(pool, arguments.brief))
        passed = sum(report(*check) for check in checks)
    print(f"{passed} of {len(checks)} checks passed")
    return int(passed < len(checks))


if __name__ == "__main__":
    sys.exit(main())
