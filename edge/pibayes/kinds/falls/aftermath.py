"""After a fall's alert: is the wearer still down, or up and walking?"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pibayes.base.kind import Row, Update
from pibayes.base.messages import Message
from pibayes.kinds.falls.posture import Walk
from pibayes.kinds.falls.seconds import WALK_S, Second, Vector, apart_deg

STILL_DOWN, UP_AGAIN = "still_down", "up_again"
STATES = {
    STILL_DOWN: Message("They were not seen to walk in the next 30 s."),
    UP_AGAIN: Message("They were walking again within a minute."),
}

SAME_FALL_S = 10.0
"""Another impact this soon raises no alert of its own, so until then nobody is called up."""
STILL_DOWN_AFTER_S = 30
"""Of signal that was really heard."""
LONG_HOLE_S = 10.0
"""Time enough to get up unseen: the count starts again."""

COUNT_IF_UPRIGHT, COUNT_IF_UNSURE = 3, 7
"""Of a Walk: 6 s of walking in the posture that was up before the fall, or 10 s in another."""
UPRIGHT_DEG = 30.0
LEVEL_DEG = (60.0, 120.0)
"""So far from upright, the trunk is level: that is crawling, however like a walk."""
RISEN_DEG = (35.0, 145.0)
"""From the posture on the floor. Less is still lying, and more has only rolled over."""
NEVER_DOWN_DEG = 15.0

MAX_WATCHED = 16
_KEPT_SECONDS = 15
_FALLING_S, _LANDING_S = 2.0, 1.0


class Seen(NamedTuple):
    clock: int
    """How often the sensor's clock had started again, as in a row's key."""
    second: Second
    upright: Vector | None


class Aftermath:
    """Follows each alert until its wearer walks. An alert comes some seconds after its fall."""

    def __init__(self) -> None:
        self._seen: list[Seen] = []
        self._followed_count = 0
        self._falls: list[_Fall] = []
        self._told: list[_Fall] = []

    def hear(self, clock: int, seconds: Iterable[tuple[Second, Vector | None]]) -> None:
        self._seen += (Seen(clock, *second) for second in seconds)

    def forget_old(self) -> None:
        """Call when every row so far has had its chance to raise an alert."""
        if (surplus := len(self._seen) - _KEPT_SECONDS) > 0:
            del self._seen[:surplus]
            self._followed_count = max(self._followed_count - surplus, 0)

    def follow_told(self, clock: int, row: Row) -> None:
        self._told.append(_Fall(clock, row))

    def follow(self, alerts: Sequence[Row]) -> list[Update]:
        if not alerts and self._followed_count == len(self._seen):
            return []
        fresh, self._followed_count = self._seen[self._followed_count :], len(self._seen)
        updates = [update for fall in self._falls for update in fall.follow(fresh)]
        begun = [*self._told, *(_Fall(int(row.key or 0), row) for row in alerts)]
        updates += [update for fall in begun for update in fall.follow(self._seen)]
        self._falls, self._told = self._falls + begun, []
        self._falls = [fall for fall in self._falls if fall.state != UP_AGAIN][-MAX_WATCHED:]
        return updates


class _Fall:
    def __init__(self, clock: int, row: Row) -> None:
        self.state: str | None = None
        self._key, self._t = row.key, row.t or 0.0
        self._clock = clock
        self._upright: Vector | None = None
        self._before: Vector | None = None
        self._landed: Vector | None = None
        self._has_left_upright = False
        self._last = (self._clock, self._t)
        self._heard_s = 0
        self._walk = Walk()
        self._has_walked = False

    def follow(self, seen: Iterable[Seen]) -> list[Update]:
        updates = []
        for clock, second, upright in seen:
            if (clock, second.start_t) < (self._clock, self._t):
                if clock == self._clock and second.start_t + _FALLING_S < self._t:
                    self._before, self._upright = second.posture, upright
                continue
            since_s = second.start_t - self._t if clock == self._clock else math.inf
            self._count(clock, second)
            if (state := self._judge(second, since_s)) and state != self.state:
                self.state = state
                updates.append(Update(self._key, self._t, state, since_s + 1))
            if state == UP_AGAIN:
                break
        return updates

    def _count(self, clock: int, second: Second) -> None:
        last_clock, last_t = self._last
        if clock != last_clock or second.start_t - last_t > LONG_HOLE_S:
            self._heard_s = 0
        self._heard_s += 1
        self._last = clock, second.start_t

    def _judge(self, second: Second, since_s: float) -> str | None:
        if since_s < _LANDING_S:
            return None
        self._landed = self._landed or second.posture
        if not self._upright or apart_deg(self._upright, second.posture) > NEVER_DOWN_DEG:
            self._has_left_upright = True
        if since_s >= WALK_S - 1:
            self._walk.take(second)
        if second.walk and self._is_on_foot(self._landed):
            self._has_walked = True
        elif apart_deg(self._walk.posture, second.posture) > UPRIGHT_DEG:
            self._has_walked = False
        if self._has_walked:
            return UP_AGAIN if since_s >= SAME_FALL_S else None
        # Whoever has stayed bolt upright, or seems to be setting off, is not known to be down.
        is_setting_off = second.walk and self._walk.count < COUNT_IF_UPRIGHT
        is_down = self._has_left_upright and not is_setting_off
        return STILL_DOWN if is_down and self._heard_s >= STILL_DOWN_AFTER_S else None

    def _is_on_foot(self, landed: Vector) -> bool:
        """The fall may have shifted the sensor, and with no posture learnt it began in any."""
        posture, count = self._walk.posture, self._walk.count
        if (up := self._upright or self._before) and apart_deg(up, posture) < UPRIGHT_DEG:
            return count >= COUNT_IF_UPRIGHT
        if self._upright and LEVEL_DEG[0] < apart_deg(self._upright, posture) < LEVEL_DEG[1]:
            return False
        return count >= COUNT_IF_UNSURE and RISEN_DEG[0] < apart_deg(landed, posture) < RISEN_DEG[1]
