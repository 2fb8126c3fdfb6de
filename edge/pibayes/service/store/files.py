"""The state folder and its files: private, for one service at a time, and safe in a power cut."""

import errno
import fcntl
import itertools
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pibayes.base.errors import PibayesError, os_cause

_DISK_FAULTS = (errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EIO)
_DATABASE_ENDINGS = ("-wal", "-shm", "-journal", "")
"""The file itself comes last, so that a new one never meets the old one's log."""


@contextmanager
def claim_state_dir(state_dir: Path) -> Iterator[None]:
    """A wrong path is refused. A failing disk is not, since the alarm must still sound."""
    with ExitStack() as stack:
        try:
            state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Locking the folder itself needs no room on the disk.
            folder = os.open(state_dir, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise PibayesError(
                "{folder}: another pibayes service is using this folder. "
                'Stop it, or set another "state_dir".',
                folder=state_dir,
            ) from error
        except OSError as error:
            if error.errno not in _DISK_FAULTS:
                raise PibayesError(
                    "{folder}: cannot keep alerts here ({cause}). "
                    'Set "state_dir" to a folder that this user may write.',
                    folder=state_dir,
                    cause=os_cause(error),
                ) from error
        yield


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
            "{path}: cannot write it ({cause}). Check the folder and its free space, "
            "or put sudo before the command.",
            path=path,
            cause=os_cause(error),
        ) from error


def create_private(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    _make_private(path)


def remove_database(path: Path) -> None:
    for ending in _DATABASE_ENDINGS:
        Path(f"{path}{ending}").unlink(missing_ok=True)


def set_aside(path: Path, why: str = "damaged") -> Path:
    """Give a file and its log a name that no earlier one has."""
    names = (path.with_name(f"{path.name}.{why}-{number}") for number in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    _make_private(path)
    for ending in _DATABASE_ENDINGS:
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{kept}{ending}")
    return kept


def _make_private(path: Path) -> None:
    """A file restored from a backup may have come back readable by all."""
    for ending in _DATABASE_ENDINGS:
        with suppress(OSError):
            Path(f"{path}{ending}").chmod(0o600)
