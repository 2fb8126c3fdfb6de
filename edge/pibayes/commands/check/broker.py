"""The broker: login, a test alert sent without the service, and probes that wake nobody.

Whether one of the device's own topics may be written shows only by writing to it, which its
subscribers would hear. So they are left untried, but for the test alert that was asked for.
"""

import os
from collections.abc import Collection, Iterator

from pibayes.alerts.policy import Policy
from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.commands.check.verdict import Verdict, fix, note, ok, untried
from pibayes.commands.short_connection import ShortConnection
from pibayes.outlets.home_assistant import COMPONENTS, discovery_topic
from pibayes.service.audience import NO_SUBSCRIBERS
from pibayes.service.clock import Clock
from pibayes.service.config import Config
from pibayes.service.mqtt_client import topic
from pibayes.service.requests import TRIAL
from pibayes.service.role_probe import role_probe_topic
from pibayes.sources.topic_rights import ANSWER_WITHIN_S, UNPROVEN, probe_topic, proof_file

LOGGED_IN = Message("Logged in to the MQTT broker at {address}.")
MAY_NOT_PUBLISH = Message(
    "The broker does not let this device publish to {topics}. Allow that in its access rules."
)
NO_DISCOVERY = Message(
    "The broker refuses the topics for Home Assistant: {topics}. Allow them in its access "
    "rules, or set home_assistant = false."
)
OTHER_TOPICS_UNTRIED = Message(
    "Whether this device may publish its status and its other messages shows only with the "
    "service running. Check again then."
)
OWN_TOPIC_UNTRIED = Message(
    "Whether this device may read {topic} shows only with the service running. Check again then."
)
OLD_ROLE = Message(
    "This device's role on the broker seems too old to allow {topic}. Alerts and phones still "
    "work. On the broker's machine, in this release's folder, run: "
    "sudo deploy/mosquitto/manage.py upgrade && sudo systemctl reload mosquitto"
)
TEST_SENT = Message("Test alert {id} went to the broker. See that it reaches each subscriber.")
TEST_UNHEARD = Message(
    "The test alert reached nobody: the broker has no subscriber to it. Start pibayes watch. "
    "Home Assistant shows alerts only while the service runs."
)
TEST_UNCONFIRMED = Message(
    "Test alert {id} was sent, but MQTT 3.1.1 does not say whether the broker accepted it. "
    "See that it reaches each subscriber."
)
ALERTS_UNTRIED = Message(
    "Whether this device may publish alerts, and whether anyone receives them, was not tried. "
    "Use --test-alert."
)


def check_broker(
    config: Config, heard: Collection[str], *, send_test_alert: bool
) -> Iterator[Verdict]:
    """`heard` names the sensors from which something has just come."""
    try:
        with ShortConnection(config.mqtt, "check") as broker:
            yield ok(LOGGED_IN, address=config.mqtt.address)
            yield _send_test_alert(broker, config) if send_test_alert else untried(ALERTS_UNTRIED)
            yield untried(OTHER_TOPICS_UNTRIED)
            yield from _check_discovery(broker, config)
            yield from _check_sensor_topics(broker, config, heard)
            if not broker.first_message(
                role_probe_topic(config.device), ANSWER_WITHIN_S, send="probe"
            ):
                yield note(OLD_ROLE, topic=topic(config.device, "update"))
    except PibayesError as error:
        yield fix(error.message)


def _send_test_alert(broker: ShortConnection, config: Config) -> Verdict:
    """With no service to hear an acknowledgement, it is not kept open in the real store."""
    policy = Policy(config.device, config.language, config.timezone)
    alert = policy.open(TRIAL, None, Clock().moment())[0].alert
    answer = broker.publish(name := topic(config.device, "alert"), alert.to_json())
    if config.mqtt.protocol != "5":
        return untried(TEST_UNCONFIRMED, id=alert.id)
    if answer.is_failure:
        return fix(MAY_NOT_PUBLISH, topics=name)
    if answer.value == NO_SUBSCRIBERS:
        return (note if "buzzer" in config.gpio else fix)(TEST_UNHEARD)
    return ok(TEST_SENT, id=alert.id)


def _check_discovery(broker: ShortConnection, config: Config) -> Iterator[Verdict]:
    """An empty entry beside the real ones asks Home Assistant to remove what it never had."""
    names = [discovery_topic(config.device, name) for name in COMPONENTS]
    probe = f"{names[0].rsplit('/', 2)[0]}/check/config"
    if config.home_assistant and config.mqtt.protocol == "5" and broker.publish(probe).is_failure:
        yield fix(NO_DISCOVERY, topics=", ".join(names))


def _check_sensor_topics(
    broker: ShortConnection, config: Config, heard: Collection[str]
) -> Iterator[Verdict]:
    own = topic(config.device, "")
    unproven = [
        name
        for sensor in config.sensors
        if sensor.name not in heard
        if (name := sensor.topic) and not os.path.exists(proof_file(config, name))  # noqa: PTH110
    ]
    if unproven and not broker.first_message(probe_topic(config), ANSWER_WITHIN_S, send="probe"):
        for name in unproven:
            if name.startswith(own):
                yield untried(OWN_TOPIC_UNTRIED, topic=name)
            else:
                yield fix(UNPROVEN, topic=name, own=own)
