"""What runs on Windows needs nothing POSIX-only, and the edge needs nothing of the trainer."""

import ast
import json
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

import pibayes
from pibayes.commands.demo.signal import simulate_daily_life, simulate_fall

POSIX_ONLY = ["fcntl", "termios", "pwd", "grp", "resource", "tty", "pty"]
LAUNCHER = """
import runpy, sys
package, *blocked = sys.argv.pop(1).split()
sys.modules.update(dict.fromkeys(blocked))
runpy.run_module(package, run_name="__main__")
"""


def run_without(blocked, package, *arguments, given=""):
    result = subprocess.run(
        [sys.executable, "-c", LAUNCHER, " ".join([package, *blocked]), *map(str, arguments)],
        input=given,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def write_data(kind, path):
    chance = np.random.default_rng(0)
    if kind == "falls":
        lines = ["file,subject,label"]
        for seed in range(3):
            for label, simulate in (("fall", simulate_fall), ("normal", simulate_daily_life)):
                path.with_name(f"{label}{seed}.csv").write_bytes(simulate(seed=seed).to_csv())
                lines.append(f"{label}{seed}.csv,P1,{label}")
    elif kind == "outages":
        lines = ["unit,reported,symptom,restored"]
        for n in range(200):
            start = datetime.fromisoformat("2024-01-01T08:00:00Z") + timedelta(days=n)
            symptom, hours = (("door", 1), ("motor", 60))[n % 3 == 0]
            end = start + timedelta(hours=hours + chance.random())
            lines.append(f"L{n % 7},{start.isoformat()},{symptom},{end.isoformat()}")
    else:
        lines = ["speed_m_s,label"] + [
            f"{chance.normal(1.2 - 0.4 * (n % 2), 0.1):.3f},{('control', 'faller')[n % 2]}"
            for n in range(80)
        ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


@pytest.mark.parametrize("kind", ["table", "falls", "walks", "outages"])
def test_train_predict_and_replay_need_nothing_posix_only(kind, tmp_path):
    data, model = tmp_path / "index.csv", tmp_path / "model.json"
    if kind != "falls":
        data = tmp_path / "data.csv"
    write_data(kind, data)
    options = ["--label", "label"] if kind == "table" else ["--no-report"]
    run_without(
        POSIX_ONLY, "pibayes_trainer", "train", data, "--kind", kind, "--out", model, *options
    )

    blocked = [*POSIX_ONLY, "pibayes_trainer"]
    printed = run_without(blocked, "pibayes", "predict", model, given="{}\n")
    assert json.loads(printed)["label"] in pibayes.load_model(model).classes
    if kind == "table":
        return
    if kind != "outages":
        data = tmp_path / "recording.csv"
        data.write_bytes((simulate_fall if kind == "falls" else simulate_daily_life)().to_csv())
    rows = run_without(blocked, "pibayes", "replay", model, data, "--all").splitlines()
    assert {json.loads(row)["source"] for row in rows} == {str(data)}


def test_no_edge_module_imports_the_trainer():
    imported = set()
    for path in Path(pibayes.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add((node.module or "").partition(".")[0])
    assert "numpy" in imported
    assert "pibayes_trainer" not in imported


def test_the_watcher_does_not_load_numpy():
    assert "--port" in run_without(["numpy"], "pibayes", "watch", "--help")
