"""What the comparisons share: the timer and the row they report."""

import time
from typing import NamedTuple

ROUNDS = 7


class Comparison(NamedTuple):
    name: str
    ours: float
    baseline_name: str
    baseline: float
    target: float
    """The least that the baseline over ours may be, so 0.8 for "at most 1.25 times". 0 for none."""
    unit: str = "s"

    @property
    def ratio(self):
        return self.baseline / self.ours


def best_cpu_s(*jobs, rounds=ROUNDS):
    """Each job's least CPU time. They take turns, so that a busy spell hurts all alike."""
    return _best(jobs, rounds, time.process_time)


def best_wall_s(*jobs, rounds=ROUNDS):
    """The same by the wall clock, for jobs that run in other processes."""
    return _best(jobs, rounds, time.perf_counter)


def _best(jobs, rounds, clock):
    def timed(job):
        start_s = clock()
        job()
        return clock() - start_s

    times = [[timed(job) for job in jobs] for _ in range(rounds)]
    return [min(own) for own in zip(*times, strict=True)]
