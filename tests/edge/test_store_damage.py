"""What the database's opening makes of each kind of harm to a file at rest."""

import json
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from pibayes.alerts.alert import Alert
from pibayes.service.store import schema
from pibayes.service.store.database import DATABASE_NAME, DEGRADED_FOR_S
from pibayes.service.store.notes import Notes
from support.database import FIRST_SCHEMA, Opened, alert_id, fill_every_table, make_alert, run_sql

TABLES = ("alerts", "faults", "signals", "reviews", "drift", "visits", "notes", "outcomes")


@pytest.fixture
def state(tmp_path):
    fill_every_table(tmp_path / "state")
    return tmp_path / "state"


def counts(opened):
    return {table: opened.database.read(f"SELECT count(*) FROM {table}")[0][0] for table in TABLES}


WHOLE = dict(zip(TABLES, (9, 1, 1, 1, 2, 1, 1, 1), strict=True))


def open_alerts(opened):
    rows = [row for row in opened.store.unfinished() if row.closing is None]
    return {row.id: Alert(**json.loads(row.payload)) for row in rows}


def flip(path, near, offset=0, bit=1):
    content = bytearray(path.read_bytes())
    content[content.index(near) + offset] ^= bit
    path.write_bytes(content)


def copy_as_after_a_crash(folder):
    return shutil.copytree(folder, folder.with_name("crashed"))


def test_a_first_start_and_a_sound_file_say_nothing(tmp_path, state):
    run_sql(state, "ANALYZE; VACUUM;")
    for folder in (tmp_path / "new", tmp_path / "new", state):
        opened = Opened(folder)
        assert (opened.problems(), opened.news()) == ("", "")
        opened.database.close()


def test_every_table_is_tested(state):
    assert schema.layout(len(schema.SCHEMA_STEPS)).columns.keys() == {*TABLES, "checksums"}


@pytest.mark.parametrize("harm", ["", "ALTER TABLE drift RENAME COLUMN place TO plage"])
def test_the_first_schema_is_upgraded_whole(tmp_path, harm):
    run_sql(tmp_path, FIRST_SCHEMA.read_text(encoding="utf-8") + harm)
    with closing(sqlite3.connect(tmp_path / DATABASE_NAME)) as old:
        before = {table: old.execute(f"SELECT * FROM {table}").fetchall() for table in TABLES[:-2]}
    opened = Opened(tmp_path)
    for table, rows in before.items():
        assert [r[: len(rows[0])] for r in opened.database.read(f"SELECT * FROM {table}")] == rows
    assert opened.database.read("PRAGMA user_version") == [(len(schema.SCHEMA_STEPS),)]
    assert bool(opened.news()) == bool(harm)


@pytest.mark.parametrize(
    ("near", "offset", "bit"),
    [
        *((b"SQLite format", offset, 4) for offset in (0, 16, 18, 21, 31, 63)),
        (b"SQLite format", 47, 1),
        (b"SQLite format", 59, 2),
        (b"SQLite format", 63, 2),
        (b"SQLite format", 60, 128),
        (b"payload TEXT", 0, 1),
        (b"payload TEXT", 0, 128),
        (b"CREATE TABLE visits", 2, 1),
        (b"visitsvisits", 1, 1),
        (b"CREATE INDEX alerts_in_order", 2, 1),
    ],
)
def test_a_flipped_header_or_definition_loses_no_row(state, near, offset, bit):
    flip(state / DATABASE_NAME, near, offset, bit)
    damaged = (state / DATABASE_NAME).read_bytes()
    opened = Opened(state)
    assert counts(opened) == WHOLE
    assert open_alerts(opened)[alert_id(9)] == make_alert(9)
    [kept] = state.glob(f"{DATABASE_NAME}.*")
    assert kept.read_bytes() == damaged
    assert kept.name in opened.news()
    assert opened.database.is_on_disk


@pytest.mark.parametrize(
    ("change", "is_in_doubt"),
    [
        ("payload = replace(payload, 'Room 101', 'Room 103')", True),
        ("payload = replace(payload, 'urgent', 'urgenu')", True),
        ('payload = replace(payload, \'"label": "fall"\', \'"lbel": "fall"\')', True),
        ("payload = replace(payload, '1.5', '1e999')", True),
        ("payload = replace(payload, 'Room', '\\ud800')", True),
        ("payload = replace(payload, 'Room', CAST(x'ff' AS TEXT))", True),
        ("payload = json_set(payload, '$.colour', 'red')", True),
        ("payload = substr(payload, 1, 200)", True),
        ("payload = printf('%.*c', 100000, '[')", True),
        ("payload = 7", True),
        ("payload = CAST(payload AS BLOB)", False),
        ("sequence = 9223372036854775807", False),
        ("sequence = 'nine'", False),
        ("id = NULL", False),
        ("key = x'00'", False),
        ("closing = 0", False),
        ("closing = ''", False),
        ("closing_accepted = 1", False),
    ],
)
def test_a_spoilt_open_alert_stays_open_and_urgent(state, change, is_in_doubt):
    run_sql(state, f"UPDATE alerts SET {change} WHERE sequence = 9")
    first = Opened(state)
    assert "Alerts kept in part: 1." in first.news()
    first.database.close()
    opened = Opened(state)
    alert = open_alerts(opened)[alert_id(9)]
    assert (alert.severity, alert.sequence, opened.store.last_sequence()) == ("urgent", 9, 9)
    assert ("record was damaged" in alert.message) == is_in_doubt
    assert alert.to_json().encode()
    assert (counts(opened), opened.news()) == (WHOLE, "")


def test_a_changed_letter_is_noticed_in_an_alert_of_the_first_schema(state):
    run_sql(state, "UPDATE alerts SET payload = replace(payload, 'A1', 'A3') WHERE sequence = 2")
    assert "Alerts kept in part: 1." in Opened(state).news()


def test_what_is_left_of_an_alert_is_told_in_the_device_s_language(state):
    flip(state / DATABASE_NAME, f'{{"id": "{alert_id(9)}'.encode())
    alert = open_alerts(Opened(state, "zh"))[alert_id(9)]
    assert alert.message.startswith("Room 101 有人跌倒.该警报的存储记录已损坏")
    assert alert == make_alert(9, message=alert.message, translations=alert.translations)


@pytest.mark.parametrize(
    ("number", "closing", "is_open"),
    [(3, "'?'", False), (7, "'?'", True), (7, "replace(closing, '2030', '20z0')", False)],
)
def test_a_spoilt_closing_closes_only_with_evidence(state, number, closing, is_open):
    run_sql(state, f"UPDATE alerts SET closing = {closing} WHERE sequence = {number}")
    assert (alert_id(number) in open_alerts(Opened(state))) == is_open


@pytest.mark.parametrize(
    ("table", "change", "said"),
    [
        ("visits", "entry = replace(entry, 'measures', 'measurer')", "Lost visits: 1."),
        ("visits", "entry = '[]'", "Lost visits: 1."),
        ("reviews", "entry = CAST(x'ff' AS TEXT)", "Lost marked cases: 1."),
        ("signals", "snippet = 'text'", "Lost alerts' signals: 1."),
        ("faults", "symptom = x'ff'", "Lost lift faults: 1."),
        ("drift", "entry = json_set(entry, '$.periods[0].rows', 'x')", "Lost drift counts: 2."),
        ("notes", "entry = replace(entry, '12', '13')", "Lost notes"),
    ],
)
def test_another_spoilt_row_is_dropped_and_named(state, table, change, said):
    run_sql(state, f"UPDATE {table} SET {change}")
    opened = Opened(state)
    assert counts(opened) == WHOLE | {table: 0}
    assert said in opened.news()


def test_a_trigger_cannot_keep_alerts_out(state):
    run_sql(state, "CREATE TRIGGER no BEFORE INSERT ON alerts BEGIN SELECT RAISE(IGNORE); END")
    assert 10 in Opened(state).add([10]).numbers()


def test_alerts_are_found_where_sqlite_cannot_reach_them(state):
    before = open_alerts(Opened(copy_as_after_a_crash(state)))
    content = bytearray((state / DATABASE_NAME).read_bytes())
    content[::4096] = bytes(len(content) // 4096)
    content[100] = 0
    (state / DATABASE_NAME).write_bytes(content)
    opened = Opened(state)
    assert open_alerts(opened) == before
    assert "Some visits may be lost." in opened.news()


def test_a_row_that_its_page_no_longer_counts_is_missed(state):
    content = bytearray((state / DATABASE_NAME).read_bytes())
    content[content.index(b'{"until": 12}') // 4096 * 4096 + 4] ^= 1
    (state / DATABASE_NAME).write_bytes(content)
    assert "Some notes (such as a standby) may be lost" in Opened(state).news()


def test_rows_of_another_table_are_not_taken_for_alerts(state):
    run_sql(
        state,
        """PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage =
        (SELECT rootpage FROM sqlite_master WHERE name = 'drift') WHERE name = 'alerts'""",
    )
    assert sorted(alert.sequence for alert in open_alerts(Opened(state)).values()) == [1, 2, 9]


@pytest.mark.parametrize("place", [10, 17, 32 + 9, 32 + 24 + 3000])
def test_a_flipped_bit_in_the_log_loses_no_later_commit(state, place):
    running = Opened(state).add([10, 11])
    Notes(running.database).write("later", {"a": 1})
    crashed = copy_as_after_a_crash(state)
    flip(crashed / f"{DATABASE_NAME}-wal", b"", place)
    opened = Opened(crashed)
    assert opened.numbers()[-2:] == [10, 11]
    assert Notes(opened.database).read("later") == {"a": 1}


def test_a_sound_log_is_no_damage(state):
    running = Opened(state).add(range(10, 400))  # Enough for the log to start over.
    opened = Opened(copy_as_after_a_crash(state))
    assert (opened.numbers(), opened.news()) == (running.numbers(), "")


def test_a_later_release_s_file_and_log_are_set_aside_unchanged(state):
    with closing(sqlite3.connect(state / DATABASE_NAME)) as later:
        later.executescript("ALTER TABLE alerts ADD COLUMN wearer; PRAGMA user_version = 99;")
        crashed = copy_as_after_a_crash(state)
    before = [(crashed / f"{DATABASE_NAME}{end}").read_bytes() for end in ("", "-wal")]
    opened = Opened(crashed)
    assert "later release" in opened.news()
    assert counts(opened) == WHOLE
    opened.add([10]).database.close()
    kept = [(crashed / f"{DATABASE_NAME}.newer-1{end}").read_bytes() for end in ("", "-wal")]
    assert kept == before


@pytest.mark.parametrize("harm", ["emptied", "deleted"])
def test_an_emptied_database_is_named_once(state, harm):
    path = state / DATABASE_NAME
    path.write_bytes(b"") if harm == "emptied" else path.unlink()
    opened = Opened(state).add([1])
    assert "emptied or deleted" in opened.news()
    assert opened.health.report()["state"] == "ok"
    opened.database.close()
    opened = Opened(state)
    assert (opened.numbers(), opened.news()) == ([1], "")


def test_health_is_degraded_for_a_day_and_the_file_stays(state, monkeypatch):
    run_sql(state, "UPDATE visits SET entry = ''")
    Opened(state).database.close()
    opened = Opened(state)
    assert "damaged-1" in opened.problems()
    tomorrow_s = time.time() + DEGRADED_FOR_S
    monkeypatch.setattr(time, "time", lambda: tomorrow_s)
    opened.database.mend()
    assert not opened.problems()
    assert (state / f"{DATABASE_NAME}.damaged-1").exists()


def test_a_damaged_file_stays_in_place_until_its_copy_can_be_written(state):
    run_sql(state, "UPDATE visits SET entry = ''")
    (state / f".{DATABASE_NAME}.new").mkdir()
    for _ in range(2):
        opened = Opened(state)
        assert (opened.health.report()["state"], len(open_alerts(opened))) == ("failed", 3)
    (state / f".{DATABASE_NAME}.new").rmdir()
    opened.database.mend()
    assert "Lost visits: 1." in opened.news()
