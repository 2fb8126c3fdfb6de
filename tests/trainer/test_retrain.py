import shlex
from datetime import date, timedelta

import numpy as np
import pytest

from pibayes.commands.demo import signal as moves
from pibayes.kinds.load import load_model
from pibayes.model.scorer import Model
from pibayes.pipeline import Pipeline
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.cli import main
from pibayes_trainer.fitting import fit_model
from pibayes_trainer.retraining.confirmed_cases import ConfirmedCase
from pibayes_trainer.retraining.counts import add_counts
from pibayes_trainer.retraining.probes import often_unknown
from pibayes_trainer.retraining.retrainer import Retrainer
from pibayes_trainer.retraining.threshold import raised_threshold
from support.models import binned, categorical, document, door_model, save
from support.review import answer, case, save_csv, sheet_rows, write_export

OPEN = {"door": "open", "load": "low"}
HIGH = {"door": "open", "load": "high"}


def trainer(*words):
    return main(list(map(str, words)))


@pytest.fixture
def door(tmp_path):
    return save(door_model(), tmp_path / "door.json")


def answered(folder, rows_and_answers, name="sheet"):
    cases = [case(f"{name}{n:02}", row) for n, (row, _) in enumerate(rows_and_answers)]
    sheet = folder / f"{name}.xlsx"
    assert trainer("review", write_export(folder / f"{name}.json", cases), "--out", sheet) == 0
    return answer(sheet, [words for _, words in rows_and_answers])


@pytest.mark.parametrize("choices", [{"vote": True}, {"words": "bernoulli"}])
def test_adding_rows_equals_training_on_them_all(choices):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=60)
    days = [str(date(2027, 1, 1) + timedelta(int(n))) for n in random.integers(28, size=60)]
    texts = [
        " ".join(random.choice(["a", "b", "门"], 4)) + f" w{'xyz'[n // 25]}" for n in range(60)
    ]
    columns = (
        *(Column(name, "number", random.poisson(2 + labels).astype(float)) for name in "xyz"),
        Column("colour", "category", np.array(["blue", "green"] * 29 + ["red", None], object)),
        Column("text", "text", np.array(texts, object)),
        Column("day", "date", np.array(days, object)),
    )
    dataset = Dataset(columns, ("no", "yes"), labels)
    recipe = Recipe(plain=True, alert="yes", edges={"z": [2, 4]}, **choices)
    if "vote" not in choices:
        recipe = Recipe(plain=True, alert="yes", numbers="bernoulli", **choices)
    confirmed = [
        ConfirmedCase(
            str(n), {c.name: c.values[n] for c in columns}, dataset.classes[labels[n]], ""
        )
        for n in range(40, 60)
    ]
    added = Model(
        add_counts(Model(fit_model(dataset.take(np.arange(40)), recipe)), confirmed, [1] * 20)
    )
    whole = Model(fit_model(dataset, recipe))
    for ours, theirs in zip(added.document["members"], whole.document["members"], strict=True):
        assert ours["counts"] == theirs["counts"]
        for mine, wanted in zip(ours["features"], theirs["features"], strict=True):
            if mine["type"] == "gaussian":
                for key in ("counts", "means", "variances"):
                    assert mine[key] == pytest.approx(wanted[key])
            else:
                assert sorted(mine["probabilities"]) == sorted(wanted["probabilities"])


def test_only_confirmed_cases_count_and_only_once(tmp_path, door, capsys):
    sheet = answered(tmp_path, [(HIGH, "ok")] * 8 + [(HIGH, ""), (HIGH, "数据有误"), (None, "ok")])
    heading, *rows = sheet_rows(sheet)
    copy = save_csv(tmp_path / "copy.csv", [heading, *reversed(rows)])
    new, again, third = (tmp_path / f"{name}.json" for name in ("new", "again", "third"))
    assert trainer("retrain", door, sheet, "--out", new) == 0
    assert "No real event was tested" in capsys.readouterr().out
    assert trainer("retrain", door, copy, sheet, "--out", again) == 0
    assert new.read_bytes() == again.read_bytes()
    assert load_model(new).document["members"][0]["counts"] == [1, 11]
    assert trainer("retrain", new, sheet, "--out", third) == 2
    assert "already learnt: 8" in capsys.readouterr().out
    more = answered(tmp_path, [(OPEN, " Should not alert")] * 2, "more")
    assert trainer("retrain", new, sheet, more, "--out", third) == 0
    assert load_model(third).document["members"][0]["counts"] == [1, 13]
    assert trainer("retrain", new, answer(copy, ["fault"] * 11), "--out", third) == 2
    assert "cannot unlearn" in capsys.readouterr().err


def test_a_worse_model_is_refused_unless_forced(tmp_path, door, capsys):
    sheet, new = answered(tmp_path, [(HIGH, "ok")] * 8), tmp_path / "new.json"
    test = [["door", "load", "state"], *[["open", "high", "fault"], ["shut", "low", "ok"]] * 3]
    save(door_model() | {"origin": {"recipe": {"label": "state"}}}, door)
    words = ("retrain", door, sheet, "--out", new, "--test", save_csv(tmp_path / "t.csv", test))
    assert trainer(*words) == 2
    out, err = capsys.readouterr()
    assert "of 3 real events: 0 before, 3 now" in out and "worse" in err and not new.exists()
    assert trainer(*words, "--force") == 0 and new.exists()


def test_out_replaces_a_model_but_never_an_export_or_a_sheet(tmp_path, door, capsys):
    sheet = answered(tmp_path, [(HIGH, "ok")] * 8)
    for other in (tmp_path / "sheet.json", tmp_path / "sheet.xlsx"):
        before = other.read_bytes()
        assert trainer("retrain", door, sheet, "--out", other, "--force") == 2
        assert "would be lost" in capsys.readouterr().err and other.read_bytes() == before
    earlier = save(door_model(), tmp_path / "earlier.json")
    assert trainer("retrain", door, sheet, "--out", earlier) == 0


def test_each_step_prints_the_next_command_whole(tmp_path, door, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export = write_export(tmp_path / "export.json", [case(f"a{n}", HIGH) for n in range(8)])
    assert trainer("review", export, "--out", "my cases.csv", "--model", door.name) == 0
    command = capsys.readouterr().out.split("pibayes-trainer ")[1].splitlines()[0]
    answer(tmp_path / "my cases.csv", ["ok"] * 8)
    assert trainer(*shlex.split(command)) == 0
    assert "pibayes install-model new.json" in capsys.readouterr().out


def test_a_note_under_the_cases_is_named_as_such(tmp_path, door, capsys):
    sheet = answered(tmp_path, [(HIGH, "ok")] * 2)
    save_csv(sheet, [*sheet_rows(sheet), ["checked on Monday", *[""] * 9]])
    assert trainer("retrain", door, sheet, "--out", tmp_path / "new.json") == 2
    assert "holds no case" in capsys.readouterr().err


def test_doubtful_answers_are_refused(tmp_path, door, capsys):
    sheet, new = answered(tmp_path, [(HIGH, "ok")]), tmp_path / "new.json"
    heading, row = sheet_rows(sheet)
    for answers, cause in [(["ok"], "too little"), (["?"], "row 2"), (["ok", "fault"], "agree")]:
        save_csv(sheet, [heading, *([words, *row[1:]] for words in answers)])
        assert trainer("retrain", door, sheet, "--out", new) == 2
        assert cause in capsys.readouterr().err
    save_csv(sheet, [heading, row])
    assert trainer("retrain", door, sheet, "--out", new, "--force") == 0
    assert "still wrong: 1.\n  " in capsys.readouterr().out


def test_false_alarms_that_look_like_falls_never_blind_the_model():
    model = old = load_model("fall")
    rows = []
    for seed in range(10):
        findings = Pipeline(old).feed(moves.simulate_fall(seed=seed).readings)
        rows += [finding.row.features for finding in findings if finding.raises_alert]
    assert len(rows) == 10
    for turn in range(3):
        confirmed = [
            ConfirmedCase(f"{turn}/{n}", row, "normal", "") for n, row in enumerate(rows[:5])
        ]
        model = Retrainer(model).retrain(confirmed).model
        assert {model.predict_one(row).label for row in rows[5:]} == {"fall"}
    kept = old.document.keys() - {"members", "origin"}
    assert all(model.document[key] == old.document[key] for key in kept)


def test_weight_is_held_back_where_it_would_hide_real_events_round_after_round():
    door = categorical("door", {"ajar": [30, 1], "open": [270, 0], "shut": [0, 2999]})
    model = Model(document({"fault": 300, "ok": 3000}, [door]))
    confirmed = [ConfirmedCase(str(n), {"door": "ajar"}, "ok", "") for n in range(6)]
    assert Retrainer(model, 30).retrain(confirmed).model.predict_one({"door": "ajar"}).label == "ok"
    for some in (confirmed[:3], confirmed[3:]):
        model, _, is_held_back, _ = Retrainer(model).retrain(some)
        assert is_held_back and model.predict_one({"door": "ajar"}).label == "fault"


def test_a_case_does_not_swamp_a_table_that_few_rows_had_a_value_for():
    force = binned("force", [1], [[30, 2000], [270, 1000]])
    bounce = binned("bounce", [1], [[5, 150], [25, 150]])
    model = Model(document({"fault": 300, "ok": 3000}, [force, bounce]))
    confirmed = [ConfirmedCase("0", {"force": 0, "bounce": 0}, "ok", "")]
    for weight, wanted in ((None, [2030, 153]), (30, [2030, 180])):
        (member,) = Retrainer(model, weight).retrain(confirmed).model.document["members"]
        assert [table["counts"][0][1] for table in member["features"]] == wanted


def test_real_events_that_lack_a_value_are_guarded_even_if_they_are_one_in_fifteen():
    force = binned("force", [1], [[30, 2000], [270, 1000]])
    tipping = binned("tipping", [1], [[5, 150], [275, 150]])
    model = Model(document({"fault": 300, "ok": 3000}, [force, tipping]))
    assert often_unknown(model) == {"tipping"}


def posture_model():
    """The posture speaks loudly, but half of the real events came without one."""
    force = binned("force", [1, 2], [[0, 2999], [30, 1], [270, 0]])
    posture = binned("posture", [45], [[0, 1500], [150, 0]])
    return Model(document({"fault": 300, "ok": 3000}, [force, posture]))


@pytest.mark.parametrize("row", [{"force": 3}, {"force": 3, "posture": None}])
def test_a_false_alarm_that_lacks_a_value_is_compared_with_events_that_lack_it(row):
    force = binned("force", [2], [[0, 3000], [300, 0]])
    posture = binned("posture", [45], [[0, 3000], [300, 0]])
    model = Model(document({"fault": 300, "ok": 3000}, [force, posture]))
    assert Retrainer(model).is_lookalike(ConfirmedCase("1", row, "ok", ""))


def test_retraining_keeps_finding_events_that_lack_an_often_unknown_value():
    confirmed = [ConfirmedCase(str(n), {"force": 1.5, "posture": 0}, "ok", "") for n in range(6)]
    model = posture_model()
    for some in (confirmed[:3], confirmed[3:]):
        model = Retrainer(model).retrain(some).model
        assert model.predict_one({"force": 1.5}).label == "fault"


def site_cases(events=60, wearers=6, more=()):
    cases = [("open", "fault")] * events + [("ajar", "ok")] * 2 + list(more)
    return [
        ConfirmedCase(str(n), {"door": door}, label, str(n % wearers))
        for n, (door, label) in enumerate(cases)
    ]


def faint_ajar_model():
    counts = {"ajar": [10, 0], "open": [90, 0], "shut": [0, 100]}
    return Model(document({"fault": 100, "ok": 100}, [categorical("door", counts)]))


def test_the_threshold_rises_just_past_faint_false_alarms():
    old = faint_ajar_model()
    shares = {d: old.predict_one({"door": d}).probabilities["fault"] for d in ("ajar", "open")}
    threshold = raised_threshold(old, old, site_cases(), lambda some: old)
    assert shares["ajar"] < threshold < shares["open"]
    assert threshold / (1 - threshold) == pytest.approx(2 * shares["ajar"] / (1 - shares["ajar"]))


@pytest.mark.parametrize("site", [{"events": 49}, {"wearers": 2}, {"more": [("ajar", "fault")]}])
def test_the_threshold_stays_with_few_events_few_wearers_or_one_faint_event(site):
    old = faint_ajar_model()
    assert raised_threshold(old, old, site_cases(**site), lambda some: old) is None


def test_the_threshold_rises_only_in_a_first_round_and_where_simulated_recall_holds():
    def model(ajar_faults, kind="falls", **more):
        counts = {"ajar": [ajar_faults, 0], "open": [9000, 0], "shut": [0, 9000]}
        door = categorical("door", counts)
        model = Model(document({"fault": 9000, "ok": 9000}, [door]) | more)
        model.kind = kind  # A real fall model's tables are too many to reason about.
        return model

    def rises(old):
        return Retrainer(old).retrain(confirmed).model.threshold != old.threshold

    confirmed = site_cases()
    assert rises(model(150))
    assert not rises(model(600))
    assert not rises(model(150, origin={"recipe": {"recall": 0.99}}))
    assert not rises(model(150, origin={"retraining": {"rounds": [{"cases": 1}]}}))
    assert not rises(model(150, "table"))


def test_a_recipe_is_refitted_over_a_window(tmp_path, capsys):
    def write_days(count):
        rows = [["day", "code", "stuck"]]
        for n in range(count * 2):
            is_stuck = (n % 2 == 0) == (n < 200)  # On day 100 the codes swap their meanings.
            day = date(2027, 1, 1) + timedelta(n // 2)
            rows.append([day, "ab"[n % 2], "yes" if is_stuck else "no"])
        save_csv(tmp_path / "log.csv", rows)

    recipe, out = tmp_path / "recipe.toml", tmp_path / "model.json"
    recipe.write_text('data = "log.csv"\nlabel = "stuck"\nout = "model.json"', encoding="utf-8")
    write_days(100)
    assert trainer("train", recipe, "--no-report") == 0
    before = out.read_bytes()
    assert trainer("retrain", recipe, "--window-days", 20) == 2 and out.read_bytes() == before
    write_days(170)
    assert trainer("retrain", recipe, "--window-days", 20) == 0
    assert "of 49 real events: 49 before, 0 now" in capsys.readouterr().out
    assert load_model(out).document["members"][0]["counts"] == [20, 20]
    assert load_model(out).predict_one({"code": "b"}).label == "yes"


def test_a_lookalike_is_given_only_one_weight_in_the_summary(tmp_path, door, capsys, monkeypatch):
    monkeypatch.setattr(Retrainer, "is_lookalike", lambda _retrainer, _case: True)
    sheet = answered(tmp_path, [(HIGH, "ok")])
    assert trainer("retrain", door, sheet, "--out", tmp_path / "new.json", "--force") == 0
    printed = capsys.readouterr().out
    assert "count as one row each: 1." in printed
    assert "each counting as" not in printed
