"""The watcher's own alarms. Each is told once, however often its cause comes and goes.

An urgent one also waits for an answer among the open alerts, and so goes to further tiers.
"""

from collections.abc import Set
from dataclasses import dataclass, field
from functools import partial

from pibayes.base.messages import Message
from pibayes.base.translations import worded_by
from pibayes.service.clock import Clock
from pibayes.watch.notice import Notice, Notifier
from pibayes.watch.open_alert import ALARM, About, gist
from pibayes.watch.store import WatchStore
from pibayes.watch.urgent_alarms import UrgentAlarms

RELAPSE_WITHIN_S = 600.0
FIRST_HOLD_S = 60.0
CHANGE_TOLD_AFTER_S = 1_800.0

RECOVERED = Message("RECOVERED")
RELAPSED = Message("{body} This keeps coming and going; you will be told once it has settled.")


@dataclass(slots=True)
class _Alarm:
    told: set[Message] = field(default_factory=set)
    """Not kept on disk, so that a restarted watcher says again what is still wrong."""
    body: Message | None = None
    last_words: str = ""
    told_s: float = 0.0
    hold_s: float = 0.0
    """How long all must be well before it ends. Each relapse doubles it."""
    ended_s: float | None = None
    ended_as: Message | None = None
    tiers_told: int = 0
    """Once it has ended, for a RECOVERED that is still to come."""


class Alarms:
    def __init__(
        self, notifier: Notifier, clock: Clock, store: WatchStore, urgent: UrgentAlarms
    ) -> None:
        self._urgent = urgent
        self._notifier = notifier
        self._clock = clock
        self._store = store
        self._alarms = {subject: _Alarm() for subject in store.read("alarms")}

    def sound(
        self,
        subject: str,
        message: Message,
        severity: str = "urgent",
        /,
        about: About | None = None,
        **values: object,
    ) -> bool:
        """Whether this told the phones."""
        alarm, language = self._alarms.setdefault(subject, _Alarm()), self._notifier.language
        body, now_s = worded_by(partial(message.say, **values)), self._clock.monotonic_s()
        if self._urgent.comes_back(subject):
            alarm.told.clear()
        alarm.body = body
        words = gist(body.say(language))
        # A phone's last word must not stay "the disk is full" once the device has died.
        is_outdated = words != alarm.last_words and now_s - alarm.told_s >= CHANGE_TOLD_AFTER_S
        if message in alarm.told and not is_outdated:
            return False
        if alarm.ended_s is not None:
            if now_s - alarm.ended_s < RELAPSE_WITHIN_S:
                alarm.hold_s = min(2 * alarm.hold_s or FIRST_HOLD_S, RELAPSE_WITHIN_S)
                body = RELAPSED.filled(body=body)
            else:
                alarm.hold_s = 0.0
        alarm.told.add(message)
        alarm.last_words, alarm.told_s, alarm.ended_s, alarm.ended_as = words, now_s, None, None
        self._store.keep("alarms", subject, True)
        if severity == "urgent":
            self._urgent.sound(subject, body, about or About())
        else:
            self._notifier.announce(
                Notice(subject, ALARM.say(language), body.say(language), severity)
            )
        return True

    def lull(self, subject: str, untried: Set[str] = frozenset()) -> None:
        """Its cause is absent just now, so no further tier is woken until it comes back.

        A restart alone does not show that of the sensors that are `untried` since.
        """
        self._urgent.lull(subject, untried)

    def is_sounding(self, subject: str) -> bool:
        return subject in self._alarms and self._alarms[subject].ended_as is None

    def sounding(self) -> list[Message]:
        """In words, whether or not somebody has answered them."""
        return [each.body for each in self._alarms.values() if each.body and not each.ended_as]

    def names_under(self, prefix: str) -> set[str]:
        return {each.removeprefix(prefix) for each in self._alarms if each.startswith(prefix)}

    def end(
        self,
        subject: str,
        well_s: float,
        message: Message,
        heading: Message = RECOVERED,
        /,
        **values: object,
    ) -> None:
        """`well_s` is for how long the cause is known to have been absent.

        An end under another heading leaves RECOVERED still to be told.
        """
        alarm, language = self._alarms.get(subject), self._notifier.language
        self.lull(subject)
        if alarm and alarm.ended_as not in (heading, RECOVERED) and well_s >= alarm.hold_s:
            if alarm.ended_as is None:
                alarm.tiers_told = self._urgent.end(subject)
            alarm.told.clear()
            alarm.ended_s, alarm.ended_as = self._clock.monotonic_s(), heading
            self._store.forget("alarms", subject)
            body = message.say(language, **values)
            notice = Notice(subject, heading.say(language), body)
            self._notifier.announce(notice, last_tier=alarm.tiers_told)

    def forget(self, subject: str) -> None:
        self._urgent.end(subject)
        self._alarms.pop(subject, None)
        self._store.forget("alarms", subject)
