"""A generator for tests, which needs no store and lets a test set the time."""

import os
import time
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Self, SupportsIndex

from ._errors import Error
from ._native import Backfill, Generator, Layout, ManualClock

__all__ = ["FakeGenerator"]

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class FakeGenerator(Generator):
    """A generator whose IDs carry the time of `clock`, or else of `time.time`, as freezegun and time-machine set it.

    The time may stand still or go back, and no ID repeats within the process. Other processes are not noticed, so
    it is for tests alone. Each worker of pytest-xdist has a node id of its own. The layout is by default that of
    the RIMEID_* variables.
    """

    clock: ManualClock | None
    _ids: Backfill

    def __new__(cls, *, layout: Layout | str | None = None, clock: ManualClock | None = None) -> Self:
        layout = Layout(layout) if layout else Layout.from_env()
        worker = os.environ.get("PYTEST_XDIST_WORKER", "").removeprefix("gw")
        node = int(worker) % layout.node_count if worker.isdecimal() else 0
        self = super().__new__(cls, layout=layout, node=node, clock=ManualClock(layout.epoch))
        self.clock, self._ids = clock, _backfill(layout, node)
        return self

    def next_id(self) -> int:
        # It raises an error if the generator is closed.
        super().next_id()
        now = self.clock.now() if self.clock else _UNIX_EPOCH + timedelta(microseconds=time.time_ns() // 1000)
        while True:
            try:
                return self._ids.id_at(now)
            except Error as error:
                if error.name != "tick_full":
                    raise
                now += self.layout.tick

    def try_next_id(self) -> int:
        return self.next_id()

    def take(self, count: SupportsIndex) -> list[int]:
        return [self.next_id() for _ in super().take(count)]

    def __next__(self) -> int:
        return self.next_id()


@cache
def _backfill(layout: Layout, node: int) -> Backfill:
    """One for the whole process, since two tests may freeze one instant and share a database."""
    return Backfill(node, layout)
