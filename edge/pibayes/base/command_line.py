"""What `pibayes` and `pibayes-trainer` share: lazy commands, safe streams, plain errors."""

import argparse
import importlib
import os
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.terminal import guard_streams

_ERROR_END_CHARACTERS = 2000
"""Of an error that quotes a huge value, only the start and the end are shown."""


class Command(NamedTuple):
    """A module with `add_arguments(parser)` and `run(arguments) -> int`."""

    module: str
    summary: str
    extra: str | None = None


def dispatch(program: str, commands: Mapping[str, Command], argv: Sequence[str] | None) -> int:
    """Run the command that `argv` names, importing only that one, and return its exit status."""
    guard_streams()
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog=program)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command in commands.items():
        subparsers.add_parser(name, help=command.summary, description=command.summary)
    chosen = commands.get(words[0]) if words else None
    if chosen is None:
        parser.parse_args(words or ["--help"])
        return 2
    try:
        module = importlib.import_module(chosen.module)
        module.add_arguments(subparsers.choices[words[0]])
        return int(module.run(parser.parse_args(words)))
    except ModuleNotFoundError as error:
        if chosen.extra is None:
            raise
        problem = (
            f"{error.name} is not installed. "
            f'In the pibayes folder, run: pip install ".[{chosen.extra}]"'
        )
    except PibayesError as error:
        problem = str(error)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader (`head`, say) has all it wants; stop Python complaining as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    if len(problem) > 2 * _ERROR_END_CHARACTERS:
        problem = f"{problem[:_ERROR_END_CHARACTERS]} ... {problem[-_ERROR_END_CHARACTERS:]}"
    print(f"{program}: {problem}", file=sys.stderr)
    return 2
