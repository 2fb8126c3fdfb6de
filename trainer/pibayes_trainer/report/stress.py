"""The report's sections that take experiments: shuffled columns, noise and a rival model."""

from collections.abc import Callable
from functools import partial

from pibayes.base.messages import Message
from pibayes_trainer.report import trees
from pibayes_trainer.report.blocks import (
    Bar,
    Bars,
    Block,
    Cell,
    Chart,
    Grid,
    Line,
    Section,
    headings,
)
from pibayes_trainer.report.experiments import Experiments, ranking_score
from pibayes_trainer.validation.metrics import share
from pibayes_trainer.validation.study import Study
from pibayes_trainer.validation.summary import percent

_NOISE_LEVELS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
_NOTABLE_GAP = 0.01

_IMPORTANCE = Message("Which columns matter")
_IMPORTANCE_INTRO = Message(
    "Each column in turn was shuffled among {rows} held-out rows. The bar is how many points the "
    "ranking score then lost. That score (AUC) is 100 when real cases always get a higher chance "
    "than other rows, and 50 for a coin toss. A long bar shows reliance, not cause."
)
_HEAVIEST_ONLY = Message("Only the {count} columns with most weight were tried.")
_NOISE = Message("When the data gets noisy")
_NOISE_INTRO = Message(
    "Sensors drift and people mistype. In this simulation, 20% noise moves each number at random "
    "by about 20% of its usual spread, and swaps 20% of other cells for another row's. Without "
    "noise, {before} of the rows that are not “{alert}” raise a false alarm; at {level} noise, "
    "{after} do, and the real cases found go from {found_before} to {found_after}."
)
_NOISE_HEAD = Message("Noise added|Real cases found|False alarms")
_TREES = Message("What simplicity costs")
_TREES_INTRO = Message(
    "Boosted trees are a heavier method whose answers are hard to explain. They were not tuned. "
    "Both methods had the same {folds} rounds of testing and the same {rows} held-out rows. "
)
_TREES_AHEAD = Message("The trees rank the rows better, by {points:.1f} points.")
_TREES_LEVEL = Message("Here simplicity costs little or nothing.")
_TREES_UNSURE = Message("There is too little data to tell them apart.")
_TREES_HEAD = Message(
    "Method|Ranking score (AUC)|Rows right|Real cases found|Alerts that are right"
)
_METHODS = Message("This model|Boosted trees")
_SAME_ALERTS = Message("The trees' threshold was set to raise as many alerts as this model.")
_TREES_SAMPLED = Message(
    "To save time the trees learnt from {rows} rows a round; with all they might do better."
)
_TOO_MANY_LABELS = Message(
    "Boosted trees were not tried: with more than {count} labels they take too long."
)


def section_makers(study: Study) -> list[Callable[[Study], Section]]:
    if not study.trials or not study.dataset.columns:
        return []
    experiments = Experiments(study)
    makers = [_importance, _noise, _trees] if study.model.inputs else [_trees]
    return [partial(make, experiments) for make in makers]


def _importance(experiments: Experiments, study: Study) -> Section:
    language, falls = study.recipe.language, experiments.importances()
    longest = max([0.01, *falls.values()])
    rows = [
        (study.column_title(name), [Bar(max(fall, 0) / longest, f"{100 * fall:z.1f}")])
        for name, fall in sorted(falls.items(), key=lambda item: -item[1])
    ]
    blocks: list[Block] = [
        _IMPORTANCE_INTRO.say(language, rows=f"{len(experiments.rows):,}"),
        Bars(rows),
    ]
    if 0 < len(falls) < len(study.input_weights):
        blocks.append(_HEAVIEST_ONLY.say(language, count=len(falls)))
    return Section(_IMPORTANCE.say(language), blocks)


def _noise(experiments: Experiments, study: Study) -> Section:
    language, place = study.recipe.language, study.model.alert_index
    is_case = experiments.rows.labels == place
    alerts = [experiments.with_noise(level).predicted == place for level in _NOISE_LEVELS]
    found, false = (
        [share(raised[side].sum(), side.sum()) for raised in alerts] for side in (is_case, ~is_case)
    )
    x_title, *names = headings(_NOISE_HEAD, language)
    lines = [
        Line(name, _noise_points(rates), "dots")
        for name, rates in zip(names, (found, false), strict=True)
    ]
    intro = _NOISE_INTRO.say(
        language,
        alert=study.title(study.model.alert_label),
        level=percent(_NOISE_LEVELS[-1]),
        before=percent(false[0]),
        after=percent(false[-1]),
        found_before=percent(found[0]),
        found_after=percent(found[-1]),
    )
    return Section(_NOISE.say(language), [intro, Chart(x_title, lines, _NOISE_LEVELS[-1])])


def _noise_points(rates: list[float | None]) -> list[tuple[float, float]]:
    return [(x, rate) for x, rate in zip(_NOISE_LEVELS, rates, strict=True) if rate is not None]


def _trees(experiments: Experiments, study: Study) -> Section:
    language = study.recipe.language
    if len(study.model.classes) > trees.MAX_CLASSES:
        excuse = _TOO_MANY_LABELS.say(language, count=trees.MAX_CLASSES)
        return Section(_TREES.say(language), [excuse])
    rivals = experiments.untouched, trees.predict_with_trees(experiments)
    ranks = [ranking_score(held_out) for held_out in rivals]
    rows = []
    for name, held_out, rank in zip(headings(_METHODS, language), rivals, ranks, strict=True):
        scores = held_out.scores()
        found = scores["classes"][held_out.alert]
        figures = map(percent, (scores["accuracy"], found["recall"], found["precision"]))
        rank_text = "–" if rank is None else f"{100 * rank:.1f}"
        rows.append([Cell(text) for text in (name, rank_text, *figures)])
    gap = (ranks[1] or 0) - (ranks[0] or 0)
    finding = _TREES_AHEAD if gap >= _NOTABLE_GAP else _TREES_LEVEL
    finding = _TREES_UNSURE if study.verdict == "too_little" else finding
    intro = _TREES_INTRO.say(
        language, folds=len(experiments.trials), rows=f"{len(experiments.rows):,}"
    )
    blocks: list[Block] = [intro + finding.say(language, points=100 * gap)]
    blocks.append(Grid(headings(_TREES_HEAD, language), rows))
    if study.model.threshold is not None:
        blocks.append(_SAME_ALERTS.say(language))
    limit = trees.train_row_limit(study.dataset)
    if any(len(fold.train) > limit for fold, _ in experiments.trials):
        blocks.append(_TREES_SAMPLED.say(language, rows=f"{limit:,}"))
    return Section(_TREES.say(language), blocks)
