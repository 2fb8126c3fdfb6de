"""A loopback HTTP server that stands in for a notification service."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.waiting import wait_for


class WebHook:
    def __init__(self, status=200):
        self.status = status
        self.answer = None
        self.accepted, self.refused, self.paths = [], [], []
        self.may_answer = threading.Event()
        self.may_answer.set()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                hook.may_answer.wait()
                status = hook.status
                hook.paths.append(self.path)
                (hook.accepted if status == 200 else hook.refused).append(body)
                self.send_response(status)
                self.end_headers()
                if hook.answer:
                    self.wfile.write(json.dumps(hook.answer).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def wait_for(self, words):
        def matching():
            return [body for body in self.accepted if words in body["message"]]

        return wait_for(matching, lambda: f"no {words!r} in {self.accepted}")[0]

    def close(self):
        self.may_answer.set()
        self._server.shutdown()
        self._server.server_close()
