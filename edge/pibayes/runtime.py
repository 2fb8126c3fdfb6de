"""The service: joins sources, policy, store and outlets on one loop."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from paho.mqtt.client import Client

from pibayes.alerts.equipment import Equipment
from pibayes.alerts.findings import consider
from pibayes.alerts.gpio import GpioOutlet
from pibayes.alerts.home_assistant import HomeAssistantOutlet
from pibayes.alerts.mqtt import MqttOutlet
from pibayes.alerts.policy import Policy
from pibayes.alerts.requests import accept_requests
from pibayes.config import Config
from pibayes.guard.drift import DriftWatch
from pibayes.language import Phrase
from pibayes.review.queue import ReviewQueue
from pibayes.service import systemd
from pibayes.service.broker import Broker
from pibayes.service.clock import Clock
from pibayes.service.control import Control
from pibayes.service.health import Health
from pibayes.service.incoming import Request
from pibayes.service.installer import Installer
from pibayes.service.loop import Loop
from pibayes.sources.keepers import Parts, make_keepers
from pibayes.sources.plan import SensorPlan
from pibayes.sources.sensors import Sensors
from pibayes.store.alerts import AlertStore
from pibayes.store.database import RETRY_INTERVAL_S, Database
from pibayes.store.notes import Notes
from pibayes.visits import open_walk_test

if TYPE_CHECKING:
    from pibayes.kiosk.keeper import PageKeeper

INTERNAL_ERROR = Phrase(
    "The service met an error ({error}) and may have missed an alert. Read its log and restart it.",
    "服务出错（{error}），可能漏掉了警报。请查看日志并重启服务。",
)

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
        policy.outlets += [self.equipment, MqttOutlet(broker, loop, store, policy, health)]
        accept_requests(policy, broker, control, config.language)
        parts = Parts(config, loop, self.database, policy, broker, control)
        self.sensors = Sensors(
            config,
            plans,
            loop=loop,
            health=health,
            equipment=self.equipment,
            broker=broker,
            control=control,
            notes=Notes(self.database),
            keepers=make_keepers(plans, parts),
            on_finding=partial(consider, policy, config.language),
        )
        self.reviews = ReviewQueue(self.sensors.all, loop, self.database, broker, control)
        policy.outlets.append(self.reviews)
        open_walk_test(self.sensors.all, parts, self.gpio, self.reviews)
        self.drift = [
            DriftWatch(
                plan.config, place, pipeline, language=config.language, loop=loop,
                database=self.database, equipment=self.equipment, health=health,
            )
            for plan in plans
            for place, pipeline in enumerate(plan.pipelines)
        ]  # fmt: skip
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
        self.page = _make_page(plans, parts, health)

    def run(self) -> None:
        """Serve until `request_stop`, then score and send what is left."""
        self.start()
        self.loop.run_until(lambda: self._is_stopping)
        self.stop()

    def start(self) -> None:
        self.sensors.start()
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
    from pibayes.kiosk.keeper import PageKeeper
    from pibayes.kiosk.views import PageViews

    PageViews(plans, parts)
    return PageKeeper(parts.config, parts.config.kiosk, parts.loop, health)
