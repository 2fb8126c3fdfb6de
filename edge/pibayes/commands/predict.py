"""`pibayes predict`: JSON Lines rows in, one prediction a line out."""

import argparse
import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import LANGUAGES, Message
from pibayes.base.strict_json import parse_json
from pibayes.kinds.load import load_model

MAX_LINE_CHARACTERS = 2**20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or a shipped model's name")
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="default: standard input"
    )
    parser.add_argument("--language", choices=LANGUAGES, default="en", help="of the reasons")


def run(arguments: argparse.Namespace) -> int:
    model = load_model(arguments.model)
    is_piped = arguments.file == "-"
    source = Message("standard input") if is_piped else arguments.file
    try:
        stream = sys.stdin.buffer if is_piped else Path(arguments.file).open("rb")  # noqa: SIM115
    except OSError as error:
        raise PibayesError(
            "{path}: cannot open it ({cause})", path=source, cause=os_cause(error)
        ) from error
    with io.TextIOWrapper(stream, encoding="utf-8-sig") as lines:
        try:
            for row in _rows(lines, source):
                prediction = model.predict_one(row).to_json(arguments.language)
                # A program that pipes in one row at a time waits for each answer.
                print(json.dumps(prediction, ensure_ascii=False), flush=is_piped)
        except UnicodeDecodeError as error:
            raise PibayesError(
                "{path}: this is not UTF-8 text. Save it as UTF-8.", path=source
            ) from error
    return 0


def _rows(lines: TextIO, source: Message | str) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(iter(lambda: lines.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        if not line.strip():
            continue
        try:
            if len(line) > MAX_LINE_CHARACTERS:
                raise PibayesError(
                    "it is longer than {limit:,} characters", limit=MAX_LINE_CHARACTERS
                )
            row = parse_json(line.rstrip(), allow_nan=True)
            if not isinstance(row, dict):
                raise PibayesError("it is not an object")
        except ValueError as error:
            cause: Message | ValueError = error
            if isinstance(syntax := error.__cause__, json.JSONDecodeError):
                cause = Message(
                    "a mistake at column {column} ({cause})", column=syntax.colno, cause=syntax.msg
                )
            raise PibayesError(
                "{path}, line {line}: {cause}. "
                "Each line must be one JSON object, such as {example}",
                path=source,
                line=number,
                cause=cause,
                example='{"door": "open", "load": 3.5}',
            ) from error
        yield row
