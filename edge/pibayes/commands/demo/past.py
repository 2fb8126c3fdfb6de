"""A simulated week before the demo, so that History and the month's record have something in."""

from collections.abc import Mapping
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from pibayes.alerts.alert import Event
from pibayes.alerts.policy import Policy
from pibayes.base.messages import Language, Message
from pibayes.commands.demo.residents import ESCALATE_AFTER_S, FLOORS, STAFF, Resident
from pibayes.service.clock import Clock
from pibayes.service.health import Health
from pibayes.service.store.alerts import AlertStore
from pibayes.service.store.database import Database
from pibayes.service.store.files import claim_state_dir
from pibayes.watch.record.journal import Journal
from pibayes.watch.record.month import SIMULATED_FILE_NAME

_PAST_S = 7 * 86_400
_REPORT_EVERY_S = 40

HEADLINE = Message("Simulated history: someone may have fallen")
NOTE = Message("Simulated history")


class Fall(NamedTuple):
    hours_ago: float
    room: int
    state: str
    answered_after_s: int
    verdict: str | None


FALLS = (
    Fall(155, 103, "still_down", 38, "right"),
    Fall(131, 205, "up_again", 24, "wrong"),
    Fall(102, 201, "still_down", 170, "right"),
    Fall(77, 205, "up_again", 41, "wrong"),
    Fall(52, 103, "up_again", 33, "right"),
    Fall(27, 102, "still_down", 95, "right"),
    Fall(4, 104, "up_again", 29, "wrong"),
    Fall(0.5, 203, "up_again", 36, None),
)
SILENT_HOURS_AGO = {105: (1, 3), 204: (60, 69)}
AWAY_HOURS_AGO = {206: (0, 5), 101: (80, 128)}


class _PastClock(Clock):
    def __init__(self) -> None:
        super().__init__()
        self._end = datetime.now(UTC)
        self._ago_s = float(_PAST_S)

    def go_to(self, ago_s: float) -> None:
        self._ago_s = ago_s

    def monotonic_s(self) -> float:
        return _PAST_S - self._ago_s

    def now(self) -> datetime:
        return self._end - timedelta(seconds=self._ago_s)

    def is_synchronised(self) -> bool:
        return True


def write_past(
    folder: Path, watch_dir: Path, residents: Mapping[int, Resident], language: Language
) -> None:
    """Each device keeps its alerts too, in `folder/DEVICE`, so that staff can still mark them."""
    (watch_dir / SIMULATED_FILE_NAME).touch(mode=0o600)
    clock = _PastClock()
    with closing(Journal(watch_dir, clock)) as journal:
        for ago_s in range(_PAST_S, -1, -_REPORT_EVERY_S):
            clock.go_to(ago_s)
            journal.tick(is_listening=True)
            for device, rooms in FLOORS.items():
                sensors = {
                    residents[room].sensor: _sensor_health(residents[room], room, ago_s / 3600)
                    for room in rooms
                }
                journal.heard_health(device, {"state": "ok", "sensors": sensors})
        for device, rooms in FLOORS.items():
            policy, state_dir = Policy(device, language, None), folder / device
            with claim_state_dir(state_dir), closing(Database(state_dir, Health(language))) as file:
                for fall in (fall for fall in FALLS if fall.room in rooms):
                    resident = residents[fall.room]
                    _write_fall(fall, resident, policy, AlertStore(file), journal, clock, language)


def _sensor_health(resident: Resident, room: int, hours_ago: float) -> dict[str, object]:
    def is_in(periods: Mapping[int, tuple[int, int]]) -> bool:
        return room in periods and periods[room][0] <= hours_ago < periods[room][1]

    return {
        "wearer": resident.name,
        "place": resident.place,
        "state": "failed" if is_in(SILENT_HOURS_AGO) else "ok",
        "away": is_in(AWAY_HOURS_AGO),
        "silent_s": 0,
        "heard_share": 1,
    }


def _write_fall(
    fall: Fall,
    resident: Resident,
    policy: Policy,
    store: AlertStore,
    journal: Journal,
    clock: _PastClock,
    language: Language,
) -> None:
    ago_s, by = fall.hours_ago * 3600, STAFF[fall.room % len(STAFF)].say(language)
    clock.go_to(ago_s)
    event = Event("fall", "urgent", HEADLINE, resident.sensor, resident.place, wearer=resident.name)
    (opened,) = policy.open(event, None, clock.moment())
    alert = policy.update(opened.alert.id, fall.state)[0].alert
    journal.opened(resident.device, vars(alert))
    if fall.answered_after_s > ESCALATE_AFTER_S:
        clock.go_to(ago_s - ESCALATE_AFTER_S)
        journal.escalated(alert.id, 1)
    clock.go_to(ago_s - fall.answered_after_s)
    answer = policy.acknowledge(alert.id, by, clock.now())[0].closing
    assert answer is not None
    journal.closed(answer._asdict())
    if fall.verdict:
        journal.outcome({"id": alert.id, "verdict": fall.verdict, "by": by, "time": answer.time})
        journal.noted(alert.id, NOTE.say(language), by)
    store.add(alert.id, alert.sequence, alert.to_json(), None)
    store.close(alert.id, answer.to_json())
    store.mark_accepted([alert.id], [alert.id])
