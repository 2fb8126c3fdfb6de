"""What `pibayes` and `pibayes-trainer` share: lazy commands, safe streams, the user's language.

A command writes its `help=` as plain English, which is translated as it is shown.
"""

import argparse
import importlib
import locale
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.messages import LANGUAGES, Language, Message, catalogue
from pibayes.base.terminal import guard_streams
from pibayes.base.toml_table import MAX_FILE_BYTES

_ERROR_END_CHARACTERS = 2000
"""Of an error that quotes a huge value, only the start and the end are shown."""
_LANGUAGE_KEY = re.compile(r"(?aim)^[^\w\n#]*language[^\w\n]+([\w-]+)")
NOT_INSTALLED = Message(
    '{name} is not installed. In the pibayes folder, run: pip install ".[{extra}]"'
)
# What argparse itself says to a user, listed so that the catalogues hold it.
ARGPARSE_MESSAGES = (
    Message("usage: "),
    Message("positional arguments"),
    Message("options"),
    Message("show this help message and exit"),
    Message("%(prog)s: error: %(message)s\n"),
    Message("argument %(argument_name)s: %(message)s"),
    Message("unrecognized arguments: %s"),
    Message("not allowed with argument %s"),
    Message("ignored explicit argument %r"),
    Message("the following arguments are required: %s"),
    Message("one of the arguments %s is required"),
    Message("expected one argument"),
    Message("expected at least one argument"),
    Message("ambiguous option: %(option)s could match %(matches)s"),
    Message("invalid %(type)s value: %(value)r"),
    Message("invalid choice: %(value)r (choose from %(choices)s)"),
)


class Command(NamedTuple):
    """A module with `add_arguments(parser)` and `run(arguments) -> int`."""

    module: str
    summary: Message
    extra: str | None = None


def dispatch(program: str, commands: Mapping[str, Command], argv: Sequence[str] | None) -> int:
    """Run the command that `argv` names, importing only that one, and return its exit status."""
    guard_streams()
    words = list(sys.argv[1:] if argv is None else argv)
    language = user_language(words)
    parser, subparsers = _make_parsers(program, commands, language)
    chosen = commands.get(words[0]) if words else None
    if chosen is None:
        parser.parse_args(words or ["--help"])
        return 2
    try:
        module = importlib.import_module(chosen.module)
        module.add_arguments(subparsers[words[0]])
        arguments = parser.parse_args(words)
        # It may be a default, or have a name that does not end in .toml.
        language = user_language(words, getattr(arguments, "config", None))
        return int(module.run(arguments))
    except ModuleNotFoundError as error:
        if chosen.extra is None:
            raise
        problem = NOT_INSTALLED.say(language, name=error.name, extra=chosen.extra)
    except PibayesError as error:
        problem = error.message.say(language)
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


def _make_parsers(
    program: str, commands: Mapping[str, Command], language: Language
) -> tuple[argparse.ArgumentParser, Mapping[str, argparse.ArgumentParser]]:
    translate = catalogue(language).gettext
    # argparse's own gettext heeds only the environment, and has no other way in.
    vars(argparse)["_"] = translate

    class Formatter(argparse.HelpFormatter):
        def _get_help_string(self, action: argparse.Action) -> str:
            return translate(action.help or " ")

    parser = argparse.ArgumentParser(prog=program, formatter_class=Formatter)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command in commands.items():
        summary = command.summary.say(language)
        subparsers.add_parser(name, help=summary, description=summary, formatter_class=Formatter)
    return parser, subparsers.choices


def user_language(words: Sequence[str], config: Path | None = None) -> Language:
    """That of `--language`, of the configuration or recipe, of the environment, or English."""
    known = {language.lower(): language for language in LANGUAGES}
    files = [config] if config else [Path(w) for w in words if w.lower().endswith(".toml")]
    for name in (*_in_options(words), *_in_files(files), *_in_environment()):
        name = re.split("[.@]", name)[0].lower().replace("-", "_")  # As in zh_CN.UTF-8.
        if language := known.get(name) or known.get(name.partition("_")[0]):
            return language
    return "en"


def _in_options(words: Sequence[str]) -> list[str]:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--language", nargs="?")
    return [parser.parse_known_args(words)[0].language or ""]


def _in_files(paths: Iterable[Path]) -> Iterator[str]:
    """Not read as TOML, since the error to be shown may be in this very file."""
    for path in paths:
        with suppress(OSError, ValueError):
            if path.is_file():  # A pipe can be read only once.
                with path.open(encoding="utf-8", errors="replace") as file:
                    text = file.read(MAX_FILE_BYTES).replace("\0", "")  # UTF-16's padding.
                yield from _LANGUAGE_KEY.findall(unicodedata.normalize("NFKC", text))


def _in_environment() -> list[str]:
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if names := os.environ.get(variable):
            return names.split(":")
    if sys.platform == "win32":
        import ctypes

        return [locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")]
    return []
