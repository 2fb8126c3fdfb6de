"""An MQTT topic that feeds one sensor.

The service reads it in a lasting session, so the broker keeps its messages while it is away.
The service's main session stays clean, so that no stale `ack` or `standby` is ever kept.
Motion sensors share one session, and any other has its own, which a signal cannot crowd.
"""

import json
import os
from contextlib import suppress

from pibayes.base.strict_json import parse_json
from pibayes.service.config import Config, SensorConfig
from pibayes.service.loop import Loop
from pibayes.service.mqtt_client import check_login, make_client
from pibayes.sources import Data, Lost, Needs, Opened, Source
from pibayes.sources.topic_session import Delivery, Reader, TopicSession

SIGNALS = "+signals"
"""Stands for a sensor's name in the shared session's id. No sensor can be called this."""

_sessions: dict[tuple[Loop, str], TopicSession] = {}
"""Those that have readers, by client id. Only a loop's own thread touches its entries."""


def session_id(config: Config, sensor: SensorConfig, *, is_stream: bool) -> str:
    return f"pibayes-{config.device}/{SIGNALS if is_stream else sensor.name}"


class TopicSource(Source):
    def __init__(self, config: Config, sensor: SensorConfig, loop: Loop, needs: Needs) -> None:
        super().__init__(config, sensor, loop, needs)
        lasting_id = session_id(config, sensor, is_stream=needs.is_stream)
        # Anyone else who gave the service's id would take over its session, and empty it.
        self._key = (loop, lasting_id if needs.backlog else "")
        self._mqtt = config.mqtt
        self._reader = Reader(sensor.address, self._report, self._receive)
        self._session: TopicSession | None = None
        check_login(config.mqtt)

    def stop(self) -> None:
        super().stop()
        if self._session:
            self._session.leave(self._reader)
            if self._session.is_over and _sessions.get(self._key) is self._session:
                del _sessions[self._key]

    def is_stopped(self) -> bool:
        return self._session is None or not self._session.is_over or self._session.is_closed

    def _start_reading(self) -> None:
        if self._key in _sessions:
            self._has_tried.set()  # The first reader has waited for the connection.
        else:
            client_id = self._key[1] or f"pibayes-{os.urandom(6).hex()}"
            client = make_client(self._mqtt, client_id, is_lasting=self._needs.backlog)
            _sessions[self._key] = TopicSession(client, self._loop, self._has_tried.set)
        self._session = _sessions[self._key]
        self._session.join(self._reader)

    def _report(self, event: Opened | Lost) -> None:
        if not self._stopping.is_set():
            super()._report(event)

    def _receive(self, delivery: Delivery) -> None:
        # A session that lasted has had the retained message already.
        if not delivery.is_retained or (self._needs.is_dated and delivery.is_new_session):
            lines = as_lines(delivery.payload)
            self._emit(Data(lines, delivery.arrival_s, was_kept=delivery.was_kept))


def as_lines(payload: bytes) -> bytes:
    """A message needs no last newline, and may be one JSON object or list over many lines."""
    if payload.lstrip().startswith((b"{", b"[")):
        with suppress(ValueError, RecursionError):
            whole = parse_json(payload, allow_nan=True)
            items = whole if isinstance(whole, list) else [whole]
            if not all(isinstance(item, int | float) for item in items):  # One bracketed reading.
                payload = "\n".join(json.dumps(item) for item in items).encode()
    return payload + b"\n"
