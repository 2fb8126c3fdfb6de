"""What people ask of the policy, through MQTT or the command line."""

from typing import Any

from pibayes.alerts.alert import Event
from pibayes.alerts.policy import Policy
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, read_request, text_field
from pibayes.base.messages import Language, Message
from pibayes.outlets.mqtt import MqttOutlet
from pibayes.service.broker import Broker
from pibayes.service.control import Control

TEST = Message("TEST ONLY, nothing has happened")
TEST_REASON = Message("Someone ran pibayes check")


def accept_requests(
    policy: Policy, outlet: MqttOutlet, broker: Broker, control: Control, language: Language
) -> None:
    def acknowledge(request: Request, default_by: str | None = None) -> bool:
        alert_id, by = text_field(request, "id"), text_field(request, "by", default_by)
        return policy.acknowledge(alert_id, by) or outlet.acknowledge_lost(alert_id, by)

    def acknowledge_locally(request: Request) -> dict[str, Any]:
        if not acknowledge(request):
            raise PibayesError(
                f"no alert with the id {request['id']!r} is open. Give no id to list them."
            )
        return {}

    broker.subscribe(broker.topic("ack"), lambda data: acknowledge(read_request(data), "MQTT"))
    control.commands.update(
        ack=acknowledge_locally,
        open=lambda _: {
            "alerts": [*outlet.open_list.lost_alerts(), *map(vars, policy.open_alerts())]
        },
        test=lambda _: {"id": policy.raise_alert(trial_event(language)).id},
    )


def trial_event(language: Language) -> Event:
    return Event("test", "high", TEST.say(language), reasons=[TEST_REASON.say(language)])
