"""Fixtures, which pytest finds by the package's entry point."""

from collections.abc import Iterator

import pytest

from . import _default
from ._native import ManualClock
from .testing import FakeGenerator


@pytest.fixture
def rimeid_generator() -> Iterator[FakeGenerator]:
    """The default generator during this test. It needs no store, and follows freezegun and time-machine."""
    before = _default.opened()
    with FakeGenerator() as generator:
        _default.set_default(generator)
        yield generator
        _default.set_default(before)


@pytest.fixture
def rimeid_clock(rimeid_generator: FakeGenerator) -> ManualClock:
    """The default generator's clock during this test. It stands at the test's start until it is moved."""
    rimeid_generator.clock = ManualClock()
    return rimeid_generator.clock
