"""The JavaScript scorer gives what `pibayes predict` gives."""

import json
import math
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from pibayes import load_model
from pibayes.base.messages import GivenWords
from pibayes.cli import main
from pibayes.model.dates import PARTS
from pibayes.model.values import read_category
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.recipe import NUMBER_METHODS, Recipe
from pibayes_trainer.fitting import fit_model
from support.models import door_model, save
from support.schema import MODEL_SCHEMA

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js: install nodejs")

FOLDER = Path(__file__).resolve().parents[2] / "deploy" / "node"
TWO = ("__proto__", "ok")
FOUR = ("10", "9", "\uff5a", "😀")
CATEGORIES = ["Open", "门 开", "3", "2.5", "true", "2.5e-05", "constructor", "ΟΔΟΣ", "İz", "😀"]
CATEGORIES += ["12345678901234567891", "1000000000000000000000", "0", "straße"]
WORDS = ["door", "E21", "电梯门不开", "𠀀𠀁𠀂", "😀", "re", "repair", "__proto__", "café", "#", "7"]
WORDS += [
    "请尽快",
    "(a+b)",
    "toString",
    "x²",
    "हिन्दी",
    "异响",
    "0800123",
    "ok!",
    "👩\u200d⚕\ufe0f",
    "٣",
]
SPACES = [" ", "", "\u3000", "\u00a0", "\x85", "\x1f", "\ufeff", "\u200b", "\u2028", "\t", "_"]
AWKWARD = [None, "", " ", "?", " N/A ", -999, "-999.0", True, False, "TRUE", [], [1], {"a": 1}]
AWKWARD += [math.nan, math.inf, 0, -0.0, 3, 3.0, " 3.00", "\uff13", 2.5, 2.5e-05, 1e-7, 0.15, -2]
AWKWARD += [1e21, 12345678901234567891, 1e99, 1e100, -1e100, 10**200, "1E2", ".5", "5.", "0x10"]
AWKWARD += ["1_0", "infinity", "٣", "οδοσ", "οδος", "\u3000OPEN\x85", "open\ufeff", "__proto__"]
AWKWARD += ["2027-02-29", "2028/2/29 7:05", "0000-01-01", "0050-01-01", "2027-10-01", "\ud83d"]
AWKWARD += ["2027-10-09T23:59:59.5+08:00", "2027-10-01 24:00", "2031-01-01t12:00Z", "1/2/2027"]
COMMON = {
    "type": {name: name for name in NUMBER_METHODS} | {"count": "multinomial"},
    "boilerplate": ("RE", "请尽快", "(a+b)"),
    "holidays": ("2027-10-01", "2027-10-04", "2027-10-25"),
    "workdays": ("2027-10-09",),
}
CASES = {
    "default": (TWO, Recipe(**COMMON)),
    "plain": (FOUR, Recipe(**COMMON, plain=True)),
    "threshold": (FOUR, Recipe(**COMMON, threshold=0.1, alert="9", words="bernoulli")),
    "unsmoothed": (TWO, Recipe(**COMMON, plain=True, smoothing=0, words="bernoulli")),
    "vote": (TWO, Recipe(vote=True, threshold=0.3)),
    "vote of four classes": (FOUR, Recipe(vote=True)),
}


def node(*arguments, given=b""):
    command = ["node", FOLDER / "predict.mjs", *arguments]
    return subprocess.run(command, input=given, capture_output=True, timeout=120, check=False)


def draw_row(chance, leaning):
    def lean(choices):
        return chance.choice(choices[leaning::4] if chance.random() < 0.4 else choices)

    words = [lean(WORDS) + chance.choice(SPACES) for _ in range(chance.randint(1, 6))]
    return {name: chance.gauss(leaning, 1.5) for name in NUMBER_METHODS} | {
        "bernoulli": int(chance.random() < 0.2 + leaning / 6),
        "multinomial": chance.randint(0, 2 + leaning),
        "count": chance.randint(0, 5 - leaning),
        "__proto__": lean(CATEGORIES),
        "constructor": "".join(words),
        "when": f"2027-10-{chance.randint(1, 20) + 3 * leaning:02} {lean(range(24)):02}:30",
    }


def train(classes, recipe):
    chance = random.Random(1)
    labels = [chance.randrange(len(classes)) for _ in range(400)]
    rows = [draw_row(chance, label) for label in labels]
    types = {"__proto__": "category", "constructor": "text", "when": "date"}
    columns = []
    for name in rows[0]:
        cells = [row[name] for row in rows]
        if types.get(name) == "text":
            cells = [*map(read_category, cells)]
        values = np.array(cells, dtype=object if name in types else float)
        title, unit = (
            GivenWords({"en": f"{name} {{0}} $&", "zh": f"{name}列"}),
            GivenWords({"en": "kg", "zh": "千克"}),
        )
        markers = ("?", "n/a", "-999")
        columns.append(Column(name, types.get(name, "number"), values, title, unit, markers))
    titles = {classes[1]: GivenWords({"en": "all well", "zh": "正常"})}
    return fit_model(
        Dataset(tuple(columns), classes, np.array(labels), class_titles=titles), recipe
    )


@pytest.fixture(scope="module")
def documents():
    return {name: train(*case) for name, case in CASES.items()}


def features_of(document):
    return [feature for member in document["members"] for feature in member["features"]]


def edge_rows(document):
    return [
        {feature["input"]: value}
        for feature in features_of(document)
        for edge in feature.get("edges", [feature["above"]] if "above" in feature else [])
        for value in (math.nextafter(edge, -math.inf), edge, math.nextafter(edge, math.inf))
    ]


def assert_same(model, rows, language, tmp_path, capsys):
    path = tmp_path / "行.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    arguments = [str(model), str(path), "--language", language]
    assert main(["predict", *arguments]) == 0
    expected = [*map(json.loads, capsys.readouterr().out.encode().splitlines())]
    result = node(*arguments)
    assert (result.returncode, result.stderr) == (0, b"")
    for row, line, wanted in zip(rows, result.stdout.splitlines(), expected, strict=True):
        shares = pytest.approx(wanted["probabilities"], rel=0, abs=1e-9)
        assert json.loads(line) == wanted | {"probabilities": shares}, row


def test_the_models_cover_the_whole_format(documents):
    features = [feature for document in documents.values() for feature in features_of(document)]
    types = {"categorical", "binned", "bernoulli", "gaussian", "multinomial", "words"}
    assert {feature["type"] for feature in features} == types
    assert {feature.get("part") for feature in features} == {None, *PARTS}
    assert {feature.get("method") for feature in features} == {None, "multinomial", "bernoulli"}
    for document in documents.values():
        MODEL_SCHEMA.validate(document)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("case", CASES)
def test_node_matches_python(documents, case, language, tmp_path, capsys):
    chance = random.Random(2)
    rows = [draw_row(chance, chance.randrange(4)) for _ in range(200)]
    alone = [{name: value} for row in rows[:40] for name, value in row.items()]
    alone += [{name: value} for name in rows[0] for value in AWKWARD]
    for row in rows[100:]:
        row |= {name: chance.choice(AWKWARD) for name in chance.sample(list(row), 3)}
    rows += [{}, *alone, *edge_rows(documents[case])]
    assert_same(save(documents[case], tmp_path / "模型.json"), rows, language, tmp_path, capsys)


def test_a_shipped_model_goes_by_its_name(tmp_path, capsys):
    model, chance = load_model("fall"), random.Random(3)
    rows = [{name: chance.lognormvariate(0, 2) for name in model.inputs} for _ in range(50)]
    assert_same("fall", rows + edge_rows(model.document), "en", tmp_path, capsys)


def test_lines_as_windows_saves_them(tmp_path):
    given = b'\xef\xbb\xbf{"door": "open", "load": "high"}\r\n\r\n{"door": "ajar", "load": "high"}'
    lines = node(save(door_model(), tmp_path / "m.json"), given=given).stdout.splitlines()
    assert [round(json.loads(line)["probabilities"]["fault"], 3) for line in lines] == [
        0.787,
        0.526,
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"[1]", "not an object"),
        (b'{"door": open}', "expected a value"),
        (b'{"door": 1} 2', "expected nothing more"),
        (b'{"door": 1, "door": 2}', "given twice"),
        (b"[" * 5000, "nested too deeply"),
        (b'{"door": "' + b"x" * 2**21, "longer than 1,048,576"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_after_the_good_ones_are_answered(line, cause, tmp_path):
    result = node(save(door_model(), tmp_path / "m.json"), given=b"{}\n" + line)
    assert (result.returncode, len(result.stdout.splitlines())) == (2, 1)
    assert "standard input, line 2: " in result.stderr.decode()
    assert cause in result.stderr.decode()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "usage"),
        (["fall", "--language", "fr"], "en or zh"),
        (["absent.json"], "shipped model's name: fall"),
        (["fall", "absent.jsonl"], "absent.jsonl: cannot open it"),
        (["fall"], "not UTF-8"),
    ],
)
def test_bad_arguments_and_files(arguments, cause):
    result = node(*arguments, given='{"门": 1}'.encode("gbk"))
    assert result.returncode == 2
    assert cause in result.stderr.decode()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "newer than this pibayes reads"),
        ("}]}]}", "", "damaged"),
        ("0.25", "NaN", "NaN is not a JSON number"),
        ("0.25", "0.5", "priors must add up to 1"),
        ("[[1, 0]", "[[2, 0]", "but the counts give"),
        ('"threshold"', '"treshold"', "unknown key 'treshold'"),
        ('"input": "door"', '"input": "constructor"', "not among the model's inputs"),
        ('["fault", "ok"]', '["ok", "fault"]', "sorted"),
        ('"table"', r'"table", "\u009b": 0', "unknown key '\\"),
        pytest.param("0.25", "[]," * 10**6, "over 1,000,000 texts, lists and", id="lists"),
        pytest.param("0.25", "0," * 6 * 10**6, "over 6,000,000 values", id="values"),
        pytest.param('"inputs": [', '"inputs": [' + "0," * 10**6, "1,000,000 entries", id="list"),
    ],
)
def test_both_refuse_a_damaged_or_newer_model(old, new, cause, tmp_path, capsys):
    path = tmp_path / "m.json"
    path.write_text(json.dumps(door_model()).replace(old, new), encoding="utf-8")
    result = node(path)
    assert result.returncode == main(["predict", str(path)]) == 2
    assert cause in result.stderr.decode()
    assert cause in capsys.readouterr().err


def test_the_module_imports_only_its_own_files():
    for path in [FOLDER / "pibayes.mjs", *FOLDER.glob("lib/*.mjs")]:
        for line in path.read_text(encoding="utf-8").splitlines():
            assert not line.startswith("import ") or ' from "./' in line, path
