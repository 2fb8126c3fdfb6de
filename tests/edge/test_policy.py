import random
from datetime import UTC, datetime

import pytest

from pibayes.alerts.alert import SEVERITIES, Event
from pibayes.alerts.policy import Moment, Policy

NOW = datetime(2030, 1, 2, tzinfo=UTC)


def opened(policy, severity, key=None, at_s=0):
    return policy.open(Event("x", severity, "X"), key, Moment(NOW, at_s, True))


def test_only_an_urgent_alert_repeats_and_only_until_it_is_answered():
    policy = Policy("d", "en", UTC)
    (fall,), _ = opened(policy, "urgent"), opened(policy, "high")
    repeats = [(now_s, c.what, c.alert) for now_s in range(130) for c in policy.tick(now_s)]
    assert repeats == [(60, "repeated", fall.alert), (120, "repeated", fall.alert)]
    (closed,) = policy.acknowledge(fall.alert.id, "Li", NOW)
    assert (closed.closing.cause, closed.closing.by) == ("acknowledged", "Li")
    assert policy.tick(1000) == policy.acknowledge(fall.alert.id, "Wu", NOW) == []


@pytest.mark.parametrize("seed", range(10))
def test_the_changes_alone_give_what_is_open(seed):
    chance, policy, known, sequences = random.Random(seed), Policy("d", "zh", UTC), {}, []
    for now_s in range(300):
        key = chance.choice("abcde")
        changes = chance.choice(
            [
                lambda key=key: opened(policy, chance.choice(SEVERITIES), key),
                lambda key=key: policy.end(key, "recovered", NOW),
                lambda: policy.acknowledge(chance.choice([*known, "none"]), "Li", NOW),
                lambda now_s=now_s: policy.tick(now_s),
            ]
        )()
        for what, alert, key, closing in changes:
            assert (alert.id in known) == (what != "opened")
            if what == "opened":
                assert key not in known.values()
                known[alert.id] = key
                sequences.append(alert.sequence)
            elif closing:
                assert alert.severity != "urgent" or closing.cause == "acknowledged"
                del known[alert.id]
        assert {alert.id for alert in policy.open_alerts} == known.keys()
        order = [(SEVERITIES.index(a.severity), -a.sequence) for a in policy.open_alerts]
        assert order == sorted(order)
    assert sequences == list(range(1, len(sequences) + 1))
