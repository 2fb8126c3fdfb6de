"""Writes the trainer's files without ever leaving half of one, or harming an input."""

import os
from collections.abc import Iterable
from pathlib import Path

from pibayes.base.errors import PibayesError, os_cause


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Fail before the long work rather than after it."""
    if path.is_dir():
        raise PibayesError("{path} is a folder. Give the name of a file to write.", path=path)
    if not path.parent.is_dir():
        raise PibayesError(
            "{path}: the folder {folder} does not exist. Create it first.",
            path=path,
            folder=path.parent,
        )
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise PibayesError(
            "{path} is also an input, and would be lost. Choose another name.", path=path
        )


def write_file(path: Path, content: bytes, *, is_private: bool = True) -> None:
    """Most files hold people's data, so only their owner may read them."""
    mode = 0o600 if is_private else 0o666
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except PermissionError as error:
        raise PibayesError(
            "{path}: cannot write it. If it is open in Excel or another program, close it and try "
            "again; otherwise choose a folder that you may write to.",
            path=path,
        ) from error
    except OSError as error:
        raise PibayesError(
            "{path}: cannot write it ({cause})", path=path, cause=os_cause(error)
        ) from error
