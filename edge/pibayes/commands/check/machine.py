"""The state folder, the clock and the pins."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing

from pibayes.base.errors import os_cause
from pibayes.base.messages import Message
from pibayes.commands.check.verdict import Verdict, fix, note, ok, untried
from pibayes.outlets.gpio_pins import PIN_FAILED, STUCK, Button, open_output
from pibayes.service.clock import Clock
from pibayes.service.config import Config
from pibayes.service.config.gpio import OUTPUT_KEYS

MIN_FREE_MB = 50
TRIAL_S = 1.0

FOLDER_OK = Message("Alerts can be kept in {folder} ({free_mb} MB free).")
FOLDER_UNUSABLE = Message(
    "Alerts cannot be kept in {folder} ({cause}). Check the disk, and that state_dir is a "
    "folder that this user may write."
)
DISK_FULL = Message(
    "The disk of {folder} has only {free_mb} MB free. Delete files that you do not need."
)
CLOCK_OK = Message("The clock is synchronised: {now}.")
CLOCK_UNSURE = Message(
    "The clock ({now}) is not synchronised. Alerts still work, and say that their time may be "
    "wrong. Connect a network and run: sudo timedatectl set-ntp true"
)
AS_ROOT = Message(
    "Permissions were tried as root. Start the service and check again to try its own."
)
NO_PINS = Message("No buzzer or button is configured in [gpio].")
PIN_OK = Message("GPIO {pin} can be used for the {key}.")


def check_state_dir(config: Config) -> Verdict:
    """Creates nothing that stays: a folder made under sudo would shut the service out."""
    folder = config.state_dir
    try:
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(b"check")
            os.fsync(file.fileno())
        free_mb = shutil.disk_usage(nearest).free // 1_000_000
    except OSError as error:
        return fix(FOLDER_UNUSABLE, folder=folder, cause=os_cause(error))
    if free_mb < MIN_FREE_MB:
        return fix(DISK_FULL, folder=folder, free_mb=free_mb)
    return ok(FOLDER_OK, folder=folder, free_mb=free_mb)


def check_clock(config: Config, clock: Clock) -> Verdict:
    now = f"{clock.now().astimezone(config.timezone):%Y-%m-%d %H:%M %Z}"
    return ok(CLOCK_OK, now=now) if clock.is_synchronised() else note(CLOCK_UNSURE, now=now)


def check_user() -> Iterator[Verdict]:
    if os.geteuid() == 0:
        yield untried(AS_ROOT)


def check_pins(config: Config, *, switch_on: bool) -> Iterator[Verdict]:
    if not config.gpio:
        yield note(NO_PINS)
    for key, pin in config.gpio.items():
        try:
            yield _try_pin(key, pin, switch_on)
        except Exception as error:  # Each pin library has errors of its own.
            yield fix(PIN_FAILED, key=key, pin=pin, cause=str(error) or type(error).__name__)


def _try_pin(key: str, pin: int, switch_on: bool) -> Verdict:
    if key not in OUTPUT_KEYS:
        with closing(Button(pin)) as button:
            if button.is_down():
                return fix(STUCK, key=key, pin=pin)
    else:
        with open_output(pin) as output:
            if switch_on:
                output.on()
                try:
                    time.sleep(TRIAL_S)
                finally:
                    output.off()
    return ok(PIN_OK, key=key, pin=pin)
