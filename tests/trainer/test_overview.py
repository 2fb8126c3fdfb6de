"""The manager's page, against sums worked by hand."""

import re
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest

from pibayes.base.errors import PibayesError
from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.cli import main
from pibayes_trainer.kinds.outages.overview import is_entrapment

HEAD = "unit,reported,symptom,restored\n"
LOG = """\
A,2025-01-01 08:00,door fault,2025-01-01 12:00
A,2025-01-01 10:00,passenger trapped,2025-01-01 14:00
B,2025-01-31 20:00,"stopped, no one trapped",2025-02-01 06:00
A,2025-01-20 09:00,Door fault,2025-01-20 10:00
B,2025-02-09 00:00,noise,
A,2025-02-10 22:00,door fault,2025-02-11 00:00
"""


def page_of(tmp_path, rows, head=HEAD, **choices):
    (tmp_path / "log.csv").write_text(head + rows, encoding="utf-8")
    out = jobs.overview(tmp_path / "log.csv", tmp_path / "view.html", Recipe(**choices)).written
    body = out.read_text(encoding="utf-8").split("</head>")[1]
    return " ".join(unescape(re.sub("<[^>]*>", " ", body)).split())


def test_the_sums_are_those_worked_by_hand(tmp_path):
    page = page_of(tmp_path, LOG)
    # A: 6 h for the two that overlap, 1 and 2. B: 4 + 6 across the month's end, and 48 open.
    assert "Most faults A 4 B 2 Most hours down B 58.0 A 9.0" in page
    # 67 h of 2 lifts x 41 days; 11 of 2 x 31 days; 56 of 2 x 10 days.
    assert "Faults 6 Entrapments 1 Hours down 67.0 Availability 96.5% Still open 1" in page
    assert "2025-01 4 1 11.0 99.2% 4.0 10.0 2025-02 2 0 56.0 88.3% 2.0 2.0" in page
    assert "A door fault 3 2 2025-02-10" in page
    assert "the lifts in this log (2)" in page


@pytest.mark.parametrize("restored", ["2025-01-09 09:00", "已修复", "√"])
def test_a_fault_with_no_length_is_counted_and_owned_up_to(tmp_path, restored):
    page = page_of(tmp_path, LOG + f"A,2025-01-10 09:00,light,{restored}\n")
    assert "2025-01 5 1 ≥ 11.0 ≤ 99.2% 4.0 10.0" in page
    assert "whose length is unknown: 1." in page
    assert "only dates" not in page


def test_a_lift_is_down_until_now_though_nothing_was_logged_since(tmp_path):
    reported = (datetime.now(UTC) - timedelta(hours=500)).isoformat(timespec="seconds")
    assert "Most hours down A 500 " in page_of(tmp_path, f"A,{reported},no power,\n")


def test_a_row_that_needs_checking_is_still_open_as_on_the_list(tmp_path):
    page = page_of(tmp_path, LOG + "A,2025-01-10 09:00,light,转厂家\n")
    assert "Hours down ≥ 67.0 Availability ≤ 96.5% Still open 2" in page


def test_dates_alone_give_whole_days_and_no_availability(tmp_path):
    page = page_of(tmp_path, "A,2025-03-03,door,2025-03-06\nB,2025-03-08,fan,2025-03-08\n")
    assert "2025-03 2 0 ≥ 48.0 – – –" in page


@pytest.mark.parametrize(
    ("times", "choices"),
    [
        ("2025-01-31T18:00Z,x,2025-01-31T20:00Z", {"timezone": "Asia/Shanghai"}),
        ("2025-02-01T02:00+08:00,x,2025-02-01T04:00+08:00", {}),
    ],
)
def test_months_are_those_on_the_wall(tmp_path, times, choices):
    assert "2025-02 1 0 2.0 50.0%" in page_of(tmp_path, f"A,{times}\n", **choices)


def test_older_months_share_a_row(tmp_path):
    page = page_of(tmp_path, "A,2023-05-01 08:00,fan,2023-05-01 09:00\n" + LOG)
    assert "2023-05 – 2024-02 1 0 1.0 99.9% 1.0 1.0 2024-03 0 0 0.0 100.0%" in page


def test_a_column_can_say_who_was_trapped(tmp_path):
    rows = "".join(f"1号梯,2025-01-0{n} 08:00,停梯,,{a}\n" for n, a in enumerate("是否否", 1))
    page = page_of(tmp_path, rows, "电梯,报修时间,故障现象,恢复时间,是否困人\n", language="zh")
    assert "故障次数 3 困人次数 1" in page
    assert "没有电梯在 30 天内" in page  # A fault that was never repaired has not come back.


def test_with_no_symptoms_it_cannot_say_that_none_came_back(tmp_path):
    page = page_of(tmp_path, "A,2025-01-01 08:00,\n", "unit,reported,restored\n")
    assert "keep coming back This cannot be told" in page


def test_entrapments_are_told_from_other_dangers():
    trapped = (
        "ENTRAPMENT|2 people stuck in car|no injuries, man trapped|困人|老人被困，无人受伤|關人"
    )
    others = (
        "no one trapped|nobody was trapped|No entrapment|trapped: no|door stuck in track|Fire Alarm"
        "|finger trapped in door|no one inside|无困人|无人被困|未困人|轿厢内没有人|关门困难"
    )
    found = filter(is_entrapment, [*trapped.split("|"), *others.split("|"), None])
    assert list(found) == trapped.split("|")


def test_the_command_keeps_text_as_text(tmp_path):
    log, out = tmp_path / "log.csv", tmp_path / "view.html"
    log.write_text(HEAD + LOG.replace("A,", "<script>,"), encoding="utf-8")
    assert main(["overview", str(log), "--out", str(out)]) == 0
    assert "&lt;script&gt;" in out.read_text(encoding="utf-8")


def test_an_empty_log_is_refused(tmp_path):
    with pytest.raises(PibayesError, match="no faults"):
        page_of(tmp_path, "")
