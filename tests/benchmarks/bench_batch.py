"""A million rows of 16 numbers to probabilities, each side from the layout that it prefers.

Growth is the time for ten times the rows or features, beside ten times that of the smaller job.
"""

import tracemalloc
from functools import partial

import numpy as np
import peers
from timing import Comparison, best_cpu_s

ROWS = 1_000_000
ONNX_BATCH_ROWS = 4096
GROWTH_TARGET = 0.8


def columns_of(values):
    return dict(zip(peers.names(values.shape[1]), values.T.copy(), strict=True))


def peak_kb(job):
    tracemalloc.start()
    job()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes / 1000


def compare():
    model, pipeline = peers.fit_binned()
    values = peers.simulate(ROWS)[0]
    onnx, narrow = peers.onnx_scorer(pipeline), values.astype(np.float32)
    ours = partial(model.predict_many, columns_of(values))

    def in_onnx():  # In batches, which is quicker for it than all at once.
        starts = range(0, ROWS, ONNX_BATCH_ROWS)
        return np.vstack([onnx(narrow[start : start + ONNX_BATCH_ROWS]) for start in starts])

    np.testing.assert_allclose(pipeline.predict_proba(values), ours(), rtol=1e-9)
    np.testing.assert_allclose(in_onnx(), ours(), atol=1e-4)
    ours_s, sklearn_s, onnx_s = best_cpu_s(
        ours, partial(pipeline.predict_proba, values), in_onnx, rounds=3
    )
    yield Comparison("A million rows", ours_s, "scikit-learn", sklearn_s, 8)
    yield Comparison("A million rows", ours_s, "ONNX Runtime", onnx_s, 0)

    small = partial(model.predict_many, columns_of(values[: ROWS // 10]))
    wide_model, wide_values = peers.fit_binned(160)[0], peers.simulate(ROWS // 10, 160)[0]
    wide = partial(wide_model.predict_many, columns_of(wide_values))
    small_s, *large_s = best_cpu_s(small, ours, wide)
    beside = "10 × 100,000 rows of 16"
    for what, job, job_s in zip(("rows", "features"), (ours, wide), large_s, strict=True):
        name = f"Scoring ten times the {what}"
        yield Comparison(name, job_s, beside, 10 * small_s, GROWTH_TARGET)
        yield Comparison(name, peak_kb(job), beside, 10 * peak_kb(small), GROWTH_TARGET, "kB")
