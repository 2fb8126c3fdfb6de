"""Make a sensor's pipelines and choose its parser, refusing a pairing that could never alert."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from paho.mqtt.client import topic_matches_sub

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message, sentences
from pibayes.kinds import SITE_KEYS, find_kind
from pibayes.kinds.load import load_model
from pibayes.model.scorer import Model
from pibayes.pipeline import Pipeline, missing_markers
from pibayes.sensors.installed_models import InstalledModels, slot_name
from pibayes.service.config import Config, SensorConfig
from pibayes.wire import make_parser
from pibayes.wire.base import ACCEL_COLUMNS, PLAIN_FORMATS, Parser, WireSettings

_OWN_TOPICS = (
    "alert",
    "open",
    "closed",
    "queue",
    "status",
    "health",
    "shown",
    "ack",
    "standby",
    "feedback",
)


class SensorPlan(NamedTuple):
    config: SensorConfig
    parser: Parser
    pipelines: list[Pipeline]
    slots: tuple[str, ...] = ()
    """For each pipeline, the name under which models are installed over its configured one."""


def plan_sensor(config: Config, sensor: SensorConfig) -> SensorPlan:
    """With its installed models, where it has any."""
    with _naming(config, sensor):
        configured = [load_model(entry) for entry in sensor.models]
    slots = [slot_name(sensor.name, *pair) for pair in zip(sensor.models, configured, strict=True)]
    installed = InstalledModels(config.state_dir)
    models = [
        installed.newest_sound(s) or model for s, model in zip(slots, configured, strict=True)
    ]
    return plan_models(config, sensor, models)._replace(slots=tuple(slots))


def plan_models(config: Config, sensor: SensorConfig, models: list[Model]) -> SensorPlan:
    with _naming(config, sensor):
        _check_topic(config, sensor)
        _check_kinds(sensor, models)
        pipelines = [_make_pipeline(config, sensor, model) for model in models]
        if make_own := pipelines[0].kind.make_parser:
            parser = make_own(sensor.format, sensor.columns, pipelines[0].extractor)
            return SensorPlan(sensor, parser, pipelines)
        for pipeline in pipelines:
            _check_pairing(sensor, pipeline)
        numbers = frozenset({"t"} & {*sensor.columns}).union(*map(_number_columns, pipelines))
        tables = [pipeline.model for pipeline in pipelines if pipeline.kind.features is None]
        settings = replace(
            _wire_settings(sensor, numbers),
            text_columns=frozenset(name for model in tables for name in model.inputs) - numbers,
            missing_markers=missing_markers([pipeline.model for pipeline in pipelines]),
        )
        return SensorPlan(sensor, make_parser(settings), pipelines)


def _make_pipeline(config: Config, sensor: SensorConfig, model: Model) -> Pipeline:
    site = {**sensor.site, **({"timezone": str(config.timezone)} if config.timezone else {})}
    kind = find_kind(model.kind)
    settings = kind.site_settings(model.extractor_settings, site)
    model = model.with_threshold_odds(kind.odds_factor(site))
    return Pipeline(model, settings, rate_hz=sensor.rate_hz)


def _check_kinds(sensor: SensorConfig, models: list[Model]) -> None:
    for model in models:
        if len(models) > 1 and (why := find_kind(model.kind).only_model):
            raise PibayesError(why)
    present = {model.kind for model in models}
    for name, keys in SITE_KEYS.items():
        is_misplaced = name not in present and any(map(sensor.site.get, keys))
        if is_misplaced and (site := find_kind(name).site):
            raise PibayesError(site.misplaced)


def _check_topic(config: Config, sensor: SensorConfig) -> None:
    own = (f"pibayes/{config.device}/{name}" for name in _OWN_TOPICS)
    if sensor.topic and any(topic_matches_sub(sensor.topic, name) for name in own):
        raise PibayesError(
            '"topic" covers the service\'s own messages. Use "pibayes/{device}/events".',
            device=config.device,
        )


def motion_parser(config: Config, sensor: SensorConfig) -> Parser:
    """For `t`, `ax`, `ay` and `az`, whatever the models, which may not be trained yet."""
    with _naming(config, sensor):
        return make_parser(_wire_settings(sensor, frozenset({"t", *ACCEL_COLUMNS})))


def _wire_settings(sensor: SensorConfig, number_columns: frozenset[str]) -> WireSettings:
    return WireSettings(
        format=sensor.format,
        columns=sensor.columns,
        number_columns=number_columns,
        time_unit=sensor.time_unit,
        accel_unit=sensor.accel_unit,
        counts_per_g=sensor.counts_per_g,
        rate_hz=sensor.rate_hz,
    )


@contextmanager
def _naming(config: Config, sensor: SensorConfig) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise PibayesError(
            '{path}, sensor "{name}": {error}', path=config.path, name=sensor.name, error=error
        ) from error


def _number_columns(pipeline: Pipeline) -> set[str]:
    if pipeline.kind.features is not None:
        return set(pipeline.kind.columns)
    return {name for name, given in pipeline.model.inputs.items() if given.type == "number"}


def _check_pairing(sensor: SensorConfig, pipeline: Pipeline) -> None:
    model = pipeline.model
    if not sensor.columns or sensor.format not in PLAIN_FORMATS:
        return  # The sensor's own header line, or its format, names them.
    given = {*sensor.columns, *(["t"] if sensor.rate_hz else [])}
    needed = model.inputs if pipeline.kind.features is None else pipeline.kind.columns
    if missing := [name for name in needed if name not in given]:
        lacks = Message(
            '"columns" lacks {names}, which the model "{model}" needs. '
            "Name each value that the sensor sends, in order.",
            names=", ".join(missing),
            model=model.name,
        )
        hint = Message('For a sensor with no clock, give "rate_hz".') if "t" in missing else ""
        raise PibayesError(sentences([lacks, hint]))
