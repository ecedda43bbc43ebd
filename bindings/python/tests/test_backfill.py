"""IDs at past times, and the bound for a reader who tails a table."""

from datetime import UTC, datetime, timedelta

import freezegun
import pytest

import rimeid

MAY = datetime(2026, 5, 1, 12, tzinfo=UTC)
DAY, MS = timedelta(days=1), timedelta(milliseconds=1)


def test_a_backfill_takes_times_in_any_order_and_goes_on_after_an_earlier_run():
    first = rimeid.Backfill(1023)
    ids = [first.id_at(time) for time in [MAY, MAY - DAY, MAY]]
    parts = [(part.time, part.node, part.sequence) for part in map(rimeid.decode, ids)]
    assert parts == [(MAY, 1023, 0), (MAY - DAY, 1023, 0), (MAY, 1023, 1)]
    second = rimeid.Backfill(1023)
    for id in ids:
        second.skip(str(id))
    assert second.id_at(MAY) == ids[2] + 1


def test_a_backfill_refuses_a_full_tick_and_a_node_id_that_does_not_fit():
    ids = rimeid.Backfill(1, "time:41,node:2,sequence:1")
    assert ids.id_at(MAY) + 1 == ids.id_at(MAY)
    with pytest.raises(rimeid.Error, match="is full"):
        ids.id_at(MAY)
    with pytest.raises(rimeid.InvalidValueError):
        rimeid.Backfill(1024)


def test_settled_lies_below_every_id_that_may_still_appear():
    lags = {"clock_lag": DAY, "commit_lag": 2 * DAY}
    ids = rimeid.Backfill(0, "twitter")
    bound = rimeid.settled(MAY, layout="twitter", **lags)
    assert ids.id_at(MAY - 3 * DAY - 2 * MS) < bound <= ids.id_at(MAY - 3 * DAY)
    with freezegun.freeze_time(MAY):
        assert rimeid.Layout("twitter").settled(**lags) == bound
