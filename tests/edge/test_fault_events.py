import pytest

from pibayes.kinds.outages.events import FaultEventParser
from pibayes.kinds.outages.safety import SafetyRule

AT, END = "2026-03-01T08:00", "2026-03-01T09:00"


def read(data, step=10**6):
    parser, events = FaultEventParser("csv", (), SafetyRule()), []
    parser.reset(mid_stream=True)
    data = (data if isinstance(data, bytes) else data.encode()) + b"\r\n"
    for start in range(0, len(data), step):
        if readings := parser.feed(data[start : start + step]):
            events += zip(*readings.values(), strict=True)
    return events, parser.skipped


@pytest.mark.parametrize("step", [1, 1000])
@pytest.mark.parametrize(
    ("line", "event"),
    [
        (f"A,{AT},door", ("A", AT, "door", None)),
        (f'\ufeffA, {AT}, "门,异响",', ("A", AT, "门,异响", None)),
        (f"A,,,{END}", ("A", None, None, END)),
        (f"Symptom,Unit,note,Reported\ndoor,A,x,{AT}", ("A", AT, "door", None)),
        (
            f'heartbeat\n{{"heartbeat": true}}\n{{"Unit": 3, "reported": "{AT}"}}',
            ("3", AT, None, None),
        ),
        (f'{{"unit": "Fire lift", "reported": "{AT}"}}', ("Fire lift", AT, None, None)),
    ],
)
def test_sound_lines(line, event, step):
    assert read(line, step) == ([event], 0)


@pytest.mark.parametrize(
    "line",
    [
        "困人",
        f"A,{AT},door stuck, person trapped",
        f'A,{AT},"困人',
        f"A,{AT},困人".encode("gbk"),
        b"\xff\x00A,trapped",
        f'{{"unit": "A", "reported": "{AT}", "fault": "trapped"}}',
        '{"unit": "A", "symptom": "\\u56f0\\u4eba',
        pytest.param(f"A,{AT},{'x ' * 2000}trapped", id="long"),
    ],
)
def test_danger_survives_a_broken_line(line):
    ((_, _, symptom, restored),), _ = read(line)
    assert SafetyRule().match(symptom) and restored is None and len(symptom) < 1100


@pytest.mark.parametrize("line", ["Gateway v2, booting, ok", "{broken", b"\xff\xfe", ",,,"])
def test_noise_is_counted(line):
    assert read(line) == ([], 1)


@pytest.mark.parametrize(
    ("lines", "is_urgent"),
    [
        (f"unit,reported,symptom,是否困人\nA,{AT},门故障,是", True),
        (f"unit,reported,symptom,是否困人\nA,{AT},门故障,否", False),
        (f"A,{AT},困人\nheartbeat\nB,{AT},同上", True),
        (f'{{"unit": "A", "reported": "{AT}", "symptom": "door", "isTrapped": true}}', True),
        (f'{{"unit": "A", "reported": "{AT}", "symptom": "E1", "x": [{{"note": "困人"}}]}}', True),
        (f'{{"unit": "A", "reported": "{AT}", "symptom": "door", "trapped": false}}', False),
        (f'{{"unit": "A", "reported": "{AT}", "trapped": false, "injured": 0}}', False),
    ],
)
def test_the_whole_event_is_read_for_danger(lines, is_urgent):
    events, _ = read(lines)
    assert bool(SafetyRule().match(events[-1][2])) == is_urgent
