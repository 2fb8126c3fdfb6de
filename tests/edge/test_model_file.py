import copy
import json
import math
import random

import pytest

from pibayes import Model, PibayesError, load_model
from pibayes.kinds.load import shipped_models
from support.models import binned, door_model, save
from support.schema import MODEL_SCHEMA


def sample():
    return door_model(binned("wait", [5, 7], [[0, 3], [1, 0], [0, 0]]))


def changed(model, path, value):
    model = copy.deepcopy(model)
    node = model
    for step in path[:-1]:
        node = node[step]
    node[path[-1]] = value
    return model


FEATURES = ("members", 0, "features")


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("format",), 99, "upgrade pibayes"),
        (("kind",), "cats", "must be one of"),
        (("classes",), ["ok", "fault"], "sorted"),
        (("decision", "alert"), "fire", "decision.alert"),
        (("decision", "threshold"), 1.5, "from 0 to 1"),
        (("decision", "treshold"), 0.5, "unknown key 'treshold'"),
        (("members", 0, "priors"), [0.5, 0.6], "add up to 1"),
        ((*FEATURES, 0, "input"), "window", "not among the model's inputs"),
        ((*FEATURES, 0, "categories"), ["open", "Open"], "differ only in spelling"),
        ((*FEATURES, 0, "probabilities", 0, 0), 0.5, "but the counts give 0.666"),
        ((*FEATURES, 0, "counts", 0, 0), -1, r"counts\[0\]\[0\] must be a number"),
        ((*FEATURES, 2, "edges"), [7, 5], "strictly increase"),
        ((*FEATURES, 2, "edges"), [5], "must have 2 entries"),
        ((*FEATURES, 2, "edges"), [5, math.nan], "NaN is not a JSON number"),
    ],
)
def test_an_inconsistent_model_is_refused_with_the_cause(tmp_path, path, value, cause):
    with pytest.raises(PibayesError, match=f"m.json.*{cause}"):
        load_model(save(changed(sample(), path, value), tmp_path / "m.json"))


@pytest.mark.parametrize(
    "content",
    [b"", json.dumps(sample()).encode()[:-9], b"\xff\x00\x01", b"[" * 100_000, b'{"a":1,"a":2}'],
    ids=["empty", "cut short", "binary", "nested", "repeated key"],
)
def test_a_damaged_file_is_refused(tmp_path, content):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(PibayesError, match="damaged"):
        load_model(tmp_path / "m.json")


def test_a_model_saved_again_by_notepad_opens(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(sample()), encoding="utf-8-sig")
    assert load_model(tmp_path / "m.json").classes == ["fault", "ok"]


def test_a_wrong_name_lists_the_shipped_models():
    with pytest.raises(PibayesError, match=r"cannot open.*name: .*fall"):
        load_model("fal")


def paths_in(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        yield (*path, key)
        if isinstance(child, dict | list):
            yield from paths_in(child, (*path, key))


def test_any_changed_value_is_refused_or_still_scores_soundly():
    chance = random.Random(1)
    for path in paths_in(sample()):
        for value in chance.sample([None, True, -1, 0, 1e308, 10**400, "x", [], {}, [[]]], 6):
            try:
                model = Model(changed(sample(), path, value))
            except PibayesError:
                continue
            prediction = model.predict_one({"door": "open", "wait": 6}).to_json()
            assert sum(prediction["probabilities"].values()) == pytest.approx(1), (path, value)


@pytest.mark.parametrize("name", shipped_models())
def test_shipped_models_follow_the_published_schema(name):
    MODEL_SCHEMA.validate(load_model(name).document)


def test_the_schema_refuses_a_misspelt_key():
    assert MODEL_SCHEMA.is_valid(sample())
    assert not MODEL_SCHEMA.is_valid(changed(sample(), (*FEATURES, 0, "wieght"), 1))
