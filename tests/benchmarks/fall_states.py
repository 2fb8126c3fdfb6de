"""How often a fall's `state` is right, in stories stitched from one person's recordings.

    python tests/benchmarks/fall_states.py DATA [--odd] [--every N]

The rules were chosen on odd-numbered people (--odd); the default scores the even-numbered. They
are no untouched test: FIRM_STEPS_G was eased, and the rest kept, after runs on them. Only
falls that the shipped model alerts on are counted, and no state counts as wrong.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import stitching as stitch

from pibayes import load_model
from pibayes.base.kind import Update
from pibayes.base.motion import as_readings
from pibayes.kinds.falls.posture import Upright
from pibayes.pipeline import Pipeline, findings_in

WALKS = {"fallalld": "walk-slowly", "sisfall": "D01", "umafall": "Walking"}
SITTING = {"fallalld": "sit-down", "sisfall": "D07", "umafall": "Sitting"}
ROLLING = {"fallalld": "turn-in-bed", "sisfall": "D14"}
EXERCISES = ("row", "cycle", "cycle-lying")
SETTLED_S = 4.0
"""A fall is cut this long after its impact, because some people then get up."""


def state_of(model, signal, impact_t):
    pipeline = Pipeline(model)
    results = pipeline.feed(as_readings(signal)) + pipeline.flush()
    for finding in findings_in(results):
        if finding.raises_alert and abs(finding.row.t - impact_t) < 3:
            updates = [u for u in results if isinstance(u, Update) and u.t == finding.row.t]
            return [None, *(u.state for u in updates if u.after_s <= 60)][-1]
    return "no alert"


def endings(fall, own, random):
    """Each story's name, right state, and what follows the fall."""
    rest = stitch.last(fall, 1.5)
    yield "lies still (tiled)", "still_down", [stitch.tiled(rest, 62)]
    yield "lies still (noise)", "still_down", [stitch.held(rest, 62, random)]
    yield "walks on", "up_again", [stitch.tiled(own["walk"], 30)]
    yield "walks after 40 s", "up_again", [stitch.tiled(rest, 36), stitch.tiled(own["walk"], 25)]
    if "sitting" in own:
        middle_t = own["sitting"][0].mean()
        seated = stitch.between(own["sitting"], middle_t, np.inf)
        rise = stitch.turning(rest, stitch.posture(seated), 3)
        yield "sits up", "still_down", [stitch.tiled(rest, 5), rise, stitch.tiled(seated, 55)]
    if "rolling" in own:
        yield "rolls about", "still_down", [stitch.tiled(own["rolling"], 62)]


def score_states(model, folder, parity, every):
    tallies, random = defaultdict(Counter), np.random.default_rng(0)
    for (_, position), rows in stitch.read_people(folder, parity).items():
        own = {}
        for name, activities in {"walk": WALKS, "sitting": SITTING, "rolling": ROLLING}.items():
            if found := [row for row in rows if row["activity"] == activities.get(folder.name)]:
                own[name] = stitch.between(stitch.read_signal(random.choice(found)), 0, 30)
        falls = [row for row in rows if row["label"] == "fall"][::every] if "walk" in own else []
        for whole in map(stitch.read_signal, falls):
            impact_t = stitch.hardest_t(whole)
            fall = stitch.between(whole, -np.inf, impact_t + SETTLED_S)
            for name, right, after in endings(fall, own, random):
                for first in ([], [own["walk"]]):
                    start = stitch.join(*first, fall)
                    t = start[0, -1] - (fall[0, -1] - impact_t)
                    state = state_of(model, stitch.join(start, *after), t)
                    if state != "no alert":
                        story = f"{'walk first' if first else 'no walk'}, {name}"
                        tallies[position, story, right][state] += 1
    return tallies


def seconds_to_learn(signal):
    upright = Upright()
    taught = [second.start_t + 1 for second, up in upright.read(signal) if up]
    return taught[0] - signal[0, 0] if taught else np.inf


def report_learning(data, parity):
    for name, activity in {**WALKS, "ltmm": None, "steps": None}.items():
        people = stitch.read_people(data / name, parity).values()
        rows = [row for rows in people for row in rows if row.get("activity") == activity]
        times_s = np.array(
            [
                seconds_to_learn(
                    stitch.between(stitch.read_signal(row), float(row.get("walk_start_s", 0)), 60)
                )
                for row in rows
            ]
        )
        print(
            f"{name}: of {len(rows)} walks, {np.sum(times_s <= 7)} teach the posture within 7 s "
            f"and {np.isfinite(times_s).sum()} in all; median {np.median(times_s):.1f} s"
        )
    for name, activity in [*ROLLING.items(), *(("dsads", name) for name in EXERCISES)]:
        people = stitch.read_people(data / name, parity).values()
        rows = [row for rows in people for row in rows if row["activity"] == activity]
        count = sum(seconds_to_learn(stitch.read_signal(row)) < np.inf for row in rows)
        print(f"{name} {activity}: {count} of {len(rows)} wrongly teach it")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--odd", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="use every Nth fall")
    arguments = parser.parse_args()
    model, parity = load_model("fall"), int(arguments.odd)
    report_learning(arguments.data, parity)
    for name in WALKS:
        tallies = score_states(model, arguments.data / name, parity, arguments.every)
        for (position, story, right), states in sorted(tallies.items()):
            wrong = {state: count for state, count in states.items() if state != right}
            print(f"{name} {position}, {story}: {states[right]} of {states.total()}", wrong or "")
        right_count = sum(states[key[2]] for key, states in tallies.items())
        total = sum(states.total() for states in tallies.values())
        print(f"{name}: {right_count} of {total} right, {right_count / total:.1%}")


if __name__ == "__main__":
    main()
