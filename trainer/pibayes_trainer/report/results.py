"""The report's sections on the held-out predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pibayes.base.messages import Phrase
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

_CONFUSION = Phrase("What it got right and wrong", "答对和答错了什么")
_CONFUSION_INTRO = Phrase(
    "Each row below is what really happened, and each column what the model said, for rows that "
    "it had not seen. Green is right and orange is a mistake. This is the confusion matrix.",
    "下表（混淆矩阵）只统计模型没见过的数据。横行是实际情况，竖列是模型的答案；绿色是答对，橙色是答错。",
)
_REALLY = Phrase("Really “{label}”", "实际是“{label}”")
_SAID = Phrase("Said “{label}”", "答“{label}”")
_OTHERS = Phrase("all others", "其余各类")

_SCORES = Phrase("Beside simple guessing", "与直接猜相比")
_SCORES_INTRO = Phrase(
    "Recall is the share of real cases that it finds. Precision is the share of the times it "
    "gives that answer that it is right. F1 is high only when both are. The small figures are "
    "95% intervals: the range in which the true figure likely lies.",
    "召回率：真实案例中被找出的比例。精确率：给出这个答案时答对的比例。两者都高，F1 才高。"
    "小字是 95% 区间，即真实水平很可能所在的范围。",
)
_SCORES_HEAD = Phrase("Label|Rows|Recall|Precision|F1", "类别|行数|召回率|精确率|F1")
_GUESSING = Phrase("“{label}”, if always guessing “{guess}”", "“{label}”（每次都猜“{guess}”时）")
_ROWS_ALIKE = Phrase(
    "Rows of one person or unit tend to be alike, so the true ranges are somewhat wider.",
    "同一个人或设备的各行往往相似，所以真实的范围还要宽一些。",
)

_BASE_RATE = Phrase("How many alerts will be real", "警报有多少是真的")
_BASE_RATE_INTRO = Phrase(
    "The rarer “{alert}” is in real life, the more of the alerts are false, with the very same "
    "model. Find the row nearest to your own situation, or give yours with --base-rate.",
    "同一个模型，现实中“{alert}”越少见，误报所占的比例就越高。"
    "请找最接近您实际情况的一行，也可以用 --base-rate 指定。",
)
_BASE_RATE_HEAD = Phrase(
    "How common it really is|Alerts that are right|Found in 1,000 rows|False alarms in 1,000 rows",
    "实际发生的比例|警报正确的比例|每千行找出|每千行误报",
)
_YOUR_RATE = Phrase("your real rate", "您的实际比例")
_TESTED_RATE = Phrase("in the tested rows", "测试数据中的比例")

_TRADE_OFF = Phrase("Missed cases or false alarms", "漏报与误报的取舍")
_TRADE_OFF_INTRO = Phrase(
    "The threshold is how sure of “{alert}” the model must be before it alerts. A lower one finds "
    "more and raises more false alarms. Set it with --threshold, or ask for a share with --recall.",
    "阈值是指模型对“{alert}”有多大把握才报警。阈值越低，找出的越多，误报也越多。"
    "可用 --threshold 设定阈值，或用 --recall 指定要找出的比例。",
)
_TRADE_OFF_HEAD = Phrase(
    "Threshold|Real cases found|Alerts that are right|Missed|False alarms",
    "阈值|找出的真实案例|警报正确的比例|漏报|误报",
)
_IN_USE = Phrase("in use", "当前使用")
_CHOSEN_PER_ROUND = Phrase(
    "Each round of the test chose its own threshold by the same rule as the saved model. The other "
    "rows show what comes of moving it up or down from there. With --threshold, every round is "
    "held to one level, so the figures will differ.",
    "测试的每一轮都按与保存的模型相同的规则选定阈值。其余各行是在此基础上调高或调低阈值的结果。"
    "改用 --threshold 时每一轮的阈值都相同，数字会有出入。",
)

_CALIBRATION = Phrase("Can its percentages be believed?", "它给出的概率可信吗")
_CALIBRATION_INTRO = Phrase(
    "When the model says 70%, “{alert}” should come about 7 times in 10, and the dots should lie "
    "on the dashed line. On average it is off by {points:.1f} percentage points. ",
    "模型说 70% 时，十次里应约有七次真是“{alert}”，圆点应落在虚线上。"
    "它平均偏差 {points:.1f} 个百分点。",
)
_BELIEVE = Phrase("That is close.", "偏差不大。")
_DOUBT = Phrase("Take its percentages as rough.", "它的概率只能作粗略参考。")
_WORST_GAP = Phrase(
    "Where it said about {claimed}, though, that happened {happened} of the time.",
    "不过，在它给出约 {claimed} 的那些行中，实际发生的比例是 {happened}。",
)
_PRIOR_SET = Phrase(
    "You set how common each label really is. The percentages are meant for that mix, not for "
    "this data's, so some gap is expected here.",
    "您设定了各类的实际比例。概率是按那个比例算的，与这份数据不同，所以这里有偏差是正常的。",
)
_THIN_BINS = Phrase(
    "Dots that would rest on fewer than {rows} rows are not drawn.", "不足 {rows} 行的点没有画出。"
)
_CALIBRATION_NAMES = Phrase(
    "The chance that the model gave|How often it happened|A perfect match",
    "模型给出的概率|实际发生的比例|完全吻合",
)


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
    return Section(_CONFUSION.text(language), [_CONFUSION_INTRO.text(language), grid])


def _merge_small_labels(study: Study, counts: Any, names: list[str]) -> tuple[Any, list[str]]:
    kept = study.leading_labels(_MAX_MATRIX_LABELS - 1)
    merge = np.zeros((len(names), len(kept) + 1), dtype=np.intp)
    merge[kept, np.arange(len(kept))] = 1
    merge[:, -1] = 1 - merge.sum(axis=1)
    return merge.T @ counts @ merge, [
        *(names[place] for place in kept),
        _OTHERS.text(study.recipe.language),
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
    blocks: list[Block] = [_SCORES_INTRO.text(language)]
    blocks.append(Grid(headings(_SCORES_HEAD, language), rows))
    if study.independent_cases() < scores["rows"]:
        blocks.append(_ROWS_ALIKE.text(language))
    return Section(_SCORES.text(language), blocks)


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
    notes[tested] = _TESTED_RATE.text(language)
    if real is not None:
        notes[real] = _YOUR_RATE.text(language)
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
    return Section(_BASE_RATE.text(language), [_about_alert(_BASE_RATE_INTRO, study), grid])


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
        lines.append(Line(_IN_USE.text(language), [(in_use, 0), (in_use, 1)], "guide"))
        levels = sorted([in_use, *(x for x in levels if percent(x) != percent(in_use))])
    rows = []
    for level in levels:
        hits, false = alerts_at(level)
        note, tone = (_IN_USE.text(language), "chosen") if level == in_use else ("", "")
        texts = [percent(hits / len(cases)), percent(share(hits, hits + false))]
        texts += [f"{len(cases) - hits:,}", f"{false:,}"]
        rows.append([Cell(percent(level), note, tone), *(Cell(text, "", tone) for text in texts)])
    blocks: list[Block] = [_about_alert(_TRADE_OFF_INTRO, study), Chart(head[0], lines)]
    blocks.append(Grid(head, rows))
    if any(trial.model.threshold != threshold for trial in study.trials):
        blocks.append(_CHOSEN_PER_ROUND.text(language))
    return Section(_TRADE_OFF.text(language), blocks)


def _calibration(study: Study) -> Section:
    language = study.recipe.language
    error = study.scores["calibration_error"]
    rows, claimed, happened = calibration_bins(*_alert_chances(study))
    drawn = rows >= _MIN_BIN_ROWS
    x_title, name, perfect = headings(_CALIBRATION_NAMES, language)
    dots = Line(name, list(zip(claimed[drawn], happened[drawn], strict=True)), "dots")
    is_close = error < _WELL_CALIBRATED and study.verdict != "too_little"
    intro = _about_alert(_CALIBRATION_INTRO, study, points=100 * error)
    blocks: list[Block] = [intro + (_BELIEVE if is_close else _DOUBT).text(language)]
    # The average hides a gap among the few confident rows, which are the ones that alert.
    gaps = np.abs(claimed - happened)
    gaps[~drawn | (gaps < 3 * np.sqrt(claimed * (1 - claimed) / rows))] = 0
    if is_close and gaps.max() > 2 * _WELL_CALIBRATED:
        said, came = (percent(side[gaps.argmax()]) for side in (claimed, happened))
        blocks.append(_WORST_GAP.say(language, claimed=said, happened=came))
    if study.recipe.prior:
        blocks.append(_PRIOR_SET.text(language))
    if drawn.any():
        blocks.append(Chart(x_title, [dots, Line(perfect, [(0, 0), (1, 1)], "guide")]))
    if not drawn.all():
        blocks.append(_THIN_BINS.say(language, rows=_MIN_BIN_ROWS))
    return Section(_CALIBRATION.text(language), blocks)


def _alert_chances(study: Study) -> tuple[Any, Floats]:
    assert study.held_out is not None
    place = study.model.alert_index
    return study.held_out.labels == place, study.held_out.shares[:, place]


def _about_alert(sentence: Phrase, study: Study, **values: object) -> str:
    return sentence.say(study.recipe.language, alert=study.title(study.model.alert_label), **values)
