"""A real ntfy server on a free loopback port."""

import json
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from support.broker import find_program
from support.ports import free_port, is_listening
from support.waiting import wait_for


class Ntfy:
    def __init__(self, launch, *more):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        options = ["--listen-http", self.address, "--visitor-request-limit-burst", "100000"]
        self._launch = lambda: launch([find_program("ntfy"), "serve", *options, *more])
        self._start()

    def restart(self):
        self._program.kill()
        self._start()

    def _start(self):
        self._program = self._launch()
        wait_for(lambda: is_listening(self.port), "ntfy did not start")

    def url(self, topic):
        return f"ntfy://{self.address}/{topic}?mode=private"

    def messages(self, topic, tries=5):
        url = f"http://{self.address}/{topic}/json?poll=1"
        try:
            with build_opener(ProxyHandler({})).open(url) as answer:
                return [json.loads(line) for line in answer]
        except HTTPError as error:
            # Now and then it fails a read that meets a write.
            if error.code != 500 or not tries:
                raise
            return self.messages(topic, tries - 1)
