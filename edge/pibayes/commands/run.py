"""`pibayes run CONFIG`: the service."""

import argparse
import logging
import os
import signal
from pathlib import Path

from pibayes.alerts.lines import printable
from pibayes.base.errors import PibayesError
from pibayes.service.config import load_config


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(record.message)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the configuration, in TOML")


def run(arguments: argparse.Namespace) -> int:
    if os.name != "posix":
        raise PibayesError("the service does not run on Windows. Run it on the Pi.")
    from pibayes.runtime import Runtime
    from pibayes.sensors.plan import plan_sensor
    from pibayes.service.clock import Clock
    from pibayes.service.mqtt_client import make_client
    from pibayes.service.store.files import claim_state_dir

    config = load_config(arguments.config)
    plans = [plan_sensor(config, sensor) for sensor in config.sensors]
    logging.basicConfig(level=logging.INFO)
    logging.root.handlers[0].setFormatter(_OneLine())
    # With a steady id, two devices of one name would throw each other off the broker.
    client = make_client(config.mqtt, f"pibayes-{config.device}-{os.urandom(4).hex()}")
    with claim_state_dir(config.state_dir):
        runtime = Runtime(config, plans, client=client, clock=Clock())
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: runtime.request_stop())
        signal.signal(signal.SIGHUP, lambda *_: runtime.request_reload())
        runtime.run()
    return 0
