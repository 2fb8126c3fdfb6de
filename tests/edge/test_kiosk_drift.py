from contextlib import closing
from types import SimpleNamespace

import pytest

from pibayes import load_model
from pibayes.drift.profile import MIN_ROWS, read_profile
from pibayes.drift.tally import KEPT_PERIODS, Tally
from pibayes.features.drift_monitor.store import DriftStore
from pibayes.features.drift_monitor.summary import DriftSummary
from pibayes.kinds import find_kind
from pibayes.service.clock import Clock
from pibayes.service.health import Health
from pibayes.service.store.database import Database


@pytest.mark.parametrize(
    ("alert_days", "version", "state", "words"),
    [(0, None, "ok", "没有发现"), (1, None, "drifted", "原来"), (1, "old", "collecting", "不够")],
)
def test_staff_read_the_drift_of_the_model_in_use(tmp_path, alert_days, version, state, words):
    model = load_model("fall")
    tally = Tally(read_profile(model, find_kind(model.kind)))
    for is_alert in [False] * KEPT_PERIODS + [True] * alert_days:
        for _ in range(2 * MIN_ROWS):
            tally.add({}, is_alert)
        assert tally.end_day("2026-03-01T00:00:00.000Z")
    with closing(Database(tmp_path, Health("zh"))) as database:
        entry = {"model_version": version or model.version, "periods": tally.periods}
        DriftStore(database, "waist", 0).write(entry)
        config = SimpleNamespace(name="waist", language="zh")
        plan = SimpleNamespace(
            config=config, pipelines=[SimpleNamespace(model=model, kind=find_kind(model.kind))]
        )
        parts = SimpleNamespace(
            config=config, database=database, loop=SimpleNamespace(clock=Clock())
        )
        (shown,) = DriftSummary([plan], parts).listing()
    assert shown["state"] == state and words in shown["text"]
