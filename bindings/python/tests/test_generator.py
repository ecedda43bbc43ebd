import copy
import gc
import pickle
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from pathlib import Path, PurePath

import pytest
from conftest import leases
from waits import wait_until

import rimeid


@pytest.mark.parametrize(
    "way", [{}, {"clock": "anchored"}, {"clock": "system"}, {"clock": "coarse", "wait": "spin"}, {"spread": True}]
)
def test_every_call_gives_rising_ints(way):
    with rimeid.Generator(node=7, **way) as ids:
        all_ids = [ids.next_id(), ids.try_next_id(), *ids.take(10_000), *ids.take(0), *islice(ids, 3), next(ids)]
    assert all_ids == sorted(set(all_ids)) and len(all_ids) == 10_006
    assert {type(id) for id in all_ids} == {int}
    assert ids.decode(all_ids[-1]).node == ids.node == 7
    assert abs(ids.decode(all_ids[0]).time - datetime.now(UTC)) < timedelta(minutes=5)
    with pytest.raises(rimeid.ClosedError):
        ids.next_id()


def test_threads_share_a_generator_and_race_to_close_it():
    ids = rimeid.Generator(store="store", window="1h")

    def draw(_):
        mine = []
        with pytest.raises(rimeid.ClosedError):
            for id in ids:
                mine.append(id)
                if len(mine) == 20_000:
                    ids.close()
        return mine

    with ThreadPoolExecutor(4) as pool:
        all_ids = [id for mine in pool.map(draw, range(4)) for id in mine]
    assert len(set(all_ids)) == len(all_ids) >= 20_000
    assert list(leases().values()) == [False]


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free-threaded Python")
def test_the_gil_stays_off():
    assert not sys._is_gil_enabled()


def test_settings_may_be_python_values():
    ids = rimeid.Generator(
        store=Path("store"),
        layout=rimeid.Layout("twitter"),
        epoch=date(2020, 1, 1),
        tick=timedelta(milliseconds=10),
        window=timedelta(hours=1),
        grace=timedelta(hours=5),
        patience=timedelta(seconds=1),
        rollback="wait:2s",
        within=range(64, 96),
        quarantine=False,
        node=None,
    )
    assert ids.node in range(64, 96)
    assert ids.layout == rimeid.Layout("twitter,tick=10ms,epoch=1577836800000")
    assert ids.health().lease_left > timedelta(hours=4)


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({}, rimeid.SettingError, "never guessed"),
        ({"node": 1024}, rimeid.SettingError, "does not fit"),
        ({"node": -1}, rimeid.SettingError, "whole number"),
        ({"node": True}, rimeid.SettingError, "whole number"),
        ({"node": 1, "window": "5s"}, rimeid.SettingError, "no store"),
        ({"node": 1, "clock": "sundial"}, rimeid.SettingError, "coarse"),
        ({"node": 1, "epoch": datetime(2020, 1, 1)}, rimeid.SettingError, "time zone"),
        ({"node": 1, "epoch": date(2200, 1, 1)}, rimeid.ClockError, "future"),
        ({"node": 1, "grace": "1h"}, rimeid.SettingError, "no store"),
        ({"node": 1, "rollback": "ignore"}, rimeid.SettingError, "carry-on"),
        ({"store": "store", "patience": "soon"}, rimeid.SettingError, "patience"),
        ({"nod": 1}, TypeError, "no setting 'nod'"),
        ({"store": ""}, rimeid.SettingError, "empty"),
        ({"store": "store", "window": 5}, rimeid.SettingError, "10s"),
        ({"store": "store", "within": range(0, 8, 2)}, TypeError, "within"),
        ({"store": b"store"}, TypeError, "URL or a path"),
        ({"store": "postgress://app:hunter2@127.0.0.1:1/orders"}, rimeid.SettingError, "postgres://"),
        ({"store": PurePath("postgres://app:hunter2@127.0.0.1:1/orders")}, rimeid.SettingError, "postgres"),
        ({"store": "store", "expect": "0123456789abcdef"}, rimeid.WrongStoreError, "no fingerprint"),
    ],
)
def test_a_bad_setting_is_named(settings, error, words):
    with pytest.raises(error, match=words) as raised:
        rimeid.Generator(**settings)
    assert "hunter2" not in repr(raised.value)


def test_a_bad_count_is_refused_at_once():
    ids = rimeid.Generator.from_env(node=7)
    for count, error in [(-1, rimeid.InvalidValueError), (1.0, TypeError), (2**62, MemoryError)]:
        with pytest.raises(error):
            ids.take(count)


def test_the_environment_is_read_only_when_asked_for(monkeypatch):
    monkeypatch.setenv("RIMEID_STORE", "store")
    monkeypatch.setenv("RIMEID_WITHIN", "10..20")
    first = rimeid.Generator.from_env()
    second = rimeid.Generator.from_env(within="30..40", expect=first.fingerprint)
    assert first.node in range(10, 20) and second.node in range(30, 40)
    assert rimeid.Generator(store="store", node=50).node == 50
    monkeypatch.setenv("RIMEID_WINDOW", "")
    with pytest.raises(rimeid.SettingError, match="RIMEID_WINDOW"):
        rimeid.Generator.from_env()


def test_health_tells_what_is_wrong():
    ids = rimeid.Generator(store="store", window="1h")
    health = ids.health()
    assert health and health.ready and health.problem is None and not health.may_have_repeated
    assert len(health.fingerprint) == 16
    ids.close()
    ids.close()
    assert not ids.health() and isinstance(ids.health().problem, rimeid.ClosedError)
    alone = rimeid.Generator.from_env(node=7)
    assert alone.health() and alone.health().lease_left is None and alone.fingerprint is None


def test_ids_go_on_past_the_window_while_the_store_is_away():
    ids = rimeid.Generator(store="store", window="1s", grace="1h")
    Path("store").rename("away"), Path("store").touch()
    first = ids.decode(ids.next_id()).unix_ms
    wait_until(lambda: ids.decode(ids.next_id()).unix_ms > first + 2000 and ids.health().problem)
    assert ids.health().ready and ids.health().lease_left > timedelta(minutes=30)


def test_a_forgotten_generator_gives_its_lease_back():
    rimeid.Generator(store="store").next_id()
    gc.collect()
    assert list(leases().values()) == [False]


def test_a_generator_is_its_own_copy_and_is_not_pickled():
    ids = rimeid.Generator(store="store")
    assert copy.copy(ids) is ids and copy.deepcopy({"ids": ids})["ids"] is ids
    for thing in [ids, ids.next_id]:
        with pytest.raises(TypeError, match="cannot be pickled"):
            pickle.dumps(thing)


def test_an_error_has_a_name_and_a_time_and_survives_pickling():
    ids = rimeid.Generator(store="store", layout="time:30,node:4,sequence:1", tick="1h")
    with pytest.raises(rimeid.WouldWaitError) as raised:
        for _ in range(5):
            ids.try_next_id()
    error = pickle.loads(pickle.dumps(raised.value))
    assert (str(error), error.name) == (str(raised.value), "sequence_used_up") and 0 < error.retry_after <= 3600


def test_a_restored_process_takes_another_node_id(run):
    run("""
        ids = rimeid.Generator(store="store")
        before = ids.node
        rimeid.after_restore()
        while True:
            try:
                assert ids.decode(ids.next_id()).node != before
                break
            except rimeid.LeaseError:
                pass
    """)


def test_the_default_generator_comes_from_the_environment_unless_it_is_set(run, monkeypatch):
    monkeypatch.setenv("RIMEID_WITHIN", "0..8")
    monkeypatch.setenv("RIMEID_STORE", "store")
    run("""
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(8) as pool:
            nodes = set(pool.map(lambda _: rimeid.decode(rimeid.next_id()).node, range(8)))
        assert nodes == {rimeid.get_default().node}
        rimeid.set_default(rimeid.Generator(store="store", node=9))
        assert rimeid.decode(rimeid.next_id()).node == 9
    """)
    assert list(leases().values()) == [False, False]
