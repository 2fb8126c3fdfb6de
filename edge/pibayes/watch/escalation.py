"""How long an alert has waited, across restarts, and so which tiers are due."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pibayes.service.clock import Clock
from pibayes.watch.phones import Destination
from pibayes.watch.store import WatchStore

KEEP_TIME_EVERY_S = 5.0
UP_AGAIN_FACTOR = 2
MAX_SURE_AGE_S = 86_400.0
MAX_DOUBTED_AGE_S = 3_600.0


class Tier(NamedTuple):
    after_s: float
    destinations: Sequence[Destination]


class WatchTime:
    """Seconds that run on across restarts, and that no setting of the clock turns back.

    The wall clock is asked only for how long the watcher was off.
    """

    def __init__(self, clock: Clock, store: WatchStore) -> None:
        self._clock = clock
        self._store = store
        wall_s = clock.now().timestamp()
        self._kept_s, kept_wall_s = store.read("time").get("latest", (0.0, wall_s))
        self._offset_s: float = self._kept_s + max(0.0, wall_s - kept_wall_s) - clock.monotonic_s()

    def now_s(self) -> float:
        return self._clock.monotonic_s() + self._offset_s

    def stamp_s(self) -> float:
        """Now, for a time that will be stored."""
        self._kept_s = now_s = self.now_s()
        self._store.keep("time", "latest", (now_s, self._clock.now().timestamp()))
        return now_s

    def keep(self) -> None:
        """Call while anything waits, so that a clock set back loses only the time spent off."""
        if self.now_s() - self._kept_s >= KEEP_TIME_EVERY_S:
            self.stamp_s()


def age_when_heard_s(fields: Mapping[str, Any], clock: Clock, *, is_retained: bool) -> float:
    """An alert may be heard late. But two clocks that disagree must not wake every tier."""
    try:
        age_s = (clock.now() - datetime.fromisoformat(fields["time"])).total_seconds()
    except (KeyError, TypeError, ValueError):
        return 0.0
    is_dated = fields.get("clock_synchronised") is True
    if is_dated and clock.is_synchronised():
        limit_s = MAX_SURE_AGE_S
    else:
        limit_s = MAX_DOUBTED_AGE_S if is_dated or is_retained else 0.0
    return age_s if 0 <= age_s <= limit_s else 0.0


def count_due(tiers: Sequence[Tier], waited_s: float, state: str | None) -> int:
    factor = UP_AGAIN_FACTOR if state == "up_again" else 1
    return sum(waited_s >= factor * tier.after_s for tier in tiers)


def first_tiers(
    destinations: Sequence[Destination], tiers: Sequence[Tier]
) -> dict[Destination, int]:
    """Each URL once, with the first tier that names it. Those told at once are tier 0."""
    by_key: dict[str, tuple[Destination, int]] = {}
    for number, group in enumerate([destinations, *(tier.destinations for tier in tiers)]):
        for destination in group:
            by_key.setdefault(destination.key, (destination, number))
    return dict(by_key.values())
