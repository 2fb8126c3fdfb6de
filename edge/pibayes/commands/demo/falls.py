"""The `falls` demo: a simulated wearer, or a recording, in front of the shipped fall model."""

import sys
from typing import NamedTuple

import numpy as np

from pibayes.base.messages import Language, Message
from pibayes.commands.demo import signal
from pibayes.commands.demo.player import Player
from pibayes.commands.demo.stage import Stage
from pibayes.wire.recording import MOTION_COLUMNS, read_recording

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


class Scene(NamedTuple):
    """Lasts whole seconds, so that it fills whole lines of the drawing."""

    caption: Message
    movements: list[signal.Movement]


SCENES = (
    Scene(Message("Walking"), [signal.walking(4)]),
    Scene(Message("Sitting down"), [signal.sitting_down(), signal.seated(3.5)]),
    Scene(Message("Getting up and walking on"), [signal.standing_up(), signal.walking(2)]),
    Scene(Message("Falling, then lying still"), [signal.falling(), signal.lying(3)]),
)


def play(language: Language, speed: float) -> int:
    """Act the scenes. The status is 1 unless the fall, and only the fall, raised an alert."""
    movements = [movement for scene in SCENES for movement in scene.movements]
    wearer = signal.simulate(movements)
    t = wearer.readings["t"]
    scene_ends_s = np.cumsum([sum(m.duration_s for m in scene.movements) for scene in SCENES])
    parts = np.split(np.arange(len(t)), np.searchsorted(t, scene_ends_s[:-1]))
    print(SIMULATED.say(language, seconds=t[-1] / speed + 2), flush=True)
    with _stage(language) as stage:
        player = Player(stage, speed)
        for scene, part in zip(SCENES, parts, strict=True):
            print(f"\n{scene.caption.say(language)}", flush=True)
            player.play({name: column[part] for name, column in wearer.readings.items()})
            player.end_line()
            if scene is not SCENES[-1] and not stage.alerts:
                stage.say(NO_ALERT)
        stage.finish()
    print()
    if [abs(alert["t"] - wearer.impacts_s[0]) < 1 for alert in stage.alerts] != [True]:
        print(FAILURE.say(language, count=len(stage.alerts)), file=sys.stderr)
        return 1
    stage.say(SUCCESS, command=f"{sys.executable} -m pibayes demo --recording FILE")
    return 0


def play_recording(path: str, language: Language, speed: float) -> int:
    # Read it through first, so that a bad file is refused before anything starts.
    batches = read_recording(path, on_skipped=lambda lines: print(lines, file=sys.stderr))
    count = sum(len(readings["t"]) for readings in batches)
    print(RECORDED.say(language, path=path, count=count), flush=True)
    with _stage(language) as stage:
        player = Player(stage, speed)
        for readings in read_recording(path):
            player.play(readings)
        player.end_line()
        stage.finish()
    stage.say(ENDED, count=len(stage.alerts))
    return 0


def _stage(language: Language) -> Stage:
    sensor = {
        "name": "waist",
        "place": PLACE.say(language),
        "columns": MOTION_COLUMNS,
        "models": ["fall"],
    }
    return Stage(sensor, language)
