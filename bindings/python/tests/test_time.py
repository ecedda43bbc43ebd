"""Setting the time in tests."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import freezegun
import pytest
import time_machine
from conftest import drawn, save
from waits import PATIENCE

import rimeid
from rimeid.testing import FakeGenerator

MAY = datetime(2026, 5, 1, 12, tzinfo=UTC)
DAY, MS = timedelta(days=1), timedelta(milliseconds=1)


def time_of(id):
    return rimeid.decode(id).time


def test_a_manual_clock_gives_the_same_ids_in_every_run():
    clock = rimeid.ManualClock(MAY)
    ids = rimeid.Generator(node=1, clock=clock)
    batch = ids.take(4097)
    assert batch == rimeid.Generator(node=1, clock=rimeid.ManualClock(MAY)).take(4097)
    assert time_of(batch[0]) == MAY and time_of(batch[-1]) == clock.now() == MAY + MS
    clock.advance(DAY)
    assert time_of(ids.next_id()) == MAY + DAY + MS
    clock.rewind(DAY)
    with pytest.raises(rimeid.ClockError):
        ids.next_id()


def test_the_setting_rollback_lets_ids_go_on_behind_the_clock():
    clock = rimeid.ManualClock(MAY)
    ids = rimeid.Generator(node=1, clock=clock, rollback="carry-on:48h")
    first = ids.next_id()
    clock.rewind(DAY)
    assert ids.next_id() == first + 1 and clock.now() == MAY - DAY


@pytest.mark.parametrize("time", [datetime(2026, 5, 1), MAY.replace(year=1969), MAY.replace(year=2600)])
def test_a_time_that_no_clock_or_id_holds_is_refused(time):
    for call in [rimeid.ManualClock, rimeid.ManualClock().set, rimeid.Backfill(1).id_at]:
        with pytest.raises(rimeid.InvalidValueError):
            call(time)


@pytest.mark.parametrize("freeze", [freezegun.freeze_time, lambda time: time_machine.travel(time, tick=False)])
def test_the_fixture_follows_a_frozen_time_forward_and_back(rimeid_generator, freeze):
    ids = [rimeid.next_id()]
    for time in [MAY, MAY - DAY, MAY]:
        with freeze(time):
            ids += [rimeid.next_id(), next(rimeid_generator), *rimeid_generator.take(2)]
            assert {time_of(id) for id in ids[-4:]} == {rimeid.ManualClock().now()} == {time}
    assert len(set(ids)) == 13 and rimeid.get_default().health() and not list(Path().iterdir())


def test_the_fixture_of_a_clock_sets_the_time_of_the_default(rimeid_clock):
    rimeid_clock.set(MAY + 2 * DAY)
    ids = [rimeid.next_id() for _ in range(4097)]
    assert ids == sorted(set(ids)) and [time_of(ids[0]), time_of(ids[-1])] == [MAY + 2 * DAY, MAY + 2 * DAY + MS]
    rimeid_clock.rewind(9 * DAY)
    assert time_of(rimeid.next_id()) == MAY - 7 * DAY


def test_a_fake_generator_has_the_layout_of_the_environment_and_can_be_closed(monkeypatch):
    monkeypatch.setenv("RIMEID_LAYOUT", "twitter")
    with FakeGenerator(clock=rimeid.ManualClock(MAY)) as ids:
        assert rimeid.decode(ids.next_id(), "twitter").time == MAY
    with pytest.raises(rimeid.ClosedError):
        ids.next_id()


def test_workers_of_xdist_that_freeze_one_instant_repeat_nothing():
    suite = f"""
        import datetime, pytest

        @pytest.mark.parametrize("number", range(4))
        def test_it(rimeid_clock, number):
            rimeid_clock.set({MAY!r})
            with open(f"ids-{{os.getpid()}}", "a") as file:
                print(*(rimeid.next_id() for _ in range(10)), file=file)

        def test_the_default_is_put_back():
            with pytest.raises(rimeid.SettingError):
                rimeid.next_id()
    """
    command = [sys.executable, "-m", "pytest", "--dist", "each", "--tx", "2*popen", save(suite, "test_it.py")]
    subprocess.run(command, check=True, timeout=PATIENCE)
    assert len(drawn()) == 80 and {time_of(id) for id in drawn()} == {MAY}
