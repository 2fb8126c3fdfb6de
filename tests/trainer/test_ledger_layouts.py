"""Ledgers in other words and layouts than the template's. All are made up."""

from datetime import UTC, datetime, timedelta

import pytest

from pibayes.base.errors import PibayesError
from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.headings import guess_headings
from pibayes_trainer.kinds.outages.log import open_log, read_log
from pibayes_trainer.kinds.outages.overview import sum_up
from support.ledgers import write_lines

AT, END = "2024-05-16 08:00", "2024-05-16 09:00"
HEADER = "电梯,报修时间,故障现象,恢复时间"


@pytest.fixture
def read(tmp_path):
    def read(content):
        return read_log(open_log(write_lines(tmp_path, content), Recipe()), Recipe())

    return read


@pytest.fixture
def rank(tmp_path):
    def rank(*lines):
        log, out = write_lines(tmp_path, list(lines)), tmp_path / "list.csv"
        return jobs.rank("lift-priority", log, out, Recipe(), now=datetime(2024, 5, 19, 9)).repairs

    return rank


def times(log):
    faults = sorted(log.faults, key=lambda fault: fault.row)
    return [f"{f.reported[5:16]} {(f.restored or '')[5:16]}".strip() for f in faults]


def says(log, words):
    return any(words in notice.say("en") for notice in log.notices)


@pytest.mark.parametrize(
    ("headings", "cells", "reported", "restored"),
    [
        ("创建时间,预计修复时间,实际修复时间", f"{AT},{END},", "创建时间", "实际修复时间"),
        (
            "Date raised,Target completion date,Completed",
            f"{AT},{END},{END}",
            "Date raised",
            "Completed",
        ),
        (
            "Date,Time off,Time on site,Time on",
            "16/5/2024,8:00,8:30,9:00",
            "Date+Time off",
            "Time on",
        ),
        (
            "Reported,Time,Restored,Time",
            "16/5/2024,8:00,16/5/2024,9:00",
            "Reported+Time",
            "Restored+Time (2)",
        ),
        ("Date,Fault repair date,Completed", f"{AT},{END},Y", "Date", "Fault repair date"),
        (
            "日期,发现时间,修复日期,时间",
            "2024-05-16,8:00,2024-05-16,9:00",
            "日期+发现时间",
            "修复日期+时间",
        ),
        ("日期,停梯时间,是否恢复", "2024-05-16,1.5,是", "日期", ""),
    ],
)
def test_a_time_is_known_by_its_words_and_its_cells(tmp_path, headings, cells, reported, restored):
    path = write_lines(tmp_path, [f"Lift,Nature of fault,{headings}", f"A,door,{cells}"])
    found = guess_headings(open_log(path, Recipe()), {})
    assert ("+".join(found.reported), "+".join(found.restored)) == (reported, restored)
    assert found.symptom == ("Nature of fault",)


@pytest.mark.parametrize(
    ("content", "units"),
    [
        ([HEADER, "一期", f"1#,{AT},异响,", "二期", f"1#,{AT},异响,"], ["一期 1#", "二期 1#"]),
        (
            ["1号楼电梯故障记录", HEADER, f"东梯,{AT},异响,", "2号楼", HEADER, f"东梯,{AT},异响,"],
            ["1号楼 东梯", "2号楼 东梯"],
        ),
        (
            {f"Sheet{n}": [f"电梯编号：DT{n}", HEADER[3:], f"{AT},异响,"] for n in (1, 2)},
            ["DT1", "DT2"],
        ),
        (["1号楼", HEADER, f"东梯,{AT},异响,", "东梯", f"西梯,{AT},异响,"], ["东梯", "西梯"]),
        (
            [f"楼号,{HEADER}", *(f"{n},{AT},异响," for n in ("1栋,1#", ",2#", "2栋,1#", ",2#"))],
            ["1栋 1#", "1栋 2#", "2栋 1#", "2栋 2#"],
        ),
    ],
)
def test_a_building_written_once_names_the_lifts_below_it(read, content, units):
    assert sorted(fault.unit for fault in read(content).faults) == units


def test_a_column_that_may_name_buildings_is_pointed_out(read):
    rows = [f"{name},1,{AT},door," for name in ("Oakwood", "Birchlands")]
    assert says(read(["Hamlet,lift,reported,fault,restored", *rows]), '"unit=Hamlet+lift"')
    assert not says(read(["Logged by,lift,reported,fault,restored", *rows]), "unit=")


def test_each_building_starts_the_year_afresh(read):
    days = (("东", 1), ("西", 5), ("东", 8), ("西", 11))
    rows = [f"{lift}梯,{month}月5日,异响," for lift, month in days]
    log = read(["2023年台账", HEADER, "1号楼", *rows, "2号楼", *rows])
    assert {fault.reported[:4] for fault in log.faults} == {"2023"}


def test_a_months_line_dates_the_days_below_it(read):
    lines = ["Date,Lift,Fault,Fixed?", "May 2024", "14th,A,door,", "June 2024", "3,B,fan,"]
    log = read(lines)
    assert [fault.reported[:10] for fault in log.faults] == ["2024-05-14", "2024-06-03"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["5.16,8.3,9.15", ",930,15.3"], ["05-16T08:30 05-16T09:15", "05-16T09:30 05-16T15:30"]),
        (
            ["5.16,8:30,5.17", "5.18,上午,5.19"],
            ["05-16T08:30 05-17T00:00", "05-18T00:00 05-19T00:00"],
        ),
        (
            ["5.30,22:00,2日8点", "5.31,9am,noon"],
            ["05-30T22:00 06-02T08:00", "05-31T09:00 05-31T12:00"],
        ),
        (
            ["5.16,11:30,1:15", "5.17,11:30,01:15"],
            ["05-16T11:30 05-16T13:15", "05-17T11:30 05-18T01:15"],
        ),
        (["5.16,8:00,5月17日已修好"], ["05-16T08:00 05-17T00:00"]),
    ],
)
def test_times_as_they_are_jotted_down(read, rows, expected):
    log = read(["2024年台账", "电梯,日期,时间,恢复时间", *(f"A,{row}" for row in rows)])
    assert times(log) == expected


def test_a_forecast_is_shown_and_its_fault_keeps_its_place(rank):
    first, second = rank(HEADER, "A,2024-05-19 08:00,异响,", f"B,{AT},异响,预计明天修好").jobs
    assert (first.unit, second.unit) == ("B", "A")
    assert (first.reasons, first.others) == (["waiting 3 days"], {"恢复时间": "预计明天修好"})


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("完成时间,处理结果", f"{END},人已救出，电梯停用待修"),
        ("恢复日期,恢复时间", "2024-05-17,未修复"),
        ("完成时间,状态", f"{END},仍不能运行"),
        ("完工时间,电梯状态", f"{END},停梯待件"),
        ("完工时间,Lift Status", f"{END},Out of service"),
    ],
)
def test_a_visit_that_left_the_lift_down_closes_nothing(rank, heading, cells):
    (job,) = rank(f"电梯,报修时间,故障现象,{heading}", f"A,{AT},异响,{cells}").jobs
    assert "but its restore time is" in job.reasons[-1]


def test_a_remark_alone_closes_nothing_but_is_pointed_out(rank):
    (job,) = rank(f"{HEADER},备注", f"A,{AT},异响,,5月17日已修好", f"B,{AT},异响,{END},王工").jobs
    assert job.reasons == ["check this row: only “备注” says that it is repaired"]


@pytest.mark.parametrize(
    ("heading", "cell", "is_trapped"),
    [
        *(("备注", "已解救", False), ("救出时间", "8:25", False), ("Released?", "Y", False)),
        *(("备注", "尚未救出", True), ("是否救出", "否", True)),
    ],
)
def test_people_who_were_let_out_are_not_called_trapped(rank, heading, cell, is_trapped):
    (job,) = rank(f"{HEADER},{heading}", f"A,{AT},困人,,{cell}").jobs
    assert job.severity == "urgent"
    assert ("someone is trapped" in job.reasons) == is_trapped


def test_quiet_days_and_cancelled_jobs_are_no_faults_unless_urgent(read):
    rows = [
        "A,2024-05-15,本日无故障,,",
        f"B,{AT},异响,,已取消",
        f"C,{AT},困人,,已取消",
        f"D,{AT},无,,",
    ]
    log = read([f"{HEADER},状态", *rows])
    assert [fault.unit for fault in log.faults] == ["C", "D"]
    assert says(log, "report no fault, left out: 2")


def test_the_manager_is_told_of_an_entrapment_under_any_question(read):
    log = read([f"{HEADER},有无困人", f"A,{AT},停梯,{END},有", f"B,{AT},停梯,{END},无"])
    assert sum_up(log.faults, UTC).whole.sums.entrapments == 1


def test_a_month_may_add_a_column_but_not_lose_its_restores(read):
    may = [HEADER, f"A,{AT},异响,"]
    assert len(read({"5月": may, "6月": [f"{HEADER},备注", f"B,{AT},异响,,急"]}).faults) == 2
    with pytest.raises(PibayesError, match="different columns"):
        read({"5月": may, "6月": [HEADER[:-5], f"B,{AT},异响"]})


def test_a_report_with_no_time_of_day_is_not_listed_as_midnight(rank):
    (job,) = rank(HEADER, "A,2024-05-16,异响,").jobs
    assert job.reported == "2024-05-16"


@pytest.mark.parametrize("other", [["发生时间,情况,修好时间"], []])
def test_danger_on_a_sheet_with_other_headings_is_not_passed_over(read, other):
    rows = [*other, f"{AT},异响,{END}", "2024-05-17 08:00,困人,"]
    with pytest.raises(PibayesError, match=r"sheet '2号梯', row \d says “困人”"):
        read({"1号梯": [HEADER[3:], f"{AT},异响,{END}"], "2号梯": rows})


def test_the_list_and_the_managers_page_name_a_dated_sheet_that_was_not_read(tmp_path):
    book = {
        "台账": [HEADER, f"A,{AT},异响,{END}"],
        "待修": ["哪部,哪天,情况", "B,5月17日,异响"],
        "汇总": ["项目,次数", "困人,0"],
    }
    log = write_lines(tmp_path, book)
    (note,) = jobs.rank("lift-priority", log, tmp_path / "list.csv", Recipe()).repairs.notes
    assert "their headings differ: 待修." in note
    assert note in jobs.overview(log, tmp_path / "view.html", Recipe()).written.read_text("utf-8")


def test_a_ditto_mark_restores_nothing_before_it_was_reported(rank):
    rows = [f"A,{AT},停电,{END}", f"B,{AT},停电,同上", "C,2024-05-17 08:00,困人,〃"]
    (job,) = rank(HEADER, *rows).jobs
    assert (job.unit, job.severity) == ("C", "urgent")
    assert "“〃” is no past time" in job.reasons[-1]


def test_faults_months_apart_stay_in_their_titles_year(read):
    days = {"1号梯": ["2月3日", "11月3日"], "2号梯": ["3月5日", "12月5日"]}
    head = ["2023年电梯故障记录", HEADER[3:]]
    log = read({lift: [*head, *(f"{day} 8:00,异响," for day in days[lift])] for lift in days})
    assert {fault.reported[:4] for fault in log.faults} == {"2023"}


def test_this_years_log_may_open_with_a_fault_carried_over(read):
    year = datetime.now().year
    log = read([f"{year}年电梯故障台账", HEADER, "A,12月28日 8:00,停梯,", "B,1月1日 0:00,异响,"])
    assert [fault.reported[:10] for fault in log.faults] == [f"{year - 1}-12-28", f"{year}-01-01"]


def test_two_rows_of_headings_stand_over_dates_with_no_year(read):
    head = ["2024年台账", "电梯位置,,报修,,故障现象,恢复,", "楼栋,梯号,日期,时间,,日期,时间"]
    log = read([*head, *(f"{n}栋,1号梯,5月{n}日,8:00,异响,5月{n}日,9:30" for n in (1, 2))])
    assert times(log) == ["05-01T08:00 05-01T09:30", "05-02T08:00 05-02T09:30"]
    assert [fault.unit for fault in log.faults] == ["1栋 1号梯", "2栋 1号梯"]


def test_a_months_sheet_needs_only_the_day(read):
    log = read(["2024年5月电梯故障登记", "日,电梯,时间,故障,恢复", "5,A,8:00,异响,9:00"])
    assert times(log) == ["05-05T08:00 05-05T09:00"]


def test_a_date_order_that_the_file_contradicts_is_pointed_out(tmp_path):
    rows = ["A,12/01/2023 08:00,异响,12/02/2023 10:00", "B,12/25/2023 08:00,异响,"]
    path = write_lines(tmp_path, [HEADER, *rows])
    recipes = [Recipe(date_order=order) for order in ("dmy", "mdy")]
    logs = [read_log(open_log(path, recipe), recipe) for recipe in recipes]
    assert [says(log, "can only be") for log in logs] == [True, False]


@pytest.mark.parametrize(
    "words", ["已报厂家，{0.month}月{0.day}日恢复", "Back in service {0:%d/%m/%Y}"]
)
def test_a_day_in_a_state_closes_the_fault_only_once_it_has_come(read, words):
    days = [datetime.now() + timedelta(days=n) for n in (-3, -2, 5)]
    rows = [f"{n},{days[0]:%Y-%m-%d} 08:00,异响,{words.format(days[n])}" for n in (1, 2)]
    log = read(["电梯,报修时间,故障现象,状态", *rows])
    assert [fault.may_be_restored for fault in log.faults] == [False, True]


def test_how_a_lift_was_found_reopens_nothing_and_a_running_one_closes_nothing(rank):
    rows = [f"{n},{AT},门故障,{END},停梯" for n in range(5)]
    (job,) = rank(f"{HEADER},电梯状态", *rows, f"B,{AT},异响,,正常").jobs
    assert job.unit == "B"


def test_inspections_drills_and_registers_stand_beside_the_log(read):
    book = {
        "台账": [HEADER, f"A,{AT},异响,"],
        "巡检": ["电梯,日期,状态", "A,2024-05-01,正常"],
        "活动": ["日期,内容", "2024-05-02,困人应急救援演练"],
        "Assets": ["Ref,Type,Installed", "A,Fire fighting lift,2010-01-05"],
    }
    log = read(book)
    assert len(log.faults) == 1
    assert says(log, "their headings differ: 巡检, 活动, Assets.")


def test_words_for_not_yet_do_not_hide_the_column_of_restores(read):
    rows = [f"A,{AT},{END}", f"B,{AT},TBC", f"C,{AT},still off"]
    log = read(["Lift,Reported,Returned to service", *rows])
    assert [bool(fault.restored) for fault in log.faults] == [True, False, False]


@pytest.mark.parametrize(
    ("sheet", "words"),
    [("消防梯", "困人"), ("待修", "消防电梯困人"), ("Other", "Man trapped in firefighting lift")],
)
def test_an_entrapment_in_a_fire_lift_is_not_passed_over(read, sheet, words):
    with pytest.raises(PibayesError, match=f"says “{words}”"):
        read({"台账": [HEADER, f"A,{AT},异响,"], sheet: ["哪天,情况", f"{AT},{words}"]})
