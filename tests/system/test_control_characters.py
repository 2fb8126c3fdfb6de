"""People's text never steers a terminal, nor forges a line of the log."""

import json
import sys
import unicodedata

import pytest

from pibayes import cli
from pibayes.base.terminal import show_controls
from pibayes_trainer import cli as trainer_cli
from support.door import faults, write_door_config
from support.models import categorical, document, save
from support.service import command, pibayes

RAW = "a\x9b2J\x1b\x07\u202eb"
SHOWN = r"a\u009b2J\u001b\u0007\u202eb"


def test_every_control_and_override_is_shown_and_no_script_is_harmed():
    turning = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
    for character in map(chr, range(min(sys.maxunicode, 0x10000))):
        if (
            unicodedata.category(character) == "Cc"
            or unicodedata.bidirectional(character) in turning
        ):
            assert show_controls(character).isprintable() or character in "\t\n"
    text = "电梯\u3000困人 café שלום 👩\u200d⚕\ufe0f"
    assert show_controls(text) == text


@pytest.mark.parametrize(("main", "verb"), [(cli.main, "check"), (trainer_cli.main, "train")])
def test_errors_of_both_programs(main, verb, tmp_path, capsys):
    out = ["--out", str(tmp_path / "m.json"), "--label", "y"] if verb == "train" else []
    assert main([verb, str(tmp_path / RAW), *out]) == 2
    assert SHOWN in capsys.readouterr().err
    with pytest.raises(SystemExit):
        main([verb, "file", f"--{RAW}"])
    assert SHOWN in capsys.readouterr().err


def test_json_output_keeps_its_values(tmp_path, capsys):
    model = document({RAW: 1, "ok": 1}, [categorical("door", {"open": [1, 0], "shut": [0, 1]})])
    (tmp_path / "rows").write_text('{"door": "open"}', encoding="utf-8")
    cli.main(["predict", str(save(model, tmp_path / "m.json")), str(tmp_path / "rows")])
    line = capsys.readouterr().out.strip()
    assert line.isprintable() and json.loads(line)["label"] == RAW


def test_the_service_s_log(tmp_path, broker, subscriber, sensor, launch):
    config = write_door_config(tmp_path, sensor.path, {"port": broker.port}, f"{RAW}\nforged")
    service = launch(pibayes("run", config))
    subscriber.wait_for_status("online")
    sensor.write(faults([1]))
    [alert] = subscriber.wait_for_alerts(1)
    assert RAW in alert["message"]
    service.wait_for_log(f"{SHOWN} forged")
    assert command("ack", config, alert["id"], "--by", RAW).returncode == 0
    service.wait_for_log(f'"by": "{SHOWN}"')
