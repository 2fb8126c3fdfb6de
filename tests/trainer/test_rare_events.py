from dataclasses import replace

import numpy as np
import pytest

from pibayes import Model, PibayesError
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import fit_model
from pibayes_trainer.validation.assessment import train_and_assess
from support.english import english


def faults(seed, share=0.02, rows=10_000):
    chance = np.random.default_rng(seed)
    is_fault = chance.random(rows) < share
    columns = tuple(Column(n, "number", chance.normal(1.2 * is_fault)) for n in ("heat", "noise"))
    return Dataset(columns, ("fault", "ok"), (~is_fault).astype(np.intp))


def try_out(**choices):
    """The model, its fault probabilities on new rows, and its recall there."""
    model, unseen = Model(fit_model(faults(1), Recipe(**choices))), faults(2, rows=50_000)
    shares = model.predict_many(unseen.values)[:, 0]
    return model, shares, (shares[unseen.labels == 0] >= (model.threshold or 0.5)).mean()


def test_the_default_threshold_favours_a_rare_label():
    model, _, recall = try_out()
    assert recall > 0.35
    assert try_out(threshold=0.5)[2] < 0.2
    assert model.predict_one({}).label == "ok"


def test_a_common_label_and_a_plain_model_get_no_threshold():
    assert Model(fit_model(faults(1, share=0.1), Recipe())).threshold is None
    assert try_out(plain=True)[0].threshold is None


@pytest.mark.parametrize("others", [{}, {"plain": True}, {"vote": True}, {"prior": {"fault": 0.3}}])
def test_an_asked_recall_holds_on_new_rows(others):
    assert try_out(recall=0.9, **others)[2] == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("plain", [False, True])
def test_undersampled_probabilities_are_corrected_back(plain):
    model, shares, _ = try_out(undersample=3, plain=plain)
    rare_rows, other_rows = np.sum(model.document["members"][0]["features"][0]["counts"], axis=0)
    assert other_rows == 3 * rare_rows
    assert shares.mean() == pytest.approx(0.02, abs=0.005)


def test_a_prior_scales_the_odds_and_nothing_else():
    usual, shares, _ = try_out()
    _, shifted, _ = try_out(prior={"Fault": 0.5})
    rare, common = usual.members[0].priors
    np.testing.assert_allclose(shifted / (1 - shifted), shares / (1 - shares) * common / rare)


@pytest.mark.parametrize("prior", [{"fire": 0.1}, {"fault": 0.5, "ok": 0.7}, {"ok": 1.0}])
def test_impossible_priors_are_refused(prior):
    with pytest.raises(PibayesError, match="prior"):
        fit_model(faults(1, rows=200), Recipe(prior=prior))


def test_a_mistyped_label_does_not_become_the_alert():
    labels = np.array([0] * 20 + [1] + [2] * 80)
    dataset = Dataset((Column("x", "number", labels * 1.0),), ("fault", "fualt", "ok"), labels)
    assert fit_model(dataset, Recipe())["decision"] == {"alert": "fault", "threshold": None}


def grades(seed, noise, rows=1600):
    """Six ordered grades, of which the lowest is 0.6% of the rows."""
    chance = np.random.default_rng(seed)
    merit = chance.normal(size=rows)
    labels = np.searchsorted(np.quantile(merit, [0.006, 0.04, 0.46, 0.86, 0.985]), merit)
    columns = tuple(Column(name, "number", chance.normal(merit, noise)) for name in "ab")
    return Dataset(columns, tuple("345678"), labels)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_grade_that_cannot_be_told_gets_no_threshold(seed):
    document, outcome = train_and_assess(grades(seed, noise=2), Recipe())
    assert document["decision"] == {"alert": "3", "threshold": None}
    assert {trial.model.threshold for trial in outcome.study.trials} == {None}
    assert any("“3” is rare, but" in line for line in english(outcome.summary))


def test_a_rare_grade_that_can_be_told_keeps_one():
    assert fit_model(grades(0, noise=0.2, rows=5000), Recipe())["decision"]["threshold"] == 0.2


def test_a_rare_label_that_nothing_foretells_gets_no_threshold():
    shuffled = replace(faults(1), labels=faults(2).labels)
    assert fit_model(shuffled, Recipe(numbers="quantile"))["decision"]["threshold"] is None
