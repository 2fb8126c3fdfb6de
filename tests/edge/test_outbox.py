import pytest

from pibayes.watch.phones import UNSENT
from support.watcher import ANSWERED, FALL, HEALTHY, Phone, SteppedWatcher


@pytest.fixture
def desk(tmp_path):
    desk = SteppedWatcher(tmp_path)
    yield desk
    desk.memory.close()


def test_unsent_notices_outlast_a_restart(desk):
    desk.phone.refuse = lambda _: UNSENT
    desk.hear("alert", FALL | {"severity": "high"})
    desk.restart()
    desk.phone.refuse = lambda _: None
    desk.wait(1)
    desk.restart()
    desk.wait(30, HEALTHY)
    assert desk.titles() == ["HIGH"]


def test_a_corrected_url_gets_what_the_wrong_one_could_not(desk):
    desk.phone.refuse = lambda _: UNSENT
    desk.hear("alert", FALL)
    desk.phones[0] = desk.phone = Phone("corrected")
    desk.restart()
    desk.wait(1)
    assert desk.titles() == ["URGENT"]


def test_a_closing_replaces_an_unsent_alert_and_a_refusal_blocks_nothing(desk):
    desk.phone.refuse = lambda _: UNSENT
    desk.hear("alert", FALL | {"id": "x", "message": "Always refused."})
    desk.hear("alert", FALL)
    desk.hear("closed", ANSWERED)
    desk.phone.refuse = lambda notice: UNSENT if "refused" in notice.body else None
    desk.wait(30, HEALTHY)
    assert desk.titles() == ["CLOSED"]
    assert "Fall." in desk.last_words


def test_a_flood_is_paced_and_merged_with_the_urgent_first(desk):
    times_s = []
    desk.phone.refuse = lambda _: times_s.append(desk.clock.monotonic_s())
    for number in range(300):
        message = f"Lift {number} stopped."
        desk.hear("alert", FALL | {"id": str(number), "severity": "routine", "message": message})
        if number == 200:
            desk.hear("alert", FALL)
            assert desk.phone.taken[-1].severity == "urgent"
            assert "Fall." in desk.phone.taken[-1].body.splitlines()[0]
        desk.wait(number > 200, HEALTHY)
    desk.wait(30, HEALTHY)
    told = "\n".join(notice.body for notice in desk.phone.taken)
    assert [told.count(f"Lift {number} stopped.") for number in range(300)] == [1] * 300
    assert max(sum(start <= t <= start + 60 for t in times_s) for start in times_s) <= 20
    assert max(len(f"{n.title}\n{n.body}".encode()) for n in desk.phone.taken) <= 2048


def test_the_other_phones_hear_of_one_that_fails(desk):
    desk.phones.append(broken := Phone("broken"))
    broken.refuse = lambda _: UNSENT
    desk.restart()
    desk.hear("alert", FALL | {"severity": "high"})
    desk.wait(200, HEALTHY)
    assert desk.titles() == ["HIGH", "ALARM"]
    assert "Cannot send to broken" in desk.last_words
