import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from support.waiting import wait_for


def test_a_new_client_gets_only_the_retained_messages_that_it_asked_for():
    broker = pytest.importorskip("pibayes.commands.demo.broker")
    first, second = (Client(CallbackAPIVersion.VERSION2) for _ in range(2))
    heard = {first: [], second: []}
    with broker.embedded_broker() as address:
        for client, topic in ((first, "a"), (second, "b")):
            client.on_message = lambda client, _, message: heard[client].append(message.topic)
            client.connect(address.host, address.port)
            client.loop_start()
            client.publish(topic, "kept", 1, retain=True).wait_for_publish()
            client.subscribe(topic)
            wait_for(lambda: topic in heard[client], "nothing was kept")  # noqa: B023
        for client in heard:
            client.disconnect()
            client.loop_stop()
    assert set(heard[second]) == {"b"}
