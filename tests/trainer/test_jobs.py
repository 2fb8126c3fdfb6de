"""The jobs, as a front other than the terminal uses them. The data is made up."""

import inspect
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from pibayes.base.messages import Message
from pibayes.kinds import KIND_NAMES
from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.cli import main
from pibayes_trainer.kinds import TrainerKind, find_trainer
from support.review import answer, case, write_export

DOORS = Recipe(data=(Path("doors.csv"),), label="state", alert="jam", out=Path("door.json"))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"open,{20 + n},jam" if n % 3 else f"shut,{n},ok" for n in range(60)]
    Path("doors.csv").write_text("\n".join(["Doors", "door,load,state", *rows]), encoding="utf-8")
    log = "unit,reported,symptom,restored\nA,2024-05-06 08:00,trapped,\n"
    Path("log.csv").write_text(log, encoding="utf-8")


def confirm(count):
    cases = [case(f"c{n}", {"door": "shut", "load": n}) for n in range(count)]
    result = jobs.review([write_export(Path("export.json"), cases)], Path("sheet.xlsx"), Recipe())
    return result, answer(result.written, ["ok"] * count)


def test_no_job_prints_and_each_answers_in_messages(capfd):
    table, log, new = DOORS.data[0], Path("log.csv"), Recipe(out=Path("new.json"))
    trained = jobs.train(DOORS)
    reviewed, sheet = confirm(4)
    results = {
        "train": trained,
        "report": jobs.report(trained),
        "evaluate": jobs.evaluate("door.json", table, Recipe()),
        "predict": jobs.predict("door.json", table, Path("answers.csv"), Recipe()),
        "drift": jobs.drift("door.json", table, None, Recipe()),
        "review": reviewed,
        "retrain": jobs.retrain("door.json", [sheet], new, force=True),
        "refit": jobs.refit("door.json", replace(DOORS, out=new.out), force=True),
        "rank": jobs.rank("lift-priority", log, Path("list.xlsx"), Recipe()),
        "overview": jobs.overview(log, Path("overview.html"), Recipe()),
        "convert": jobs.convert(Recipe(data=(log,)), Path("clean.csv")),
        "template": jobs.template(Path("empty.xlsx"), "en"),
    }
    assert not jobs.preview_log(log, Recipe()).missing
    assert jobs.preview_table(table, Recipe())
    assert not jobs.sheet_names(table)
    assert jobs.corrections(Path("kept")).show(None)["total"] == 0
    assert jobs.load_for_predicting("door.json").alert_label
    assert all(isinstance(line, Message) for line in jobs.cautions(trained))
    assert capfd.readouterr() == ("", "")
    functions = inspect.getmembers(jobs, inspect.isfunction)
    public = {n for n, f in functions if f.__module__ == jobs.__name__ and not n.startswith("_")}
    looks = {"preview_log", "preview_table", "sheet_names", "load_for_predicting", "cautions"}
    assert {*results, *looks, "corrections"} == public
    for name, result in results.items():
        assert all(isinstance(line, Message) for line in (*result.summary, *result.notices)), name
        # A list ends with its own notes, which are already in its language.
        line = result.summary[0 if name == "rank" else -1]
        assert line.say("zh") != line.say("en") or name == "evaluate"
        assert result.scores if name == "evaluate" else result.written.exists()
    assert all(results[name].notices for name in ("predict", "drift", "rank", "convert"))


def test_a_refused_model_is_not_written_and_keeps_its_summary():
    jobs.train(DOORS)
    result = jobs.retrain("door.json", [confirm(1)[1]], Recipe(out=Path("new.json")))
    assert "too little is new" in result.refusal.say("en")
    assert "Confirmed cases still wrong: 0." in [line.say("en") for line in result.summary]
    assert result.written is None and not Path("new.json").exists()


@pytest.mark.parametrize("name", KIND_NAMES)
def test_each_kind_reads_rows_for_drift_or_says_why_not(name):
    kind = find_trainer(name)
    assert bool(kind.no_drift) == (type(kind).read_new_rows is TrainerKind.read_new_rows)


def test_the_jobs_and_kinds_load_no_slow_library_until_they_work():
    modules = ", ".join(f"pibayes_trainer.kinds.{name}" for name in KIND_NAMES)
    code = f"import sys, pibayes_trainer.jobs, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"polars", "scipy", "sklearn", "jinja2", "xlsxwriter"} & set(loaded)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("rank lift-priority log.csv --importance Z=2", "没有电梯“Z”"),
        ("convert doors.csv", "unit 或 reported"),
        ("predict lift-priority log.csv", "lift-priority 用于给电梯故障排序"),
        ("drift fall-risk doors.csv", "没有漂移检查"),
        ("retrain fall-risk doors.csv", "不能用复核表学习"),
        ("review doors.csv", "请在设备上运行"),
    ],
)
def test_a_command_refuses_in_chinese(words, expected, capsys):
    assert main([*words.split(), "--out", "out.csv", "--language", "zh"]) == 2
    assert expected in capsys.readouterr().err
