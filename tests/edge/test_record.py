from support.watcher import FALL, listing


def test_history_has_each_closed_alert_once_across_repeats_and_restarts(rig):
    closing = {"id": "a", "cause": "acknowledged", "by": "Li", "time": "2030-01-02T03:05:00.000Z"}
    rig.hear("alert", FALL)
    assert rig.watcher.journal.history()["alerts"] == []
    rig.hear("closed", closing)
    rig.restart()
    rig.hear("alert", FALL)
    rig.hear("open", listing(closed=[closing], sequence=1), retained=True)
    (alert,) = rig.watcher.journal.history()["alerts"]
    assert {"id": alert["id"], **alert["closing"]} == closing
