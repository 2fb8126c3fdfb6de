import itertools
from contextlib import ExitStack

import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory

from support.app import started_app
from support.broker import Broker, Subscriber
from support.browser import chromium, fresh_page
from support.door import write_door_config
from support.kiosk import running_kiosk
from support.sensor import FakeSensor
from support.service import Program
from support.walk_test import SteppedKiosk


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def stopped_broker(tmp_path, cleanup):
    broker = Broker(tmp_path)
    cleanup.callback(broker.close)
    return broker


@pytest.fixture
def broker(stopped_broker):
    return stopped_broker.start()


@pytest.fixture
def subscribe(stopped_broker, cleanup):
    def subscribe():
        subscriber = Subscriber(stopped_broker)
        cleanup.callback(subscriber.close)
        return subscriber

    return subscribe


@pytest.fixture
def subscriber(broker, subscribe):
    return subscribe()


@pytest.fixture
def sensor(tmp_path, cleanup):
    sensor = FakeSensor(tmp_path / "sensor").plug_in()
    cleanup.callback(sensor.unplug)
    return sensor


@pytest.fixture
def launch(tmp_path, cleanup):
    """Starts a command, such as `pibayes("run", config)`, and ends it with the test."""
    numbers = itertools.count()

    def launch(command):
        program = Program(command, tmp_path / f"program-{next(numbers)}")
        cleanup.callback(program.kill)
        return program

    return launch


@pytest.fixture
def configure(tmp_path, stopped_broker, sensor):
    """Writes a configuration for the door sensor."""

    def configure(protocol="5", **top):
        mqtt = {"port": stopped_broker.port, "protocol": protocol}
        return write_door_config(tmp_path, sensor.path, mqtt, **top)

    return configure


@pytest.fixture
def kiosk(tmp_path):
    with running_kiosk(tmp_path) as kiosk:
        yield kiosk


@pytest.fixture
def start_stepped_kiosk(tmp_path, stopped_broker, sensor, monkeypatch, cleanup):
    def start():
        monkeypatch.setattr(Device, "pin_factory", MockFactory())
        cleanup.callback(Device.pin_factory.reset)
        kiosk = SteppedKiosk(tmp_path, stopped_broker, sensor)
        cleanup.callback(lambda: kiosk.service.stop())
        return kiosk

    return start


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def app(home):
    with started_app(home) as app:
        yield app


@pytest.fixture
def page(browser):
    with fresh_page(browser) as page:
        yield page
