"""What is known of one device. A dead one cannot call for help, so silence is an alarm."""

from collections import deque
from typing import Any

from pibayes.base.messages import Message
from pibayes.watch.alarms import Alarms
from pibayes.watch.notice import NOTICE, Notice, Notifier
from pibayes.watch.open_alert import About, gist
from pibayes.watch.payloads import HeardHealth
from pibayes.watch.sensors import MAX_FAILED_S, SETTLED_AFTER_S, SensorAlarms

OFFLINE_GRACE_S = 15.0
"""Long enough for a reconnection or a restart."""
GRACE_REGAINED_PER_S = 0.1
MAX_SILENCE_S = 180.0
SPEAKS_WITHIN_S = 45.0
"""A living device sends its health every 30 s."""
CLASH_LASTS_S = 100.0
SAME_NEWS_AFTER_S = 600.0

OFFLINE = Message("{device} is offline and cannot send alerts. Check its power and network.")
SILENT = Message(
    "Nothing has come from {device} for three minutes, so it may be unable to send alerts. "
    "Check its power and network."
)
FAILED = Message("{device} cannot do its job: {problems}")
WORKING = Message("{device} is back in contact and working again.")
IMPAIRED = Message("{device} is in contact, but not all is well: {problems}")
CLASH = Message(
    "Two devices use the name {device}, so the death of one would go unnoticed. "
    'Give each its own "device" name.'
)
ONE_LEFT = Message(
    "Only one device is now heard as {device}. Check that the other runs, under its own name."
)
ONLINE = Message("{device} is online.")
GONE = Message("{device} has disconnected.")
HEALTHY = Message("{device}: No problems.")
SAYS = Message("{device}: {words}")


class Device:
    """Its times count only what `pass_time` is given, which is none while the broker is away."""

    def __init__(self, name: str, kept: dict[str, Any], notifier: Notifier, alarms: Alarms) -> None:
        self._name = name
        self._notifier = notifier
        self._alarms = alarms
        self._sensors = SensorAlarms(name, alarms)
        self._is_offline: bool = kept.get("is_offline", False)
        self._news_told: list[list[str]] = kept.get("news_told", [])
        self._news_s: dict[str, float] = {}
        self._health: HeardHealth | None = None
        self._is_heard = False
        self._runs: deque[str] = deque(maxlen=8)
        self._now_s = self._heard_s = self._troubled_s = self._away_s = self._failed_s = 0.0
        self._clash_s = -CLASH_LASTS_S

    @property
    def to_keep(self) -> dict[str, Any]:
        return {"is_offline": self._is_offline, "news_told": self._news_told}

    @property
    def is_gone(self) -> bool:
        return self._is_offline or self._now_s - self._heard_s >= MAX_SILENCE_S

    @property
    def is_heard(self) -> bool:
        """Live, and not only in what the broker retained."""
        return self._is_heard and not self.is_gone

    @property
    def has_twin(self) -> bool:
        return self._now_s - self._clash_s < CLASH_LASTS_S

    def lose_sight(self) -> None:
        self._health, self._is_heard = None, False

    def hear_status(self, *, is_online: bool, is_retained: bool) -> None:
        if is_online == self._is_offline and not is_retained:
            self._notifier.log(ONLINE if is_online else GONE, device=self._name)
        if not is_online:
            self.lose_sight()
        elif self._is_offline:
            # No proof of life, since a killed broker brings back an old `online`: it must speak.
            self._heard_s = max(self._heard_s, self._now_s - MAX_SILENCE_S + SPEAKS_WITHIN_S)
        self._is_offline = not is_online

    def hear_run(self, run: str) -> None:
        """A live message. A run that speaks again after a later one has a twin."""
        self._is_heard, self._is_offline = True, False
        if not self._runs or run != self._runs[-1]:
            if run in self._runs:
                self._clash_s = self._now_s
            self._runs.append(run)

    def hear_health(self, health: HeardHealth) -> None:
        self.hear_run(health.run)
        self._heard_s, before = self._now_s, self._health
        self._tell_news(health)
        if self.has_twin and before and before.state == "failed" and before.run != health.run:
            return  # One twin's good health says nothing of the other's.
        self._health = health
        if before is None or health.problems != before.problems:
            message = SAYS if health.problems.english else HEALTHY
            self._notifier.log(message, device=self._name, words=health.problems)
        self.pass_time(0)

    def pass_time(self, elapsed_s: float) -> None:
        self._now_s += elapsed_s
        name, health, alarms = self._name, self._health, self._alarms
        has_failed = health is not None and health.state == "failed"
        self._failed_s = self._failed_s + elapsed_s if has_failed else 0.0
        # Short absences add up, so that a service that keeps crashing is noticed.
        self._away_s += elapsed_s if self._is_offline else -elapsed_s * GRACE_REGAINED_PER_S
        self._away_s = max(0.0, self._away_s)
        if health is None or has_failed or self.is_gone:
            self._troubled_s = self._now_s
        subject, well_s = f"device/{name}", self._now_s - self._troubled_s
        if self._is_offline:
            if self._away_s >= OFFLINE_GRACE_S:
                self._away_s = 0.0
                alarms.sound(subject, OFFLINE, about=About(name), device=name)
        elif self.is_gone:
            alarms.sound(subject, SILENT, about=About(name), device=name)
        elif health and self._failed_s >= MAX_FAILED_S:
            failed = {
                key: each
                for key, each in health.sensors.items()
                if each.state == "failed" and not each.is_resting
            }
            about = About(name, failed)
            if alarms.sound(subject, FAILED, about=about, device=name, problems=health.problems):
                self._sensors.note_told(health, self._notifier.language)
        elif health and health.state == "ok":
            alarms.end(subject, well_s, WORKING, device=name)
        elif health and well_s >= SETTLED_AFTER_S:
            alarms.end(subject, well_s, IMPAIRED, NOTICE, device=name, problems=health.problems)
        elif health and not has_failed:
            alarms.lull(subject, health.untried)
        self._sensors.pass_time(elapsed_s, None if self.is_gone else health, has_twin=self.has_twin)
        if self.has_twin:
            alarms.sound(f"clash/{name}", CLASH, "high", device=name)
        elif self.is_heard and self._now_s >= CLASH_LASTS_S:
            alone_s = self._now_s - self._clash_s
            alarms.end(f"clash/{name}", alone_s, ONE_LEFT, NOTICE, device=name)

    def retire(self) -> None:
        self._sensors.retire()
        self._alarms.forget(f"device/{self._name}")
        self._alarms.forget(f"clash/{self._name}")

    def _tell_news(self, health: HeardHealth) -> None:
        language = self._notifier.language
        self._news_s = {
            kind: told_s
            for kind, told_s in self._news_s.items()
            if self._now_s - told_s < SAME_NEWS_AFTER_S
        }
        for words in health.news:
            if [health.run, words] in self._news_told:
                continue
            self._news_told = [*self._news_told[-20:], [health.run, words]]
            # A service that keeps crashing says the same each time, but for the figures.
            kind, body = (
                gist(words),
                SAYS.say(language, device=self._name, words=words),
            )
            notice = Notice(f"news/{self._name}/{kind}", NOTICE.say(language), body, "high")
            if kind in self._news_s:
                self._notifier.show(notice)
            else:
                self._news_s[kind] = self._now_s
                self._notifier.announce(notice)
