"""The database comes to harm under a service that has an alert open."""

import pytest

from pibayes.alerts.alert import Event
from pibayes.service.store.database import DATABASE_NAME
from support.sensor_bench import Bench

FALL = Event("fall", "urgent", "A fall")


@pytest.mark.parametrize("harm", ["overwritten", "deleted"])
def test_open_alerts_outlive_the_file(tmp_path, harm):
    bench = Bench(tmp_path)
    first = bench.alerts.raise_alert(FALL)
    path = tmp_path / "state" / DATABASE_NAME
    if harm == "deleted":
        path.unlink()
    else:
        bench.database.read("PRAGMA wal_checkpoint(TRUNCATE)")
        path.write_bytes(b"\xff" * path.stat().st_size)
        bench.database.read("PRAGMA shrink_memory")
    second = bench.alerts.raise_alert(FALL)
    bench.database.mend()
    assert [alert.id for alert in Bench(tmp_path).alerts.open] == [second.id, first.id]
