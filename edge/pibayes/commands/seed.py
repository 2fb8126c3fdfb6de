"""`pibayes seed CONFIG LOG`: give the service its lifts' past faults."""

import argparse
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, cast

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.service.config import Config, load_config

if TYPE_CHECKING:
    from pibayes.kinds.outages.events import FaultEvent
    from pibayes.kinds.outages.extractor import OutageExtractor

_PART_BYTES = 20_000

SEEDED = Message("{name}: {added} of the log's {count} rows were new faults.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the service's configuration")
    parser.add_argument(
        "log", type=Path, metavar="LOG", help="UTF-8 CSV with unit, reported, symptom, restored"
    )
    parser.add_argument("--sensor", default="", help="its name, if several read lift events")


def run(arguments: argparse.Namespace) -> int:
    if os.name != "posix":
        raise PibayesError("the service does not run on Windows. Seed it on the Pi.")
    from pibayes.features.repair_queue.fault_log import MAX_FAULTS
    from pibayes.features.repair_queue.queue import choose_sensor
    from pibayes.kinds.outages.events import make_event, read_outage_log
    from pibayes.kinds.outages.extractor import COLUMNS, OutageExtractor
    from pibayes.sensors.plan import plan_sensor
    from pibayes.service.control import NotRunningError

    config = load_config(arguments.config)
    plans = [plan_sensor(config, sensor) for sensor in config.sensors]
    plans = [plan for plan in plans if plan.pipelines[0].model.kind == "outages"]
    if not plans:
        raise PibayesError(f'{config.path}: no sensor has a lift model, such as "lift-priority".')
    try:
        plan = plans[choose_sensor([plan.config for plan in plans], arguments.sensor)]
    except ValueError as error:
        raise PibayesError(f"{config.path}: with --sensor, {error}") from error
    name, extractor = plan.config.name, cast(OutageExtractor, plan.pipelines[0].extractor)
    rows = read_outage_log(arguments.log, extractor.zone, extractor.safety)
    if len(rows) > MAX_FAULTS:
        raise PibayesError(
            f"{arguments.log}: has {len(rows)} rows, and the service keeps {MAX_FAULTS} faults. "
            "Leave out the oldest."
        )
    events = [make_event(dict(zip(COLUMNS, row, strict=True)), extractor.safety) for row in rows]
    try:
        added = _send(config, name, events)
    except NotRunningError:
        added = _write(config, name, extractor, events)
    print(SEEDED.say(config.language, name=name, added=added, count=len(events)))
    return 0


def _send(config: Config, name: str, events: Sequence["FaultEvent"]) -> int:
    from pibayes.service.control import ask

    request = {"sensor": name, "batch": os.urandom(8).hex()}
    for start, end in _parts(events):
        ask(config.state_dir, "seed", **request, offset=start, events=events[start:end])
    return int(ask(config.state_dir, "seed", **request, offset=len(events), complete=True)["added"])


def _parts(events: Sequence["FaultEvent"]) -> Iterator[tuple[int, int]]:
    """Ranges that each fit in one request."""
    start = size = 0
    for end, event in enumerate(events, 1):
        size += len(json.dumps(event)) + 2
        if size >= _PART_BYTES or end == len(events):
            yield start, end
            start, size = end, 0


def _write(
    config: Config, name: str, extractor: "OutageExtractor", events: Sequence["FaultEvent"]
) -> int:
    from pibayes.features.repair_queue.fault_log import Ledger
    from pibayes.features.repair_queue.store import FaultStore
    from pibayes.service.health import Health
    from pibayes.service.store.database import Database
    from pibayes.service.store.files import claim_state_dir

    health = Health(config.language)
    with claim_state_dir(config.state_dir), closing(Database(config.state_dir, health)) as database:
        added = Ledger(FaultStore(database, name), extractor).merge(events, is_live=False)
        if not database.is_on_disk:
            raise PibayesError(f"{config.state_dir}: cannot store the log. Check the disk.")
    return added
