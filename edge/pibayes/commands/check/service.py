"""A running service holds the ports, the pins and the password, so it is asked instead."""

import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.messages import GivenWords, Message, listed, sentences
from pibayes.commands.check.broker import OLD_ROLE
from pibayes.commands.check.verdict import Verdict, fix, note, ok
from pibayes.commands.reload import ask_to_reload
from pibayes.features.reload.reloader import NEEDS_RESTART
from pibayes.service.config import Config
from pibayes.service.control import ask
from pibayes.service.mqtt_client import topic

LISTEN_S = 3.0

RUNNING = Message(
    "The service is running, so the rest is its own report. Stop it to see single readings."
)
NOT_LOADED = Message(
    "The file differs from what the service has loaded. {changes} Run: pibayes reload {config}"
)
HEALTHY = Message("The service finds no problem with its sensors, disk, broker or pins.")
RATE = Message("Sensor {name}: {rate_hz:.0f} readings a second are arriving.")
TEST_RAISED = Message(
    "Raised a test alert. See that it reaches each subscriber, then press the acknowledge "
    "button or run: pibayes ack {config} {id}"
)


def check_service(
    config: Config, earlier: dict[str, Any], *, send_test_alert: bool
) -> Iterator[Verdict]:
    """`earlier` is the health report that the service has just given."""
    started_s = time.monotonic()
    yield note(RUNNING)
    yield from _compare_with_loaded(config, earlier["problems"])
    if send_test_alert:  # First, so that the report below shows it if the broker refuses.
        alert_id = ask(config.state_dir, "test")["id"]
        yield ok(TEST_RAISED, config=shlex.quote(str(config.path)), id=alert_id)
    with suppress(PibayesError):  # A service of an earlier release has no such command.
        ask(config.state_dir, "probe_role")
    time.sleep(LISTEN_S)
    report = ask(config.state_dir, "health")
    elapsed_s = time.monotonic() - started_s
    for name in (sensor.name for sensor in config.sensors):
        if name not in report["sensors"].keys() & earlier["sensors"].keys():
            continue
        count = report["sensors"][name]["readings"] - earlier["sensors"][name]["readings"]
        yield (ok if count else note)(RATE, name=name, rate_hz=count / elapsed_s)
    with suppress(PibayesError):
        if ask(config.state_dir, "role")["is_old"]:
            yield note(OLD_ROLE, topic=topic(config.device, "update"))
    for news in report["news"]:
        yield note(GivenWords(news))
    for problem in report["problems"]:
        yield fix(GivenWords(problem))
    if not report["problems"]:
        yield ok(HEALTHY)


def _compare_with_loaded(config: Config, problems: list[str]) -> Iterator[Verdict]:
    try:
        found = ask_to_reload(config.state_dir, config.path, only_compare=True)
    except PibayesError as error:
        yield fix(error.message)
        return
    if changes := found.of_sensors():
        yield fix(NOT_LOADED, changes=sentences(changes), config=shlex.quote(str(config.path)))
    restart = NEEDS_RESTART.filled(keys=listed(found.need_restart))
    if found.need_restart and restart.say(config.language) not in problems:
        yield fix(restart)
