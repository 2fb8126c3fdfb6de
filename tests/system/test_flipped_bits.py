"""Whatever bits of its database flip, the service starts, keeps its open alerts, and alarms.

For a longer series, set PIBAYES_FLIP_TRIALS.
"""

import os
import random

import pytest

from pibayes.base.export_format import export_bytes
from pibayes.features.review.export import gather_export
from pibayes.service.store.database import DATABASE_NAME
from support.clock import FakeClock
from support.database import fill_every_table
from support.door import faults
from support.in_process import SteppedService
from support.models import door_model, save
from support.service import FALL_SENSOR, write_config

TRIALS = int(os.environ.get("PIBAYES_FLIP_TRIALS", "25"))


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    fill_every_table(folder)
    return (folder / DATABASE_NAME).read_bytes()


def flip_bits(content, seed):
    """Most of the file is empty, and most of the rest is signal, so choose a page first."""
    chance, flipped = random.Random(seed), bytearray(content)
    for _ in range(chance.choice([1, 1, 3, 10])):
        start = chance.randrange(0, len(content), 4096)
        used = [place for place in range(start, start + 4096) if content[place]]
        flipped[chance.choice([*used, *range(start, start + 12)])] ^= 1 << chance.randrange(8)
    return bytes(flipped)


@pytest.mark.parametrize("seed", range(TRIALS))
def test_open_alerts_stay_and_a_new_one_is_raised(
    seed, sound, tmp_path, stopped_broker, sensor, cleanup
):
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / DATABASE_NAME).write_bytes(flip_bits(sound, seed))
    save(door_model(), tmp_path / "door.json")
    door = {"name": "door", "port": str(sensor.path), "columns": ["t", "door", "load"]}
    waist = FALL_SENSOR | {"port": "waist", "models": ["fall", "fall-risk"]}
    lifts = {"name": "lifts", "port": "lifts", "models": ["lift-priority"]}
    sensors = [waist, lifts, door | {"models": ["door.json"]}]
    clock = FakeClock()
    clock.synchronised = False  # Or the marked case would by now be past its time.
    service = SteppedService(write_config(tmp_path, {"port": stopped_broker.port}, sensors), clock)
    cleanup.callback(service.stop)

    still_open = {alert.sequence: alert.severity for alert in service.open_alerts()}
    assert still_open.keys() >= {1, 2, 9}
    assert still_open[1] == still_open[9] == "urgent"
    report = service.runtime.report
    service.until(lambda: report()["sensors"]["door"]["connected"])
    sensor.write(faults([1]))
    service.until(lambda: any(alert.sensor == "door" for alert in service.open_alerts()))
    for command in ("reviews", "queue", "visits"):
        service.runtime.commands[command]({})
    assert service.runtime.commands["save"]({}) == {"on_disk": True}
    assert export_bytes(gather_export(service.config))
    assert "met an error" not in str(report()["problems"])
