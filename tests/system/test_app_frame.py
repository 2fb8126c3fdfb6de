"""Who may use the app, what it leaves behind, and its long work."""

import json
import signal
import stat
import threading
from http.client import HTTPConnection
from io import BytesIO
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
from playwright.sync_api import expect

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes_trainer.app.files import Files, safe_name
from pibayes_trainer.app.tasks import Tasks
from pibayes_trainer.app.wording import describe_problem, for_page
from pibayes_trainer.base.progress import track
from support.app import app_page, started_app
from support.browser import chromium, fresh_page, press, sees
from support.waiting import wait_for


class Visitor:
    def __init__(self, app):
        address = urlsplit(app.address)
        self.port, self.area = address.port, ""
        self.headers = {"Origin": f"http://{address.netloc}"}
        entered = self.ask(f"/?{address.query}")
        self.area, self.cookie = entered.headers["Location"], entered.headers["Set-Cookie"]
        self.headers["Cookie"] = self.cookie.partition(";")[0]

    def ask(self, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port)
        sent = {name: value for name, value in (self.headers | headers).items() if value}
        target = path if path.startswith("/") else self.area + path
        connection.request("GET" if body is None else "POST", target, body, sent)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def upload(self, name, content):
        return json.loads(self.ask(f"files?name={quote(name)}", content).body)


def test_only_the_printed_address_lets_one_in(app):
    visitor = Visitor(app)
    url = visitor.upload("a.csv", b"private")["url"]
    assert visitor.ask(url).body == b"private"
    for path in ("", "start", url, "/", "/?key=wrong", "/?key=%E7%94%B5"):
        assert visitor.ask(path, Cookie=None).status == 403
    assert f"Path={visitor.area[:-1]};" in visitor.cookie and "HttpOnly" in visitor.cookie


@pytest.mark.parametrize(
    "headers",
    [{"Host": "other.test"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Origin": ""}],
)
def test_another_site_is_refused_even_with_the_cookie(app, headers):
    assert Visitor(app).ask("files?name=a.csv", b"a", **headers).status == 403


def test_the_page_cannot_be_framed_and_an_upload_runs_no_script(app):
    visitor = Visitor(app)
    policy = visitor.ask("").headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in policy and "default-src 'none'" in policy
    url = visitor.upload("a.html", b"<script>1</script>")["url"]
    policy = visitor.ask(f"{url}?view").headers["Content-Security-Policy"]
    assert "sandbox" in policy and "script" not in policy


def test_an_upload_stays_in_a_private_folder_and_has_a_limit(app, home):
    visitor = Visitor(app)
    assert visitor.upload("../../台账.csv", b"a")["name"] == "台账.csv"
    [stored] = home.glob("*/work-*/*/台账.csv")
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in stored.parents[:3]} == {0o700}
    assert visitor.ask("files?name=a", b"", **{"Content-Length": "600000000"}).status == 413


@pytest.mark.parametrize(
    ("given", "safe"),
    [
        ("C:\\Users\\a.xlsx", "a.xlsx"),
        ("..", "file"),
        ("NUL.csv", "_NUL.csv"),
        ("a:b\n.csv", "a_b_.csv"),
        ("梯" * 200 + ".xls", "梯" * 50 + ".xls"),
    ],
)
def test_names_are_safe_on_any_system(given, safe):
    assert safe_name(given) == safe


def test_a_second_start_takes_another_port_and_clears_only_what_a_killed_one_left(app, home):
    visitor = Visitor(app)
    url = visitor.upload("mine.csv", b"kept")["url"]
    with started_app(home, "--no-browser", "--port", str(visitor.port)) as second:
        other = Visitor(second)
        other.upload("left.csv", b"a")
        assert other.port != visitor.port
        assert other.ask("start", Cookie=visitor.headers["Cookie"]).status == 403
        second.kill()
    assert list(home.rglob("left.csv"))
    with started_app(home):
        assert not list(home.rglob("left.csv"))
    assert visitor.ask(url).body == b"kept"


def test_closing_its_window_clears_the_uploads(tmp_path):
    with started_app(tmp_path) as app:
        Visitor(app).upload("a.csv", b"a")
        app.send_signal(signal.SIGHUP)
        app.wait(30)
    assert not list(tmp_path.rglob("a.csv"))


def test_the_browser_opens_with_no_key_on_its_command_line_and_no_port_gets_the_cookie(tmp_path):
    opened, program = tmp_path / "opened", tmp_path / "browser"
    program.write_text(f'#!/bin/sh\necho "$1" > {opened}.new && mv {opened}.new {opened}', "utf-8")
    program.chmod(0o700)
    with (
        started_app(tmp_path, "--port", "0", BROWSER=str(program)) as app,
        chromium() as browser,
        fresh_page(browser) as page,
    ):
        wait_for(opened.exists, "the browser")
        target = opened.read_text("utf-8").strip()
        assert app.address.partition("key=")[2] not in target
        page.goto(target)
        sees(page, "What would you like to do?")
        assert page.context.cookies() and not page.context.cookies("http://127.0.0.1:1/")


def test_long_work_is_cancelled_from_the_page(app):
    rows = "".join(f"{n % 97},{n % 89},{'ab'[n % 7 < 3]}\n" for n in range(100))
    file = {"name": "big.csv", "mimeType": "text/csv", "buffer": f"x,y,z\n{rows}".encode()}
    with chromium() as browser, app_page(browser, app, "table") as page:
        page.locator("#job-table input[type=file]").first.set_input_files(file)
        page.get_by_label("Column to predict").select_option("z")
        # However quick this machine is, the work seems to last until Cancel is pressed.
        running = {"state": "running", "steps": [{"done": 1, "total": 4}]}
        page.route("**/tasks/*", lambda route: route.fulfill(json=running))
        press(page, "Learn from this table")
        expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.25")
        with page.expect_response("**/cancel"):
            press(page, "Cancel")
        page.unroute_all(behavior="wait")
        sees(page, "Cancelled.")


def test_a_task_shows_its_progress_and_stops_when_cancelled():
    reached, go_on, ended = threading.Event(), threading.Event(), threading.Event()
    done = []

    def work():
        try:
            for number in track(range(4), "Counting"):
                done.append(number)
                if number == 1:
                    reached.set()
                    go_on.wait()
        finally:
            ended.set()

    tasks = Tasks()
    task = tasks.find(tasks.start(work)["task"])
    reached.wait()
    assert task.status()["steps"] == [{"name": "Counting", "done": 1, "total": 4}]
    task.cancel()
    go_on.set()
    ended.wait()
    assert (done, task.status()) == ([0, 1], {"state": "cancelled"})


def test_a_problem_names_no_folder_option_or_traceback():
    work = Path("/home/wu/work-1")
    message = Message("{path} has {cell!r}. Give --sheet.", path=work / "ab/a.csv", cell="--odd")
    assert for_page(message, work)["en"] == "a.csv has '--odd'."
    assert describe_problem(PibayesError(message))["field"] == "sheet"
    assert "secret" not in describe_problem(KeyError("secret"))["words"].say("en")


def test_uploads_stop_once_their_room_is_full(tmp_path):
    files = Files(tmp_path, room_mb=1)
    kept = [files.receive("a.csv", BytesIO(bytes(600_000))) for _ in range(2)]
    with pytest.raises(PibayesError, match="no room"):
        files.receive("a.csv", BytesIO(b"1"))
    assert sorted(tmp_path.glob("*/*")) == sorted(files.path(each["id"]) for each in kept)
