"""The harness's protocol in Python: `protocol.py NAME TASK ARGUMENTS...`. See docs/harness.md."""

import os
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import repeat
from select import select
from time import perf_counter_ns, process_time_ns, time
from typing import Any, NoReturn

from contenders import CONTENDERS, Contender

# Each contender's call is written into these.
LOOPS = """
def one():
    start = now()
    id = {call}
    return now() - start, id

def many(count):
    return [{call} for _ in repeat(None, count)]
"""


class Generator:
    def __init__(self, contender: Contender) -> None:
        self.contender = contender
        self.names: dict[str, Any] = {"now": perf_counter_ns, "repeat": repeat}
        self.names.update(NODE=int(os.environ["BENCH_NODE"]), STORE=os.environ["BENCH_STORE"])
        exec(contender.setup + LOOPS.format(call=contender.call), self.names)
        self.one: Callable[[], tuple[int, object]] = self.names["one"]
        self.many: Callable[[int], list[object]] = self.names["many"]

    def close(self) -> None:
        exec(self.contender.close, self.names)


def sleep(nanos: float) -> None:
    # `time.sleep` waits for a moment on the monotonic clock, which libfaketime gets wrong.
    select([], [], [], nanos / 1e9)


def paced(generator: Generator, between: str, gap: int, count: int) -> None:
    memory, lines = bytearray(b"x") * (4 << 20), []
    generator.many(20)
    for _ in range(count):
        nanos = gap * random.uniform(0.9, 1.1)
        due = perf_counter_ns() + nanos
        if between == "asleep":
            sleep(nanos)
        while between != "asleep" and perf_counter_ns() < due:
            if between == "work":
                memory[::64] = memory[1::64]
                time()
        lines.append(generator.one())
    for line in lines:
        print(*line)


def bursts(generator: Generator, pause: int, size: int, count: int) -> None:
    lines = []
    generator.many(size)
    for _ in range(count):
        sleep(pause)
        start = perf_counter_ns()
        ids = generator.many(size)
        took = perf_counter_ns() - start
        # As text, so that the collector has no old IDs to go through in the next burst.
        lines.append(" ".join(map(str, [took, *ids])))
    print(*lines, sep="\n")


def flood(generator: Generator, nanos: int, most: int) -> None:
    ids: list[object] = []
    start, cpu = perf_counter_ns(), process_time_ns()
    while perf_counter_ns() - start < nanos and len(ids) < most:
        ids += generator.many(256)
    print(perf_counter_ns() - start, process_time_ns() - cpu, " ".join(map(str, ids)))


def report(ids: list[object]) -> None:
    os.write(1, " ".join(map(str, [os.getpid(), *ids])).encode() + b"\n")


def draw(generator: Generator, calls: int) -> None:
    ids: list[object] = []
    with suppress(Exception):
        for _ in range(calls):
            ids += generator.many(1)
    report(ids)


def on_duty(contender: Contender, task: str) -> NoReturn:
    while True:
        report([])
        try:
            generator = Generator(contender)
        except Exception:
            sleep(1e6)
            continue
        if task == "fork":
            draw(generator, 1)
            os.fork()
        draw(generator, 20)
        while task != "rebuild":
            sleep(1e6)
            draw(generator, 20)
        generator.close()


def main(name: str, task: str, *arguments: str) -> None:
    contender = CONTENDERS[name]
    match task:
        case "paced":
            paced(Generator(contender), arguments[0], *map(int, arguments[1:]))
        case "bursts":
            bursts(Generator(contender), *map(int, arguments))
        case "flood":
            flood(Generator(contender), *map(int, arguments))
        case "issue" | "rebuild" | "fork":
            # Importing is part of the runtime's start.
            exec(contender.setup.partition(";")[0], {})
            on_duty(contender, task)
        case _:
            sys.exit(f"no task is named {task}")


if __name__ == "__main__":
    main(*sys.argv[1:])
