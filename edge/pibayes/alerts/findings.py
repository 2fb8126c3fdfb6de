"""A model's findings as alerts: their words and their keys."""

from pibayes.alerts.alert import Event
from pibayes.base.messages import LANGUAGES, GivenWords, Message, sentences
from pibayes.pipeline import Finding, Pipeline


def describe(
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
        headline=headline,
        sensor=sensor,
        place=place,
        wearer=wearer,
        reasons=_reasons(finding),
        advice=sentences([finding.lateness or "", advice or ""]),
        model=pipeline.model.name,
        model_version=pipeline.model.version,
        probability=finding.probability,
        t=finding.row.t,
        features=finding.row.features,
        **finding.row.stamp,
    )


def _reasons(finding: Finding) -> list[Message]:
    in_step = zip(*map(finding.reasons, LANGUAGES), strict=False)
    return [GivenWords(dict(zip(LANGUAGES, each, strict=True))) for each in in_step]


def alert_key(sensor: str, pipeline: Pipeline, row_key: str | None) -> str | None:
    """None for a kind whose alerts only a person can close."""
    prefix = pipeline.kind.alert_prefix
    return f"{prefix}/{sensor}/{row_key}" if prefix and row_key else None
