"""Recordings in the wrong units are refused, not scored."""

import pytest

from pibayes import load_model
from pibayes.base.errors import PibayesError
from pibayes.commands.demo.signal import simulate_fall, to_csv
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.falls import trainer as falls

AXES = ("ax", "ay", "az")


@pytest.mark.parametrize(
    ("columns", "change", "cure"),
    [
        (AXES, lambda g: g * 0.5, "accel_unit"),
        (AXES, lambda g: g * 2, "accel_unit"),
        (AXES, lambda g: g * 16.384, "16.38.*--counts-per-g"),
        (AXES, lambda g: g - g.reshape(-1, 20).mean(axis=1).repeat(20), "gravity left in"),
        (("t",), lambda t: t / 1000, "1e-05 s apart.*--time-unit"),
        (("t",), lambda t: t * 1000, "10 s apart.*--time-unit"),
        (("t",), lambda t: t // 1, "too coarse"),
    ],
)
def test_train_and_evaluate_name_the_file_and_the_cure(tmp_path, columns, change, cure):
    readings = simulate_fall().readings
    wrong = {**readings, **{name: change(readings[name]) for name in columns}}
    (tmp_path / "odd.csv").write_bytes(to_csv(wrong))
    (tmp_path / "index.csv").write_text("file,subject,label\nodd.csv,P1,fall\n", encoding="utf-8")
    recipe = Recipe(data=(tmp_path,), kind="falls")
    with pytest.raises(PibayesError, match=rf"odd\.csv: .*{cure}"):
        falls.train(recipe)
    with pytest.raises(PibayesError, match=rf"odd\.csv: .*{cure}"):
        falls.evaluate(load_model("fall"), tmp_path, recipe)
