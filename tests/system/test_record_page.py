"""The month's record with real parts: a device's own reports, and Chromium's printer."""

import re
from datetime import UTC

from pibayes.cli import main
from pibayes.watch.record.month import Month
from pibayes.watch.record.page import MAX_WEARERS, page_of
from support.browser import chromium
from support.kiosk import KIOSK_SENSOR, running_kiosk
from support.waiting import wait_for


def test_the_fullest_record_prints_on_one_sheet():
    month = Month("2030-01", UTC, 0, 31 * 86_400, is_over=False, read_s=0, missed=100, deleted=100)
    names = [f"王秀英 and a name too long for its cell {n}" for n in range(10 * MAX_WEARERS)]
    groups = (group[name] for group in (month.wearers, month.places) for name in names)
    for figures in (month.site, *month.hours, *groups):
        figures.falls.update({"right": 100, "wrong": 100, None: 100})
        figures.waits_s = figures.arrivals_s = [3599] * 200
        figures.unanswered = figures.cancelled = figures.untimed = 100
        figures.add_time({"covered": 1e6})
    with chromium() as browser:
        page = browser.new_page()
        for language in ("en", "zh"):
            page.set_content(page_of(month, language))
            assert re.findall(rb"/Count (\d+)", page.pdf(prefer_css_page_size=True)) == [b"1"]


def test_the_command_deletes_a_wearer_from_a_device(tmp_path, capsys):
    name = "王秀英"
    with running_kiosk(tmp_path, KIOSK_SENSOR | {"wearer": name}) as device:
        forget = ["forget", str(device.config_path), name]
        device.send(b"\nhelp\n")
        calls = wait_for(lambda: device.ask("open")["alerts"], "no call for help")
        assert main(forget) == 2
        for call in calls:
            device.ask("ack", id=call["id"], by="Li")
        assert main(forget) == 0
        assert f"Deleted {name} from this device" in capsys.readouterr().out
        assert device.ask("history")["alerts"] == []
