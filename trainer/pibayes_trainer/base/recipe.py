"""Every choice that training takes, as a recipe key and as a command-line option."""

# ruff: noqa: RUF009 (`_key` returns a dataclass field)

import argparse
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails

from pibayes.base.errors import PibayesError
from pibayes.base.messages import LANGUAGES, Language, Message
from pibayes.base.toml_table import read_toml, suggestion
from pibayes.kinds import KIND_NAMES
from pibayes_trainer.base.recipe_values import (
    ByName,
    Days,
    Edges,
    File,
    Flag,
    Pairs,
    Setting,
    Several,
    Share,
    Signed,
    SourceTable,
    Text,
    Wording,
    Zone,
    number,
    one_of,
    whole,
)

Source: TypeAlias = Mapping[str, Any]

NUMBER_METHODS = (
    *("supervised", "quantile", "equal-width", "kde"),
    *("gaussian", "bernoulli", "multinomial", "rising", "falling"),
)
COLUMN_TYPES = ("number", "category", "text", "date", *NUMBER_METHODS)
LOG_ROLES = ("unit", "reported", "reported_time", "symptom", "restored", "restored_time", "state")
READING_KEYS = ("encoding", "separator", "sheet", "header_row", "decimal", "date_order", "missing")
LOG_KEYS = ("year", "column", "same", "only", "skip", "timezone", "urgent", "holidays", "workdays")


def _key(default: Any, summary: Message | str, metavar: str | None = None) -> Any:
    """A key that is also an option. With no `metavar`, that is a switch."""
    return field(default_factory=lambda: default, metadata={"summary": summary, "metavar": metavar})


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Recipe:
    # What to train, and where to put it.
    data: Several[File] = ()
    out: File | None = _key(None, Message("the model file to write"), "MODEL.json")
    report: File | None = _key(None, Message("the report (default: beside the model)"), "FILE")
    no_report: Flag = _key(False, Message("write no report"))
    language: Annotated[Language, *one_of(LANGUAGES)] = _key(
        "en", Message("of the summary and report"), "|".join(LANGUAGES)
    )
    kind: Annotated[str, *one_of(KIND_NAMES)] = _key("table", ", ".join(KIND_NAMES), "KIND")
    name: Text | None = _key(None, Message("the model's name (default: the file's)"), "NAME")
    label: Text | None = _key(None, Message("the column that holds the answer"), "COLUMN")
    alert: Text | None = _key(
        None, Message("the label that raises an alert (default: yes, or the rarest)"), "LABEL"
    )
    extractor: ByName[Setting] = _key({}, Message("an extractor setting"), "KEY=VALUE")

    # How to read the file, where it does not say so itself.
    encoding: Text | None = _key(None, Message("such as utf-8, gbk or cp1252"), "NAME")
    separator: Text | None = _key(None, Message("between cells, such as ; or tab"), "CHARACTER")
    sheet: Several[Text] = _key((), Message("an Excel sheet to read"), "NAME")
    header_row: Annotated[int, *whole(0, 1000)] | None = _key(
        None, Message("the line that names the columns, or 0 for none"), "N"
    )
    decimal: Annotated[str, *one_of((".", ","))] | None = _key(
        None, Message("the decimal mark"), ".|,"
    )
    date_order: Annotated[str, *one_of(("ymd", "dmy", "mdy"))] | None = _key(
        None, Message("how to read 01/02/03"), "ymd|dmy|mdy"
    )
    missing: Several[Text] = _key((), Message("a marker that means no value"), "TEXT")

    # Lift fault logs.
    target: Annotated[str, *one_of(("long", "repeat"))] | None = _key(
        None, Message("what a lift model predicts"), "long|repeat"
    )
    column: ByName[Text] = _key(
        {},
        Message(
            "a log's heading for unit, reported, reported_time, symptom, restored, restored_time "
            "or state. Join several for unit with +, where (sheet) is the sheet's name"
        ),
        "ROLE=COLUMN",
    )
    year: Annotated[int, *whole(1900, 2200)] | None = _key(
        None, Message("of a log's oldest row, if its dates have no year"), "YYYY"
    )
    same: ByName[Text] = _key({}, Message("another name for the same lift"), "OTHER=NAME")
    only: Pairs = _key((), Message("keep just such rows of a log"), "COLUMN=VALUE")
    skip: Pairs = _key((), Message("leave out such rows of a log"), "COLUMN=VALUE")
    timezone: Zone | None = _key(None, Message("the lifts', such as Asia/Shanghai"), "ZONE")
    portable: Flag = _key(False, Message("the lift model takes the zone of its machine"))
    urgent: Several[Text] = _key((), Message("a further urgent symptom"), "WORDS")
    only_lifts: Several[Text] = _key((), Message("a lift that is its building's only one"), "UNIT")
    importance: ByName[Signed] = _key({}, Message("higher goes first (default: 0)"), "UNIT=N")

    # Studies of walking, each laid out in its own way.
    source: tuple[SourceTable, ...] = ()

    # What each column is.
    ignore: Several[Text] = _key((), Message("a column to leave out"), "COLUMN")
    type: ByName[Annotated[str, *one_of(COLUMN_TYPES)]] = _key(
        {}, ", ".join(COLUMN_TYPES), "COLUMN=TYPE"
    )
    title: ByName[Wording] = _key({}, Message("what reasons call a column"), "COLUMN=WORDS")
    unit: ByName[Wording] = _key({}, Message("its unit"), "COLUMN=UNIT")

    # How columns become features.
    plain: Flag = _key(False, Message("textbook naive Bayes: no weighting or calibration"))
    smoothing: Annotated[float, *number(0, 1e6)] = _key(
        1.0, Message("added to each count (default: 1)"), "X"
    )
    numbers: Annotated[str, *one_of(NUMBER_METHODS)] | None = _key(
        None, ", ".join(NUMBER_METHODS), "METHOD"
    )
    bins: Annotated[int, *whole(2, 256)] = _key(
        8, Message("the most bins for a number (default: 8)"), "N"
    )
    edges: ByName[Edges] = _key({}, Message("cut a number just here"), "COLUMN=A,B")
    words: Annotated[str, *one_of(("multinomial", "bernoulli"))] = _key(
        "multinomial", Message("for text"), "METHOD"
    )
    keywords: Annotated[int, *whole(1, 200_000)] = _key(
        50_000, Message("keep the N most telling words"), "N"
    )
    boilerplate: Several[Text] = _key((), Message("a phrase to drop from text"), "PHRASE")
    holidays: Days = _key((), Message("days off"), "YYYY-MM-DD,...")
    workdays: Days = _key((), Message("weekend days worked"), "YYYY-MM-DD,...")

    window_days: Annotated[int, *whole(1, 100_000)] | None = _key(
        None, Message("learn only from the data's last N days"), "N"
    )

    # Rare events.
    prior: ByName[Share] = _key({}, Message("how common a label really is"), "LABEL=SHARE")
    undersample: Annotated[float, *number(1, 1e6, prefix="1:")] | None = _key(
        None, Message("count at most N other rows for each of the rarest label"), "N"
    )
    threshold: Share | None = _key(None, Message("alert from this probability up"), "P")
    recall: Share | None = _key(
        None, Message("choose the threshold that finds this share"), "SHARE"
    )
    top: Share | None = _key(
        None, Message("alert on this share of rows, and on any likelier than not"), "SHARE"
    )
    vote: Flag = _key(False, Message("let Bernoulli, multinomial and Gaussian models vote"))
    base_rate: Share | None = _key(
        None, Message("the alert label's real share, for the report's precision"), "SHARE"
    )

    # Testing.
    group: Text | None = _key(
        None, Message("the column of people or units that no fold may split"), "COLUMN"
    )
    time: Text | None = _key(None, Message("the column along which to test forward"), "COLUMN")
    shuffle: Flag = _key(False, Message("test on random folds, whatever the columns suggest"))
    folds: Annotated[int, *whole(2, 10_000)] = _key(
        5, Message("folds of cross-validation (default: 5)"), "N"
    )
    seed: Annotated[int, *whole(0, 2**32 - 1)] = _key(
        0, Message("for the random splits (default: 0)"), "N"
    )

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
            if key.name not in ("data", "out", "report", "no_report", "language")
            and (value := getattr(self, key.name)) != getattr(default, key.name)
        }


_RECIPE = TypeAdapter(Recipe)
_OPTIONS = {key.name: key.metadata for key in fields(Recipe) if key.metadata}


def read_recipe(path: Path) -> Recipe:
    """Paths in a recipe start from the recipe's own folder."""
    recipe, folder = checked_recipe(read_toml(path), path), path.parent
    return replace(
        recipe,
        data=tuple(folder / file for file in recipe.data),
        out=recipe.out and folder / recipe.out,
        report=recipe.report and folder / recipe.report,
    )


def checked_recipe(values: Mapping[str, Any], file: Path | str | None = None) -> Recipe:
    """With no `file` to name, an error calls the keys by their options."""
    try:
        return _RECIPE.validate_python(values)
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and is the better thing to report.
        problem = _problem(min(error.errors(), key=lambda e: e["type"] == "missing"), not file)
        raise PibayesError(_within(file, problem) if file else problem) from error


def add_options(parser: argparse.ArgumentParser, names: tuple[str, ...] | None = None) -> None:
    """An option for each of the named keys, or for all."""
    for name in names or _OPTIONS:
        summary, metavar = _OPTIONS[name]["summary"], _OPTIONS[name]["metavar"]
        style: dict[str, Any] = {"metavar": metavar}
        if metavar is None:
            style = {"action": "store_true", "default": None}
        elif isinstance(getattr(Recipe(), name), tuple | dict):
            style["action"] = "append"
        words = summary if isinstance(summary, str) else summary.english
        parser.add_argument(_option(name), help=words.replace("%", "%%"), **style)


def with_options(recipe: Recipe, arguments: argparse.Namespace) -> Recipe:
    """Options overrule the recipe."""
    typed = {
        k: value for k, value in vars(arguments).items() if k in _OPTIONS and value is not None
    }
    options, changes = checked_recipe(typed), {}
    for name in typed:
        value, current = getattr(options, name), getattr(recipe, name)
        changes[name] = current | value if isinstance(current, dict) else value
    return replace(recipe, **changes)


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _within(place: Path | str, problem: Message) -> Message:
    return Message("{path}: {problem}", path=place, problem=problem)


def _problem(error: ErrorDetails, is_option: bool) -> Message:
    rule: Message | None = getattr(error.get("ctx", {}).get("error"), "message", None)
    if rule and not error["loc"]:
        return rule
    name, *inner = error["loc"]
    places = [str(part + 1 if isinstance(part, int) else part) for part in inner if part != "[key]"]
    if name == "source" and inner:
        key = " ".join(["[[source]]", *places])
    else:
        key = _option(str(name)) if is_option else str(name)
        key += "".join(f" {part}" for part in inner if isinstance(part, str))
    if error["type"] in ("unexpected_keyword_argument", "extra_forbidden"):
        known = SourceTable.__annotations__ if inner else Recipe.__annotations__
        word = str(error["loc"][-1])
        unknown = Message('unknown key "{key}". {hint}', key=word, hint=suggestion(word, known))
        return _within(f"[[source]] {places[0]}", unknown) if inner else unknown
    if error["type"] == "missing":
        return Message('{key} is missing. Add a line such as: file = "study.csv"', key=key)
    if rule is None and name == "source" and len(inner) < 2:
        rule = Message("must be [[source]] tables in a recipe, each with a `file`")
    rule = rule or Message("must be pairs in the form NAME=VALUE")
    return Message("{key} {rule}, not {value!r}", key=key, rule=rule, value=error["input"])
