import random
import resource
import subprocess
import sys
from contextlib import suppress
from datetime import datetime, time

import pytest
import xlsxwriter

from pibayes.base.errors import PibayesError
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.reading import read_table
from support.english import english
from support.workbooks import FORMATS, edit_part, ods_run, write_ods_rows, write_workbook

SMALL = [["lift", "wait", "result"], ["A", 1, "ok"], ["B", 2, "fault"], ["C", 3, "ok"]]


@pytest.fixture(params=FORMATS)
def path(request, tmp_path):
    return tmp_path / f"log.{request.param}"


def test_a_merged_cell_fills_its_range_and_a_heading_does_not(path):
    rows = [
        [],
        [None, "Lift log"],
        [None, "site", "wait", "morning", "evening"],
        [None, "north", 1, "ok", "fault"],
        [None, None, 2, "shut", None],
        [None, None, 3, "ok", None],
        [None, "south", 4, "shut", None],
        [None, None, 5, None, None],
        [None, "Total", None, None, "2 shut"],
    ]
    merged = [(1, 1, 1, 4), (3, 1, 5, 1), (4, 3, 4, 4), (6, 1, 7, 1), (6, 3, 7, 4), (8, 1, 8, 3)]
    table = read_table(write_workbook(path, rows, merged=merged))
    assert table.cells.to_dict(as_series=False) == {
        "site": ["north", "north", "north", "south", "south"],
        "wait": ["1", "2", "3", "4", "5"],
        "morning": ["ok", "shut", "ok", "shut", "shut"],
        "evening": ["fault", "shut", None, "shut", "shut"],
    }


def test_a_case_merged_over_two_rows_counts_once(path):
    rows = [SMALL[0], SMALL[1], [], *SMALL[2:]]
    merged = [(1, column, 2, column) for column in range(3)]
    assert read_table(write_workbook(path, rows, merged=merged)).lines.tolist() == [2, 4, 5]


def test_a_remark_across_the_table_is_no_answer(path):
    rows = [*SMALL[:2], ["March"], *SMALL[2:]]
    table = read_table(write_workbook(path, rows, merged=[(2, 0, 2, 2)]))
    assert table.cells["result"].to_list() == ["ok", None, "fault", "ok"]


def test_hidden_rows_are_kept_marked_and_named(path):
    table = read_table(write_workbook(path, [[], *SMALL], hidden=[0, 3]))
    assert table.is_hidden.tolist() == [False, True, False]
    assert table.keep(table.lines > 3).is_hidden.tolist() == [True, False]
    assert any(
        "hidden or filtered out in the sheet: 4." in notice for notice in english(table.notices)
    )


@pytest.mark.parametrize("from_1904", [False, True])
def test_dates_and_times_in_either_calendar(path, from_1904):
    number = 45352.5 - 1462 * (from_1904 and path.suffix != ".ods")
    rows = [["when", "at", "date"], *[[datetime(2024, 3, 1, 14, 5), time(8, 30), number]] * 2]
    table = read_table(write_workbook(path, rows, from_1904=from_1904))
    assert table.dates("when").iso()[0] == "2024-03-01T14:05:00"
    assert table.cells["at"][0] == "08:30:00"
    assert table.dates("date").iso()[0] == "2024-03-01T12:00:00"


def test_a_damaged_workbook_is_read_or_refused(path):
    whole, choose = write_workbook(path, SMALL).read_bytes(), random.Random(0)
    path.write_bytes(whole[: len(whole) // 3])
    with pytest.raises(PibayesError, match="cannot read this workbook"):
        read_table(path)
    for _ in range(40):
        damaged = bytearray(whole)
        damaged[choose.randrange(8, len(whole))] ^= 1 << choose.randrange(8)
        path.write_bytes(damaged)
        with suppress(PibayesError):
            read_table(path)


def far_cell(path, row=1_048_575, column=16_383):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, SMALL[0])
        sheet.write(row, column, 1)
        book.add_worksheet("Good").write_column(0, 0, ["result", "ok", "fault"])


def far_cell_xls(path):
    write_workbook(path, [*SMALL, *[[]] * 65_000, [*[None] * 255, 1]])


def repeated_string(path):
    write_workbook(path, [["x" * 32_000] * 10] * 500)


def long_string(path):
    write_workbook(path, SMALL)
    edit_part(path, "fault", "x" * 2_000_000, "xl/sharedStrings.xml")


def unpacks_hugely(path):
    write_workbook(path, SMALL)
    edit_part(path, "</sheetData>", " " * 60_000_000 + "</sheetData>")


def false_string_count(path):
    write_workbook(path, SMALL)
    edit_part(path, 'uniqueCount="8"', 'uniqueCount="4000000000"', "xl/sharedStrings.xml")


def huge_merge(path):
    write_workbook(path, SMALL, merged=[(3, 0, 4, 0)])
    edit_part(path, "A4:A5", "A4:XFD1048576")


def merged_long_string(path):
    rows = [["note", "n"], ["x" * 32_000, 0], *([None, n] for n in range(2000))]
    write_workbook(path, rows, merged=[(1, 0, 2001, 0)])


def repeated_cell(path):
    write_ods_rows(path, ods_run(1, rows=1_000_000, columns=1000))


def repeated_text(path):
    write_ods_rows(path, ods_run("x" * 30_000, rows=10_000, columns=10))


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("t.xlsx", far_cell, "row 1,048,576 and column XFD"),
        ("t.xls", far_cell_xls, "row 65,005 and column IV"),
        ("t.xlsx", huge_merge, "row 1,048,576 and column XFD"),
        ("t.ods", repeated_cell, "may span 2,000,000 cells"),
        ("t.xlsx", unpacks_hugely, "unpacks to 60 MB"),
        ("t.xlsx", repeated_string, "too much text"),
        ("t.xls", repeated_string, "too much text"),
        ("t.ods", repeated_text, "too much text"),
        ("t.xlsx", false_string_count, "may be damaged"),
        ("t.xlsx", long_string, "too much text"),
        ("t.xlsx", merged_long_string, "too much text"),
    ],
)
def test_a_small_file_cannot_fill_the_memory(tmp_path, name, write, message):
    write(tmp_path / name)
    command = ["-m", "pibayes_trainer", "train", name, "--label", "result", "--out", "m.json"]
    done = subprocess.run(
        [sys.executable, *command],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9)),
    )
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_a_stray_cell_on_another_sheet_does_no_harm(tmp_path):
    far_cell(tmp_path / "t.xlsx")
    assert len(read_table(tmp_path / "t.xlsx", Recipe(sheet=("good",)))) == 2
