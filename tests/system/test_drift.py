"""Drift through the real runtime, a pseudo-terminal and SQLite, on a clock that is stepped."""

import json
from datetime import timedelta

import pytest

from pibayes.base.export_format import export_bytes
from pibayes.drift.profile import read_profile
from pibayes.drift.tally import Tally
from pibayes.features.review.export import gather_export
from pibayes.kinds import find_kind
from pibayes.model.scorer import Model
from pibayes.sensors.installed_models import InstalledModels
from pibayes_trainer.cli import main as trainer
from support.clock import FakeClock
from support.in_process import SteppedService
from support.models import binned, document, save
from support.ports import free_port
from support.service import write_config

DAY_S = 86_400
USUAL, HIGH = [1, 3, 5, 7] * 10, [8, 9, 10, 11] * 10
LOAD = {"input": "load", "type": "number", "edges": [2, 4, 6, 7.5], "limit": 0.4}
DRIFT = {"format": 1, "watch": [LOAD | {"counts": {"0": 50, "1": 50, "2": 50, "3": 50}}]}
MODEL = document({"fault": 1, "ok": 9}, [binned("load", [100], [[0, 9], [9, 0]])])


class Site(SteppedService):
    def __init__(self, config, clock=None):
        super().__init__(config, clock)
        self.sensor = self.runtime.sensors.all[0]
        self.until(lambda: self.sensor.counters()["connected"])

    def send(self, lines):
        self.sensor.received("".join(f"{line}\n" for line in lines).encode())

    def day(self, lines):
        self.send(lines)
        self.pass_time(DAY_S)
        return self.drift()

    def drift(self):
        return [a for a in self.open_alerts("equipment") if a.features["cause"] == "drift"]

    def export(self):
        self.runtime.commands["save"]({})
        return gather_export(self.config)

    def rows(self):
        return sum(period["rows"] for period in self.export()["drift"][0]["periods"])


@pytest.fixture
def start(tmp_path, broker, sensor, cleanup):
    def start(drift=DRIFT, clock=None, has_page=False, **keys):
        save(MODEL | ({"drift": drift} if drift else {}), tmp_path / "m.json")
        keys = keys or {"models": ["m.json"], "format": "csv", "columns": ["load"]}
        table = {"name": "door", "port": str(sensor.path)} | keys
        language = "zh" if has_page else "en"
        config = write_config(tmp_path, {"port": broker.port}, [table], language=language)
        if has_page:
            with config.open("a", encoding="utf-8") as file:
                file.write(f"[kiosk]\nport = {free_port()}\n")
        site = Site(config, clock)
        cleanup.callback(site.stop)
        return site

    return start


def test_drift_is_one_alert_that_outlives_a_restart_and_closes_on_recovery(start):
    site = start()
    assert not site.day(USUAL)
    (alert,) = site.day(HIGH)
    assert "Load: was typically 2 to 4, now 7.5 or more" in alert.message
    assert [a.id for a in site.day(HIGH)] == [alert.id]
    site.stop()
    site = start()
    assert [a.id for a in site.drift()] == [alert.id]
    assert site.day([])
    assert not site.day(USUAL)


def test_thin_days_are_pooled_across_restarts_and_a_clock_that_goes_back(start):
    site = start()
    assert not site.day(HIGH[:20])
    site.stop()
    clock = FakeClock()
    clock.wall -= timedelta(days=4000)
    assert start(clock=clock).day(HIGH[:20])


def test_staff_read_the_drift_of_the_model_in_use(start):
    def is_shown(state, words):
        (shown,) = site.runtime.commands["page_overview"]({})["drift"]
        return shown["state"] == state and words in shown["text"]

    site = start(has_page=True)
    assert is_shown("collecting", "不够")
    site.day(USUAL)
    assert is_shown("ok", "没有发现")
    site.day(HIGH)
    assert is_shown("drifted", "原来")
    site.stop()
    site = start(has_page=True)
    assert is_shown("drifted", "原来")
    site.stop()
    site = start(DRIFT | {"watch": [DRIFT["watch"][0] | {"limit": 0.5}]}, has_page=True)
    assert is_shown("collecting", "不够")
    site.stop()
    site = start(None, has_page=True)
    assert is_shown("unwatched", "漂移")


def test_a_new_model_starts_afresh(start):
    site = start()
    assert site.day(HIGH)
    model = Model(MODEL | {"name": "new", "drift": DRIFT})
    InstalledModels(site.config.state_dir).stage(model)
    site.runtime.commands["install"]({"version": model.version})
    assert not site.drift()
    assert site.rows() == 0


@pytest.mark.parametrize("drift", [None, {"format": 1, "watch": [LOAD | {"edges": [2, 1]}]}])
def test_a_model_without_sound_limits_still_scores(start, drift):
    site = start(drift)
    site.send([1, 500])
    assert site.open_alerts("fault")
    assert ("drift.watch[0].edges" in json.dumps(site.runtime.report())) == bool(drift)


def test_the_laptop_reads_an_export(start, tmp_path, capsys):
    site = start()
    site.day(HIGH)
    (export := tmp_path / "export.json").write_bytes(export_bytes(site.export()))
    page = ["--out", str(tmp_path / "page.html")]
    assert trainer(["drift", str(tmp_path / "m.json"), str(export), *page]) == 0
    assert "load: rows 40, distance 1.00, limit 0.40, KS, p <0.0001" in capsys.readouterr().out
    assert trainer(["drift", "fall", str(export), *page]) == 2
    assert "the model that the device ran: test" in capsys.readouterr().err


def test_lift_faults_count_once_and_new_wording_is_told_until_it_is_usual(start):
    def faults(day, symptom):
        return [f"L{unit},2026-03-{day:02}T08:00,{symptom}," for unit in range(30)]

    site = start(models=["lift-priority"])
    for day in range(1, 5):
        assert not site.day(faults(day, "门不开"))
    site.stop()
    site = start(models=["lift-priority"])
    assert site.rows() == 120
    (alert,) = site.day(faults(5, "e21"))
    assert "Wording of the symptoms" in alert.message
    assert not [site.day(faults(day, "e21")) for day in range(6, 14)][-1]


def test_what_a_site_was_always_like_is_excused_but_a_later_change_is_not(start):
    site = start({"format": 1, "watch": [DRIFT["watch"][0] | {"settles": True}]})
    assert [bool(site.day(HIGH)) for _ in range(7)] == [True] * 5 + [False] * 2
    assert all(site.day([0, 1] * 20) for _ in range(20))


def test_a_feature_that_begins_without_values_is_no_drift_and_settles_later():
    model = Model(MODEL | {"drift": DRIFT | {"watch": [DRIFT["watch"][0] | {"settles": True}]}})
    tally, drifted = Tally(read_profile(model, find_kind("table"))), []
    for values in [[None] * 40] * 6 + [HIGH] * 20:
        for value in values:
            tally.add({"load": value}, False)
        assert tally.end_day("")
        drifted.append(bool(tally.drifted()))
    assert drifted == [False] * 6 + [True] + [False] * 19
