"""One tile for each wearer and lift, from what a device publishes. "ok" needs evidence.

A watcher passes on what came from the broker, so any value may be missing or of another type.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, TypeAlias

from pibayes.base.translations import pick

SILENT_AFTER_S = 10
FELL_SHOWS_FOR = timedelta(hours=1)
_WEARERS_LABELS = ("fall", "help", "cancelled_fall", "no_movement")

Fields: TypeAlias = Mapping[str, Any]


def wearer_tiles(
    device: str, health: Fields | None, alerts: Iterable[Fields], is_heard: bool
) -> list[dict[str, Any]]:
    """`alerts` are the device's open ones. `is_heard` is whether `health` is still current."""
    health = health or {}
    reports = {name: _fields(each) for name, each in _fields(health.get("sensors")).items()}
    alerts_by_sensor: dict[str, list[Fields]] = defaultdict(list)
    for alert in alerts:
        if (name := _text(alert, "sensor")) and not alert.get("unit"):
            alerts_by_sensor[name].append(alert)
    # An older device does not say which sensors are worn.
    still = _fields(health.get("still_s"))
    worn = [
        name
        for name, report in reports.items()
        if report.get("is_worn", report.get("wearer") or name in still)
    ]
    in_need = [
        name
        for name, own in alerts_by_sensor.items()
        if any(alert.get("label") in _WEARERS_LABELS for alert in own)
    ]
    return [
        _wearer_tile(device, name, health, reports.get(name, {}), alerts_by_sensor[name], is_heard)
        for name in dict.fromkeys([*worn, *in_need])
    ]


def after_falls(
    tiles: Iterable[dict[str, Any]], closed: Iterable[Fields], now: datetime
) -> list[dict[str, Any]]:
    """An answer to a fall does not show that the wearer is off the floor."""
    down = {
        (_text(alert, "device"), _text(alert, "sensor"), _text(alert, "wearer"))
        for alert in closed
        if alert.get("label") == "fall"
        and alert.get("state") != "up_again"
        and not alert["outcome"]
        and now - datetime.fromisoformat(alert["closing"]["time"]) < FELL_SHOWS_FOR
    }
    return [
        tile | {"status": "fell"}
        if tile["status"] not in ("fallen", "help")
        and (tile["device"], tile["sensor"], tile["wearer"]) in down
        else tile
        for tile in tiles
    ]


def lift_tiles(
    device: str, queue: Fields | None, is_heard: bool, health: Fields | None = None
) -> list[dict[str, Any]]:
    """With `health`, a lift whose sensor may have missed a fault is not called "ok"."""
    queue, reports = queue or {}, _fields((health or {}).get("sensors"))
    tiles: dict[tuple[str | None, str | None], dict[str, Any]] = {}
    # An older device lists only the open faults. A lift's gravest comes first.
    for lift in map(_fields, _list(queue.get("lifts", queue.get("faults")))):
        sensor, unit, severity = (_text(lift, key) for key in ("sensor", "unit", "severity"))
        if severity:
            status = "urgent" if severity == "urgent" else "fault"
        else:
            is_sound = health is None or _fields(reports.get(sensor or "")).get("state") == "ok"
            status = "ok" if is_heard and is_sound else "unknown"
        tile = {"device": device, "sensor": sensor, "unit": unit, "status": status}
        tile |= {"since": _text(lift, "reported"), "symptom": _text(lift, "symptom")}
        tiles.setdefault((sensor, unit), tile)
    return list(tiles.values())


def _wearer_tile(
    device: str, name: str, health: Fields, report: Fields, alerts: Sequence[Fields], is_heard: bool
) -> dict[str, Any]:
    urgent = [alert for alert in alerts if alert.get("severity") == "urgent"]
    falls = [alert for alert in urgent if alert.get("label") != "help"]
    # Of two falls, the one that the wearer has not got up from.
    fall = min(falls, key=lambda alert: alert.get("state") == "up_again", default=None)
    # A sensor may have changed hands while its last wearer's alert is open.
    person = fall or next(iter(urgent), report or next(iter(alerts), {}))
    problems = _texts(report.get("problems"))
    problems += _texts([a.get("message") for a in alerts if _asks_for_a_visit(a)])
    if urgent:
        status = "fallen" if fall else "help"
    elif is_heard and report:
        status = _status(report, any(map(_asks_for_a_visit, alerts)))
    else:
        status = "trouble" if alerts else "unknown"
    if status == "ok" and health.get("state") == "failed":
        status, problems = "trouble", _texts(health.get("problems"))
    return {
        "device": device,
        "sensor": name,
        "wearer": _text(person, "wearer"),
        "place": _text(person, "place"),
        "status": status,
        "state": fall and _text(fall, "state"),
        "silent_s": _number(report, "silent_s") if is_heard else None,
        "battery_percent": _number(report, "battery_percent"),
        "away_since": _text(report, "away_since"),
        "standby_until": _text(report, "standby_until"),
        "problems": problems,
        "translations": pick(problems, health, *alerts),
    }


def _status(report: Fields, needs_a_visit: bool) -> str:
    state, silent_s = report.get("state"), _number(report, "silent_s")
    if needs_a_visit:
        return "trouble"
    if report.get("away") is True:
        return "away"
    if report.get("standby_until"):
        return "standby"
    if state != "ok" and (silent_s or 0) >= SILENT_AFTER_S:
        return "silent"
    if silent_s is None or not report.get("readings"):
        return "trouble" if state == "failed" else "unknown"
    if state != "ok":
        return "trouble"
    return "standby" if report.get("is_paused") else "ok"


def _asks_for_a_visit(alert: Fields) -> bool:
    """Health tells of the equipment; these are about the person."""
    return alert.get("severity") != "urgent" and alert.get("label") in _WEARERS_LABELS


def _fields(value: object) -> Fields:
    return value if isinstance(value, Mapping) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _texts(value: object) -> list[str]:
    return [each for each in _list(value) if isinstance(each, str)]


def _text(fields: Fields, key: str) -> str | None:
    return value if isinstance(value := fields.get(key), str) else None


def _number(fields: Fields, key: str) -> float | None:
    return value if type(value := fields.get(key)) in (int, float) else None
