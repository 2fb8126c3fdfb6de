"""The service's watch on slow drift. It only counts and tells; it never stops a model."""

import json
import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any

from pibayes.alerts.alert import iso_time
from pibayes.base.errors import ModelError
from pibayes.base.messages import Message, clauses
from pibayes.base.translations import translate, worded_by
from pibayes.drift.profile import Comparison, read_profile
from pibayes.drift.tally import Tally
from pibayes.drift.words import describe
from pibayes.pipeline import Finding, Pipeline
from pibayes.sensors.equipment import Equipment
from pibayes.service.config import SensorConfig
from pibayes.service.health import SensorPart
from pibayes.service.parts import Feature, Services
from pibayes.wire.base import Parser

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
    def __init__(self, services: Services, equipment: Equipment) -> None:
        self._services, self._loop, self._equipment = services, services.loop, equipment
        self._models: dict[Pipeline, _ModelDrift] = {}

    def start(self) -> None:
        self._loop.call_every(SAVE_INTERVAL_S, self._tick)

    def on_sensor_added(
        self, sensor: SensorConfig, parser: Parser, pipelines: Sequence[Pipeline]
    ) -> None:
        for place, pipeline in enumerate(pipelines):
            model = _ModelDrift(sensor, place, pipeline, self._services, self._equipment)
            self._models[pipeline] = model
            self._loop.attempt(model.start)
        query = "SELECT place FROM drift WHERE sensor = ? AND place >= ?"
        for (place,) in self._services.database.read(query, sensor.name, len(pipelines)):
            self._equipment.withdraw(sensor, _cause(place))  # That model has been taken off.

    def on_sensor_removed(self, sensor: SensorConfig) -> None:
        for pipeline in [p for p, model in self._models.items() if model.sensor is sensor]:
            self._loop.attempt(self._models.pop(pipeline).save)

    def forget_sensor(self, name: str) -> None:
        self._services.database.write(("DELETE FROM drift WHERE sensor = ?", (name,)))

    def on_finding(self, sensor: SensorConfig, pipeline: Pipeline, finding: Finding) -> None:
        self._models[pipeline].count(finding)

    def on_new_model(self, sensor: SensorConfig, pipeline: Pipeline) -> None:
        self._models[pipeline].start_afresh()

    def on_salvage(self) -> None:
        for model in self._models.values():
            model.mark_unsaved()

    def save(self) -> None:
        for model in self._models.values():
            self._loop.attempt(model.save)

    def listing(self) -> list[dict[str, Any]]:
        """`state` is `ok`, `drifted`, `collecting` or `unwatched`. It changes once a day."""
        return [model.summary() for model in self._models.values()]

    def _tick(self) -> None:
        for model in self._models.values():
            self._loop.attempt(model.tick)


def _cause(place: int) -> str:
    return f"drift {place + 1}" if place else "drift"


class _ModelDrift:
    """`place` is the model's among its sensor's."""

    def __init__(
        self,
        sensor: SensorConfig,
        place: int,
        pipeline: Pipeline,
        services: Services,
        equipment: Equipment,
    ) -> None:
        self.sensor, self._pipeline, self._equipment = sensor, pipeline, equipment
        self._loop, self._health, self._database = services.loop, services.health, services.database
        self._language = services.config.language
        self._cause = _cause(place)
        self._key = (sensor.name, place)
        self._drifted: list[Comparison] | None = None
        """None until a period has ended."""
        self._counted: dict[int, None] = {}
        """The latest lift faults, since a restart or an escalation judges one again."""
        self._tally = Tally([])
        self._is_unsaved = False
        self._begin_day()
        self._loop.attempt(self._begin)
        self._loop.attempt(self._recall)

    def start(self) -> None:
        self._end_day_if_due()
        self._tell()

    def summary(self) -> dict[str, Any]:
        if not self._tally.profile:
            state, text = "unwatched", Message("This model is not watched for drift.")
        elif self._drifted is None:
            state, text = "collecting", Message("There is too little data to judge yet.")
        elif self._drifted:
            state, text = "drifted", clauses(self._changes(self._drifted))
        else:
            state, text = "ok", Message("No drift has been found.")
        names = {"sensor": self.sensor.name, "model": self._pipeline.model.name}
        words = {
            "text": text.say(self._language),
            "translations": translate([text], self._language),
        }
        return {**names, "state": state, **words}

    def save(self) -> None:
        if self._is_unsaved:
            model = self._pipeline.model
            entry = {
                "model": model.name,
                "model_version": model.version,
                "periods": self._tally.periods,
                "day_began_s": self._day_began_wall_s,
                "day_age_s": self._loop.clock.monotonic_s() - self._day_began_s,
                "counted": list(self._counted),
            }
            query = "INSERT OR REPLACE INTO drift VALUES (?, ?, ?)"
            self._database.write((query, (*self._key, json.dumps(entry))))
            self._is_unsaved = False

    def mark_unsaved(self) -> None:
        self._is_unsaved = True

    def count(self, finding: Finding) -> None:
        row, pipeline = finding.row, self._pipeline
        if not self._tally.profile or not finding.prediction.has_evidence:
            return
        if pipeline.kind.alerts_on_every_row and not self._is_new_fault(str(row.key)):
            return
        self._is_unsaved = True
        self._tally.add(row.features, finding.prediction.label == pipeline.model.alert_label)

    def _is_new_fault(self, key: str) -> bool:
        mark = zlib.crc32(ascii(key).encode())
        is_new = self._counted.pop(mark, True) is True
        self._counted[mark] = None
        if len(self._counted) > _REMEMBERED_FAULTS:
            del self._counted[next(iter(self._counted))]
        return is_new

    def _begin(self) -> None:
        model, part = self._pipeline.model, SensorPart(self.sensor.name, f"{self._cause} limits")
        try:
            self._tally = Tally(read_profile(model, self._pipeline.kind))
            self._health.clear(part)
        except ModelError as error:
            self._tally = Tally([])
            self._health.set(part, UNWATCHED, model=model.name, cause=error)

    def _recall(self) -> None:
        query = "SELECT entry FROM drift WHERE sensor = ? AND place = ?"
        rows = self._database.read(query, *self._key)
        entry = json.loads(rows[0][0]) if rows else {}
        self._counted = dict.fromkeys(entry.get("counted", ()))
        if entry and entry["model_version"] == self._pipeline.model.version:
            self._tally = Tally(self._tally.profile, entry["periods"])
            self._day_began_s -= entry["day_age_s"]
            self._day_began_wall_s = entry["day_began_s"]
        elif entry:
            self._is_unsaved = True

    def start_afresh(self) -> None:
        self._begin()
        self._begin_day()
        self._is_unsaved = True
        self.save()
        self._tell()

    def _begin_day(self) -> None:
        self._day_began_s = self._loop.clock.monotonic_s()
        self._day_began_wall_s = self._wall_s()

    def _wall_s(self) -> float | None:
        clock = self._loop.clock
        return clock.now().timestamp() if clock.is_synchronised() else None

    def tick(self) -> None:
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
        self._is_unsaved |= has_ended
        return has_ended

    def _tell(self) -> None:
        drifted = self._tally.drifted()
        self._drifted = drifted if len(self._tally.periods) > 1 else None
        if not drifted:
            self._equipment.mended(self.sensor, self._cause)
            return
        more = [_MORE.filled(count=len(drifted) - _MAX_NAMED)] if len(drifted) > _MAX_NAMED else []
        text = clauses([*self._changes(drifted), *more])
        self._equipment.broken(
            self.sensor, self._cause, DRIFTED, "degraded",
            name=self.sensor.name, model=self._pipeline.model.name,
            changes=worded_by(lambda code: (said := text.say(code))[0].upper() + said[1:]),
        )  # fmt: skip

    def _changes(self, drifted: list[Comparison]) -> list[Message]:
        return [worded_by(partial(describe, each)) for each in drifted[:_MAX_NAMED]]
