"""The real runtime inside the test's own thread, on a clock that moves only when told to."""

from pibayes.runtime import Runtime
from pibayes.sensors.plan import plan_sensor
from pibayes.service.config import load_config
from pibayes.service.mqtt_client import make_client
from pibayes.service.store.database import DATABASE_NAME
from pibayes.service.store.examine import examine
from support.clock import FakeClock
from support.waiting import wait_for


class SteppedService:
    def __init__(self, config_path, clock=None):
        self.config = load_config(config_path)
        self.clock = clock or FakeClock()
        self._client = make_client(self.config.mqtt, "stepped")
        plans = [plan_sensor(self.config, sensor) for sensor in self.config.sensors]
        self.runtime = Runtime(self.config, plans, client=self._client, clock=self.clock)
        self.alerts = self.runtime.alerts
        self.runtime.start()
        self._is_running = True

    def until(self, condition, what="the service to get there"):
        return wait_for(lambda: self.runtime.loop.run_ready() or condition(), what)

    def pass_time(self, seconds):
        self.runtime.loop.run_ready()
        self.clock.advance(seconds)
        self.runtime.loop.run_ready()

    def open_alerts(self, label=None):
        return [alert for alert in self.alerts.open if label in (None, alert.label)]

    def stop(self):
        if self._is_running:
            self._is_running = False
            self.runtime.stop()
            self._client.disconnect()
            if self.runtime.database.is_on_disk:
                harm = examine(self.config.state_dir / DATABASE_NAME, was_in_use=True)
                assert harm is None, "the next start would refuse a row: see store/rows.py"
