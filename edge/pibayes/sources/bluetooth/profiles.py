"""What the two families of wearable offer. WitMotion's values are from its own SDK."""

from typing import NamedTuple


class Profile(NamedTuple):
    service: str
    readings: str


# The tail 9a34fb is meant, though the standard one is 9b34fb.
WITMOTION = Profile("0000ffe5-0000-1000-8000-00805f9a34fb", "0000ffe4-0000-1000-8000-00805f9a34fb")
NORDIC_UART = Profile(
    "6e400001-b5a3-f393-e0a9-e50e24dcca9e", "6e400003-b5a3-f393-e0a9-e50e24dcca9e"
)
SERVICES = [WITMOTION.service, NORDIC_UART.service]

WITMOTION_FORMAT = "witmotion-20"
WITMOTION_COMMANDS = "0000ffe9-0000-1000-8000-00805f9a34fb"
UNLOCK = bytes.fromhex("ff aa 69 88 b5")
ASK_BATTERY = bytes.fromhex("ff aa 27 64 00")
SET_RATE: dict[float | None, bytes] = {
    20: bytes.fromhex("ff aa 03 07 00"),
    50: bytes.fromhex("ff aa 03 08 00"),
    100: bytes.fromhex("ff aa 03 09 00"),
}
"""By rate in Hz. It is never saved, so the wearable's own settings stay as they were."""
