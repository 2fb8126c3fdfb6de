"""The service's watch on slow drift. It only counts and tells; it never stops a model."""

import zlib

from pibayes.alerts.alert import iso_time
from pibayes.base.errors import ModelError
from pibayes.base.messages import Language, Message, clauses
from pibayes.drift.profile import read_profile
from pibayes.drift.tally import Tally
from pibayes.drift.words import describe
from pibayes.features.drift_monitor.store import DriftStore
from pibayes.pipeline import Finding, Pipeline
from pibayes.sensors.equipment import Equipment
from pibayes.service.config import SensorConfig
from pibayes.service.health import Health
from pibayes.service.loop import Loop
from pibayes.service.parts import Feature
from pibayes.service.store.database import Database

DAY_S = 86_400.0
SAVE_INTERVAL_S = 3600.0
_MAX_NAMED = 4
_REMEMBERED_FAULTS = 2000

DRIFTED = Message(
    "The data from {name} has drifted, so the model {model} may be less accurate. {changes}. "
    "It is still scoring. Check what has changed; if the change is to stay, retrain the model."
)
_MORE = Message("and {count} more")
UNWATCHED = Message(
    "The model {model} is not watched for drift, because its {cause}. Train it again."
)


class DriftMonitor(Feature):
    """For one of a sensor's models."""

    def __init__(
        self,
        sensor: SensorConfig,
        place: int,
        pipeline: Pipeline,
        *,
        language: Language,
        loop: Loop,
        database: Database,
        equipment: Equipment,
        health: Health,
    ) -> None:
        self._sensor, self._pipeline, self._language = sensor, pipeline, language
        self._loop, self._equipment, self._health = loop, equipment, health
        self._cause = f"drift {place + 1}" if place else "drift"
        self._store = DriftStore(database, sensor.name, place)
        self._counted: dict[int, None] = {}
        """The latest lift faults, since a restart or an escalation judges one again."""
        self._tally = Tally([])
        self._has_news = False
        self._begin_day()
        loop.attempt(self._begin)
        loop.attempt(self._recall)

    def start(self) -> None:
        self._loop.call_every(SAVE_INTERVAL_S, self._tick)
        self._end_day_if_due()
        self._tell()

    def save(self) -> None:
        if self._has_news:
            model = self._pipeline.model
            self._store.write(
                {
                    "model": model.name,
                    "model_version": model.version,
                    "periods": self._tally.periods,
                    "day_began_s": self._day_began_wall_s,
                    "day_age_s": self._loop.clock.monotonic_s() - self._day_began_s,
                    "counted": list(self._counted),
                }
            )
            self._has_news = False

    def on_salvage(self) -> None:
        self._has_news = True

    def on_finding(self, sensor: SensorConfig, pipeline: Pipeline, finding: Finding) -> None:
        row = finding.row
        if pipeline is not self._pipeline or not self._tally.profile:
            return
        if pipeline.kind.alerts_on_every_row and not self._is_new_fault(str(row.key)):
            return
        self._has_news = True
        self._tally.add(row.features, finding.prediction.label == pipeline.model.alert_label)

    def _is_new_fault(self, key: str) -> bool:
        mark = zlib.crc32(ascii(key).encode())
        is_new = self._counted.pop(mark, True) is True
        self._counted[mark] = None
        if len(self._counted) > _REMEMBERED_FAULTS:
            del self._counted[next(iter(self._counted))]
        return is_new

    def _begin(self) -> None:
        model, part = self._pipeline.model, f"sensor {self._sensor.name}, {self._cause} limits"
        try:
            self._tally = Tally(read_profile(model, self._pipeline.kind))
            self._health.clear(part)
        except ModelError as error:
            self._tally = Tally([])
            self._health.set(part, UNWATCHED, model=model.name, cause=error)

    def _recall(self) -> None:
        entry = self._store.read()
        self._counted = dict.fromkeys(entry.get("counted", ()))
        if entry and entry["model_version"] == self._pipeline.model.version:
            self._tally = Tally(self._tally.profile, entry["periods"])
            self._day_began_s -= entry["day_age_s"]
            self._day_began_wall_s = entry["day_began_s"]
        elif entry:
            self._has_news = True

    def on_new_model(self, sensor: SensorConfig, pipeline: Pipeline) -> None:
        if pipeline is not self._pipeline:
            return
        self._begin()
        self._begin_day()
        self._has_news = True
        self.save()
        self._tell()

    def _begin_day(self) -> None:
        self._day_began_s = self._loop.clock.monotonic_s()
        self._day_began_wall_s = self._wall_s()

    def _wall_s(self) -> float | None:
        clock = self._loop.clock
        return clock.now().timestamp() if clock.is_synchronised() else None

    def _tick(self) -> None:
        if self._end_day_if_due():
            self._tell()
        self.save()

    def _end_day_if_due(self) -> bool:
        """Running time always counts. A trusted wall clock adds the time spent switched off."""
        clock, wall_s = self._loop.clock, self._wall_s()
        age_s = clock.monotonic_s() - self._day_began_s
        if wall_s is not None and self._day_began_wall_s is not None:
            age_s = max(age_s, wall_s - self._day_began_wall_s)
        if age_s < DAY_S:
            return False
        self._begin_day()
        has_ended = self._tally.end_day(iso_time(clock.now()))
        self._has_news |= has_ended
        return has_ended

    def _tell(self) -> None:
        language, drifted = self._language, self._tally.drifted()
        if not drifted:
            self._equipment.mended(self._sensor, self._cause)
            return
        changes = [describe(comparison, language) for comparison in drifted[:_MAX_NAMED]]
        if len(drifted) > _MAX_NAMED:
            changes.append(_MORE.say(language, count=len(drifted) - _MAX_NAMED))
        text = clauses(changes).say(language)
        self._equipment.broken(
            self._sensor, self._cause, DRIFTED, "degraded",
            name=self._sensor.name, model=self._pipeline.model.name,
            changes=text[0].upper() + text[1:],
        )  # fmt: skip
