"""What a Pi gets: the wheel and its own dependencies, away from the checkout."""

import json
import subprocess
import sys
from importlib.metadata import Distribution
from pathlib import Path

import pytest

from pibayes.commands.demo.signal import simulate_fall

CHECKOUT = Path(__file__).resolve().parents[2]


def run(*command, cwd, status=0):
    result = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=600)
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home, cwd=CHECKOUT)
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=home)
    (wheel,) = home.glob("*.whl")
    pip = (sys.executable, "-m", "pip", "--python", home / "venv/bin/python")
    run(*pip, "install", "--no-compile", "-c", CHECKOUT / "constraints.txt", wheel, cwd=home)
    return home


def test_installed_wheel_replays_a_fall(home):
    signal = simulate_fall()
    (home / "fall.csv").write_bytes(signal.to_csv())
    output = run(home / "venv/bin/pibayes", "replay", "fall", "fall.csv", cwd=home).stdout
    (alert,) = map(json.loads, output.splitlines())
    assert alert["label"] == "fall"
    assert alert["t"] == pytest.approx(signal.impacts_s[0], abs=0.1)


def test_installed_wheel_holds_the_compiled_catalogue(home):
    words = ("predict", "fall", "missing.jsonl", "--language", "zh")
    assert "无法打开" in run(home / "venv/bin/pibayes", *words, cwd=home, status=2).stderr


def test_wheel_needs_only_the_four_edge_packages(home):
    (metadata,) = home.glob("venv/lib/*/site-packages/pibayes-*.dist-info")
    needs = {line.split(">")[0] for line in Distribution.at(metadata).requires if ";" not in line}
    assert needs == {"numpy", "paho-mqtt", "pyserial", "gpiozero"}


@pytest.mark.parametrize(
    ("command", "extra"),
    [("pibayes demo", "demo"), ("pibayes-trainer train fall.csv --out model.json", "trainer")],
)
def test_command_without_its_extra_names_the_install_line(home, command, extra):
    (home / "fall.csv").write_bytes(simulate_fall().to_csv())
    program, *arguments = command.split()
    result = run(home / "venv/bin" / program, *arguments, cwd=home, status=2)
    assert f'pip install ".[{extra}]"' in result.stderr
