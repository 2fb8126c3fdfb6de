"""The service: joins sources, policy, store and outlets on one loop."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from paho.mqtt.client import Client

from pibayes.alerts.findings import consider
from pibayes.alerts.policy import Policy
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request
from pibayes.base.messages import Message
from pibayes.features.drift_monitor.monitor import DriftWatch
from pibayes.features.model_updates.installer import Installer
from pibayes.features.review.queue import ReviewQueue
from pibayes.features.walk_test import open_walk_test
from pibayes.outlets.gpio import GpioOutlet
from pibayes.outlets.home_assistant import HomeAssistantOutlet
from pibayes.outlets.mqtt import MqttOutlet
from pibayes.outlets.open_list import OpenList
from pibayes.sensors.equipment import Equipment
from pibayes.sensors.keepers import Parts, make_keepers
from pibayes.sensors.plan import SensorPlan
from pibayes.sensors.sensors import Sensors
from pibayes.service import systemd
from pibayes.service.broker import Broker
from pibayes.service.clock import Clock
from pibayes.service.config import Config
from pibayes.service.control import Control
from pibayes.service.downtime import Downtime
from pibayes.service.health import Health
from pibayes.service.loop import Loop
from pibayes.service.requests import accept_requests
from pibayes.service.store.alerts import AlertStore
from pibayes.service.store.database import RETRY_INTERVAL_S, Database
from pibayes.service.store.notes import Notes
from pibayes.sources.topic_rights import TopicRights

if TYPE_CHECKING:
    from pibayes.service.page_process import PageKeeper

INTERNAL_ERROR = Message(
    "The service met an error ({error}) and may have missed an alert. Read its log and restart it."
)

Feature = TypeVar("Feature")

log = logging.getLogger(__name__)


class Runtime:
    def __init__(
        self, config: Config, plans: Sequence[SensorPlan], *, client: Client, clock: Clock
    ) -> None:
        self._is_stopping = False
        self._errors_seen: set[type[Exception]] = set()
        self.loop = loop = Loop(clock, self._report_error)
        self.health = health = Health(config.language)
        self.database = Database(config.state_dir, health, config.language)
        self.store = store = AlertStore(self.database)
        self.policy = policy = Policy(config, loop, store)
        self.broker = broker = Broker(config, client, loop, health)
        self.control = control = Control(config.state_dir, loop, health)
        self.equipment = Equipment(config.language, loop, store, policy, health)
        self.gpio = GpioOutlet(config, loop, policy, health)
        # Outlets hear and stop in this order: the buzzer first, the broker's link last.
        if config.gpio:
            policy.outlets.append(self.gpio)
        if config.home_assistant:
            policy.outlets.append(HomeAssistantOutlet(config, broker, loop, policy))
        notes = Notes(self.database)
        open_list = OpenList(broker.run, policy, store, notes, health, clock)
        mqtt = MqttOutlet(broker, loop, store, policy, health, open_list)
        policy.outlets += [self.equipment, mqtt]
        accept_requests(policy, mqtt, broker, control, config.language)
        parts = Parts(config, loop, self.database, policy, broker, control)
        self.sensors = Sensors(
            config,
            plans,
            loop=loop,
            health=health,
            equipment=self.equipment,
            broker=broker,
            control=control,
            notes=notes,
            keepers=self._build(partial(make_keepers, plans, parts)) or {},
            on_finding=partial(consider, policy, config.language),
        )
        self._topic_rights = TopicRights(config, plans, broker, loop, health)
        self._downtime = Downtime(config, loop, health)
        self._build(partial(self._open_features, parts))
        self.drift: list[DriftWatch] = []
        self._build(partial(self._watch_drift, plans, config))
        installer = Installer(config, plans, health)
        control.commands.update(
            install=installer.install, rollback=installer.roll_back, save=self._save
        )
        started_s = clock.monotonic_s()
        health.counters.update(
            uptime_s=lambda: round(clock.monotonic_s() - started_s),
            clock_synchronised=clock.is_synchronised,
            alerts_raised=lambda: policy.alerts_raised,
        )
        control.commands["health"] = lambda _: health.report()
        self.page = self._build(partial(_make_page, plans, parts, health))

    def _build(self, make: Callable[[], Feature]) -> Feature | None:
        """Whatever a feature makes of its stored rows, the sensors must still run."""
        try:
            return make()
        except PibayesError:  # A mistake in the configuration, which its author is there to see.
            raise
        except Exception as error:
            self._report_error(error)
            return None

    def _open_features(self, parts: Parts) -> None:
        sensors = self.sensors.all
        self.reviews = ReviewQueue(sensors, self.loop, self.database, self.broker, self.control)
        self.policy.outlets.append(self.reviews)
        open_walk_test(sensors, parts, self.gpio, self.reviews)

    def _watch_drift(self, plans: Sequence[SensorPlan], config: Config) -> None:
        self.drift += (
            DriftWatch(
                plan.config, place, pipeline, language=config.language, loop=self.loop,
                database=self.database, equipment=self.equipment, health=self.health,
            )
            for plan in plans
            for place, pipeline in enumerate(plan.pipelines)
        )  # fmt: skip

    def run(self) -> None:
        """Serve until `request_stop`, then score and send what is left."""
        self.start()
        self.loop.run_until(lambda: self._is_stopping)
        self.stop()

    def start(self) -> None:
        self._downtime.start()
        self.sensors.start()
        self._topic_rights.start()
        for outlet in self.policy.outlets:
            self.loop.attempt(outlet.start)
        for watch in self.drift:
            self.loop.attempt(watch.start)
        self.control.start()
        self.broker.start()
        if self.page:
            self.loop.attempt(self.page.start)
        self.loop.call_every(RETRY_INTERVAL_S, self.database.mend)
        self.loop.call_every(RETRY_INTERVAL_S, self.store.read_back)
        systemd.report_ready(self.loop)

    def stop(self) -> None:
        self.control.stop()
        self.sensors.stop()
        self._save_drift()
        for outlet in self.policy.outlets:
            self.loop.attempt(outlet.stop)
        if self.page:
            self.loop.attempt(self.page.stop)
        self.database.close()
        self._downtime.stop()

    def _save(self, _: Request) -> dict[str, Any]:
        """Write all that is only in memory, before an export."""
        self._save_drift()
        self.database.mend()
        return {"on_disk": self.database.is_on_disk}

    def _save_drift(self) -> None:
        for watch in self.drift:
            self.loop.attempt(watch.save)

    def request_stop(self) -> None:
        """Safe in a signal handler and on any thread."""
        self._is_stopping = True
        self.loop.post_at_once(lambda: None)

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


def _make_page(plans: Sequence[SensorPlan], parts: Parts, health: Health) -> "PageKeeper | None":
    """Without a `[kiosk]` table, none of the page's code is loaded."""
    if parts.config.kiosk is None:
        return None
    from pibayes.features.page_views import PageViews
    from pibayes.service.page_process import PageKeeper

    PageViews(plans, parts)
    return PageKeeper(parts.config, parts.config.kiosk, parts.loop, health)
