import base64
import hmac
import re
import time
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from pibayes.base.errors import PibayesError
from pibayes.watch.notice import Notice
from pibayes.watch.phones import UNSENT, load_destinations
from support.web_hook import WebHook

apprise = pytest.importorskip("apprise")


def load(folder, text):
    (folder / "urls").write_text(text, encoding="utf-8")
    return load_destinations(folder / "urls")


def test_the_documented_urls_parse(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "watching.md").read_text(encoding="utf-8")
    urls = re.findall(r"^\| .+ \| `(\w+://\S+)` \|", page, re.MULTILINE)
    names = [destination.name.split(" (")[0] for destination in load(tmp_path, "\n".join(urls))]
    assert names == ["WeCom Bot", "DingTalk", "ntfy", "E-Mail"]


def test_a_bad_url_is_named_by_line_only(tmp_path, capfd):
    with pytest.raises(PibayesError, match="line 3") as caught:
        load(tmp_path, "# WatcherRig\r\n\r\nnonsense://hunter2\r\n")
    assert "hunter2" not in f"{caught.value}{capfd.readouterr()}"


def test_markup_stays_text_in_an_email(tmp_path, monkeypatch):
    url = "mailto://user:secret@127.0.0.1?from=a@example.org&to=b@example.org&format=html"
    sent = []
    monkeypatch.setattr(
        type(apprise.Apprise.instantiate(url)), "send", lambda _, **parts: not sent.append(parts)
    )
    assert load(tmp_path, url)[0].deliver(Notice("a", "one\r\nBcc: x", "<b>3F</b>")) is None
    assert sent[0]["body"] == "&lt;b&gt;3F&lt;/b&gt;"
    assert "\n" not in sent[0]["title"]


@pytest.fixture
def hook():
    hook = WebHook()
    yield hook
    hook.close()


@pytest.mark.parametrize("url", ["wecombot://key", "dingtalk://secret@token"])
def test_a_robots_error_code_is_a_failure(tmp_path, monkeypatch, hook, url):
    service = type(apprise.Apprise.instantiate(url))
    monkeypatch.setattr(service, "notify_url", f"http://{hook.address}/send?key=k")
    (robot,) = load(tmp_path, url)
    hook.answer = {"errcode": 45009, "errmsg": "api freq out of limit"}
    assert "45009" in robot.deliver(Notice("a", "URGENT", "三楼")).say("en")
    hook.answer = None
    assert robot.deliver(Notice("a", "URGENT", "三楼")) == UNSENT
    hook.answer = {"errcode": 0}
    assert robot.deliver(Notice("a", "URGENT", "三楼")) is None
    assert hook.accepted[-1]["text"]["content"] == "URGENT\n三楼"


def test_dingtalk_can_verify_the_signature(tmp_path, monkeypatch, hook):
    url = "dingtalk://secret@token"
    service = type(apprise.Apprise.instantiate(url))
    monkeypatch.setattr(service, "notify_url", f"http://{hook.address}/send?key={{token}}")
    load(tmp_path, url)[0].deliver(Notice("a", "URGENT", "Fall."))
    query = dict(parse_qsl(urlsplit(hook.paths[0]).query))
    signed = hmac.digest(b"secret", f"{query['timestamp']}\nsecret".encode(), "sha256")
    assert base64.b64decode(query["sign"]) == signed


def test_setting_the_clock_back_delays_nothing(tmp_path, monkeypatch, hook):
    class AnHourAgo(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - timedelta(hours=1)

    (phone,) = load(tmp_path, f"json://{hook.address}")
    pauses_s = []
    monkeypatch.setattr(time, "sleep", pauses_s.append)
    assert phone.deliver(Notice("a", "URGENT", "one")) is None
    monkeypatch.setattr(apprise.url, "datetime", AnHourAgo)
    monkeypatch.setattr(type(apprise.Apprise.instantiate("json://x")), "request_rate_per_sec", 5)
    for _ in range(2):
        assert phone.deliver(Notice("a", "URGENT", "two")) is None
    assert 0 < max(pauses_s) <= 5
