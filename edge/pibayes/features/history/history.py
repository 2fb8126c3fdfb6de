"""Lists closed alerts, and erases a wearer's. Neither is offered over MQTT."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pibayes.alerts.alert import Closing
from pibayes.alerts.tiles import FELL_SHOWS_FOR
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, text_field
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services
from pibayes.service.store.rows import MAX_NUMBER

PAGE_ALERTS = 50


class History(Feature):
    def __init__(
        self,
        services: Services,
        forget_cases: Callable[[str, list[str]], int],
        on_erased: Callable[[Sequence[Closing]], None],
    ) -> None:
        """`on_erased` is given the closings that subscribers are still owed."""
        self._alerts, self._database = services.alerts, services.database
        self._clock = services.loop.clock
        self._forget_cases, self._on_erased = forget_cases, on_erased

    def commands(self) -> Mapping[str, Command]:
        return {
            "history": self._page,
            "page_falls": self._recent_falls,
            "forget_wearer": self._forget_wearer,
        }

    def _recent_falls(self, _: Request) -> dict[str, Any]:
        rows = self._alerts.store.closed_falls(self._clock.now() - FELL_SHOWS_FOR)
        return {"alerts": [_entry(*row) for row in rows]}

    def _page(self, request: Request) -> dict[str, Any]:
        before = request.get("before")
        before = str(MAX_NUMBER if before in (None, "") else before)
        if not (before.isdecimal() and len(before) <= len(str(MAX_NUMBER))):
            raise PibayesError("before must be the next that an earlier page gave")
        wearer = text_field(request, "wearer", "") or None
        rows = self._alerts.store.closed_before(int(before), wearer, PAGE_ALERTS + 1)
        alerts = [_entry(*row) for row in rows[:PAGE_ALERTS]]
        is_last = len(rows) <= PAGE_ALERTS
        return {"alerts": alerts, "next": None if is_last else alerts[-1]["sequence"]}

    def _forget_wearer(self, request: Request) -> dict[str, Any]:
        if not (wearer := text_field(request, "wearer", "")):
            raise PibayesError("name the wearer whose records are to be erased")
        if any(alert.wearer == wearer for alert in self._alerts.open):
            raise PibayesError(
                "{wearer} has an open alert, so nothing was erased. Answer it first.", wearer=wearer
            )
        store = self._alerts.store
        theirs, unsent = store.closed_of(wearer), dict(store.unfinished_ids())
        alert_ids = [alert.id for alert in theirs]
        cases = self._forget_cases(wearer, alert_ids)
        store.erase(alert_ids)
        owed = [
            Closing(**json.loads(str(alert.closing)))
            for alert in theirs
            if alert.broker_accepted and alert.id in unsent
        ]
        self._on_erased([each._replace(by=None) if each.by == wearer else each for each in owed])
        return {"alerts": len(theirs), "cases": cases, "kept_in": self._database.scrub()}


def _entry(payload: str, closing: str, outcome: str | None) -> dict[str, Any]:
    alert: dict[str, Any] = {"wearer": None, "state": None} | json.loads(payload)
    return alert | {"closing": json.loads(closing), "outcome": outcome and json.loads(outcome)}
