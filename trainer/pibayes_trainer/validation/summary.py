"""The few lines that tell someone with no statistics how far to trust a model."""

from collections.abc import Iterator, Sequence

from pibayes.base.messages import GivenWords, Language, Message, listed
from pibayes_trainer.fitting.rare import favours_rare_label
from pibayes_trainer.validation.study import Study

_MAX_NAMES = 8
_WEIGHTED_DOWN = 0.5

_VERDICTS = {
    "untested": Message("There is too little data to test this model, so do not rely on it."),
    "too_little": Message(
        "There is too little data to trust this model: {rows} rows were tested, "
        "{alert_rows} of them “{alert}”. Collect more."
    ),
    "guessing": Message(
        "This model is no better than guessing, as far as this data can show. Do not rely on it."
    ),
    "weak": Message(
        "This model's answers are no better than guessing “{commonest}” every time, "
        "though its probabilities do show which rows are likelier."
    ),
    "useful": Message(
        "This model is better than guessing: it is right {accuracy} of the time, "
        "against {baseline} for always saying “{commonest}”."
    ),
}
_USEFUL_FOR_RARE = Message(
    "This model is better than guessing: it finds {recall} of “{alert}”, and {precision} of its "
    "alerts are right, against {share} for alerts at random."
)
_TOO_FEW_GROUPS = Message(
    "There is too little data to trust this model: it comes from only {groups} people or units."
)
_COUNTS = Message(
    "In the test, {alert_rows} of {rows} rows were really “{alert}”. The model found {hits} of "
    "them and missed {missed}. False alarms: {false_alarms}."
)
_NO_COUNTS = Message("It learnt from {rows:,} rows, and none could be held back to test it.")
_COLLECT = Message("Next: collect more examples of every answer, and train again.")
_NEXT_STEPS = {
    "untested": _COLLECT,
    "too_little": _COLLECT,
    "guessing": Message(
        "Next: check that the answers in the data are right, add columns that bear on them, "
        "and train again."
    ),
    "weak": Message(
        "Next: use it only to choose which rows to look at first. More rows or better columns "
        "may improve it."
    ),
    "useful": Message(
        "Next: if you can live with these mistakes, try it on new data, and have a person check "
        "its first answers."
    ),
}
_METHODS = {
    "groups": Message(
        "Tested on people or units held out of training ({groups} in all; rounds: {folds})."
    ),
    "forward": Message(
        "Tested forward in time, always on rows later than those learnt from (rounds: {folds})."
    ),
    "random": Message("Tested on rows held out of training at random (rounds: {folds})."),
    "given": Message("Tested on the rows given."),
}
_RIGHT = Message(
    "Right on {right} of {rows} rows ({accuracy}); always saying “{commonest}” gets {baseline}."
)
_ONE_SPLIT = Message(
    "The table is large, so it was tested once, on a sample. The saved model learnt from all rows."
)
_RECALL = Message(
    "It alerts on “{alert}”, and found {hits} of the {alert_rows} real cases "
    "(recall {recall}, likely {recall_range})."
)
_NONE_TO_FIND = Message("It alerts on “{alert}”, but no tested row had that label.")
_PRECISION = Message(
    "Of its {alerts} alerts, {hits} were right (precision {precision}, likely {precision_range})."
)
_NO_ALERTS = Message("It raised no alert in the test.")
_THRESHOLD = Message("It alerts when the chance of “{alert}” is {threshold} or more{why}.")
_AS_ASKED = Message(", as you asked")
_FOR_RECALL = Message(", a level chosen to find {asked} of them")
_FOR_TOP = Message(", a level chosen to pick out about the likeliest {asked}")
_FOR_RARITY = Message(
    ". It is rare (under 5%), so this default favours finding it, at the cost of more false "
    "alarms (--threshold or --recall changes that)"
)
_MOST_PROBABLE = Message("It answers with the most probable label.{rare}{more}")
_NO_HELP = Message(
    " “{alert}” is rare, but favouring it raised too few true alerts in training to be worth it."
)
_TO_FIND_MORE = Message(" To find more, at the cost of more false alarms, train with --recall 0.8.")
_DROPPED = Message("Not used, as they added nothing to the rest: {names}.")
_WEIGHTED = Message("Weighted down, as they repeat other columns or say little: {names}.")
_MORE = Message("{names} and {count} more")
_RANGE = Message("{low} to {high}")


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
    return _range(ends).say(language)


def _range(ends: Sequence[float] | None) -> Message:
    return _RANGE.filled(low=percent(ends[0]), high=percent(ends[1])) if ends else GivenWords("")


def summarise(study: Study) -> list[Message]:
    """The verdict, then for a new model its counts and the next step, and then the details."""
    counts = _COUNTS if study.scores else _NO_COUNTS.filled(rows=len(study.dataset))
    advice = () if study.method == "given" else (counts, _NEXT_STEPS[study.verdict])
    facts = _facts(study)
    return [*(line.filled(**facts) for line in (_verdict(study), *advice)), *details(study)]


def details(study: Study, *, with_accuracy: bool = True) -> list[Message]:
    facts = _facts(study)
    lines = [line.filled(**facts) for line in _test(study) if with_accuracy or line is not _RIGHT]
    columns = () if study.method == "given" else _columns(study)
    return [*lines, _decision(study), *columns, *study.notices]


def _facts(study: Study) -> dict[str, object]:
    scores, model = study.scores, study.model
    if not scores:
        return {}
    found, place = scores["classes"][model.alert_label], model.alert_index
    hits, alerts = scores["confusion"][place][place], sum(row[place] for row in scores["confusion"])
    return {
        "alert": model.class_titles[model.alert_label],
        "commonest": model.class_titles[scores["commonest_class"]],
        "rows": f"{scores['rows']:,}",
        "right": f"{scores['right']:,}",
        "alert_rows": f"{found['rows']:,}",
        "hits": f"{hits:,}",
        "missed": f"{found['rows'] - hits:,}",
        "alerts": f"{alerts:,}",
        "false_alarms": f"{alerts - hits:,}",
        "share": percent(found["rows"] / scores["rows"]),
        "accuracy": percent(scores["accuracy"]),
        "baseline": percent(scores["commonest_class_accuracy"]),
        "recall": percent(found["recall"]),
        "precision": percent(found["precision"]),
        "recall_range": _range(found["recall_interval"]),
        "precision_range": _range(found["precision_interval"]),
        "folds": study.fold_count,
        "groups": study.independent_cases(),
    }


def _verdict(study: Study) -> Message:
    if study.verdict == "useful" and study.is_judged_on_alerts:
        return _USEFUL_FOR_RARE
    if study.verdict == "too_little" and study.has_too_few_groups:
        return _TOO_FEW_GROUPS
    return _VERDICTS[study.verdict]


def _test(study: Study) -> Iterator[Message]:
    if not study.scores:
        return
    found = study.scores["classes"][study.model.alert_label]
    yield _METHODS[study.method]
    if study.is_one_split:
        yield _ONE_SPLIT
    yield _RIGHT
    yield _NONE_TO_FIND if found["recall"] is None else _RECALL
    yield _NO_ALERTS if found["precision"] is None else _PRECISION


def _decision(study: Study) -> Message:
    model, recipe = study.model, study.recipe
    alert = model.class_titles[model.alert_label]
    if model.threshold is None:
        works = study.verdict in ("weak", "useful")
        misses_most = works and (study.scores["classes"][model.alert_label]["recall"] or 0) < 0.5
        is_rare = study.method != "given" and favours_rare_label(
            study.dataset, recipe, model.alert_index
        )
        no_help = _NO_HELP.filled(alert=alert)
        return _MOST_PROBABLE.filled(
            rare=no_help if is_rare else "", more=_TO_FIND_MORE if misses_most else ""
        )
    if study.method == "given":
        why: Message | str = ""
    elif recipe.threshold is not None:
        why = _AS_ASKED
    elif recipe.recall is not None:
        why = _FOR_RECALL.filled(asked=percent(recipe.recall))
    elif recipe.top is not None:
        why = _FOR_TOP.filled(asked=percent(recipe.top)) if model.threshold < 0.5 else ""
    else:
        why = _FOR_RARITY
    return _THRESHOLD.filled(alert=alert, threshold=percent(model.threshold), why=why)


def _columns(study: Study) -> Iterator[Message]:
    model, weights = study.model, study.input_weights
    dropped = [column.name for column in study.dataset.columns if column.name not in model.inputs]
    # Against the heaviest, since calibration alone lowers every weight together.
    light = _WEIGHTED_DOWN * min(1, max(weights.values(), default=1))
    weighted = [name for name, weight in weights.items() if weight < light]
    titles = {column.name: column.title for column in study.dataset.columns}
    for sentence, names in ((_DROPPED, dropped), (_WEIGHTED, weighted)):
        if names:
            yield sentence.filled(names=_listed([titles.get(name) or name for name in names]))


def _listed(names: Sequence[Message | str]) -> Message:
    shown = listed(names[:_MAX_NAMES])
    more = len(names) - _MAX_NAMES
    return _MORE.filled(names=shown, count=more) if more > 0 else shown
