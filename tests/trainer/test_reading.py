from datetime import datetime, time

import polars as pl
import pytest
import xlsxwriter

from pibayes.base.errors import PibayesError
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.reading import parse_dates, parse_numbers, read_table
from pibayes_trainer.reading.columns import infer_type
from pibayes_trainer.reading.delimited import decode
from support.english import english

ROWS = [("东门的电梯", "1.5", "ok"), ("西门的电梯", "2.25", "fault"), ("东门的电梯", "3", "ok")]
BODY = "".join(",".join(row) + "\n" for row in ROWS)
CLEAN = "place,wait,result\n" + BODY


@pytest.fixture
def read(tmp_path):
    def read(content, **choices):
        path = tmp_path / "表.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, Recipe(**choices))

    return read


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "gbk")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",,\n", "\n,,\n")),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Lift log\n\n" + CLEAN,
        "Lift log,,\nPrinted,2024-03-01,\n" + CLEAN,
        "place,wait,result\n,(minutes),\n" + BODY,
        "place,wait,result\n,$,\n" + BODY,
        "```\n" + CLEAN + "```\n",
        CLEAN + "合计,6.75,\n",
        CLEAN + "\nChecked by the manager\n",
        CLEAN + "place,wait,result\n",
    ],
    ids=lambda content: "",
)
def test_every_way_of_saving_gives_the_same_table(read, content):
    table = read(content)
    assert table.names == ["place", "wait", "result"]
    assert table.cells["place"].to_list() == [row[0] for row in ROWS]
    assert table.numbers("wait").values.to_list() == [1.5, 2.25, 3]


@pytest.mark.parametrize("rows_before", [3000, 30_000])
@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_chinese_that_starts_late_in_a_file(read, encoding, rows_before):
    text = "place,wait,result\n" + "east,1,ok\n" * rows_before + BODY
    assert read(text.encode(encoding)).cells["place"][-1] == "东门的电梯"


def test_rows_are_numbered_as_in_a_spreadsheet_where_cells_span_lines(read):
    table = read('Title\n\nnote,wait\n"two\nlines",1\n\nlast,2\n')
    assert table.lines.tolist() == [4, 6]
    assert table.where(1).say("en").endswith(", row 6")
    assert read("Title\n\nnote,wait\none,1\n\nlast,2\n").where(1).say("en").endswith(", line 6")
    with pytest.raises(PibayesError, match="row 4: there are 3 cells"):
        read('note,wait\n"two\nlines",1\nmore,2\nlast,3,4\nend,5\n')


@pytest.mark.parametrize("cells", [["很快，好吃", "太慢了，难吃"], ["1,5", "2,5"]])
def test_a_single_column_keeps_its_commas(tmp_path, cells):
    (tmp_path / "t.csv").write_text("\n".join(["Value", *cells]), encoding="utf-8")
    assert read_table(tmp_path / "t.csv", expected=["value"]).cells["Value"].to_list() == cells


def test_blank_and_repeated_names(read):
    assert read("a,,a,b\n1,2,3,4\n5,6,7,8\n").names == ["a", "column 2", "a (2)", "b"]


def test_no_header_and_quotes_as_ordinary_characters(read):
    table = read('ham\t"Hi" there\nspam\t"Win now\nham\tSee you\n')
    assert table.cells[table.find("2", "--x")].to_list() == ['"Hi" there', '"Win now', "See you"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "a,b,4,ok\n", "line 5: there are 4 cells for 3"),
        (CLEAN + '"open,4,ok\nx,5,ok\n', "line 5 or later: a quote"),
    ],
)
def test_shifted_cells_are_refused(read, content, message):
    with pytest.raises(PibayesError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "1,234", "$12", "(3.5)"], [1234.5, 1234, 12, -3.5]),
        (["1.234,5", "1.234", "12 €", "1 000"], [1234.5, 1234, 12, 1000]),
        (["−1.5", "１２．５", " 3 ", "¥8", "1e3"], [-1.5, 12.5, 3, 8, 1000]),
        (["12.5%", "7 %"], [0.125, 0.07]),
        (["-", "nan", "inf", "18. Jan", "1,2,3", None], [None] * 6),
    ],
)
def test_numbers(cells, expected):
    assert parse_numbers(pl.Series(cells)).values.to_list() == expected


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-14T14:05:00", "2024/3/14 14:05", "14/03/2024 14:05", "3/14/2024 2:05 PM"),
        *("2024年3月14日 下午2:05", "2024年3月14日14时05分", "14.03.2024 14:05", "14-Mar-24 14:05"),
        *("Thursday, March 14th, 2024 at 2:05 pm", "20240314 14:05", "45365.5868055556"),
    ],
)
def test_dates(cell):
    assert parse_dates(pl.Series([cell])).iso().to_list() == ["2024-03-14T14:05:00"]


def test_offsets_and_impossible_dates():
    dates = parse_dates(pl.Series(["2024-03-14T14:05+08:00", "2024-03-14 06:05Z", "2024-02-30"]))
    assert dates.offset_minutes.to_list() == [480, 0, None]
    assert dates.seconds().to_list() == [1710396300, 1710396300, None]


def test_ambiguity_is_named_and_an_option_settles_it(read):
    text = "day;load\n01/02/2024;1.234\n03/04/2024;2.500\n"
    with pytest.raises(PibayesError, match=r"line 2.*01/02/2024.*--date-order dmy"):
        read(text).dates("day")
    with pytest.raises(PibayesError, match=r"line 2.*1\.234.*--decimal"):
        read(text).numbers("load")
    table = read(text, date_order="dmy", decimal=",")
    assert table.dates("day").iso()[0] == "2024-02-01"
    assert table.numbers("load").values.to_list() == [1234, 2500]


def test_a_workbook_with_a_sheet_a_month(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        book.add_worksheet("About").write_column(0, 0, ["Lift log", "Kept by the office"])
        for month, header in ((1, ["When", "Wait", "At"]), (2, ["when ", "WAIT", "at"])):
            sheet = book.add_worksheet(f"{month}月")
            sheet.write_row(2, 1, header)
            style = book.add_format({"num_format": "d/m/yy h:mm"})
            sheet.write_datetime(3, 1, datetime(2024, month, 2, 14, 5), style)
            sheet.write_number(3, 2, month * 1.23456789012e-5)
            sheet.write_datetime(3, 3, time(8, 30), book.add_format({"num_format": "h:mm"}))
    table = read_table(tmp_path / "log.xlsx", expected=["wait"])
    assert table.dates("When").iso().to_list() == ["2024-01-02T14:05:00", "2024-02-02T14:05:00"]
    assert table.numbers("Wait").values[0] == 1.23456789012e-5
    assert table.cells["At"][0] == "08:30:00"
    assert table.where(1).say("en").endswith("sheet '2月', row 4")


def test_real_files(shared_data):
    people = read_table(shared_data / "gstride/Database_register.csv")
    assert len(people) == 163
    assert people.numbers(people.find("gait speed", "--x")).values[0] == 1.42
    door = read_table(shared_data / "lifts/door-sensors.csv")
    assert sum(door.numbers(name).values.null_count() for name in door.names) == 5777
    assert len(read_table(shared_data / "tables/sms-spam.tsv")) == 5574


@pytest.mark.parametrize(
    ("cell", "start", "end"),
    [
        ("2024/3/5 8:30-9:10", "05 08:30", "05 09:10"),
        ("2024-03-05 08:30-10:00", "05 08:30", "05 10:00"),
        ("2024-03-05 08:30:00-09:10:00", "05 08:30", "05 09:10"),
        ("2024-03-05T08:30-09:10", "05 08:30", "05 09:10"),
        ("2024/3/5 22:00-06:00", "05 22:00", "06 06:00"),
        ("2024/3/5 8:30 – 9:10", "05 08:30", "05 09:10"),
        ("2024/3/5 8：30～9：10", "05 08:30", "05 09:10"),
        ("2024年3月5日8点至9点", "05 08:00", "05 09:00"),
        ("2024年3月5日 下午2:00-3:30", "05 14:00", "05 15:30"),
        ("5 Mar 2024 11:30 am to 1:00 pm", "05 11:30", "05 13:00"),
        ("2024/3/5 8:30-9", "05 08:30", None),
        ("2024/3/5 2:00-3:00 pm", None, None),
    ],
)
def test_a_range_of_times_is_no_offset(cell, start, end):
    dates = parse_dates(pl.Series([cell]))
    assert [times.dt.to_string("%d %H:%M")[0] for times in (dates.local, dates.end)] == [start, end]
    assert dates.offset_minutes[0] is None


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-05T03:30-05:00", "2024-03-05 03:30:00-05:00", "2024-03-05 03:30:00.5-05"),
        *("2024-03-05 03:30 -0500", "2024/3/5 3:30 UTC-5", "3/15/2024 3:30:00 AM -05:00"),
    ],
)
def test_offsets_west_of_utc(cell):
    dates = parse_dates(pl.Series([cell]))
    assert (dates.offset_minutes[0], dates.may_be_range[0]) == (-300, False)


@pytest.mark.parametrize(
    ("other", "offset", "notice"),
    [("09:00-05:00", -300, "as a UTC offset"), ("09:00-09:40", None, "a range of local times")],
)
def test_the_column_settles_a_range_or_offset_and_says_so(read, other, offset, notice):
    table = read(f"when,n\n2024-03-05 22:00-05:00,1\n2024-03-06 {other},2\n")
    assert table.dates("when").offset_minutes.to_list() == [offset, offset]
    assert notice in english(table.notices)[-1]


LOG = "lift,reported,symptom,restored\n" + "A,2024-03-01 08:30,door,2024-03-01 10:00\n" * 3
OPEN = "B,2024-03-02 08:30,trapped,\n"


@pytest.mark.parametrize(
    "aside",
    [
        *("合计,,共4起,", "3月合计,3,3,3", "合计4起,,,", ",,共 4 起,", "March total,,3 faults,"),
        *("Total: 4,,,", "制表：王某,,审核：张某,日期：2024年3月6日", "负责人签字,,,"),
        *("填表人：,王某,审核人：,张某", "Prepared by: A,Checked by: B,Signed:,Date: 2024-03-06"),
        ",,Manager: ______,",
    ],
)
def test_totals_and_signatures_are_left_out_wherever_they_stand(read, aside):
    table = read(f"{LOG}{aside}\n{OPEN}{aside}\n")
    assert table.lines.tolist() == [2, 3, 4, 6]
    assert english(table.notices)[0].endswith("totals or notes: 5, 7.")


@pytest.mark.parametrize(
    "rows", ["Total,70,yes\nTotal,,no\n", "Manager,,no\n", "Total knee,,no\n", "审核：通过,70,no\n"]
)
def test_an_answer_that_sounds_like_a_total_is_kept(read, rows):
    usual = "Partial,60,no\nNone,50,yes\n"
    assert len(read(f"kind,age,fell\n{usual}{rows}{usual}")) == 4 + rows.count("\n")


@pytest.mark.parametrize(("first", "count"), [("Lift 3", 1), ("Lift 3", 9), ("East", 1)])
def test_a_first_case_with_words_for_its_times_is_no_row_of_units(read, first, count):
    later = "Lift 1,2024-03-01 08:30,door\n" * count
    table = read(f"lift,reported,symptom\n{first},this morning,trapped\n{later}")
    assert table.cells["symptom"][0] == "trapped"


@pytest.mark.parametrize("before", ["", "Note: the rest is from March,,,,,,,,", "合计,,,3,,,,,"])
@pytest.mark.parametrize("case", [",Lift 7,,trapped", ",East,2024/3/5 8:30,trapped"])
def test_a_half_filled_last_case_is_no_note(read, before, case):
    earlier = "".join(f"{n},Lift {n},2024-03-0{n},door,a,b,c,d,e\n" for n in (1, 2, 3))
    table = read(f"no,lift,reported,symptom,v,w,x,y,z\n{earlier}{before}\n{case},,,,,\n")
    assert table.cells["symptom"][-1] == "trapped"


@pytest.mark.parametrize("encoding", ["big5", "gbk"])
def test_traditional_chinese_is_read_in_either_encoding(tmp_path, encoding):
    text = "電梯編號,故障現象\n1號梯,困人\n2號梯,門打不開\n"
    assert decode(tmp_path, text.encode(encoding), None)[0] == text


@pytest.mark.parametrize("unit", [" s", "岁"])
def test_a_unit_typed_in_each_cell_leaves_a_number_but_another_unit_does_not(unit):
    cells = pl.Series("walk", [*(f"{n}{unit}" for n in range(60, 80)), "2 min"])
    assert infer_type(cells) == "number"
    assert parse_numbers(cells).values.to_list() == [*range(60, 80), None]
