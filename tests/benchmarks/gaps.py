"""Falls found, and false alarms added, when a link loses readings. The losses are simulated.

    python tests/benchmarks/gaps.py

The rules for gaps were chosen on odd-numbered people, so only the even-numbered are scored here.
Every model follows models/fall.toml, without the person that it scores.
"""

from collections import defaultdict

import numpy as np
from falls_accuracy import RECIPE, alerts, extract_all

from pibayes.base.motion import COLUMNS, magnitude
from pibayes.wire.base import WireSettings
from pibayes.wire.csv_lines import CsvParser
from pibayes_trainer.base.recipe import read_recipe
from pibayes_trainer.kinds.falls.examples import FALL
from pibayes_trainer.kinds.falls.scores import lab_of
from pibayes_trainer.kinds.falls.trainer import held_out_models

SEEDS = range(10)
SISFALL_EVERY = 3
CUTS_S = {
    f"{gap_s} s cut, {share:.0%} of it before the impact": (-gap_s * share, gap_s * (1 - share))
    for gap_s in (0.5, 1, 3)
    for share in (0.1, 0.5, 0.9)
} | {
    "0.2 s cut, centred": (-0.1, 0.1),
    "0.3 s cut, centred": (-0.15, 0.15),
    "ends 0.1 s after the impact": (0.1, np.inf),
    "begins 0.3 s before the impact": (-np.inf, -0.3),
}
"""From the hardest reading. In a recording with no fall, that is the worst place for a gap."""


def scored_in(folds, lab):
    """Each recording of an even-numbered person, with a model that never saw them."""
    return [
        (model, item.recording)
        for model, unseen in folds
        for item in unseen
        if lab_of(item) == lab and int(item.person[-2:]) % 2 == 0
    ]


def trials(signal, random):
    since_s = signal[0] - signal[0, magnitude(signal[1:]).argmax()]
    yield "as recorded", signal
    for name, (start_s, end_s) in CUTS_S.items():
        yield name, signal[:, (since_s < start_s) | (since_s > end_s)]
    yield "30% of CSV packets lost", spliced(signal, random)


def thinned(signal, random):
    """A tenth of the readings lost, in packets of ten."""
    count = signal.shape[1]
    return signal[:, np.repeat(random.random(count // 10 + 1) >= 0.1, 10)[:count]]


def spliced(signal, random):
    """Sent as CSV in 20-byte packets, of which 30% are lost."""
    text = "".join("{:.3f},{:.3f},{:.3f},{:.3f}\n".format(*line) for line in signal.T.tolist())
    packets = (text[start : start + 20] for start in range(0, len(text), 20))
    parser = CsvParser(WireSettings(columns=COLUMNS, number_columns=frozenset(COLUMNS)))
    readings = parser.feed("".join(part for part in packets if random.random() >= 0.3).encode())
    return np.array([readings[name] for name in COLUMNS])


def report_cuts(name, scored):
    alerted, random = defaultdict(lambda: ([], [])), np.random.default_rng(0)
    for model, recording in scored:
        for trial, signal in trials(recording.read_signal(), random):
            alerted[trial][recording.label != FALL].append(alerts(model, signal) > 0)
    for trial, (falls, others) in alerted.items():
        print(
            f"{name}, {trial}: {np.mean(falls):.1%} of {len(falls)} falls found; "
            f"{np.mean(others):.1%} of {len(others)} other recordings alert",
            flush=True,
        )


def report_daily_life(name, scored):
    played = [(model, recording.read_signal()) for model, recording in scored]
    hours = sum(np.ptp(signal[0]) for _, signal in played) / 3600
    clean = sum(alerts(model, signal) for model, signal in played)
    print(f"{name}, {hours:.1f} h: {clean} false alarms as recorded")
    for spoil in (thinned, spliced):
        added = [
            sum(alerts(model, spoil(signal, random)) for model, signal in played) - clean
            for random in map(np.random.default_rng, SEEDS)
        ]
        print(f"{name}, {spoil.__name__}: false alarms added, by seed: {added}", flush=True)


def main():
    recipe = read_recipe(RECIPE)
    folds = list(held_out_models(extract_all(recipe), recipe))
    report_cuts("sisfall", scored_in(folds, "sisfall")[::SISFALL_EVERY])
    report_cuts("umafall", scored_in(folds, "umafall"))
    report_daily_life("hapt", scored_in(folds, "hapt"))


if __name__ == "__main__":
    main()
