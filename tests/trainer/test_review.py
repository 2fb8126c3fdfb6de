import re
import zipfile

import polars as pl
import pytest

from pibayes.base.export_format import unpack
from pibayes.commands.demo import signal as moves
from pibayes.features.review.snippets import RecentSignal
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.cli import main
from pibayes_trainer.retraining.picture import draw_signal
from pibayes_trainer.retraining.review import update_sheet
from pibayes_trainer.retraining.sheet import read_sheet
from pibayes_trainer.writing.table import write_table
from support.review import answer, case, save_csv, sheet_rows, write_export

ROW = {"door": "open", "load": 0.1 + 0.2}


def review(*words):
    return main(["review", *map(str, words)])


def entries(path):
    return read_sheet(path, Recipe())[0]


@pytest.fixture
def export(tmp_path):
    cases = [case("12e34", ROW, note='=HYPERLINK("x")', by="=1+1"), case("007", {"=a": "门"})]
    return write_export(tmp_path / "one.json", cases)


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_a_sheet_is_private_even_if_the_last_one_was_not(tmp_path, export, suffix):
    sheet = tmp_path / f"sheet{suffix}"
    for source in (export, write_export(tmp_path / "more.json", [case("1", ROW)])):
        assert review(source, "--out", sheet) == 0
        assert sheet.stat().st_mode & 0o077 == 0
        sheet.chmod(0o644)


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_a_second_run_adds_only_new_cases_and_keeps_what_was_typed(tmp_path, export, suffix):
    sheet = tmp_path / f"sheet{suffix}"
    assert review(export, export, "--out", sheet, "--language", "zh") == 0
    assert [entry.answer for entry in entries(sheet)] == ["", ""]
    heading, first, second = sheet_rows(sheet)
    rows = [["不该报警", "王", *second[2:], "ask Li"], [*first, ""]]
    write_table(sheet, pl.DataFrame(rows, [*heading, "mine"], orient="row"))
    later = case("12e34", ROW, "right", marked="2027-02-01T00:00:00Z")
    newer = write_export(tmp_path / "newer.json", [later])
    other = write_export(tmp_path / "other.json", [case("007", ROW)], "kiosk-2")
    assert review(newer, export, other, "--out", sheet) == 0
    assert [(e.case.key, e.case.verdict, e.answer, e.person, e.added) for e in entries(sheet)] == [
        ("kiosk-1/12e34", "right", "不该报警", "王", {"mine": "ask Li"}),
        ("kiosk-1/007", "wrong", "", "", {"mine": ""}),
        ("kiosk-2/007", "wrong", "", "", {"mine": ""}),
    ]
    assert sheet_rows(sheet)[0][0] == "实际情况"


@pytest.mark.parametrize(
    ("language", "words", "encoding", "separator"),
    [
        ("zh", "不该报警", "gbk", ","),
        ("en", "bad data", "cp1252", ";"),
        ("en", "ok", "utf-16", "\t"),
    ],
)
def test_it_survives_saving_as_csv(tmp_path, export, language, words, encoding, separator):
    review(export, "--out", tmp_path / "sheet.xlsx", "--language", language)
    saved = answer(tmp_path / "sheet.xlsx", [words], encoding=encoding, separator=separator)
    assert [(e.answer, e.case.features) for e in entries(saved)] == [
        (words, {"=a": "门"}),
        ("", ROW),
    ]


def test_there_is_a_drop_down_and_no_formula(tmp_path, export):
    review(export, "--out", tmp_path / "sheet.xlsx")
    xml = zipfile.ZipFile(tmp_path / "sheet.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert '"should alert,should not alert,bad data"' in xml and "<f>" not in xml
    review(export, "--out", tmp_path / "sheet.csv")
    cells = [cell for row in sheet_rows(tmp_path / "sheet.csv") for cell in row]
    assert "'=a: 门" in cells and not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:99], "damaged"),
        (lambda text: "[]", "not an export"),
        (lambda text: text.replace('export": 1', 'export": 2'), "newer"),
        (lambda text: text.replace('"features"', '"f"'), "case 1 is damaged: it lacks 'features'"),
        (lambda text: text.replace('"signal": null', '"signal": 3'), "case 1 is damaged"),
    ],
)
def test_a_bad_export_is_refused(tmp_path, export, capsys, spoil, cause):
    export.write_text(spoil(export.read_text("utf-8")), "utf-8")
    assert review(export, "--out", tmp_path / "sheet.xlsx") == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "sheet.xlsx").exists()


def test_a_spoilt_sheet_is_refused_and_left_alone(tmp_path, export, capsys):
    review(export, "--out", sheet := tmp_path / "sheet.csv")
    heading, first, second = sheet_rows(sheet)
    for rows, cause in [
        ([heading, [*first[:-1], first[-1][:-8]]], "was changed"),
        ([heading, [*first[:-1], second[-1]]], "sort whole rows"),
        ([heading, [*first[:-1], first[-1].replace("review-1", "review-2")]], "newer"),
        ([["name", "age"], ["Li", "80"]], "not a review sheet"),
    ]:
        before = save_csv(sheet, rows).read_bytes()
        assert review(export, "--out", sheet) == 2
        assert cause in capsys.readouterr().err and sheet.read_bytes() == before


def test_a_fall_is_drawn_as_a_spike_and_a_tilt():
    readings, recent = moves.simulate_fall().readings, RecentSignal()
    recent.add(readings)
    peak = sum(readings[axis] ** 2 for axis in ("ax", "ay", "az")).argmax()
    force, tilt = draw_signal(unpack(recent.around(readings["t"][peak]))).split("\n")
    assert (force[12], force[-1], tilt[0]) == ("█", "▁", "▁") and tilt[-1] in "▇█"


def test_a_row_is_tall_enough_for_its_text(tmp_path):
    export = write_export(tmp_path / "e.json", [case("a", {"door": "open"}, note="a\nb\nc\nd")])
    assert main(["review", str(export), "--out", str(tmp_path / "s.xlsx")]) == 0
    with zipfile.ZipFile(tmp_path / "s.xlsx") as book:
        xml = book.read("xl/worksheets/sheet1.xml").decode()
    assert float(re.search(r'<row r="2"[^>]* ht="([\d.]+)"', xml)[1]) >= 5 * 15


def test_a_case_withdrawn_on_its_device_leaves_the_sheet(tmp_path):
    def review(*exports):
        update_sheet(exports, sheet, Recipe(), [], keep_language=False)
        return len(sheet_rows(sheet)) - 1

    sheet, later = tmp_path / "cases.xlsx", "2027-01-03T00:00:00Z"
    old = write_export(tmp_path / "old.json", [case("a", {"x": 1}), case("b", {"x": 2})])
    other = write_export(tmp_path / "other.json", [], device="kiosk-2", withdrawn={"b": later})
    one = write_export(tmp_path / "one.json", [], withdrawn={"a": later})
    both = write_export(tmp_path / "both.json", [], withdrawn={"a": later, "b": later})
    again = write_export(tmp_path / "again.json", [case("a", {}, marked="2027-01-04T00:00:00Z")])
    assert [review(old, other), review(one), review(old, one)] == [2, 1, 1]
    assert [review(both), review(both, again)] == [0, 1]
