"""Tiers and quiet hours through the real command, broker and ntfy."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from support.ntfy import Ntfy
from support.service import command, pibayes
from support.waiting import wait_for
from support.watcher import FALL


def test_an_overdue_alert_reaches_the_next_tier_and_a_routine_one_is_silent(
    tmp_path, broker, subscriber, launch
):
    pytest.importorskip("apprise")
    ntfy, now, hour = Ntfy(launch), datetime.now(UTC), timedelta(hours=1)
    (tmp_path / "carers").write_text(ntfy.url("carers"), encoding="utf-8")
    urls = f"{ntfy.url('carers')}\n{ntfy.url('manager')}"
    (tmp_path / "manager").write_text(urls, encoding="utf-8")
    (config := tmp_path / "watch.toml").write_text(
        f'timezone = "UTC"\nstate_dir = "state"\n[mqtt]\nport = {broker.port}\n'
        f'[notify]\nurls_file = "carers"\nquiet_hours = "{now - hour:%H:%M}-{now + hour:%H:%M}"\n'
        '[[notify.escalate]]\nafter_s = 180\nurls_file = "manager"\n',
        encoding="utf-8",
    )

    def hear(topic, priorities):
        wait_for(lambda: len(ntfy.messages(topic)) >= len(priorities), topic)
        assert [message.get("priority", 3) for message in ntfy.messages(topic)] == priorities

    assert command("watch", config, "--test").stdout.count(": sent.") == 2
    time = (now - timedelta(seconds=200)).isoformat()
    listing = {
        "count": 2,
        "alerts": [FALL | {"time": time}, FALL | {"id": "b", "severity": "routine"}],
    }
    subscriber.client.publish("pibayes/d/open", json.dumps(listing), 1, True).wait_for_publish()
    launch(pibayes("watch", config))
    hear("manager", [5, 5])
    closing = {"id": "a", "cause": "acknowledged", "by": "Li"}
    subscriber.client.publish("pibayes/d/closed", json.dumps(closing), 1)
    hear("manager", [5, 5, 3])
    hear("carers", [5, 5, 2, 3])
