"""Counts a text column's words into a feature."""

import sys
from collections import Counter, defaultdict
from functools import lru_cache

import numpy as np

from pibayes.model.tables import presence
from pibayes.model.values import fold, read_category
from pibayes.model.words import split_words
from pibayes_trainer.base.dataset import Column, Dataset, Floats
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting.tables import Feature, listed, smoothing_for, table

_ROWS_TO_DROP_LONE_WORDS = 500
_DAMPING = 0.5
"""A text's words repeat one another, so four times as many count only twice as much."""


def words_feature(column: Column, dataset: Dataset, recipe: Recipe) -> Feature:
    is_bernoulli = recipe.words == "bernoulli"
    words, counts, texts = _count_words(column, dataset, recipe, is_bernoulli or not recipe.plain)
    kept = np.arange(len(words))
    if not recipe.plain and len(dataset) >= _ROWS_TO_DROP_LONE_WORDS:
        kept = np.flatnonzero(counts.sum(axis=1) > 1)
    if len(kept) > recipe.keywords:
        ranked = np.argsort(-_chi_square(counts[kept], texts).round(9), kind="stable")
        kept = np.sort(kept[ranked[: recipe.keywords]])
    head: Feature = {"type": "words", "input": column.name, "method": recipe.words}
    vocabulary = {"words": [words[place] for place in kept]}
    if not is_bernoulli:
        damping = {} if recipe.plain else {"once": True, "damping": _DAMPING}
        return head | damping | vocabulary | table(counts[kept], recipe)
    rows, totals, smoothing = listed(counts[kept]), listed(texts), smoothing_for(texts, recipe)
    shares = presence(rows, totals, smoothing)
    numbers = {"texts": totals, "smoothing": smoothing, "counts": rows, "probabilities": shares}
    return head | vocabulary | numbers


def _count_words(
    column: Column, dataset: Dataset, recipe: Recipe, once: bool
) -> tuple[list[str], Floats, Floats]:
    """The sorted words, their counts by class, and each class's number of texts."""
    boilerplate = tuple(filter(None, map(fold, recipe.boilerplate)))
    counters: dict[tuple[int, float], Counter[str]] = defaultdict(Counter)
    texts = np.zeros(len(dataset.classes))
    rows = zip(column.values.tolist(), dataset.labels.tolist(), dataset.sizes.tolist(), strict=True)
    for text, label, size in rows:
        if (words := _words(text, boilerplate, once)) is not None:
            counters[label, size].update(words)
            texts[label] += size
    vocabulary = sorted(set().union(*counters.values()))
    places = {word: place for place, word in enumerate(vocabulary)}
    counts = np.zeros((len(vocabulary), len(dataset.classes)))
    for (label, size), counter in counters.items():
        counts[[places[word] for word in counter], label] += size * np.array([*counter.values()])
    return vocabulary, np.minimum(counts, texts) if once else counts, texts


@lru_cache(maxsize=200_000)  # Every fold counts the same texts again.
def _words(text: str | None, boilerplate: tuple[str, ...], once: bool) -> tuple[str, ...] | None:
    folded = read_category(text)
    if folded is None:
        return None
    words = split_words(folded, boilerplate)
    return tuple(map(sys.intern, dict.fromkeys(words) if once else words))


def _chi_square(counts: Floats, texts: Floats) -> Floats:
    """How far each word's spread over the classes is from chance."""
    expected = counts.sum(axis=1, keepdims=True) * texts / texts.sum()
    return np.asarray(((counts - expected) ** 2 / np.maximum(expected, 1e-12)).sum(axis=1))
