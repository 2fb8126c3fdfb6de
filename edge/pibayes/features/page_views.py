"""What the page asks of the service. Each answer is bounded, since it is made on the loop."""

from collections.abc import Mapping, Sequence
from itertools import islice, takewhile
from typing import Any

from pibayes.alerts.alert import iso_time
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, text_field
from pibayes.features.drift_monitor.summary import DriftSummary
from pibayes.features.walk_test.visit import VISIT_OVER
from pibayes.sensors.plan import SensorPlan
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services

MAX_ALERTS = 50
_EMERGENCY_FIELDS = ("id", "label", "message", "place")


class PageViews(Feature):
    def __init__(
        self, plans: Sequence[SensorPlan], services: Services, commands: Mapping[str, Command]
    ) -> None:
        self._config, self._alerts, self._clock = (
            services.config,
            services.alerts,
            services.loop.clock,
        )
        self._commands = commands
        self._drift = DriftSummary(plans, services)
        walkers = [p.config for p in plans for each in p.pipelines if each.model.kind == "walks"]
        places = (sensor.place for sensor in (*walkers, *self._config.sensors))
        self._place = next(filter(None, places), None)

    def commands(self) -> Mapping[str, Command]:
        return {
            "page_state": self._state,
            "page_overview": self._overview,
            "page_visit_start": self._start_visit,
        }

    def _state(self, _: Request) -> dict[str, Any]:
        urgent = list(takewhile(lambda each: each.severity == "urgent", self._alerts.open))
        emergency = None
        if urgent:
            emergency = {key: getattr(urgent[0], key) for key in _EMERGENCY_FIELDS}
            # The button acknowledges the oldest, so that one must be on the screen too.
            emergency.update(count=len(urgent), oldest_message=urgent[-1].message)
        return {
            "device": self._config.device,
            "language": self._config.language,
            "place": self._place,
            "emergency": emergency,
            "visit": self._if_present("visit_state"),
            "has_lifts": "queue" in self._commands,
        }

    def _overview(self, _: Request) -> dict[str, Any]:
        return {
            "time": iso_time(self._clock.now()),
            "alerts": [vars(alert) for alert in islice(self._alerts.open, MAX_ALERTS)],
            "alert_count": len(self._alerts.open),
            "health": self._commands["health"]({}),
            "reviews": self._commands["reviews"]({}),
            "queue": self._if_present("queue"),
            "drift": self._drift.listing(),
        }

    def _start_visit(self, request: Request) -> dict[str, Any]:
        """Continuing a visit shows its results, so it must be the one on the screen."""
        shown = self._if_present("visit_state")
        if shown is None:
            raise PibayesError('this device has no walk test. Add "fall-risk" to a sensor.')
        if text_field(request, "visit", "") not in ("", shown.get("visit")):
            raise PibayesError(VISIT_OVER)
        return self._commands["visit_start"](request)

    def _if_present(self, command: str) -> dict[str, Any] | None:
        return self._commands[command]({}) if command in self._commands else None
