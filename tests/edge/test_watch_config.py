"""The watcher's file, and the outside heartbeat."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pibayes.base.errors import PibayesError
from pibayes.watch.config import load_watch_config
from pibayes.watch.heartbeat import Heartbeat, read_heartbeat_url

TIER = '[[notify.escalate]]\nafter_s = {}\nurls_file = "{}"\n'


def load(folder, text):
    (folder / "watch.toml").write_text(text, encoding="utf-8")
    return load_watch_config(folder / "watch.toml")


def test_tiers_are_sorted_and_a_credential_stands_for_its_file(tmp_path, monkeypatch):
    (credentials := tmp_path / "credentials").mkdir()
    (credentials / "manager").touch()
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(credentials))
    config = load(tmp_path, TIER.format(600, "manager") + TIER.format(10, "nurse"))
    assert config.tiers == ((10, tmp_path / "nurse"), (600, credentials / "manager"))


@pytest.mark.parametrize("text, hours", [("21:30-6:00", (1290, 360)), ("", None)])
def test_the_quiet_hours_can_be_moved_or_ended(tmp_path, text, hours):
    assert load(tmp_path, f'[notify]\nquiet_hours = "{text}"').quiet_hours == hours


@pytest.mark.parametrize(
    "text, words",
    [
        (TIER.format(9, "nurse"), "from 10"),
        ("[[notify.escalate]]\nafter_s = 60", '"urls_file" is missing'),
        ("[notify.escalate]\nafter_s = 60", r"\[\[notify.escalate\]\]"),
        ('[notify]\nquiet_hours = "night"', "two times"),
        ('devices = ["a/b"]', "cannot be 'a/b'"),
        ('devices = "a"', "must be a list"),
        ('device = "a"\ndevices = ["b"]', "Keep one"),
        ('timezone = "Beijing"', "Asia/Shanghai"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    with pytest.raises(PibayesError, match=words):
        load(tmp_path, text)


@pytest.mark.parametrize("text", ["", "SECRET", "ftp://localhost/SECRET", "http://[SECRET"])
def test_a_bad_heartbeat_url_is_refused_and_not_shown(tmp_path, text):
    (tmp_path / "url").write_text(text, encoding="utf-8")
    with pytest.raises(PibayesError, match="one URL") as caught:
        read_heartbeat_url(tmp_path / "url")
    assert "SECRET" not in str(caught.value).replace(str(tmp_path), "")


def test_the_heartbeat_is_called_only_while_the_watcher_is_well(rig, capsys):
    calls, statuses, is_well = [], [200, 500, 200], True

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            calls.append(rig.clock.monotonic_s())
            self.send_response_only(statuses.pop(0))
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/SECRET"
        heartbeat = Heartbeat(url, 60, rig.loop, rig.watcher.notifier, lambda: is_well)
        for second in range(300):
            is_well = second < 100
            heartbeat.tick()
            for thread in threading.enumerate():
                if thread.name == "heartbeat":
                    thread.join()
            rig.loop.run_ready()
            rig.clock.advance(1)
        server.shutdown()
    assert calls == [0, 60, 70]
    said = capsys.readouterr().err
    assert "Cannot call" in said and "answers again" in said and "SECRET" not in said
