"""The `lifts` demo: a simulated building's faults, in front of the shipped priority model."""

import sys
import time
from datetime import datetime, timedelta
from typing import NamedTuple

from pibayes.alerts.lines import printable
from pibayes.base.messages import Language, Message
from pibayes.commands.demo.service import DemoService

_PAUSE_S = 2.0

SIMULATED = Message("pibayes demo. The building and its faults are simulated; all else is real.")
SENT = Message("\nThe gateway sends: {line}")
RESTORED = Message("  Repaired, so its alert closes.")
QUEUE = Message("Where to send the technician, from the queue topic:")
CLOSING = Message(
    "\nSafety comes first, then the only lift of block C, then the score and the time waited.\n"
    "The shipped model learned from a metro's lifts: train one on your own building's log."
)
FAILURE = Message("Something is wrong: the trapped passenger should head the queue.")
_DOOR = Message("door will not close")


class Fault(NamedTuple):
    unit: str
    hours_ago: float
    symptom: Message
    repair_h: float | None = None


FAULTS = (
    Fault("A1", 300, _DOOR, repair_h=26),
    Fault("A1", 100, _DOOR, repair_h=31),
    Fault("B2", 2, Message("car light out")),
    Fault("A1", 1.5, _DOOR),
    Fault("C1", 1, Message("stops short of the floor")),
    Fault("B1", 0, Message("passenger trapped")),
)


def play(language: Language, speed: float) -> int:
    """The status is 1 unless the trapped passenger ends up first."""
    print(SIMULATED.say(language), flush=True)
    sensor = {"name": "lifts", "models": ["lift-priority"], "only_lifts": ["C1"]}
    now = datetime.now().replace(second=0, microsecond=0)
    with DemoService(sensor, language) as service:
        for count, fault in enumerate(FAULTS, 1):
            reported = now - timedelta(hours=fault.hours_ago)
            line = f"{fault.unit},{reported.isoformat()},{fault.symptom.say(language)},"
            _send(service, line)
            service.wait_for_alerts(count)
            if fault.repair_h is not None:
                _send(service, line + (reported + timedelta(hours=fault.repair_h)).isoformat())
                service.say(RESTORED)
            service.listen_until(time.monotonic() + _PAUSE_S / speed)
        service.finish()
    queue = service.latest["queue"]["faults"]
    service.say(QUEUE)
    for place, entry in enumerate(queue, 1):
        print(printable(f"  {place}. {entry['unit']}: {entry['symptom']}"))
    if queue[0]["unit"] != FAULTS[-1].unit:
        print(FAILURE.say(language), file=sys.stderr)
        return 1
    service.say(CLOSING)
    return 0


def _send(service: DemoService, line: str) -> None:
    service.say(SENT, line=line)
    service.send(f"{line}\n".encode())
