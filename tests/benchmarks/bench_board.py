"""The board in Chromium, served by a real watcher with 200 wearers and a simulated year.

Each wearer has an alert every other day, charges daily, and drops out twice a day.
"""

import json
import random
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from timing import Comparison

from pibayes.alerts.alert import iso_time
from pibayes.page.pin import set_pin
from pibayes.service.control import ask
from pibayes.watch.record.journal import Journal
from support.broker import Broker, Subscriber
from support.browser import chromium, fresh_page, sign_in
from support.clock import FakeClock
from support.kiosk import PIN
from support.ports import free_port
from support.service import Program, pibayes
from support.waiting import wait_for

WEARERS, DEVICES, DAYS, ROUNDS = 200, 10, 365, 5
DAY = (("covered", 0, 5), ("covered", 5.1, 12), ("standby", 12, 13), ("covered", 13.2, 24))
"""Kinds of time, from and to which hour."""


def wearer(number):
    return {"wearer": f"Resident {number:03}", "place": f"Room {100 + number // 2}"}


def health(device, wearers):
    heard = {"state": "ok", "problems": [], "silent_s": 0, "heard_share": 1, "readings": 9}
    sensors = {f"belt-{n}": heard | wearer(n) for n in range(device, wearers, DEVICES)}
    return {"state": "ok", "problems": [], "run": "r", "sensors": sensors}


def write_year(state_dir, wearers=WEARERS):
    """Spans go straight into the file: a year of reports, two a minute, would take hours."""
    clock, chance = FakeClock(), random.Random(0)
    clock.wall = start = datetime.now(UTC) - timedelta(days=DAYS)
    with closing(Journal(state_dir, clock)) as journal:
        for device in range(DEVICES):
            journal.heard_health(f"floor-{device}", health(device, wearers))
        add_span = partial(journal.file.write, "INSERT INTO spans VALUES (:s, :who, :kind, :e)")
        for day in range(DAYS):
            day_s = (midnight := start + timedelta(days=day)).timestamp()
            add_span(s=day_s, who="", kind="listening", e=day_s + 86_400)
            for number in range(wearers):
                for kind, first, last in DAY:
                    who = wearer(number)["wearer"]
                    add_span(s=day_s + 3600 * first, who=who, kind=kind, e=day_s + 3600 * last)
                if chance.random() < 0.5:
                    clock.wall = midnight + timedelta(hours=23.5 * chance.random())
                    write_alert(journal, clock, chance, f"{day}-{number}", number)
            journal.save()


def write_alert(journal, clock, chance, alert_id, number):
    alert = {"id": alert_id, "label": "fall", "severity": "urgent", "probability": 0.9}
    alert |= {"time": iso_time(clock.now()), "clock_synchronised": True, **wearer(number)}
    alert |= {"message": "Possible fall: {wearer}, {place}, {time}.".format(**alert)}
    alert |= {"sensor": f"belt-{number}", "reasons": ["A hard impact, and then stillness"] * 3}
    journal.opened(f"floor-{number % DEVICES}", alert)
    clock.advance(wait_s := chance.lognormvariate(4, 0.7))
    if wait_s > 180:
        journal.escalated(alert_id, 1)
    answer = {"id": alert_id, "time": iso_time(clock.now()), "by": "Li"}
    journal.closed(answer | {"cause": "acknowledged"})
    journal.outcome(answer | {"verdict": chance.choices(["right", "wrong", None], [1, 8, 1])[0]})


def slowest_s(job):
    def timed():
        start_s = time.perf_counter()
        job()
        return time.perf_counter() - start_s

    return max(timed() for _ in range(ROUNDS))


def compare():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_year(state_dir := folder / "state")
        set_pin(state_dir, PIN)
        broker = stack.enter_context(closing(Broker(folder))).start()
        url = f"http://127.0.0.1:{(port := free_port())}"
        (config := folder / "watch.toml").write_text(
            f'state_dir = "state"\n[mqtt]\nport = {broker.port}\n[board]\nport = {port}\n', "utf-8"
        )
        watcher = Program(pibayes("watch", config), folder / "watch")
        stack.callback(watcher.terminate)
        watcher.wait_for_log(url)
        watcher.wait_for_log("Watching")
        devices = stack.enter_context(closing(Subscriber(broker))).client
        page = stack.enter_context(fresh_page(stack.enter_context(chromium())))
        tools = page.context.new_cdp_session(page)
        tools.send("Network.enable")
        tools.send("Network.setCacheDisabled", {"cacheDisabled": True})
        page.set_viewport_size({"width": 1920, "height": 1080})
        page.goto(f"{url}/staff")
        for device in range(DEVICES):
            devices.publish(f"pibayes/floor-{device}/health", json.dumps(health(device, WEARERS)))
        wait_for(lambda: len(ask(state_dir, "page_overview")["wearers"]) == WEARERS, "no wearers")
        sign_in(page)  # Not sooner: the page would keep its answer from before there were any.
        last_month = f"{datetime.now(UTC).replace(day=1) - timedelta(days=2):%Y-%m}"

        def open_board():
            page.goto(f"{url}/staff")
            tiles = "document.querySelectorAll('#wearer-list [data-status=ok]')"
            page.wait_for_function(f"() => {tiles}.length == {WEARERS}")
            page.evaluate("() => new Promise(requestAnimationFrame)")

        def open_history():
            open_board()
            page.click("#tab-history")
            page.wait_for_function("() => document.querySelector('#history-list').children.length")

        def open_record():
            page.goto(f"{url}/record?month={last_month}")
            assert "180 others" in page.inner_text("body")

        for name, job, target in (
            ("Open the board: 200 wearers, a simulated year", open_board, 1),
            ("Open the board, and then its history", open_history, 0),
            ("Open last month's record", open_record, 0),
        ):
            yield Comparison(name, slowest_s(job), "A second", 1.0, target)
