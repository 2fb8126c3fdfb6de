"""The review queue and the drift counts as one file, for the laptop."""

import json
from datetime import UTC, datetime
from typing import Any

from pibayes.alerts.alert import iso_time
from pibayes.base.errors import PibayesError
from pibayes.base.export_format import EXPORT_FORMAT, unpack
from pibayes.base.messages import Message
from pibayes.features.review.store import WITHDRAWN_NOTE
from pibayes.service.config import Config
from pibayes.service.store.database import DATABASE_NAME, read_copy

ONLY_IN_MEMORY = Message(
    "the service cannot write its database, so the newest cases would be missing. "
    "Free some space, wait 15 s and try again."
)


def gather_export(config: Config) -> dict[str, Any]:
    path = config.state_dir / DATABASE_NAME
    tables = read_copy(
        config.state_dir,
        "SELECT entry, snippet FROM reviews ORDER BY rowid",
        "SELECT sensor, entry FROM drift ORDER BY sensor, place",
        f"SELECT entry FROM notes WHERE name = '{WITHDRAWN_NOTE}'",
    )
    if tables is None or not path.exists():
        raise PibayesError(
            "{path}: cannot be read. Put sudo before the command; or, if the file is missing "
            "or damaged, start the service first.",
            path=path,
        )
    reviews, drift, notes = tables
    queued = {json.loads(entry)["id"] for entry, _ in reviews}
    times = json.loads(notes[0][0]) if notes else {}
    withdrawn = {case_id: time for case_id, time in times.items() if case_id not in queued}
    return {
        "pibayes_export": EXPORT_FORMAT,
        "device": config.device,
        "exported": iso_time(datetime.now(UTC)),
        "cases": [_case(json.loads(entry), snippet) for entry, snippet in reviews],
        "drift": [_drift_entry(sensor, json.loads(entry)) for sensor, entry in drift],
    } | ({"withdrawn": withdrawn} if withdrawn else {})


def _case(entry: dict[str, Any], snippet: bytes | None) -> dict[str, Any]:
    entry.pop("marks", None)  # They would lead from a case to a visitor's code.
    entry.pop("wearer", None)
    return entry | {"signal": unpack(snippet)}


def _drift_entry(sensor: str, entry: dict[str, Any]) -> dict[str, Any]:
    return {"sensor": sensor} | {key: entry[key] for key in ("model", "model_version", "periods")}
