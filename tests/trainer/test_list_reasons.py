"""The repair list's order, reasons, waits and printed forms. The logs are made up."""

import csv
import zipfile
from datetime import datetime

import pytest

from pibayes.kinds.outages.safety import SafetyRule
from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.reading import read_table

HEADER = "unit,reported,symptom,restored"
NOW = datetime(2024, 3, 20, 9, 30)


@pytest.fixture
def rank(tmp_path):
    def rank(rows, out="list.csv", header=HEADER, now=NOW, **options):
        log = tmp_path / "log.csv"
        log.write_text("\n".join([header, *rows]), encoding="utf-8")
        return jobs.rank("lift-priority", log, tmp_path / out, Recipe(**options), now=now).repairs

    return rank


def test_a_lift_long_down_shows_its_wait_and_goes_by_it(rank):
    rows = ["A,2024-03-20 08:30,fan,", "B,2024-03-05 08:30,door,", "C,2024-03-19 20:00,lamp,"]
    repairs = rank(rows)
    assert [(job.unit, job.waited, job.severity, job.reasons) for job in repairs.jobs] == [
        ("B", "15 days", "high", ["waiting 15 days"]),
        ("C", "13 hours", "high", ["waiting 13 hours"]),
        ("A", "60 min", "routine", ["an ordinary fault, placed by its chance of a long repair"]),
    ]
    assert repairs.jobs[0].chance == "100" and "2024-03-20 09:30" in repairs.dated
    old = rank(rows, now=datetime(2026, 1, 1))
    assert old.jobs[0].waited == "15 days" and "last entry, 2024-03-20 08:30" in old.dated
    assert "2026-01-01" in old.title
    assert rank(rows[1:2]).jobs[0].waited == "15 days"


def test_a_row_that_may_only_need_closing_is_not_called_overdue(rank):
    (job,) = rank(["A,2024-03-05 08:30,door,", "A,2024-03-06 08:30,fan,2024-03-06 09:00"]).jobs
    assert job.chance != "100" and "may only need closing" in job.reasons[-1]
    assert not any("waiting" in why or "ordinary" in why for why in job.reasons)


def test_only_the_site_can_say_that_a_lift_is_the_only_one(rank):
    rows = ["A,2024-03-05 08:30,door,", "B,2024-03-20 09:00,door,", "C,2024-03-20 09:10,困人,"]
    assert "only lift" not in str(rank(rows[:1], importance={"A": 1}).rows)
    repairs = rank(rows, only_lifts=("b", "Z"))
    assert [(job.unit, job.reasons[0]) for job in repairs.jobs] == [
        ("C", "someone is trapped"),
        ("B", "the building's only lift"),
        ("A", "waiting 15 days"),
    ]
    assert "“Z”" in repairs.notes[0]


def test_a_recurring_fault_is_counted_by_lift_and_symptom(rank):
    past = [("02-01", "door"), ("03-02", "Door"), ("03-05", "fan"), ("03-09", "door")]
    rows = [f"A,2024-{day} 08:00,{what},2024-{day} 09:00" for day, what in past]
    first, second = rank([*rows, "B,2024-03-20 08:00,door,", "A,2024-03-20 09:00,door,"]).jobs
    assert (first.unit, first.reasons[-1]) == ("A", "third report of “door” in 30 days")
    assert "30 days" not in str(second.reasons)


def test_usually_is_said_only_when_the_log_shows_it(rank):
    rows = [f"A,2024-01-{day} 08:00,motor,2024-01-{day + 1} 09:00" for day in range(10, 28, 2)]
    (job,) = rank([*rows, "A,2024-03-20 09:00,motor,"]).jobs
    assert job.reasons == ["faults like this usually take over 8 hours"]
    assert "usually" not in str(rank([rows[0], "A,2024-03-20 09:00,motor,"]).rows)


@pytest.mark.parametrize(
    ("symptom", "reason"),
    [
        ("passenger trapped", "someone is trapped"),
        ("门故障 ‖ 是否困人: 是", "someone is trapped"),
        ("乘客受伤", "someone is hurt"),
        *(
            (symptom, "safety first")
            for symptom in (
                *("no one trapped", "无困人", "疑似困人", "困人已救出", "困人演练", "smoke"),
                *("门故障 ‖ 是否困人: 不详", "man was trapped, now freed", "bag trapped in door"),
            )
        ),
    ],
)
def test_harm_is_stated_only_when_the_report_is_plain(symptom, reason):
    assert SafetyRule().reason(symptom).say("en").startswith(reason)


def test_every_form_has_the_other_columns_as_text(rank, tmp_path):
    rows, header = ["007,2024-03-20 09:00,困人,,=1+1,<b>x</b>,0123"], HEADER + ",Why,note,tel"
    for ending in ("csv", "xlsx", "html"):
        rank(rows, f"list.{ending}", header)
    with (tmp_path / "list.csv").open(encoding="utf-8-sig", newline="") as file:
        headings, cells = csv.reader(file)
    assert headings[:8] == [
        *("Order", "Severity", "Lift", "Symptom", "Reported"),
        *("Chance, %: out for over 8 hours", "Why", "Row in the log"),
    ]
    assert headings[10:] == ["Why (2)", "note", "tel"]
    assert cells[8:] == ["30 min", "2024-03-20 09:30", "'=1+1", "<b>x</b>", "0123"]
    row = read_table(tmp_path / "list.xlsx").cells.row(0)
    assert (*row[1:3], *row[-3:]) == ("urgent", "007", "=1+1", "<b>x</b>", "0123")
    with zipfile.ZipFile(tmp_path / "list.xlsx") as book:
        assert b"Print_Titles" in book.read("xl/workbook.xml")
        assert b"Lift repairs, 2024-03-20" in book.read("xl/worksheets/sheet1.xml")
    page = (tmp_path / "list.html").read_text("utf-8")
    assert "&lt;b&gt;x" in page and "▲ urgent" in page and "2024-03-20 09:30" in page


@pytest.mark.parametrize("ending", ["csv", "xlsx", "html"])
def test_an_empty_list_says_so(rank, ending):
    repairs = rank(["A,2024-03-05 08:30,door,2024-03-05 09:00"], f"list.{ending}")
    assert (repairs.jobs, repairs.notes) == ([], ["No fault is open."])
