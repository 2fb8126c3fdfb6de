"""Notices on their way to one destination: kept on disk, paced, merged and retried."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pibayes.alerts.alert import SEVERITIES
from pibayes.base.messages import Message
from pibayes.service.loop import Loop
from pibayes.watch.buttons import Buttons
from pibayes.watch.night import Night
from pibayes.watch.notice import Notice, Notifier
from pibayes.watch.phones import Destination
from pibayes.watch.store import WatchStore

MAX_WAITING = 1_000
FIRST_RETRY_S = 2.0
MAX_RETRY_S = 60.0
# WeCom and DingTalk take 20 messages a minute, and WeCom 2,048 bytes. This comes to 19.
BURST = 5
NTFY_BURST = 30
"""ntfy takes 60 at once, and a merged notice has no buttons."""
SEND_EVERY_S = 4.3
MAX_MERGED_BYTES = 1_800

FAILING = Message("Cannot send to {name}; still trying. {cure}")
SENDING = Message("Sending to {name} works again.")
OVERFLOWING = Message("Too many notices are waiting for {name}, so the oldest are being dropped.")
AND_MORE = Message("{title}, and {count} more")


@dataclass(slots=True)
class _Waiting:
    notice: Notice
    due_s: float = float("-inf")
    delay_s: float = FIRST_RETRY_S

    @property
    def rank(self) -> tuple[int, float]:
        return SEVERITIES.index(self.notice.severity), self.delay_s


class Outbox:
    """Each notice has its own retry time, so one that is always refused blocks no other.

    Only the delivery itself runs on another thread.
    """

    def __init__(
        self,
        destination: Destination,
        notifier: Notifier,
        loop: Loop,
        store: WatchStore,
        night: Night,
        buttons: Buttons,
    ) -> None:
        self.destination = destination
        self.failure: Message | None = None
        self.changed_s: float | None = None
        """Since when deliveries have failed, or worked. None before the first."""
        self._notifier = notifier
        self._loop = loop
        self._store = store
        self._night = night
        self._buttons = buttons
        self._group = f"unsent/{destination.key}"
        self._waiting = {
            subject: _Waiting(_recall(kept)) for subject, kept in store.read(self._group).items()
        }
        self._is_sending = self._is_overflowing = False
        self._rested_s = float("-inf")
        """When the whole burst will be allowed again."""

    @property
    def is_empty(self) -> bool:
        """But for what waits for the morning."""
        return not self._unheld()

    def put(self, notice: Notice) -> None:
        self._waiting[notice.subject] = _Waiting(notice)
        self._store.keep(self._group, notice.subject, notice)
        if len(self._waiting) > MAX_WAITING:
            self._remove(max(self._waiting.values(), key=lambda item: item.rank[0]))
            if not self._is_overflowing:
                self._is_overflowing = True
                self._notifier.log(OVERFLOWING, name=self.destination.name)

    def send_next(self) -> None:
        if self._is_sending:
            return
        now_s = self._loop.clock.monotonic_s()
        due = sorted((w for w in self._unheld() if w.due_s <= now_s), key=lambda w: w.rank)
        burst = NTFY_BURST if self.destination.is_ntfy else BURST
        allowed = burst - max(0.0, self._rested_s - now_s) / SEND_EVERY_S
        # The last place is kept for someone on the floor.
        if not due or allowed < (1 if due[0].notice.severity == "urgent" else 2):
            return
        # After a failure one goes alone, since it may be a single notice that is refused.
        batch = due[:1] if self.failure or len(due) <= allowed - 1 else _as_many_as_fit(due)
        self._rested_s = max(self._rested_s, now_s) + SEND_EVERY_S
        self._is_sending = True
        is_hushed = self._is_night() and all(
            item.notice.severity == "routine" and item.notice.at_night != "ring" for item in batch
        )
        notice = self._buttons.add_to(self._merge(batch, is_hushed), self.destination)
        deliver = partial(self._deliver, batch, notice)
        threading.Thread(target=deliver, name="delivery", daemon=True).start()

    def _is_night(self) -> bool:
        return self._night.covers(self._loop.clock.now())

    def _unheld(self) -> list[_Waiting]:
        holds = bool(self._waiting) and self.destination.always_rings and self._is_night()
        return [w for w in self._waiting.values() if not (holds and w.notice.at_night == "hold")]

    def _merge(self, batch: Sequence[_Waiting], is_hushed: bool) -> Notice:
        notice = batch[0].notice._replace(is_hushed=is_hushed)
        if len(batch) > 1:
            title = AND_MORE.say(self._notifier.language, title=notice.title, count=len(batch) - 1)
            body = "\n".join(_line(item.notice) for item in batch)
            # A button would seem to answer them all.
            notice = notice._replace(title=title, body=body, alert_id=None, buttons=())
        return notice

    def _deliver(self, batch: Sequence[_Waiting], notice: Notice) -> None:
        self._loop.post_at_once(partial(self._delivered, batch, self.destination.deliver(notice)))

    def _delivered(self, batch: Sequence[_Waiting], failure: Message | None) -> None:
        now_s, name = self._loop.clock.monotonic_s(), self.destination.name
        if failure and failure != self.failure:
            self._notifier.log(FAILING, name=name, cure=failure)
        elif self.failure and not failure:
            self._notifier.log(SENDING, name=name)
            for item in self._waiting.values():
                item.due_s = now_s
        if self.changed_s is None or bool(failure) != bool(self.failure):
            self.changed_s = now_s
        self.failure, self._is_sending = failure, False
        for item in batch:
            if failure:
                item.due_s, item.delay_s = now_s + item.delay_s, min(2 * item.delay_s, MAX_RETRY_S)
            elif self._waiting.get(item.notice.subject) is item:
                self._remove(item)
        self._is_overflowing &= bool(self._waiting)
        self._store.save()
        self.send_next()

    def _remove(self, item: _Waiting) -> None:
        del self._waiting[item.notice.subject]
        self._store.forget(self._group, item.notice.subject)


def open_outboxes(
    destinations: Sequence[Destination],
    notifier: Notifier,
    loop: Loop,
    store: WatchStore,
    night: Night,
    buttons: Buttons,
) -> list[Outbox]:
    """Notices left for a URL that has gone pass to any new one: it was probably corrected."""
    outboxes = [
        Outbox(destination, notifier, loop, store, night, buttons) for destination in destinations
    ]
    keys, known = {each.key for each in destinations}, store.read("destinations")
    if new_outboxes := [outbox for outbox in outboxes if outbox.destination.key not in known]:
        for gone in known.keys() - keys:
            store.forget("destinations", gone)
            for subject, kept in store.read(f"unsent/{gone}").items():
                store.forget(f"unsent/{gone}", subject)
                for outbox in new_outboxes:
                    outbox.put(_recall(kept))
    for key in keys:
        store.keep("destinations", key, True)
    return outboxes


def _recall(kept: Sequence[Any]) -> Notice:
    notice = Notice(*kept)
    return notice._replace(buttons=tuple(notice.buttons))


def _as_many_as_fit(due: Sequence[_Waiting]) -> Sequence[_Waiting]:
    size = 0
    for count, item in enumerate(due):
        size += len(_line(item.notice).encode()) + 1
        if size > MAX_MERGED_BYTES:
            return due[: count or 1]
    return due


def _line(notice: Notice) -> str:
    return f"[{notice.title}] {notice.body}"
