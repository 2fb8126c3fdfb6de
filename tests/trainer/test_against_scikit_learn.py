"""Each variant of the plain model, through its saved JSON, against scikit-learn's."""

import json

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer
from threadpoolctl import threadpool_limits

from pibayes import Model
from pibayes.model.words import split_words
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import fit_model
from support.schema import MODEL_SCHEMA

CHANCE = np.random.default_rng(0)
LABELS = CHANCE.choice(3, 300, p=[0.5, 0.3, 0.2])
MEASURES = CHANCE.normal(LABELS[:, None] * [0.5, 20, 0], [1, 50, 0.01])
COUNTS = CHANCE.poisson(1 + np.eye(3)[LABELS]).astype(float)
CODES = np.minimum(COUNTS, 2).astype(int)
PIECES = ["door", "stuck", "e21", "门不开", "困人", "异响", "!"]
TEXTS = [" ".join(CHANCE.choice(PIECES[label : label + 5], 4)) for label in LABELS]


def columns(values, column_type="number", prefix="x"):
    return [Column(f"{prefix}{i}", column_type, cells) for i, cells in enumerate(values.T)]


def fit(given, **choices):
    dataset = Dataset(tuple(given), ("a", "b", "c"), LABELS)
    document = json.loads(json.dumps(fit_model(dataset, Recipe(plain=True, **choices))))
    MODEL_SCHEMA.validate(document)
    return Model(document), dataset


def assert_agrees(given, expected, **choices):
    model, dataset = fit(given, **choices)
    rows = [{c.name: c.values.tolist()[i] for c in given} for i in range(len(LABELS))]
    one_by_one = [list(model.predict_one(row).probabilities.values()) for row in rows]
    np.testing.assert_allclose(one_by_one, expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(model.predict_many(dataset.values), expected, rtol=0, atol=1e-9)


def theirs(estimator, values):
    return estimator.fit(values, LABELS).predict_proba(values)


def test_categorical():
    given = columns(CODES.astype(str).astype(object), "category")
    assert_agrees(given, theirs(CategoricalNB(alpha=0.5), CODES), smoothing=0.5)


@pytest.mark.parametrize(
    ("method", "estimator", "values"),
    [
        ("gaussian", GaussianNB(), MEASURES),
        ("bernoulli", BernoulliNB(), COUNTS),
        ("multinomial", MultinomialNB(), COUNTS),
    ],
)
def test_numbers(method, estimator, values):
    assert_agrees(columns(values), theirs(estimator, values), numbers=method)


@pytest.mark.parametrize(("ours", "strategy"), [("quantile",) * 2, ("equal-width", "uniform")])
def test_binned(ours, strategy):
    cutter = KBinsDiscretizer(7, encode="ordinal", strategy=strategy)
    expected = theirs(make_pipeline(cutter, CategoricalNB()), MEASURES)
    assert_agrees(columns(MEASURES), expected, numbers=ours, bins=7)


@pytest.mark.parametrize("given_edges", [{}, {"x0": [-1.0, 0.0, 2.0]}], ids=["supervised", "given"])
def test_binned_at_our_own_edges(given_edges):
    values = MEASURES[:, :1]
    edges = fit(columns(values), edges=given_edges)[0].members[0].terms[0].edges
    assert edges == given_edges.get("x0", edges)
    pipeline = make_pipeline(FunctionTransformer(lambda x: np.digitize(x, edges)), CategoricalNB())
    assert_agrees(columns(values), theirs(pipeline, values), edges=given_edges)


@pytest.mark.parametrize(
    ("method", "bayes"), [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB)]
)
def test_text(method, bayes):
    expected = theirs(make_pipeline(CountVectorizer(analyzer=split_words), bayes()), TEXTS)
    assert_agrees([Column("note", "text", np.array(TEXTS, dtype=object))], expected, words=method)


def test_a_kernel_density_bin_holds_the_density_s_integral():
    values = np.exp(MEASURES[:, :1] * 2)
    model, _ = fit(columns(values), numbers="kde", smoothing=0)
    (feature,) = model.document["members"][0]["features"]
    centre = np.median(values)

    def drawn_in(x):
        return np.arcsinh((x - centre) / np.median(np.abs(values - centre)))

    own = drawn_in(values[LABELS == 1])
    density = KernelDensity(bandwidth=own.std() * len(own) ** -0.2).fit(own)
    for place in (1, 5, 20):
        ends = drawn_in(np.array(feature["edges"][place - 1 : place + 1]))
        area, _ = quad(lambda x: np.exp(density.score_samples([[x]])[0]), *ends)
        assert feature["probabilities"][place][1] == pytest.approx(area, abs=1e-9)


def test_a_kernel_density_is_the_same_on_any_number_of_cores():
    labels = np.arange(100_000) % 2
    values = np.random.default_rng(0).normal(labels)
    dataset = Dataset((Column("x", "number", values),), ("a", "b"), labels)

    def fit_on(cores):
        with threadpool_limits(cores):
            return fit_model(dataset, Recipe(plain=True, numbers="kde"))

    assert fit_on(1) == fit_on(2)


def test_a_mixed_model_counts_the_prior_once():
    parts = [(GaussianNB(), MEASURES), (MultinomialNB(), COUNTS), (CategoricalNB(), CODES)]
    joint = sum(
        bayes.fit(values, LABELS).predict_joint_log_proba(values) for bayes, values in parts
    )
    expected = softmax(joint - 2 * np.log(np.bincount(LABELS) / len(LABELS)), axis=1)
    given = [
        *columns(MEASURES),
        *columns(COUNTS, prefix="n"),
        *columns(CODES.astype(str).astype(object), "category", "c"),
    ]
    types = {f"n{i}": "multinomial" for i in range(3)}
    assert_agrees(given, expected, numbers="gaussian", type=types)


def test_a_vote_gives_the_majority_label():
    votes = np.array(
        [
            b.fit(COUNTS, LABELS).predict(COUNTS)
            for b in (BernoulliNB(), MultinomialNB(), GaussianNB())
        ]
    )
    majority = np.where(votes[1] == votes[2], votes[1], votes[0])
    assert (majority != votes).any(axis=1).sum() > 1
    model, dataset = fit(columns(COUNTS), vote=True)
    predictions = [model.predict_one(dict(zip(dataset.values, row, strict=True))) for row in COUNTS]
    assert [model.classes.index(p.label) for p in predictions] == majority.tolist()
    shares = model.predict_many(dataset.values)
    np.testing.assert_allclose(shares, [list(p.probabilities.values()) for p in predictions])
    assert shares.argmax(axis=1).tolist() == majority.tolist()
