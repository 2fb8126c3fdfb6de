"""A new Python process, from its start to its first printed probability, with warm disk caches."""

import compileall
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import peers
from timing import Comparison, best_wall_s

import pibayes
from support.models import save

OURS = """
import sys, pibayes
row = {f"x{n}": 0.25 for n in range(16)}
print(pibayes.load_model(sys.argv[1]).predict_one(row).probabilities["a"])
"""
THEIRS = """
import sys, numpy, onnxruntime
row = numpy.full((1, 16), 0.25, numpy.float32)
print(onnxruntime.InferenceSession(sys.argv[1]).run(["probabilities"], {"X": row})[0][0, 0])
"""


def first_answer(program, path):
    return float(subprocess.check_output([sys.executable, "-c", program, path]))


def compare():
    # As pip does on installing, and has done for the peer.
    compileall.compile_dir(pibayes.__path__[0], quiet=2)
    model, pipeline = peers.fit_binned()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(peers.onnx_bytes(pipeline))
        ours = partial(first_answer, OURS, save(model.document, Path(folder, "model.json")))
        theirs = partial(first_answer, THEIRS, Path(folder, "model.onnx"))
        assert abs(ours() - theirs()) < 1e-4
        ours_s, theirs_s = best_wall_s(ours, theirs, rounds=15)
    yield Comparison("Cold start to first prediction", ours_s, "ONNX Runtime", theirs_s, 0)
