from pibayes.watch.phones import UNSENT
from support.watcher import ANSWERED, FALL, HEALTHY, Phone


def test_unsent_notices_outlast_a_restart(rig):
    rig.phone.refuse = lambda _: UNSENT
    rig.hear("alert", FALL | {"severity": "high"})
    rig.restart()
    rig.phone.refuse = lambda _: None
    rig.wait(1)
    rig.restart()
    rig.wait(30, HEALTHY)
    assert rig.titles() == ["HIGH"]


def test_a_corrected_url_gets_what_the_wrong_one_could_not(rig):
    rig.phone.refuse = lambda _: UNSENT
    rig.hear("alert", FALL)
    rig.phones[0] = rig.phone = Phone("corrected")
    rig.restart()
    rig.wait(1)
    assert rig.titles() == ["URGENT"]


def test_a_closing_replaces_an_unsent_alert_and_a_refusal_blocks_nothing(rig):
    rig.phone.refuse = lambda _: UNSENT
    rig.hear("alert", FALL | {"id": "x", "message": "Always refused."})
    rig.hear("alert", FALL)
    rig.hear("closed", ANSWERED)
    rig.phone.refuse = lambda notice: UNSENT if "refused" in notice.body else None
    rig.wait(30, HEALTHY)
    assert rig.titles() == ["CLOSED"]
    assert "Fall." in rig.last_words


def test_a_flood_is_paced_and_merged_with_the_urgent_first(rig):
    times_s = []
    rig.phone.refuse = lambda _: times_s.append(rig.clock.monotonic_s())
    for number in range(300):
        message = f"Lift {number} stopped."
        rig.hear("alert", FALL | {"id": str(number), "severity": "routine", "message": message})
        if number == 200:
            rig.hear("alert", FALL)
            assert rig.phone.taken[-1].severity == "urgent"
            assert "Fall." in rig.phone.taken[-1].body.splitlines()[0]
        rig.wait(number > 200, HEALTHY)
    rig.wait(30, HEALTHY)
    told = "\n".join(notice.body for notice in rig.phone.taken)
    assert [told.count(f"Lift {number} stopped.") for number in range(300)] == [1] * 300
    assert max(sum(start <= t <= start + 60 for t in times_s) for start in times_s) <= 20
    assert max(len(f"{n.title}\n{n.body}".encode()) for n in rig.phone.taken) <= 2048


def test_the_other_phones_hear_of_one_that_fails(rig):
    rig.phones.append(broken := Phone("broken"))
    broken.refuse = lambda _: UNSENT
    rig.restart()
    rig.hear("alert", FALL | {"severity": "high"})
    rig.wait(200, HEALTHY)
    assert rig.titles() == ["HIGH", "ALARM"]
    assert "Cannot send to broken" in rig.last_words
