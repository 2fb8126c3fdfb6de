"""The fall model's accuracy on people, and laboratories, that it did not train on.

    python tests/benchmarks/falls_accuracy.py [--sisfall-only]

Every model here follows models/fall.toml but trains on SisFall alone, and every signal is played
through the service's own Pipeline. Make design choices with --sisfall-only, so that UMAFall and
HAPT stay honest tests.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from pibayes.base.motion import COLUMNS
from pibayes.model.scorer import Model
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
from pibayes_trainer.kinds.falls.trainer import fit, held_out_models
from pibayes_trainer.reading.recordings import read_index

RECIPE = Path(__file__).parents[2] / "models" / "fall.toml"
RUNNING = ("D03", "D04")


def alert_times(model, signal):
    pipeline = Pipeline(model)
    findings = findings_in(
        pipeline.feed(dict(zip(COLUMNS, signal, strict=True))) + pipeline.flush()
    )
    return [finding.row.t for finding in findings if finding.raises_alert]


def fall_trials(signal, impact_t, run):
    return {
        "after running": variants.spliced(run, variants.between(signal, impact_t - 1, np.inf)),
        "starting 1 s before impact": variants.between(signal, impact_t - 1, np.inf),
        "ending 0.5 s after impact": variants.between(signal, -np.inf, impact_t + 0.5),
    }


def cross_validate(extracted, recipe):
    results = defaultdict(list)
    timing_errors_s = []
    for model, unseen in held_out_models(extracted, recipe):
        runs = {
            item.person: variants.between(item.recording.read_signal(), 20, 30)
            for item in unseen
            if item.recording.activity in RUNNING
        }
        for item in unseen:
            signal, is_fall = item.recording.read_signal(), item.recording.label == FALL
            trials = {
                "as recorded": signal,
                "clipped at 2 g": variants.clipped(signal, 2.0),
                "thinned to 20 Hz": variants.thinned(signal, 20.0),
            }
            if is_fall:
                impact_t = likeliest_fall(item.rows)
                trials |= fall_trials(signal, impact_t, runs[item.person])
                timing_errors_s += [abs(t - impact_t) for t in alert_times(model, signal)[:1]]
            for name, trial in trials.items():
                results[name].append((is_fall, len(alert_times(model, trial))))
    for name, outcomes in results.items():
        report(f"sisfall, {name}", outcomes)
    close = sum(error_s <= 1 for error_s in timing_errors_s)
    print(f"sisfall, alerts timed within 1 s of the main impact: {close}/{len(timing_errors_s)}")


def report(name, outcomes):
    falls = [alerts for is_fall, alerts in outcomes if is_fall]
    normal = [alerts for is_fall, alerts in outcomes if not is_fall]
    parts = []
    if falls:
        found, twice = sum(map(bool, falls)), sum(alerts > 1 for alerts in falls)
        parts.append(f"sensitivity {found / len(falls):.4f} ({found}/{len(falls)}, {twice} twice)")
    if normal:
        quiet = normal.count(0)
        parts.append(f"specificity {quiet / len(normal):.4f} ({quiet}/{len(normal)})")
        parts.append(f"false alarms {sum(normal)}")
    print(f"{name:38}", ", ".join(parts), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sisfall-only", action="store_true")
    arguments = parser.parse_args()
    recipe = read_recipe(RECIPE)
    sisfall, *others = (read_index(path, CLASSES, None, None) for path in recipe.data)
    extracted = list(extract_index(sisfall, VARIANTS_PER_EVENT, recipe.seed))
    cross_validate(extracted, recipe)
    if arguments.sisfall_only:
        return
    model = Model(fit(extracted, recipe))
    for index in others:
        outcomes = [
            (recording.label == FALL, len(alert_times(model, recording.read_signal())))
            for recording in index.recordings
        ]
        report(f"{index.name}, trained without it", outcomes)


if __name__ == "__main__":
    main()
