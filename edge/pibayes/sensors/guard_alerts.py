"""The faults that a sensor's pipelines find, as equipment alerts: one for each cause."""

from collections.abc import Callable, Sequence

from pibayes.base.faults import INPUT_CAUSES, Problem
from pibayes.base.messages import Language, Message, sentences
from pibayes.pipeline import Pipeline
from pibayes.sensors.equipment import Equipment
from pibayes.sensors.supervisor import ABOUT
from pibayes.service.config import SensorConfig
from pibayes.service.health import Health

UNUSABLE = Message(
    "Sensor {name} sends values that the model {model} does not know. Check columns and spelling."
)
CALM_AFTER_QUIET_S = 600.0
_OUTPUT_CAUSES = ("breaker", "storm")
"""These cannot flap: the one ends with its model, and the other at half its rate."""


class GuardAlerts:
    def __init__(
        self,
        sensor: SensorConfig,
        pipelines: Sequence[Pipeline],
        language: Language,
        *,
        health: Health,
        equipment: Equipment,
        is_excused: Callable[[str], bool],
    ) -> None:
        """`is_excused` says whether a cause should raise no alert for now."""
        self._sensor = sensor
        self._pipelines = pipelines
        self._language = language
        self._health = health
        self._equipment = equipment
        self._is_excused = is_excused

    def start(self) -> None:
        self._equipment.recall(self._sensor, (*INPUT_CAUSES, *_OUTPUT_CAUSES))

    def tell(self, pipeline: Pipeline, problem: Problem) -> None:
        """A fault that began and ended within one batch of readings is still reported."""
        cause = problem.cause
        found = [
            problem.message if each is pipeline else each.open_faults.get(cause)
            for each in self._pipelines
        ]
        self._report(cause, found)

    def check(self, quiet_s: float, *, has_evidence: bool) -> None:
        pipelines = self._pipelines
        if quiet_s >= CALM_AFTER_QUIET_S:
            for pipeline in pipelines:
                pipeline.storm.calm()
        for pipeline in pipelines:
            for problem in pipeline.take_problems():
                self.tell(pipeline, problem)
        causes = {cause for pipeline in pipelines for cause in pipeline.open_faults}
        # An alert, even from the last run, stands until there is enough to show that it is over.
        if has_evidence and all(pipeline.has_judged_inputs for pipeline in pipelines):
            for cause in INPUT_CAUSES:
                if cause not in causes:
                    self._equipment.seems_mended(self._sensor, cause)
            causes.add("storm")
        if all(pipeline.has_scored for pipeline in pipelines):
            causes.add("breaker")
        for cause in sorted(causes):
            self._report(cause, [pipeline.open_faults.get(cause) for pipeline in pipelines])
        for place, pipeline in enumerate(pipelines):
            part = f"sensor {self._sensor.name}, model {place}"
            if pipeline.last_had_evidence or pipeline.open_faults:
                self._health.clear(part)
            else:
                self._health.set(part, UNUSABLE, name=self._sensor.name, model=pipeline.model.name)

    def _report(self, cause: str, messages: Sequence[Message | None]) -> None:
        found = [message for message in messages if message]
        if not found and cause in _OUTPUT_CAUSES:
            self._equipment.mended(self._sensor, cause)
        elif found and not self._is_excused(cause):
            self._equipment.broken(
                self._sensor,
                cause,
                ABOUT,
                "failed" if cause == "breaker" else "degraded",
                name=self._sensor.name,
                problem=sentences(dict.fromkeys(found)).say(self._language),
            )
