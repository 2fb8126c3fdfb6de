"""The private folder that holds uploads and results for as long as the app runs."""

import re
import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from pibayes.base.errors import PibayesError
from pibayes_trainer.base.lock import take_lock

MAX_UPLOAD_MB = 500
MAX_TOTAL_MB = 5000
MAX_NAME_BYTES = 150
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*\u202a-\u202e\u2066-\u2069]')
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com.|lpt.|conin\$|conout\$) *(\.|$)")


class Files:
    """The page knows a file only by an id, and never names a path."""

    def __init__(self, folder: Path, room_mb: float = MAX_TOTAL_MB) -> None:
        self.folder = folder
        self._room_bytes = room_mb * 1_000_000
        self._by_id: dict[str, Path] = {}

    def new_folder(self) -> Path:
        folder = self.folder / secrets.token_hex(8)
        folder.mkdir(mode=0o700)
        return folder

    def receive(self, name: str, content: IO[bytes]) -> dict[str, str]:
        if self._room_bytes <= 0:
            raise PibayesError(
                "pibayes has no room for more files. Save your work, quit, and start it again."
            )
        path = self.new_folder() / safe_name(name)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
            self._room_bytes -= file.tell()
        return self.offer(path)

    def offer(self, path: Path) -> dict[str, str]:
        file_id = secrets.token_hex(8)
        self._by_id[file_id] = path
        return {"id": file_id, "name": path.name, "url": f"files/{file_id}"}

    def path(self, file_id: object) -> Path:
        if not (path := self._by_id.get(str(file_id))):
            raise PibayesError("That file is no longer here. Choose it again.")
        return path


def safe_name(name: str) -> str:
    """One that any system can store. The ending is kept, since it tells how to read the file."""
    name = _UNSAFE.sub("_", re.split(r"[/\\]", name)[-1]).strip(" .") or "file"
    ending = Path(name).suffix[:10]
    stem = Path(name).stem.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    return f"{'_' if _WINDOWS_DEVICE.match(name) else ''}{stem}{ending}"


@contextmanager
def work_folder(parent: Path) -> Iterator[Path]:
    """Removed at the end or, if the app is killed, at the next start."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The turn keeps a second start from clearing away a folder that is not locked yet.
    with closing(take_lock(parent / "turn", wait_s=30)):
        for old in parent.glob("work-*"):
            with suppress(sqlite3.OperationalError):
                take_lock(old / "lock").close()
                shutil.rmtree(old, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(prefix="work-", dir=parent))
        in_use = take_lock(folder / "lock")
    try:
        with closing(in_use):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
