"""What people ask of the policy, through MQTT or the command line."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from pibayes.alerts.alert import Event
from pibayes.alerts.lines import too_late
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, read_request, text_field
from pibayes.base.messages import Message
from pibayes.service.broker import Handler
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services

TEST = Message("TEST ONLY, nothing has happened")
TEST_REASON = Message("Someone ran pibayes check")
TRIAL = Event("test", "high", TEST, reasons=[TEST_REASON])


class AlertRequests(Feature):
    def __init__(
        self,
        services: Services,
        lost_alerts: Callable[[], list[dict[str, Any]]],
        acknowledge_lost: Callable[[str, str], bool],
    ) -> None:
        """A lost alert was open before the database lost its record."""
        self._lost_alerts = lost_alerts
        self._alerts = services.alerts
        self._ack_topic = services.broker.topic("ack")
        self._acknowledge_lost = acknowledge_lost

    def commands(self) -> Mapping[str, Command]:
        return {
            "ack": self._acknowledge_locally,
            "open": lambda _: {"alerts": [*self._lost_alerts(), *map(vars, self._alerts.open)]},
            "test": lambda _: {"id": self._alerts.raise_alert(TRIAL).id},
        }

    def topics(self) -> Mapping[str, Handler]:
        return {self._ack_topic: lambda data: self._acknowledge(read_request(data), "MQTT")}

    def _acknowledge(self, request: Request, default_by: str | None = None) -> bool:
        alert_id, by = text_field(request, "id"), text_field(request, "by", default_by)
        return self._alerts.acknowledge(alert_id, by) or self._acknowledge_lost(alert_id, by)

    def _acknowledge_locally(self, request: Request) -> dict[str, Any]:
        if not self._acknowledge(request):
            stored = self._alerts.store.find(text_field(request, "id"))
            if stored and stored.closing:
                raise too_late(json.loads(stored.closing))
            raise PibayesError("There is no alert to acknowledge. It may have been deleted.")
        return {}
