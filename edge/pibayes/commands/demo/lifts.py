"""The `lifts` demo: a simulated building's faults, in front of the shipped priority model."""

import sys
import time
from datetime import datetime, timedelta
from typing import NamedTuple

from pibayes.alerts.lines import printable
from pibayes.base.messages import Language, Phrase
from pibayes.commands.demo.stage import Stage

_PAUSE_S = 2.0

SIMULATED = Phrase(
    "pibayes demo. The building and its faults are simulated; all else is real.",
    "pibayes 演示。大楼和故障都是模拟的，其余部分都是真实运行的。",
)
SENT = Phrase("\nThe gateway sends: {line}", "\n网关发送：{line}")
RESTORED = Phrase("  Repaired, so its alert closes.", "  已修复，警报随之关闭。")
QUEUE = Phrase("Where to send the technician, from the queue topic:", "queue 主题给出的维修顺序：")
CLOSING = Phrase(
    "\nSafety comes first, then the only lift of block C, then the score and the time waited.\n"
    "The shipped model learned from a metro's lifts: train one on your own building's log.",
    "\n安全第一，其次是 C 座唯一的电梯，再看评分和已等待的时间。\n"
    "自带的模型是用地铁电梯的数据训练的，请用本楼的故障记录重新训练。",
)
FAILURE = Phrase(
    "Something is wrong: the trapped passenger should head the queue.",
    "出现问题：困人故障应当排在第一位。",
)
_DOOR = Phrase("door will not close", "门关不上")


class Fault(NamedTuple):
    unit: str
    hours_ago: float
    symptom: Phrase
    repair_h: float | None = None


FAULTS = (
    Fault("A1", 300, _DOOR, repair_h=26),
    Fault("A1", 100, _DOOR, repair_h=31),
    Fault("B2", 2, Phrase("car light out", "轿厢灯不亮")),
    Fault("A1", 1.5, _DOOR),
    Fault("C1", 1, Phrase("stops short of the floor", "平层不准")),
    Fault("B1", 0, Phrase("passenger trapped", "电梯困人")),
)


def play(language: Language, speed: float) -> int:
    """The status is 1 unless the trapped passenger ends up first."""
    print(SIMULATED.text(language), flush=True)
    sensor = {"name": "lifts", "models": ["lift-priority"], "importance": {"C1": 1}}
    now = datetime.now().replace(second=0, microsecond=0)
    with Stage(sensor, language) as stage:
        for count, fault in enumerate(FAULTS, 1):
            reported = now - timedelta(hours=fault.hours_ago)
            line = f"{fault.unit},{reported.isoformat()},{fault.symptom.text(language)},"
            _send(stage, line)
            stage.wait_for_alerts(count)
            if fault.repair_h is not None:
                _send(stage, line + (reported + timedelta(hours=fault.repair_h)).isoformat())
                stage.say(RESTORED)
            stage.listen_until(time.monotonic() + _PAUSE_S / speed)
        stage.finish()
    queue = stage.latest["queue"]["faults"]
    stage.say(QUEUE)
    for place, entry in enumerate(queue, 1):
        print(printable(f"  {place}. {entry['unit']}: {entry['symptom']}"))
    if queue[0]["unit"] != FAULTS[-1].unit:
        print(FAILURE.text(language), file=sys.stderr)
        return 1
    stage.say(CLOSING)
    return 0


def _send(stage: Stage, line: str) -> None:
    stage.say(SENT, line=line)
    stage.send(f"{line}\n".encode())
