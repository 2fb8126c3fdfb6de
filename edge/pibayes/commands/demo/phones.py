"""Stand-ins for phones: the watcher sends its real notices to a port on this computer."""

import json
import queue
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any, NamedTuple

from pibayes.commands.demo.broker import HOST

_POLL_S = 0.2


class Ring(NamedTuple):
    phone: str
    title: str
    body: str


class Phones:
    def __init__(self, parts: ExitStack) -> None:
        self._rings: queue.SimpleQueue[Ring] = queue.SimpleQueue()
        server = parts.enter_context(HTTPServer((HOST, 0), partial(_Handler, self._rings)))
        self._port = server.server_port
        threading.Thread(target=server.serve_forever, args=[_POLL_S], daemon=True).start()
        parts.callback(server.shutdown)

    def url(self, phone: str) -> str:
        """A line for a `urls_file`."""
        return f"json://{HOST}:{self._port}/{phone}"

    def new_rings(self) -> Iterator[Ring]:
        while not self._rings.empty():
            yield self._rings.get()


class _Handler(BaseHTTPRequestHandler):
    timeout = 2

    def __init__(self, rings: queue.SimpleQueue[Ring], *connection: Any) -> None:
        self._rings = rings
        super().__init__(*connection)

    def do_POST(self) -> None:
        notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._rings.put(Ring(self.path.strip("/"), notice["title"], notice["message"]))
        self.send_response(HTTPStatus.OK)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass
