"""One sensor with the real policy and store, on a fake clock."""

from datetime import UTC
from functools import partial

import pytest

from pibayes.base.kind import Update
from pibayes.pipeline import findings_in
from pibayes.sensors.batched import make_sensor
from pibayes.sensors.equipment import Equipment
from pibayes.sensors.plan import plan_sensor
from pibayes.service.alerts import Alerts
from pibayes.service.config import Config, SensorConfig
from pibayes.service.health import Health
from pibayes.service.loop import Loop
from pibayes.service.store.alerts import AlertStore
from pibayes.service.store.database import Database
from pibayes.service.store.notes import Notes
from support.clock import FakeClock


class Bench:
    def __init__(self, folder, model="fall", columns=("t", "ax", "ay", "az"), clock=None, **keys):
        self._again = partial(Bench, folder, model, columns, **keys)
        self.findings, self.updates, self.notices, self.alerts = [], [], [], None
        self.states = []
        """Every state that health would have published."""
        self.health = Health("en", lambda: self.states.append(self.health.report()["state"]))
        self.loop = Loop(clock or FakeClock(), on_error=lambda error: pytest.fail(repr(error)))
        sensor = SensorConfig("s", "/dev/example", (model,), columns=columns, **keys)
        config = Config(folder / "c.toml", "d", folder / "state", (sensor,), timezone=UTC)
        self.database = Database(config.state_dir, self.health, on_salvage=self._store_again)
        store = AlertStore(self.database)
        self.alerts = Alerts(config, self.loop, store, lambda change: equipment.on_change(change))
        self.equipment = equipment = Equipment(self.loop, self.alerts, self.health)
        self.sensor = make_sensor(
            *plan_sensor(config, sensor)[:3],
            loop=self.loop,
            health=self.health,
            equipment=equipment,
            notes=Notes(self.database),
            device=config,
            on_readings=lambda *_: None,
            on_notice=lambda _sensor, notice: self.notices.append(notice),
            on_results=self._keep,
        )
        self.sensor.start()
        self.states = [self.health.report()["state"]]
        self.sensor.opened(mid_stream=False)

    def _keep(self, _sensor, _pipeline, results):
        self.findings += findings_in(results)
        self.updates += [result for result in results if isinstance(result, Update)]

    def _store_again(self):
        if self.alerts:
            self.alerts.store_again()

    def restarted(self):
        self.database.close()
        return self._again(clock=self.loop.clock)

    @property
    def open_causes(self):
        return [alert.features["cause"] for alert in self.alerts.open]

    def wait(self, seconds, sending=b""):
        """`sending` arrives every half second. It may be a function of the time."""
        for _ in range(round(seconds * 2)):
            self.loop.clock.advance(0.5)
            if sending:
                now_s = self.loop.clock.elapsed_s
                self.sensor.received(sending(now_s) if callable(sending) else sending)
            self.loop.run_ready()
        return self.health.report()
