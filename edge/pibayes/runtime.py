"""The service: builds every part and passes events between them. Nothing else joins parts."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from paho.mqtt.client import Client

from pibayes.alerts.alert import Change
from pibayes.alerts.findings import alert_key, describe
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request
from pibayes.base.kind import Ending, Row, Update
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.features.drift_monitor.monitor import DriftMonitor
from pibayes.features.history.history import History
from pibayes.features.model_updates.installer import ModelUpdates
from pibayes.features.no_movement.alert import NoMovement
from pibayes.features.reload.reloader import Reloader
from pibayes.features.review.queue import ReviewQueue
from pibayes.features.wearer_calls.calls import WearerCalls
from pibayes.outlets.gpio import GpioOutlet
from pibayes.outlets.home_assistant import HomeAssistantOutlet
from pibayes.outlets.mqtt import MqttOutlet
from pibayes.pipeline import Finding, Pipeline, Result
from pibayes.sensors.equipment import Equipment
from pibayes.sensors.plan import SensorPlan
from pibayes.sensors.sensors import SensorEvents, Sensors
from pibayes.service import systemd
from pibayes.service.alerts import Alerts
from pibayes.service.broker import Broker
from pibayes.service.clock import Clock
from pibayes.service.config import Config, SensorConfig
from pibayes.service.control import Command, Control
from pibayes.service.downtime import Downtime
from pibayes.service.health import Health
from pibayes.service.loop import Loop
from pibayes.service.parts import Feature, Outlet, Part, Services
from pibayes.service.requests import AlertRequests
from pibayes.service.role_probe import RoleProbe
from pibayes.service.store.alerts import AlertStore
from pibayes.service.store.database import RETRY_INTERVAL_S, Database
from pibayes.sources.old_sessions import OldSessions
from pibayes.sources.topic_rights import TopicRights
from pibayes.wire.notices import WearableNotice

if TYPE_CHECKING:
    from pibayes.features.walk_test.walk_test import WalkTest

HEALTH_INTERVAL_S = 30.0

INTERNAL_ERROR = Message(
    "The service met an error ({error}) and may have missed an alert. Read its log and restart it."
)

_Part = TypeVar("_Part", bound=Part)

log = logging.getLogger(__name__)


class Runtime:
    def __init__(
        self, config: Config, plans: Sequence[SensorPlan], *, client: Client, clock: Clock
    ) -> None:
        _check_walk_test(config, plans)
        self.commands: dict[str, Command] = {}
        self._config = config
        self._outlets: list[Outlet] = []
        self._features: list[Feature] = []
        self._is_built = self._is_stopping = self._is_health_due = False
        self._errors_seen: set[type[Exception]] = set()
        self._started_s = clock.monotonic_s()
        self._walk_test: WalkTest | None = None
        self._repair_queue: Feature | None = None

        self.loop = loop = Loop(clock, self._report_error)
        self.health = health = Health(config.language, self._tell_health_soon)
        self.database = Database(config.state_dir, health, config.language, self._on_salvage)
        self.alerts = Alerts(config, loop, AlertStore(self.database), self._on_change)
        self.broker = Broker(config, client, loop, health, self._on_connect)
        self._control = Control(config.state_dir, loop, health, self.commands)
        self._services = services = Services(
            config, loop, health, self.database, self.alerts, self.broker
        )

        mqtt = MqttOutlet(services)
        self.equipment = Equipment(loop, self.alerts, health)
        self._features += [
            Downtime(services),
            self.equipment,
            WearerCalls(services),
            AlertRequests(services, mqtt.open_list.lost_alerts, mqtt.acknowledge_lost),
        ]
        self.sensors = Sensors(
            services,
            SensorEvents(
                self._on_sensor_added, self._on_sensor_removed, self._forget_sensor, self._on_away
            ),
            equipment=self.equipment,
            on_readings=self._on_readings,
            on_notice=self._on_notice,
            on_results=self._on_results,
        )
        self._first_sensors = [(plan, self.sensors.make_source(plan)) for plan in plans]
        self._reloader = Reloader(services, self.sensors, _check_walk_test)
        self._reviews = ReviewQueue(services, mqtt.tell_outcome)
        self._features += [
            self.sensors,
            self._reloader,
            NoMovement(services, self.sensors.named),
            TopicRights(services),
            RoleProbe(services),
            OldSessions(services),
            ModelUpdates(config, self.sensors.plans, health, self._on_new_model),
            self._reviews,
            History(services, self._reviews.forget_wearer, mqtt.tell_erased),
            drift := DriftMonitor(services, self.equipment),
        ]
        self._features += self._page(drift)
        # Outlets hear in this order, so the buzzer never waits for the network.
        if config.gpio:
            self._outlets.append(GpioOutlet(services, self._start_test))
        if config.home_assistant:
            self._outlets.append(HomeAssistantOutlet(services, self._worn_sensors))
        self._outlets.append(mqtt)
        self._is_built = True

    def run(self) -> None:
        """Serve until `request_stop`, then score and send what is left."""
        self.start()
        self.loop.run_until(lambda: self._is_stopping)
        self.stop()

    def start(self) -> None:
        self.health.hold()
        self.alerts.start()
        self._each(self._parts, lambda part: part.start())
        self.sensors.keep_only(self._config.sensors)
        while self._first_sensors:
            self.loop.attempt(partial(self.sensors.add, *self._first_sensors.pop(0)))
        self._gather_commands()
        self.health.release()
        self._control.start()
        self.broker.start(
            {name: handle for part in self._parts for name, handle in part.topics().items()},
            {name: handle for part in self._parts for name, handle in part.own_topics().items()},
        )
        self.loop.call_every(HEALTH_INTERVAL_S, self._tell_health)
        self.loop.call_every(RETRY_INTERVAL_S, self.database.mend)
        self.loop.call_every(RETRY_INTERVAL_S, self.alerts.store.read_back)
        systemd.report_ready(self.loop)

    def stop(self) -> None:
        self._control.stop()
        self._reloader.stop()
        # First the sensors, whose last readings may still raise an alert.
        self.loop.attempt(self.sensors.stop)
        self._each(self._features, lambda feature: feature.save())
        others = [f for f in self._features if f not in (self.sensors, self._reloader)]
        self._each(others, lambda feature: feature.stop())
        self.loop.attempt(self.broker.stop)
        self._each(self._outlets, lambda outlet: outlet.stop())
        self.database.close()

    def request_stop(self) -> None:
        """Safe in a signal handler and on any thread."""
        self._is_stopping = True
        self.loop.post_at_once(lambda: None)

    def request_reload(self) -> None:
        """Safe in a signal handler and on any thread."""
        self._reloader.request()

    def report(self) -> dict[str, Any]:
        clock = self.loop.clock
        return {
            **self.health.report(),
            "run": self.broker.run,
            "uptime_s": round(clock.monotonic_s() - self._started_s),
            "clock_synchronised": clock.is_synchronised(),
            "alerts_raised": self.alerts.raised_count,
            "alerts_open": len(self.alerts.open),
            "messages_dropped": self.broker.dropped,
            **{name: value for part in self._parts for name, value in part.counters().items()},
        }

    # Each event's way to the parts.

    def _on_sensor_added(self, plan: SensorPlan) -> None:
        sensor, parser, pipelines = plan.config, plan.parser, plan.pipelines
        if pipelines[0].kind.has_repairs:
            self.loop.attempt(self._need_repair_queue)
        self._each(self._features, lambda f: f.on_sensor_added(sensor, parser, pipelines))
        if any(pipeline.kind.scores_visits for pipeline in pipelines):
            self.loop.attempt(partial(self._add_walk_test, sensor))
        self._gather_commands()

    def _on_sensor_removed(self, sensor: SensorConfig) -> None:
        self._each(self._features, lambda feature: feature.on_sensor_removed(sensor))
        if self._walk_test and self._walk_test.sensor is sensor:
            self.loop.attempt(self._walk_test.stop)
            self._features.remove(self._walk_test)
            self._walk_test = None
        self._gather_commands()

    def _forget_sensor(self, name: str) -> None:
        from pibayes.features.repair_queue.fault_log import FaultLog

        self._each(self._features, lambda feature: feature.forget_sensor(name))
        if FaultLog(self.database, name).exists():  # The broker still holds its queue.
            self._need_repair_queue()

    def _on_away(self, sensor: SensorConfig) -> None:
        self._each(self._features, lambda feature: feature.on_away(sensor))

    def _on_readings(self, sensor: SensorConfig, readings: Readings) -> None:
        self._each(self._features, lambda feature: feature.on_readings(sensor, readings))

    def _on_notice(self, sensor: SensorConfig, notice: WearableNotice) -> None:
        self._each(self._features, lambda feature: feature.on_notice(sensor, notice))

    def _on_results(self, sensor: SensorConfig, pipeline: Pipeline, results: list[Result]) -> None:
        self._each(self._features, lambda feature: feature.on_results(sensor, pipeline, results))
        for result in results:
            if isinstance(result, Finding):
                self._on_finding(sensor, pipeline, result)
                self.loop.attempt(partial(self._raise_alert, sensor, pipeline, result))
            elif isinstance(result, Update):
                origin = (pipeline, result.key, result.t)
                self.loop.attempt(partial(self.alerts.update, origin, result.state))
            elif isinstance(result, Ending) and (
                key := alert_key(sensor.name, pipeline, result.key)
            ):
                self.loop.attempt(partial(self.alerts.end, key, result.cause))

    def _on_finding(self, sensor: SensorConfig, pipeline: Pipeline, finding: Finding) -> None:
        if finding.error:
            self._report_error(finding.error)
        elif finding.is_scored and not finding.row.was_told:
            self._each(self._features, lambda f: f.on_finding(sensor, pipeline, finding))

    def _raise_alert(self, sensor: SensorConfig, pipeline: Pipeline, finding: Finding) -> None:
        key = alert_key(sensor.name, pipeline, finding.row.key)
        if finding.raises_alert and not (finding.row.is_once and key and self._was_raised(key)):
            event = describe(sensor.name, sensor.place, pipeline, finding, sensor.wearer)
            self.alerts.raise_alert(event, key, (pipeline, finding.row.key, finding.row.t))

    def _was_raised(self, key: str) -> bool:
        """If the store cannot say, a second alert is the lesser harm."""
        try:
            return self.alerts.store.has_key(key)
        except Exception as error:
            self._report_error(error)
            return False

    def _judge(self, sensor: SensorConfig, pipeline: Pipeline, row: Row) -> Finding | None:
        """For a feature that makes its own rows and alerts, and can go on if the model fails."""
        try:
            finding = pipeline.judge(row, self.loop.clock.monotonic_s())
        except Exception as error:
            self._report_error(error)
            return None
        self._on_finding(sensor, pipeline, finding)
        return finding

    def _on_new_model(self, sensor: SensorConfig, pipeline: Pipeline) -> None:
        self._each(self._features, lambda feature: feature.on_new_model(sensor, pipeline))

    def _on_change(self, change: Change) -> None:
        self._each(self._outlets, lambda outlet: outlet.tell(change))
        self._each(self._features, lambda feature: feature.on_change(change))

    def _on_connect(self) -> None:
        self._each(self._parts, lambda part: part.on_connect())
        self._tell_health()

    def _on_salvage(self) -> None:
        if self._is_built:
            self.alerts.store_again()
            self._each(self._parts, lambda part: part.on_salvage())

    def _tell_health_soon(self) -> None:
        """A report lists every sensor, so sensors that change together must share one."""
        if not self._is_health_due:
            self._is_health_due = True
            self.loop.call_later(0, self._tell_health)

    def _tell_health(self) -> None:
        self._is_health_due = False
        if self._is_built and not self.health.is_held:
            report = self.report()
            self._each(self._outlets, lambda outlet: outlet.tell_health(report))

    def _save(self, _: Request) -> dict[str, Any]:
        """Write all that is only in memory, before an export."""
        self._each(self._features, lambda feature: feature.save())
        self.database.mend()
        return {"on_disk": self.database.is_on_disk}

    def _worn_sensors(self) -> list[str]:
        """Those with a model that goes on to say how a person is."""
        plans = self.sensors.plans()
        return [p.config.name for p in plans if any(each.kind.states for each in p.pipelines)]

    def _start_test(self) -> None:
        if self._walk_test:
            self._walk_test.press_button()

    def _gather_commands(self) -> None:
        self.commands.clear()
        self.commands.update(health=lambda _: self.report(), save=self._save)
        for part in self._parts:
            self.commands.update(part.commands())

    @property
    def _parts(self) -> list[Part]:
        return [*self._outlets, *self._features]

    def _each(self, parts: Iterable[_Part], call: Callable[[_Part], object]) -> None:
        for part in parts:
            self.loop.attempt(partial(call, part))

    def _report_error(self, error: Exception) -> None:
        # The same fault on every reading would otherwise fill the card with tracebacks.
        if type(error) not in self._errors_seen:
            self._errors_seen.add(type(error))
            log.error("%s", error, exc_info=error)
            self.loop.attempt(
                lambda: self.health.set(
                    "service", INTERNAL_ERROR, "failed", error=type(error).__name__
                )
            )

    # The features that a device may have. The code of those that it lacks is never loaded.

    def _add(self, feature: Feature) -> None:
        self._features.append(feature)
        feature.start()

    def _need_repair_queue(self) -> None:
        from pibayes.features.repair_queue.queue import RepairQueue

        if self._repair_queue is None:
            self._repair_queue = RepairQueue(self.sensors.named, self._services)
            self._add(self._repair_queue)

    def _add_walk_test(self, config: SensorConfig) -> None:
        from pibayes.features.walk_test.walk_test import WalkTest

        sensor = self.sensors.named(config.name)
        self._walk_test = WalkTest(sensor, self._services, self._judge, self._reviews)
        self._add(self._walk_test)

    def _page(self, drift: DriftMonitor) -> Iterable[Feature]:
        if self._config.kiosk is not None:
            from pibayes.features.page_views.views import PageViews
            from pibayes.service.page_process import PageProcess

            yield PageViews(
                self._services,
                self.commands,
                drift.listing,
                self.sensors.plans,
                lambda: self._walk_test,
            )
            yield PageProcess(self._config, self._config.kiosk, self.loop, self.health)


def _check_walk_test(config: Config, plans: Sequence[SensorPlan]) -> None:
    count = sum(pipeline.kind.scores_visits for plan in plans for pipeline in plan.pipelines)
    if count > 1:
        raise PibayesError(
            "{path}: a device has one walk test. Keep one walk model.", path=config.path
        )
    if not count and "start_button" in config.gpio:
        raise PibayesError(
            '{path}: "start_button" starts a walk test. Add "fall-risk" to a sensor.',
            path=config.path,
        )
