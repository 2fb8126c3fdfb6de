"""The life of an alert: stored before it is announced, and open until it is closed."""

import json
import logging
import os
from collections.abc import Iterator
from functools import partial
from typing import Protocol

from pibayes.alerts.alert import SEVERITIES, Alert, Cause, Closing, Event, iso_time, json_value
from pibayes.base.messages import Message, sentences
from pibayes.service.config import Config
from pibayes.service.loop import Loop
from pibayes.service.store.alerts import AlertStore

PRUNE_INTERVAL_S = 600.0

MESSAGE = Message("{headline}: {where}, {when}.")
WHERE = Message("{place} ({device})")
CLOCK_UNSURE = Message("The device's clock is not synchronised, so that time may be wrong.")

log = logging.getLogger(__name__)


class Outlet(Protocol):
    """Something that announces alerts. Called on the loop's thread, so it must never wait."""

    def start(self) -> None:
        """Alerts left open by the last run are in `Policy.open_alerts` already."""

    def raised(self, alert: Alert) -> None: ...

    def closed(self, alert: Alert, closing: Closing) -> None: ...

    def stop(self) -> None:
        """The service is ending. This alone may wait, for a few seconds."""


class Policy:
    def __init__(self, config: Config, loop: Loop, store: AlertStore) -> None:
        self.outlets: list[Outlet] = []
        self.alerts_raised = 0
        self._config = config
        self._loop = loop
        self._store = store
        self._open: dict[str, dict[str, Alert]] = {severity: {} for severity in SEVERITIES}
        self._ids_by_key: dict[str, str] = {}
        self._keys_by_id: dict[str, str] = {}
        self.sequence = store.last_sequence()
        for stored in store.unfinished():
            if stored.closing is None:
                loop.attempt(partial(self._reopen, stored.payload, stored.key))
        store.on_salvage.append(self._store_open_alerts)
        store.prune()
        loop.call_every(PRUNE_INTERVAL_S, store.prune)

    @property
    def open_count(self) -> int:
        return sum(map(len, self._open.values()))

    def open_alerts(self) -> Iterator[Alert]:
        """Most severe first, and of those the newest first. Make a list before closing any."""
        for alerts in self._open.values():
            yield from reversed(alerts.values())

    def find_open(self, alert_id: str) -> Alert | None:
        return next((group[alert_id] for group in self._open.values() if alert_id in group), None)

    def open_with_key(self, key: str) -> Alert | None:
        return self.find_open(self._ids_by_key.get(key, ""))

    def open_with_prefix(self, prefix: str) -> list[tuple[str, Alert]]:
        """The open alerts whose keys begin so, each with its key."""
        keys = [key for key in self._ids_by_key if key.startswith(prefix)]
        return [(key, alert) for key in keys if (alert := self.open_with_key(key))]

    def raise_alert(self, event: Event, key: str | None = None) -> Alert:
        """While an alert with the same `key` is open, that one stands for this too."""
        if key is not None and (standing := self.open_with_key(key)):
            return standing
        alert = self._compose(event)
        # Whatever befalls the store, people must still hear.
        self._loop.attempt(partial(self._store.add, alert.id, alert.sequence, alert.to_json(), key))
        self._remember(alert, key)
        self.alerts_raised += 1
        for outlet in self.outlets:
            self._loop.attempt(partial(outlet.raised, alert))
        log.info("%s [%s]", alert.message, alert.id)
        return alert

    def skip_sequences_to(self, used: int) -> None:
        """Numbers up to this have been published, though the database may not know it."""
        if used > self.sequence:
            self.sequence = used
            self._store.skip_sequences_to(used)

    def acknowledge(self, alert_id: str, by: str | None) -> bool:
        """A person has responded. False if no such alert is open."""
        alert = self.find_open(alert_id)
        if alert is not None:
            self._close(alert, "acknowledged", by)
        return alert is not None

    def end(self, key: str, cause: Cause) -> None:
        """An alert's cause has ended. An urgent one still waits for a person."""
        alert = self.open_with_key(key)
        if alert is not None and alert.severity != "urgent":
            self._close(alert, cause, None)

    def _close(self, alert: Alert, cause: Cause, by: str | None) -> None:
        closing = Closing(alert.id, iso_time(self._loop.clock.now()), cause, by)
        self._loop.attempt(partial(self._store.close, alert.id, closing.to_json()))
        del self._open[alert.severity][alert.id]
        self._ids_by_key.pop(self._keys_by_id.pop(alert.id, ""), None)
        for outlet in self.outlets:
            self._loop.attempt(partial(outlet.closed, alert, closing))
        log.info("%s", closing.to_json())

    def _store_open_alerts(self) -> None:
        for alert in self.open_alerts():
            key = self._keys_by_id.get(alert.id)
            self._store.add(alert.id, alert.sequence, alert.to_json(), key)

    def _reopen(self, payload: str, key: str | None) -> None:
        self._remember(Alert(**json.loads(payload)), key)

    def _remember(self, alert: Alert, key: str | None) -> None:
        self._open[alert.severity][alert.id] = alert
        if key is not None:
            self._ids_by_key[key], self._keys_by_id[alert.id] = alert.id, key

    def _compose(self, event: Event) -> Alert:
        config, language, clock = self._config, self._config.language, self._loop.clock
        now, is_synchronised = clock.now(), clock.is_synchronised()
        place = event.place or event.sensor
        opening = MESSAGE.say(
            language,
            headline=event.headline.rstrip(".。"),
            where=WHERE.say(language, place=place, device=config.device)
            if place
            else config.device,
            when=f"{now.astimezone(config.timezone):%Y-%m-%d %H:%M:%S}",
        )
        parts = [opening, event.advice, "" if is_synchronised else CLOCK_UNSURE.say(language)]
        self.sequence += 1
        return Alert(
            # Random, so that neither a reset clock nor a new card can ever repeat an id.
            id=os.urandom(8).hex(),
            sequence=self.sequence,
            device=config.device,
            sensor=event.sensor,
            model=event.model,
            model_version=event.model_version,
            label=event.label,
            probability=json_value(event.probability),
            severity=event.severity,
            time=iso_time(now),
            clock_synchronised=is_synchronised,
            t=json_value(event.t),
            reasons=list(event.reasons),
            features={name: json_value(value) for name, value in event.features.items()},
            place=event.place,
            message=sentences(parts).say(language),
            unit=event.unit,
            reported=event.reported,
        )
