"""The lift extractor, the safety rule and replay of a log, on simulated faults."""

import json
import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from pibayes.base.kind import Ending, Row
from pibayes.cli import main
from pibayes.kinds.outages.extractor import FEATURES, OutageExtractor
from pibayes.kinds.outages.repair_order import repair_order
from pibayes.kinds.outages.safety import Danger, SafetyRule

START = datetime(2027, 3, 1, tzinfo=UTC)


def at(hours):
    return (START + timedelta(hours=hours)).isoformat()


def simulated_log(seed):
    """Whole hours, so that many faults and restores tie."""
    chance = random.Random(seed)
    faults = {(f"L{chance.randrange(6)}", chance.randrange(600)) for _ in range(250)}
    return [
        (unit, at(hour), chance.choice("abc"), at(hour + chance.choice([0, 1, 2, 9, 70])))
        for unit, hour in sorted(faults, key=lambda fault: fault[::-1])
    ]


def take_all(events, **settings):
    extractor = OutageExtractor(settings)
    return [item for event in events for item in extractor.take(*event)]


def features(events):
    return {item.key: item.features for item in take_all(events) if isinstance(item, Row)}


@pytest.mark.parametrize("seed", range(3))
def test_live_events_give_the_same_features_as_the_finished_log(seed):
    log = simulated_log(seed)
    events = [(*row[:3], None) for row in log] + log
    random.Random(seed).shuffle(events)
    events.sort(key=lambda event: (event[3] or event[1], event[3] is not None))
    assert features(events) == features(log)
    assert all(tuple(sorted(row)) == tuple(sorted(FEATURES)) for row in features(log).values())


@pytest.mark.parametrize("cut", [at(100), at(333)])
def test_cutting_off_the_future_changes_no_feature(cut):
    log = simulated_log(0)
    known = [(*row[:3], row[3] if row[3] <= cut else None) for row in log if row[1] <= cut]
    assert len(known) > 20
    assert features(known).items() <= features(log).items()


def test_history_is_counted_and_said():
    rows = take_all(
        [("Lift 1", at(24 * day), "door", at(24 * day + 10)) for day in (0, 20, 30, 40, 45)]
    )
    last = rows[-2]
    assert (last.features["faults_7d"], last.features["faults_30d"]) == (1, 3)
    assert (last.features["since_fault_h"], last.features["last_repair_h"]) == (120, 10)
    assert [note.in_every_language() for note in last.notes] == [
        {"en": "fourth report of “door” in 30 days", "zh": "30 天内第 4 次“door”"}
    ]


def test_the_same_fault_in_another_spelling_gives_no_second_row():
    events = [
        ("L1", "2027-03-01T02:00:00Z", "door", None),
        (" l1", "2027-03-01 10:00+08:00", "", ""),
    ]
    assert len(take_all(events)) == 1


def test_a_restore_with_no_reported_time_ends_that_unit_s_faults():
    faults = [("L1", at(0), "a", None), ("L1", at(1), "b", None), ("L2", at(2), "a", None)]
    *rows, first, second = take_all([*faults, ("L1", None, None, at(3))])
    assert [first, second] == [Ending(row.key, "restored") for row in rows[:2]]


def test_a_known_fault_is_raised_again_when_someone_turns_out_to_be_inside():
    first, ending, second = take_all([("L1", at(0), s, None) for s in ("door", "困人", "困人")])
    assert (first.urgency, ending.cause, bool(second.urgency)) == (None, "escalated", True)


@pytest.mark.parametrize(
    "event", [("L1", "yesterday", "trapped", None), (None, None, "困人", None)]
)
def test_a_broken_event_with_a_trapped_person_is_still_urgent(event):
    assert take_all([event])[0].urgency


@pytest.mark.parametrize(
    ("reported", "hour"),
    [("2027-03-01T02:00:00Z", 10), ("2027-03-01T02:00:00", 2), ("2027-03-01T02:00:00-05:00", 2)],
)
def test_business_time_is_the_building_s(reported, hour):
    (row,) = take_all([("L1", reported, "a", None)], timezone="Asia/Shanghai")
    assert row.features["hour"] == hour


def test_a_range_of_times_is_no_offset():
    assert (
        len(take_all([("L1", f"2027-03-01 08:30{end}", "a", None) for end in ("", "-09:10")])) == 1
    )


@pytest.mark.parametrize(
    "symptom",
    [
        *("Trapping Alarm / Lift Occupied", "ENTRAPMENT", "INCIDENT/ACCIDENT", "FIRE_ALARM"),
        *("FireAlarm", "ｆｉｒｅ", "rider injured", "3楼困人", "关人了", "有人受伤", "火警", "E51"),
    ],
)
def test_urgent_symptoms(symptom):
    assert SafetyRule(["51"]).match(symptom)


@pytest.mark.parametrize(
    "symptom", ["strap worn", "firewall", "misfire", "151", "门关不上", "", None]
)
def test_ordinary_symptoms(symptom):
    assert not SafetyRule(["51", ""]).match(symptom)


def test_the_order_is_safety_importance_then_score_and_wait():
    day_s = 86_400
    in_order = [(Danger.PRESENT, 0, 0.0, 0), (Danger.POSSIBLE, 1, 1.0, -day_s)]
    none = Danger.NONE
    in_order += [(none, 1, 0.0, 0), (none, 0, 0.1, -9 * day_s)]
    in_order += [(none, 0, 0.8, 0), (none, 0, 0.1, -day_s), (none, 0, 0.1, 0)]
    assert all(repair_order(*a) < repair_order(*b) for a, b in pairwise(in_order))


def replayed(tmp_path, capsys, text):
    (tmp_path / "log.csv").write_text(text, encoding="utf-8-sig")
    status = main(["replay", "lift-priority", str(tmp_path / "log.csv")])
    printed = capsys.readouterr()
    return status, [json.loads(line) for line in printed.out.splitlines()], printed.err


def test_replay_sorts_a_log_and_prints_every_fault(tmp_path, capsys):
    lines = [f'{at(5)},L1,"困人, 3楼",', f"{at(0)},L1,door,{at(1)}", "", f"{at(0)},L1,door"]
    status, (first, second), _ = replayed(
        tmp_path, capsys, "\n".join(["Reported, unit,symptom,restored", *lines])
    )
    assert (status, first["unit"], first["reported"]) == (0, "L1", at(0))
    assert (second["severity"], second["features"]["last_repair_h"]) == ("urgent", 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("L1,01/02/2027,a,", "not a time"),
        (f",{at(0)},a,", "needs a unit"),
        ("L1,,a,b,c", "too many"),
    ],
)
def test_replay_names_a_bad_row(tmp_path, capsys, line, cause):
    status, _, error = replayed(tmp_path, capsys, f"unit,reported,symptom,restored\n{line}")
    assert status == 2
    assert "row 2" in error and cause in error
