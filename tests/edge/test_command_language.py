"""Errors and help come in the user's language; results that programs read do not change."""

import argparse
import inspect
import re

import pytest

from pibayes.base.command_line import ARGPARSE_MESSAGES, user_language
from pibayes.cli import main
from pibayes_trainer.cli import main as trainer_main

CHINESE = re.compile("[\u4e00-\u9fff]")


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, "en"),
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "fr_FR.UTF-8"}, "en"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LANG": "en_GB", "LC_MESSAGES": "zh_SG", "LC_ALL": ""}, "zh"),
        ({"LANGUAGE": "fr:zh_CN:en", "LC_ALL": "en_GB"}, "zh"),
    ],
)
def test_the_environment_gives_the_language(monkeypatch, environment, expected):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, environment.get(name, ""))
    assert user_language(["run", "missing.toml"]) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("line", ['language = "zh"', "language＝“zh” # 中文", "'language'='ZH'"])
def test_a_wrong_file_still_gives_its_language(tmp_path, encoding, line):
    path = tmp_path / "site.toml"
    path.write_bytes(f"{line}\r\nplace = 大厅\r\n[[".encode(encoding))
    assert user_language(["run", str(path)]) == "zh"
    assert user_language(["watch", str(path), "--language", "en"]) == "en"
    assert user_language(["watch", "--lang=en", str(path)]) == "en"


def test_full_width_letters_give_the_language(tmp_path):
    path = tmp_path / "site.toml"
    path.write_text('language = "ｚｈ"', encoding="utf-8")
    assert user_language(["run", str(path)]) == "zh"


def test_the_file_overrules_the_environment_unless_it_names_no_language(tmp_path, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh")
    path = tmp_path / "site.toml"
    for text, expected in [('language = "en"', "en"), ('# language = "en"', "zh")]:
        path.write_text(text, encoding="utf-8")
        assert user_language(["run", str(path)]) == expected


def test_an_error_is_in_the_language_of_a_configuration_of_any_name(tmp_path, capsys):
    path = tmp_path / "watcher"
    path.write_text('language = "zh"\nstate_dir = "state"', encoding="utf-8")
    assert main(["ack", str(path)]) == 2
    assert "服务没有运行" in capsys.readouterr().err


@pytest.mark.parametrize("program", [main, trainer_main])
@pytest.mark.parametrize("words", [["--help"], ["predict", "--help"], ["predict"], ["nothing"]])
def test_help_and_complaints_follow_the_language(program, words, monkeypatch, capsys):
    for language in ("zh", "en"):
        monkeypatch.setenv("LANGUAGE", language)
        with pytest.raises(SystemExit):
            program(words)
        shown = "".join(capsys.readouterr())
        assert bool(CHINESE.search(shown)) == (language == "zh")
        english = re.search("usage|error|options|required|invalid|a model file", shown)
        assert bool(english) == (language == "en")


def test_argparse_still_says_what_the_catalogues_translate():
    source = inspect.getsource(argparse)
    assert [m for m in ARGPARSE_MESSAGES if repr(m.english)[1:-1] not in source] == []


def test_results_do_not_follow_the_environment(tmp_path, monkeypatch, capsys):
    rows = tmp_path / "rows.jsonl"
    rows.write_text('{"symptom": "door stuck"}\n', encoding="utf-8")
    results = []
    for language in ("zh", "en"):
        monkeypatch.setenv("LANGUAGE", language)
        assert main(["predict", "lift-priority", str(rows)]) == 0
        results.append(capsys.readouterr().out)
    assert results[0] == results[1] != ""


def test_replay_warns_in_the_environments_language_but_prints_english(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("LANGUAGE", "zh")
    log = tmp_path / "log.csv"
    log.write_text("unit,reported,symptom,restored\nA,2027-03-01T08:00,trapped,\n", "utf-8")
    assert main(["replay", "lift-priority", str(log), str(tmp_path / "missing.csv")]) == 2
    results, warnings = capsys.readouterr()
    assert "trapped" in results and not CHINESE.search(results)
    assert CHINESE.search(warnings)


@pytest.mark.parametrize(
    ("words", "text", "place"),
    [
        (["run"], 'device = "a"\nplace = 大厅\n', "第 2 行第 9 列有误"),
        (["predict"], '{\n"format" 1}', "第 2 行第 10 列有误"),
        (["predict", "fall"], "{}\n{door}\n", "第 2 行：第 2 列有误"),
    ],
)
def test_a_mistake_of_syntax_is_placed_in_chinese(
    words, text, place, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("LANGUAGE", "zh")
    (tmp_path / "file").write_text(text, encoding="utf-8")
    assert main([*words, str(tmp_path / "file")]) == 2
    assert place in capsys.readouterr().err


def test_a_missing_column_of_labels_is_named_in_chinese(tmp_path, capsys):
    (tmp_path / "visits.csv").write_text("visitor,tug_s\nA,12\n", encoding="utf-8")
    words = ["evaluate", "fall-risk", str(tmp_path / "visits.csv"), "--language", "zh"]
    assert trainer_main(words) == 2
    assert "找不到 类别 " in capsys.readouterr().err
