import numpy as np

from pibayes.base.export_format import unpack
from pibayes.features.review import store as reviews
from pibayes.features.review.snippets import RecentSignal
from pibayes.service.health import Health
from pibayes.service.store.database import Database

DAY_S = 86_400


def test_cases_are_kept_for_the_stated_time_and_number(tmp_path, monkeypatch):
    monkeypatch.setattr(reviews, "MAX_REVIEWS", 3)
    store = reviews.ReviewStore(Database(tmp_path, Health("en")))
    for day in range(4):
        store.put({"id": str(day)}, day * DAY_S, None)
    store.prune(None)
    assert [case["id"] for case in store.newest(9)] == ["3", "2", "1"]
    store.prune((reviews.KEEP_REVIEWS_DAYS + 1.5) * DAY_S)
    assert [case["id"] for case in store.newest(9)] == ["3", "2"]


def test_a_snippet_comes_from_before_a_clock_reset_and_old_signal_is_let_go():
    recent = RecentSignal()
    for t in [*np.arange(6000) / 100, 0.0, 0.01]:
        recent.add(
            {"t": np.array([t]), **{axis: np.array([t / 10]) for axis in ("ax", "ay", "az")}}
        )
    signal = unpack(recent.around(59.0))
    assert (signal["t"][0], signal["t"][-1], signal["ax"][0]) == (-4, 0.99, 5.5)
    assert recent.around(20.0) is None


def test_a_snippet_holds_both_sides_of_a_gap():
    recent, t = RecentSignal(), np.array([1.0, 2.0, 6.0, 7.0])
    recent.add(dict.fromkeys(("t", "ax", "ay", "az"), t))
    assert unpack(recent.around(4.0))["t"] == [-3, -2, 2, 3]
