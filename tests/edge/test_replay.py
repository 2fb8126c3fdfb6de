import gzip
import json

import pytest

from pibayes.cli import main
from pibayes.commands.demo.signal import (
    falling,
    lying,
    simulate,
    simulate_daily_life,
    simulate_fall,
    walking,
)
from support.models import binned, door_model, save


@pytest.fixture
def replay(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(door_model(binned("wait", [5], [[0, 3], [1, 0]])), tmp_path / "door.json")

    def replay(command_line, files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        status = main(["replay", *command_line.split()])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return replay


DOORS = b"t,door,load,wait,note\n1,shut,low,1,\n2,open,high,9,stuck\n"


def test_table_prints_alerts_with_every_column(replay):
    status, (alert,), err = replay("door.json doors.csv", {"doors.csv": DOORS})
    assert (status, err) == (0, "")
    assert (alert["label"], alert["source"], alert["t"]) == ("fault", "doors.csv", 2)
    assert alert["probabilities"]["fault"] == pytest.approx(0.925, abs=0.001)
    assert alert["features"] == {"t": 2, "door": "open", "load": "high", "wait": 9, "note": "stuck"}


def test_all_prints_every_row(replay):
    _, rows, _ = replay("door.json doors.csv --all", {"doors.csv": DOORS})
    assert [(row["label"], row["alert"]) for row in rows] == [("ok", False), ("fault", True)]


def test_table_needs_no_clock(replay):
    _, (alert,), _ = replay("door.json doors.csv", {"doors.csv": b"door,load,wait\nopen,high,9\n"})
    assert alert["t"] is None


def test_reasons_come_in_chinese(replay):
    _, (alert,), _ = replay("door.json doors.csv --language zh", {"doors.csv": DOORS})
    assert any("一" <= character <= "鿿" for character in alert["reasons"][0])


def test_skipped_lines_are_reported(replay):
    status, alerts, err = replay("door.json doors.csv", {"doors.csv": DOORS + b"card full\n"})
    assert (status, len(alerts)) == (0, 1)
    assert "doors.csv: skipped 1 of 3 lines" in err


def test_unusable_file_does_not_stop_the_others(replay):
    status, alerts, err = replay("door.json none*.csv doors.csv", {"doors.csv": DOORS})
    assert (status, len(alerts)) == (2, 1)
    assert "none*.csv: cannot be read" in err


def test_wildcards_expand_but_a_real_name_stands(replay):
    files = {"a1.csv": DOORS, "a2.csv": DOORS, "a[1].csv": DOORS}
    _, alerts, _ = replay("door.json a?.csv a[1].csv", files)
    assert [alert["source"] for alert in alerts] == list(files)


@pytest.mark.parametrize("rate_hz", [20, 50, 100, 200])
def test_each_file_with_a_fall_raises_one_alert(replay, rate_hz):
    fall = simulate_fall(rate_hz=rate_hz)
    files = {
        "fall.csv": fall.to_csv(),
        "again.csv.gz": gzip.compress(fall.to_csv()),
        "day.csv": simulate_daily_life(rate_hz=rate_hz).to_csv(),
    }
    _, alerts, _ = replay("fall " + " ".join(files), files)
    assert [alert["source"] for alert in alerts] == ["fall.csv", "again.csv.gz"]
    assert [alert["t"] for alert in alerts] == pytest.approx([fall.impacts_s[0]] * 2, abs=0.1)


def test_fall_before_the_damage_in_a_gzip_file_is_reported(replay):
    packed = gzip.compress(simulate([walking(5), falling(), lying(20)]).to_csv())
    status, alerts, errors = replay("fall cut.csv.gz", {"cut.csv.gz": packed[:-200]})
    assert (status, [alert["label"] for alert in alerts]) == (2, ["fall"])
    assert "cut short" in errors


def test_fall_at_the_very_end_is_scored(replay):
    signal = simulate([walking(5), falling(), lying(0.2)])
    _, alerts, _ = replay("fall fall.csv", {"fall.csv": signal.to_csv()})
    assert [alert["label"] for alert in alerts] == ["fall"]


def test_table_with_semicolons_keeps_the_commas_in_its_text(replay):
    content = b't;door;load;wait;note\n2,5;open;high;9,125;"stuck; bent, too"\n'
    _, (alert,), _ = replay("door.json doors.csv", {"doors.csv": content})
    assert [alert["features"][name] for name in ("t", "wait", "note")] == [
        2.5,
        9.125,
        "stuck; bent, too",
    ]


def test_table_with_tabs_does_not_guess_at_thousands(replay):
    content = b"door\tload\twait\nopen\thigh\t9,5\nopen\thigh\t1,250\n"
    _, (alert,), err = replay("door.json doors.csv --all", {"doors.csv": content})
    assert alert["features"]["wait"] == 9.5
    assert "skipped 1 of 2 lines" in err
