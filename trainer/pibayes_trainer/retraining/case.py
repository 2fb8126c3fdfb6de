"""One marked case, and its packed form, which a spreadsheet cannot alter unnoticed."""

import base64
import json
import re
import zlib
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.export_format import VERDICTS

SHEET_FORMAT = 1
_PACKED = re.compile(r"pibayes-review-([0-9]{1,6}):([\w=-]+)")
_MAX_CASE_BYTES = 2**20
_MAX_CELL_CHARACTERS = 32_767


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
