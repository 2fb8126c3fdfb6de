"""The walk test in a stepped service, with a simulated sensor and a mock start button."""

from gpiozero import Device

from pibayes.commands.demo import gait
from pibayes.commands.demo.signal import to_csv
from support.clock import FakeClock
from support.in_process import SteppedService
from support.kiosk import KIOSK_SENSOR
from support.service import write_config

_BUTTON_PIN = 24


class SteppedKiosk:
    """Call it with a command's name and fields."""

    def __init__(self, folder, broker, sensor):
        waist = KIOSK_SENSOR | {"port": str(sensor.path)}
        self._config = write_config(folder, {"port": broker.port}, [waist])
        with self._config.open("a", encoding="utf-8") as file:
            file.write(f"[gpio]\nstart_button = {_BUTTON_PIN}\n")
        self.state_dir = folder / "state"
        self._sensor, self._clock, self._played_s = sensor, FakeClock(), 0.0
        self.start()

    def __call__(self, name, **fields):
        return self.service.runtime.commands[name](fields)

    def start(self):
        self.service = SteppedService(self._config, self._clock)
        self.service.until(lambda: self._counters()["connected"])

    def restart(self, after_s=5):
        self.service.stop()
        Device.pin_factory.reset()
        self._clock.advance(after_s)
        self.start()

    def press_button(self):
        self.service.pass_time(1)
        Device.pin_factory.pin(_BUTTON_PIN).drive_low()
        self.service.pass_time(0.1)
        Device.pin_factory.pin(_BUTTON_PIN).drive_high()
        self.service.until(lambda: self("visit_state").get("by_button"))

    def play(self, simulate, **options):
        readings = simulate(start_s=self._played_s, **options).readings
        self._played_s = readings["t"][-1] + 0.01
        count = self._counters()["readings"] + len(readings["t"])
        data = to_csv(readings, header=False)
        for start in range(0, len(data), 2048):
            self._sensor.write(data[start : start + 2048])
            self.service.runtime.loop.run_ready()
        self.service.until(lambda: self._counters()["readings"] == count)
        return self("visit_state")

    def walk(self, speed_m_s=1.3):
        return self.play(gait.simulate_walk, course_m=4, speed_m_s=speed_m_s)

    def visits(self):
        return self("visits")["visits"]

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.state_dir.glob("pibayes.db*"))

    def _counters(self):
        return self("health")["sensors"]["waist"]
