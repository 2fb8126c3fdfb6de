"""The page's server, in front of the real service."""

import csv
import io
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from pibayes.commands.demo.signal import simulate_fall
from pibayes.page import service_client
from pibayes.page.sessions import RefusalError
from support.kiosk import PIN, running_kiosk
from support.ports import free_port, is_listening
from support.service import FALL_SENSOR, pibayes, stored_alerts
from support.waiting import wait_for


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with running_kiosk(tmp_path_factory.mktemp("kiosk")) as page:
        yield page


@pytest.fixture
def page(running):
    running.cookie = ""
    return running


def page_pid(page):
    tasks = Path(f"/proc/{page.service.process.pid}/task")
    (pid,) = "".join(path.read_text() for path in tasks.glob("*/children")).split()
    return int(pid)


def problems(page):
    return " ".join(page.ask("health")["problems"])


def test_staff_addresses_need_a_session_and_logging_out_ends_it(page):
    paths = [f"/api/staff/{name}" for name in ("overview", "visits", "export", "visits.csv")]
    assert {page.get(path).status for path in [*paths, "/api/staff/signal?id=1"]} == {401}
    assert page.post("/api/staff/ack", {"id": "1"}).status == 401
    assert "HttpOnly; Path=/; SameSite=Strict" in page.log_in().headers["Set-Cookie"]
    assert {page.get(path).status for path in paths} == {200}
    cookie = page.cookie
    page.post("/api/staff/logout")
    assert page.get(paths[0], Cookie=cookie).status == 401


def test_staff_can_give_only_the_listed_commands(page):
    page.log_in()
    assert page.post("/api/staff/rollback").status == 404
    reply = page.post("/api/staff/ack", {"command": "test", "id": "none", "state_dir": "x"})
    assert (reply.status, "no alert" in reply.json["error"]) == (400, True)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_post(page, headers):
    for reply in (page.get("/api/state", **headers), page.post("/api/visit/clear", **headers)):
        assert reply.status == 403
        assert "Access-Control-Allow-Origin" not in reply.headers


@pytest.mark.parametrize("headers", [{"X-Pibayes": ""}, {"Content-Type": "text/plain"}])
def test_a_form_cannot_post(page, headers):
    assert page.post("/api/visit/clear", **headers).status == 403


@pytest.mark.parametrize("path", ["/", "/staff", "/static/api.js"])
def test_pages_may_not_be_framed_or_run_inline_script(page, path):
    reply = page.get(path)
    policy = reply.headers["Content-Security-Policy"]
    assert reply.status == 200 and "frame-ancestors 'none'" in policy and "unsafe" not in policy


@pytest.mark.parametrize(
    ("body", "status"),
    [("{", 400), ("[]", 400), ("[" * 5000, 400), ('{"age": 7}', 400), (" " * 9000, 413)],
    ids=lambda value: str(value)[:10],
)
def test_a_bad_body_gets_an_error(page, body, status):
    headers = {"Content-Type": "application/json", "X-Pibayes": "1"}
    reply = page.request("POST", "/api/visit/start", body, headers)
    assert reply.status == status
    assert list(reply.json) == (["error", "error_zh"] if status == 400 else ["error"])


def test_only_the_visit_on_screen_can_be_continued(page):
    page.log_in()
    earlier = page.post("/api/staff/visit_enter", {"code": "B2", "walk_s": 20}).json["id"]
    assert page.post("/api/visit/start", {"visit": earlier}).status == 400
    shown = page.post("/api/visit/start", {"code": "B2"}).json["visit"]
    assert page.post("/api/visit/start", {"visit": shown, "test": "tug"}).json["visit"] == shown
    assert b"B2" not in page.get("/api/state").body
    page.post("/api/visit/clear")
    assert page.get("/api/state").json["visit"]["phase"] == "idle"
    assert page.post("/api/visit/start", {"visit": shown}).status == 400


def test_a_visit_is_in_the_sheet_until_it_is_deleted(page):
    def rows():
        text = page.get("/api/staff/visits.csv").body.decode("utf-8-sig")
        return [row for row in csv.DictReader(io.StringIO(text)) if row["visitor"] == "C3"]

    page.log_in()
    page.post("/api/staff/visit_enter", {"code": "c3", "tug_s": 18, "fell_past_year": True})
    assert [(row["label"], float(row["tug_s"])) for row in rows()] == [("faller", 18)]
    assert page.post("/api/staff/visit_delete", {"code": "C3"}).json == {"deleted": 1}
    assert rows() == []


def test_a_frozen_page_delays_no_fall_and_staff_then_answer_it(page):
    pid = page_pid(page)
    os.kill(pid, signal.SIGSTOP)
    try:
        page.send(simulate_fall().to_csv(header=False))
        wait_for(lambda: "fall" in [a["label"] for a in stored_alerts(page.config_path)], "no fall")
    finally:
        os.kill(pid, signal.SIGCONT)
    wait_for(lambda: page.get("/api/state").json["emergency"], "the page shows no fall")
    fall = page.get("/api/state").json["emergency"]
    assert (fall["label"], fall["place"]) == ("fall", "Lobby")
    page.log_in()
    assert page.get(f"/api/staff/signal?id={fall['id']}").json["signal"]
    page.post("/api/staff/mark", {"id": fall["id"], "verdict": "wrong"})
    assert page.post("/api/staff/ack", {"id": fall["id"]}).status == 200
    assert page.get("/api/state").json["emergency"] is None
    (case,) = page.get("/api/staff/export").json["cases"]
    assert (case["verdict"], case["by"]) == ("wrong", "page")


def test_a_page_that_has_lost_the_service_says_so(page):
    with page.service.paused():
        wait_for(lambda: page.get("/api/state").status == 503, "the page did not notice")
    wait_for(lambda: page.get("/api/state").status == 200, "the page did not recover")


def test_the_pin_is_set_from_the_command_line_and_the_page_restarts_and_ends(tmp_path):
    with running_kiosk(tmp_path, FALL_SENSOR, pin=None) as page:
        state = page.get("/api/state").json
        assert (state["has_pin"], state["visit"], page.log_in().status) == (False, None, 409)
        subprocess.run(pibayes("pin", page.config_path), input=f"{PIN}\n".encode(), check=True)
        assert page.log_in().status == 200
        assert page.log_in("000000").json == {"error": "wrong", "tries_left": 4}

        os.kill(page_pid(page), signal.SIGKILL)
        page.service.wait_for_log(page.url, count=2)
        assert "The page stopped" in page.service.log and "page" not in problems(page)
        assert page.log_in("000000").json["tries_left"] == 3

        page.service.kill()
        wait_for(lambda: not is_listening(page.port), "the page was left behind")


def test_a_busy_port_is_a_health_problem_until_it_is_free(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        with running_kiosk(tmp_path, FALL_SENSOR, port=port) as page:
            page.service.wait_for_log("The page cannot listen")
            assert f"127.0.0.1:{port} (Address already in use)" in problems(page)
            holder.close()
            page.wait_until_ready()
            assert page.service.terminate() == 0
            assert not is_listening(port)


def test_a_missing_extra_is_a_health_problem_that_names_its_cure(tmp_path, monkeypatch):
    (tmp_path / "flask.py").write_bytes(b"raise ModuleNotFoundError(name='flask')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with running_kiosk(tmp_path, FALL_SENSOR, port=free_port()) as page:
        page.service.wait_for_log("flask is not installed")
        assert 'pip install ".[kiosk]"' in problems(page)


def test_visitors_requests_are_limited_and_staff_are_still_served(page, monkeypatch):
    monkeypatch.setattr(service_client, "VISITOR_WINDOW_S", 3600)
    client = service_client.ServiceClient(page.state_dir)
    for _ in range(service_client.MAX_VISITOR_REQUESTS):
        client.change_for_visitor("visit_clear", {})
    with pytest.raises(RefusalError, match="too many"):
        client.change_for_visitor("visit_clear", {})
    assert "alerts" in client.poll("page_overview")
