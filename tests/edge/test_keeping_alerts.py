"""Which closed alerts are kept, and for how long."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from pibayes.service.steady_time import STEADY_FOR_S, SteadyTime
from pibayes.service.store import alerts, schema
from pibayes.service.store.database import DATABASE_NAME
from pibayes.service.store.outcomes import Outcomes
from support.clock import FakeClock
from support.database import FIRST_SCHEMA, TIME, Opened, run_sql


def days_on(days):
    return datetime.fromisoformat(TIME) + timedelta(days=days)


def kept(opened):
    return [n for (n,) in opened.database.read("SELECT sequence FROM alerts ORDER BY sequence")]


def test_the_count_spares_open_unsent_and_more_urgent_alerts(tmp_path, monkeypatch):
    monkeypatch.setattr(alerts, "MAX_CLOSED_ALERTS", 3)
    opened = Opened(tmp_path).add(range(6)).add(range(6, 11), severity="high")
    opened.acknowledge([1], is_accepted=False).acknowledge(range(2, 11)).store.prune()
    assert kept(opened) == [0, 1, 5, 8, 9, 10]


def test_a_year_is_kept_and_all_that_came_before_the_upgrade(tmp_path):
    opened = Opened(tmp_path).add([1])
    opened.store.prune()
    opened.add([2, 3, 4, 5]).acknowledge([1, 2, 5]).acknowledge([3], is_accepted=False)
    for now in (None, days_on(365)):
        opened.store.prune(now)
        assert kept(opened) == [1, 2, 3, 4, 5]
    opened.store.prune(days_on(367))
    assert kept(opened) == [1, 3, 4]
    assert opened.store.last_sequence() == 5


def test_an_alert_with_a_doubtful_time_waits_for_a_later_one(tmp_path):
    opened = Opened(tmp_path)
    opened.store.prune()
    opened.add([1, 3], clock_synchronised=False).add([2]).add([4], time="2031-01-01T00:00:00.000Z")
    opened.acknowledge([1, 2, 3]).store.prune(days_on(400))
    assert kept(opened) == [3, 4]


def test_only_a_steady_clock_deletes():
    clock = FakeClock()
    time = SteadyTime(clock)
    assert time.now() is None
    clock.advance(STEADY_FOR_S)
    assert time.now() == clock.wall
    clock.synchronised = False
    assert time.now() is None
    clock.synchronised, clock.wall = True, clock.wall + timedelta(days=900)
    clock.advance(9 * STEADY_FOR_S)
    assert time.now() is None


@pytest.mark.parametrize("harm", ["", "ALTER TABLE drift RENAME COLUMN place TO plage"])
@pytest.mark.parametrize("version", [1, 2])
def test_an_older_files_verdict_becomes_an_outcome(tmp_path, version, harm):
    run_sql(tmp_path, FIRST_SCHEMA.read_text(encoding="utf-8"))
    with closing(sqlite3.connect(tmp_path / DATABASE_NAME)) as old:
        schema.migrate(old, 1, version)
        marked = old.execute("SELECT id, json_extract(entry, '$.verdict') FROM reviews").fetchall()
        old.executescript(harm)
    Opened(tmp_path).database.close()
    opened = Opened(tmp_path)
    assert [outcome[:2] for outcome in Outcomes(opened.database).newest(9)] == marked != []
    assert not opened.news()
