"""`pibayes replay`: recordings through the live path at full speed."""

import argparse
import glob
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from pibayes.base.errors import ModelError, PibayesError
from pibayes.base.messages import LANGUAGES, Language, Message
from pibayes.base.readings import Readings
from pibayes.guard.signal import CLIPPING, SignalWatch
from pibayes.kinds.load import load_model
from pibayes.kinds.outages.events import as_readings, read_outage_log
from pibayes.kinds.outages.extractor import OutageExtractor
from pibayes.kinds.walks.bouts import BoutExtractor, Retry
from pibayes.model.scorer import Model
from pibayes.pipeline import Finding, Pipeline, missing_markers
from pibayes.wire.recording import read_recording

_LOG_BATCH_ROWS = 1000

RECOVERED = Message("Recovered ({cause}).")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or a shipped model's name")
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="a recording, plain or gzipped, or a lift log"
    )
    parser.add_argument("--all", action="store_true", help="print every row, not only the alerts")
    parser.add_argument("--language", choices=LANGUAGES, default="en", help="of the reasons")
    parser.add_argument("--timezone", help="of a lift log's building (default: the model's)")
    parser.add_argument(
        "--course-m",
        type=float,
        metavar="METRES",
        help="a walk test's course, one way; without it a walk has no speed",
    )


def run(arguments: argparse.Namespace) -> int:
    """Replay every file that can be used; the status is 2 if any could not."""
    model = load_model(arguments.model)
    site_settings = _site_settings(model, timezone=arguments.timezone, course_m=arguments.course_m)
    if model.kind == "walks" and "course_m" not in model.extractor_settings | site_settings:
        _warn("with no --course-m a walk has no speed, so its label is only a rough guide")
    status = 0
    for path in _expand_wildcards(arguments.files):
        watch = SignalWatch()
        on_fault = partial(_warn_of_fault, path, arguments.language)
        on_retry = partial(_warn_of_retry, path, arguments.language)
        try:
            for finding in replay(model, path, watch, site_settings, on_fault, on_retry):
                if arguments.all or finding.raises_alert:
                    print(_to_json_line(finding, path, arguments.language))
        except PibayesError as error:
            _warn(error)
            status = 2
        for phrase, values in watch.problems_seen().values():
            _warn(f"{path}: {phrase.say(arguments.language, **values)}")
        if watch.is_clipping:
            _warn(f"{path}: {CLIPPING.say(arguments.language)}")
    return status


def replay(
    model: Model,
    path: str,
    watch: SignalWatch | None = None,
    site_settings: Mapping[str, Any] | None = None,
    on_fault: Callable[[str, Message | None], object] | None = None,
    on_retry: Callable[[Retry], object] | None = None,
) -> Iterator[Finding]:
    """All that the model finds in one file, from a fresh state."""
    pipeline = Pipeline(model, site_settings)
    if on_fault:
        pipeline.faults.listeners.append(on_fault)
    try:
        for readings in _read_for(pipeline, path):
            if watch and pipeline.kind.columns:
                watch.feed(readings)
            yield from pipeline.feed(readings)
            _report_retries(pipeline, on_retry)
    except PibayesError:
        # An impact just before the damage still counts.
        yield from pipeline.flush()
        raise
    else:
        yield from pipeline.flush()
    finally:
        _report_retries(pipeline, on_retry)


def _report_retries(pipeline: Pipeline, on_retry: Callable[[Retry], object] | None) -> None:
    if on_retry and isinstance(pipeline.extractor, BoutExtractor):
        while pipeline.extractor.retries:
            on_retry(pipeline.extractor.retries.popleft())


def _site_settings(model: Model, **options: object) -> dict[str, Any]:
    settings = {name: value for name, value in options.items() if value not in (None, "")}
    try:
        Pipeline(model, settings)
    except ModelError as error:
        raise ModelError(f'the model "{model.name}": {error}. Train it again.') from error
    except ValueError as error:
        given = ", ".join(f"--{name.replace('_', '-')}" for name in settings)
        raise PibayesError(f"{given}: {error}") from error
    return settings


def _read_for(pipeline: Pipeline, path: str) -> Iterator[Readings]:
    model = pipeline.model
    if isinstance(pipeline.extractor, OutageExtractor):
        rows = read_outage_log(path, pipeline.extractor.zone, pipeline.extractor.safety)
        starts = range(0, len(rows), _LOG_BATCH_ROWS)
        return (as_readings(rows[start : start + _LOG_BATCH_ROWS]) for start in starts)
    if columns := pipeline.kind.columns:
        return read_recording(path, number_columns=columns, on_skipped=_warn)
    clock = [] if "t" in model.inputs else ["t"]
    numbers = [name for name, source in model.inputs.items() if source.type == "number"]
    return read_recording(
        path,
        number_columns=clock + numbers,
        text_columns=[name for name in model.inputs if name not in numbers],
        optional_columns=clock,
        missing_markers=missing_markers([model]),
        keep_other_columns=True,
        on_skipped=_warn,
    )


def _expand_wildcards(names: list[str]) -> Iterator[str]:
    """Windows shells pass `*.csv` on as it is. A name that matches nothing is reported later."""
    for name in names:
        matches = [] if os.path.lexists(name) else sorted(glob.glob(name))  # noqa: PTH207
        yield from matches or [name]


def _to_json_line(finding: Finding, source: str, language: Language) -> str:
    label = finding.label if finding.row.suspicion else "fault"
    unscored: dict[str, Any] = {
        "label": label,
        "probability": None,
        "probabilities": {},
        "left_out": {},
    }
    fields = (finding.prediction.to_json(language) if finding.is_scored else unscored) | {
        "reasons": finding.reasons(language),
        "alert": finding.raises_alert,
        "severity": finding.severity if finding.raises_alert else None,
        "source": source,
        **(finding.row.stamp or {"t": finding.row.t}),
        "features": dict(finding.row.features),
    }
    return json.dumps(fields, ensure_ascii=False)


def _warn_of_fault(path: str, language: Language, cause: str, words: Message | None) -> None:
    _warn(f"{path}: {words.say(language) if words else RECOVERED.say(language, cause=cause)}")


def _warn_of_retry(path: str, language: Language, retry: Retry) -> None:
    _warn(f"{path}: t={retry.t:.1f}: {retry.why.say(language)}")


def _warn(problem: object) -> None:
    print(f"pibayes: {problem}", file=sys.stderr)
