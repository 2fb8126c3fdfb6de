"""Every report opens in plain words, and names options only for a reader who used a command."""

import random
import re
from datetime import datetime, timedelta

import pytest

from pibayes.base.messages import Message
from pibayes_trainer import jobs
from pibayes_trainer.base.options import without_options
from pibayes_trainer.base.recipe import Recipe

TERMS = re.compile("AUC|F1|recall|precision|threshold|召回|精确率|阈值", re.IGNORECASE)
OPTION = re.compile("--[a-z]")


def table(chance):
    rows = (f"K{n:04},{chance.gauss(n % 2, 0.5):.1f},{'ny'[n % 2]}" for n in range(80))
    return ["id,heat,sick", *rows], {"label": "sick"}


def walks(chance):
    labels = ("control", "faller")
    rows = (f"P{n},{chance.gauss(1.2 - n % 2 / 3, 0.1):.2f},{labels[n % 2]}" for n in range(60))
    return ["person,speed_m_s,label", *rows], {}


def outages(chance):
    lines = ["unit,reported,symptom,restored"]
    for day in range(150):
        start = datetime(2024, 1, 1, 9) + timedelta(days=day)
        symptom, hours = chance.choice([("door", 1), ("motor", 20)])
        lines.append(f"L{day % 4},{start},{symptom},{start + timedelta(hours=hours)}")
    return lines, {}


@pytest.mark.parametrize(("language", "next_step"), [("en", "Next: "), ("zh", "下一步")])
@pytest.mark.parametrize("kind", [table, walks, outages])
def test_verdict_counts_and_next_step_come_first(tmp_path, kind, language, next_step):
    lines, choices = kind(random.Random(0))
    data, out = tmp_path / "data.csv", tmp_path / "model.json"
    data.write_text("\n".join(lines), encoding="utf-8")
    trained = jobs.train(
        Recipe(data=(data,), out=out, kind=kind.__name__, language=language, folds=2, **choices)
    )
    said = [line.say(language) for line in trained.summary]
    assert re.search("guessing|猜", said[0])
    assert re.search(r"\d", said[1]) and "%" not in said[1]
    assert said[2].startswith(next_step)
    assert not OPTION.search(" ".join(said[:-1]))

    def body(**how):
        page = jobs.report(trained, **how).written.read_text(encoding="utf-8")
        return page.split("</head>")[1].replace("&#39;", "'")

    page = body()
    places = [page.index(line) for line in said[:3]]
    assert places == sorted(places) and places[-1] < TERMS.search(page).start()
    assert not OPTION.search(page)
    assert "--threshold" in body(for_command=True)


def test_only_the_advice_on_options_is_dropped():
    message = Message(
        "Left out “{name}”, which looks like an identifier. To keep it, give it a --type.",
        name="a --b. {c}",
    )
    assert without_options(message).in_every_language() == {
        "en": "Left out “a --b. {c}”, which looks like an identifier.",
        "zh": "“a --b. {c}”像是编号，已略去。",
    }
