"""`pibayes replay`: recordings through the live path at full speed."""

import argparse
import glob
import json
import math
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pibayes.base.command_line import user_language
from pibayes.base.errors import ModelError, PibayesError
from pibayes.base.faults import Problem
from pibayes.base.kind import Kind, Update
from pibayes.base.messages import LANGUAGES, Language, Message
from pibayes.base.motion import STOP_S
from pibayes.base.readings import Readings
from pibayes.commands.recording_options import add_layout_arguments, read_layout
from pibayes.guard.signal import CLIPPING, SignalWatch
from pibayes.kinds import SITE_KEYS, find_kind
from pibayes.kinds.falls.sensitivity import ODDS_FACTORS
from pibayes.kinds.load import load_model
from pibayes.model.scorer import Model
from pibayes.motion_recording import read_motion
from pibayes.pipeline import Finding, Pipeline, Result, missing_markers
from pibayes.wire.motion_headings import GIVE_ACCEL_UNIT, Layout
from pibayes.wire.recording import OnSkipped, SkippedLines, read_recording

RECOVERED = Message("Recovered ({cause}).")
FOUND = Message("{headline}, at {t:,.1f} s.")
FOUND_THEN = Message("{found} {state}")
UNSURE = Message("No alert, but after the warnings above something may have been missed.")

STATE_WITHIN_S = 60.0
_STATE_LAG_S = 10.0
"""The pipeline may hold readings this long before it tells what they show."""


@dataclass(slots=True)
class _Line:
    finding: Finding
    state: str | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or a shipped model's name")
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="a recording, a phone's export or a lift log"
    )
    parser.add_argument("--all", action="store_true", help="print every row, not only the alerts")
    parser.add_argument("--language", choices=LANGUAGES, help="of the reasons")
    parser.add_argument("--timezone", help="of a lift log's building (default: the model's)")
    parser.add_argument(
        "--course-m",
        type=float,
        metavar="METRES",
        help="a walk test's course, one way; without it a walk has no speed",
    )
    parser.add_argument(
        "--sensitivity",
        type=str.lower,
        choices=tuple(ODDS_FACTORS),
        help="of a falls model: low for fewer false alarms, high for fewer misses",
    )
    add_layout_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Replay every file that can be used; the status is 2 if any could not."""
    model = load_model(arguments.model)
    site_settings = _site_settings(model, timezone=arguments.timezone, course_m=arguments.course_m)
    language = arguments.language or user_language([])
    layout, kind = read_layout(arguments), find_kind(model.kind)
    if layout != Layout() and (kind.read_file or not kind.columns):
        raise PibayesError("the options for columns and units are for falls and walks models.")
    if arguments.sensitivity:
        if "sensitivity" not in SITE_KEYS[model.kind]:
            raise PibayesError("--sensitivity is for falls models.")
        model = model.with_threshold_odds(kind.odds_factor({"sensitivity": arguments.sensitivity}))
    if caveat := kind.caveat({**model.extractor_settings, **site_settings}):
        _warn(caveat.say(language))
    status = 0
    for path in _expand_wildcards(arguments.files):
        try:
            for result in _replay(Pipeline(model, site_settings), path, layout):
                if isinstance(result, SkippedLines):
                    _warn(result.message.say(language))
                elif isinstance(result, Problem):
                    words = result.message or RECOVERED.filled(cause=result.cause)
                    _warn(f"{path}: {words.say(language)}")
                elif isinstance(result, Message):
                    _warn(f"{path}: {result.say(language)}")
                elif arguments.all or result.finding.raises_alert:
                    print(_to_json_line(result, kind, path, arguments.language or "en"))
        except PibayesError as error:
            _warn(error.message.say(language))
            status = 2
    return status


def _replay(
    pipeline: Pipeline, path: str, layout: Layout
) -> Iterator[_Line | Problem | Message | SkippedLines]:
    """All that a fresh pipeline finds in one file, what to say of its signal, and the verdict."""
    kind, watch, damage = pipeline.kind, SignalWatch(), None
    skipped: list[SkippedLines] = []
    verdict = _Verdict(kind)
    try:
        for readings in _read_for(pipeline, path, layout, skipped.append):
            if kind.columns:
                watch.feed(readings)
            yield from verdict.note(pipeline.feed(readings), readings)
            yield from kind.remarks(pipeline.extractor)
    except PibayesError as error:
        damage = error  # An impact just before it still counts.
    yield from skipped
    yield from verdict.note(pipeline.flush(), None)
    yield from kind.remarks(pipeline.extractor)
    warnings = [*watch.problems_seen().values(), *([CLIPPING] if watch.is_clipping else [])]
    yield from warnings
    if "unit" in verdict.causes:
        yield GIVE_ACCEL_UNIT
    yield from verdict.alerts
    if damage:
        raise damage
    if kind.nothing_found and not verdict.alerts:
        is_unsure = skipped or warnings or verdict.causes
        yield UNSURE if is_unsure else kind.nothing_found.filled(seconds=verdict.seconds)


class _Verdict:
    """What a file came to. An alert's line, and those behind it, wait for its state."""

    def __init__(self, kind: Kind) -> None:
        self.alerts: list[Message] = []
        """For someone who reads no JSON."""
        self.causes: set[str] = set()
        self.seconds = 0.0
        self._kind = kind
        self._lines: deque[_Line] = deque()
        self._unsettled: dict[tuple[str | None, float | None], _Line] = {}

    def note(self, results: list[Result], readings: Readings | None) -> Iterator[_Line | Problem]:
        """`readings` are None at the file's end."""
        for result in results:
            if isinstance(result, Problem):
                self.causes.add(result.cause)
                yield result
            elif isinstance(result, Finding):
                self._lines.append(line := _Line(result))
                if result.raises_alert and self._kind.states:
                    self._unsettled[result.row.key, result.row.t] = line
            elif isinstance(result, Update):
                waiting = self._unsettled.get((result.key, result.t))
                if waiting and result.after_s <= STATE_WITHIN_S:
                    waiting.state = result.state
        if readings is None:
            yield from self._release(math.inf)
        elif not self._kind.nothing_found:
            yield from self._release(-math.inf)
        elif len(t := readings["t"]):
            steps_s = np.diff(t)
            self.seconds += float(steps_s[(steps_s > 0) & (steps_s < STOP_S)].sum())
            # Not the very last time, which may be garbled, or follow a hole.
            yield from self._release(float(t[-3:].min()))

    def _release(self, now_t: float) -> Iterator[_Line]:
        while self._lines:
            line, row = self._lines[0], self._lines[0].finding.row
            if self._unsettled.get((row.key, row.t)) is line:
                is_same_clock = row.key == self._lines[-1].finding.row.key
                if is_same_clock and now_t < (row.t or 0.0) + STATE_WITHIN_S + _STATE_LAG_S:
                    return
                del self._unsettled[row.key, row.t]
            if line.finding.raises_alert and self._kind.nothing_found:
                words = FOUND.filled(headline=self._kind.headline, t=row.t)
                if line.state:
                    words = FOUND_THEN.filled(found=words, state=self._kind.states[line.state])
                self.alerts.append(words)
            yield self._lines.popleft()


def _site_settings(model: Model, **options: object) -> dict[str, Any]:
    settings = {name: value for name, value in options.items() if value not in (None, "")}
    try:
        Pipeline(model, settings)
    except ModelError as error:
        raise ModelError(
            'the model "{model}": {error}. Train it again.', model=model.name, error=error
        ) from error
    except ValueError as error:
        given = ", ".join(f"--{name.replace('_', '-')}" for name in settings)
        raise PibayesError("{where}: {error}", where=given, error=error) from error
    return settings


def _read_for(
    pipeline: Pipeline, path: str, layout: Layout, on_skipped: OnSkipped
) -> Iterable[Readings]:
    model = pipeline.model
    if pipeline.kind.read_file:
        return pipeline.kind.read_file(path, pipeline.extractor)
    if pipeline.kind.columns:
        return read_motion(path, layout, on_skipped=on_skipped)
    clock = [] if "t" in model.inputs else ["t"]
    numbers = [name for name, source in model.inputs.items() if source.type == "number"]
    return read_recording(
        path,
        number_columns=clock + numbers,
        text_columns=[name for name in model.inputs if name not in numbers],
        optional_columns=clock,
        missing_markers=missing_markers([model]),
        keep_other_columns=True,
        on_skipped=on_skipped,
    )


def _expand_wildcards(names: list[str]) -> Iterator[str]:
    """Windows shells pass `*.csv` on as it is. A name that matches nothing is reported later."""
    for name in names:
        matches = [] if os.path.lexists(name) else sorted(glob.glob(name))  # noqa: PTH207
        yield from matches or [name]


def _to_json_line(line: _Line, kind: Kind, source: str, language: Language) -> str:
    finding = line.finding
    unscored: dict[str, Any] = {
        "label": finding.label,
        "probability": None,
        "probabilities": {},
        "left_out": {},
    }
    fields = (finding.prediction.to_json(language) if finding.is_scored else unscored) | {
        "reasons": finding.reasons(language),
        "alert": finding.raises_alert,
        "severity": finding.severity if finding.raises_alert else None,
        **({"state": line.state} if kind.states else {}),
        "source": source,
        **(finding.row.stamp or {"t": finding.row.t}),
        "features": dict(finding.row.features),
    }
    return json.dumps(fields, ensure_ascii=False)


def _warn(problem: str) -> None:
    sys.stdout.flush()  # Where both go to one place, a verdict follows its alert.
    print(f"pibayes: {problem}", file=sys.stderr)
