"""`pibayes scan [ADDRESS ...]`. All that it prints is TOML: tables, and comments around them."""

import argparse
import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pibayes.base.command_line import user_language
from pibayes.base.errors import PibayesError
from pibayes.base.messages import LANGUAGES, Message
from pibayes.commands.scan.settings import guess_settings
from pibayes.service.config import SensorConfig
from pibayes.service.config.sources import SOURCE_KEYS

SERIAL_FOLDER = Path("/dev/serial")
BAUDS = (115200, 9600, 230400, 57600)
WITMOTION_RATE_HZ = 50
MIN_RATE_HZ = 18
MAX_NAME_CHARACTERS = 40
# An adapter may hold no more links than this.
WEARABLES_AT_ONCE = 3

LOOKING = Message("Looking for sensors. Switch them on, and leave them lying still.")
NO_RADIO = Message("Bluetooth was not searched: {cause}")
NO_PORTS = Message("No USB serial port was found.")
NO_WEARABLES = Message(
    "No Bluetooth wearable was recognised. Switch it on, and close any phone app that is "
    "connected to it. To try a listed device anyway: pibayes scan ADDRESS"
)
NEARBY = Message("Bluetooth {address} {name!r}, signal {signal_dbm} dBm")
CONNECTED = Message("Bluetooth {address} {name!r}, already connected to this machine")
LOST = Message("Cannot read {address}: {cause}.")
SILENT = Message("{address} sent nothing.")
UNKNOWN = Message(
    "{address} sends nothing that reads as acceleration with gravity in it. Give its format and "
    "columns by hand (docs/sensors.md). It sent: {sample}"
)
SLOW = Message(
    "{address} sends only {rate_hz:.0f} readings a second, too few to see a fall. Set it to 50 or "
    "more (docs/sensors.md), and scan again."
)
FOUND = Message("Paste this at the end of the configuration. You may add wearer and place.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "addresses",
        nargs="*",
        metavar="ADDRESS",
        help="try only these Bluetooth addresses or serial ports",
    )
    parser.add_argument("--language", choices=LANGUAGES, help="the language of the messages")


def run(arguments: argparse.Namespace) -> int:
    if os.name != "posix":
        raise PibayesError("the scan does not run on Windows. Run it on the Pi.")
    language = arguments.language or user_language([])
    print(LOOKING.say(language), file=sys.stderr)
    for item in _scan(arguments.addresses):
        if isinstance(item, Message):
            print("#", *item.say(language).splitlines(), flush=True)
        else:
            lines = (f"{key} = {json.dumps(item[key], ensure_ascii=False)}" for key in item)
            print(f"\n# {FOUND.say(language)}", "[[sensor]]", *lines, "", sep="\n", flush=True)
    return 0


def _scan(addresses: Sequence[str]) -> Iterator[Message | dict[str, Any]]:
    from pibayes.sources.bluetooth.profiles import WITMOTION_FORMAT

    ble = SOURCE_KEYS["ble"]
    given = list(dict.fromkeys(map(ble.tidy, addresses)))
    wearables = [address for address in given if re.fullmatch(ble.pattern or "", address)]
    ports = [str(Path(port).absolute()) for port in given if port not in wearables]
    if not given:
        if not (ports := _usb_ports()):
            yield NO_PORTS
        lines, wearables = _look_around()
        yield from lines
    yield from _describe([SensorConfig("scan", port, ()) for port in ports], BAUDS)
    wearable = SensorConfig("scan", "", (), format=WITMOTION_FORMAT, rate_hz=WITMOTION_RATE_HZ)
    for start in range(0, len(wearables), WEARABLES_AT_ONCE):
        some = wearables[start : start + WEARABLES_AT_ONCE]
        yield from _describe([replace(wearable, source="ble", address=a) for a in some], BAUDS[:1])


def _usb_ports() -> list[str]:
    """By the adapter's own name, unless two share one. Then by socket."""
    by_id, by_path = (
        {link.resolve(): str(link) for link in sorted(SERIAL_FOLDER.glob(f"{folder}/*"))}
        for folder in ("by-id", "by-path")
    )
    return list((by_id if by_id.keys() >= by_path.keys() else by_id | by_path).values())


def _look_around() -> tuple[list[Message], list[str]]:
    """A line for each device, and the addresses of those that may be wearables."""
    from pibayes.sources.bluetooth.profiles import SERVICES
    from pibayes.sources.bluetooth.source import require_bluetooth

    try:
        require_bluetooth()
        from pibayes.sources.bluetooth.radio import RADIO

        devices = RADIO.look_around()
    except PibayesError as error:
        return [NO_RADIO.filled(cause=error)], []
    lines, wearables = [], []
    for address, name, services, signal_dbm in devices:
        line = CONNECTED if signal_dbm is None else NEARBY
        shown = name[:MAX_NAME_CHARACTERS]
        lines.append(line.filled(address=address, name=shown, signal_dbm=signal_dbm))
        if signal_dbm is not None and (name.startswith("WT") or {*services} & {*SERVICES}):
            wearables.append(address)
    return lines + ([] if wearables else [NO_WEARABLES]), wearables


def _describe(
    sensors: Sequence[SensorConfig], bauds: Sequence[int]
) -> Iterator[Message | dict[str, Any]]:
    """A table for each, or why there is none."""
    from pibayes.commands.scan.sample import take_samples

    unknown: dict[str, Message] = {}
    for baud in bauds:
        samples, sensors = take_samples([replace(sensor, baud=baud) for sensor in sensors]), []
        for sample in samples:
            sensor, address = sample.sensor, sample.sensor.address
            if guess := guess_settings(sample.chunks):
                is_slow = guess.rate_hz < MIN_RATE_HZ
                slow = SLOW.filled(address=address, rate_hz=guess.rate_hz)
                yield slow if is_slow else _table(sensor, guess.keys)
            elif sample.cause:
                yield LOST.filled(address=address, cause=sample.cause)
            elif not sample.chunks:
                yield unknown.get(address) or SILENT.filled(address=address)
            else:
                last = b"".join(data.chunk for data in sample.chunks)[-60:]
                unknown.setdefault(address, UNKNOWN.filled(address=address, sample=repr(last)[1:]))
                sensors.append(sensor)
    yield from (unknown[sensor.address] for sensor in sensors)


def _table(sensor: SensorConfig, keys: dict[str, Any]) -> dict[str, Any]:
    """Its name comes from its address, so it is the same at each scan, and never its own words."""
    if sensor.source == "ble":
        name = f"wearable-{sensor.address.replace(':', '')[-6:].lower()}"
        table: dict[str, Any] = {"name": name, "ble": sensor.address}
        if keys["format"] == sensor.format:
            keys = keys | {"rate_hz": sensor.rate_hz}  # It was set, so what is missing was lost.
    else:
        name = f"sensor-{hashlib.sha256(os.fsencode(sensor.address)).hexdigest()[:4]}"
        table = {"name": name, "port": sensor.address, "baud": sensor.baud}
    return table | keys | {"models": ["fall"]}
