"""`pibayes retire CONFIG NAME`: forget a device that was renamed or removed."""

import argparse
import json
import os
import sys
import unicodedata
from contextlib import suppress
from functools import partial
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.base.names import NAME, NAME_RULE
from pibayes.commands.short_connection import ShortConnection
from pibayes.outlets.home_assistant import COMPONENTS, discovery_topic, node_id
from pibayes.outlets.home_assistant_wearers import wearer_key, wearer_topics
from pibayes.service.config import MqttConfig
from pibayes.service.control import NotRunningError, ask
from pibayes.service.mqtt_client import topic
from pibayes.watch.config import load_watch_config

RETAINED_TOPICS = ("status", "health", "open", "queue", "shown")
RETAINED_WITHIN_S = 1.0

WATCHER_FORGOT = Message("The watcher on this machine has retired {name}.")
CLEARED = Message("Cleared {name} from the broker. Each watcher that is connected retires it.")
NOTHING_HELD = Message(
    "The broker held nothing for {name}; check the spelling. "
    "Each connected watcher that knows the name retires it."
)
NOT_CLEARED = Message(
    "This account may not clear {name} from the broker. Run this with that device's own login, "
    "or on each watcher's machine with the watcher's file."
)
ONLINE = Message(
    "{name} is online. Stop or rename it first. If it has just died, wait two minutes."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config", type=Path, metavar="CONFIG", help="the watcher's configuration, or a service's"
    )
    parser.add_argument("name", metavar="NAME", help="the device's old name")


def run(arguments: argparse.Namespace) -> int:
    config = load_watch_config(arguments.config)
    name = unicodedata.normalize("NFC", arguments.name)
    if not NAME.fullmatch(name):
        raise PibayesError(
            "no device can be called {name!r}. Use {rule}.", name=name, rule=NAME_RULE
        )
    is_retired_here = False
    if os.name == "posix" and config.device is None:
        with suppress(NotRunningError):
            is_retired_here = ask(config.state_dir, "retire", device=name)["was_known"]
    if is_retired_here:
        print(WATCHER_FORGOT.say(config.language, name=name))
    try:
        print(_clear_broker(config.mqtt, name).say(config.language, name=name))
    except PibayesError as error:
        if not is_retired_here:
            raise
        print(error.message.say(config.language), file=sys.stderr)
    return 0


def _clear_broker(config: MqttConfig, name: str) -> Message:
    with ShortConnection(config, "retire") as broker:
        read_status = partial(broker.first_message, topic(name, "status"), RETAINED_WITHIN_S)
        if (status := read_status()) == b"online":
            raise PibayesError(ONLINE, name=name)
        # Entities first, while `health` says whose they are, and before what they read is emptied.
        entities = [discovery_topic(name, each) for each in COMPONENTS]
        for entry in entities + _wearers_topics(broker, name):
            broker.publish(entry, retain=True)
        topics = [topic(name, each) for each in RETAINED_TOPICS]
        status_answer, *_ = (broker.publish(each, retain=True) for each in topics)
        # MQTT 3.1.1 reports no refusal, so look.
        if status_answer.is_failure or read_status():
            raise PibayesError(NOT_CLEARED, name=name)
    return CLEARED if status else NOTHING_HELD


def _wearers_topics(broker: ShortConnection, name: str) -> list[str]:
    health = broker.first_message(topic(name, "health"), RETAINED_WITHIN_S)
    try:
        sensors = json.loads(health or b"")["sensors"]
        keys = {wearer_key(sensor, about.get("wearer")) for sensor, about in sensors.items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        return []
    return [each for key in keys for each in wearer_topics(node_id(name), key).values()]
