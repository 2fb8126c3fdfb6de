import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from pibayes import Model
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.folds import make_folds
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import fit_model
from pibayes_trainer.fitting.bins import supervised_edges
from pibayes_trainer.validation.held_out import cross_validate
from pibayes_trainer.validation.metrics import auc, calibration_error, interval


def numbers(labels, **columns):
    made = tuple(Column(name, "number", np.asarray(v, float)) for name, v in columns.items())
    return Dataset(made, ("a", "b"), np.asarray(labels, np.intp))


def echoes(seed, rows=3000):
    """One real measurement, recorded six times over."""
    chance = np.random.default_rng(seed)
    labels = chance.integers(0, 2, rows)
    signal = labels + chance.normal(size=rows)
    return numbers(labels, **{f"echo{i}": signal + chance.normal(0, 0.05, rows) for i in range(6)})


def test_cuts_fall_where_the_label_changes():
    values = np.arange(1000.0)
    labels = (values >= 300) & (values < 700)
    edges = supervised_edges(values, numbers(labels, x=values), 8)
    assert ((values >= edges[0]) & (values < edges[-1]) == labels).mean() > 0.99
    assert len(edges) <= 4


def test_repeated_features_are_weighted_down_to_honest_probabilities():
    unseen = echoes(2)

    def error(recipe):
        shares = Model(fit_model(echoes(1), recipe)).predict_many(unseen.values)
        return calibration_error(unseen.labels == 1, shares[:, 1])

    assert error(Recipe()) < 0.04
    assert error(Recipe(plain=True)) > 0.15


def test_cross_validation_finds_nothing_in_noise():
    chance = np.random.default_rng(0)
    noise = {f"x{i}": chance.normal(size=200) for i in range(30)}
    scores = cross_validate(numbers(chance.integers(0, 2, 200), **noise), Recipe()).scores()
    assert scores["auc"] < 0.6


def test_no_fold_splits_a_person():
    people = np.repeat(np.arange(12), 10)
    dataset = Dataset((), ("a", "b"), np.arange(120) % 2, groups=people)
    folds = make_folds(dataset, 5)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(120))
    assert not any(set(people[fold.train]) & set(people[fold.test]) for fold in folds)


def test_no_fold_trains_on_the_future():
    times = np.random.default_rng(0).integers(0, 30, 120).astype(float)
    folds = make_folds(Dataset((), ("a", "b"), np.arange(120) % 2, times=times), 5)
    assert len(folds) == 5
    assert all(times[fold.train].max() < times[fold.test].min() for fold in folds)


def test_metrics_match_their_references():
    chance = np.random.default_rng(0)
    truth, scores = chance.random(500) < 0.3, chance.integers(0, 9, 500).astype(float)
    assert auc(truth, scores) == pytest.approx(roc_auc_score(truth, scores))
    assert interval(8, 10) == pytest.approx([0.4902, 0.9433], abs=1e-4)


@pytest.mark.parametrize("method", ["supervised", "gaussian"])
def test_a_constant_column_is_dropped(method):
    labels = np.arange(60) % 2
    dataset = numbers(labels, heat=labels + np.arange(60) / 100, same=np.full(60, 21))
    assert list(Model(fit_model(dataset, Recipe(numbers=method))).inputs) == ["heat"]
