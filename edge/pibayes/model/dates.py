"""The rules that turn a date into what matters about it. The trainer uses the same."""

import re
from bisect import bisect_left
from datetime import date
from typing import NamedTuple

from pibayes.base.messages import Message

_MOMENT = re.compile(
    r"([0-9]{4})[-/]([0-9]{1,2})[-/]([0-9]{1,2})"
    r"(?:[t ]([01]?[0-9]|2[0-3]):([0-5][0-9])(?::[0-5][0-9](?:\.[0-9]+)?)?"
    r" ?(?:z|[+-][0-9]{2}:?[0-9]{2})?)?"
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MEALS = {7: "breakfast", 8: "breakfast", 11: "lunch", 12: "lunch", 17: "dinner", 18: "dinner"}


class Part(NamedTuple):
    type: str
    title: Message


PARTS = {
    "weekday": Part("category", Message("day of the week")),
    "working_day": Part("category", Message("working day", context="yes or no")),
    "hour": Part("number", Message("hour of the day")),
    "mealtime": Part("category", Message("mealtime")),
    "days_to_holiday": Part("number", Message("days to the next holiday")),
}
VALUE_TITLES = {
    "monday": Message("Monday"),
    "tuesday": Message("Tuesday"),
    "wednesday": Message("Wednesday"),
    "thursday": Message("Thursday"),
    "friday": Message("Friday"),
    "saturday": Message("Saturday"),
    "sunday": Message("Sunday"),
    "yes": Message("yes"),
    "no": Message("no"),
    "breakfast": Message("breakfast"),
    "lunch": Message("lunch"),
    "dinner": Message("dinner"),
}


class Moment(NamedTuple):
    """The time on the wall, as it was written."""

    day: date
    hour: int | None


def read_moment(folded: str) -> Moment | None:
    """ISO 8601, year first. Any other order would be a guess."""
    match = _MOMENT.fullmatch(folded)
    if match is None:
        return None
    try:
        day = date(int(match[1]), int(match[2]), int(match[3]))
    except ValueError:
        return None
    return Moment(day, None if match[4] is None else int(match[4]))


class Calendar(NamedTuple):
    holidays: list[date]
    """Sorted."""
    workdays: frozenset[date]
    """Weekend days that are worked, as around Chinese public holidays."""

    def part(self, name: str, moment: Moment) -> str | float | None:
        day, hour = moment
        if name == "weekday":
            return WEEKDAYS[day.weekday()]
        if name == "hour":
            return None if hour is None else float(hour)
        if name == "mealtime":
            return None if hour is None else _MEALS.get(hour, "no")
        place = bisect_left(self.holidays, day)
        days_left = (self.holidays[place] - day).days if place < len(self.holidays) else None
        if name == "days_to_holiday":
            return None if days_left is None else float(days_left)
        is_worked = day in self.workdays or (day.weekday() < 5 and days_left != 0)
        return "yes" if is_worked else "no"
