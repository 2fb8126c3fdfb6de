"""Untidy logs through `rank` and `convert`: no open danger may be lost. All are made up."""

import csv
import json

import pytest
import xlsxwriter

from pibayes.cli import main as edge
from pibayes_trainer.cli import main

HEADER = "unit,reported,symptom,restored"
AT, END = "2024-05-06 08:00", "2024-05-06 09:00"


@pytest.fixture
def run(tmp_path):
    def run(command, log):
        path, out = log, tmp_path / "out.csv"
        if isinstance(log, list):
            path = tmp_path / "log.csv"
            path.write_text("\n".join(log), encoding="utf-8")
        model = ["lift-priority"] if command == "rank" else []
        assert main([command, *model, str(path), "--out", str(out)]) == 0
        with out.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return run


def urgent(jobs):
    return sorted(job["Lift"] for job in jobs if job["Severity"] == "urgent")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("at", [AT, "2024-05-06"])
@pytest.mark.parametrize("closed", ["East,lamp", "East,困人", "West,困人", "East,"])
def test_an_open_row_never_merges_into_a_closed_one(run, tmp_path, capsys, step, at, closed):
    rows = [f"A,{at},{closed},{END}", f"A,{at},West,困人,"][::step]
    log = ["unit,reported,caller,symptom,restored", *rows]
    (job,) = run("rank", log)
    assert job["Severity"] == "urgent" and "same lift and time" in job["Why"]
    assert ("caller: West" in job["Why"]) == closed.startswith("East")
    run("convert", log)
    capsys.readouterr()
    assert edge(["replay", "lift-priority", str(tmp_path / "out.csv")]) == 0
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    assert [line["severity"] == "urgent" for line in lines] == ["困人" in row for row in rows]


@pytest.mark.parametrize(
    ("fault", "restore"), [("困人", ""), ("困人", "已修复"), ("door", "Door"), ("door", "fixed")]
)
def test_a_fault_and_its_restore_may_be_two_rows(run, capsys, fault, restore):
    log = [HEADER, f"A,{AT},{fault},", f"B,{AT},fan,", f"A,{AT},{restore},{END}"]
    assert [job["Lift"] for job in run("rank", log)] == ["B"]
    assert "taken as the restore" in "".join(capsys.readouterr())
    mended, _ = run("convert", log)
    assert (mended["symptom"], mended["restored"]) == (fault, "2024-05-06T09:00:00")


def test_a_trapped_person_comes_before_older_hazards(run):
    rows = ["A,2024-05-01 08:00,底坑积水,,", "B,2024-05-01 08:00,无困人,,", f"C,{AT},溜梯,,是"]
    jobs = run("rank", [HEADER + ",是否困人", *rows])
    assert jobs[0]["Lift"] == "C" and urgent(jobs) == list("ABC")


def test_only_rows_that_agree_in_everything_are_one_fault(run):
    rows = [f"1,A,{AT},door,", f"2,a ,{AT},Door,", f"3,A,{AT},fan,"]
    jobs = run("rank", ["序号," + HEADER, *rows])
    assert sorted(job["Symptom"] for job in jobs) == ["door", "fan"]


def test_the_whole_row_is_read_for_danger(run):
    log = [
        HEADER + ",是否困人,备注",
        f"A,{AT},门故障,,否,",
        f"B,{AT},门故障,,是,",
        f"C,{AT},门故障,,,里面有两位老人",
        f"D,{AT},门故障,乘客被困中,,",
        f"E,{AT},,,是,",
    ]
    assert urgent(run("rank", log)) == list("BCDE")
    converted = [",".join(row.values()) for row in run("convert", log)]
    assert urgent(run("rank", [HEADER, *converted])) == list("BCDE")


@pytest.mark.parametrize("mark", ["同上", "〃", '""""', "Ditto.", "same as above"])
def test_ditto_marks_repeat_the_row_above(run, mark):
    rows = [f"A,{AT},困人,", f"B,{mark},{mark},{mark}", f"C,{mark},{mark},", f"D,{AT},fan,"]
    jobs = run("rank", [HEADER, *rows])
    assert urgent(jobs) == list("ABC")
    assert {job["Reported"] for job in jobs} == {AT + ":00"}


@pytest.mark.parametrize("cell", ["看过了", "稍后", "2024-13-45", "2092-05-06 09:00"])
def test_an_odd_time_of_restoring_is_flagged_and_blocks_nothing(run, capsys, cell):
    rows = [f"A,{AT},door,{cell}", f"B,{END},fan,", f"C,{AT},困人,{cell}", f"D,?,困人,{cell}"]
    jobs = run("rank", [HEADER, *rows, f"E,{AT},door,{END}"])
    assert urgent(jobs) == ["C", "D"] and [job["Lift"] for job in jobs[2:]] == ["B", "A"]
    assert [cell in job["Why"] for job in jobs] == [True, True, False, True]
    capsys.readouterr()
    assert [row["restored"] for row in run("convert", [HEADER, *rows[:3]])] == ["", "", ""]
    assert "count as open: 2 (lines: 2, 4)" in capsys.readouterr().err


def test_a_report_in_the_future_is_flagged_and_not_learnt_from(run, tmp_path, capsys):
    jobs = run("rank", [HEADER, f"A,{AT},door,", "B,2092-05-06 08:00,困人,"])
    assert [(job["Lift"], "future" in job["Why"]) for job in jobs] == [("B", True), ("A", False)]
    assert "never learnt from: 1 (lines: 3)" in capsys.readouterr().err
    log, out = str(tmp_path / "log.csv"), str(tmp_path / "m.json")
    assert main(["train", log, "--kind", "outages", "--out", out]) == 2
    assert "there is nothing to learn" in capsys.readouterr().err


def test_a_range_gives_its_start_to_the_report_and_its_end_to_the_restore(run, capsys):
    (row,) = run("convert", [HEADER, "A,2024/5/6 8:00-8:20,door,2024/5/6 9:00-11:00"])
    assert (row["reported"], row["restored"]) == ("2024-05-06T08:00:00", "2024-05-06T11:00:00")
    assert "a range of local times" in capsys.readouterr().err


def test_a_hidden_entrapment_is_listed_and_flagged(run, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        sheet = book.add_worksheet()
        for place, row in enumerate([HEADER, f"A,{AT},door", f"B,{AT},困人"]):
            sheet.write_row(place, 0, row.split(","))
        sheet.set_row(2, options={"hidden": True})
    jobs = run("rank", tmp_path / "log.xlsx")
    assert [(job["Lift"], "hidden" in job["Why"]) for job in jobs] == [("B", True), ("A", False)]
