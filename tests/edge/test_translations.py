"""The sentences in other languages that go with an alert or a report."""

import json
from datetime import UTC, datetime

import pytest

from pibayes.alerts.alert import Event
from pibayes.alerts.emergency import emergency_views, only_the_count
from pibayes.alerts.policy import Moment, Policy
from pibayes.base.messages import GivenWords
from pibayes.base.translations import recall
from pibayes.service.health import Health, SensorPart
from pibayes.watch.payloads import read_alert, read_health

FELL = GivenWords({"en": "A fall", "zh": "跌倒"})
NOW = Moment(datetime(2026, 1, 1, tzinfo=UTC), 0, True)


def raised(language="en", **more):
    event = Event("fall", "urgent", FELL, "belt", "102", wearer="Wang", **more)
    return vars(Policy("d", language, UTC).open(event, None, NOW)[0].alert)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_no_language_names_a_wearer_to_passers_by(language):
    unnamed = emergency_views([raised(language)] * 2, "en")["unnamed_emergency"]
    assert "Wang" not in str(unnamed)
    assert recall(unnamed["message"], unnamed).say("zh").startswith("跌倒")
    assert "102" not in str(only_the_count(unnamed) | {"id": ""})


@pytest.mark.parametrize("odd", [None, 7, [], {"A": 7}, {"A": {"zh": 7}}])
def test_an_older_or_odd_alert_keeps_its_one_language(odd):
    fields = raised() | {"message": "A", "translations": odd}
    heard = read_alert(json.dumps(fields).encode(), "zh")
    assert recall(heard.message, heard.fields).say("zh") == "A"


def test_a_long_alert_reaches_the_board_with_its_message_translated():
    reasons = [GivenWords({"en": f"{n}" * 900, "zh": "长" * 900}) for n in range(9)]
    fields = raised(advice="x" * 600, reasons=reasons)
    heard = read_alert(json.dumps(fields).encode(), "en")
    assert heard.message.endswith("…")
    assert recall(heard.message, heard.fields).say("zh").startswith("跌倒")


def test_many_problems_add_little_to_a_report_and_the_watcher_reads_them_in_its_language():
    health = Health("en")
    for n in range(2000):
        health.set(SensorPart(f"{n}", "x"), GivenWords({"en": f"{n:0200}", "zh": "坏" * 50}))
    report = health.report()
    assert len(json.dumps(report["translations"], ensure_ascii=False).encode()) < 120_000
    assert read_health(json.dumps(report).encode()).problems.say("zh").startswith("坏")
