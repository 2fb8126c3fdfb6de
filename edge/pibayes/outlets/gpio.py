"""The GPIO outlet: a buzzer, a status LED, and buttons."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import takewhile
from typing import Any

from pibayes.alerts.alert import Alert, Change, Event
from pibayes.base.messages import Message
from pibayes.outlets.gpio_pins import BOUNCE_S, PIN_FAILED, STUCK, Button, open_output
from pibayes.service.config.gpio import OUTPUT_KEYS
from pibayes.service.loop import Action
from pibayes.service.parts import Outlet, Services

STEP_S = 0.25
REOPEN_INTERVAL_S = 15.0
STUCK_AFTER_S = 60.0
DOUBLE_PRESS_S = 1.0
PAUSE_STEPS = 6
"""Silence after an acknowledgement: it shows that the press counted, and outlasts a double one."""

# One character a step. Urgent is unbroken, so it goes on even while the loop waits for a disk.
BUZZER_PATTERNS = {"urgent": "#", "high": "#" + "." * 19, None: "."}
# Each one changes, so that a dead service cannot look like a healthy one.
LED_PATTERNS = {"ok": "#" * 15 + ".", "degraded": "####....", "failed": "#."}

HELP = Message("Someone is calling for help")
HELP_REASON = Message("The help button was pressed")
BY_BUTTON = Message("button")


class GpioOutlet(Outlet):
    """Each pin fails, and is tried again, on its own."""

    def __init__(self, services: Services, start_test: Action) -> None:
        config, loop, health, _, alerts, _ = services
        self._buttons: dict[str, Callable[[], Action]] = {
            "start_button": lambda: start_test,
            "ack_button": lambda: partial(self._acknowledge, self._sounding),
            "help_button": lambda: self._call_for_help,
        }
        """By configuration key. Each runs at the press, on gpiozero's thread, and only says
        what the loop is then to do."""
        self._config = config
        self._loop = loop
        self._alerts = alerts
        self._health = health
        self._devices: dict[str, Any] = {}
        self._down_since: dict[str, tuple[int, float]] = {}
        self._sounding: Alert | None = None
        """The oldest of the most severe."""
        self._buzzer_pattern = BUZZER_PATTERNS[None]
        self._led_pattern = LED_PATTERNS["ok"]
        self._buzzer_step = self._led_step = 0
        self._is_stopped = False

    def start(self) -> None:
        self._loop.call_every(STEP_S, self._step)
        self._loop.call_every(REOPEN_INTERVAL_S, self._open_missing)
        self._open_missing()
        self._follow_alerts()

    def tell(self, change: Change) -> None:
        if change.what in ("opened", "closed"):
            self._follow_alerts(change.alert)

    def tell_health(self, report: Mapping[str, Any]) -> None:
        self._led_pattern = LED_PATTERNS[report["state"]]

    def stop(self) -> None:
        self._is_stopped = True
        for key in list(self._devices):
            if key in OUTPUT_KEYS:
                self._drive(key, ".", 0)
            self._close(key)

    def _follow_alerts(self, changed: Alert | None = None) -> None:
        first = next(iter(self._alerts.open), None)
        severity = first.severity if first and first.severity in BUZZER_PATTERNS else None
        before = self._sounding
        if severity is None:
            self._sounding = None
        elif not (before and before.severity == severity and self._alerts.open.find(before.id)):
            alike = takewhile(lambda alert: alert.severity == severity, self._alerts.open)
            self._sounding = min(alike, key=lambda alert: alert.sequence)
        if self._sounding is not before or (changed and changed.severity == severity):
            self._buzzer_pattern = BUZZER_PATTERNS[severity]
            self._restart_buzzer()

    def _restart_buzzer(self, pause_steps: int = 0) -> None:
        self._buzzer_step = -pause_steps
        self._drive("buzzer", self._buzzer_pattern, self._buzzer_step)

    def _step(self) -> None:
        self._drive("buzzer", self._buzzer_pattern, self._buzzer_step)
        self._drive("led", self._led_pattern, self._led_step)
        self._buzzer_step += 1
        self._led_step += 1
        for key in self._buttons.keys() & self._devices.keys():
            with self._guarding(key):
                self._check_button(key, self._devices[key])

    def _drive(self, key: str, pattern: str, step: int) -> None:
        if key in self._devices:
            with self._guarding(key):
                self._devices[key].value = step >= 0 and pattern[step % len(pattern)] == "#"
                self._health.clear(f"gpio {key}")

    def _check_button(self, key: str, button: Button) -> None:
        now_s = self._loop.clock.monotonic_s()
        presses, since_s = self._down_since.get(key, (-1, now_s))
        if not button.is_down() or presses != button.presses:
            self._down_since[key] = (button.presses, now_s)
            self._health.clear(f"gpio {key}")
        elif now_s - since_s >= STUCK_AFTER_S:
            self._health.set(f"gpio {key}", STUCK, key=key, pin=self._config.gpio[key])

    def _open_missing(self) -> None:
        for key, pin in self._config.gpio.items():
            if key not in self._devices and not self._is_stopped:
                with self._guarding(key):
                    self._devices[key] = self._open(key, pin)

    def _open(self, key: str, pin: int) -> Any:
        if key in OUTPUT_KEYS:
            return open_output(pin)
        open_s = DOUBLE_PRESS_S if key == "ack_button" else BOUNCE_S
        return Button(pin, partial(self._pressed, key), open_s)

    def _pressed(self, key: str) -> None:
        self._loop.post_at_once(self._buttons[key]())

    def _acknowledge(self, sounding: Alert | None) -> None:
        """The one that was sounding at the press, whatever has opened or closed since."""
        if sounding is None:
            return
        self._alerts.acknowledge(sounding.id, BY_BUTTON.say(self._config.language))
        self._restart_buzzer(PAUSE_STEPS)

    def _call_for_help(self) -> None:
        event = Event("help", "urgent", HELP, reasons=[HELP_REASON])
        self._alerts.raise_alert(event, key="help")

    @contextmanager
    def _guarding(self, key: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each pin library has errors of its own.
            self._close(key)
            pin, cause = self._config.gpio[key], str(error) or type(error).__name__
            self._health.set(f"gpio {key}", PIN_FAILED, key=key, pin=pin, cause=cause)

    def _close(self, key: str) -> None:
        if (device := self._devices.pop(key, None)) is not None:
            with suppress(Exception):
                device.close()
