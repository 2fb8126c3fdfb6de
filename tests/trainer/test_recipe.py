import argparse

import pytest

from pibayes.base.errors import PibayesError
from pibayes_trainer.base.recipe import Recipe, add_options, read_recipe, with_options
from pibayes_trainer.base.recipe_values import WALK_LABELS, WALK_MEASURES
from pibayes_trainer.kinds.walks.measures import CLASSES, MEASURES

SOURCE = "[[source]]\nfile = 'a.csv'\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "r.toml").write_text(text, encoding="utf-8")
        return read_recipe(tmp_path / "r.toml")

    return read


def typed(options):
    parser = argparse.ArgumentParser()
    add_options(parser)
    return with_options(Recipe(), parser.parse_args(options.split()))


@pytest.mark.parametrize(
    ("line", "options", "value"),
    [
        ("label = 3", "--label 3", "3"),
        ("bins = 16.0", "--bins １６", 16),
        ("plain = true", "--plain", True),
        ("missing = -99", "--missing=-99", ("-99",)),
        ("undersample = 3", "--undersample 1:3", 3.0),
        ("prior = { a = 0.3 }", "--prior a=0.3", {"a": 0.3}),
        ("edges = { a = [10, 5] }", "--edges a=5，10,5", {"a": [5.0, 10.0]}),
        ("only = { a = ['x', 2] }", "--only a=x --only a=2", ("a=x", "a=2")),
        ("holidays = [2027-10-01]", "--holidays 2027/10/1", ("2027-10-01",)),
        (
            "extractor = { a = 2.5, b = 'x' }",
            "--extractor a=2.5 --extractor b=x",
            {"a": 2.5, "b": "x"},
        ),
        ("timezone = 'Asia/Shanghai'", "--timezone Asia/Shanghai", "Asia/Shanghai"),
    ],
)
def test_a_key_and_its_option_agree(read, line, options, value):
    assert read(line).choices() == typed(options).choices()
    assert repr(getattr(read(line), line.split()[0])) == repr(value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("bins = 1", "bins must be a whole number from 2 to 256, not 1"),
        ("seed = true", "seed must be a whole number"),
        ("threshold = nan", "threshold must be a number from 0 to 1"),
        ("plain = 'yes'", "plain must be true or false"),
        ("label = true", "label must be text"),
        ("data = [[]]", "data must be text"),
        ("kind = 'tabel'", "kind must be one of: table, "),
        ("prior = 0.3", "prior must be pairs in the form NAME=VALUE"),
        ("prior = { a = 30 }", "prior a must be a number from 0 to 1, not 30"),
        (
            "title = { a = { en = 'A' } }",
            "title a must be text, or a table with the keys en and zh",
        ),
        ("only = 'a'", "only must be in the form COLUMN=VALUE"),
        ("edges = { a = [] }", "edges a must be numbers"),
        ("holidays = '01/10/27'", "holidays must be dates with the year first"),
        ("threshold = 0.5\nrecall = 0.5", "give either a threshold or a recall"),
        ("lable = 'a'", 'unknown key "lable". Did you mean "label"?'),
        ("[source]\nfile = 'a.csv'", "source must be [[source]] tables"),
        ("[[source]]\nfiel = 'a.csv'", '[[source]] 1: unknown key "fiel". Did you mean "file"?'),
        (SOURCE + "[[source]]", "[[source]] 2 file is missing"),
        (SOURCE + "all = 'x'", "[[source]] 1 all must be one of: control, faller"),
        (SOURCE + "scale = { x = 2 }", "[[source]] 1 scale x must be one of: speed_m_s, "),
    ],
)
def test_a_mistake_names_file_key_and_cure_in_both_languages(read, text, said):
    with pytest.raises(PibayesError) as caught:
        read(text)
    assert f"r.toml: {said}" in str(caught.value)
    chinese = caught.value.message.say("zh")
    assert "r.toml" in chinese
    assert not any(word in chinese for word in ("must", "unknown", "missing", "give", "mean"))


def test_a_mistake_in_an_option_names_the_option():
    with pytest.raises(PibayesError, match=r"^--header-row must be a whole number .*, not 'x'$"):
        typed("--header-row x")


def test_a_source_may_name_just_what_a_walks_model_knows():
    assert (tuple(MEASURES), CLASSES) == (WALK_MEASURES, WALK_LABELS)
