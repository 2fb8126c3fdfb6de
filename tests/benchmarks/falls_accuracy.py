"""The fall model's accuracy on laboratories, and people, that it did not train on.

    python tests/benchmarks/falls_accuracy.py

Every model here follows models/fall.toml, and every signal is played through the service's own
Pipeline. It takes about ten minutes. Make design choices by the first table, of laboratories.
"""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import stitching as stitch

from pibayes.base.messages import Message
from pibayes.base.motion import as_readings
from pibayes.kinds.falls.sensitivity import ODDS_FACTORS
from pibayes.pipeline import Pipeline, findings_in
from pibayes_trainer.base.recipe import read_recipe
from pibayes_trainer.kinds.falls import variants
from pibayes_trainer.kinds.falls.examples import (
    CLASSES,
    FALL,
    VARIANTS_PER_EVENT,
    extract_index,
    likeliest_fall,
)
from pibayes_trainer.kinds.falls.handling import handled
from pibayes_trainer.kinds.falls.scores import Verdict, lab_of, summarise
from pibayes_trainer.kinds.falls.trainer import held_out_labs, held_out_models
from pibayes_trainer.reading.recordings import read_index

RECIPE = Path(__file__).parents[2] / "models" / "fall.toml"
WALKS = ("walk-slowly", "D01", "Walking")
HANDLINGS_PER_FOLD = 200
TRIAL_EVERY = 3


def findings_of(model, signal):
    pipeline = Pipeline(model)
    return findings_in(pipeline.feed(as_readings(signal)) + pipeline.flush())


def alerts(model, signal, after_t=-np.inf):
    return sum(f.raises_alert and f.row.t > after_t for f in findings_of(model, signal))


def extract_all(recipe):
    indexes = (read_index(path, CLASSES, None, None) for path in recipe.data)
    return [
        item for index in indexes for item in extract_index(index, VARIANTS_PER_EVENT, recipe.seed)
    ]


def report_recordings(title, folds):
    verdicts = defaultdict(list)
    for model, unseen in folds:
        shifted = {name: model.with_threshold_odds(odds) for name, odds in ODDS_FACTORS.items()}
        for item in unseen:
            # The most sensitive pipeline keeps every row that another could alert on.
            rows = [f.row for f in findings_of(shifted["high"], item.recording.read_signal())]
            for name, pipeline in ((name, Pipeline(own)) for name, own in shifted.items()):
                count = sum(pipeline.judge(row).raises_alert for row in rows)
                verdicts[name].append(Verdict(item, count))
    for name, own in verdicts.items():
        outcome = summarise(own, title)
        lines = outcome.summary if name == "normal" else outcome.summary[:1]
        print(f"Sensitivity {name}:", *(line.say("en") for line in lines), sep="\n  ", flush=True)
    for activity in ("slide-down-wall", "from-bed", "turn-in-bed"):
        own = [v.alerts > 0 for v in verdicts["normal"] if v.item.recording.activity == activity]
        print(f"{activity}: {sum(own)} of {len(own)} alert")


def trials(item, walk, random):
    """Simulated changes to one recording, each with the time after which an alert counts."""
    signal = item.recording.read_signal()
    yield "as recorded", signal, -np.inf
    yield "clipped at 2 g", variants.clipped(signal, 2.0), -np.inf
    yield "thinned to 20 Hz", variants.thinned(signal, 20.0), -np.inf
    yield "after a walk", stitch.join(walk, signal), 12
    yield "after a walk another way up", stitch.join(walk[[0, 3, 1, 2]], signal), 12
    if item.recording.label == FALL and item.rows:
        t = likeliest_fall(item.rows)
        yield "starting 1 s before impact", variants.between(signal, t - 1, np.inf), -np.inf
        yield "ending 0.5 s after impact", variants.between(signal, -np.inf, t + 0.5), -np.inf
        yield "slowed and softened", stitch.join(walk, variants.slowed_fall(signal, t, random)), 12


def report_simulations(folds):
    tallies, random = defaultdict(Counter), np.random.default_rng(0)
    for model, unseen in folds:
        wearers = defaultdict(lambda: defaultdict(list))
        for item in unseen:
            wearers[item.person, item.recording.position][item.recording.activity].append(item)
        for own in wearers.values():
            if not (walks := [item for name in WALKS for item in own[name]]):
                continue
            walk = variants.between(walks[0].recording.read_signal(), 0, 10)
            items = [item for items in own.values() for item in items if item.duration_s < 30]
            for item in items[::TRIAL_EVERY]:
                for name, signal, after_t in trials(item, walk, random):
                    tallies[name, item.recording.label][alerts(model, signal, after_t) > 0] += 1
            for number, item in enumerate(own["turn-in-bed"] + own["from-bed"]):
                if lyings := own["lie-down"]:
                    lying = lyings[number % len(lyings)].recording.read_signal()
                    night = stitch.join(walk, lying, item.recording.read_signal())
                    has_alerted = alerts(model, night, night[0, -1] - item.duration_s) > 0
                    tallies["walk, lie down, then", item.recording.activity][has_alerted] += 1
        for _ in range(HANDLINGS_PER_FOLD):
            signal = variants.vary_sensor(handled(np.array([1.0, 0.0, 0.0]), random), random)
            tallies["handling", "normal"][alerts(model, signal) > 0] += 1
    for (name, label), tally in sorted(tallies.items()):
        share = tally[True] / tally.total()
        print(f"Simulated, {name}, {label}: {tally[True]} of {tally.total()} alert, {share:.1%}")


def main():
    recipe = read_recipe(RECIPE)
    extracted = extract_all(recipe)
    print("Data:", *dict.fromkeys(map(lab_of, extracted)))
    report_recordings(Message("By laboratory"), held_out_labs(extracted, recipe))
    by_person = list(held_out_models(extracted, recipe))
    report_recordings(Message("By person"), by_person)
    report_simulations(by_person)


if __name__ == "__main__":
    main()
