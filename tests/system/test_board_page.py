"""The board in Chromium, on a real device and a real watcher. The wearers are simulated."""

import json
import threading
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from pibayes.commands.demo.signal import simulate_fall, to_csv
from pibayes.page.pin import set_pin
from pibayes.service.control import ask
from support.axe import check_accessibility
from support.browser import check_layout, fresh_page, press, sees, sign_in
from support.kiosk import PIN, running_kiosk
from support.ports import free_port, is_listening
from support.service import FALL_SENSOR, pibayes, write_config
from support.waiting import wait_for

NEIL, LI = "<b>O'Neil</b> {name}", "<i>Li</i>"
WORN = FALL_SENSOR | {"wearer": NEIL, "place": "Room 102"}
FALL = to_csv(simulate_fall().readings, header=False)
# Whether Chromium mutes an untouched page depends on how it was started.
MUTE_UNTIL_RESUMED = """{
    window.tunes = new Set();
    window.AudioContext = class extends AudioContext {
        constructor() { super(); this.suspend(); }
    };
    window.AudioBufferSourceNode = class extends AudioBufferSourceNode {
        start() { tunes.add(this); super.start(); }
        stop() { tunes.delete(this); super.stop(); }
    };
}"""


@pytest.fixture
def open_site(tmp_path, broker, launch, page):
    def open_site(device, more=""):
        port, state_dir, path = free_port(), tmp_path / "watch", tmp_path / "watch.toml"
        state_dir.mkdir(mode=0o700)
        set_pin(state_dir, PIN)
        path.write_text(
            f'devices = ["{device}"]\nstate_dir = "watch"\n[mqtt]\nport = {broker.port}\n'
            f'[board]\nport = {port}\nstaff = ["Ana", "{LI}"]\n{more}',
            encoding="utf-8",
        )
        watcher = launch(pibayes("watch", path))
        wait_for(lambda: is_listening(port), lambda: watcher.log)
        page.add_init_script(MUTE_UNTIL_RESUMED)
        page.goto(f"http://127.0.0.1:{port}/staff")
        return watcher

    return open_site


@pytest.fixture
def site(tmp_path, broker, subscriber, sensor, launch, open_site):
    sensors = [WORN | {"port": str(sensor.path)}]
    device = launch(pibayes("run", write_config(tmp_path, {"port": broker.port}, sensors)))
    open_site("kiosk-1")

    def ask_device(command, **fields):
        return ask(tmp_path / "state", command, **fields)

    subscriber.wait_for_latest("health", lambda health: health["sensors"]["waist"]["connected"])
    return SimpleNamespace(device=device, ask=ask_device)


def tile(page, name):
    return page.locator(".tile", has_text=name)


def is_sounding(page, wanted):
    wait_for(lambda: page.evaluate("tunes.size") == wanted, "the sound is wrong")


def test_a_locked_site_sounds_and_a_fall_is_answered_by_name_then_judged(site, sensor, page):
    sees(page, "Sound is off")
    press(page, "⚠ Sound is off. Tap to turn it on.")
    expect(page.locator("header .unmute")).to_be_hidden()
    check_layout(page, "site-locked")
    sign_in(page)
    expect(tile(page, NEIL)).to_be_visible()
    is_sounding(page, 0)
    press(page, "Leave")
    sees(page, "Enter the staff PIN")
    assert "O'Neil" not in page.content()

    sensor.write(FALL)
    is_sounding(page, 1)
    press(page, "Staff: acknowledge")
    sign_in(page)
    expect(tile(page, NEIL)).to_contain_text("▲ Fallen")
    fall = page.locator("#alert-list [data-severity=urgent]")
    expect(fall).to_contain_text(f"{NEIL} · Room 102")
    expect(fall).to_contain_text(" ago")
    expect(fall.locator(".reason")).to_contain_text("now lying")
    expect(page.locator("#tab-reviews")).to_be_hidden()
    check_layout(page, "site-fall", may_scroll=True)
    press(fall, "Acknowledge")
    press(page, "Cancel")
    press(fall, "Acknowledge")
    check_layout(page, "site-who", may_scroll=True)
    press(page, LI)
    sees(page, "Acknowledged.")
    is_sounding(page, 0)

    press(page, "History")
    closed = page.locator("#history-list article", has_text="may have fallen")
    expect(closed).to_contain_text(f"Acknowledged · {LI}")
    press(closed, "Record what happened", "Save")
    sees(page, "Choose what it was first.")
    closed.get_by_label("False alarm").check()
    closed.get_by_label("What did you find?").fill("<b>Sat</b> down")
    check_layout(page, "site-history", may_scroll=True)
    with site.device.paused():
        press(page, "Save", "Ana")
        sees(page, "has not confirmed")
    expect(closed.get_by_label("What did you find?")).to_have_value("<b>Sat</b> down")
    press(page, "Save", "Ana")
    expect(closed.locator(".outcome")).to_contain_text("False alarm<b>Sat</b> downAna")
    press(closed, "Correct this")
    closed.get_by_label("Real fall").check()
    closed.get_by_label("What did you find?").clear()
    press(page, "Save", LI)
    expect(closed.locator(".outcome")).to_contain_text(f"Real fall{LI}")
    assert [case["note"] for case in site.ask("reviews")["cases"]] == [None]
    assert [(c["verdict"], c["by"]) for c in site.ask("reviews")["cases"]] == [("right", LI)]
    assert page.locator("b, i").count() == 0

    press(page, "Month")
    check_layout(page, "site-month")
    press(page, "中文")
    with page.expect_download() as sheet:
        page.get_by_role("link", name="下载表格").click()
    assert "language=zh" in sheet.value.url
    assert "O'Neil" in sheet.value.path().read_text(encoding="utf-8")
    with page.expect_popup() as record:
        page.get_by_role("link", name="打开打印页").click()
    sees(record.value, NEIL)


def test_a_site_sets_away_and_standby_and_shows_who_is_going(site, sensor, page):
    def waist():
        return site.ask("health")["sensors"]["waist"]

    sign_in(page)
    tile(page, NEIL).click()
    sees(page, "a fall still does")
    check_layout(page, "site-wearer", may_scroll=True)
    press(page, "Mark as away", "Ana")
    expect(tile(page, NEIL)).to_contain_text("→ Away")
    assert waist()["away"]
    tile(page, NEIL).click()
    press(page, "They are back", "Ana")
    expect(tile(page, NEIL)).not_to_contain_text("Away")
    tile(page, NEIL).click()
    press(page, "Standby 2 h", "Ana")
    expect(tile(page, NEIL)).to_contain_text("StandbyUntil")
    assert waist()["standby_until"]
    assert not waist()["away"]

    def as_if_a_phone_answered(route):
        overview = route.fetch().json()
        overview["alerts"] = [alert | {"going_by": LI} for alert in overview["alerts"]]
        route.fulfill(json=overview)

    page.route("**/overview", as_if_a_phone_answered)
    sensor.write(b"\nhelp\n")
    sees(page, f"{LI} is on the way")
    check_layout(page, "site-going", may_scroll=True)
    press(page.locator("#alert-list [data-severity=urgent]"), "I'm with them")
    press(page, "Ana")
    expect(page.locator("#alert-list [data-severity=urgent]")).to_have_count(0)
    assert all(alert["label"] != "help" for alert in site.ask("open")["alerts"])

    def as_if_nobody_arrived(route):
        history = route.fetch().json()
        gone = {"going_by": "Ana", "arrived_by": None}
        route.fulfill(json=history | {"alerts": [alert | gone for alert in history["alerts"]]})

    page.route("**/history?*", as_if_nobody_arrived)
    press(page, "History")
    expect(page.locator("#history-list")).to_contain_text("Set out · Ana")
    sees(page, "No arrival is recorded")
    page.unroute_all(behavior="ignoreErrors")


def test_a_kiosk_that_has_gone_back_to_its_visitors_still_sounds(kiosk, page):
    page.add_init_script(MUTE_UNTIL_RESUMED)
    page.goto(kiosk.url)
    kiosk.send(b"\nhelp\n")
    is_sounding(page, 1)
    for alert in kiosk.ask("open")["alerts"]:
        kiosk.ask("ack", id=alert["id"], by="Ana")
    is_sounding(page, 0)


def test_200_tiles_keep_their_place_and_none_is_all_right_without_news(
    broker, subscriber, open_site, page, cleanup
):
    well = {"is_worn": True, "state": "ok", "readings": 9, "silent_s": 0, "battery_percent": 80}
    sensors = {f"belt-{n}": well | {"wearer": f"Resident {n}", "problems": []} for n in range(200)}
    stop = threading.Event()

    def be_a_device():
        while not stop.wait(0.5):
            health = {"state": "ok", "problems": [], "sensors": dict(sensors)}
            subscriber.client.publish("pibayes/floor/status", "online")
            subscriber.client.publish("pibayes/floor/health", json.dumps(health))

    threading.Thread(target=be_a_device).start()
    cleanup.callback(stop.set)
    watcher = open_site("floor")
    sign_in(page)
    all_right = page.locator(".tile", has_text="All right")
    expect(all_right).to_have_count(200)
    tile(page, "Resident 150").focus()
    page.evaluate("window.held = [document.activeElement, scrollY]")
    sensors["belt-99"] = sensors["belt-99"] | {"state": "failed", "silent_s": 400}
    expect(page.locator(".tile").first).to_contain_text("Resident 99floor◆ Silent for 6 min")
    assert page.evaluate("held[0] === document.activeElement && Math.abs(held[1] - scrollY) < 150")

    # A click outlasts the next count of the silence.
    tile(page, "Resident 99").get_by_text("Silent for").hover(force=True)
    page.mouse.down()
    sensors["belt-99"] = sensors["belt-99"] | {"silent_s": 460}
    sees(page, "Silent for 7 min")
    page.mouse.up()
    expect(page.locator("#wearer")).to_contain_text("Resident 99 · floor◆ Silent for 7 min")
    press(page, "Close")

    with watcher.paused():
        sees(page, "This page has lost the service")
        expect(all_right).to_have_count(0)
        is_sounding(page, 1)
    expect(all_right).to_have_count(199)
    broker.stop()
    sees(page, "The broker is lost")
    expect(all_right).to_have_count(0)
    expect(page.get_by_text("No alert is open.")).to_have_count(0)
    check_layout(page, "site-no-broker", may_scroll=True)


def test_a_device_takes_a_typed_name_keeps_a_note_and_forgets_a_wearer(tmp_path, browser, page):
    with running_kiosk(tmp_path, WORN) as kiosk, fresh_page(browser) as other:
        page.clock.install()
        for each in (other, page):
            each.goto(f"{kiosk.url}/staff")
            sign_in(each)
        sees(page, "do not reach phones")
        expect(page.locator("#tab-record")).to_be_hidden()
        page.locator("#own-name").fill(" 王护士 ")
        kiosk.send(b"\nhelp\n")
        press(page.locator("#emergency"), "Acknowledge")
        expect(other.locator("#emergency")).to_be_hidden()
        press(page, "History")
        call = page.locator("#history-list article", has_text="calling for help")
        expect(call).to_contain_text("Acknowledged · 王护士")
        press(call, "Record what happened")
        call.get_by_label("Note only").check()
        call.get_by_label("What did you find?").fill("Wanted water")

        page.clock.fast_forward(245_000)
        sees(page, "Enter the staff PIN")
        assert "O'Neil" not in page.content()
        sign_in(page)
        press(page, "History", "Save")
        expect(call.locator(".outcome")).to_contain_text("Wanted water")

        tile(other, NEIL).click()
        press(other.locator("#wearer"), "History")
        expect(other.locator("#history-wearer")).to_have_value(NEIL)
        # Or its silence could raise an alert now, and nothing is deleted while one is open.
        kiosk.ask("standby", sensor="waist", minutes=60)
        for alert in kiosk.ask("open")["alerts"]:
            kiosk.ask("ack", id=alert["id"], by="Ana")
        press(other, "Delete records", "Cancel")
        assert kiosk.ask("history")["alerts"]
        press(other, "Delete records", "Yes, go ahead")
        sees(other, "No closed alerts found.")
        sees(other, "whole site keeps its own copy")
        assert kiosk.ask("history", wearer=NEIL)["alerts"] == []


def test_history_turns_its_pages(kiosk, page):
    for _ in range(60):
        kiosk.ask("test")
        for alert in kiosk.ask("open")["alerts"]:
            kiosk.ask("ack", id=alert["id"], by=f"carer {alert['sequence']}.")
    page.goto(f"{kiosk.url}/staff")
    sign_in(page)
    press(page, "History")
    sees(page, "carer 60.")
    press(page, "Older")
    sees(page, "carer 1.")
    expect(page.get_by_text("carer 60.")).to_have_count(0)
    press(page, "Newer")
    sees(page, "carer 60.")


def test_a_wall_board_goes_back_to_its_tiles_instead_of_locking(open_site, page):
    page.clock.install()
    page.add_init_script("navigator.wakeLock.request = async () => (window.isAwake = true)")
    open_site("floor-1", "keep_showing = true\n")
    sign_in(page)
    assert page.evaluate("window.isAwake")
    sees(page, "Whether an alert is open is not known.")  # Its device was never heard.
    press(page, "History")
    page.clock.fast_forward(245_000)
    sees(page, "Open alerts")
    press(page, "Leave")
    sees(page, "Enter the staff PIN")


def test_a_site_says_who_was_first_asks_for_the_outcome_and_warns_of_a_half_deletion(
    site, sensor, page
):
    check_accessibility(page)
    sign_in(page)
    sensor.write(FALL)
    fall = page.locator("#alert-list [data-severity=urgent]")
    expect(fall).to_be_visible()
    check_accessibility(page)
    press(fall, "Acknowledge")
    check_accessibility(page)
    for alert in site.ask("open")["alerts"]:
        site.ask("ack", id=alert["id"], by="Mei")
    expect(fall).to_have_count(0)
    press(page, "Ana")
    expect(page.locator("#problem")).to_have_text(f"{NEIL} · Already acknowledged by Mei.")
    sensor.write(b"\nhelp\n")
    expect(page.locator("#problem")).to_be_empty()
    press(fall, "Acknowledge")
    press(page, "Ana")

    expect(tile(page, NEIL)).to_contain_text("Fell: record what happened")
    check_layout(page, "site-fell", may_scroll=True)
    tile(page, NEIL).click()
    check_layout(page, "site-fell-wearer", may_scroll=True)
    press(page.locator("#wearer"), "Record what happened")
    expect(page.locator("#history-list")).to_contain_text("Acknowledged · Mei")
    press(page, "Delete records", "Yes, go ahead", "Ana")
    sees(page, "are deleted here. Their device keeps its own copy")
    check_layout(page, "site-deleted", may_scroll=True)
    page.locator("#history-wearer").fill("Nobody")
    press(page, "Find", "Delete records", "Yes, go ahead", "Ana")
    sees(page, "No records were found under the name Nobody")
    for tab in ("history", "record", "health"):
        page.locator(f"#tab-{tab}").press("Enter")
        check_accessibility(page)
