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
    from pibayes.kinds.outages.extractor import OutageExtractor
    from pibayes.kinds.outages.faults import FaultEvent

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
    from pibayes.features.repair_queue.queue import MAX_FAULTS, choose_sensor
    from pibayes.kinds.outages.events import make_event, read_outage_log
    from pibayes.kinds.outages.extractor import COLUMNS, OutageExtractor
    from pibayes.sensors.plan import plan_sensor
    from pibayes.service.control import NotRunningError

    config = load_config(arguments.config)
    plans = [plan_sensor(config, sensor) for sensor in config.sensors]
    pipelines = {plan.config.name: plan.pipelines[0] for plan in plans}
    if not (names := [name for name, pipeline in pipelines.items() if pipeline.kind.has_repairs]):
        raise PibayesError(
            '{path}: no sensor has a lift model, such as "lift-priority".', path=config.path
        )
    try:
        name = choose_sensor(names, arguments.sensor)
    except PibayesError as error:
        raise PibayesError(
            "{path}: with --sensor, {error}", path=config.path, error=error
        ) from error
    extractor = cast(OutageExtractor, pipelines[name].extractor)
    rows = read_outage_log(arguments.log, extractor.zone, extractor.safety)
    if len(rows) > MAX_FAULTS:
        raise PibayesError(
            "{path}: has {count} rows, and the service keeps {limit} faults. Leave out the oldest.",
            path=arguments.log,
            count=len(rows),
            limit=MAX_FAULTS,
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
    from pibayes.features.repair_queue.fault_log import FaultLog
    from pibayes.kinds.outages.faults import KnownFaults
    from pibayes.service.health import Health
    from pibayes.service.store.database import Database
    from pibayes.service.store.files import claim_state_dir

    health = Health(config.language)
    with claim_state_dir(config.state_dir), closing(Database(config.state_dir, health)) as database:
        log = FaultLog(database, name)
        faults = KnownFaults(extractor.zone, extractor.safety, log.read())
        added = faults.add_log(events)
        log.write(faults.take_changes())
        if not database.is_on_disk:
            raise PibayesError(
                "{path}: cannot store the log. Check the disk.", path=config.state_dir
            )
    return added
