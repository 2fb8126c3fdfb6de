"""`pibayes retire CONFIG NAME`: forget a device that was renamed or removed."""

import argparse
import os
import queue
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path

from paho.mqtt.client import Client

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.commands.check.broker import ANSWER_TIMEOUT_S, NO_ANSWER, log_in
from pibayes.outlets.home_assistant import COMPONENTS, discovery_topic
from pibayes.service.config import NAME, NAME_RULE
from pibayes.service.control import NotRunningError, ask
from pibayes.service.mqtt_client import make_client, topic
from pibayes.watch.config import WatchConfig, load_watch_config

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
        print(_clear_broker(config, name).say(config.language, name=name))
    except PibayesError as error:
        if not is_retired_here:
            raise
        print(error, file=sys.stderr)
    return 0


def _clear_broker(config: WatchConfig, name: str) -> Message:
    client = make_client(config.mqtt, f"pibayes-retire-{os.urandom(4).hex()}")
    try:
        if (login := log_in(client, config.mqtt.address)).mark != "ok":
            raise PibayesError(login.words(config.language))
        if (status := _read_status(client, name)) == b"online":
            raise PibayesError(ONLINE.say(config.language, name=name))
        refusals: queue.SimpleQueue[bool] = queue.SimpleQueue()
        client.on_publish = lambda _c, _u, _n, reason, _p: refusals.put(reason.is_failure)
        topics = [topic(name, each) for each in RETAINED_TOPICS]
        topics += [discovery_topic(name, each) for each in COMPONENTS]
        for each in topics:
            client.publish(each, qos=1, retain=True)
        is_status_refused, *_ = (refusals.get(timeout=ANSWER_TIMEOUT_S) for _ in topics)
        # MQTT 3.1.1 reports no refusal, so look.
        if is_status_refused or _read_status(client, name):
            raise PibayesError(NOT_CLEARED.say(config.language, name=name))
    except queue.Empty:
        raise PibayesError(NO_ANSWER.say(config.language, address=config.mqtt.address)) from None
    finally:
        client.disconnect()
    return CLEARED if status else NOTHING_HELD


def _read_status(client: Client, name: str) -> bytes | None:
    heard: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    client.on_message = lambda _c, _u, message: heard.put(bytes(message.payload))
    client.subscribe(topic(name, "status"))
    try:
        return heard.get(timeout=RETAINED_WITHIN_S)
    except queue.Empty:
        return None
    finally:
        client.unsubscribe(topic(name, "status"))
