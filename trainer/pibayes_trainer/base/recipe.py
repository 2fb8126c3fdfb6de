"""Every choice that training takes, as a recipe key and as a command-line option."""

# ruff: noqa: RUF009 (`_key` returns a dataclass field)

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.messages import LANGUAGES, Language
from pibayes.base.toml_table import read_toml, suggest
from pibayes.kinds import KIND_NAMES
from pibayes_trainer.base import recipe_values as check
from pibayes_trainer.kinds.walks.source import Source, read_sources


def _key(default: Any, read: Callable[[Any], Any], summary: str, metavar: str | None = None) -> Any:
    """`read` checks a value, from TOML or as typed. A key with no `metavar` is a switch."""
    metadata = {"read": read, "summary": summary, "metavar": metavar}
    return field(default_factory=lambda: default, metadata=metadata)


NUMBER_METHODS = (
    *("supervised", "quantile", "equal-width", "kde"),
    *("gaussian", "bernoulli", "multinomial", "rising", "falling"),
)
COLUMN_TYPES = ("number", "category", "text", "date", *NUMBER_METHODS)
LOG_ROLES = ("unit", "reported", "reported_time", "symptom", "restored", "restored_time")
LOG_KEYS = ("column", "only", "skip", "timezone", "urgent", "holidays", "workdays")
_SHARE = check.number(0, 1)


@dataclass(frozen=True)
class Recipe:
    # What to train, and where to put it.
    data: tuple[Path, ...] = _key((), check.paths, "")
    out: Path | None = _key(None, check.path, "the model file to write", "MODEL.json")
    report: Path | None = _key(None, check.path, "the report (default: beside the model)", "FILE")
    no_report: bool = _key(False, check.flag, "write no report")
    language: Language = _key("en", check.one_of(LANGUAGES), "of the summary and report", "en|zh")
    kind: str = _key("table", check.one_of(KIND_NAMES), ", ".join(KIND_NAMES), "KIND")
    name: str | None = _key(None, check.text, "the model's name (default: the file's)", "NAME")
    label: str | None = _key(None, check.text, "the column that holds the answer", "COLUMN")
    alert: str | None = _key(
        None, check.text, "the label that raises an alert (default: yes, or the rarest)", "LABEL"
    )
    extractor: dict[str, Any] = _key({}, check.settings, "an extractor setting", "KEY=VALUE")

    # How to read the file, where it does not say so itself.
    encoding: str | None = _key(None, check.text, "such as utf-8, gbk or cp1252", "NAME")
    separator: str | None = _key(None, check.text, "between cells, such as ; or tab", "CHARACTER")
    sheet: tuple[str, ...] = _key((), check.texts, "an Excel sheet to read", "NAME")
    header_row: int | None = _key(
        None, check.whole(0, 1000), "the line that names the columns, or 0 for none", "N"
    )
    decimal: str | None = _key(None, check.one_of((".", ",")), "the decimal mark", ".|,")
    date_order: str | None = _key(
        None, check.one_of(("ymd", "dmy", "mdy")), "how to read 01/02/03", "ymd|dmy|mdy"
    )
    missing: tuple[str, ...] = _key((), check.texts, "a marker that means no value", "TEXT")

    # Lift fault logs.
    target: str | None = _key(
        None, check.one_of(("long", "repeat")), "what a lift model predicts", "long|repeat"
    )
    column: dict[str, str] = _key(
        {}, check.table_of(check.text), f"a log's heading for {', '.join(LOG_ROLES)}", "ROLE=COLUMN"
    )
    only: tuple[str, ...] = _key((), check.pairs, "keep just such rows of a log", "COLUMN=VALUE")
    skip: tuple[str, ...] = _key((), check.pairs, "leave out such rows of a log", "COLUMN=VALUE")
    timezone: str | None = _key(None, check.zone, "the lifts', such as Asia/Shanghai", "ZONE")
    portable: bool = _key(False, check.flag, "the lift model takes the zone of its machine")
    urgent: tuple[str, ...] = _key((), check.texts, "a further urgent symptom", "WORDS")
    importance: dict[str, float] = _key(
        {}, check.table_of(check.number(-1e6, 1e6)), "higher goes first (default: 0)", "UNIT=N"
    )

    # Studies of walking, each laid out in its own way.
    source: tuple[Source, ...] = _key((), read_sources, "")

    # What each column is.
    ignore: tuple[str, ...] = _key((), check.texts, "a column to leave out", "COLUMN")
    type: dict[str, str] = _key(
        {}, check.table_of(check.one_of(COLUMN_TYPES)), ", ".join(COLUMN_TYPES), "COLUMN=TYPE"
    )
    title: dict[str, Any] = _key(
        {}, check.table_of(check.wording), "what reasons call a column", "COLUMN=WORDS"
    )
    unit: dict[str, Any] = _key({}, check.table_of(check.wording), "its unit", "COLUMN=UNIT")

    # How columns become features.
    plain: bool = _key(False, check.flag, "textbook naive Bayes: no weighting or calibration")
    smoothing: float = _key(1.0, check.number(0, 1e6), "added to each count (default: 1)", "X")
    numbers: str | None = _key(
        None, check.one_of(NUMBER_METHODS), ", ".join(NUMBER_METHODS), "METHOD"
    )
    bins: int = _key(8, check.whole(2, 256), "the most bins for a number (default: 8)", "N")
    edges: dict[str, list[float]] = _key(
        {}, check.table_of(check.edges), "cut a number just here", "COLUMN=A,B"
    )
    words: str = _key(
        "multinomial", check.one_of(("multinomial", "bernoulli")), "for text", "METHOD"
    )
    keywords: int = _key(50_000, check.whole(1, 200_000), "keep the N most telling words", "N")
    boilerplate: tuple[str, ...] = _key((), check.texts, "a phrase to drop from text", "PHRASE")
    holidays: tuple[str, ...] = _key((), check.days, "days off", "YYYY-MM-DD,...")
    workdays: tuple[str, ...] = _key((), check.days, "weekend days worked", "YYYY-MM-DD,...")

    window_days: int | None = _key(
        None, check.whole(1, 100_000), "learn only from the data's last N days", "N"
    )

    # Rare events.
    prior: dict[str, float] = _key(
        {}, check.table_of(_SHARE), "how common a label really is", "LABEL=SHARE"
    )
    undersample: float | None = _key(
        None, check.ratio, "count at most N other rows for each of the rarest label", "N"
    )
    threshold: float | None = _key(None, _SHARE, "alert from this probability up", "P")
    recall: float | None = _key(None, _SHARE, "choose the threshold that finds this share", "SHARE")
    top: float | None = _key(
        None, _SHARE, "alert on this share of rows, and on any likelier than not", "SHARE"
    )
    vote: bool = _key(False, check.flag, "let Bernoulli, multinomial and Gaussian models vote")
    base_rate: float | None = _key(
        None, _SHARE, "the alert label's real share, for the report's precision", "SHARE"
    )

    # Testing.
    group: str | None = _key(
        None, check.text, "the column of people or units that no fold may split", "COLUMN"
    )
    time: str | None = _key(None, check.text, "the column along which to test forward", "COLUMN")
    shuffle: bool = _key(False, check.flag, "test on random folds, whatever the columns suggest")
    folds: int = _key(5, check.whole(2, 10_000), "folds of cross-validation (default: 5)", "N")
    seed: int = _key(0, check.whole(0, 2**32 - 1), "for the random splits (default: 0)", "N")

    def __post_init__(self) -> None:
        if self.threshold is not None and self.recall is not None:
            raise PibayesError("give either a threshold or a recall, since each sets the other")
        if self.top is not None and (self.threshold, self.recall) != (None, None):
            raise PibayesError("top sets the threshold, so give no threshold or recall with it")

    @property
    def model_name(self) -> str:
        return self.name or (self.out.stem if self.out else "model")

    def choices(self) -> dict[str, Any]:
        """What differs from the defaults, without paths, for the model's `origin`."""
        default = Recipe()
        return {
            key.name: list(value) if isinstance(value, tuple) else value
            for key in fields(self)
            if key.name not in (*_PATH_KEYS, "no_report", "language")
            and (value := getattr(self, key.name)) != getattr(default, key.name)
        }


_PATH_KEYS = ("data", "out", "report")
_WITHOUT_OPTION = ("data", "source")
_KEYS = {key.name: key.metadata for key in fields(Recipe)}


def read_recipe(path: Path) -> Recipe:
    """Paths in a recipe start from the recipe's own folder."""
    values = {}
    for name, value in read_toml(path).items():
        if name not in _KEYS:
            raise PibayesError(f'{path}: unknown key "{name}". {suggest(name, _KEYS)}')
        value = _checked(name, value, f"{path}: {name}")
        if name in _PATH_KEYS:
            is_list = isinstance(value, tuple)
            value = tuple(path.parent / item for item in value) if is_list else path.parent / value
        values[name] = value
    return Recipe(**values)


def add_options(parser: argparse.ArgumentParser, names: tuple[str, ...] | None = None) -> None:
    """An option for each of the named keys, or for all."""
    for name in names or [name for name in _KEYS if name not in _WITHOUT_OPTION]:
        key = _KEYS[name]
        style: dict[str, Any] = {"metavar": key["metavar"]}
        if key["metavar"] is None:
            style = {"action": "store_true", "default": None}
        elif isinstance(getattr(Recipe(), name), tuple | dict):
            style["action"] = "append"
        parser.add_argument(_option(name), help=key["summary"].replace("%", "%%"), **style)


def with_options(recipe: Recipe, arguments: argparse.Namespace) -> Recipe:
    """Options overrule the recipe."""
    changes = {}
    for name in _KEYS:
        if name not in _WITHOUT_OPTION and (typed := getattr(arguments, name, None)) is not None:
            value, current = _checked(name, typed, _option(name)), getattr(recipe, name)
            changes[name] = current | value if isinstance(current, dict) else value
    return replace(recipe, **changes)


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _checked(name: str, value: Any, where: str) -> Any:
    try:
        return _KEYS[name]["read"](value)
    except ValueError as error:
        raise PibayesError(f"{where} {error}, not {value!r}") from error
