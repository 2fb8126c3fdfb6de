"""The report's sections on the held-out predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pibayes.base.messages import Message
from pibayes.model.values import read_category
from pibayes_trainer.base.dataset import Floats
from pibayes_trainer.report.blocks import Block, Cell, Chart, Grid, Line, Section, headings
from pibayes_trainer.validation.metrics import calibration_bins, interval, share
from pibayes_trainer.validation.study import Study
from pibayes_trainer.validation.summary import percent, percent_range

_MAX_MATRIX_LABELS = 12
_OTHER_RATES = (0.001, 0.01, 0.05, 0.2, 0.5)
_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_MIN_BIN_ROWS = 10
_WELL_CALIBRATED = 0.05

_CONFUSION = Message("What it got right and wrong")
_CONFUSION_INTRO = Message(
    "Each row below is what really happened, and each column what the model said, for rows that "
    "it had not seen. Green is right and orange is a mistake. This is the confusion matrix."
)
_REALLY = Message("Really “{label}”")
_SAID = Message("Said “{label}”")
_OTHERS = Message("all others")

_SCORES = Message("Beside simple guessing")
_SCORES_INTRO = Message(
    "Recall is the share of real cases that it finds. Precision is the share of the times it "
    "gives that answer that it is right. F1 is high only when both are. The small figures are "
    "95% intervals: the range in which the true figure likely lies."
)
_SCORES_HEAD = Message("Label|Rows|Recall|Precision|F1")
_GUESSING = Message("“{label}”, if always guessing “{guess}”")
_ROWS_ALIKE = Message(
    "Rows of one person or unit tend to be alike, so the true ranges are somewhat wider."
)

_BASE_RATE = Message("How many alerts will be real")
_BASE_RATE_INTRO = Message(
    "The rarer “{alert}” is in real life, the more of the alerts are false, with the very same "
    "model. Find the row nearest to your own situation."
)
_BASE_RATE_OPTIONS = Message("Give your own rate with --base-rate.")
_BASE_RATE_HEAD = Message(
    "How common it really is|Alerts that are right|Found in 1,000 rows|False alarms in 1,000 rows"
)
_YOUR_RATE = Message("your real rate")
_TESTED_RATE = Message("in the tested rows")

_TRADE_OFF = Message("Missed cases or false alarms")
_TRADE_OFF_INTRO = Message(
    "The threshold is how sure of “{alert}” the model must be before it alerts. A lower one finds "
    "more and raises more false alarms."
)
_TRADE_OFF_OPTIONS = Message(
    "Ask for a share with --recall, or set the threshold with --threshold. That holds every round "
    "of the test to one level, so the figures may differ."
)
_TRADE_OFF_HEAD = Message("Threshold|Real cases found|Alerts that are right|Missed|False alarms")
_IN_USE = Message("in use")
_CHOSEN_PER_ROUND = Message(
    "Each round of the test chose its own threshold by the same rule as the saved model. The other "
    "rows show what comes of moving it up or down from there."
)

_CALIBRATION = Message("Can its percentages be believed?")
_CALIBRATION_INTRO = Message(
    "When the model says 70%, “{alert}” should come about 7 times in 10, and the dots should lie "
    "on the dashed line. On average it is off by {points:.1f} percentage points. "
)
_BELIEVE = Message("That is close.")
_DOUBT = Message("Take its percentages as rough.")
_WORST_GAP = Message("Where it said about {claimed}, though, that happened {happened} of the time.")
_PRIOR_SET = Message(
    "You set how common each label really is. The percentages are meant for that mix, not for "
    "this data's, so some gap is expected here."
)
_THIN_BINS = Message("Dots that would rest on fewer than {rows} rows are not drawn.")
_CALIBRATION_NAMES = Message("The chance that the model gave|How often it happened|A perfect match")


def section_makers(study: Study) -> list[Callable[[Study], Section]]:
    if study.held_out is None:
        return []
    curves = [_base_rate, _trade_off, _calibration] if study.scores["auc"] is not None else []
    return [_confusion, _scores, *curves]


def _confusion(study: Study) -> Section:
    language, counts = study.recipe.language, np.array(study.scores["confusion"])
    names = [study.title(label) for label in study.model.classes]
    if len(names) > _MAX_MATRIX_LABELS:
        counts, names = _merge_small_labels(study, counts, names)
    rows = []
    for real, (name, row) in enumerate(zip(names, counts.tolist(), strict=True)):
        cells = [Cell(_REALLY.say(language, label=name))]
        for said, count in enumerate(row):
            tone = "right" if said == real else "wrong"
            # Within the merged labels, the diagonal holds mistakes too.
            is_merged = len(names) < len(study.model.classes) and said == real == len(names) - 1
            tone = tone if count and not is_merged else ""
            cells.append(Cell(f"{count:,}", percent(share(count, sum(row))), tone))
        rows.append(cells)
    grid = Grid(["", *(_SAID.say(language, label=name) for name in names)], rows)
    return Section(_CONFUSION.say(language), [_CONFUSION_INTRO.say(language), grid])


def _merge_small_labels(study: Study, counts: Any, names: list[str]) -> tuple[Any, list[str]]:
    kept = study.leading_labels(_MAX_MATRIX_LABELS - 1)
    merge = np.zeros((len(names), len(kept) + 1), dtype=np.intp)
    merge[kept, np.arange(len(kept))] = 1
    merge[:, -1] = 1 - merge.sum(axis=1)
    return merge.T @ counts @ merge, [
        *(names[place] for place in kept),
        _OTHERS.say(study.recipe.language),
    ]


def _scores(study: Study) -> Section:
    language, scores = study.recipe.language, study.scores
    rows = []
    for label, found in scores["classes"].items():
        cells = [
            Cell(percent(found[key]), percent_range(found[f"{key}_interval"], language))
            for key in ("recall", "precision", "f1")
        ]
        rows.append([Cell(study.title(label)), Cell(f"{found['rows']:,}"), *cells])
    guess, right = scores["commonest_class"], scores["commonest_class_accuracy"]
    baselines = {scores["alert"]: (0, None, 0), guess: (1, right, 2 * right / (1 + right))}
    for label, figures in baselines.items():
        name = _GUESSING.say(language, label=study.title(label), guess=study.title(guess))
        texts = [name, f"{scores['classes'][label]['rows']:,}", *map(percent, figures)]
        rows.append([Cell(text, tone="baseline") for text in texts])
    blocks: list[Block] = [_SCORES_INTRO.say(language)]
    blocks.append(Grid(headings(_SCORES_HEAD, language), rows))
    if study.independent_cases() < scores["rows"]:
        blocks.append(_ROWS_ALIKE.say(language))
    return Section(_SCORES.say(language), blocks)


def precision_at(rate: float, recall: float, false_alarm_rate: float) -> float | None:
    return share(rate * recall, rate * recall + (1 - rate) * false_alarm_rate)


def real_base_rate(study: Study) -> float | None:
    recipe, alert = study.recipe, read_category(study.model.alert_label)
    if recipe.base_rate is not None or not recipe.prior:
        return recipe.base_rate
    priors = {read_category(label): prior for label, prior in recipe.prior.items()}
    if alert in priors:
        return priors[alert]
    # Labels without a prior share what is left, by their counts.
    counts = zip(study.model.classes, study.dataset.class_counts.tolist(), strict=True)
    rest = {key: count for label, count in counts if (key := read_category(label)) not in priors}
    return share((1 - sum(priors.values())) * rest[alert], sum(rest.values()))


def _base_rate(study: Study) -> Section:
    language, place = study.recipe.language, study.model.alert_index
    counts = np.array(study.scores["confusion"])
    hits, cases = int(counts[place, place]), int(counts[place].sum())
    false_alarms, others = int(counts[:, place].sum()) - hits, int(counts.sum()) - cases
    recall, false_rate = hits / cases, false_alarms / others
    recall_ends, false_ends = interval(hits, cases) or [], interval(false_alarms, others) or []
    tested, real = cases / (cases + others), real_base_rate(study)
    notes = {rate: "" for rate in _OTHER_RATES if percent(rate) != percent(tested)}
    notes[tested] = _TESTED_RATE.say(language)
    if real is not None:
        notes[real] = _YOUR_RATE.say(language)
    rows = []
    for rate, note in sorted(notes.items()):
        tone = "chosen" if rate == (tested if real is None else real) else ""
        pairs = zip(recall_ends, reversed(false_ends), strict=True)
        ends = percent_range([precision_at(rate, *pair) or 0 for pair in pairs], language)
        precision = precision_at(rate, recall, false_rate)
        rows.append(
            [
                Cell(f"{100 * rate:.3g}%", note, tone),
                Cell(percent(precision), "" if precision is None else ends, tone),
                Cell(f"{1000 * rate * recall:.1f}", tone=tone),
                Cell(f"{1000 * (1 - rate) * false_rate:.1f}", tone=tone),
            ]
        )
    grid = Grid(headings(_BASE_RATE_HEAD, language), rows)
    blocks: list[Block] = [_about_alert(_BASE_RATE_INTRO, study), grid]
    return Section(_BASE_RATE.say(language), blocks, _BASE_RATE_OPTIONS.say(language))


def _trade_off(study: Study) -> Section:
    language, threshold = study.recipe.language, study.model.threshold
    is_alert, chances = _alert_chances(study)
    in_use = 0.5 if threshold is None and len(study.model.classes) == 2 else threshold
    if in_use is not None:
        assert study.held_out is not None
        chances = study.held_out.chances_against(in_use)
    cases, others = np.sort(chances[is_alert]), np.sort(chances[~is_alert])

    def alerts_at(level: float) -> tuple[int, int]:
        hits, false = (len(side) - int(np.searchsorted(side, level)) for side in (cases, others))
        return hits, false

    head = headings(_TRADE_OFF_HEAD, language)
    curve = [(level, *alerts_at(level)) for level in np.linspace(0, 1, 101).tolist()]
    found = Line(head[1], [(level, hits / len(cases)) for level, hits, _ in curve])
    steady = [(x, hits, false) for x, hits, false in curve if hits + false >= _MIN_BIN_ROWS]
    right = Line(head[2], [(x, hits / (hits + false)) for x, hits, false in steady])
    lines, levels = [found, right], list(_THRESHOLDS)
    if in_use is not None:
        lines.append(Line(_IN_USE.say(language), [(in_use, 0), (in_use, 1)], "guide"))
        levels = sorted([in_use, *(x for x in levels if percent(x) != percent(in_use))])
    rows = []
    for level in levels:
        hits, false = alerts_at(level)
        note, tone = (_IN_USE.say(language), "chosen") if level == in_use else ("", "")
        texts = [percent(hits / len(cases)), percent(share(hits, hits + false))]
        texts += [f"{len(cases) - hits:,}", f"{false:,}"]
        rows.append([Cell(percent(level), note, tone), *(Cell(text, "", tone) for text in texts)])
    blocks: list[Block] = [_about_alert(_TRADE_OFF_INTRO, study), Chart(head[0], lines)]
    blocks.append(Grid(head, rows))
    if any(trial.model.threshold != threshold for trial in study.trials):
        blocks.append(_CHOSEN_PER_ROUND.say(language))
    return Section(_TRADE_OFF.say(language), blocks, _TRADE_OFF_OPTIONS.say(language))


def _calibration(study: Study) -> Section:
    language = study.recipe.language
    error = study.scores["calibration_error"]
    rows, claimed, happened = calibration_bins(*_alert_chances(study))
    drawn = rows >= _MIN_BIN_ROWS
    x_title, name, perfect = headings(_CALIBRATION_NAMES, language)
    dots = Line(name, list(zip(claimed[drawn], happened[drawn], strict=True)), "dots")
    is_close = error < _WELL_CALIBRATED and study.verdict != "too_little"
    intro = _about_alert(_CALIBRATION_INTRO, study, points=100 * error)
    blocks: list[Block] = [intro + (_BELIEVE if is_close else _DOUBT).say(language)]
    # The average hides a gap among the few confident rows, which are the ones that alert.
    gaps = np.abs(claimed - happened)
    gaps[~drawn | (gaps < 3 * np.sqrt(claimed * (1 - claimed) / rows))] = 0
    if is_close and gaps.max() > 2 * _WELL_CALIBRATED:
        said, came = (percent(side[gaps.argmax()]) for side in (claimed, happened))
        blocks.append(_WORST_GAP.say(language, claimed=said, happened=came))
    if study.recipe.prior:
        blocks.append(_PRIOR_SET.say(language))
    if drawn.any():
        blocks.append(Chart(x_title, [dots, Line(perfect, [(0, 0), (1, 1)], "guide")]))
    if not drawn.all():
        blocks.append(_THIN_BINS.say(language, rows=_MIN_BIN_ROWS))
    return Section(_CALIBRATION.say(language), blocks)


def _alert_chances(study: Study) -> tuple[Any, Floats]:
    assert study.held_out is not None
    place = study.model.alert_index
    return study.held_out.labels == place, study.held_out.shares[:, place]


def _about_alert(sentence: Message, study: Study, **values: object) -> str:
    return sentence.say(study.recipe.language, alert=study.title(study.model.alert_label), **values)
