"""What the page asks of the service. Each answer is bounded, since it is made on the loop."""

from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any, Protocol

from pibayes.alerts.alert import iso_time
from pibayes.alerts.emergency import emergency_views
from pibayes.alerts.tiles import after_falls, lift_tiles, wearer_tiles
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, start_field
from pibayes.sensors.plan import SensorPlan
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services

MAX_ALERTS = 50


class WalkTestView(Protocol):
    def state(self) -> dict[str, Any]: ...

    def begin_for_visitor(self, request: Request) -> dict[str, Any]: ...


class PageViews(Feature):
    def __init__(
        self,
        services: Services,
        commands: Mapping[str, Command],
        list_drift: Callable[[], list[dict[str, Any]]],
        plans: Callable[[], Sequence[SensorPlan]],
        walk_test: Callable[[], WalkTestView | None],
    ) -> None:
        self._config, self._alerts = services.config, services.alerts
        self._clock, self._broker = services.loop.clock, services.broker
        self._commands, self._list_drift, self._walk_test = commands, list_drift, walk_test
        self._plans = plans

    def commands(self) -> Mapping[str, Command]:
        return {
            "page_state": self._state,
            "page_overview": self._overview,
            "page_visit_start": self._start_visit,
        }

    def _state(self, _: Request) -> dict[str, Any]:
        urgent = list(takewhile(lambda each: each.severity == "urgent", self._alerts.open))
        return {
            "device": self._config.device,
            "language": self._config.language,
            "place": self._place(),
            **emergency_views([vars(alert) for alert in urgent], self._config.language),
            "visit": (walk_test := self._walk_test()) and walk_test.state(),
            "has_lifts": "queue" in self._commands,
        }

    def _place(self) -> str | None:
        """The walk test's, or else the first that is no wearer's: it stands above every alert."""
        plans = self._plans()
        tests = [plan for plan in plans if any(p.kind.scores_visits for p in plan.pipelines)]
        unworn = [plan for plan in plans if not plan.config.wearer]
        return next(filter(None, (plan.config.place for plan in (*tests, *unworn))), None)

    def _overview(self, request: Request) -> dict[str, Any]:
        device, health = self._config.device, self._commands["health"]({})
        queue = None
        if "queue" in self._commands:
            queue = self._commands["queue"](request) | self._commands["lift_names"]({})
        start = start_field(request, "alerts_from")
        alerts = [vars(alert) for alert in self._alerts.open]
        wearers = wearer_tiles(device, health, alerts, is_heard=True)
        return {
            "time": iso_time(self._clock.now()),
            "alerts": [
                each | {"going_by": None, "tiers_told": 0}
                for each in alerts[start : start + MAX_ALERTS]
            ],
            "alert_count": len(alerts),
            "health": health,
            "reviews": self._commands["reviews"](request),
            "queue": queue,
            "staff": list(self._config.kiosk.staff if self._config.kiosk else ()),
            "broker": "connected" if self._broker.is_connected else "lost",
            "devices": [
                {"name": device, "status": health["state"]}
                | {key: health[key] for key in ("problems", "translations")}
            ],
            "wearers": after_falls(
                wearers, self._commands["page_falls"]({})["alerts"], self._clock.now()
            ),
            "lifts": lift_tiles(device, queue, is_heard=True, health=health),
            "has_record": False,
            "drift": self._list_drift(),
        }

    def _start_visit(self, request: Request) -> dict[str, Any]:
        if (walk_test := self._walk_test()) is None:
            raise PibayesError('this device has no walk test. Add "fall-risk" to a sensor.')
        return walk_test.begin_for_visitor(request)
