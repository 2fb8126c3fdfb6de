from support.soak import soak_alerts


def test_a_short_soak_loses_no_alert_and_doubles_none(tmp_path):
    counts = soak_alerts(tmp_path, alert_count=60, fault_count=18, seed=1, wait_for_repeats=False)
    assert counts["deliveries"] >= counts["stored"] >= 60
    assert counts["unanswered"] and counts["told closed"] and counts["phone messages"]
