"""The whole runtime on gpiozero's mock pins, with the broker down."""

import subprocess
import sys
from unittest.mock import MagicMock

import pytest
from gpiozero import Device, OutputDevice
from gpiozero.pins import local, mock

from pibayes.alerts.alert import Event
from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.commands.check.machine import check_pins
from pibayes.outlets.gpio_pins import Button
from pibayes.service.config import load_config
from support.clock import FakeClock
from support.in_process import SteppedService

BUZZER, LED, ACK, HELP = 17, 27, 22, 23
PINS = f"[gpio]\nbuzzer = {BUZZER}\nled = {LED}\nack_button = {ACK}\nhelp_button = {HELP}\n"


class Board:
    def __init__(self):
        self.clock = FakeClock()
        self.factory = mock.MockFactory()
        self.pin = self.factory.pin

    def edges(self, number, *steps):
        """Each step is a level, and the seconds for which it is kept."""
        for level, seconds in steps:
            (self.pin(number).drive_low if level == "down" else self.pin(number).drive_high)()
            self.clock.advance(seconds)

    def press(self, number):
        self.edges(number, ("down", 0.1), ("up", 1.1))


@pytest.fixture
def board(monkeypatch):
    board = Board()
    monkeypatch.setattr(mock, "monotonic", board.clock.monotonic_s)
    monkeypatch.setattr(Device, "pin_factory", board.factory)
    yield board
    board.factory.reset()


@pytest.fixture
def wired(configure):
    def wired(pins=PINS):
        path = configure()
        path.write_text(path.read_text(encoding="utf-8") + pins, encoding="utf-8")
        return path

    return wired


@pytest.fixture
def start(board, wired, cleanup):
    def start():
        service = SteppedService(wired(), board.clock)
        cleanup.callback(service.stop)
        return service

    return start


def raise_alert(service, severity):
    return service.alerts.raise_alert(Event("fall", severity, "Fall"))


def levels(service, pin, steps):
    return [service.pass_time(0.25) or bool(pin.state) for _ in range(steps)]


def pin_problems(service):
    return [text for text in service.runtime.report()["problems"] if "GPIO" in text]


def test_bouncing_press_counts_once_and_release_adds_none(board):
    button = Button(ACK)
    for count in (1, 2):
        board.edges(ACK, ("down", 0.002), ("up", 0.002), ("down", 0.2))
        assert button.presses == count
        board.edges(ACK, ("up", 0.002), ("down", 0.002), ("up", 1))
        assert button.presses == count
    board.edges(ACK, ("down", 0.005), ("up", 1))
    assert button.presses == 3


def test_buzzer_by_severity_and_after_a_restart(board, start):
    service, buzzer = start(), board.pin(BUZZER)
    raise_alert(service, "routine")
    assert not any(levels(service, buzzer, 25))
    raise_alert(service, "high")
    assert sum(levels(service, buzzer, 40)) == 2
    raise_alert(service, "urgent")
    assert buzzer.state and not service.runtime.broker.is_connected
    assert all(levels(service, buzzer, 25))
    service.stop()
    assert not buzzer.state
    start()
    assert buzzer.state


def test_each_press_closes_the_oldest_alert_that_sounds_at_the_press(board, start):
    service = start()
    severities = ("routine", "high", "high", "urgent", "urgent")
    routine, *high, _, second = (raise_alert(service, severity) for severity in severities)
    board.press(ACK)
    later = raise_alert(service, "urgent")
    order = [second, later, *high, routine]
    for closed in (0, 1, 2, 3, 4, 4):
        service.pass_time(0)
        assert {alert.id for alert in service.open_alerts()} == {a.id for a in order[closed:]}
        board.press(ACK)
    assert not any(levels(service, board.pin(BUZZER), 25))


def test_buzzer_pauses_and_sounds_again_for_the_next_after_a_restart_too(board, start):
    service, buzzer = start(), board.pin(BUZZER)
    _, *rest = (raise_alert(service, "urgent") for _ in range(3))
    service.stop()
    service = start()
    board.edges(ACK, ("down", 0), ("up", 0))
    assert not any(levels(service, buzzer, 4))
    assert all(levels(service, buzzer, 20)[4:])
    assert service.open_alerts() == rest[::-1]


def test_a_new_alert_does_not_wait_for_the_pause(board, start):
    service = start()
    raise_alert(service, "urgent")
    board.edges(ACK, ("down", 0), ("up", 0))
    service.pass_time(0)
    raise_alert(service, "urgent")
    assert all(levels(service, board.pin(BUZZER), 8))


@pytest.mark.parametrize("down_s", [0.002, 0.1, 3])
@pytest.mark.parametrize("up_s", [0.002, 0.15, 0.9])
def test_bouncing_or_pressing_again_and_again_closes_one(board, start, down_s, up_s):
    service = start()
    _, second = (raise_alert(service, "urgent") for _ in range(2))
    for level, seconds in [("down", down_s), ("up", up_s)] * 5:
        board.edges(ACK, (level, 0))
        service.pass_time(seconds)
    assert service.open_alerts() == [second]


def test_a_press_for_what_a_colleague_then_closes_leaves_the_next(board, start):
    service = start()
    first, second = (raise_alert(service, "urgent") for _ in range(2))
    board.press(ACK)
    service.alerts.acknowledge(first.id, "Li")
    service.pass_time(0)
    assert service.open_alerts() == [second]


def test_help_is_one_urgent_alert_while_open(board, start):
    service = start()
    ids = set()
    for _ in range(2):
        board.press(HELP)
        board.press(HELP)
        service.pass_time(0)
        (alert,) = service.open_alerts("help")
        assert alert.severity == "urgent" and board.pin(BUZZER).state
        ids.add(alert.id)
        board.press(ACK)
    assert len(ids) == 2


def test_led_shows_health(board, start, broker):
    service, led = start(), board.pin(LED)
    health = service.runtime.health
    service.until(lambda: health.report()["state"] == "ok")
    assert sum(levels(service, led, 16)) == 15
    health.set("trial", Message("x"))
    slow = levels(service, led, 8)
    assert sum(slow) == 4 and slow[:6] != slow[2:]
    health.set("trial", Message("x"), "failed")
    fast = levels(service, led, 8)
    assert sum(fast) == 4 and fast[:6] == fast[2:]


def test_pin_taken_at_start_stops_nothing_and_is_tried_again(board, start):
    other_program = OutputDevice(LED)
    service = start()
    board.press(HELP)
    service.pass_time(0)
    assert board.pin(BUZZER).state
    assert ["led on GPIO 27" in text for text in pin_problems(service)] == [True]
    other_program.close()
    service.pass_time(15)
    assert any(levels(service, board.pin(LED), 8)) and not pin_problems(service)


def test_buzzer_failing_later_is_a_health_problem(board, start):
    service = start()
    board.pin(BUZZER).function = "input"
    alert = raise_alert(service, "urgent")
    assert service.open_alerts() == [alert]
    assert "cannot set state" in pin_problems(service)[0]
    service.pass_time(15)
    assert levels(service, board.pin(BUZZER), 2)[-1] and not pin_problems(service)


def test_stuck_button_is_reported_and_closes_nothing_more(board, start):
    service = start()
    board.edges(ACK, ("down", 0))
    alert = raise_alert(service, "urgent")
    service.pass_time(1)
    service.pass_time(61)
    assert "stays pressed" in pin_problems(service)[0]
    board.edges(ACK, ("up", 0))
    service.pass_time(1)
    assert not pin_problems(service) and alert in service.open_alerts()


def test_check_names_the_pin_that_fails(board, wired):
    with OutputDevice(LED):
        verdicts = list(check_pins(load_config(wired()), switch_on=False))
    assert [verdict.mark for verdict in verdicts] == ["ok", "fix", "ok", "ok"]


@pytest.fixture
def pi_5(monkeypatch):
    """gpiozero's own lgpio pins, on a stand-in for the library. A handle is its chip's number."""
    lgpio = MagicMock(error=KeyError, labels={})
    lgpio.gpiochip_open = lambda chip: lgpio.labels[chip] and chip
    lgpio.gpio_get_chip_info = lambda chip: [0, 54, f"gpiochip{chip}", lgpio.labels[chip]]
    lgpio.gpio_read.return_value = 1
    lgpio.gpio_get_mode = lambda _, pin: 2 if pin in (BUZZER, LED) else 32  # Output; pulled up.
    monkeypatch.setitem(sys.modules, "lgpio", lgpio)
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "lgpio")
    monkeypatch.setattr(local, "get_pi_revision", lambda: 0xD04170)
    monkeypatch.setattr(Device, "pin_factory", None)
    yield lgpio
    if Device.pin_factory:
        Device.pin_factory.close()
    del sys.modules["gpiozero.pins.lgpio"]


@pytest.mark.parametrize("header", [0, 4, 15])
def test_service_and_check_find_the_header_by_its_label(pi_5, wired, cleanup, header):
    pi_5.labels = dict.fromkeys((0, 4, 11), "gpio-brcmstb@107d508500") | {header: "pinctrl-rp1"}
    verdicts = check_pins(load_config(wired()), switch_on=False)
    assert [verdict.mark for verdict in verdicts] == ["ok"] * 4
    Device.pin_factory.close()
    Device.pin_factory = None
    service = SteppedService(wired(), FakeClock())
    cleanup.callback(service.stop)
    raise_alert(service, "urgent")
    pi_5.gpio_write.assert_called_with(header, BUZZER, True)
    assert {call.args[0] for call in pi_5.gpio_claim_input.call_args_list} == {header}
    assert not pin_problems(service)
    service.stop()


def test_another_chip_is_never_driven_in_place_of_the_header(pi_5, wired):
    pi_5.labels = {0: "gpio-brcmstb@107d508500"}
    lines = [verdict.line("en") for verdict in check_pins(load_config(wired()), switch_on=False)]
    assert ["pinctrl-" in line for line in lines] == [True] * 4
    pi_5.gpio_claim_input.assert_not_called()


@pytest.mark.parametrize(
    ("pins", "words"),
    [("buzzer = 17\nled = 17", '"buzzer" uses it'), ("led = 40", "2 to 27"), ("buzer = 4", "mean")],
)
def test_wrong_pins_are_refused(wired, pins, words):
    with pytest.raises(PibayesError, match=words):
        load_config(wired(f"[gpio]\n{pins}\n"))


def test_gpiozero_is_not_imported_with_the_runtime():
    code = "import sys, pibayes.runtime; sys.exit('gpiozero' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
