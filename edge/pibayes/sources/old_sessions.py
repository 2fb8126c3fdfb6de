"""Ends the lasting broker sessions that no sensor reads any more, lest they fill up."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from pibayes.base.errors import PibayesError
from pibayes.pipeline import Pipeline
from pibayes.service.config import SensorConfig
from pibayes.service.mqtt_client import make_client
from pibayes.service.parts import Feature, Services
from pibayes.service.store.notes import Notes
from pibayes.sources.topic import session_id
from pibayes.wire.base import Parser

TIDY_INTERVAL_S = 15.0
_NOTE = "sessions"


class OldSessions(Feature):
    """Each stays on the stored list until it has been ended, since the broker may be down."""

    def __init__(self, services: Services) -> None:
        self._config, self._loop, self._broker = services.config, services.loop, services.broker
        self._notes = Notes(services.database)
        self._stored = set(self._notes.read(_NOTE).get("ids", ()))
        self._in_use: dict[str, str] = {}
        """Client ids, by sensor."""
        self._has_changed = self._is_ending = False

    def start(self) -> None:
        self._loop.call_every(TIDY_INTERVAL_S, self._tidy)

    def on_sensor_added(
        self, sensor: SensorConfig, parser: Parser, pipelines: Sequence[Pipeline]
    ) -> None:
        if sensor.topic:
            is_stream = any(pipeline.kind.columns for pipeline in pipelines)
            self._in_use[sensor.name] = session_id(self._config, sensor, is_stream=is_stream)
            self._store(self._stored | {self._in_use[sensor.name]})

    def on_sensor_removed(self, sensor: SensorConfig) -> None:
        self._in_use.pop(sensor.name, None)
        self._has_changed = True

    def _tidy(self) -> None:
        old = sorted(self._stored.difference(self._in_use.values()))
        # Not straight after a removal: a sensor that was only changed is about to come back.
        if old and self._broker.is_connected and not (self._has_changed or self._is_ending):
            self._is_ending = True
            threading.Thread(target=self._end, args=[old], name="sessions", daemon=True).start()
        self._has_changed = False

    def _end(self, client_ids: list[str]) -> None:
        """A clean login under a session's id ends it."""
        ended = set()
        for client_id in client_ids:
            with suppress(OSError, PibayesError):
                client = make_client(self._config.mqtt, client_id)
                client.reconnect()
                while not client.is_connected() and not client.loop():
                    pass
                if client.is_connected():
                    ended.add(client_id)
                client.disconnect()
        self._loop.post(partial(self._strike_off, ended))

    def _strike_off(self, ended: set[str]) -> None:
        self._is_ending = False
        self._store((self._stored - ended).union(self._in_use.values()))

    def _store(self, client_ids: set[str]) -> None:
        if client_ids != self._stored:
            self._stored = client_ids
            self._notes.write(_NOTE, {"ids": sorted(client_ids)})
