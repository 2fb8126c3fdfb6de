"""The times in a lift's fault events."""

from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from pibayes.base.errors import PibayesError

_YEARS = range(1971, 3000)
LOCAL = "local"
"""The name for the zone of whichever machine runs the model."""


class _MachineZone(tzinfo):
    """Unlike the fixed offset that `astimezone()` gives, this follows summer time."""

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        if moment is None:
            return None
        wall = moment.replace(tzinfo=None, microsecond=0)
        return timedelta(seconds=wall.replace(tzinfo=UTC).timestamp() - wall.timestamp())

    def fromutc(self, moment: datetime) -> datetime:
        return datetime.fromtimestamp(moment.replace(tzinfo=UTC).timestamp()).replace(tzinfo=self)

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> str:
        return LOCAL


def read_zone(name: Any) -> tzinfo:
    if name in (None, "UTC"):
        return UTC
    if name == LOCAL:
        return _MachineZone()
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError) as error:
        raise PibayesError(
            '{name!r} is not a time zone such as "Asia/Shanghai" '
            "(on Windows, zones need: pip install tzdata)",
            name=name,
        ) from error


def read_time(text: str | None, zone: tzinfo) -> datetime | None:
    """ISO 8601 as local time, or None.

    A time with no offset, or with one of its own, already shows the clock on the wall. Only UTC
    says nothing of where the lift is, and is moved to `zone`.
    """
    try:
        moment = datetime.fromisoformat((text or "").strip().upper())
    except ValueError:
        return None
    if moment.year not in _YEARS:
        return None
    offset = moment.utcoffset()
    # No zone is 9:10 behind UTC, so 08:30-09:10 is a range of local times.
    if offset is None or offset % timedelta(minutes=15) or offset < timedelta(hours=-12):
        return moment.replace(tzinfo=zone)
    return moment if moment.utcoffset() else moment.astimezone(zone)
