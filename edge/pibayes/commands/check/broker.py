"""The broker: login, the right to publish, and a test alert sent without the service."""

import os
import queue
import sys
import threading
from collections.abc import Iterator
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from pibayes.alerts.policy import Policy
from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.commands.check.verdict import AS_GIVEN, Verdict, fix, note, ok
from pibayes.outlets.home_assistant import COMPONENTS, discovery_topic
from pibayes.service.audience import NO_SUBSCRIBERS
from pibayes.service.clock import Clock
from pibayes.service.config import Config
from pibayes.service.mqtt_client import REFUSED, explain_failure, make_client, topic
from pibayes.service.requests import trial_event
from pibayes.sources.topic_rights import ANSWER_WITHIN_S, UNPROVEN, probe_topic, proof_file

ANSWER_TIMEOUT_S = 8.0
_FIRST_FAILURE_CODE = 0x80

LOGGED_IN = Message("Logged in to the MQTT broker at {address}.")
NO_ANSWER = Message(
    "The MQTT broker at {address} does not answer. Check host, port, tls and protocol."
)
MAY_PUBLISH = Message("The broker lets this device publish.")
MAY_NOT_PUBLISH = Message(
    "The broker does not let this device publish to {topics}. Allow that in its access rules."
)
NO_DISCOVERY = Message(
    "The broker refuses the topics for Home Assistant: {topics}. Allow them in its access "
    "rules, or set home_assistant = false."
)
RIGHTS_UNKNOWN = Message(
    "This broker, or MQTT 3.1.1, does not say whether the device may publish. "
    "Use --test-alert, and see that it arrives."
)
OWN_TOPIC_UNTRIED = Message(
    "Whether this device may read {topic} shows only with the service running. Check again then."
)
TEST_SENT = Message("Test alert {id} went to the broker. See that it reaches each subscriber.")
TEST_UNHEARD = Message(
    "The test alert reached nobody: the broker has no subscriber to it. Start pibayes watch. "
    "Home Assistant shows alerts only while the service runs."
)
AUDIENCE_UNTRIED = Message("Whether anyone receives alerts was not tried. Use --test-alert.")
TEST_FAILED = Message("The broker did not accept the test alert.")


def check_broker(config: Config, *, send_test_alert: bool) -> Iterator[Verdict]:
    try:
        # An id of its own and no will, so the service and its status are left alone.
        client = make_client(config.mqtt, f"pibayes-check-{os.urandom(4).hex()}")
    except PibayesError as error:
        yield fix(AS_GIVEN, text=error)
        return
    try:
        yield (login := log_in(client, config.mqtt.address))
        if login.mark == "ok":
            yield _send_test_alert(client, config) if send_test_alert else note(AUDIENCE_UNTRIED)
            yield from _check_sensor_topics(client, config)
            yield from _check_rights(client, config)
    finally:
        client.disconnect()


def log_in(client: Client, address: str) -> Verdict:
    verdicts: queue.SimpleQueue[Verdict] = queue.SimpleQueue()
    client.on_connect = lambda _c, _u, _f, reason, _p: verdicts.put(
        fix(REFUSED, address=address, reason=reason)
        if reason.is_failure
        else ok(LOGGED_IN, address=address)
    )
    client.on_connect_fail = lambda *_: verdicts.put(
        fix(explain_failure(sys.exc_info()[1]), address=address)
    )
    client.on_disconnect = lambda *_: verdicts.put(fix(NO_ANSWER, address=address))
    client.loop_start()
    try:
        return verdicts.get(timeout=ANSWER_TIMEOUT_S)
    except queue.Empty:
        return fix(NO_ANSWER, address=address)


def _check_sensor_topics(client: Client, config: Config) -> Iterator[Verdict]:
    own = topic(config.device, "")
    unproven = [
        name
        for sensor in config.sensors
        if (name := sensor.topic) and not os.path.exists(proof_file(config, name))  # noqa: PTH110
    ]
    if not unproven:
        return
    came_back = threading.Event()
    client.on_message = lambda *_: came_back.set()
    client.subscribe(probe_topic(config))
    client.publish(probe_topic(config), "probe")
    if not came_back.wait(ANSWER_WITHIN_S):
        for name in unproven:
            if name.startswith(own):
                yield note(OWN_TOPIC_UNTRIED, topic=name)
            else:
                yield fix(UNPROVEN, topic=name, own=own)


def _check_rights(client: Client, config: Config) -> Iterator[Verdict]:
    own = [topic(config.device, name) for name in ("alert", "open", "closed", "status", "health")]
    discovery = [topic(config.device, "shown")]
    discovery += [discovery_topic(config.device, name) for name in COMPONENTS]
    wanted = own + discovery if config.home_assistant else own
    refused = _refused_topics(client, wanted) if config.mqtt.protocol == "5" else None
    if refused is None:
        yield note(RIGHTS_UNKNOWN)
    elif not refused:
        yield ok(MAY_PUBLISH)
    else:
        for phrase, group in ((MAY_NOT_PUBLISH, own), (NO_DISCOVERY, discovery)):
            if names := [name for name in group if name in refused]:
                yield fix(phrase, topics=", ".join(names))


def _refused_topics(client: Any, topics: list[str]) -> list[str] | None:
    """Offer each an empty message at QoS 2, and never release it. None if there is no answer.

    The broker says yes or no to the offer, but Mosquitto passes a message on only at its
    release, so no subscriber wakes. paho has no public way to stop half way.
    """
    answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def keep_answer() -> MQTTErrorCode:
        # After the packet's number comes the reason code, which success may leave out.
        answers.put(bytes(client._in_packet["packet"][2:3]))
        return MQTTErrorCode.MQTT_ERR_SUCCESS

    client._handle_pubrec = keep_answer
    refused = []
    for name in topics:
        client.publish(name, qos=2)
        try:
            if int.from_bytes(answers.get(timeout=ANSWER_TIMEOUT_S)) >= _FIRST_FAILURE_CODE:
                refused.append(name)
        except queue.Empty:
            return None
    return refused


def _send_test_alert(client: Client, config: Config) -> Verdict:
    """With no service to hear an acknowledgement, it is not kept open in the real store."""
    policy = Policy(config.device, config.language, config.timezone)
    alert = policy.open(trial_event(config.language), None, Clock().moment())[0].alert
    answers: queue.SimpleQueue[ReasonCode] = queue.SimpleQueue()
    client.on_publish = lambda _c, _u, _n, reason, _p: answers.put(reason)
    client.publish(topic(config.device, "alert"), alert.to_json(), qos=1)
    try:
        answer = answers.get(timeout=ANSWER_TIMEOUT_S)
    except queue.Empty:
        return fix(TEST_FAILED)
    if answer.value == NO_SUBSCRIBERS:
        return (note if "buzzer" in config.gpio else fix)(TEST_UNHEARD)
    return fix(TEST_FAILED) if answer.is_failure else ok(TEST_SENT, id=alert.id)
