"""The `[gpio]` table."""

from collections.abc import Mapping, Sequence

from pibayes.base.messages import Message
from pibayes.base.toml_table import TomlTable
from pibayes.service.config.sensor import SensorConfig

OUTPUT_KEYS = ("buzzer", "led")
BUTTON_KEYS = ("ack_button", "help_button", "start_button")

# 0 and 1 belong to the identity chip of add-on boards.
_FIRST_PIN, _LAST_PIN = 2, 27
_UART_PINS = (14, 15)
_UART_PORTS = ("/dev/serial0", "/dev/ttyAMA0", "/dev/ttyS0")


def read_gpio(top: TomlTable, sensors: Sequence[SensorConfig]) -> Mapping[str, int]:
    """The BCM number of each part that is wired, by its key."""
    keys = OUTPUT_KEYS + BUTTON_KEYS
    table = top.table("gpio", keys)
    users: dict[int, Message | str] = {
        pin: Message('the serial port of sensor "{name}"', name=sensor.name)
        for sensor in sensors
        if sensor.address in _UART_PORTS
        for pin in _UART_PINS
    }
    pins = {}
    for key in keys:
        if key in table:
            pins[key] = pin = table.integer(key, _FIRST_PIN, _LAST_PIN)
            if pin in users:
                raise table.error(
                    key,
                    Message(
                        "cannot be {pin}: {user} uses it. Choose another.", pin=pin, user=users[pin]
                    ),
                )
            users[pin] = f'"{key}"'
    return pins
