"""What the service has worded follows the page's language, and its times ignore the browser's."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from pibayes.commands.demo.signal import simulate_fall, to_csv
from pibayes.page.pin import set_pin
from pibayes.service.control import ask
from support.browser import press, sign_in
from support.kiosk import PIN, running_kiosk
from support.ports import free_port, is_listening
from support.service import FALL_SENSOR, pibayes, write_config
from support.waiting import wait_for

WORN = FALL_SENSOR | {"wearer": "Wang", "place": "102"}
FALL = to_csv(simulate_fall().readings, header=False)
CHINESE, ENGLISH = re.compile("[一-鿿]"), re.compile("[A-Za-z]+ [a-z]+ [a-z]+")


@pytest.fixture(autouse=True)
def _browser_abroad(page):
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setTimezoneOverride", {"timezoneId": "America/Los_Angeles"})


def speaks(part, language):
    wanted, other = (CHINESE, ENGLISH) if language == "zh" else (ENGLISH, CHINESE)
    expect(part).to_contain_text(wanted)
    expect(part).not_to_contain_text(other)


def switches(page, part):
    """From English to Chinese and back."""
    for language in ("en", "zh"):
        speaks(part, language)
        page.evaluate("document.getElementById('language').click()")


def shows_only(card, iso, zone):
    moment = datetime.fromisoformat(iso).astimezone(ZoneInfo(zone))
    expect(card).to_contain_text(f"{moment:%Y-%m-%d %H:%M:%S}")
    assert re.findall(r"(?<![\d:])\d\d:\d\d", card.inner_text()) == [f"{moment:%H:%M}"] * 2


def test_a_fall_in_either_language_and_one_zone_across_a_restart(tmp_path, page):
    with running_kiosk(tmp_path, WORN, language="zh", timezone="Asia/Kathmandu") as kiosk:
        kiosk.send(FALL)
        page.goto(kiosk.url)
        speaks(cover := page.locator("#emergency .message"), "zh")
        page.evaluate("document.getElementById('language').click()")
        speaks(cover, "en")
        assert "Wang" not in str(kiosk.get("/api/state").json)
        (alert,) = (each for each in kiosk.ask("open")["alerts"] if each["label"] == "fall")
        assert "  " not in str(alert["translations"])

        kiosk.service.kill()
        kiosk.start()
        kiosk.wait_until_ready()
        page.goto(f"{kiosk.url}/staff")
        speaks(cover, "zh")
        page.evaluate("document.getElementById('language').click()")
        press(page, "Staff: acknowledge")
        press(page, *PIN, "Sign in")
        switches(page, card := page.locator("#alert-list [data-severity=urgent]"))
        shows_only(card, alert["time"], "Asia/Kathmandu")

        kiosk.ask("ack", id=alert["id"], by="按钮")
        press(page, "History")
        switches(page, card := page.locator("#history-list article", has_text="Wang").last)
        shows_only(card, alert["time"], "Asia/Kathmandu")


def test_a_lift_its_reasons_and_a_time_reported_with_no_zone(tmp_path, page):
    lifts = {"name": "lifts", "models": ["lift-priority"]}
    with running_kiosk(tmp_path, lifts, timezone="Asia/Shanghai") as kiosk:
        reported = datetime.now(ZoneInfo("Asia/Shanghai"))
        kiosk.ask("report", unit="A", symptom="door", reported=f"{reported:%Y-%m-%d %H:%M}")
        page.goto(f"{kiosk.url}/staff")
        sign_in(page)
        switches(page, page.locator("#alert-list .card"))
        press(page, "Lifts")
        switches(page, page.locator("#fault-list .card"))
        expect(page.locator("#fault-list .title")).to_contain_text(f"{reported:%H:%M}")


def test_the_board_in_either_language_and_the_sites_zone(tmp_path, broker, launch, page):
    """The device speaks Chinese, keeps another zone, and has lost its only sensor."""
    port, path = free_port(), tmp_path / "watch.toml"
    (tmp_path / "watch").mkdir(mode=0o700)
    set_pin(tmp_path / "watch", PIN)
    path.write_text(
        'devices = ["kiosk-1"]\nstate_dir = "watch"\ntimezone = "Asia/Kathmandu"\n'
        f"[mqtt]\nport = {broker.port}\n[board]\nport = {port}\n"
    )
    watcher = launch(pibayes("watch", path))
    wait_for(lambda: is_listening(port), lambda: watcher.log)
    page.goto(f"http://127.0.0.1:{port}/staff")
    sign_in(page)
    switches(page, page.locator("#health-report li"))

    sensors = [WORN | {"port": str(tmp_path / "absent")}]
    config = write_config(tmp_path, {"port": broker.port}, sensors, language="zh", timezone="UTC")
    launch(pibayes("run", config))
    expect(problem := page.locator("#health-report li").first).to_contain_text("Wang")
    speaks(problem, "en")
    press(page, "中文")
    expect(problem).to_contain_text(CHINESE)
    press(page, "English")
    test_id = ask(tmp_path / "state", "test")["id"]
    (alert,) = (a for a in ask(tmp_path / "state", "open")["alerts"] if a["id"] == test_id)
    switches(page, card := page.locator("#alert-list .card", has_text=re.compile("TEST|测试")))
    shows_only(card, alert["time"], "Asia/Kathmandu")
