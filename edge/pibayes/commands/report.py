"""`pibayes report CONFIG`: the month's record, as a page to print or a spreadsheet."""

import argparse
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.messages import LANGUAGES, Message
from pibayes.service.store.files import write_durably
from pibayes.watch.config import load_watch_config
from pibayes.watch.record.file import NO_JOURNAL, has_journal
from pibayes.watch.record.month import read_month
from pibayes.watch.record.page import page_of
from pibayes.watch.record.sheet import sheet_of

SAVED = Message("Saved {path}.", context="record")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the watcher's configuration")
    parser.add_argument("--month", help="such as 2026-12 (default: this month so far)")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="a .html page or a .csv spreadsheet (default: both, in this folder)",
    )
    parser.add_argument("--language", choices=LANGUAGES, help="default: the configuration's")


def run(arguments: argparse.Namespace) -> int:
    config = load_watch_config(arguments.config)
    language = arguments.language or config.language
    if arguments.out and arguments.out.suffix.lower() not in (".html", ".htm", ".csv"):
        raise PibayesError(
            "{path}: end the name with .html for the page, or .csv for the spreadsheet.",
            path=arguments.out,
        )
    if not has_journal(config.state_dir):
        raise PibayesError(NO_JOURNAL, path=config.state_dir)
    month = read_month(config.state_dir, arguments.month, config.timezone)
    both = [Path(f"record-{month.name}{ending}") for ending in (".html", ".csv")]
    for path in [arguments.out] if arguments.out else both:
        is_sheet = path.suffix.lower() == ".csv"
        content = sheet_of(month, language) if is_sheet else page_of(month, language).encode()
        write_durably(path, content)
        print(SAVED.say(language, path=path))
    return 0
