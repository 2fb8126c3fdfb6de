"""Which of a model's findings become alerts, and in what words."""

from pibayes.alerts.alert import Event
from pibayes.base.messages import Language
from pibayes.pipeline import Finding, Pipeline
from pibayes.service.config import SensorConfig


def describe(
    language: Language, sensor: SensorConfig, pipeline: Pipeline, finding: Finding
) -> Event:
    label = finding.label
    return Event(
        label=label,
        severity=finding.severity,
        headline=pipeline.kind.headline.say(language, label=label),
        sensor=sensor.name,
        place=sensor.place,
        reasons=finding.reasons(language),
        model=pipeline.model.name,
        model_version=pipeline.model.version,
        probability=finding.probability,
        t=finding.row.t,
        features=finding.row.features,
    )
