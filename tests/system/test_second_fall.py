"""A simulated wearer gets up at once, and falls again within ten seconds."""

import pytest

from pibayes.commands.demo import signal as moves
from pibayes.sources import Data
from support.in_process import SteppedService
from support.service import FALL_SENSOR, write_config

FIRST = [moves.standing(2), moves.walking(5), moves.falling(), moves.lying(2)]
SECOND = [moves.getting_up(), moves.standing(1), moves.falling(), moves.lying(40)]


@pytest.mark.parametrize("source", ["port", "topic"])
@pytest.mark.parametrize(("answer", "fall_t"), [("none", 7.7), ("cancel", 16.7), ("ack", 16.7)])
def test_it_shares_only_an_alert_that_is_still_open(
    tmp_path, broker, sensor, cleanup, source, answer, fall_t
):
    where = {source: str(sensor.path) if source == "port" else "pibayes/kiosk-1/in/waist"}
    service = SteppedService(write_config(tmp_path, {"port": broker.port}, [FALL_SENSOR | where]))
    cleanup.callback(service.stop)
    worn = service.runtime.sensors.named("waist")
    service.until(lambda: worn.counters()["connected"])
    readings = moves.simulate([*FIRST, *SECOND], rate_hz=50).readings
    lines = moves.to_csv(readings, header=False).splitlines(keepends=True)
    for start in range(0, len(lines), 25):
        service.pass_time(0.5)
        is_answered = start == 12 * 50
        pressed = b"cancel\n" * (is_answered and answer == "cancel")
        worn.hear(Data(b"".join(lines[start : start + 25]) + pressed, service.clock.elapsed_s))
        if is_answered and answer == "ack":
            service.alerts.acknowledge(service.open_alerts("fall")[0].id, "Ana")
    (fall,) = service.open_alerts("fall")
    assert (round(fall.t, 1), fall.state) == (fall_t, "still_down")
