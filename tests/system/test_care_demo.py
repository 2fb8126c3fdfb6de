"""`pibayes demo care`: from a simulated fall to the month's record, through the board's API."""

import csv
import re
import signal
from datetime import datetime

from pibayes.commands.demo.parts import is_listening
from support.kiosk import Kiosk
from support.service import Program, pibayes
from support.waiting import wait_for


def test_the_story_reaches_the_phones_the_board_and_the_record(tmp_path, monkeypatch):
    def overview():
        return board.get("/api/staff/overview").json

    def tiles():
        return {tile["wearer"].removeprefix("Resident "): tile for tile in overview()["wearers"]}

    def falls():
        return {each["wearer"]: each for each in overview()["alerts"] if each["label"] == "fall"}

    def rang(phone, words):
        return re.search(f"{phone} phone > .*{words}", demo.output)

    monkeypatch.setenv("TMPDIR", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    demo = Program(pibayes("demo", "care", "--speed", 10), tmp_path / "demo")
    try:
        demo.wait_for_output("Staff PIN")
        board = Kiosk(tmp_path / "none", int(re.search(r":(\d+)/staff", demo.output)[1]), None)
        assert board.log_in(re.search(r"PIN: +(\d+)", demo.output)[1]).status == 200
        wait_for(lambda: rang("Manager's", "Resident 103"), lambda: demo.output)
        assert rang("Carers'", "Resident 103").start() < rang("Manager's", "Resident 103").start()

        unwell = {"103": "fallen", "105": "silent", "202": "fallen", "206": "away"}
        wait_for(lambda: all(tiles()[room]["status"] == unwell[room] for room in unwell), tiles)
        assert len(tiles()) == 12
        assert {tiles()[room]["status"] for room in tiles().keys() - {"204", *unwell}} == {"ok"}
        assert tiles()["204"]["battery_percent"] == 15
        states = {wearer: fall["state"] for wearer, fall in falls().items()}
        assert states == {"Resident 103": "still_down", "Resident 202": "up_again"}

        fall = falls()["Resident 103"]
        assert fall["tiers_told"] == 1
        answer = {"id": fall["id"], "by": overview()["staff"][1]}
        assert board.post("/api/staff/ack", answer).status == 200
        assert falls().keys() == {"Resident 202"}
        wait_for(lambda: rang("Manager's", "Nurse B"), lambda: demo.output)

        assert board.post("/api/staff/mark", answer | {"verdict": "right"}).status == 200
        history = board.get("/api/staff/history?wearer=Resident%20103").json["alerts"]
        assert history[0]["id"] == fall["id"]
        assert history[0]["closing"]["by"] == "Nurse B"
        assert history[0]["outcome"]["verdict"] == "right"
        assert ["Simulated" in each["message"] for each in history[1:]] == [True, True]
        earlier = answer | {"id": history[1]["id"], "verdict": "wrong"}
        assert board.post("/api/staff/mark", earlier).status == 200

        back = {"device": "floor-2", "sensor": "belt-206", "minutes": 0, "by": "Nurse B"}
        assert board.post("/api/staff/standby", back).status == 200
        wait_for(lambda: tiles()["206"]["status"] == "ok", tiles)

        month = f"{datetime.fromisoformat(fall['time']).astimezone():%Y-%m}"
        printed = board.get(f"/record?month={month}&language=en").body
        assert b"Resident 103" in printed
        sheet = board.get(f"/api/staff/record.csv?month={month}&language=en").body
        assert all(b"Simulated by the demo" in each for each in (printed, sheet))
        rows = csv.DictReader(sheet.decode("utf-8-sig").splitlines())
        row = next(row for row in rows if row["Name"] == "Resident 103")
        assert int(row["Real falls"]) >= 1
        assert row["Escalated"] == "1"
    finally:
        demo.process.send_signal(signal.SIGINT)
        status = demo.process.wait(30)
    assert (status, demo.log) == (0, "")
    assert not list(scratch.iterdir())
    wait_for(lambda: not is_listening(board.port), "the board outlived the demo")
