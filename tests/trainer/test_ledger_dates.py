"""Dates as ledgers keep them: with no year, in several columns, or told from the report."""

import pytest
import xlsxwriter

from pibayes.base.errors import PibayesError
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.log import open_log, read_log

HEADER = "电梯编号,故障现象,报修时间,恢复时间"
ENGLISH = "lift,fault,reported,restored"


def read_file(path, **keys):
    recipe = Recipe(**keys)
    log = read_log(open_log(path, recipe), recipe)
    assert not log.strays
    return log


@pytest.fixture
def read(tmp_path):
    def run(*lines, **keys):
        (tmp_path / "log.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_file(tmp_path / "log.csv", **keys)

    return run


def times(log):
    faults = sorted(log.faults, key=lambda fault: fault.row)
    return [(f.reported[:16], f.restored and f.restored[:16]) for f in faults]


def days(log):
    return [reported[:10] for reported, _ in times(log)]


def rows(*dates):
    return [f"{row % 2}号梯,异响,{date}," for row, date in enumerate(dates)]


@pytest.mark.parametrize(
    "written",
    [
        *("2024.3.5 20点半", "2024年3月5日傍晚8点半", "2024/3/5 20;30", "2024/3/5 20:30左右"),
        *("202403052030", "20240305 2030", "2024/3/5 约20:30", "2024/3/5晚8点30", "3月5日 20:30"),
        *("3月5号晚上8点半", "3.5 20:30", "3/5 20:30", "03-05 20：30", "3月5日（周二）20:30"),
        *("5 Mar 20:30", "March 5th, 8:30 pm", "5-Mar 20:30", "3月5 20:30", "3.5 20.30"),
    ],
)
def test_spellings(read, written):
    log = read(HEADER, f'1号梯,异响,"{written}",', year=2024)
    assert times(log) == [("2024-03-05T20:30", None)]


@pytest.mark.parametrize(
    ("written", "restored"),
    [
        *(
            (text, "2025-01-01T09:00")
            for text in ("次日9:00", "第二天 上午9点", "次晨9点", "1月1日 9:00")
        ),
        *((text, "2025-01-01T09:00") for text in ("next day 09:00", "9:00 (next day)", "9:00+1")),
        *(
            (text, "2024-12-31T21:00")
            for text in ("当天21:00", "当晚9点", "21:00", "same day at 9:00 pm")
        ),
        ("8:00", "2025-01-01T08:00"),
        ("12.31 10:00", "2024-12-31T10:00"),
        *((text, None) for text in ("预计次日", "当天未修复", "次日处理", "预计次日9:00")),
    ],
)
def test_a_restore_is_told_from_its_report(read, written, restored):
    log = read(HEADER, f"1号梯,异响,2024-12-31 08:30,{written}")
    assert times(log) == [("2024-12-31T08:30", restored)]


@pytest.mark.parametrize("written", ["当天", "次日", "当日修复", "next day"])
def test_a_day_alone_closes_a_fault_of_unknown_length(read, written):
    (fault,) = read(HEADER, f"1号梯,异响,2024-12-31 08:30,{written}").faults
    assert fault.restored
    assert not fault.has_clocks


def test_a_named_month_may_come_first_in_some_rows(read):
    log = read(HEADER, *rows("5 March", "March 6th", "7 Mar 2024", "Mar 8 2024"), year=2024)
    assert days(log) == [f"2024-03-0{day}" for day in (5, 6, 7, 8)]


def test_the_day_of_restoring_may_have_its_own_column(read):
    header = "电梯编号,故障现象,日期,报修时间,恢复日期,恢复时间"
    log = read(header, "1,异响,3.5,8.30,次日,9.10", "2,异响,3.15,8.30,3.17,9.10", year=2024)
    assert [end for _, end in times(log)] == ["2024-03-06T09:10", "2024-03-17T09:10"]


@pytest.mark.parametrize(
    "title",
    ["2023年电梯故障台账", "二〇二三年台账", "Faults 2023-2024", "打印日期 2025-02-01\n2023年度"],
)
def test_the_titles_year_rolls_over_and_is_stated(read, title):
    log = read(title, HEADER, *rows("11月5日", "12月30日", "1月2日", "12月31日", "2月29日"))
    assert days(log) == ["2023-11-05", "2023-12-30", "2024-01-02", "2023-12-31", "2024-02-29"]
    assert any("title, they run from 2023-11-05 to 2024-02-29" in n.say("en") for n in log.notices)


def test_newest_first(read):
    log = read(HEADER, *rows("1月9日", "1月2日", "12月30日"), year=2023)
    assert days(log) == ["2024-01-09", "2024-01-02", "2023-12-30"]


def test_a_log_sorted_by_lift_stays_in_its_year(read):
    lines = [f"{lift}号梯,异响,{month}月5日," for lift in "123" for month in (1, 6, 11)]
    assert {day[:4] for day in days(read("2023年台账", HEADER, *lines))} == {"2023"}


def test_a_lift_with_few_faults_follows_the_others(read):
    def log(*lifts):
        lines = [f"{lift}号梯,异响,{day}," for lift, own in enumerate(lifts) for day in own.split()]
        return days(read("2023年台账", HEADER, *lines))

    assert log("2.11 4.11 6.11 9.11", "1.15 12.20")[-2:] == ["2023-01-15", "2023-12-20"]
    assert log("11.15 12.15", "11.20 12.20 1.20", "1.15")[-2:] == ["2024-01-20", "2024-01-15"]


def test_other_rows_give_the_year(read):
    log = read(HEADER, *rows("12月1日", "2023-12-30", "1月2日"))
    assert days(log) == ["2023-12-01", "2023-12-30", "2024-01-02"]


@pytest.mark.parametrize("title", ["台账", "中山路2018号台账", "台账 制表日期：2025年1月3日"])
def test_with_no_year_it_asks(read, title):
    with pytest.raises(PibayesError, match=r"line 3: '3月5日' has no year.*--year"):
        read(title, HEADER, *rows("3月5日", "3月6日"))


def test_day_and_month_in_doubt(read):
    with pytest.raises(PibayesError, match=r"'3/5 8:30' can be read.*--date-order"):
        read(ENGLISH, "A,door,3/5 8:30,", year=2024)
    assert days(read(ENGLISH, "A,door,3/5 8:30,", year=2024, date_order="dmy")) == ["2024-05-03"]


def test_sheets_name_the_year_and_month(tmp_path):
    def sheet(*dates):
        return [HEADER.split(","), *(row.split(",") for row in rows(*dates))]

    sheets = {"2023年12月": sheet("5日 8:30"), "1月": sheet("1.9", "1.1"), "2025": sheet("3月5日")}
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        for name, lines in sheets.items():
            page = book.add_worksheet(name)
            for row, cells in enumerate(lines):
                page.write_row(row, 0, cells)
    log = read_file(tmp_path / "log.xlsx")
    assert days(log) == ["2023-12-05", "2024-01-09", "2024-01-10", "2025-03-05"]


@pytest.mark.parametrize(
    "lines",
    [
        ("年,月,日,时间,电梯编号,故障现象,恢复时间", "2024,3,5,8:30", ",,6,9:05"),
        ("2024年台账\n月,日,时,分,电梯编号,故障现象,恢复时间", "3,5,8,30", "3,6,9,5"),
        (
            "报修年份,报修月份,报修日,报修时间,电梯编号,故障现象,恢复时间",
            "24,3月,5日,8:30",
            "24,3月,6日,9:05",
        ),
        ("Day,Month,Year,Time,lift,fault,restored", "5,March,2024,8:30", "6,Mar,2024,9:05"),
        ("日期,,,时间,电梯编号,故障现象,恢复时间\n年,月,日,,,,", "2024,3,5,8:30", "2024,3,6,9:05"),
    ],
)
def test_a_date_in_several_columns(read, lines):
    header, first, second = lines
    log = read(header, f"{first},A,异响,10:00", f"{second},B,困人,")
    assert times(log) == [("2024-03-05T08:30", "2024-03-05T10:00"), ("2024-03-06T09:05", None)]


def test_a_long_gap_that_may_hold_a_new_year_is_asked_about(read):
    log = read(HEADER, *rows("10月3日", "10月9日", "10月20日", "6月2日"), year=2024)
    assert any("line 5: check the year" in notice.say("en") for notice in log.notices)
    log = read(HEADER, *rows("10月3日", "10月9日", "2024年10月20日", "2025年6月2日", "6月9日"))
    assert days(log) == ["2024-10-03", "2024-10-09", "2024-10-20", "2025-06-02", "2025-06-09"]
    assert not any("check the year" in notice.say("en") for notice in log.notices)
