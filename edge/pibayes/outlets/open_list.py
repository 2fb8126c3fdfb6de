"""The retained `open` topic: what this run puts there, and what another left there.

Another's list shows what a restored backup or an emptied database has forgotten, and one that
comes live shows a second device with this name.
"""

import json
from collections import deque
from itertools import islice
from typing import Any

from pibayes.alerts.alert import Alert, Closing, iso_time
from pibayes.base.incoming import MAX_FIELD_CHARACTERS, read_request, text_field
from pibayes.base.messages import Message
from pibayes.service.parts import Services
from pibayes.service.store.notes import Notes
from pibayes.service.store.outcomes import Outcome, Outcomes

MAX_LISTED = 50
MAX_CLOSINGS = 50
"""Of urgent alerts, and as many of others, so that a flood of small ones pushes out no fall's."""
MAX_OUTCOMES = 50
MAX_SEQUENCE = 2**53
TWIN_GONE_AFTER_S = 100.0

TWIN = Message('Another device uses the same name. Give each its own "device" name.')
LOST = Message(
    "This device has no record of an urgent alert that was open under its name: {message} "
    "Go and check, then acknowledge {id} with pibayes ack."
)


class OpenList:
    def __init__(self, services: Services) -> None:
        self._run, self._clock = services.broker.run, services.loop.clock
        self._alerts, self._store = services.alerts, services.alerts.store
        self._notes, self._health = Notes(services.database), services.health
        self._closings: dict[bool, deque[dict[str, Any]]] = {
            is_urgent: deque(maxlen=MAX_CLOSINGS) for is_urgent in (True, False)
        }
        self._stored_outcomes = Outcomes(services.database)
        self._outcomes: list[Outcome] = []
        self._lost: dict[str, dict[str, Any]] = {}
        """By id: each one's `message` or, once it is acknowledged, its `closing`."""
        self._twin_runs: deque[str] = deque(maxlen=8)
        self._twin_heard_s = 0.0

    def load(self) -> None:
        self._outcomes = self._stored_outcomes.newest(MAX_OUTCOMES)
        for closings in self._closings.values():
            closings.clear()
        for closing, is_urgent in self._store.recent_closings(MAX_CLOSINGS):
            self._closings[is_urgent].append(json.loads(closing))
        self._lost = self._notes.read("lost alerts")
        self._report_lost()

    def payload(self) -> str:
        answered = [lost["closing"] for lost in self._lost.values() if "closing" in lost]
        listing = {
            "count": len(self._alerts.open),
            "alerts": [vars(alert) for alert in islice(self._alerts.open, MAX_LISTED)],
            "closed": [*self._closings[True], *answered, *self._closings[False]],
            "outcomes": [outcome.without_note() for outcome in self._outcomes],
            "sequence": self._alerts.sequence,
            "run": self._run,
        }
        return json.dumps(listing, ensure_ascii=False)

    def add_closing(self, alert: Alert, closing: Closing) -> None:
        self._closings[alert.severity == "urgent"].appendleft(closing._asdict())

    def add_outcome(self, outcome: Outcome) -> None:
        others = (each for each in self._outcomes if each.id != outcome.id)
        self._outcomes = [outcome, *others][:MAX_OUTCOMES]

    def keep_closing(self, closing: Closing) -> None:
        """Of an alert that the database no longer has, and that the broker may still list."""
        self._keep_lost(closing.id, {"closing": closing._asdict()})

    def lost_alerts(self) -> list[dict[str, Any]]:
        """As much of each as a list of open alerts shows."""
        fields: dict[str, Any] = {"severity": "urgent", "probability": None, "reasons": []}
        return [
            fields | {"id": alert_id, "message": lost["message"]}
            for alert_id, lost in self._lost.items()
            if "message" in lost
        ]

    def close_lost(self, alert_id: str, by: str) -> Closing | None:
        if "message" not in self._lost.get(alert_id, {}):
            return None
        closing = Closing(alert_id, iso_time(self._clock.now()), "acknowledged", by)
        self.keep_closing(closing)
        return closing

    def hear(self, payload: bytes, is_retained: bool) -> bool:
        """Returns whether this run's list should now go out again."""
        if not payload or payload.endswith(f'"{self._run}"}}'.encode()):
            return not payload
        listing = read_request(payload)
        try:
            self._catch_up(listing)
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError("not a list of open alerts") from error
        if is_retained:
            return False
        self._twin_heard_s = self._clock.monotonic_s()
        self._health.set("twin", TWIN)
        # Answering each list would start a shouting match.
        is_new = (run := text_field(listing, "run", "")) not in self._twin_runs
        if is_new:
            self._twin_runs.append(run)
        return is_new

    def still_has_twin(self) -> bool:
        if self._clock.monotonic_s() - self._twin_heard_s > TWIN_GONE_AFTER_S:
            self._twin_runs.clear()
            self._health.clear("twin")
        return bool(self._twin_runs)

    def _catch_up(self, listing: dict[str, Any]) -> None:
        for closing in listing.get("closed", []):
            if closing["cause"] == "acknowledged":
                alert_id, by = text_field(closing, "id"), text_field(closing, "by", "")
                if not self._alerts.acknowledge(alert_id, by):
                    self.close_lost(alert_id, by)
        alerts = listing["alerts"][:MAX_LISTED]
        for sequence in (listing.get("sequence"), *(alert.get("sequence") for alert in alerts)):
            if type(sequence) is int and sequence < MAX_SEQUENCE:
                self._alerts.skip_sequences_to(sequence)
        for alert in alerts:
            alert_id = text_field(alert, "id")
            is_known = self._alerts.open.find(alert_id) or self._store.find(alert_id)
            if alert["severity"] == "urgent" and not is_known and alert_id not in self._lost:
                alert["message"] = alert["message"][:MAX_FIELD_CHARACTERS]
                self._keep_lost(alert_id, {"message": text_field(alert, "message")})

    def _keep_lost(self, alert_id: str, entry: dict[str, Any]) -> None:
        self._lost = dict([*(self._lost | {alert_id: entry}).items()][-MAX_LISTED:])
        self._notes.write("lost alerts", self._lost)
        self._report_lost()

    def _report_lost(self) -> None:
        if lost := self.lost_alerts():
            self._health.set("lost alert", LOST, id=lost[0]["id"], message=lost[0]["message"])
        else:
            self._health.clear("lost alert")
