import re
from pathlib import Path

import pytest

from pibayes.cli import main
from pibayes.sensors.plan import plan_sensor
from pibayes.service.config import MqttConfig, load_config

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = sorted((ROOT / "deploy" / "examples").glob("*.toml"))
PLAIN = """device = "kiosk-1"
state_dir = "state"
[mqtt]
port = 1883
[[sensor]]
name = "waist"
port = "no-such-port"
columns = ["t", "ax", "ay", "az"]
models = ["fall"]
"""


def write(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "c.toml"
    path.write_bytes(text.encode(encoding))
    return path


def test_defaults_and_relative_paths(tmp_path):
    config = load_config(write(tmp_path, PLAIN.replace('"fall"', '"fall", "m/door.json"')))
    assert config.mqtt == MqttConfig("127.0.0.1", 1883, "5")
    assert (config.language, config.state_dir) == ("en", tmp_path / "state")
    assert config.sensors[0].models == ("fall", str(tmp_path / "m" / "door.json"))
    assert config.sensors[0].baud == 115200


def test_file_saved_by_notepad_reads_the_same(tmp_path):
    text = PLAIN + 'place = "一楼"'
    clean = load_config(write(tmp_path, text))
    assert load_config(write(tmp_path, text.replace("\n", "\r\n"), "utf-8-sig")) == clean


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_other_encodings_are_named(tmp_path, capsys, encoding):
    assert main(["run", str(write(tmp_path, PLAIN + 'place = "活动室"', encoding))]) == 2
    assert "UTF-8" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("device", "devise", 'unknown key "devise". Did you mean "device"?'),
        ("[[sensor]]", "[[sensors]]", 'Did you mean "sensor"?'),
        ("[[sensor]]", "[sensor]", "double brackets"),
        ("models", "baudrate = 1\nmodels", '[[sensor]] 1: unknown key "baudrate". Did you mean'),
        ("models", 'timezone = "UTC"\nmodels', "Move it above"),
        ("models", 'language = "zh"\nmodels', "请把它移到第一个"),
        ('device = "kiosk-1"', "", '"device" is missing'),
        ('"kiosk-1"', '"a/#"', '"device" cannot be'),
        ('"kiosk-1"', "“kiosk-1”", "line 1"),
        ("1883", '"1883"', "whole number"),
        ("1883", "true", "whole number"),
        ("1883", "70000", "from 1 to 65535"),
        ("port = 1883", 'host = "localhost:1883"', "only a name or address"),
        ("port = 1883", 'protocol = "4"', "5, 3.1.1"),
        ("[mqtt]", 'language = "fr"\n[mqtt]', "en, zh"),
        ("[mqtt]", 'timezone = "Beijing"\n[mqtt]', "Asia/Shanghai"),
        ('["fall"]', '"fall"', "must be a list"),
        ('["fall"]', "[]", "is empty"),
        ('["fall"]', '["missing.json"]', "missing.json"),
        ('"t", ', "", "rate_hz"),
        ('"az"', '"z"', "lacks az"),
        ("models", "rate_hz = nan\nmodels", '"rate_hz" must be a number'),
        ("models", 'accel_unit = "G force"\nmodels', "g, mg, m/s2"),
        ('["fall"]', '["fall"]\n' + PLAIN[PLAIN.index("[[sensor]]") :], "earlier sensor"),
    ],
)
def test_mistake_is_named_before_anything_starts(tmp_path, capsys, monkeypatch, old, new, words):
    monkeypatch.setattr("pibayes.runtime.Runtime.run", lambda _: pytest.fail("it started"))
    path = write(tmp_path, PLAIN.replace(old, new))
    assert main(["run", str(path)]) == 2
    message = capsys.readouterr().err
    assert str(path) in message and words in message
    assert not (tmp_path / "state").exists()


def test_examples_and_the_manual_are_accepted(tmp_path):
    manual = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    for path in [*EXAMPLES, write(tmp_path, re.search(r"```toml\n(.*?)```", manual, re.S)[1])]:
        config = load_config(path)
        assert all(plan_sensor(config, sensor).pipelines for sensor in config.sensors)


def test_units_and_rate_reach_the_parser():
    config = load_config(ROOT / "deploy" / "examples" / "kiosk-zh.toml")
    readings = plan_sensor(config, config.sensors[0]).parser.feed(b"0,0,1000\n0,0,500\n")
    assert (readings["t"].tolist(), readings["az"].tolist()) == ([0, 0.01], [1, 0.5])


def test_accent_typed_as_two_characters_gives_the_same_topic(tmp_path):
    config = load_config(write(tmp_path, PLAIN.replace("kiosk-1", "cafe\u0301")))
    assert config.device == "caf\u00e9"


def test_an_unseen_space_is_named_as_a_cause(tmp_path, capsys):
    assert main(["run", str(write(tmp_path, PLAIN.replace("= ", "=\u00a0", 1)))]) == 2
    assert re.search("line 1.*no-break", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("device", "devise", '是不是想写 "device"？'),
        ('"kiosk-1"', '"a/#"', "字母、汉字"),
        ("models", 'accel_unit = "G"\nmodels', "accel_unit 必须是 g, mg, m/s2 之一"),
        ("port = 1883", 'ca_file = "absent"', "无法读取（文件或文件夹不存在）"),
    ],
)
def test_a_chinese_configuration_gets_its_errors_in_chinese(tmp_path, capsys, old, new, words):
    path = write(tmp_path, 'language = "zh"\n' + PLAIN.replace(old, new))
    assert main(["run", str(path)]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize("name", ["Mrs O'Brien", "王\u3000奶奶（三楼）", "A/B #2 <x>"])
def test_a_wearer_may_have_any_name(tmp_path, name):
    assert load_config(write(tmp_path, f'{PLAIN}wearer = "{name}"')).sensors[0].wearer == name


@pytest.mark.parametrize("name", ["a" * 101, r"a\nb"])
def test_a_wearers_name_is_one_short_line(tmp_path, name):
    with pytest.raises(ValueError, match="up to 100 characters"):
        load_config(write(tmp_path, f'{PLAIN}wearer = "{name}"'))


def test_raw_counts_become_g(tmp_path):
    config = load_config(write(tmp_path, PLAIN + "counts_per_g = 2048"))
    readings = plan_sensor(config, config.sensors[0]).parser.feed(b"4,0,-1024,2048\n")
    assert [readings[name][0] for name in ("t", "ay", "az")] == [4, -0.5, 1]
    config = load_config(write(tmp_path, PLAIN + 'counts_per_g = 2048\naccel_unit = "g"'))
    with pytest.raises(ValueError, match="not both"):
        plan_sensor(config, config.sensors[0])
