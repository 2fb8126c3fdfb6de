import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from pibayes import PibayesError
from pibayes.alerts.alert import Closing
from pibayes.service.store.database import DATABASE_NAME
from pibayes.service.store.files import claim_state_dir
from support.database import Opened, alert_id


def test_recent_closings_keep_urgent_ones_apart(tmp_path):
    opened = Opened(tmp_path).add([1, 2, 3]).add([4, 5, 6], severity="high").add([7])
    closings = opened.acknowledge(range(1, 7)).store.recent_closings(2)
    expected = [(alert_id(number), number < 4) for number in (6, 5, 3, 2)]
    assert [(json.loads(text)["id"], is_urgent) for text, is_urgent in closings] == expected


def test_an_old_alert_that_closed_last_is_the_latest_closing(tmp_path):
    opened = Opened(tmp_path).add([1, 2, 3]).acknowledge([2, 3])
    closing = Closing(alert_id(1), "2031-01-01T00:00:00.000Z", "acknowledged", None).to_json()
    opened.store.close(alert_id(1), closing)
    assert opened.store.recent_closings(1) == [(closing, True)]


def test_skipped_sequences_stay_skipped(tmp_path):
    opened = Opened(tmp_path).add([1])
    for used in (40, 7):
        opened.store.skip_sequences_to(used)
    opened.database.close()
    opened = Opened(tmp_path)
    assert opened.store.last_sequence() == 40
    assert opened.add([41]).store.last_sequence() == 41


@pytest.mark.parametrize("harm", ["page overwritten", "cut short"])
def test_what_can_be_read_of_a_damaged_file_is_carried_over(tmp_path, harm):
    Opened(tmp_path).add(range(200)).database.close()
    content = bytearray((tmp_path / DATABASE_NAME).read_bytes())
    place = content.index(b"x" * 600, len(content) * 9 // 10) // 4096 * 4096
    content[place : place + 4096 if harm == "page overwritten" else None] = b"\xff" * 4096
    (tmp_path / DATABASE_NAME).write_bytes(content)
    opened = Opened(tmp_path).add([200])
    assert "damaged-1" in opened.problems()
    assert (tmp_path / f"{DATABASE_NAME}.damaged-1").read_bytes() == content
    opened.database.close()
    assert len(Opened(tmp_path).numbers()) >= (197 if harm == "page overwritten" else 160)


@pytest.mark.parametrize("fault", ["query_only = ON", "max_page_count = 1"])
def test_a_read_only_or_full_disk_loses_nothing_once_it_mends(tmp_path, fault):
    opened = Opened(tmp_path).add([0])
    opened.database.read(f"PRAGMA {fault}")
    assert opened.add(range(1, 20)).numbers() == list(range(20))
    assert "cannot be stored" in opened.problems()
    assert opened.health.report()["state"] == "failed"
    opened.database.mend()
    assert not opened.problems()
    assert Opened(tmp_path).numbers() == list(range(20))


def test_a_full_disk_is_told_before_an_alert_needs_it(tmp_path, monkeypatch):
    opened, usage = Opened(tmp_path), shutil.disk_usage(tmp_path)
    for free, state in ((4096, "failed"), (10**9, "ok")):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: usage._replace(free=free))
        opened.database.mend()
        assert opened.health.report()["state"] == state


def test_another_program_s_lock_holds_no_alert_back(tmp_path):
    opened = Opened(tmp_path).add([0])
    with closing(sqlite3.connect(tmp_path / DATABASE_NAME)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert opened.add([1]).numbers() == [0, 1]
        opened.database.mend()
        assert "locked" in opened.problems()
    opened.database.close()
    assert Opened(tmp_path).numbers() == [0, 1]


def test_a_file_that_could_not_be_opened_at_first_is_merged_and_not_replaced(tmp_path):
    Opened(tmp_path).add([0]).database.close()
    path = tmp_path / DATABASE_NAME
    away = path.rename(tmp_path / "away")
    path.mkdir()
    opened = Opened(tmp_path).add([1])
    path.rmdir()
    away.rename(path)
    opened.database.close()
    assert Opened(tmp_path).numbers() == [0, 1]


def test_a_wrong_state_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(PibayesError, match="state_dir"), claim_state_dir(tmp_path / "file/state"):
        pass
