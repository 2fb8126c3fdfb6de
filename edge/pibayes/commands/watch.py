"""`pibayes watch`: show alerts, send them to phones, and alarm when a device goes quiet."""

import argparse
import dataclasses
import logging
import os
import signal
import sys
import unicodedata
from contextlib import closing
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.messages import LANGUAGES, Language, Message
from pibayes.base.names import NAME, NAME_RULE
from pibayes.service.config import Config
from pibayes.service.config.mqtt import MQTT_PROTOCOLS, is_host
from pibayes.service.config.secrets import find_credential
from pibayes.service.control import Control, SlowCommand
from pibayes.service.health import Health
from pibayes.service.loop import Loop, command_loop
from pibayes.service.page_process import PageProcess
from pibayes.service.systemd import report_ready
from pibayes.watch.board import SITE_NAME, Board
from pibayes.watch.config import WatchConfig, load_watch_config
from pibayes.watch.connection import Connection
from pibayes.watch.escalation import Tier, first_tiers
from pibayes.watch.heartbeat import HEARTBEAT_CREDENTIAL, Heartbeat, read_heartbeat_url
from pibayes.watch.notice import Notice
from pibayes.watch.phones import URLS_CREDENTIAL, Destination, load_destinations
from pibayes.watch.reply_topic import NO_BUTTONS, TIMEOUTS_S, UNREACHABLE
from pibayes.watch.store import WatchStore
from pibayes.watch.watcher import Watcher

STOP_TIMEOUT_S = 3.0

TEST = Message("TEST ONLY, nothing has happened.")
SENT = Message("{name}: sent.")
SENT_AND_HEARD = Message("{name}: sent. Its buttons work.")
NOT_SENT = Message("{name}: not sent. {cure}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config",
        nargs="?",
        type=Path,
        metavar="CONFIG",
        help="watch's own configuration, or a service's",
    )
    parser.add_argument("--host", help="the broker's name or address (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, help="the broker's port (default: 1883)")
    parser.add_argument("--protocol", choices=MQTT_PROTOCOLS, help="MQTT version (default: 5)")
    parser.add_argument("--device", help="follow only this device (default: all)")
    parser.add_argument("--language", choices=LANGUAGES, help="for watch's own words (default: en)")
    parser.add_argument("--test", action="store_true", help="send each phone a test, and stop")


def run(arguments: argparse.Namespace) -> int:
    config = _configure(arguments)
    urls_file = config.urls_file or find_credential(URLS_CREDENTIAL)
    destinations = load_destinations(urls_file) if urls_file else []
    tiers = [Tier(tier.after_s, load_destinations(tier.urls_file)) for tier in config.tiers]
    heartbeat_file = config.heartbeat_url_file or find_credential(HEARTBEAT_CREDENTIAL)
    heartbeat_url = read_heartbeat_url(heartbeat_file) if heartbeat_file else None
    if arguments.test:
        return _send_test(list(first_tiers(destinations, tiers)), config.language)

    # A closed pipe should end the command; after anything else, a restart finds what is open.
    loop = command_loop()
    with closing(WatchStore(config.state_dir)) as store:
        watcher = Watcher(config, loop, store, destinations, tiers)
        stops: list[int] = []
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda number, _: stops.append(number))
        if os.name == "posix" and not store.is_taken:
            _serve_locally(config, watcher, loop)
        Connection(config, watcher, loop).start()
        watcher.replies.start()
        loop.call_every(1.0, watcher.tick)
        if heartbeat_url:
            heartbeat = Heartbeat(
                heartbeat_url,
                config.heartbeat_s,
                loop,
                watcher.notifier,
                lambda: watcher.liveness.has_broker,
            )
            loop.call_every(1.0, heartbeat.tick)
        report_ready(loop)
        loop.run_until(lambda: bool(stops))
        loop.run_until(lambda: all(box.is_empty for box in watcher.outboxes), STOP_TIMEOUT_S)
        watcher.journal.close()
    return 0


def _serve_locally(config: WatchConfig, watcher: Watcher, loop: Loop) -> None:
    """The board ends with this process. Whatever befalls it is only logged."""
    health = Health(config.language)
    commands: dict[str, SlowCommand] = {
        "open": watcher.list_open,
        "ack": watcher.acknowledge,
        "retire": watcher.retire,
        "forget_wearer": watcher.forget_wearer,
    }
    if config.board:
        commands |= Board(config, config.board, watcher, loop).commands()
    Control(config.state_dir, loop, health, commands).start()
    if config.board:
        # Not the root's, where Apprise would log addresses that hold secrets.
        logging.getLogger("pibayes").addHandler(logging.StreamHandler())
        logging.getLogger("pibayes").setLevel(logging.INFO)
        site = Config(
            Path(),
            SITE_NAME,
            config.state_dir,
            (),
            language=config.language,
            timezone=config.timezone,
        )
        PageProcess(site, config.board, loop, health, is_site=True).start()


def _configure(arguments: argparse.Namespace) -> WatchConfig:
    config = load_watch_config(arguments.config) if arguments.config else WatchConfig()
    if arguments.host is not None and not is_host(arguments.host):
        raise PibayesError("--host must be only a name or address, such as 192.168.1.20.")
    if arguments.port is not None and not 1 <= arguments.port <= 65535:
        raise PibayesError("--port must be from 1 to 65535.")
    device = unicodedata.normalize("NFC", arguments.device) if arguments.device else config.device
    if device and not NAME.fullmatch(device):
        raise PibayesError(
            "--device cannot be {device!r}. Use {rule}.", device=device, rule=NAME_RULE
        )
    given = {key: getattr(arguments, key) for key in ("host", "port", "protocol")}
    broker = dataclasses.replace(config.mqtt, **{key: given[key] for key in given if given[key]})
    language = arguments.language or config.language
    return dataclasses.replace(config, mqtt=broker, device=device, language=language)


def _send_test(destinations: list[Destination], language: Language) -> int:
    if not destinations:
        raise PibayesError('--test needs a CONFIG with "urls_file" under [notify].')
    status = 0
    for destination in destinations:
        # As loud as a fall, since that is what has to wake someone.
        cure = destination.deliver(Notice("test", "pibayes", TEST.say(language), "urgent"))
        words, topic = NOT_SENT if cure else SENT, destination.reply_topic
        if topic and not cure:
            topic.start(lambda _reply, _age_s: None)
            if topic.works(TIMEOUTS_S[0]):
                words = SENT_AND_HEARD
            else:
                why = topic.failure or UNREACHABLE
                print(NO_BUTTONS.say(language, name=destination.name, cure=why), file=sys.stderr)
        print(words.say(language, name=destination.name, cure=cure), flush=True)
        status |= cure is not None
    return status
