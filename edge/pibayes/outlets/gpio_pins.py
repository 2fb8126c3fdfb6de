"""The pins themselves: the only code that touches gpiozero and lgpio."""

import errno
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pibayes.base.messages import Message

BOUNCE_S = 0.05
SPIKE_S = 0.002
HEADER_LABEL = "pinctrl-"
MAX_CHIPS = 256

PIN_FAILED = Message(
    "The {key} on GPIO {pin} does not work ({cause}). Check that python3-lgpio is installed, "
    "that this user is in the group gpio, and that no other program uses the pin."
)
STUCK = Message(
    "The {key} on GPIO {pin} stays pressed, so a press cannot be heard. Check the button and "
    "its wiring: it must be normally open."
)


def _pin_factory() -> Any:
    """gpiozero takes chip 0 or 4 for the header, but a Pi 5's kernel may give it any number."""
    from gpiozero import Device

    wanted = os.environ.get("GPIOZERO_PIN_FACTORY", "lgpio").lower()
    if Device.pin_factory is None and wanted == "lgpio":
        with suppress(ImportError):  # gpiozero then tries the other libraries, or names the lack.
            from gpiozero.pins.lgpio import LGPIOFactory

            Device.pin_factory = LGPIOFactory(chip=_header_chip())
    # It warns of each pin library that it lacks, and raises if none is left.
    with warnings.catch_warnings(action="ignore"):
        Device.ensure_pin_factory()
    return Device.pin_factory


def _header_chip() -> int:
    import lgpio

    for chip in range(MAX_CHIPS):
        with suppress(lgpio.error):
            handle = lgpio.gpiochip_open(chip)
            try:
                *_, label = lgpio.gpio_get_chip_info(handle)
            finally:
                lgpio.gpiochip_close(handle)
            if label.startswith(HEADER_LABEL):
                return chip
    raise OSError(errno.ENODEV, os.strerror(errno.ENODEV), f"gpiochip {HEADER_LABEL}*")


def open_output(pin: int) -> Any:
    from gpiozero import OutputDevice

    return OutputDevice(pin, pin_factory=_pin_factory())


class Button:
    """A switch to ground. `on_press` runs on gpiozero's thread, once for each press.

    A press counts at its first contact, so a short one is never lost, but only if the switch
    was open for `open_s` before, which no bounce is. Edges carry the driver's own times, so
    a late callback changes nothing.
    """

    def __init__(
        self, pin: int, on_press: Callable[[], None] = lambda: None, open_s: float = BOUNCE_S
    ) -> None:
        from gpiozero import InputDevice

        self.presses = 0
        self._on_press = on_press
        self._open_s = open_s
        self._last_edge: float | None = None
        self._device = InputDevice(pin, pull_up=True, pin_factory=_pin_factory())
        try:
            self._was_down = self.is_down()
            # The driver drops pulses this short: interference on a long wire is no press.
            self._device.pin.bounce = SPIKE_S
            self._device.pin.edges = "both"
            self._device.pin.when_changed = self._changed
        except Exception:
            self.close()
            raise

    def is_down(self) -> bool:
        return bool(self._device.is_active)

    def close(self) -> None:
        self._device.close()

    def _changed(self, ticks: float, level: int) -> None:
        if (is_down := not level) == self._was_down:
            return
        last_edge, self._last_edge, self._was_down = self._last_edge, ticks, is_down
        if is_down and (
            last_edge is None
            or self._device.pin_factory.ticks_diff(ticks, last_edge) >= self._open_s
        ):
            self.presses += 1
            self._on_press()
