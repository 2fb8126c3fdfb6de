"""A wearer calls for help, or answers their own fall alert. In doubt, the fall stays urgent."""

import math
from dataclasses import dataclass, field
from functools import partial

from pibayes.alerts.alert import Alert, Change, Event
from pibayes.base.kind import Severity
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.service.config import SensorConfig
from pibayes.service.parts import Feature, Services
from pibayes.wire.notices import WearableNotice

CANCEL_WITHIN_S = 30.0
KNOCKED_WITHIN_S = 1.0
"""A press so soon after the impact may be the fall's own doing."""
HELD_WITHIN_S = 2.0
"""Presses so close together are one press: a button that is held, stuck or lain on."""
EARLY_WITHIN_S = 5.0
"""A press waits this long for the alert of a fall that came just before it."""

HELP = Message("Someone is calling for help")
HELP_REASON = Message("The wearer pressed the help button")
CHECK = Message("Check on the wearer, who cancelled a fall alert")
CHECK_REASON = Message("The wearer pressed cancel after a possible fall, and may still be hurt")


@dataclass(slots=True)
class _Wearable:
    """Times named `t` are on the sensor's clock, so that a late batch is judged as it happened."""

    sensor: SensorConfig
    heard_s: float
    released_s: float = -math.inf
    pressed_t: float = -math.inf
    held_until_t: float = -math.inf
    falls: dict[str, tuple[Alert, float]] = field(default_factory=dict)
    """Those that are open, by id, each with when it was raised."""


class WearerCalls(Feature):
    def __init__(self, services: Services) -> None:
        self._alerts = services.alerts
        self._loop, self._clock = services.loop, services.loop.clock
        self._wearables: dict[str | None, _Wearable] = {}

    def on_readings(self, sensor: SensorConfig, readings: Readings) -> None:
        now_s = self._clock.monotonic_s()
        if wearable := self._wearables.get(sensor.name):
            wearable.heard_s = now_s
        else:
            self._wearables[sensor.name] = _Wearable(sensor, now_s)

    def on_sensor_removed(self, sensor: SensorConfig) -> None:
        self._wearables.pop(sensor.name, None)

    def on_change(self, change: Change) -> None:
        alert = change.alert
        if wearable := self._wearables.get(alert.sensor):
            if change.closing:
                wearable.falls.pop(alert.id, None)
            elif change.what == "opened" and alert.severity == "urgent" and alert.t is not None:
                now_s = self._clock.monotonic_s()
                wearable.falls[alert.id] = (alert, now_s)
                early_s = max(now_s - wearable.released_s, wearable.held_until_t - alert.t)
                if early_s <= EARLY_WITHIN_S:  # Later, so that all hear of the fall first.
                    self._loop.call_later(0, partial(self._replace_falls, wearable))

    def on_notice(self, sensor: SensorConfig, notice: WearableNotice) -> None:
        if notice.word == "help":
            # The wearer is in the key, so that the last one's call cannot stand for the next one's.
            key = f"help/{sensor.name}/{sensor.wearer or ''}"
            self._alerts.raise_alert(self._event(sensor, "help", "urgent", HELP, HELP_REASON), key)
        elif notice.word == "cancel" and notice.after_t is not None:
            self._cancel(sensor, notice.after_t)

    def _cancel(self, sensor: SensorConfig, after_t: float) -> None:
        if (wearable := self._wearables.get(sensor.name)) is None:
            return
        now_s = self._clock.monotonic_s()
        t = after_t + now_s - wearable.heard_s  # Its readings may have stopped.
        if abs(t - wearable.held_until_t) >= HELD_WITHIN_S:
            wearable.pressed_t = t
        wearable.held_until_t, wearable.released_s = t, now_s
        self._replace_falls(wearable)

    def _replace_falls(self, wearable: _Wearable) -> None:
        sensor, t, now_s = wearable.sensor, wearable.held_until_t, self._clock.monotonic_s()
        falls = [
            fall
            for fall, raised_s in wearable.falls.values()
            if fall.t is not None
            and fall.t + KNOCKED_WITHIN_S <= wearable.pressed_t
            and max(t - fall.t, now_s - raised_s) <= CANCEL_WITHIN_S
        ]
        if falls:
            # First, so that not even a crash leaves a moment with nothing open.
            self._alerts.raise_alert(
                self._event(sensor, "cancelled_fall", "high", CHECK, CHECK_REASON)
            )
            for fall in falls:
                self._alerts.cancel(fall.id, sensor.wearer or sensor.name)

    def _event(
        self, sensor: SensorConfig, label: str, severity: Severity, headline: Message, why: Message
    ) -> Event:
        return Event(
            label, severity, headline, sensor.name, sensor.place, [why], wearer=sensor.wearer
        )
