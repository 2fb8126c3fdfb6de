"""The board as an outside program meets it: a real watcher, broker and device."""

import http.client
import json
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

import pytest

from pibayes.base.messages import Message
from pibayes.service.config.kiosk import KioskConfig
from pibayes.service.control import ask
from pibayes.watch.board import Board
from support.broker import find_program
from support.kiosk import PIN, Kiosk, Reply, running_kiosk
from support.ports import free_port
from support.service import FALL_SENSOR, pibayes, write_config
from support.waiting import wait_for
from support.watcher import HEALTHY, SteppedWatcher

WEARER = {"wearer": "王秀英", "place": "Room 101"}
FALL = {"id": "a1", "severity": "urgent", "probability": None, "message": "Fall.", "reasons": []}
PROXIED = {"X-Forwarded-For": "192.0.2.7"}


def write_watch_config(folder, broker, port):
    path = folder / "watch.toml"
    path.write_text(
        f'state_dir = "board"\ndevices = ["kiosk-1", "floor-9"]\n[mqtt]\nport = {broker.port}\n'
        f'[board]\nport = {port}\nstaff = ["Li", "陈"]\n',
        encoding="utf-8",
    )
    return path


@pytest.fixture
def board(tmp_path, broker, launch):
    port = free_port()
    board = Kiosk(write_watch_config(tmp_path, broker, port), port, None)
    subprocess.run(pibayes("pin", board.config_path), input=PIN, text=True, check=True)
    board.service = launch(pibayes("watch", board.config_path))
    board.service.wait_for_log(board.url)
    board.service.wait_for_log("Watching")
    assert board.get("/api/staff/overview").status == 401
    assert board.log_in().status == 200
    return board


def overview(board, condition):
    def matching():
        return condition(answer := board.get("/api/staff/overview").json) and answer

    return wait_for(matching, lambda: board.get("/api/staff/overview").json)


def statuses(tiles):
    return [tile["status"] for tile in tiles]


def test_staff_answer_a_call_through_the_board(tmp_path, broker, sensor, launch, board):
    sensors = [FALL_SENSOR | WEARER | {"port": str(sensor.path)}]
    device = launch(pibayes("run", write_config(tmp_path, {"port": broker.port}, sensors)))
    seen = overview(board, lambda answer: answer["wearers"])
    assert (seen["staff"], seen["broker"]) == (["Li", "陈"], "connected")
    assert seen["devices"][0] | {"problems": 0, "translations": 0} == {
        "name": "floor-9", "status": "unknown", "problems": 0, "translations": 0,
    }  # fmt: skip
    state_dir = tmp_path / "state"
    wait_for(lambda: ask(state_dir, "health")["sensors"][FALL_SENSOR["name"]]["connected"], "port")
    sensor.write(b"\nhelp\n")
    alert = overview(board, lambda answer: statuses(answer["wearers"]) == ["help"])["alerts"][0]
    assert (alert["device"], alert["wearer"], alert["going_by"]) == ("kiosk-1", "王秀英", None)

    def acknowledge(by):
        return board.post("/api/staff/ack", {"id": alert["id"], "by": by})

    with ThreadPoolExecutor() as pool:
        replies = dict(zip(("Li", "陈"), pool.map(acknowledge, ("Li", "陈")), strict=True))
    first, second = sorted(replies, key=lambda by: replies[by].status)
    assert (replies[first].status, replies[second].status) == (200, 400)
    assert replies[second].json["error"] == f"Already acknowledged by {first}."
    assert alert["id"] not in str(ask(state_dir, "open"))

    for mark in ({"verdict": "wrong"}, {"verdict": "wrong"}, {"verdict": "note", "note": "Sat."}):
        reply = board.post("/api/staff/mark", {"id": alert["id"], "by": "Li"} | mark)
        assert reply.status == 200, reply.body
    past = board.get(f"/api/staff/history?wearer={quote('王秀英')}").json["alerts"][0]
    assert (past["closing"]["by"], past["outcome"]["verdict"]) == (first, "wrong")
    assert past["outcome"]["note"] == "Sat."

    for path in ("/record", "/api/staff/record.csv"):
        assert "王秀英" in board.get(f"{path}?language=zh").body.decode()
        assert board.get(f"{path}?month=soon").status == 400
        assert board.get(path, Cookie="").status == 401

    for wish, status in (({"away": True}, "away"), ({"minutes": 5}, "standby")):
        for each in ({"minutes": 0}, wish):
            reply = board.post("/api/staff/standby", {"sensor": FALL_SENSOR["name"]} | each)
            assert reply.status == 200, reply.body
        assert statuses(board.get("/api/staff/overview").json["wearers"]) == [status]
    for mistake in ({"minutes": -1}, {"minutes": "5"}, {"minutes": 5, "sensor": "x"}, {}):
        request = {"sensor": FALL_SENSOR["name"]} | mistake
        assert board.post("/api/staff/standby", request).status == 400

    assert board.post("/api/staff/forget_wearer", {"wearer": "王秀英"}).json["alerts"] >= 1
    assert alert["id"] not in board.get("/api/staff/history").body.decode()

    device.kill()
    overview(board, lambda answer: statuses(answer["wearers"]) == ["unknown"])
    broker.stop()
    wait_for(lambda: board.get("/api/state").json["broker"] == "lost", "the broker is not missed")


def test_nothing_is_done_or_ok_without_the_devices_word(subscriber, board):
    report = {"state": "ok", "problems": [], "readings": 9, "silent_s": 0} | WEARER
    health = {"state": "ok", "problems": [], "sensors": {"belt": report}}
    subscriber.client.publish("pibayes/kiosk-1/health", json.dumps(health), 1, retain=True)
    overview(board, lambda answer: statuses(answer["wearers"]) == ["ok"])
    subscriber.client.publish("pibayes/kiosk-1/alert", json.dumps(FALL), 1)
    overview(board, lambda answer: answer["alerts"])
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(board.post, "/api/staff/ack", {"id": "a1"})
        wait_for(lambda: subscriber.on("ack"), "nothing was passed on")
        assert board.get("/api/state").json["emergency"]["id"] == "a1"
        assert not waiting.done()
        assert "has not confirmed" in waiting.result().json["error"]
    assert board.get("/api/staff/overview").json["alerts"][0]["id"] == "a1"

    subscriber.client.publish("pibayes/kiosk-1/alert", json.dumps(FALL | {"id": "a2"}), 1)
    subscriber.client.publish("pibayes/kiosk-1/status", "offline", 1)
    overview(board, lambda answer: "lost" in statuses(answer["devices"]))
    reply = board.post("/api/staff/ack", {"id": "a2", "by": "Li"})
    assert (reply.status, "may still be sounding" in reply.json["error"]) == (400, True)
    overview(board, lambda answer: not answer["alerts"])
    still_open = {"count": 2, "alerts": [FALL, FALL | {"id": "a2"}]}
    subscriber.client.publish("pibayes/kiosk-1/open", json.dumps(still_open), 1)
    wait_for(lambda: len(subscriber.on("ack")) == 3, "the device was not told on its return")
    assert sorted(ack["id"] for ack in subscriber.payloads("ack")) == ["a1", "a1", "a2"]


def test_the_released_role_is_shown_as_refused(tmp_path, broker, subscribe, request):
    (tmp_path / "acl").write_text("topic read pibayes/#\ntopic write pibayes/+/alert\n", "utf-8")
    broker.stop()
    broker.start(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    board = request.getfixturevalue("board")
    subscribe().client.publish("pibayes/kiosk-1/alert", json.dumps(FALL), 1)
    overview(board, lambda answer: answer["alerts"])
    for name in ("ack", "arrived"):
        reply = board.post(f"/api/staff/{name}", {"id": "a1"})
        assert (reply.status, "refused" in reply.json["error"]) == (400, True)
    assert board.get("/api/state").json["emergency"]["id"] == "a1"


def test_a_lost_broker_sounds_until_somebody_answers(tmp_path):
    stepped = SteppedWatcher(tmp_path)
    commands = Board(stepped.config, KioskConfig(), stepped.watcher, stepped.loop).commands()
    stepped.watcher.liveness.broker_lost(Message("Unplugged."))
    stepped.wait(15)
    alarm = commands["page_state"]({})["emergency"]
    assert commands["ack"]({"id": alarm["id"], "by": "Li"}) == {}
    with pytest.raises(ValueError, match="Already acknowledged by Li"):
        commands["ack"]({"id": alarm["id"], "by": "陈"})
    assert commands["page_state"]({})["emergency"] is None
    assert commands["page_overview"]({})["health"]["problems"] == [alarm["message"]]


def test_whoever_is_going_quiets_the_board_and_arrives_there(tmp_path):
    stepped = SteppedWatcher(tmp_path)
    commands = Board(stepped.config, KioskConfig(), stepped.watcher, stepped.loop).commands()
    stepped.hear("alert", FALL)
    stepped.watcher.answers.going("a1", "Li")
    stepped.hear("closed", {"id": "a1", "cause": "acknowledged", "by": "Li"})
    assert commands["page_state"]({})["emergency"] is None
    assert commands["page_overview"]({})["alerts"][0]["going_by"] == "Li"
    stepped.wait(301, HEALTHY)
    assert commands["page_state"]({})["emergency"]["id"] == "a1"
    assert commands["ack"]({"id": "a1", "by": "Li"}) == {}
    assert commands["page_overview"]({})["alerts"] == []


def test_a_retained_report_is_no_evidence(subscriber, request):
    report = {"state": "ok", "problems": [], "readings": 9, "silent_s": 0} | WEARER
    health = json.dumps({"state": "ok", "problems": [], "sensors": {"belt": report}})
    subscriber.client.publish("pibayes/kiosk-1/health", health, 1, True).wait_for_publish()
    board = request.getfixturevalue("board")
    subscriber.client.publish("pibayes/kiosk-1/open", json.dumps({"count": 1, "alerts": [FALL]}), 1)
    seen = overview(board, lambda answer: answer["alerts"])
    assert statuses(seen["wearers"] + seen["devices"]) == ["unknown"] * 3


def test_a_busy_port_does_not_stop_the_watching(tmp_path, broker, subscriber, launch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        config = write_watch_config(tmp_path, broker, taken.getsockname()[1])
        watcher = launch(pibayes("watch", config))
        watcher.wait_for_log("under [board]")
        watcher.wait_for_log("Watching")
        subscriber.client.publish("pibayes/kiosk-1/alert", json.dumps(FALL), 1)
        watcher.wait_for_output("Fall.")


def test_a_name_needs_the_pin_and_the_visitors_screen_stays_local(tmp_path):
    with running_kiosk(tmp_path, FALL_SENSOR | WEARER) as kiosk:
        kiosk.send(b"\nhelp\n")
        shown = wait_for(lambda: kiosk.get("/api/state").json["emergency"], "no alert")
        assert ("Room 101" in shown["message"], "王秀英" in str(shown)) == (True, False)
        afar = kiosk.get("/api/state", **PROXIED).json["emergency"]
        assert {key for key in afar if afar[key]} == {"id", "count"}
        assert kiosk.get("/", **PROXIED).headers["Location"] == "/staff"
        for headers in (PROXIED, {"Host": "192.0.2.1"}):
            assert kiosk.post("/api/visit/start", **headers).status == 403
        kiosk.log_in()
        assert kiosk.get("/api/state", **PROXIED).json["emergency"]["wearer"] == "王秀英"
        assert kiosk.get("/api/state", Referer=f"{kiosk.url}/").json["emergency"] == shown

        kiosk.service.terminate()
        with kiosk.config_path.open("a", encoding="utf-8") as file:
            file.write("visitors_on_network = true\n")
        kiosk.start()
        kiosk.wait_until_ready()
        assert kiosk.get("/", **PROXIED).status == 200
        assert kiosk.get("/api/state", **PROXIED).json["emergency"] == shown


def test_https_with_the_caddyfile(tmp_path, board, launch):
    caddy, port = find_program("caddy"), free_port()
    text = (Path(__file__).parents[2] / "deploy/Caddyfile").read_text(encoding="utf-8")
    text = text.replace("https://192.168.1.20 {", f"https://127.0.0.1:{port} {{\nbind 127.0.0.1")
    text = text.replace("192.168.1.20", "127.0.0.1").replace(":8080", f":{board.port}")
    (tmp_path / "Caddyfile").write_text(text, encoding="utf-8")
    folders = [f"{name}={tmp_path}" for name in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")]
    proxy = launch(["env", *folders, caddy, "run", "--config", tmp_path / "Caddyfile"])
    proxy.wait_for_log("certificate obtained successfully")
    trust = ssl.create_default_context(cafile=tmp_path / "caddy/pki/authorities/local/root.crt")

    def request(path, body=None, **headers):
        usual = {"Content-Type": "application/json", "X-Pibayes": "1"}
        usual["Origin"] = f"https://127.0.0.1:{port}"
        with closing(http.client.HTTPSConnection("127.0.0.1", port, context=trust)) as connection:
            connection.request("POST" if body else "GET", path, body, usual | headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def is_up():
        with suppress(OSError):
            return request("/staff").status == 200

    wait_for(is_up, lambda: proxy.log)
    pin = json.dumps({"pin": PIN})
    for origin in (f"http://127.0.0.1:{port}", "https://example.org"):
        assert request("/api/staff/login", pin, Origin=origin).status == 403
    cookie = request("/api/staff/login", pin).headers["Set-Cookie"]
    assert {"Secure", "HttpOnly", "SameSite=Strict"} <= set(cookie.split("; "))
    assert request("/api/staff/overview", Cookie=cookie.partition(";")[0]).status == 200
    assert "Secure" not in board.log_in().headers["Set-Cookie"]
    wrong = [request("/api/staff/login", '{"pin": "0"}').status for _ in range(5)]
    assert wrong == [401, 401, 401, 401, 429]
