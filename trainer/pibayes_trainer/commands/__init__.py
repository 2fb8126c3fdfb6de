"""One module for each `pibayes-trainer` command. They only parse, call a job, and print."""

import sys

from pibayes.base.errors import PibayesError
from pibayes_trainer.base.result import Result


def show(result: Result) -> int:
    """Prints a job's result, and gives the exit status."""
    for notice in result.notices:
        print(notice.say(result.language), file=sys.stderr)
    for line in result.summary:
        print(line.say(result.language), flush=True)
    if result.refusal:
        raise PibayesError(result.refusal)
    return 0
