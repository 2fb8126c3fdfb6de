"""The `falls` demo: a simulated wearer, or a recording, in front of the shipped fall model."""

import sys
from typing import NamedTuple

import numpy as np

from pibayes.base.messages import Language, Phrase
from pibayes.commands.demo import signal
from pibayes.commands.demo.player import Player
from pibayes.commands.demo.stage import Stage
from pibayes.wire.recording import MOTION_COLUMNS, read_recording

SIMULATED = Phrase(
    "pibayes demo. The signal is simulated: it imitates a sensor worn at the waist.\n"
    "All else is real. The demo ends by itself in about {seconds:.0f} s.",
    "pibayes 演示。信号是模拟的，模仿佩戴在腰部的传感器。\n"
    "其余部分都是真实运行的。演示约 {seconds:.0f} 秒后自动结束。",
)
RECORDED = Phrase(
    "pibayes demo. Playing {path} ({count:,} readings) as if it came from a sensor.\n"
    "The demo ends with the recording; Ctrl-C ends it sooner.",
    "pibayes 演示。正在把 {path}（{count:,} 条读数）当作传感器信号播放。\n"
    "播放完毕后自动结束，按 Ctrl-C 可提前结束。",
)
NO_ALERT = Phrase("  No alert.", "  没有警报。")
SUCCESS = Phrase(
    "Walking and sitting down raised nothing; the fall raised one alert.\n"
    "A simulated fall shows the path, not the accuracy. pibayes is not a medical device.\n"
    "To play a real recording: {command}",
    "走路和坐下没有触发警报，跌倒触发了一条警报。\n"
    "模拟的跌倒只用来展示流程，不代表准确率。pibayes 不是医疗器械。\n"
    "播放真实的记录：{command}",
)
FAILURE = Phrase(
    "Something is wrong: the fall alone should have raised one alert. Alerts: {count}.",
    "出现问题：应当只有跌倒触发一条警报。实际警报数：{count}。",
)
ENDED = Phrase("The recording has ended. Alerts: {count}.", "播放结束。警报数：{count}。")
PLACE = Phrase("living room", "客厅")


class Scene(NamedTuple):
    """Lasts whole seconds, so that it fills whole lines of the drawing."""

    caption: Phrase
    movements: list[signal.Movement]


SCENES = (
    Scene(Phrase("Walking", "走路"), [signal.walking(4)]),
    Scene(Phrase("Sitting down", "坐下"), [signal.sitting_down(), signal.seated(3.5)]),
    Scene(
        Phrase("Getting up and walking on", "起身继续走"), [signal.standing_up(), signal.walking(2)]
    ),
    Scene(
        Phrase("Falling, then lying still", "跌倒后躺着不动"), [signal.falling(), signal.lying(3)]
    ),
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
            print(f"\n{scene.caption.text(language)}", flush=True)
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
        "place": PLACE.text(language),
        "columns": MOTION_COLUMNS,
        "models": ["fall"],
    }
    return Stage(sensor, language)
