"""Load a sensor's models and choose its parser, refusing a pairing that could never alert."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from paho.mqtt.client import topic_matches_sub

from pibayes.base.errors import PibayesError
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
    slots = tuple(map(partial(slot_name, sensor.name), sensor.models, configured))
    installed = InstalledModels(config.state_dir)
    models = [
        installed.newest_sound(s) or model for s, model in zip(slots, configured, strict=True)
    ]
    return plan_models(config, sensor, models)._replace(slots=slots)


def plan_models(config: Config, sensor: SensorConfig, models: list[Model]) -> SensorPlan:
    with _naming(config, sensor):
        _check_topic(config, sensor)
        if any(model.kind == "outages" for model in models):
            return _plan_lifts(config, sensor, models)
        if sensor.urgent_symptoms or sensor.importance:
            raise ValueError('"urgent_symptoms" and "importance" are for lift models. Remove them.')
        takes_tests = any(model.kind == "walks" for model in models)
        if (sensor.course_m or sensor.standby_between_tests) and not takes_tests:
            raise ValueError(
                '"course_m" and "standby_between_tests" need a walk model. Add "fall-risk".'
            )
        pipelines = [Pipeline(model) for model in models]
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


def _plan_lifts(config: Config, sensor: SensorConfig, models: list[Model]) -> SensorPlan:
    from pibayes.kinds.outages.events import FaultEventParser
    from pibayes.kinds.outages.extractor import OutageExtractor

    if len(models) > 1:
        raise ValueError("a lift model must be its sensor's only one, as a fault is one alert.")
    own_symptoms = models[0].extractor_settings.get("urgent_symptoms", [])
    site: dict[str, object] = {"urgent_symptoms": [*own_symptoms, *sensor.urgent_symptoms]}
    if config.timezone is not None:
        site["timezone"] = str(config.timezone)
    pipeline = Pipeline(models[0], site)
    safety = cast(OutageExtractor, pipeline.extractor).safety
    return SensorPlan(sensor, FaultEventParser(sensor.format, sensor.columns, safety), [pipeline])


def _check_topic(config: Config, sensor: SensorConfig) -> None:
    own = (f"pibayes/{config.device}/{name}" for name in _OWN_TOPICS)
    if sensor.topic and any(topic_matches_sub(sensor.topic, name) for name in own):
        raise ValueError(
            f'"topic" covers the service\'s own messages. Use "pibayes/{config.device}/events".'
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
        rate_hz=sensor.rate_hz,
    )


@contextmanager
def _naming(config: Config, sensor: SensorConfig) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise PibayesError(f'{config.path}, sensor "{sensor.name}": {error}') from error


def _number_columns(pipeline: Pipeline) -> set[str]:
    if pipeline.kind.features is not None:
        return set(pipeline.kind.columns)
    return {name for name, given in pipeline.model.inputs.items() if given.type == "number"}


def _check_pairing(sensor: SensorConfig, pipeline: Pipeline) -> None:
    model = pipeline.model
    if sensor.topic and pipeline.kind.columns:
        raise ValueError(f'the model "{model.name}" needs a steady signal. Give a "port".')
    if not sensor.columns or sensor.format not in PLAIN_FORMATS:
        return  # The sensor's own header line, or its format, names them.
    given = {*sensor.columns, *(["t"] if sensor.rate_hz else [])}
    needed = model.inputs if pipeline.kind.features is None else pipeline.kind.columns
    if missing := [name for name in needed if name not in given]:
        hint = ' For a sensor with no clock, give "rate_hz".' if "t" in missing else ""
        raise ValueError(
            f'"columns" lacks {", ".join(missing)}, which the model "{model.name}" needs. '
            f"Name each value that the sensor sends, in order.{hint}"
        )
