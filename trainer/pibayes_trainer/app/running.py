"""Starts the app's server on this computer alone, and clears up after it."""

import logging
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from waitress.server import create_server

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import Language
from pibayes_trainer.app.files import Files, work_folder
from pibayes_trainer.app.guards import HOST, Door
from pibayes_trainer.app.server import MAX_UPLOAD_BYTES, make_app
from pibayes_trainer.app.settings import Settings
from pibayes_trainer.app.tasks import Tasks
from pibayes_trainer.app.workspace import Workspace

_LAST_ANSWER_S = 0.3


@dataclass(frozen=True)
class Running:
    address: str
    space: Workspace
    has_quit: threading.Event

    def open_browser(self) -> None:
        target = self.address
        if sys.platform != "win32":  # Elsewhere, any user can read a browser's command line.
            page = self.space.files.folder / "open.html"
            page.write_text(f'<meta http-equiv="refresh" content="0;url={target}">', "utf-8")
            target = page.as_uri()
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[target], daemon=True).start()

    def wait_for_quit(self) -> None:
        while not self.has_quit.wait(0.5):  # On Windows, Ctrl+C does not end an endless wait.
            pass
        time.sleep(_LAST_ANSWER_S)


@contextmanager
def running(folder: Path, port: int, language: Language) -> Iterator[Running]:
    """`folder` holds the settings and the work. The server itself ends with the process."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise PibayesError(
            "pibayes cannot use its folder {path}: {cause}", path=folder, cause=os_cause(error)
        ) from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with work_folder(folder.resolve()) as work:
        space = Workspace(Files(work), Tasks(), Settings(folder / "settings.json"))
        door, has_quit, listener = Door(), threading.Event(), _listen(port)
        server = create_server(
            make_app(space, door, language, has_quit.set),
            sockets=[listener],
            max_request_body_size=MAX_UPLOAD_BYTES + 1,
        )
        threading.Thread(target=server.run, daemon=True).start()
        address = f"http://{HOST}:{listener.getsockname()[1]}/?key={door.key}"
        yield Running(address, space, has_quit)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError:
        return socket.create_server((HOST, 0))
