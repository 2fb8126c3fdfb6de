"""The life of an alert, as a state machine. It is told the time, and stores and sends nothing."""

import os
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import NamedTuple

from pibayes.alerts.alert import (
    SEVERITIES,
    Alert,
    Cause,
    Change,
    Closing,
    Event,
    is_later_state,
    iso_time,
    json_value,
)
from pibayes.alerts.naming import name_scene
from pibayes.base.messages import Language, Message, sentences
from pibayes.base.translations import translate, worded_by

REPEAT_URGENT_S = 60.0
MAX_TRANSLATED_CHARACTERS = 4_000
"""Below what a watcher keeps of one field."""

MESSAGE = Message("{headline}: {where}, {when}.")
CLOCK_UNSURE = Message("The device's clock is not synchronised, so that time may be wrong.")


class Moment(NamedTuple):
    wall: datetime
    monotonic_s: float
    is_synchronised: bool


class OpenAlerts:
    """In order: the most severe first, and of those the newest. Make a list before closing any."""

    def __init__(self) -> None:
        self._by_severity: dict[str, dict[str, Alert]] = {severity: {} for severity in SEVERITIES}
        self._ids_by_key: dict[str, str] = {}
        self._keys_by_id: dict[str, str] = {}

    def __len__(self) -> int:
        return sum(map(len, self._by_severity.values()))

    def __iter__(self) -> Iterator[Alert]:
        for alerts in self._by_severity.values():
            yield from reversed(alerts.values())

    def find(self, alert_id: str) -> Alert | None:
        groups = self._by_severity.values()
        return next((group[alert_id] for group in groups if alert_id in group), None)

    def key_of(self, alert: Alert) -> str | None:
        return self._keys_by_id.get(alert.id)

    def with_key(self, key: str) -> Alert | None:
        return self.find(self._ids_by_key.get(key, ""))

    def with_prefix(self, prefix: str) -> list[tuple[str, Alert]]:
        """Those whose keys begin so, each with its key."""
        keys = [key for key in self._ids_by_key if key.startswith(prefix)]
        return [(key, alert) for key in keys if (alert := self.with_key(key))]

    def add(self, alert: Alert, key: str | None) -> None:
        self._by_severity[alert.severity][alert.id] = alert
        if key is not None:
            self._ids_by_key[key], self._keys_by_id[alert.id] = alert.id, key

    def remove(self, alert: Alert) -> None:
        del self._by_severity[alert.severity][alert.id]
        self._ids_by_key.pop(self._keys_by_id.pop(alert.id, ""), None)


class Policy:
    def __init__(self, device: str, language: Language, timezone: tzinfo | None) -> None:
        self.open_alerts = OpenAlerts()
        self.sequence = 0
        """The last one used."""
        self._device = device
        self._language = language
        self._timezone = timezone
        self._repeats_s: dict[str, float] = {}

    def skip_sequences_to(self, used: int) -> None:
        self.sequence = max(self.sequence, used)

    def resume(self, alert: Alert, key: str | None, now_s: float) -> None:
        """Take back an alert that an earlier run left open."""
        self.open_alerts.add(alert, key)
        if alert.severity == "urgent":
            self._repeats_s[alert.id] = now_s + REPEAT_URGENT_S

    def open(self, event: Event, key: str | None, at: Moment) -> list[Change]:
        """While an alert with the same `key` is open, that one stands for this too."""
        if key is not None and self.open_alerts.with_key(key):
            return []
        alert = self._compose(event, at)
        self.resume(alert, key, at.monotonic_s)
        return [Change("opened", alert, key)]

    def update(self, alert_id: str, state: str) -> list[Change]:
        """More has been seen of a fall. That neither closes its alert nor opens a closed one."""
        alert = self.open_alerts.find(alert_id)
        if alert is None or not is_later_state(state, alert.state):
            return []
        alert, key = replace(alert, state=state), self.open_alerts.key_of(alert)
        self.open_alerts.add(alert, key)
        return [Change("updated", alert, key)]

    def acknowledge(self, alert_id: str, by: str | None, now: datetime) -> list[Change]:
        """A person has responded."""
        alert = self.open_alerts.find(alert_id)
        return [self._close(alert, "acknowledged", by, now)] if alert else []

    def cancel(self, alert_id: str, wearer: str, now: datetime) -> list[Change]:
        """The person whom it is about has answered it. That is not the same as help arriving."""
        alert = self.open_alerts.find(alert_id)
        return [self._close(alert, "cancelled", wearer, now)] if alert else []

    def end(self, key: str, cause: Cause, now: datetime) -> list[Change]:
        """An alert's cause has ended. An urgent one still waits for a person."""
        alert = self.open_alerts.with_key(key)
        if alert is None or alert.severity == "urgent":
            return []
        return [self._close(alert, cause, None, now)]

    def tick(self, now_s: float) -> list[Change]:
        due = [alert_id for alert_id, due_s in self._repeats_s.items() if due_s <= now_s]
        self._repeats_s |= dict.fromkeys(due, now_s + REPEAT_URGENT_S)
        return [Change("repeated", alert) for alert in map(self.open_alerts.find, due) if alert]

    def _close(self, alert: Alert, cause: Cause, by: str | None, now: datetime) -> Change:
        key = self.open_alerts.key_of(alert)
        self.open_alerts.remove(alert)
        self._repeats_s.pop(alert.id, None)
        return Change("closed", alert, key, Closing(alert.id, iso_time(now), cause, by))

    def _compose(self, event: Event, at: Moment) -> Alert:
        headline = sentences([event.headline])
        opening = MESSAGE.filled(
            headline=worded_by(lambda language: headline.say(language).rstrip(".。")),
            where=name_scene(self._device, event.sensor, event.wearer, event.place),
            when=f"{at.wall.astimezone(self._timezone):%Y-%m-%d %H:%M:%S}",
        )
        message = sentences([opening, event.advice, "" if at.is_synchronised else CLOCK_UNSURE])
        self.sequence += 1
        return Alert(
            # Random, so that neither a reset clock nor a new card can ever repeat an id.
            id=os.urandom(8).hex(),
            sequence=self.sequence,
            device=self._device,
            sensor=event.sensor,
            model=event.model,
            model_version=event.model_version,
            label=event.label,
            probability=json_value(event.probability),
            severity=event.severity,
            time=iso_time(at.wall),
            clock_synchronised=at.is_synchronised,
            t=json_value(event.t),
            reasons=[reason.say(self._language) for reason in event.reasons],
            features={name: json_value(value) for name, value in event.features.items()},
            place=event.place,
            message=message.say(self._language),
            unit=event.unit,
            reported=event.reported,
            wearer=event.wearer,
            translations=translate(
                [message, *event.reasons], self._language, MAX_TRANSLATED_CHARACTERS
            ),
        )
