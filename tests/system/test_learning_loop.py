"""From a wrong alert to a running service that no longer raises it."""

from pibayes.kinds.load import load_model
from pibayes_trainer.cli import main as trainer
from support.models import categorical, document, save
from support.review import answer
from support.service import command, pibayes


def test_a_corrected_model_takes_over(tmp_path, configure, launch, sensor, subscriber):
    config = configure()
    door = categorical("door", {"ajar": [3, 1], "open": [297, 0], "shut": [0, 2999]})
    old = save(document({"fault": 300, "ok": 3000}, [door], name="door"), tmp_path / "door.json")
    service = launch(pibayes("run", config))
    service.wait_for_log("Connected to the MQTT broker")
    subscriber.wait_for_status("online")

    sensor.write(b"1,ajar,low\n2,ajar,low\n3,ajar,low\n4,open,low\n")
    for alert in subscriber.wait_for_alerts(4):
        verdict = "right" if alert["t"] == 4 else "wrong"
        assert command("mark", config, verdict, alert["id"]).returncode == 0
    export, sheet, new = (str(tmp_path / n) for n in ("export.json", "sheet.xlsx", "new.json"))
    assert command("export", config, "--out", export).returncode == 0

    assert trainer(["review", export, "--out", sheet]) == 0
    assert trainer(["retrain", str(old), sheet, "--out", new]) == 2, "nothing is confirmed yet"
    confirmed = answer(tmp_path / "sheet.xlsx", lambda row: "fault" if "open" in row[7] else "ok")
    assert trainer(["retrain", str(old), str(confirmed), "--out", new]) == 0

    assert command("install-model", config, new).returncode == 0
    sensor.write(b"5,ajar,low\n6,open,low\n")
    latest = subscriber.wait_for_alerts(5)[4]
    assert (latest["t"], latest["model_version"]) == (6, load_model(new).version)
    assert service.process.poll() is None
