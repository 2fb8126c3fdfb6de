"""Ledgers that name lifts in parts, and say in words or ticks what is open. All are made up."""

import csv
import json
from datetime import datetime, timedelta
from functools import partial

import pytest

from pibayes.base.errors import PibayesError
from pibayes.cli import main as edge
from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.cli import main
from pibayes_trainer.kinds.outages.lift_names import alike_names
from pibayes_trainer.kinds.outages.log import open_log, read_log
from pibayes_trainer.kinds.outages.states import read_state
from pibayes_trainer.kinds.outages.targets import find_answers
from support.ledgers import write_lines

AT, END = "2024-05-06 08:00", "2024-05-06 09:00"


@pytest.fixture
def write(tmp_path):
    return partial(write_lines, tmp_path)


def read(path, **keys):
    recipe = Recipe(**keys)
    return read_log(open_log(path, recipe), recipe)


def ranked(path, **keys):
    result = jobs.rank("lift-priority", path, path.with_name("list.csv"), Recipe(**keys))
    return result.repairs.jobs


def names(path, **keys):
    return sorted(job.unit for job in ranked(path, **keys))


@pytest.mark.parametrize(
    ("heading", "rows", "expected"),
    [
        (
            "小区,楼栋,梯号",
            ["东苑,1栋,1号梯", "西苑,1栋,1号梯"],
            ["东苑 1栋 1号梯", "西苑 1栋 1号梯"],
        ),
        ("电梯,单元,楼号", ["1,12,1", "1,2,11"], ["11栋 2单元 1号梯", "1栋 12单元 1号梯"]),
        ("楼栋,梯号", ["１,1.0", "2.0,1"], ["1栋 1号梯", "2栋 1号梯"]),
        ("Block,Lift No.", ["A,1", "B,1"], ["Block A Lift 1", "Block B Lift 1"]),
        (
            "Building,Unit,Lift",
            ["Oak,1,East", "Oak,2,East"],
            ["Oak Unit 1 East", "Oak Unit 2 East"],
        ),
        ("Where,Car", ["Oak House,L1", "Elm House,L1"], ["Elm House L1", "Oak House L1"]),
        ("Location,Lift", ["North,1", "South,1"], ["North Lift 1", "South Lift 1"]),
        ("位置,哪部", ["3号楼,东梯", "4号楼,东梯"], ["3号楼 东梯", "4号楼 东梯"]),
        ("地点,电梯", ["门诊,1#", "住院部,1#"], ["住院部 1#", "门诊 1#"]),
        ("楼栋,单元", ["1栋,1单元", "1栋,2单元"], ["1栋 1单元", "1栋 2单元"]),
        ("楼栋,电梯编号", ["1栋,DT-001", "2栋,DT-002"], ["DT-001", "DT-002"]),
        ("楼栋,电梯编号", ["1栋,DT-001", "2栋,DT-001"], ["1栋 DT-001", "2栋 DT-001"]),
        ("楼栋,电梯编号,梯号", ["1栋,DT-001,1", "2栋,DT-002,1"], ["DT-001", "DT-002"]),
        ("位置,电梯", ["轿厢,1号梯", "3楼,2号梯"], ["1号梯", "2号梯"]),
    ],
)
def test_a_lift_is_named_by_several_columns(write, heading, rows, expected):
    log = write([f"{heading},reported,symptom,restored", *(f"{row},{AT},door," for row in rows)])
    assert names(log) == expected


@pytest.mark.parametrize(
    ("sheets", "lift", "expected"),
    [
        (["1号梯", "2号梯"], "", ["1号梯", "2号梯"]),
        (["North", "South"], "", ["North", "South"]),
        (["1号梯故障记录", "2号梯故障记录"], "", ["1号梯故障记录", "2号梯故障记录"]),
        (["Lift 1"], "", ["Lift 1"]),
        (["1栋", "2栋"], "东梯", ["1栋 东梯", "2栋 东梯"]),
        (["1栋台账", "2栋台账"], "东梯", ["1栋台账 东梯", "2栋台账 东梯"]),
        (["门诊台账", "急诊台账"], "东梯", ["急诊台账 东梯", "门诊台账 东梯"]),
        (["3月", "4月", "补录"], "东梯", ["东梯"] * 3),
        (["未修复", "已修复"], "东梯", ["东梯", "东梯"]),
        (["3月", "4月"], "东梯", ["东梯", "东梯"]),
        (["Jan24", "Sheet2"], "L1", ["L1", "L1"]),
    ],
)
def test_a_sheet_names_a_lift_or_its_building_unless_it_is_a_month(write, sheets, lift, expected):
    heading = "报修时间,故障现象,恢复时间" + ",电梯" * bool(lift)
    book = {name: [heading, f"2024-05-0{n} 08:00,异响,,{lift}"] for n, name in enumerate(sheets, 1)}
    assert names(write(book)) == expected


def test_months_are_never_taken_for_lifts(write):
    path = write({name: ["reported,symptom,restored", f"{AT},door,"] for name in ("May", "June")})
    with pytest.raises(PibayesError, match="which column is unit"):
        read(path)
    preview = jobs.preview_log(path, Recipe())
    assert preview.missing == ["unit"] and preview.roles["reported"] == ["reported"]
    assert preview.lines == {0: "May!2", 1: "June!2"}
    assert names(path, column={"unit": "(sheet)"}) == ["June", "May"]


def test_parts_can_be_named_and_a_blank_one_is_flagged(write):
    path = write(["x,y,reported,restored", f"Oak,L1,{AT},", f",L1,{AT},"])
    recipe = Recipe(column={"unit": "x + y"})
    assert names(path, column=recipe.column) == ["L1", "Oak L1"]
    assert [problem[:2] for problem in jobs.preview_log(path, recipe).problems] == [(1, "x")]


def test_alike_names_are_offered_and_merged_only_when_asked(write, capsys):
    spellings = ["1号梯", "1号梯", "1#梯", "一号电梯", "Lift 01"]
    rows = [f"{name},2024-05-0{n} 08:00,door," for n, name in enumerate(spellings, 1)]
    path = write(["unit,reported,symptom,restored", *rows])
    assert jobs.preview_log(path, Recipe()).alike == [spellings[1:]]
    assert names(path) == sorted(spellings)
    out = path.with_name("out.csv")
    assert main(["convert", str(path), "--out", str(out), "--same", "1#梯=1号梯"]) == 0
    assert '--same "Lift 01=1号梯"' in "".join(capsys.readouterr())
    assert out.read_text(encoding="utf-8").count("1号梯") == 3


def test_a_sheet_of_open_faults_is_told_its_cure(write):
    with pytest.raises(PibayesError, match="add an empty column headed “Restored”"):
        read(write(["Lift,Reported,Fault", f"L1,{AT},door"]))
    for heading in ("Restored", "恢复时间"):
        assert names(write([f"Lift,Reported,Fault,{heading}", f"L1,{AT},door,"])) == ["L1"]


def test_different_lifts_do_not_look_alike():
    different = ["1-12", "11-2", "1号客梯", "1号货梯", "十一号梯", "1号梯", "10号梯", "A1", "B1"]
    assert alike_names(different) == []
    assert alike_names(["二十一号梯", "21#", "十号梯"]) == [["二十一号梯", "21#"]]


@pytest.mark.parametrize(
    ("state", "cells"),
    [
        ("closed", "已修复|已處理|维修完成|已恢复正常运行|更换门锁，已修复|√|✔️|Done."),
        ("closed", "更换门锁后恢复正常|已修复（换门锁）|Closed - no fault found"),
        ("closed", "Back in service|Fitted new belt, fixed"),
        ("open", "未修复|处理中|待配件|修复中|已修复，待验收|未修复，已断电|已派单|×"),
        ("closed", "已验收|已更换门机皮带|已復修|Left in service|Completed 16/12|No fault found"),
        ("open", "预计明天修复|人已救出，电梯停用待修|Left off|Attended - parts required|Booked"),
        ("closed", "已关单|已消除|已整改"),
        ("open", "OPEN|Not fixed|In progress|Awaiting parts"),
        ("unknown", "已救出|转厂家|临时恢复|已修复？|是|x|门无法关闭"),
        ("unknown", "已修复，又坏了|已到场，救援完成|门卡住，关闭|人员已救出，完成"),
        ("unknown", "已复位无效|门锁故障导致停梯|电梯无法启动，更换主板"),
        ("open", "已更换门锁，问题依旧|仍不能运行|暂未恢复正常|Lift remains out of service"),
        ("closed", "已处理，更换门锁|已处理（张工）|门锁故障，已处理|已修复，门锁故障|Done - JS"),
        ("unknown", "配件到货后恢复|节后恢复|3天后恢复|维保到场后解决|主板已订购，到货后恢复"),
        ("unknown", "Engineer on site and working"),
        ("open", "Lift closed|Barriers up, lift closed"),
        ("closed", "复位后正常|维修后恢复运行|到场后已修复|完好|Reset and tested OK"),
        ("closed", "Done, replaced belt|Fixed - door lock|Closed (16/12)"),
        ("unknown", "已处理，停梯检修|已处理，电梯已断电封停|已关闭，禁止使用|检修完毕，故障依旧"),
        ("unknown", "已处理，主板烧坏，已报厂家|电梯已停用，已关单|Done, new drive ordered"),
        ("unknown", "Completed - lift shut down|Job complete, lift remains out of service"),
        ("unknown", "Closed (unsafe)|Repaired, do not use|Done, rope condemned"),
        ("unknown", "doors closed|temporarily fixed|won't be fixed|Done, failed on test"),
    ],
)  # fmt: skip
def test_state_words(state, cells):
    assert [cell for cell in cells.split("|") if read_state(cell, "Status") != state] == []


@pytest.mark.parametrize(
    ("heading", "closed", "still_open"),
    [
        ("状态", "已修复", "处理中"),
        ("是否修复", "是", "否"),
        ("是否已处理？", "√", ""),
        ("是否恢复正常", "√", "×"),
        ("已修", "√", ""),
        ("Fixed?", "Y", "N"),
        ("Fixed", "TRUE", "FALSE"),
        ("Still open?", "no", "yes"),
        ("Open/Closed", "Closed", "Open"),
        ("恢复时间", "√", "×"),
        ("维保单位反馈", "已解决", "未解决"),
    ],
)
def test_a_state_says_what_is_open_on_the_list_and_the_device(
    write, capsys, heading, closed, still_open
):
    later = [f"B,{AT},fan,{still_open}", f"A,2024-05-07 08:00,fan,{still_open}"]
    path = write([f"lift,reported,fault,{heading}", f"A,{AT},困人,{closed}", *later])
    assert [job.symptom for job in ranked(path)] == ["fan", "fan"]
    out = jobs.convert(Recipe(data=(path,)), path.with_name("out.csv")).written
    with out.open(encoding="utf-8") as file:
        assert [bool(row["restored"]) for row in csv.DictReader(file)] == [True, False, False]
    assert edge(["replay", "lift-priority", str(out), "--all"]) == 0
    last = json.loads(capsys.readouterr().out.splitlines()[-1])["features"]
    assert (last["others_down"], last["faults_7d"], last["last_repair_h"]) == (1, 1, None)


@pytest.mark.parametrize(
    ("state", "restored"),
    [("处理中", END), ("已修复", "2092-01-01 09:00"), ("转厂家", ""), ("done", "×")],
)
def test_a_conflict_or_an_unknown_word_stays_open_and_is_shown(write, state, restored):
    path = write(["lift,reported,fault,restored,status", f"A,{AT},fan,{restored},{state}"])
    (job,) = ranked(path)
    assert any("check this row" in reason and state in reason for reason in job.reasons)
    assert [problem[:2] for problem in jobs.preview_log(path, Recipe()).problems] == [(0, "status")]


def test_a_fault_closed_with_no_time_has_no_length_to_learn(write):
    rows = [f"A,{AT},,done,Li", f"B,{AT},{END},done,", "C,2024-06-01 08:00,,open,Li"]
    log = read(write(["lift,reported,restored,status,By", *rows]))
    assert [answer and answer.label for answer in find_answers(log, Recipe()).answers] == [
        None,
        "short",
        None,
    ]
    assert dict(log.faults[2].others) == {"status": "open", "By": "Li"}


def test_two_state_columns_close_a_fault_unless_they_disagree(write):
    rows = [f"A,{AT},,已修复", f"B,{AT},已完成,未修复", f"C,{AT},已完成,换门锁"]
    assert names(write(["电梯,报修时间,状态,处理结果", *rows])) == ["B"]


def test_an_account_of_the_work_does_not_reopen_a_restored_fault(write):
    rows = [f"{n},{AT},{END},{text}" for n, text in enumerate(["检查未见异常", "fitted new belt"])]
    assert ranked(write(["电梯,报修时间,恢复时间,处理结果", *rows])) == []


def test_a_model_remembers_how_its_lifts_are_named(write, tmp_path):
    rows = []
    for n in range(120):
        at = datetime(2024, 1, 1) + timedelta(hours=31 * n)
        end = at + timedelta(hours=12 if n % 3 else 1)
        rows.append(f"{'PQ'[n % 2]},{'1#' if n % 5 else 'one'},{at},fan,{end if n < 118 else ''}")
    path, model = write(["x,y,reported,fault,restored", *rows]), tmp_path / "model.json"
    same = {"x P one": "x P 1#", "x Q one": "x Q 1#"}
    keys = {"column": {"unit": "x+y"}, "same": same, "no_report": True}
    jobs.train(Recipe(data=(path,), out=model, kind="outages", **keys))
    summary = jobs.evaluate(str(model), path, Recipe()).summary
    assert any("Lifts: 2." in line.say("en") for line in summary)


def test_a_preview_points_at_the_cell_that_stops_the_reading(write):
    path = write(["电梯,报修时间,恢复时间", "A,3月5日 08:00,", "B,3月6日 08:00,"])
    preview = jobs.preview_log(path, Recipe())
    assert preview.error and preview.problems[0][:2] == (0, "报修时间")


@pytest.mark.parametrize("cell", ["n/a", "#DIV/0!", "#N/A", "NaN", "/"])
def test_a_marker_names_no_building(write, cell):
    lines = ["楼栋,电梯,报修时间,故障现象,恢复时间", f"1栋,1号梯,{AT},异响,{END}"]
    (job,) = ranked(write([*lines, f"2栋,1号梯,{AT},异响,{END}", f"{cell},1号梯,{AT},困人,"]))
    assert job.unit == "1号梯"
    assert "may be another lift" in job.reasons[-1]
