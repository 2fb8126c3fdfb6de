"""Notes all that the watcher hears of alerts and wearers. Hearing a thing twice changes nothing."""

import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from pibayes.alerts.alert import STATES
from pibayes.base.incoming import read_request
from pibayes.service.clock import Clock
from pibayes.watch.record.coverage import DAY_S, Coverage
from pibayes.watch.record.file import JournalFile
from pibayes.watch.record.history import read_alert, read_closed_falls, read_history
from pibayes.watch.record.values import name_wearer, seconds, text

KEPT_DAYS = 398
"""Twelve whole months and this one."""
MAX_SEQUENCE = 2**53
MAX_FIELDS_CHARACTERS = 20_000
VERDICTS = ("right", "wrong")

_TEXT_FIELDS = ("id", "sensor", "wearer", "place", "label", "severity", "time", "message")
_IS_KEPT = "EXISTS (SELECT 1 FROM alerts WHERE id = :id AND fields IS NOT NULL)"
_IS_DELETED = "EXISTS (SELECT 1 FROM alerts WHERE id = :id AND fields IS NULL)"
# Days on which the watcher ran are counted too, so a clock that jumps years ahead costs one day.
_OLDEST_S = (
    f"(SELECT (min(day, :today - {KEPT_DAYS})) * {DAY_S} FROM days "
    f"ORDER BY day DESC LIMIT 1 OFFSET {KEPT_DAYS})"
)
_PRUNE = (
    f"DELETE FROM events WHERE id IN (SELECT id FROM alerts WHERE time_s < {_OLDEST_S})",
    f"DELETE FROM alerts WHERE time_s < {_OLDEST_S}",
    f"DELETE FROM events WHERE heard_s < {_OLDEST_S} AND id NOT IN (SELECT id FROM alerts)",
    f"DELETE FROM spans WHERE start_s < {_OLDEST_S} - {DAY_S}",
    f"DELETE FROM wearing WHERE end_s < {_OLDEST_S}",
    f"DELETE FROM counted WHERE heard_s < {_OLDEST_S} "
    "AND high < (SELECT max(high) FROM counted AS later WHERE later.device = counted.device)",
)


class Journal:
    """Nothing here raises for a fault of the disk, and nothing is written before `save`."""

    def __init__(self, state_dir: Path, clock: Clock, *, is_taken: bool = False) -> None:
        self.file = JournalFile(state_dir, is_taken=is_taken)
        self._folder = state_dir
        self._clock = clock
        self._coverage = Coverage(self.file, clock)
        self._today: int | None = None

    def hear(self, device: str, topic_name: str, payload: bytes, is_retained: bool) -> None:
        """A message that the watcher has found readable."""
        if topic_name == "status" and payload == b"offline":
            self._coverage.lose(device)
        if not payload or topic_name not in ("alert", "update", "closed", "open", "health"):
            return
        fields = read_request(payload)
        if topic_name == "alert":
            self.opened(device, fields)
        elif topic_name == "update":
            self.updated(fields["id"], fields["state"])
        elif topic_name == "closed":
            self.closed(fields)
        elif topic_name == "open":
            self._listed(device, fields, is_retained)
        elif not is_retained:
            self.heard_health(device, fields)

    def opened(self, device: str, fields: Mapping[str, Any], is_retained: bool = False) -> None:
        kept = {key: value for key, value in fields.items() if key != "features"}
        if len(json.dumps(kept, ensure_ascii=False)) > MAX_FIELDS_CHARACTERS:
            kept = {key: text(fields.get(key)) or None for key in _TEXT_FIELDS} | {"reasons": []}
        now_s, device_s = self._clock.now().timestamp(), seconds(fields.get("time"))
        is_sure = self._clock.is_synchronised()
        is_watcher_better = is_sure and fields.get("clock_synchronised") is not True
        time_s = now_s if device_s is None or is_watcher_better else device_s
        wearer = name_wearer(fields.get("wearer"), fields.get("sensor"), device)
        self.file.write(
            "INSERT OR IGNORE INTO alerts VALUES (NULL, :id, :device, :sequence, :time_s, "
            ":heard_s, :is_sure, :wearer, :fields)",
            id=text(fields["id"]),
            device=device,
            sequence=_sequence(fields),
            time_s=time_s,
            heard_s=None if is_retained else now_s,
            is_sure=is_sure,
            wearer=wearer,
            fields=json.dumps({"device": device} | kept),
        )
        self.updated(fields["id"], fields.get("state"))

    def updated(self, alert_id: str, state: object) -> None:
        if state and state in STATES:
            self._note(alert_id, "state", text(state), same="detail = :detail")

    def closed(self, closing: Mapping[str, Any]) -> None:
        """With no `time`, it was closed at the watcher, since its device could not be reached."""
        cause = text(closing["cause"])
        # A wearer's name is kept with the alert alone, where deleting finds it.
        by = None if cause == "cancelled" else closing.get("by")
        self._note(closing["id"], "closed", cause, by, time=closing.get("time"))

    def escalated(self, alert_id: str, tier: int) -> None:
        """`tier` is 1 for the first [[notify.escalate]]."""
        self._note(alert_id, "escalated", str(tier), same="detail = :detail")

    def going(self, alert_id: str, by: str) -> None:
        self._note(alert_id, "going", "", by, same="person IS :person")

    def arrived(self, alert_id: str, by: str) -> None:
        self._note(alert_id, "arrived", "", by)

    def outcome(self, outcome: Mapping[str, Any]) -> None:
        """As its device lists it, which is without the words of any note."""
        if (verdict := text(outcome.get("verdict"))) in VERDICTS:
            by, time = outcome.get("by"), outcome.get("time")
            same = "detail = :detail AND device_s IS :device_s"
            self._note(outcome.get("id"), "outcome", verdict, by, time=time, same=same)
        elif outcome.get("has_note"):
            self._note(
                outcome.get("id"), "outcome", "", outcome.get("by"), time=outcome.get("time")
            )

    def noted(self, alert_id: str, note: str, by: str) -> None:
        """Words typed at the board, once the device has confirmed them. A blank clears them."""
        self._note(alert_id, "note", "", by, note=text(note) or None, same="0")

    def heard_health(self, device: str, health: Mapping[str, Any]) -> None:
        self._coverage.hear(device, health)

    def retire(self, device: str) -> None:
        self._coverage.retire(device)

    def tick(self, *, is_listening: bool) -> None:
        """Call about once a second."""
        self._coverage.tick(is_listening=is_listening)
        if (today := int(self._clock.now().timestamp() // DAY_S)) != self._today:
            self._today = today
            for statement in ("INSERT OR IGNORE INTO days VALUES (:today)", *_PRUNE):
                self.file.write(statement, today=today)

    def history(self, before: str | None = None, wearer: str | None = None) -> dict[str, Any]:
        self.save()
        return read_history(self._folder, text(before), text(wearer))

    def closed_falls(self, since: datetime) -> list[dict[str, Any]]:
        self.save()
        return read_closed_falls(self._folder, since.timestamp())

    def find(self, alert_id: str) -> dict[str, Any] | None:
        """One alert as `history` would give it, though its `closing` may be None."""
        self.save()
        return read_alert(self._folder, text(alert_id))

    def save(self) -> None:
        was_damaged = self.file.damaged_file
        self.file.save()
        if self.file.damaged_file != was_damaged:
            self._coverage.start_afresh()

    def close(self) -> None:
        """It may still be used afterwards, and then reads the file afresh."""
        self._coverage.write()
        self._coverage.start_afresh()
        self.file.save()
        self.file.close()

    def _listed(self, device: str, listing: Mapping[str, Any], is_retained: bool) -> None:
        for fields in listing["alerts"]:
            self.opened(device, fields, is_retained)
        for closing in listing.get("closed", []):
            self.closed(closing)
        outcomes = listing.get("outcomes")
        for outcome in outcomes if isinstance(outcomes, list) else []:
            if isinstance(outcome, dict):
                self.outcome(outcome)
        self.file.write(
            "INSERT INTO counted SELECT :device, :high, coalesce(last, :high), :now_s "
            "FROM (SELECT max(high) AS last FROM counted WHERE device = :device) "
            "WHERE :high > coalesce(last, -1)",
            device=device,
            high=_sequence(listing),
            now_s=self._clock.now().timestamp(),
        )

    def _note(
        self,
        alert_id: object,
        what: str,
        detail: str,
        by: object = None,
        *,
        note: str | None = None,
        time: object = None,
        same: str = "1",
    ) -> None:
        """`same` is what makes an earlier event of this kind the same event."""
        # A closing may come before its alert. A note may name somebody, so it needs its alert.
        is_wanted = _IS_KEPT if what in ("outcome", "note") else f"NOT {_IS_DELETED}"
        self.file.write(
            "INSERT INTO events SELECT :id, :what, :detail, :person, :note, :device_s, :heard_s, "
            f":is_sure WHERE {is_wanted} "
            f"AND NOT EXISTS (SELECT 1 FROM events WHERE id = :id AND what = :what AND {same})",
            id=text(alert_id),
            what=what,
            detail=detail,
            person=text(by) or None,
            note=note,
            device_s=seconds(time),
            heard_s=self._clock.now().timestamp(),
            is_sure=self._clock.is_synchronised(),
        )


def _sequence(fields: Mapping[str, Any]) -> int | None:
    sequence = fields.get("sequence")
    return sequence if type(sequence) is int and 0 <= sequence < MAX_SEQUENCE else None
