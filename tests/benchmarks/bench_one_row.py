"""One row of 16 numbers, from a dict to probabilities.

scikit-learn and ONNX Runtime are handed a ready-made array. emlearn has only a Gaussian model, in
fixed point, and gives only the label; it and River's Gaussian are set beside our Gaussian.
"""

import ctypes
import struct
import tempfile
from operator import itemgetter

import numpy as np
import peers
from timing import Comparison, best_cpu_s

ROWS = 200


def compare():
    values = peers.simulate(ROWS)[0]
    yield from compare_binned(values, peers.as_rows(values))
    yield from compare_gaussian(peers.as_rows(values))


def compare_binned(values, rows):
    model, pipeline = peers.fit_binned()
    onnx, river = peers.onnx_scorer(pipeline), peers.river_binned(model)
    expected = ours(model, rows)
    np.testing.assert_allclose(pipeline.predict_proba(values), expected, rtol=1e-9)
    np.testing.assert_allclose(onnx(values.astype(np.float32)), expected, atol=1e-4)
    np.testing.assert_allclose(rivers(river, rows), expected, atol=1e-3)
    others = {
        "scikit-learn": (pipeline.predict_proba, values[:, None], 150),
        "ONNX Runtime": (onnx, values[:, None].astype(np.float32), 0),
        "River, multinomial over the bins": (river.predict_proba_one, rows, 0),
    }
    yield from race("One row, binned", model, rows, others)


def compare_gaussian(rows):
    river = peers.river_gaussian()
    bells = [[river.gaussians[label][name] for name in peers.names()] for label in peers.CLASSES]
    means = np.array([[bell.mu for bell in row] for row in bells])
    variances = np.array([[bell.sigma**2 for bell in row] for row in bells])
    model = peers.gaussian_model(means, variances)
    expected = ours(model, rows)
    np.testing.assert_allclose(rivers(river, rows), expected, atol=1e-6)
    with tempfile.TemporaryDirectory() as folder:
        in_c = peers.emlearn_scorer(means, variances, folder)
    pack, cells = struct.Struct("16f").pack, itemgetter(*peers.names())
    arrays = [(ctypes.c_float * 16)(*cells(row)) for row in rows]
    # Fixed point may tip a row that is all but a tie.
    clear = np.abs(expected[:, 0] - 0.5) > 0.01
    assert (np.array([in_c(a, 16) for a in arrays]) == expected.argmax(axis=1))[clear].all()
    others = {
        "River": (river.predict_proba_one, rows, 0),
        "emlearn's C, from the same dict": (lambda row: in_c(pack(*cells(row)), 16), rows * 20, 0),
    }
    yield from race("One row, Gaussian", model, rows, others)


def ours(model, rows):
    return np.array([list(model.predict_one(row).probabilities.values()) for row in rows])


def rivers(learner, rows):
    return [[learner.predict_proba_one(row)[label] for label in peers.CLASSES] for row in rows]


def race(name, model, rows, others):
    # Neither side keeps its answers: a growing list would time the memory allocator too.
    def our_job(many=rows * 20):
        for row in many:
            _ = model.predict_one(row).probabilities

    def job(score, inputs):
        def run(many=tuple(inputs)):
            for given in many:
                _ = score(given)

        return run

    jobs = [job(score, inputs) for score, inputs, _ in others.values()]
    ours_s, *theirs_s = best_cpu_s(our_job, *jobs, rounds=15)
    for (peer, (_, inputs, target)), peer_s in zip(others.items(), theirs_s, strict=True):
        yield Comparison(name, ours_s / (20 * len(rows)), peer, peer_s / len(inputs), target)
