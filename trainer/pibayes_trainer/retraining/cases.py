"""A marked case: read from an export, and packed so that a spreadsheet cannot alter it unseen."""

import base64
import json
import re
import zlib
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.export_format import EXPORT_FORMAT, VERDICTS
from pibayes.base.messages import Message
from pibayes_trainer.reading.exports import parse_export
from pibayes_trainer.retraining.picture import draw_signal, trace_signal

SHEET_FORMAT = 1
TRACE_STEP_S = 0.125
_PACKED = re.compile(r"pibayes-review-([0-9]{1,6}):([\w=-]+)")
_MAX_CASE_BYTES = 2**20
_MAX_CELL_CHARACTERS = 32_767
_CURE = Message("Run `pibayes export` on the device and copy the file again.")
_LACKS = Message("it lacks {key}")


@dataclass(frozen=True)
class Case:
    device: str
    id: str
    time: str
    marked: str
    model: str
    verdict: str
    sensor: str | None
    label: str | None
    by: str | None
    note: str | None
    features: dict[str, Any] | None
    picture: str

    def __post_init__(self) -> None:
        for name in ("device", "id", "time", "marked", "model", "verdict", "picture"):
            if not isinstance(getattr(self, name), str):
                raise PibayesError("{name} must be text", name=name)
        for name in ("sensor", "label", "by", "note"):
            if not isinstance(getattr(self, name), str | None):
                raise PibayesError("{name} must be text or null", name=name)
        if not isinstance(self.features, dict | None):
            raise PibayesError("features must be an object or null")
        if self.verdict not in VERDICTS:
            raise PibayesError("verdict must be one of: {choices}", choices=", ".join(VERDICTS))
        if not 1970 <= datetime.fromisoformat(self.time).year < 3000:
            raise PibayesError("time is out of range")

    @property
    def key(self) -> str:
        """Unique among devices, and never taken for a number, as an id such as 12e34 would be."""
        return f"{self.device}/{self.id}"

    def pack(self) -> str:
        content = json.dumps(asdict(self), ensure_ascii=False).encode("utf-8")
        cell = f"pibayes-review-{SHEET_FORMAT}:"
        cell += base64.urlsafe_b64encode(zlib.compress(content)).decode("ascii")
        if len(content) > _MAX_CASE_BYTES or len(cell) > _MAX_CELL_CHARACTERS:
            raise PibayesError("it is too large for a spreadsheet's cell")
        return cell


def unpack_case(cell: str) -> Case:
    """An error gives the cause and the cure, but not the place."""
    found = _PACKED.fullmatch(cell.strip())
    if found and int(found[1]) > SHEET_FORMAT:
        raise PibayesError(
            "its format is {version}, newer than this pibayes reads ({known}). Upgrade pibayes.",
            version=found[1],
            known=SHEET_FORMAT,
        )
    try:
        inflater = zlib.decompressobj()
        packed = base64.urlsafe_b64decode(found[2] if found else "")
        content = inflater.decompress(packed, _MAX_CASE_BYTES)
        return Case(**json.loads(content if inflater.eof else b""))
    except (ValueError, TypeError, RecursionError, zlib.error) as error:
        raise PibayesError(
            "its data cell was changed. Delete the row and run `pibayes-trainer review` again."
        ) from error


def read_cases(path: Path) -> list[Case]:
    names = [field.name for field in fields(Case) if field.name not in ("device", "picture")]
    export, cases = _read_export(path), []
    for number, entry in enumerate(export["cases"], 1):
        try:
            copied = {name: entry[name] for name in names}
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


def read_details(path: Path) -> dict[str, dict[str, Any]]:
    """What a sheet has no room for, by each case's key. `read_cases` must have passed the file."""
    export = _read_export(path)
    return {
        f"{export['device']}/{entry['id']}": {
            "version": str(entry.get("model_version") or "") or None,
            "trace": entry["signal"] and trace_signal(entry["signal"], TRACE_STEP_S),
        }
        for entry in export["cases"]
    }


def read_withdrawals(path: Path) -> list[tuple[str, str, str]]:
    """The device, id and time of each case that was taken back there."""
    export = _read_export(path)
    times = export.get("withdrawn", {})
    if not isinstance(times, dict) or not all(isinstance(time, str) for time in times.values()):
        raise PibayesError("{path}: is not an export. {cure}", path=path, cure=_CURE)
    return [(export["device"], case_id, time) for case_id, time in times.items()]


def _read_export(path: Path) -> dict[str, Any]:
    try:
        export = parse_export(path)
    except OSError as error:
        raise PibayesError(
            "{path}: cannot open it ({strerror})", path=path, strerror=os_cause(error)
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
