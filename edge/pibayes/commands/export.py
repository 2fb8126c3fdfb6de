"""`pibayes export [CONFIG] --out FILE`: the review queue and drift counts, for the laptop."""

import argparse
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.export_format import export_bytes
from pibayes.base.messages import Message
from pibayes.features.review.export import ONLY_IN_MEMORY, gather_export
from pibayes.service.config import INSTALLED_CONFIG, load_config
from pibayes.service.control import NotRunningError, ask
from pibayes.service.store.files import write_durably

SAVED = Message(
    "Saved {path}, with cases to review: {count}. Next, on the laptop: pibayes-trainer review"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config", nargs="?", type=Path, default=INSTALLED_CONFIG, metavar="CONFIG",
        help="the service's configuration (default: %(default)s)",
    )  # fmt: skip
    parser.add_argument(
        "--out", type=Path, default=Path(), metavar="PATH", help="a file, or a folder to put it in"
    )


def run(arguments: argparse.Namespace) -> int:
    config = load_config(arguments.config)
    path = arguments.out
    if path.is_dir():
        path /= f"{config.device}-{datetime.now(config.timezone):%Y%m%d-%H%M%S}.json"
    if path.exists() and not _is_export(path):
        raise PibayesError("{path}: exists and is not an export. Choose another name.", path=path)
    with suppress(NotRunningError):
        if not ask(config.state_dir, "save")["on_disk"]:
            raise PibayesError(ONLY_IN_MEMORY)
    export = gather_export(config)
    write_durably(path, export_bytes(export))
    print(SAVED.say(config.language, path=path, count=len(export["cases"])))
    return 0


def _is_export(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(17) in (b"", b'{"pibayes_export"') and path.is_file()
    return False
