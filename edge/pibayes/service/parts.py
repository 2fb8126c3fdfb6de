"""What the runtime joins. A part says what it offers and waits to be called; it registers nothing.

Every method runs on the loop's thread, so none but `stop` may wait. Each does nothing by default.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:  # The watcher runs a part too, and has no use for numpy.
    from pibayes.alerts.alert import Change
    from pibayes.base.readings import Readings
    from pibayes.pipeline import Finding, Pipeline, Result
    from pibayes.service.alerts import Alerts
    from pibayes.service.broker import Broker, Handler, OwnTopicHandler
    from pibayes.service.config import Config, SensorConfig
    from pibayes.service.control import Command
    from pibayes.service.health import Health
    from pibayes.service.loop import Loop
    from pibayes.service.store.database import Database
    from pibayes.wire.base import Parser
    from pibayes.wire.notices import WearableNotice


class Services(NamedTuple):
    """What any part may use."""

    config: Config
    """As at the start. A reload outdates its `sensors`, so follow `on_sensor_added`."""
    loop: Loop
    health: Health
    database: Database
    alerts: Alerts
    broker: Broker


class Part:
    def commands(self) -> Mapping[str, Command]:
        """The local commands that it answers."""
        return {}

    def topics(self) -> Mapping[str, Handler]:
        """The topics that it hears. Retained and oversized messages are dropped."""
        return {}

    def own_topics(self) -> Mapping[str, OwnTopicHandler]:
        """Topics that the device itself writes. What they retain comes before `on_connect`."""
        return {}

    def counters(self) -> Mapping[str, object]:
        """More keys for the health report."""
        return {}

    def start(self) -> None:
        """Alerts that the last run left are open already."""

    def on_connect(self) -> None:
        """The broker may have forgotten all that was retained."""

    def on_salvage(self) -> None:
        """Stored rows may have been lost: write again what is still known."""

    def stop(self) -> None:
        pass


class Outlet(Part):
    """Tells people. A change is on disk before an outlet hears of it."""

    def tell(self, change: Change) -> None:
        raise NotImplementedError

    def tell_health(self, report: Mapping[str, Any]) -> None:
        pass


class Feature(Part):
    """What it does before an alert is raised holds that alert up, so it must be quick."""

    def on_sensor_added(
        self, sensor: SensorConfig, parser: Parser, pipelines: Sequence[Pipeline]
    ) -> None:
        """For each sensor after `start`, and on a reload, before its first reading."""

    def on_sensor_removed(self, sensor: SensorConfig) -> None:
        """Its last signal has been scored. One that was only changed is then added again."""

    def forget_sensor(self, name: str) -> None:
        """It has stopped for good or gets a new wearer, by a reload or since the last run."""

    def on_away(self, sensor: SensorConfig) -> None:
        """Staff have said that its wearer is out."""

    def on_readings(self, sensor: SensorConfig, readings: Readings) -> None:
        """Every batch as it was parsed, before any guard or model sees it."""

    def on_notice(self, sensor: SensorConfig, notice: WearableNotice) -> None:
        """`help` or `cancel`, after the readings that came with it have been scored."""

    def on_results(self, sensor: SensorConfig, pipeline: Pipeline, results: list[Result]) -> None:
        """All that a feed or flush gave, even nothing, before any alert is raised or ended."""

    def on_finding(self, sensor: SensorConfig, pipeline: Pipeline, finding: Finding) -> None:
        """A new row that the model has scored, before any alert that it raises."""

    def on_new_model(self, sensor: SensorConfig, pipeline: Pipeline) -> None:
        """A model has been installed, or rolled back."""

    def on_change(self, change: Change) -> None:
        """After the outlets have told of it."""

    def save(self) -> None:
        """Write what is only in memory."""
