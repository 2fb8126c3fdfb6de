"""A sliding window: the latest days of whatever rows a model may learn from."""

from pibayes.base.errors import PibayesError
from pibayes_trainer.base.dataset import Dataset
from pibayes_trainer.base.recipe import Recipe

_DAY_S = 86_400


def within_window(dataset: Dataset, recipe: Recipe) -> Dataset:
    if recipe.window_days is None:
        return dataset
    is_numbered = any(c.name == recipe.time and c.type == "number" for c in dataset.columns)
    if dataset.times is None or is_numbered:
        raise PibayesError(
            "window_days needs rows with dates. Name their column with `time`, and give no "
            "`group` or `shuffle`."
        )
    return dataset.take(dataset.times > dataset.times.max() - recipe.window_days * _DAY_S)
