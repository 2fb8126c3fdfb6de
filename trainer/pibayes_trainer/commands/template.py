"""`pibayes-trainer template`."""

import argparse
import io
from datetime import datetime
from pathlib import Path

import xlsxwriter

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Phrase
from pibayes_trainer.base.recipe import Recipe, add_options, with_options
from pibayes_trainer.writing.files import check_output, write_file

_SAVED = Phrase("Saved {path}", "已保存 {path}")
_LOG_SHEET, _HELP_SHEET = Phrase("Faults", "故障记录"), Phrase("How to fill in", "填写说明")
_TIME = Phrase(
    "Give the date and the time, such as 2027-03-01 14:30.",
    "请填写日期和钟点，例如 2027-03-01 14:30。",
)
_COLUMNS = (
    (
        Phrase("Unit", "电梯编号"),
        Phrase("Name each lift the same way every time.", "同一台电梯每次用同一个名称。"),
    ),
    (Phrase("Reported", "报修时间"), _TIME),
    (
        Phrase("Symptom", "故障现象"),
        Phrase(
            "A code or a few words, the same for the same trouble. "
            "Write “trapped” if someone is inside: that always comes first.",
            "填代码或几个字，同样的故障用同样的说法。有人被困请写“困人”，这类故障永远排在最前。",
        ),
    ),
    (
        Phrase("Restored", "恢复时间"),
        Phrase(
            "The date and time at which it ran again. Leave it empty until then.",
            "电梯恢复运行的日期和钟点。尚未修复时留空。",
        ),
    ),
    (
        Phrase("Priority", "优先级"),
        Phrase(
            "Optional: high or low, if the model is to learn your own judgement.",
            "可不填。想让模型学习您的判断，就填“高”或“低”。",
        ),
    ),
)
_TIME_PLACES = (1, 3)
_ONE_ROW = Phrase(
    "Use one row for each fault, and keep the old rows: they are each lift's history.",
    "每次故障填一行。旧记录请保留，它们是每台电梯的历史。",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", dest="output", metavar="FILE.xlsx", type=Path, required=True, help="a new file"
    )
    add_options(parser, ("language",))


def run(arguments: argparse.Namespace) -> int:
    path, language = arguments.output, with_options(Recipe(), arguments).language
    check_output(path, [])
    if path.suffix.lower() != ".xlsx":
        raise PibayesError(f"{path}: give a name that ends in .xlsx")
    if path.exists():
        raise PibayesError(f"{path} exists, and its faults would be lost. Choose another name.")
    write_file(path, empty_log(language), is_private=False)
    print(_SAVED.say(language, path=path))
    return 0


def empty_log(language: Language) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2026, 1, 1)})  # The same bytes every time.
        log, guide = (book.add_worksheet(s.text(language)) for s in (_LOG_SHEET, _HELP_SHEET))
        bold = book.add_format({"bold": True, "bg_color": "#DDE6F0"})
        # As text, a lift called 1-2 does not turn into a date.
        text, time = (book.add_format({"num_format": f}) for f in ("@", "yyyy-mm-dd hh:mm"))
        guide.set_column(0, 0, 130)
        guide.write_string(0, 0, _ONE_ROW.text(language), bold)
        rule = {"validate": "date", "criteria": ">", "value": datetime(1990, 1, 1)}
        for place, (heading, advice) in enumerate(_COLUMNS):
            log.set_column(place, place, 24, time if place in _TIME_PLACES else text)
            log.write_string(0, place, heading.text(language), bold)
            colon = Phrase(": ", "：").text(language)
            guide.write_string(place + 1, 0, heading.text(language) + colon + advice.text(language))
            if place in _TIME_PLACES:
                warning = {"error_message": _TIME.text(language), "error_type": "warning"}
                log.data_validation(1, place, 100_000, place, rule | warning)
        log.freeze_panes(1, 0)
    return content.getvalue()
