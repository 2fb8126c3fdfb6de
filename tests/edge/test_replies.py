import dataclasses
import json

import pytest

from pibayes.base.errors import PibayesError
from pibayes.service.config.kiosk import KioskConfig
from pibayes.watch.notice import Link, Notice
from pibayes.watch.phones import load_destinations
from pibayes.watch.reply_topic import UNREACHABLE
from support.watcher import FALL, HEALTHY, Phone, SteppedWatcher, listing
from support.web_hook import WebHook


class Topic:
    failure = None

    def start(self, hear):
        self.hear = hear


class Site(SteppedWatcher):
    """Two phones with buttons, and a broker that keeps what it is sent."""

    def __init__(self, folder):
        self.acks = []
        super().__init__(folder)
        self.phones.append(Phone("other"))
        for phone, person in zip(self.phones, ("Li", "Wang"), strict=True):
            phone.person, phone.reply_topic = person, Topic()
        self.restart()
        self.hear("health", HEALTHY)
        self.hear("alert", FALL)

    def restart(self):
        super().restart()
        self.watcher.replies.start()
        self.watcher.to_devices.connected(self.publish)

    def publish(self, topic, payload):
        self.acks.append(json.loads(payload))
        return len(self.acks)

    def tap(self, token, phone=0, age_s=0):
        self.phones[phone].reply_topic.hear(token, age_s)
        self.deliver()

    def token(self, label="I'm going", phone=0):
        return dict(self.phones[phone].tried[-1].replies)[label]

    def confirm(self):
        self.hear("closed", self.acks[-1] | {"cause": "acknowledged"})


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_a_token_works_once_and_a_resumed_reminder_has_a_fresh_one(site):
    site.tap(used := site.token())
    site.confirm()
    site.wait(301, HEALTHY)
    assert site.titles() == ["URGENT", "ON THE WAY", "URGENT, nobody has arrived"]
    site.restart()
    site.tap(used)
    assert site.titles() == []
    site.tap(site.token())
    assert site.titles() == ["ON THE WAY"]


def test_a_token_is_for_its_own_destination_and_an_open_alert(site):
    token = site.token()
    site.tap(token, phone=1)
    site.hear("closed", {"id": "a", "cause": "acknowledged"})
    site.tap(token)
    site.wait(1)
    assert (site.acks, site.titles()) == ([], ["URGENT", "CLOSED"])
    assert site.store.read("buttons") == {}


def test_of_two_at_once_the_second_hears_who_is_going(site):
    site.tap(site.token())
    site.tap(site.token(phone=1), phone=1)
    site.confirm()
    assert site.acks == [{"id": "a", "by": "Li"}]
    assert "Li responded, and is going" in site.phones[1].taken[-1].body


@pytest.mark.parametrize("label", ["I'm going", "I'm with them"])
def test_reminders_go_on_after_a_refusal(site, label):
    site.tap(site.token(label))
    site.watcher.to_devices.answered(1, is_refused=True)
    site.wait(121, HEALTHY)
    assert site.titles() == ["URGENT", "NOT ACKNOWLEDGED", "URGENT, nobody has responded"]
    site.hear("status", b"offline")
    site.wait(60)
    assert site.watcher.alerts.find("a").going_by is None


def test_a_device_that_says_nothing_has_not_confirmed(site):
    site.tap(site.token())
    site.wait(11, HEALTHY)
    assert site.titles() == ["URGENT", "NOT ACKNOWLEDGED"]
    assert "not confirmed" in site.last_words


def test_going_long_ago_counts_for_nothing(site):
    site.tap(site.token(), age_s=301)
    assert (site.acks, site.titles()) == ([], ["URGENT", "NOT ACKNOWLEDGED"])


def test_a_reply_waits_a_little_for_the_broker(site):
    site.watcher.liveness.broker_lost(UNREACHABLE)
    site.tap(site.token())
    site.wait(2)
    site.watcher.liveness.broker_found()
    site.wait(1, HEALTHY)
    assert site.acks == [{"id": "a", "by": "Li"}]


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_device_that_was_out_of_reach_is_told_the_answer_or_rings_again(site, is_refused):
    """Until it has closed a call for help, it raises no other for that wearer."""
    site.hear("status", b"offline")
    site.tap(site.token("I'm with them"))
    assert (site.acks, site.titles()) == ([], ["URGENT", "CLOSED"])
    site.restart()
    site.hear("open", listing(FALL))
    assert site.acks == [{"id": "a", "by": "Li"}]
    site.watcher.to_devices.answered(1, is_refused)
    site.hear("alert", FALL)
    assert site.titles() == ["URGENT"] * is_refused


def test_a_device_that_was_out_of_reach_is_told_who_set_out(site):
    site.hear("status", b"offline")
    site.tap(site.token())
    site.hear("health", HEALTHY)
    site.hear("open", listing(FALL))
    assert site.acks == [{"id": "a", "by": "Li"}]
    site.confirm()
    assert site.titles() == ["URGENT", "ON THE WAY"]
    site.wait(300, HEALTHY)
    assert site.titles() == ["URGENT, nobody has arrived"]


def test_a_phone_is_told_once_that_its_replies_cannot_be_heard(site):
    site.phone.reply_topic.failure = UNREACHABLE
    site.wait(100, HEALTHY)
    assert site.titles() == ["URGENT", "NOTICE"]
    assert "no buttons" in site.last_words


@pytest.mark.parametrize(
    ("host", "link"), [("127.0.0.1", None), ("192.168.1.20", "http://192.168.1.20:8080/staff")]
)
def test_the_board_is_linked_only_where_a_phone_can_reach_it(site, host, link):
    site.config = dataclasses.replace(site.config, board=KioskConfig(host, 8080))
    site.restart()
    site.hear("alert", FALL | {"id": "b"})
    assert site.phone.taken[-1].board == (link and Link("Open the board", link))


def load(folder, text):
    pytest.importorskip("apprise")
    (folder / "urls").write_text(text, encoding="utf-8")
    return load_destinations(folder / "urls")


def test_another_service_gets_the_link_in_its_text(tmp_path):
    hook = WebHook()
    notice = Notice("a", "URGENT", "Fall.", board=Link("Board", "https://board.example/staff"))
    assert load(tmp_path, f"json://{hook.address}")[0].deliver(notice) is None
    hook.close()
    assert hook.accepted[0]["message"].split() == ["Fall.", "https://board.example/staff"]


@pytest.mark.parametrize("between", [" = ", "=", " ", "\t", ": ", "\uff1a", "\uff1d", ","])
@pytest.mark.parametrize("name", ["王阿姨", "Floor 2"])
def test_a_name_may_stand_before_a_url(tmp_path, name, between):
    url = "ntfys://ntfy.example.org/secret?click=https://example.org/?a=b"
    (plain,), (named,) = load(tmp_path, url), load(tmp_path, name + between + url)
    assert (plain.person, named.person, named.key) == ("ntfy (urls:1)", name, plain.key)
    assert "secret" not in named.reply_topic.url


def test_a_long_name_is_refused_by_its_line(tmp_path):
    with pytest.raises(PibayesError, match="line 1: the name"):
        load(tmp_path, "王" * 65 + " = ntfys://ntfy.example.org/secret")


def test_an_address_copied_from_a_browser_goes_where_apprise_sends_it(tmp_path, monkeypatch):
    (phone,), posted = load(tmp_path, "Li = http://ntfy.sh/secret"), []
    monkeypatch.setattr("requests.post", lambda url, **_: posted.append(url))
    phone.deliver(Notice("a", "URGENT", "Fall."))
    assert posted == ["https://ntfy.sh"]
    assert phone.reply_topic.url.startswith("https://ntfy.sh/pibayes-reply-")
