"""The real watcher on a clock that moves only when told to, and a phone that keeps notices."""

import json
import threading

from pibayes.service.loop import Loop
from pibayes.watch.config import WatchConfig
from pibayes.watch.store import WatchStore
from pibayes.watch.watcher import Watcher
from support.clock import FakeClock

FALL = {"id": "a", "severity": "urgent", "probability": None, "message": "Fall.", "reasons": []}
HEALTHY = {"state": "ok", "problems": []}
ANSWERED = {"id": "a", "cause": "acknowledged", "by": "王阿姨"}


def listing(*alerts, count=None, **more):
    return {"count": count or len(alerts), "alerts": alerts, **more}


class Phone:
    def __init__(self, key="phone"):
        self.name = self.key = key
        self.is_ntfy, self.always_rings, self.reply_topic = False, True, None
        self.refuse = lambda notice: None
        self.tried, self.taken = [], []

    def deliver(self, notice):
        self.tried.append(notice)
        if not (failure := self.refuse(notice)):
            self.taken.append(notice)
        return failure


def reraise(error):
    raise error


class SteppedWatcher:
    def __init__(self, folder, device=None):
        self.folder, self.config = folder, WatchConfig(device, quiet_hours=None)
        self.clock, self.phone, self.store = FakeClock(), Phone(), None
        self.phones, self.tiers = [self.phone], []
        self.restart()

    def restart(self):
        """Saves nothing on its way out, as after a crash."""
        if self.store:
            self.store.close()
        self.loop, self.store = Loop(self.clock, reraise), WatchStore(self.folder)
        self.watcher = Watcher(self.config, self.loop, self.store, self.phones, self.tiers)
        self.watcher.liveness.broker_found()

    def hear(self, name, payload, retained=False, device="d"):
        payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.watcher.receive(f"pibayes/{device}/{name}", payload, retained)
        self.deliver()

    def wait(self, seconds, health=None):
        for _ in range(seconds):
            self.clock.advance(1)
            if health:
                self.hear("health", health)
            self.watcher.tick()
            self.deliver()

    def deliver(self):
        phones = [*self.phones, *(each for tier in self.tiers for each in tier.destinations)]
        while True:
            tried = sum(len(phone.tried) for phone in phones)
            self.loop.run_ready()
            for thread in threading.enumerate():
                if thread.name == "delivery":
                    thread.join()
            self.loop.run_ready()
            is_sending = any(thread.name == "delivery" for thread in threading.enumerate())
            if not is_sending and tried == sum(len(phone.tried) for phone in phones):
                return

    def titles(self):
        """What the phone has got since last asked."""
        titles = [notice.title.removesuffix(": d") for notice in self.phone.taken]
        self.last_words = self.phone.taken[-1].body if titles else ""
        self.phone.taken.clear()
        return titles
