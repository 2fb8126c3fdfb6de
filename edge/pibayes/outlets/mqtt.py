"""The MQTT outlet: the `alert`, `update`, `closed`, `open` and `health` topics."""

import json
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias

from pibayes.alerts.alert import Change, Closing, iso_time
from pibayes.outlets.open_list import MAX_CLOSINGS, OpenList
from pibayes.service.broker import OwnTopicHandler
from pibayes.service.parts import Outlet, Services
from pibayes.service.store.outcomes import Outcome

MAX_IN_FLIGHT = 16
LONG_BACKLOG = 100
RETRY_INTERVAL_S = 10.0
REMIND_TWIN_S = 30.0
LOOK_FOR_AUDIENCE_S = 2.0
RECORD_AFTER_S = 0.2

_Message: TypeAlias = tuple[Literal["alert", "update", "closed"], str]
"""A topic's name and an alert's id."""


class MqttOutlet(Outlet):
    """Sends in order, a few at a time, since paho's own queue is unbounded and not on disk.

    The broker's acceptance is not delivery: whatever is open goes out again on every connect.
    """

    def __init__(self, services: Services) -> None:
        self._broker, self._loop = services.broker, services.loop
        self._alerts, self._store = services.alerts, services.alerts.store
        self.open_list = OpenList(services)
        self._report = ""
        self._waiting: OrderedDict[_Message, None] = OrderedDict()
        self._in_flight: set[_Message] = set()
        self._refused: list[_Message] = []
        self._accepted: list[_Message] = []
        self._unsent_updates: dict[str, str] = {}
        self._list_is_stale = False
        self._list_in_flight = False

    def own_topics(self) -> Mapping[str, OwnTopicHandler]:
        return {self._broker.topic("open"): self._hear_list}

    def start(self) -> None:
        self._loop.attempt(self.open_list.load)
        self._loop.call_every(REMIND_TWIN_S, self._remind_twin)
        self._loop.call_every(LOOK_FOR_AUDIENCE_S, self._look_for_audience)
        self._loop.call_every(RETRY_INTERVAL_S, self._retry_refused)

    def tell(self, change: Change) -> None:
        alert = change.alert
        self._list_is_stale |= change.what != "repeated"
        is_held_up = self._broker.is_connected and len(self._waiting) > LONG_BACKLOG
        if change.closing:
            self.open_list.add_closing(alert, change.closing)
            self._record_accepted()  # Or a crash now would have a closed alert raised again.
            self._unsent_updates.pop(alert.id, None)
            self._send(("closed", alert.id))
        elif change.what == "updated":
            update = {
                "id": alert.id,
                "time": iso_time(self._loop.clock.now()),
                "state": alert.state,
            }
            self._unsent_updates[alert.id] = json.dumps(update)
            self._send(("update", alert.id))
        elif change.what == "opened" and alert.severity == "urgent" and is_held_up:
            self._publish(("alert", alert.id))  # Order gives way to someone on the floor.
        else:
            self._send(("alert", alert.id))

    def tell_health(self, report: Mapping[str, Any]) -> None:
        self._report = json.dumps(report, ensure_ascii=False)
        self._send_health(retain=True)

    def stop(self) -> None:
        self._record_accepted()

    def acknowledge_lost(self, alert_id: str, by: str) -> bool:
        """For an alert that was open before the database lost it. False if there was none."""
        if closing := self.open_list.close_lost(alert_id, by):
            self._broker.publish(self._broker.topic("closed"), closing.to_json())
            self._send_list_again()
        return closing is not None

    def tell_outcome(self, outcome: Outcome) -> None:
        self.open_list.add_outcome(outcome)
        self._send_list_again()

    def tell_erased(self, unsent: Sequence[Closing]) -> None:
        for closing in unsent[-MAX_CLOSINGS:]:
            self.open_list.keep_closing(closing)
        self.open_list.load()
        self._send_list_again()

    def _hear_list(self, payload: bytes, is_retained: bool) -> None:
        if self.open_list.hear(payload, is_retained):
            self._send_list_again()

    def _remind_twin(self) -> None:
        if self.open_list.still_has_twin():
            self._send_list_again()

    def _send_list_again(self) -> None:
        self._list_is_stale = True
        self._send()

    def on_connect(self) -> None:
        self._record_accepted()
        self._waiting.clear()
        self._refused.clear()
        for alert_id, is_closed in self._store.unfinished_ids():
            self._waiting["alert", alert_id] = None
            if is_closed:
                self._waiting["closed", alert_id] = None
        for alert in self._alerts.open:  # In case the store failed one.
            self._waiting["alert", alert.id] = None
        for alert_id in self._unsent_updates:
            self._waiting["update", alert_id] = None
        self._list_is_stale = True
        self._send_list()  # First, since a long backlog can overflow a subscriber's queue.
        self._send()

    def _retry_refused(self) -> None:
        refused, self._refused = self._refused, []
        self._send(*refused)

    def _send(self, *messages: _Message) -> None:
        if not self._broker.is_connected:
            return  # The next connect starts from the store.
        self._waiting.update(dict.fromkeys(messages))
        while self._waiting and len(self._in_flight) < MAX_IN_FLIGHT:
            self._publish(self._waiting.popitem(last=False)[0])
        self._send_list()

    def _publish(self, message: _Message) -> None:
        if message[0] == "update":
            # Neither awaited nor retried, so that a role that forbids it holds nothing up.
            if update := self._unsent_updates.pop(message[1], None):
                self._broker.publish(self._broker.topic("update"), update)
        elif message not in self._in_flight and (payload := self._payload(message)):
            self._in_flight.add(message)
            answered = partial(self._answered, message)
            self._broker.publish(self._broker.topic(message[0]), payload, on_answer=answered)

    def _payload(self, message: _Message) -> str | None:
        name, alert_id = message
        if name == "alert" and (alert := self._alerts.open.find(alert_id)):
            return alert.to_json()
        stored = self._store.find(alert_id)
        if stored is None or name == "closed":
            return stored and stored.closing
        # A closed alert goes out only if nobody has heard of it.
        return None if stored.broker_accepted or message in self._accepted else stored.payload

    def _answered(self, message: _Message, was_accepted: bool) -> None:
        self._in_flight.discard(message)
        if was_accepted:
            if not self._accepted:
                self._loop.call_later(RECORD_AFTER_S, self._record_accepted)
            self._accepted.append(message)
        else:
            self._refused.append(message)
        self._send()

    def _record_accepted(self) -> None:
        """Many in one commit, to spare the card. Losing one to a crash only repeats a message."""
        accepted, self._accepted = self._accepted, []
        if accepted:
            self._store.mark_accepted(
                (alert_id for name, alert_id in accepted if name == "alert"),
                (alert_id for name, alert_id in accepted if name == "closed"),
            )

    def _send_list(self) -> None:
        """Only the latest list matters, so a burst of alerts sends few."""
        if self._list_is_stale and not (self._list_in_flight or self._in_flight):
            self._list_is_stale, self._list_in_flight = False, True
            topic, listing = self._broker.topic("open"), self.open_list.payload()
            self._broker.publish(topic, listing, retain=True, on_answer=self._list_answered)

    def _list_answered(self, was_accepted: bool) -> None:
        self._list_in_flight = False
        if was_accepted:
            self._send()
        else:
            self._list_is_stale = True

    def _look_for_audience(self) -> None:
        if self._broker.audience.is_empty:
            self._send_health(retain=False)  # A retained one would have the broker write its disk.

    def _send_health(self, *, retain: bool) -> None:
        if self._broker.is_connected:
            self._broker.publish(self._broker.topic("health"), self._report, retain=retain)
