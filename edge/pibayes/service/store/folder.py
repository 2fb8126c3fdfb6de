"""The state folder: private, and for one service at a time."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pibayes.base.errors import PibayesError

_DISK_FAULTS = (errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EIO)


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
                f"{state_dir}: another pibayes service is using this folder. "
                'Stop it, or set another "state_dir".'
            ) from error
        except OSError as error:
            if error.errno not in _DISK_FAULTS:
                raise PibayesError(
                    f"{state_dir}: cannot keep alerts here ({error.strerror}). "
                    'Set "state_dir" to a folder that this user may write.'
                ) from error
        yield


def make_private(path: Path) -> None:
    """A file restored from a backup may have come back readable by all."""
    with suppress(OSError):
        path.chmod(0o600)
