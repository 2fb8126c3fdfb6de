"""The least that a program could do in the service's place. Run as `bare_scripts.py NAME ...`.

Each imports only what it uses, and prints `ready` once it is.
"""

import sys


def imports():
    """Import the service's dependencies, and wait."""
    import signal
    import sqlite3  # noqa: F401

    import gpiozero  # noqa: F401
    import numpy  # noqa: F401
    import paho.mqtt.client  # noqa: F401
    import serial  # noqa: F401

    print("ready", flush=True)
    signal.pause()


def readline(path):
    """Count lines, and print the count at each empty one."""
    import serial

    port, count = serial.Serial(path, 115200), 0
    print("ready", flush=True)
    while True:
        if port.readline() == b"\n":
            print(f"{count} lines", flush=True)
        else:
            count += 1


def relay(path, broker_port, answers_path):
    """Commit and publish a ready-made alert for each line that the answers file lists."""
    import json
    import socket
    import sqlite3
    from pathlib import Path

    import serial
    from paho.mqtt.client import Client, MQTTv5
    from paho.mqtt.enums import CallbackAPIVersion

    answers = json.loads(Path(answers_path).read_bytes())
    answers = {line.encode(): payload for line, payload in answers.items()}
    database = sqlite3.connect(Path(answers_path).with_suffix(".db"))
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = FULL")
    database.execute("CREATE TABLE alerts (payload TEXT)")
    port = serial.Serial(path, 115200)
    client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
    client.on_connect = lambda *_: print("ready", flush=True)
    client.connect("127.0.0.1", int(broker_port))
    client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.loop_start()
    rest = b""
    while True:
        # Not readline(), whose byte-by-byte reading would make this easier to beat.
        *lines, rest = (rest + port.read(1) + port.read(port.in_waiting)).split(b"\n")
        for line in lines:
            if payload := answers.get(line):
                with database:
                    database.execute("INSERT INTO alerts VALUES (?)", (payload,))
                client.publish("pibayes/bare/alert", payload, qos=1)


class Numbers:
    """Parses lines, and prints how many when it is told to end."""

    def __init__(self):
        import signal

        self.count = 0
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(print(self.count)))

    def parse(self, lines):
        self.count += len([[float(field) for field in line.split(b",")] for line in lines])


def poll_ports(*paths):
    """Read and parse each port ten times a second."""
    import time

    import serial

    numbers, rests = Numbers(), {serial.Serial(path, 115200, timeout=0): b"" for path in paths}
    print("ready", flush=True)
    while True:
        time.sleep(0.1)
        for port, rest in rests.items():
            *lines, rests[port] = (rest + port.read(4096)).split(b"\n")
            numbers.parse(lines)


def hear_topics(broker_port, topic):
    """Parse each message."""
    from paho.mqtt.client import Client, MQTTv5
    from paho.mqtt.enums import CallbackAPIVersion

    numbers, client = Numbers(), Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
    client.on_connect = lambda *_: client.subscribe(topic, qos=1)
    client.on_subscribe = lambda *_: print("ready", flush=True)
    client.on_message = lambda _c, _u, message: numbers.parse(message.payload.splitlines())
    client.connect("127.0.0.1", int(broker_port))
    client.loop_forever()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
