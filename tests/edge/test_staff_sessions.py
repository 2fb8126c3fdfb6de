import csv
import io
import json
from datetime import timedelta, timezone

import pytest

from pibayes.base.errors import PibayesError
from pibayes.features.walk_test.sheet import sheet_bytes
from pibayes.page.pin import PIN_FILE, read_pin, set_pin
from pibayes.page.sessions import (
    MAX_SESSIONS,
    SESSION_IDLE_S,
    TRIES_FILE,
    RefusalError,
    StaffSessions,
)
from pibayes.service.config import load_config
from support.service import FALL_SENSOR, write_config

PIN = "135790"


class Time:
    s = 0.0

    def __call__(self):
        return self.s


@pytest.fixture
def now():
    return Time()


@pytest.fixture
def sessions(tmp_path, now):
    set_pin(tmp_path, PIN)
    return StaffSessions(tmp_path, now)


def refusal(action, *arguments, **options):
    with pytest.raises(RefusalError) as caught:
        action(*arguments, **options)
    return caught.value.body


def lock(sessions):
    return [refusal(sessions.log_in, "000000") for _ in range(5)]


def test_five_wrong_tries_lock_even_the_right_pin_and_the_wait_grows(sessions, now):
    *wrong, locked = lock(sessions)
    assert [each["tries_left"] for each in wrong] == [4, 3, 2, 1]
    assert locked == refusal(sessions.log_in, PIN) == {"error": "locked", "wait_s": 60}
    now.s += 61
    assert refusal(sessions.log_in, "000000")["wait_s"] == 120
    now.s += 121
    assert sessions.log_in(PIN)
    assert refusal(sessions.log_in, "000000")["tries_left"] == 4


def test_a_lock_outlasts_a_restart_and_a_clock_set_back_adds_nothing(sessions, tmp_path, now):
    lock(sessions)
    tries = json.loads((tmp_path / TRIES_FILE).read_bytes())
    (tmp_path / TRIES_FILE).write_bytes(json.dumps(tries | {"time_s": 1e11}).encode())
    assert refusal(StaffSessions(tmp_path, now).log_in, PIN) == {"error": "locked", "wait_s": 60}


def test_tries_are_limited_when_they_cannot_be_written(sessions, tmp_path):
    (tmp_path / TRIES_FILE).mkdir()
    assert sessions.log_in(PIN)
    assert lock(sessions)[-1]["error"] == "locked"


def test_a_reset_ends_sessions_and_the_lock(sessions, tmp_path):
    token = sessions.log_in(PIN)
    lock(sessions)
    set_pin(tmp_path, PIN)
    assert refusal(sessions.admit, token, is_action=True)["error"] == "no_session"
    assert sessions.log_in(PIN)


def test_only_an_action_keeps_a_session(sessions, now):
    token = sessions.log_in(PIN)
    for is_action in (True, False):
        now.s += 0.9 * SESSION_IDLE_S
        sessions.admit(token, is_action=is_action)
    now.s += 0.2 * SESSION_IDLE_S
    assert refusal(sessions.admit, token, is_action=True)["error"] == "no_session"


def test_the_pin_is_private_and_may_be_typed_full_width(sessions, tmp_path):
    assert PIN.encode() not in (tmp_path / PIN_FILE).read_bytes()
    assert (tmp_path / PIN_FILE).stat().st_mode & 0o777 == 0o600
    assert sessions.log_in("１３５７９０ ")


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 1, "salt": "x", "scrypt": ""}'])
def test_a_damaged_pin_file_lets_nobody_in(sessions, tmp_path, content):
    (tmp_path / PIN_FILE).write_bytes(content)
    assert refusal(sessions.log_in, PIN)["error"] == "no_pin"


@pytest.mark.parametrize("typed", ["", "12345", "abcdef", "1" * 13])
def test_a_bad_new_pin_keeps_the_old(sessions, tmp_path, typed):
    with pytest.raises(PibayesError, match="6 to 12 digits"):
        set_pin(tmp_path, typed)
    assert read_pin(tmp_path).matches(PIN)


@pytest.mark.parametrize(
    ("code", "cell"),
    [("A17", "A17"), ("42", "42"), ("", "visit-ab")]
    + [(code, f"#{code}") for code in ("007", "3-12", "1E5", "MAR-1", "TRUE", "1" * 18, "=1+1")],
)
def test_the_sheet_keeps_a_code_from_becoming_a_number_date_or_formula(code, cell):
    visit = {
        "id": "ab", "code": code, "time": "2026-03-01T20:00:00.000Z", "band": "high",
        "probability": None, "unable": ["tug"], "measures": {"fell_past_year": "no", "age": 80},
    }  # fmt: skip
    content = sheet_bytes([visit], timezone(timedelta(hours=8)))
    (row,) = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert {name: value for name, value in row.items() if value} == {
        "visitor": cell, "time": "2026-03-02 04:00:00", "label": "control", "band": "high",
        "unable": "tug", "age": "80",
    }  # fmt: skip


def test_the_page_is_off_without_its_table_and_on_loopback_with_it(tmp_path):
    path = write_config(tmp_path, {}, [FALL_SENSOR | {"port": "/dev/none"}])
    text = path.read_text(encoding="utf-8")
    assert load_config(path).kiosk is None
    path.write_text(f"{text}[kiosk]\n", encoding="utf-8")
    assert load_config(path).kiosk.address == "127.0.0.1:8080"
    path.write_text(f'{text}[kiosk]\nhost = ""\n', encoding="utf-8")
    with pytest.raises(PibayesError, match='"host" cannot be'):
        load_config(path)


def test_a_wall_board_may_look_but_not_act_however_many_others_sign_in(sessions, now):
    wall = sessions.log_in(PIN)
    now.s += 100 * SESSION_IDLE_S
    for _ in range(MAX_SESSIONS + 1):
        sessions.admit(wall, is_action=False, may_be_idle=True)
        sessions.log_in(PIN)
    for is_action in (True, False):
        assert refusal(sessions.admit, wall, is_action=is_action) == {"error": "no_session"}
    sessions.log_out(wall)
    assert refusal(sessions.admit, wall, is_action=False, may_be_idle=True)
