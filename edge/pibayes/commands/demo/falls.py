"""The `falls` demo: a simulated wearer, or a recording, in front of the shipped fall model."""

import sys
import time
from typing import NamedTuple

import numpy as np

from pibayes.base.messages import Language, Message
from pibayes.base.readings import Readings
from pibayes.commands.demo import signal
from pibayes.commands.demo.service import DemoService
from pibayes.commands.demo.signal import Series, to_csv
from pibayes.motion_recording import read_motion
from pibayes.wire.base import ACCEL_COLUMNS
from pibayes.wire.motion_headings import Layout
from pibayes.wire.recording import MOTION_COLUMNS

_TICKS_PER_LINE = 20
_TICK_S = 1 / _TICKS_PER_LINE
_LONGEST_PAUSE_S = 1.0
_BARS = "▁▂▃▄▅▆▇█"
_G_PER_BAR = 0.3

SECOND = Message("  {t:5.0f} s  {bars}  peak {peak_g:.1f} g")
SIMULATED = Message(
    "pibayes demo. The signal is simulated: it imitates a sensor worn at the waist.\n"
    "All else is real. The demo ends by itself in about {seconds:.0f} s."
)
RECORDED = Message(
    "pibayes demo. Playing {path} ({count:,} readings) as if it came from a sensor.\n"
    "The demo ends with the recording; Ctrl-C ends it sooner."
)
NO_ALERT = Message("  No alert.")
SUCCESS = Message(
    "Walking and sitting down raised nothing; the fall raised one alert.\n"
    "A simulated fall shows the path, not the accuracy. pibayes is not a medical device.\n"
    "To play a real recording: {command}"
)
FAILURE = Message(
    "Something is wrong: the fall alone should have raised one alert. Alerts: {count}."
)
ENDED = Message("The recording has ended. Alerts: {count}.")
PLACE = Message("living room")


class Activity(NamedTuple):
    """Lasts whole seconds, so that it fills whole lines of the drawing."""

    caption: Message
    movements: list[signal.Movement]


ACTIVITIES = (
    Activity(Message("Walking"), [signal.walking(4)]),
    Activity(Message("Sitting down"), [signal.sitting_down(), signal.seated(3.5)]),
    Activity(Message("Getting up and walking on"), [signal.standing_up(), signal.walking(2)]),
    Activity(Message("Falling, then lying still"), [signal.falling(), signal.lying(3)]),
)


def play(language: Language, speed: float) -> int:
    """Play the activities. The status is 1 unless the fall, and only the fall, raised an alert."""
    movements = [movement for activity in ACTIVITIES for movement in activity.movements]
    wearer = signal.simulate(movements)
    t = wearer.readings["t"]
    ends_s = np.cumsum([sum(m.duration_s for m in activity.movements) for activity in ACTIVITIES])
    parts = np.split(np.arange(len(t)), np.searchsorted(t, ends_s[:-1]))
    print(SIMULATED.say(language, seconds=t[-1] / speed + 2), flush=True)
    with _demo_service(language) as service:
        player = Player(service, speed)
        for activity, part in zip(ACTIVITIES, parts, strict=True):
            print(f"\n{activity.caption.say(language)}", flush=True)
            player.play({name: column[part] for name, column in wearer.readings.items()})
            player.end_line()
            if activity is not ACTIVITIES[-1] and not service.alerts:
                service.say(NO_ALERT)
        service.finish()
    print()
    if [abs(alert["t"] - wearer.impacts_s[0]) < 1 for alert in service.alerts] != [True]:
        print(FAILURE.say(language, count=len(service.alerts)), file=sys.stderr)
        return 1
    service.say(SUCCESS, command=f"{sys.executable} -m pibayes demo --recording FILE")
    return 0


def play_recording(path: str, layout: Layout, language: Language, speed: float) -> int:
    # Read it through first, so that a bad file is refused before anything starts.
    batches = read_motion(
        path, layout, on_skipped=lambda lines: print(lines.message.say(language), file=sys.stderr)
    )
    count = sum(len(readings["t"]) for readings in batches)
    print(RECORDED.say(language, path=path, count=count), flush=True)
    with _demo_service(language) as service:
        player = Player(service, speed)
        for readings in read_motion(path, layout):
            player.play(readings)
        player.end_line()
        service.finish()
    service.say(ENDED, count=len(service.alerts))
    return 0


def _demo_service(language: Language) -> DemoService:
    sensor = {
        "name": "waist",
        "place": PLACE.say(language),
        "columns": MOTION_COLUMNS,
        "models": ["fall"],
    }
    return DemoService(sensor, language)


def _steps_s(t: Series, previous_t: float | None) -> Series:
    """How long to wait before each reading. Long gaps and clock resets are not sat through."""
    steps = np.diff(t, prepend=t[0] if previous_t is None else previous_t)
    return np.clip(steps, 0, _LONGEST_PAUSE_S)


class Player:
    """Prints a line for each second, with a bar for the strongest acceleration of each tick."""

    def __init__(self, service: DemoService, speed: float) -> None:
        self._service = service
        self._speed = speed
        self._started_s = time.monotonic()
        self._played_s = 0.0
        self._previous_t: float | None = None
        self._line_number = 0
        self._line_t = 0.0
        self._peaks_g: dict[int, float] = {}

    def play(self, readings: Readings) -> None:
        t = readings["t"]
        played_s = self._played_s + np.cumsum(_steps_s(t, self._previous_t))
        self._played_s, self._previous_t = float(played_s[-1]), float(t[-1])
        magnitude_g = np.hypot.reduce([readings[axis] for axis in ACCEL_COLUMNS])
        ticks = (played_s / _TICK_S + 1e-6).astype(int)
        for batch in np.split(np.arange(len(t)), np.flatnonzero(np.diff(ticks)) + 1):
            tick = int(ticks[batch[0]])
            self._note(tick, float(t[batch[0]]), float(magnitude_g[batch].max()))
            self._service.listen_until(self._started_s + tick * _TICK_S / self._speed)
            part = {name: column[batch] for name, column in readings.items()}
            self._service.send(to_csv(part, header=False))

    def end_line(self) -> None:
        if self._peaks_g:
            bars = "".join(_bar(self._peaks_g.get(place)) for place in range(_TICKS_PER_LINE))
            self._service.say(SECOND, t=self._line_t, bars=bars, peak_g=max(self._peaks_g.values()))
            self._peaks_g = {}

    def _note(self, tick: int, t: float, peak_g: float) -> None:
        line_number, place = divmod(tick, _TICKS_PER_LINE)
        if line_number != self._line_number:
            self.end_line()
        if not self._peaks_g:
            self._line_number, self._line_t = line_number, t
        self._peaks_g[place] = max(peak_g, self._peaks_g.get(place, 0.0))


def _bar(peak_g: float | None) -> str:
    return " " if peak_g is None else _BARS[int(min(peak_g / _G_PER_BAR, len(_BARS) - 1))]
