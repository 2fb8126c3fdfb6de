"""The hours in which routine notices wake nobody."""

from datetime import datetime, tzinfo
from typing import NamedTuple

from pibayes.service.config.sensor import Period

QUIET_HOURS = Period(22 * 60, 7 * 60)


class Night(NamedTuple):
    hours: Period | None
    zone: tzinfo | None
    """None stands for this machine's."""

    def covers(self, moment: datetime) -> bool:
        local = moment.astimezone(self.zone)
        return bool(self.hours and self.hours.minutes_left(local.hour * 60 + local.minute))
