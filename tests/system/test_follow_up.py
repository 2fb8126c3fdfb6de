"""The follow-up lists, and a visitor beside their last visit, on a fake clock."""

import csv
import io
from datetime import UTC

import pytest

from pibayes import PibayesError
from pibayes.features.walk_test.comparison import compared
from pibayes.features.walk_test.sheet import read_visits, sheet_bytes

DAY_S = 86_400
LOW = {"walk_s": 7, "fell_past_year": False}
MEDIUM = LOW | {"worried": True}
HIGH = {"unable": ["tug"]}


@pytest.fixture
def kiosk(start_stepped_kiosk):
    return start_stepped_kiosk()


def codes(kiosk, name):
    return [visit["code"] for visit in kiosk("follow_ups", list=name)["visits"]]


def open_follow_ups(kiosk):
    return [alert.id for alert in kiosk.service.open_alerts() if alert.label == "follow_up"]


def walked(speed_m_s, **more):
    return {"time": "2027-03-04T05:06:07Z", "measures": {"speed_m_s": speed_m_s, **more}}


def test_done_closes_the_alert_in_their_name_once_and_lasts_until_deletion(kiosk):
    kiosk("visit_enter", code="L", **LOW)
    kiosk("visit_enter", code="M", **MEDIUM)
    visit = kiosk("visit_enter", code="H", **HIGH)
    assert codes(kiosk, "waiting") == ["H", "M"] and open_follow_ups(kiosk) == [visit["alert"]]
    done = {"visit": visit["id"], "actions": ["referred"], "note": "rang Dr Quill", "by": "Mei"}
    first = kiosk("visit_follow_up", **done)
    assert not open_follow_ups(kiosk)
    assert kiosk("history")["alerts"][0]["closing"]["by"] == "Mei"
    kiosk.restart()
    assert kiosk("visit_follow_up", **done) == first
    assert kiosk("visit_follow_up", **done | {"by": "Tom"}) == first | {"is_kept": False}
    assert (codes(kiosk, "waiting"), codes(kiosk, "done")) == (["M"], ["H"])
    kiosk("visit_delete", code="H")
    assert not codes(kiosk, "done") and b"Quill" not in kiosk.stored_bytes()
    with pytest.raises(PibayesError, match="deleted"):
        kiosk("visit_follow_up", **done)


def test_an_alert_with_no_record_is_refused_in_words_that_suit_a_page(kiosk):
    with pytest.raises(PibayesError, match="may have been deleted"):
        kiosk("ack", id="erased", by="Tom")


def test_typed_times_fall_on_the_right_side_of_each_cut_off(kiosk):
    one_m_s = 8 * kiosk("visit_enter", walk_s=8)["measures"]["speed_m_s"]
    mild = {"fell_past_year": True, "fall_was_serious": False}
    for answers, speed_m_s, tug_s, band in (
        ({"fell_past_year": False}, 0.81, None, "low"),
        ({"fell_past_year": False}, 0.8, None, "medium"),
        ({"fell_past_year": False}, 0.51, 8, "medium"),
        ({"fell_past_year": False}, 0.5, 8, "high"),
        ({"fell_past_year": False}, 1.2, 11.9, "low"),
        ({"fell_past_year": False}, 1.2, 12, "medium"),
        (mild, 0.81, None, "medium"),
        (mild, 0.8, None, "high"),
        (mild, 1.2, 12, "high"),
        ({"fell_past_year": True}, 1.2, 8, "high"),
        ({}, 1.2, 8, None),
    ):
        visit = kiosk("visit_enter", walk_s=one_m_s / speed_m_s, tug_s=tug_s, **answers)
        assert visit["band"] == band, (answers, speed_m_s, tug_s)


def test_acknowledging_is_not_done_and_a_worse_result_is_followed_up_again(kiosk):
    kiosk("ack", id=kiosk("visit_enter", code="H", **HIGH)["alert"], by="Mei")
    visit = kiosk("visit_enter", code="M", **MEDIUM)["id"]
    kiosk("visit_follow_up", visit=visit, actions=["exercises"])
    kiosk("visit_enter", visit=visit, age=70)
    assert codes(kiosk, "waiting") == ["H"]
    worse = kiosk("visit_enter", visit=visit, **HIGH)
    assert codes(kiosk, "waiting") == ["M", "H"] and open_follow_ups(kiosk) == [worse["alert"]]
    assert worse["follow_up"]["actions"] == ["exercises"]


def test_a_second_test_on_the_screen_keeps_what_staff_did_meanwhile(kiosk):
    kiosk("visit_start", code="M", worried=True)
    visit = kiosk.walk()["visit"]
    kiosk("visit_follow_up", visit=visit, note="talked")
    kiosk("visit_start", visit=visit)
    assert "follow_up" not in kiosk.walk()["result"]
    assert codes(kiosk, "done") == ["M"]


def test_each_band_falls_due_in_its_time_until_a_later_visit(kiosk):
    for code, entry in {"L": LOW, "M": MEDIUM, "H": HIGH, "": HIGH}.items():
        kiosk("visit_enter", code=code, **entry)
    for days, due in ((89, ""), (1, "H"), (91, "H"), (1, "HM"), (182, "HM"), (1, "HML")):
        kiosk.restart(days * DAY_S)
        assert codes(kiosk, "due") == list(due)
    kiosk("visit_enter", code="M", **MEDIUM)
    assert codes(kiosk, "due") == ["H", "L"]


def test_a_tenth_slower_is_flagged_at_any_speed():
    for hundredths in range(30, 250):
        last = [walked(hundredths / 100)]
        assert compared(walked((hundredths - 10) / 100), last)["has_slowed"]
        nearly = compared(walked(hundredths / 100 - 0.099), last)
        assert not nearly["has_slowed"] and nearly["since_last"]["changes"] == {"speed_m_s": 0}


def test_the_public_screen_gets_rough_changes_and_none_for_another_age():
    last = [walked(1.234, age=80, tug_s=9.1)]
    assert compared(walked(1.0, age=81, tug_s=11.4), last)["since_last"] == {
        "time": "2027-03",
        "changes": {"speed_m_s": -0.2, "tug_s": 2},
    }
    assert compared(walked(1.0, age=60), last)["since_last"] is None


@pytest.mark.parametrize("mend", [{"walk_s": 8.5}, None])
def test_a_low_visitor_who_slowed_is_listed_until_the_earlier_time_is_mended(kiosk, mend):
    first = kiosk("visit_enter", code="7", walk_s=6, fell_past_year=False)
    kiosk("visit_enter", code="7", tug_s=8, fell_past_year=False)
    kiosk("visit_start", code="7", fell_past_year=False)
    result = kiosk.walk(1.2)["result"]
    assert result["band"] == "low" and result["since_last"]["changes"]["speed_m_s"] < 0
    (visit,) = kiosk("follow_ups")["visits"]
    assert visit["has_slowed"] and visit["slowed"]["is_timed_differently"]
    kiosk("visit_enter" if mend else "visit_delete", visit=first["id"], **mend or {})
    assert not codes(kiosk, "waiting")


def test_notes_and_names_stay_text_in_the_spreadsheet(kiosk):
    visit = kiosk("visit_enter", **HIGH)["id"]
    kiosk("visit_follow_up", visit=visit, actions=["family", "talked"], note='=1,"\n2', by="@李")
    text = sheet_bytes(read_visits(kiosk.state_dir), UTC).decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    cells = [row[f"follow_up{ending}"] for ending in ("", "_note", "_by")]
    assert cells == ["talked family", '#=1," 2', "#@李"]


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        *(("visit_follow_up", each) for each in ({}, {"actions": [{}]}, {"note": "x" * 201})),
        *(("follow_ups", each) for each in ({"list": "all"}, {"before": "9" * 30})),
    ],
)
def test_bad_input_is_refused(kiosk, command, fields):
    visit = kiosk("visit_enter", code="H", **HIGH)["id"]
    with pytest.raises(PibayesError):
        kiosk(command, visit=visit, **fields)
    assert codes(kiosk, "waiting") == ["H"]
