"""What the watcher says of a wearer who stays down, or gets up."""

import itertools

import pytest

from support.watcher import ANSWERED, FALL, HEALTHY, listing

DOWN, UP = FALL | {"state": "still_down"}, FALL | {"state": "up_again"}
REMINDER = "URGENT, nobody has responded"
WAYS = [("update", {"id": "a", "state": "still_down"}), ("open", listing(DOWN)), ("alert", DOWN)]


@pytest.mark.parametrize("ways", list(itertools.permutations(WAYS)))
def test_a_change_is_told_once_however_it_comes(rig, ways):
    rig.hear("alert", FALL)
    rig.hear(*ways[0])
    assert rig.titles() == ["URGENT", "URGENT, STILL DOWN"]
    rig.restart()
    for way in [*ways, ("open", listing(FALL), True)]:
        rig.hear(*way)
    rig.wait(30, HEALTHY)
    assert rig.titles() == [REMINDER] and "not been seen" in rig.last_words


def test_a_wearer_who_is_up_still_needs_an_answer(rig):
    rig.hear("alert", DOWN)
    assert rig.titles() == ["URGENT"] and "not been seen" in rig.last_words
    rig.hear("update", UP)
    rig.hear("open", listing(DOWN), retained=True)
    rig.wait(120, HEALTHY)
    assert rig.titles() == ["UP AGAIN, still check on them", REMINDER]
    assert "got up and walked" in rig.last_words


def test_news_of_a_closed_or_unknown_alert_or_state_rings_no_phone(rig):
    rig.hear("update", DOWN)
    rig.hear("alert", FALL)
    for state in ("something new", None, [], 3):
        rig.hear("update", {"id": "a", "state": state})
    rig.hear("closed", ANSWERED)
    rig.hear("update", DOWN)
    assert rig.titles() == ["URGENT", "CLOSED"]


def test_an_alert_kept_by_an_earlier_release_takes_a_state(rig):
    rig.store.keep("open", "a", ["d", "a", "urgent", "Fall.", False, None])
    rig.store.save()
    rig.restart()
    rig.hear("update", DOWN)
    assert rig.titles() == ["URGENT, STILL DOWN"]
