"""The service's memory, against a process that only imports its dependencies.

Those are numpy, paho, pyserial, gpiozero and sqlite3. The figure is peak resident memory (VmHWM).
The service, with its guards on, has by then read ten minutes of simulated 100 Hz signal at full
speed, and stored and published its ten falls. With no pins configured it never loads gpiozero, so
it is also measured with a buzzer, an LED and a button, on gpiozero's mock pins.
"""

from live_rig import PINS, LiveRig, peak_kb, simulated_lines, wait_for_readings
from timing import Comparison

from pibayes.commands.demo import signal as moves
from support.broker import Subscriber

FALLS = 10


def service_kb(lines, more_settings):
    with LiveRig() as rig:
        subscriber, sensor = Subscriber(rig.broker), rig.sensor()
        rig.callback(subscriber.close)
        config = rig.fall_config([sensor])
        config.write_text(config.read_text(encoding="utf-8") + more_settings, encoding="utf-8")
        service = rig.service(config)
        sensor.write(b"".join(lines))
        wait_for_readings(config, len(lines))
        assert [alert["label"] for alert in subscriber.wait_for_alerts(FALLS)] == ["fall"] * FALLS
        subscriber.wait_for_latest("health", lambda report: report["state"] == "ok")
        return peak_kb(service)


def compare():
    lines = simulated_lines([moves.walking(50), moves.falling(), moves.lying(9)] * FALLS)
    with LiveRig() as rig:
        bare_kb = peak_kb(rig.bare("imports"))
    for name, settings, most in (
        ("The service's memory", "", 1.25),
        ("The same, with GPIO", PINS, 1.4),
    ):
        yield Comparison(
            name, service_kb(lines, settings), "imports alone", bare_kb, 1 / most, "kB"
        )
