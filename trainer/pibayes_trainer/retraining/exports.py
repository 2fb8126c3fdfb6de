"""Reads what `pibayes export` wrote."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.export_format import EXPORT_FORMAT
from pibayes.base.messages import Message
from pibayes.base.strict_json import parse_json
from pibayes_trainer.retraining.case import Case
from pibayes_trainer.retraining.picture import draw_signal

MAX_EXPORT_BYTES = 128 * 2**20
MAX_EXPORT_VALUES = 12_000_000
"""More than a full review queue of signals at 200 Hz."""
_CURE = Message("Run `pibayes export` on the device and copy the file again.")
_LACKS = Message("it lacks {key}")
_COPIED = [field.name for field in fields(Case) if field.name not in ("device", "picture")]


def read_cases(path: Path) -> list[Case]:
    export, cases = _read_export(path), []
    for number, entry in enumerate(export["cases"], 1):
        try:
            copied = {name: entry[name] for name in _COPIED}
            case = Case(export["device"], picture=draw_signal(entry["signal"]), **copied)
            case.pack()
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = _LACKS.filled(key=error) if isinstance(error, KeyError) else error
            raise PibayesError(
                "{path}: case {number} is damaged: {cause}. {cure}",
                path=path,
                number=number,
                cause=cause,
                cure=_CURE,
            ) from error
        cases.append(case)
    return cases


def parse_export(path: Path) -> Any:
    """Raises OSError or ValueError."""
    with path.open("rb") as file:
        content = file.read(MAX_EXPORT_BYTES + 1)
    if len(content) > MAX_EXPORT_BYTES:
        raise PibayesError(
            "{path}: an export may be {limit} MB at most",
            path=path,
            limit=MAX_EXPORT_BYTES // 2**20,
        )
    return parse_json(content, max_values=MAX_EXPORT_VALUES)


def _read_export(path: Path) -> dict[str, Any]:
    try:
        export = parse_export(path)
    except OSError as error:
        raise PibayesError(
            "{path}: cannot open it ({strerror})", path=path, strerror=error.strerror
        ) from error
    except ValueError as error:
        raise PibayesError(
            "{path}: is damaged, or is not an export: {error}. {cure}",
            path=path,
            error=error,
            cure=_CURE,
        ) from error
    if not isinstance(export, dict) or type(version := export.get("pibayes_export")) is not int:
        raise PibayesError("{path}: is not an export. {cure}", path=path, cure=_CURE)
    if version > EXPORT_FORMAT:
        raise PibayesError(
            "{path}: its format is {version}, newer than this pibayes reads ({known}). "
            "Upgrade pibayes.",
            path=path,
            version=version,
            known=EXPORT_FORMAT,
        )
    if not (isinstance(export.get("cases"), list) and isinstance(export.get("device"), str)):
        raise PibayesError(
            "{path}: is damaged: it lacks its device or its cases. {cure}", path=path, cure=_CURE
        )
    return export
