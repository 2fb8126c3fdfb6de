"""Writes a file so that a power cut leaves the old one or the new one, whole."""

import os
from contextlib import suppress
from pathlib import Path

from pibayes.base.errors import PibayesError


def write_durably(path: Path, content: bytes) -> None:
    """The file is private, and belongs to the folder's owner even under sudo."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            with suppress(PermissionError):  # Only root may, and not on a FAT stick.
                folder_status = path.parent.stat()
                os.fchown(file.fileno(), folder_status.st_uid, folder_status.st_gid)
        partial.replace(path)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise PibayesError(
            f"{path}: cannot write it ({error.strerror}). Check the folder and its free space, "
            "or put sudo before the command."
        ) from error
