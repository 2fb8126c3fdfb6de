"""Runs the policy on the service's clock, and stores each change before anything hears of it."""

import json
import logging
from collections.abc import Callable, Hashable
from functools import partial

from pibayes.alerts.alert import Alert, Cause, Change, Event
from pibayes.alerts.policy import Policy
from pibayes.service.config import Config
from pibayes.service.loop import Loop
from pibayes.service.steady_time import SteadyTime
from pibayes.service.store.alerts import AlertStore

TICK_S = 1.0
PRUNE_INTERVAL_S = 600.0

log = logging.getLogger(__name__)


class Alerts:
    def __init__(
        self, config: Config, loop: Loop, store: AlertStore, announce: Callable[[Change], None]
    ) -> None:
        self._policy = Policy(config.device, config.language, config.timezone)
        self.open = self._policy.open_alerts
        self.store = store
        self.raised_count = 0
        self._loop = loop
        self._time = SteadyTime(loop.clock)
        self._announce = announce
        self._ids_by_origin: dict[Hashable, str] = {}
        """Not stored: after a restart, the same times on a sensor's clock may be another fall."""
        self._policy.skip_sequences_to(store.last_sequence())
        for stored in store.unfinished():
            if stored.closing is None:
                loop.attempt(partial(self._resume, stored.payload, stored.key))

    @property
    def sequence(self) -> int:
        return self._policy.sequence

    def start(self) -> None:
        self.store.prune(self._time.now())
        self._loop.call_every(PRUNE_INTERVAL_S, self._prune)
        clock = self._loop.clock
        self._loop.call_every(TICK_S, lambda: self._apply(self._policy.tick(clock.monotonic_s())))

    def raise_alert(self, event: Event, key: str | None = None, origin: Hashable = None) -> Alert:
        """Returns the new alert, or the one that is already open with this `key`.

        `origin` is how `update` will name it.
        """
        standing = self.open.with_key(key or "")
        changes = self._policy.open(event, key, self._loop.clock.moment())
        if changes and origin is not None:
            self._ids_by_origin[origin] = changes[0].alert.id
        self.raised_count += len(self._apply(changes))
        return standing or changes[0].alert

    def update(self, origin: Hashable, state: str) -> None:
        self._apply(self._policy.update(self._ids_by_origin.get(origin, ""), state))

    def acknowledge(self, alert_id: str, by: str | None) -> bool:
        """False if no such alert is open."""
        return bool(self._apply(self._policy.acknowledge(alert_id, by, self._loop.clock.now())))

    def cancel(self, alert_id: str, wearer: str) -> None:
        self._apply(self._policy.cancel(alert_id, wearer, self._loop.clock.now()))

    def end(self, key: str, cause: Cause) -> None:
        self._apply(self._policy.end(key, cause, self._loop.clock.now()))

    def skip_sequences_to(self, used: int) -> None:
        """Numbers up to this have been published, though the database may not know it."""
        self._policy.skip_sequences_to(used)
        self.store.skip_sequences_to(used)

    def store_again(self) -> None:
        for alert in self.open:
            self._store(Change("opened", alert, self.open.key_of(alert)))

    def _apply(self, changes: list[Change]) -> list[Change]:
        for change in changes:
            # Whatever befalls the store, people must still hear.
            self._loop.attempt(partial(self._store, change))
            self._announce(change)
            if change.closing:
                log.info("%s", change.closing.to_json())
            elif change.what == "opened":
                log.info("%s [%s]", change.alert.message, change.alert.id)
            elif change.what == "updated":
                log.info("%s [%s]", change.alert.state, change.alert.id)
        return changes

    def _store(self, change: Change) -> None:
        alert = change.alert
        if change.closing:
            self.store.close(alert.id, change.closing.to_json())
        elif change.what != "repeated":
            self.store.add(alert.id, alert.sequence, alert.to_json(), change.key)

    def _prune(self) -> None:
        known = self._ids_by_origin.items()
        self._ids_by_origin = {origin: each for origin, each in known if self.open.find(each)}
        self.store.prune(self._time.now())

    def _resume(self, payload: str, key: str | None) -> None:
        self._policy.resume(Alert(**json.loads(payload)), key, self._loop.clock.monotonic_s())
