import gzip
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from pibayes.commands.demo.signal import falling, lying, simulate, simulate_daily_life, walking
from support.phone_exports import save, sensor_logger

DEMO = [sys.executable, "-m", "pibayes", "demo"]


def demo(*arguments):
    command = [*DEMO, "--speed", "100", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180)


@pytest.mark.parametrize(
    ("language", "in_order"),
    [
        (
            "en",
            ["simulated", "Walking", "Sitting down", "No alert.", "Falling", "[URGENT]", "  - "],
        ),
        ("zh", ["模拟", "走路", "坐下", "没有警报", "跌倒后", "[紧急]", "  - "]),
    ],
)
def test_only_the_simulated_fall_raises_an_alert(language, in_order):
    result = demo("--language", language)
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(".*".join(map(re.escape, in_order)), result.stdout, re.DOTALL), result.stdout
    assert result.stdout.count("pibayes/demo/alert") == 1


@pytest.mark.parametrize(
    ("signal", "alerts"),
    [(simulate([walking(4), falling(), lying(0.2)]), 1), (simulate_daily_life(rate_hz=20), 0)],
    ids=["ends just after a fall", "no fall"],
)
def test_recording_is_played_to_its_end(tmp_path, signal, alerts):
    path = tmp_path / "recording.csv.gz"
    path.write_bytes(gzip.compress(signal.to_csv()))
    result = demo("--recording", path)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("[URGENT]") == alerts
    assert result.stdout.endswith(f"Alerts: {alerts}.\n")


def test_a_phones_export_is_played(tmp_path):
    signal = np.array(list(simulate([walking(4), falling(), lying(2)]).readings.values()))
    result = demo("--recording", save(tmp_path / "fall.zip", sensor_logger(signal, platform="ios")))
    assert (result.returncode, result.stdout.count("[URGENT]")) == (0, 1)


def test_real_fall_raises_an_alert(shared_data):
    index = (shared_data / "sisfall/index.csv").read_text(encoding="utf-8").splitlines()
    name = next(line.split(",")[0] for line in index if line.split(",")[2] == "fall")
    assert demo("--recording", shared_data / "sisfall" / name).stdout.count("[URGENT]") == 1


def test_bad_recording_is_refused_before_anything_starts(tmp_path):
    result = demo("--recording", tmp_path / "absent.csv")
    assert (result.returncode, result.stdout) == (2, "")
    assert "absent.csv: cannot be read" in result.stderr


def test_interrupted_demo_leaves_nothing_behind(tmp_path):
    with subprocess.Popen(
        DEMO,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
    ) as process:
        assert "Walking\n" in process.stdout
        assert list(tmp_path.iterdir())
        process.terminate()
        assert process.wait(60) == 130
    assert not list(tmp_path.iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_the_lifts_demo_ends_with_the_trapped_passenger_first():
    result = demo("lifts", "--language", "zh", "--speed", "100")
    assert result.returncode == 0, result.stderr
    assert "模拟" in result.stdout and "30 天内第 3 次“" in result.stdout
    assert "  1. B1: 电梯困人\n  2. C1:" in result.stdout
