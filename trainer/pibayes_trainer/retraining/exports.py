"""Reads what `pibayes export` wrote."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.export_format import EXPORT_FORMAT
from pibayes.base.strict_json import parse_json
from pibayes_trainer.retraining.case import Case
from pibayes_trainer.retraining.picture import draw_signal

MAX_EXPORT_BYTES = 128 * 2**20
MAX_EXPORT_VALUES = 12_000_000
"""More than a full review queue of signals at 200 Hz."""
_CURE = "Run `pibayes export` on the device and copy the file again."
_COPIED = [field.name for field in fields(Case) if field.name not in ("device", "picture")]


def read_cases(path: Path) -> list[Case]:
    export, cases = _read_export(path), []
    for number, entry in enumerate(export["cases"], 1):
        try:
            copied = {name: entry[name] for name in _COPIED}
            case = Case(export["device"], picture=draw_signal(entry["signal"]), **copied)
            case.pack()
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise PibayesError(f"{path}: case {number} is damaged: {cause}. {_CURE}") from error
        cases.append(case)
    return cases


def parse_export(path: Path) -> Any:
    """Raises OSError or ValueError."""
    with path.open("rb") as file:
        content = file.read(MAX_EXPORT_BYTES + 1)
    if len(content) > MAX_EXPORT_BYTES:
        raise PibayesError(f"{path}: an export may be {MAX_EXPORT_BYTES // 2**20} MB at most")
    return parse_json(content, max_values=MAX_EXPORT_VALUES)


def _read_export(path: Path) -> dict[str, Any]:
    try:
        export = parse_export(path)
    except OSError as error:
        raise PibayesError(f"{path}: cannot open it ({error.strerror})") from error
    except ValueError as error:
        raise PibayesError(f"{path}: is damaged, or is not an export: {error}. {_CURE}") from error
    if not isinstance(export, dict) or type(version := export.get("pibayes_export")) is not int:
        raise PibayesError(f"{path}: is not an export. {_CURE}")
    if version > EXPORT_FORMAT:
        raise PibayesError(
            f"{path}: its format is {version}, newer than this pibayes reads ({EXPORT_FORMAT}). "
            "Upgrade pibayes."
        )
    if not (isinstance(export.get("cases"), list) and isinstance(export.get("device"), str)):
        raise PibayesError(f"{path}: is damaged: it lacks its device or its cases. {_CURE}")
    return export
