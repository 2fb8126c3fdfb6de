"""A model's findings as alerts: their words and their keys."""

from pibayes.alerts.alert import Event
from pibayes.base.messages import Language, sentences
from pibayes.pipeline import Finding, Pipeline


def describe(
    language: Language,
    sensor: str,
    place: str | None,
    pipeline: Pipeline,
    finding: Finding,
    wearer: str | None = None,
) -> Event:
    headline, advice = pipeline.word(finding)
    return Event(
        label=finding.label,
        severity=finding.severity,
        headline=headline.say(language),
        sensor=sensor,
        place=place,
        wearer=wearer,
        reasons=finding.reasons(language),
        advice=sentences([finding.lateness or "", advice or ""]).say(language),
        model=pipeline.model.name,
        model_version=pipeline.model.version,
        probability=finding.probability,
        t=finding.row.t,
        features=finding.row.features,
        **finding.row.stamp,
    )


def alert_key(sensor: str, pipeline: Pipeline, row_key: str | None) -> str | None:
    """None for a kind whose alerts only a person can close."""
    prefix = pipeline.kind.alert_prefix
    return f"{prefix}/{sensor}/{row_key}" if prefix and row_key else None
