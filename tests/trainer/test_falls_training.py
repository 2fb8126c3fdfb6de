"""Training and evaluating fall models, on folders of simulated recordings."""

import json
import shutil

import numpy as np
import pytest

from pibayes import load_model
from pibayes.base.errors import PibayesError
from pibayes.base.motion import COLUMNS
from pibayes.commands.demo.signal import simulate_daily_life, simulate_fall
from pibayes.model.scorer import Model
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import fit_model
from pibayes_trainer.kinds.falls import KIND, variants
from pibayes_trainer.kinds.falls import trainer as falls
from pibayes_trainer.kinds.falls.examples import CLASSES, extract_index, extract_rows
from pibayes_trainer.kinds.falls.handling import handled
from pibayes_trainer.reading.recordings import read_index
from support.english import english

HEADER = "file,subject,label,activity\n"


def write_folder(folder, people, labels=CLASSES):
    folder.mkdir()
    lines = []
    for person in people:
        for take in range(3):
            for label, simulate in (("fall", simulate_fall), ("normal", simulate_daily_life)):
                name = f"{person}-{label}-{take}.csv"
                (folder / name).write_bytes(simulate(rate_hz=50, seed=person * 10 + take).to_csv())
                lines += [f"{name},P{person},{label},{label}\n"] * (label in labels)
    (folder / "index.csv").write_text(HEADER + "".join(lines), encoding="utf-8")
    return folder / "index.csv"


def recipe_for(*data, **options):
    return Recipe(data=data, kind="falls", **options)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("falls") / "lab", range(3))


@pytest.fixture(scope="module")
def trained(index):
    return falls.train(recipe_for(index))


def test_training_scores_every_recording_and_repeats_exactly(index, trained):
    document, outcome = trained
    assert (outcome.scores["falls_found"], outcome.scores["normal_quiet"]) == (9, 9)
    assert document["decision"]["alert"] == "fall"
    assert json.dumps(falls.train(recipe_for(index))[0]) == json.dumps(document)


def test_no_fold_learns_from_the_people_it_tests(index):
    extracted = list(extract_index(read_index(index, CLASSES, None, None), 1))
    tested = []
    for model, unseen in falls.held_out_models(extracted, recipe_for(index)):
        people = {item.person for item in unseen}
        others = [item for item in extracted if item.person not in people]
        expected = Model(falls.fit(others, recipe_for(index)))
        row = unseen[-1].rows[-1].features
        assert model.predict_one(row).probabilities == expected.predict_one(row).probabilities
        tested += [item.recording.path for item in unseen]
    assert sorted(tested) == sorted(item.recording.path for item in extracted)


def test_no_model_learns_from_the_data_set_it_tests(index, tmp_path):
    paths = index, write_folder(tmp_path / "other", [4])
    parts = [list(extract_index(read_index(path, CLASSES, None, None))) for path in paths]
    folds = list(falls.held_out_labs(parts[0] + parts[1], recipe_for()))
    assert [len(unseen) for _, unseen in folds] == [18, 6]
    for (model, _), others in zip(folds, reversed(parts), strict=True):
        assert model.document == falls.fit(others, recipe_for())


def test_several_data_sets_are_headlined_by_leaving_each_out(index, tmp_path):
    other = write_folder(tmp_path / "other", [4])
    quiet = write_folder(tmp_path / "quiet", [5], ["normal"])
    document, outcome = KIND.train(recipe_for(index, other, quiet, plain=True))
    scores = document["origin"]["scores"]
    by_lab = scores["held_out_labs"]
    assert (by_lab["falls"], by_lab["normal"], by_lab["untested"]) == (12, 15, [])
    assert by_lab["by_data"]["quiet"]["sensitivity"] is None
    assert scores["method"].startswith("Cross-validated")
    lines = english(outcome.summary)
    assert "False alarms an hour" in lines[0]
    assert lines[1].startswith("Each data set tested")


def test_the_data_set_with_all_the_falls_is_not_left_out(index, tmp_path):
    quiet = write_folder(tmp_path / "quiet", [5], ["normal"])
    outcome = falls.train(recipe_for(index, quiet, plain=True))[1]
    by_lab = outcome.scores["held_out_labs"]
    assert (by_lab["falls"], by_lab["normal"], by_lab["untested"]) == (0, 3, ["lab"])
    assert outcome.scores["falls"] == 9
    assert any(line.startswith("lab could not be left out") for line in english(outcome.summary))


def test_falls_in_one_folder_and_the_rest_in_another_are_tested_by_person(tmp_path):
    paths = [write_folder(tmp_path / label, [1, 2, 3], [label]) for label in CLASSES]
    scores = falls.train(recipe_for(*paths, plain=True))[1].scores
    assert (scores["falls"], scores["normal"], "held_out_labs" in scores) == (9, 9, False)


def test_the_only_person_who_fell_is_not_scored_by_a_model_that_knows_no_fall(tmp_path):
    paths = write_folder(tmp_path / "a", [1]), write_folder(tmp_path / "b", [2], ["normal"])
    outcome = falls.train(recipe_for(*paths, plain=True))[1]
    assert (outcome.scores["sensitivity"], outcome.scores["people"]) == (None, 1)
    assert english(outcome.summary)[-1].startswith("People not tested")


def test_a_few_quiet_minutes_promise_no_quiet_day(trained):
    assert "could still bring up to 1,442." in english(trained[1].summary)[2]  # 3 in 9 x 19.98 s


def test_evaluate_gives_false_alarms_an_hour_and_scores_by_position(tmp_path):
    lines = ["file,subject,label,Position"]
    for seed, rest in enumerate(["fall,Waist", "normal,waist", "normal,neck", "fall,"]):
        (tmp_path / f"{seed}.csv").write_bytes(simulate_fall(seed=seed).to_csv())
        lines.append(f"{seed}.csv,P,{rest}")
    (tmp_path / "index.csv").write_text("\n".join(lines), encoding="utf-8")
    outcome = falls.evaluate(load_model("fall"), tmp_path, recipe_for())
    rate = 3600 / np.ptp(simulate_fall().readings["t"])
    assert outcome.scores["false_alarms_per_hour"] == pytest.approx(rate, rel=0.01)
    found = {name: own["falls_found"] for name, own in outcome.scores["by_position"].items()}
    assert found == {"waist": 1, "neck": 0}
    day = f"would bring {24 * outcome.scores['false_alarms_per_hour']:.1f}."
    assert day in english(outcome.summary)[2]


def test_evaluate_leaves_out_known_people_even_in_another_folder(trained, tmp_path):
    mixed = write_folder(tmp_path / "copy", [2, 7])
    scores = falls.evaluate(Model(trained[0]), mixed, recipe_for()).scores
    assert (scores["people"], scores["people_left_out"], scores["sensitivity"]) == (1, 1, 1.0)


def test_evaluate_calls_the_training_data_no_fair_test(index, trained):
    outcome = falls.evaluate(Model(trained[0]), index, recipe_for())
    assert outcome.scores["seen_in_training"]
    assert "no fair test" in english(outcome.summary)[0]


def test_the_shipped_model_can_be_evaluated_on_a_folder(index):
    scores = falls.evaluate(load_model("fall"), index.parent, recipe_for()).scores
    assert (scores["sensitivity"], scores["specificity"]) == (1.0, 1.0)


def test_one_person_gives_a_model_but_no_score(tmp_path):
    document, outcome = falls.train(recipe_for(write_folder(tmp_path / "lab", [1]), plain=True))
    assert Model(document).kind == "falls"
    assert english(outcome.summary)[0].startswith("Not tested")


def test_copies_under_another_person_are_refused(index, tmp_path):
    copy = shutil.copytree(index.parent, tmp_path / "copy")
    with pytest.raises(PibayesError, match="same readings"):
        falls.train(recipe_for(index, copy, plain=True))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lacks the columns file, subject, label"),
        ("file,label\na.csv,fall\n", "lacks the columns subject"),
        (HEADER, "lists no recordings"),
        (HEADER + "a.csv,,fall,\n", "line 2: subject is empty"),
        (HEADER + "a.csv,P1,trip,\n", "line 2: the label is 'trip'. Use fall or normal"),
        (HEADER + "b.csv,P1,fall,\n", "line 2: there is no file"),
        (HEADER + "a.csv,P1,fall,\n./a.csv,P2,fall,\n", "line 3: ./a.csv is also on line 2"),
        (HEADER + "a.csv,P1,fall,\n", "no recording labelled normal"),
    ],
)
def test_a_bad_index_names_the_cause(tmp_path, text, message):
    (tmp_path / "a.csv").write_bytes(simulate_fall().to_csv())
    (tmp_path / "index.csv").write_text(text, encoding="utf-8")
    with pytest.raises(PibayesError, match=message):
        falls.train(recipe_for(tmp_path / "index.csv"))


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_an_index_as_a_spreadsheet_saves_it(tmp_path, encoding, delimiter):
    (tmp_path / "day").mkdir()
    (tmp_path / "day" / "a.csv").touch()
    text = "File, Subject ,LABEL,备注\r\n\r\n"
    text += "day\\a.csv,王阿姨 , Fall,在社区活动室里向前跌倒，没有受伤\r\n,,\r\n"
    (tmp_path / "index.csv").write_bytes(text.replace(",", delimiter).encode(encoding))
    (recording,) = read_index(tmp_path, CLASSES, None, None).recordings
    assert (recording.path.name, recording.person, recording.label) == ("a.csv", "王阿姨", "fall")


@pytest.mark.parametrize("seed", range(20))
def test_variants_are_usable_signals_that_keep_the_impact(seed):
    random = np.random.default_rng(seed)
    simulated = simulate_fall(seed=seed)
    signal, (impact_t,) = np.array([simulated.readings[n] for n in COLUMNS]), simulated.impacts_s
    for varied in (
        variants.vary_fall(signal, impact_t, [signal[:, 300:600]], random),
        variants.vary_activity(signal, impact_t, [], random),
    ):
        t, *axes = variants.vary_sensor(varied, random)
        assert (np.diff(t) > 0).all()
        assert t[np.linalg.norm(axes, axis=0).argmax()] == pytest.approx(impact_t, abs=0.1)


def test_a_handled_sensor_is_jolted_but_seldom_alerts():
    random, model = np.random.default_rng(12345), load_model("fall")
    found = [extract_rows(handled(np.array([0.0, 1.0, 0.0]), random)) for _ in range(40)]
    labels = [{model.predict_one(r.features).label for r in rows} for rows in found if rows]
    assert len(labels) > 35 and sum("fall" in own for own in labels) <= 6


def test_voters_agree_on_the_rows_though_one_can_tell_nothing_from_some():
    random = np.random.default_rng(0)
    labels = np.arange(200) % 2
    counts = np.where(random.random((2, 200)) < 0.5, 0.0, 1 + random.poisson(3 * labels, (2, 200)))
    dataset = Dataset(
        tuple(Column(name, "number", own) for name, own in zip("ab", counts, strict=True)),
        CLASSES,
        labels,
        subsets=(frozenset("ab"), frozenset("a")),
    )
    assert len(fit_model(dataset, Recipe(vote=True, threshold=0.3))["members"]) == 3
