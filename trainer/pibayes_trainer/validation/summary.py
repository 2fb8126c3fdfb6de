"""The few lines that tell someone with no statistics how far to trust a model."""

from collections.abc import Iterator, Sequence

from pibayes.base.messages import Language, Phrase
from pibayes_trainer.fitting.rare import favours_rare_label
from pibayes_trainer.validation.study import Study

_MAX_NAMES = 8
_WEIGHTED_DOWN = 0.5

_VERDICTS = {
    "untested": Phrase(
        "There is too little data to test this model, so do not rely on it.",
        "数据太少，无法测试这个模型，请不要依赖它。",
    ),
    "too_little": Phrase(
        "There is too little data to trust this model: {rows} rows were tested, "
        "{alert_rows} of them “{alert}”. Collect more.",
        "数据太少，这个模型还不可信：只测试了 {rows} 行，其中“{alert}”有 {alert_rows} 行。"
        "请再多收集一些。",
    ),
    "guessing": Phrase(
        "This model is no better than guessing, as far as this data can show. Do not rely on it.",
        "就现有数据来看，这个模型并不比瞎猜好，请不要依赖它。",
    ),
    "weak": Phrase(
        "This model's answers are no better than guessing “{commonest}” every time, "
        "though its probabilities do show which rows are likelier.",
        "这个模型的答案并不比每次都猜“{commonest}”好，不过它给出的概率能看出哪些行更有可能。",
    ),
    "useful": Phrase(
        "This model is better than guessing: it is right {accuracy} of the time, "
        "against {baseline} for always saying “{commonest}”.",
        "这个模型比瞎猜好：答对 {accuracy}，而每次都猜“{commonest}”只能答对 {baseline}。",
    ),
}
_USEFUL_FOR_RARE = Phrase(
    "This model is better than guessing: it finds {recall} of “{alert}”, and {precision} of its "
    "alerts are right, against {share} for alerts at random.",
    "这个模型比瞎猜好：能找出 {recall} 的“{alert}”，警报中有 {precision} 是对的，"
    "而随便报警只有 {share} 是对的。",
)
_TOO_FEW_GROUPS = Phrase(
    "There is too little data to trust this model: it comes from only {groups} people or units.",
    "数据太少，这个模型还不可信：数据只来自 {groups} 个人或设备。",
)
_METHODS = {
    "groups": Phrase(
        "Tested on people or units held out of training ({groups} in all; rounds: {folds}).",
        "测试方法：每个人或设备都由没见过其数据的模型来测（共 {groups} 个，{folds} 轮）。",
    ),
    "forward": Phrase(
        "Tested forward in time, always on rows later than those learnt from (rounds: {folds}).",
        "测试方法：按时间向前，总是用较早的数据学习、较晚的数据测试（{folds} 轮）。",
    ),
    "random": Phrase(
        "Tested on rows held out of training at random (rounds: {folds}).",
        "测试方法：随机留出一部分行，不参与学习，只用来测试（{folds} 轮）。",
    ),
    "given": Phrase("Tested on the rows given.", "测试方法：用所给的数据直接测试。"),
}
_RIGHT = Phrase(
    "Right on {right} of {rows} rows ({accuracy}); always saying “{commonest}” gets {baseline}.",
    "{rows} 行中答对 {right} 行（{accuracy}）；每次都猜“{commonest}”能答对 {baseline}。",
)
_ONE_SPLIT = Phrase(
    "The table is large, so it was tested once, on a sample. The saved model learnt from all rows.",
    "表格很大，所以只抽样测试了一次。保存的模型学习了所有行。",
)
_RECALL = Phrase(
    "It alerts on “{alert}”, and found {hits} of the {alert_rows} real cases "
    "(recall {recall}, likely {recall_range}).",
    "模型对“{alert}”报警，在 {alert_rows} 个真实案例中找出了 {hits} 个"
    "（召回率 {recall}，可能在 {recall_range}）。",
)
_NONE_TO_FIND = Phrase(
    "It alerts on “{alert}”, but no tested row had that label.",
    "模型对“{alert}”报警，但测试的行中没有这一类。",
)
_PRECISION = Phrase(
    "Of its {alerts} alerts, {hits} were right (precision {precision}, likely {precision_range}).",
    "{alerts} 次警报中有 {hits} 次是对的（精确率 {precision}，可能在 {precision_range}）。",
)
_NO_ALERTS = Phrase("It raised no alert in the test.", "测试中它一次也没有报警。")
_THRESHOLD = Phrase(
    "It alerts when the chance of “{alert}” is {threshold} or more{why}.",
    "当“{alert}”的可能性达到 {threshold} 时报警{why}。",
)
_AS_ASKED = Phrase(", as you asked", "，这是您设定的")
_FOR_RECALL = Phrase(", a level chosen to find {asked} of them", "，这样定是为了找出其中的 {asked}")
_FOR_TOP = Phrase(
    ", a level chosen to pick out about the likeliest {asked}",
    "，这样定是为了挑出可能性最大的约 {asked}",
)
_FOR_RARITY = Phrase(
    ". It is rare (under 5%), so this default favours finding it, at the cost of more false "
    "alarms; --threshold or --recall changes that",
    "。这一类很少见（不到 5%），所以默认偏向把它找出来，代价是误报更多；"
    "可用 --threshold 或 --recall 调整",
)
_MOST_PROBABLE = Phrase("It answers with the most probable label.", "模型以可能性最大的一类作答。")
_NO_HELP = Phrase(
    " “{alert}” is rare, but favouring it raised too few true alerts in training to be worth it.",
    "“{alert}”很少见，但训练时发现，偏向这一类也报不准，所以没有为它降低阈值。",
)
_TO_FIND_MORE = Phrase(
    " To find more, at the cost of more false alarms, train with --recall 0.8.",
    "想多找出一些（误报也会增多），训练时可加上 --recall 0.8。",
)
_DROPPED = Phrase(
    "Not used, as they added nothing to the rest: {names}.", "没有带来新信息，未采用：{names}。"
)
_WEIGHTED = Phrase(
    "Weighted down, as they repeat other columns or say little: {names}.",
    "与其他列重复或信息不多，已降低权重：{names}。",
)
_MORE = Phrase("{names} and {count} more", "{names}，另有 {count} 个")
_RANGE = Phrase("{low} to {high}", "{low} 至 {high}")


def percent(share: float | None) -> str:
    """Whole per cent, but never 0% or 100% for what is not quite that."""
    if share is None:
        return "–"
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.02 else f"{share:.0%}"


def percent_range(ends: Sequence[float] | None, language: Language) -> str:
    return _RANGE.say(language, low=percent(ends[0]), high=percent(ends[1])) if ends else ""


def summarise(study: Study, *, with_accuracy: bool = True) -> list[str]:
    """The first line is the verdict."""
    facts = _facts(study)
    sentences = [_verdict(study), *(s for s in _test(study) if with_accuracy or s is not _RIGHT)]
    lines = [sentence.say(study.recipe.language, **facts) for sentence in sentences]
    columns = () if study.method == "given" else _columns(study)
    return [*lines, _decision(study), *columns, *study.notices]


def _facts(study: Study) -> dict[str, object]:
    scores, model, language = study.scores, study.model, study.recipe.language
    if not scores:
        return {}
    found, place = scores["classes"][model.alert_label], model.alert_index
    return {
        "alert": study.title(model.alert_label),
        "commonest": study.title(scores["commonest_class"]),
        "rows": f"{scores['rows']:,}",
        "right": f"{scores['right']:,}",
        "alert_rows": f"{found['rows']:,}",
        "hits": f"{scores['confusion'][place][place]:,}",
        "alerts": f"{sum(row[place] for row in scores['confusion']):,}",
        "share": percent(found["rows"] / scores["rows"]),
        "accuracy": percent(scores["accuracy"]),
        "baseline": percent(scores["commonest_class_accuracy"]),
        "recall": percent(found["recall"]),
        "precision": percent(found["precision"]),
        "recall_range": percent_range(found["recall_interval"], language),
        "precision_range": percent_range(found["precision_interval"], language),
        "folds": study.fold_count,
        "groups": study.independent_cases(),
    }


def _verdict(study: Study) -> Phrase:
    if study.verdict == "useful" and study.is_judged_on_alerts:
        return _USEFUL_FOR_RARE
    if study.verdict == "too_little" and study.has_too_few_groups:
        return _TOO_FEW_GROUPS
    return _VERDICTS[study.verdict]


def _test(study: Study) -> Iterator[Phrase]:
    if not study.scores:
        return
    found = study.scores["classes"][study.model.alert_label]
    yield _METHODS[study.method]
    if study.is_one_split:
        yield _ONE_SPLIT
    yield _RIGHT
    yield _NONE_TO_FIND if found["recall"] is None else _RECALL
    yield _NO_ALERTS if found["precision"] is None else _PRECISION


def _decision(study: Study) -> str:
    model, recipe, language = study.model, study.recipe, study.recipe.language
    alert = study.title(model.alert_label)
    if model.threshold is None:
        works = study.verdict in ("weak", "useful")
        misses_most = works and (study.scores["classes"][model.alert_label]["recall"] or 0) < 0.5
        is_rare = study.method != "given" and favours_rare_label(
            study.dataset, recipe, model.alert_index
        )
        said = [_MOST_PROBABLE, *[_NO_HELP] * is_rare, *[_TO_FIND_MORE] * misses_most]
        return "".join(part.say(language, alert=alert) for part in said)
    if study.method == "given":
        why = ""
    elif recipe.threshold is not None:
        why = _AS_ASKED.text(language)
    elif recipe.recall is not None:
        why = _FOR_RECALL.say(language, asked=percent(recipe.recall))
    elif recipe.top is not None:
        why = _FOR_TOP.say(language, asked=percent(recipe.top)) if model.threshold < 0.5 else ""
    else:
        why = _FOR_RARITY.text(language)
    return _THRESHOLD.say(language, alert=alert, threshold=percent(model.threshold), why=why)


def _columns(study: Study) -> Iterator[str]:
    model, weights = study.model, study.input_weights
    dropped = [column.name for column in study.dataset.columns if column.name not in model.inputs]
    # Against the heaviest, since calibration alone lowers every weight together.
    light = _WEIGHTED_DOWN * min(1, max(weights.values(), default=1))
    weighted = [name for name, weight in weights.items() if weight < light]
    for sentence, names in ((_DROPPED, dropped), (_WEIGHTED, weighted)):
        if names:
            titles = [study.column_title(name) for name in names]
            yield sentence.say(study.recipe.language, names=_listed(titles, study.recipe.language))


def _listed(names: Sequence[str], language: Language) -> str:
    shown = ("、" if language == "zh" else ", ").join(names[:_MAX_NAMES])
    more = len(names) - _MAX_NAMES
    return _MORE.say(language, names=shown, count=more) if more > 0 else shown
