"""Gives each of the watcher's urgent alarms a place among the open alerts."""

import os
from collections.abc import Set

from pibayes.alerts.alert import iso_time
from pibayes.base.messages import Message
from pibayes.base.translations import translate
from pibayes.service.clock import Clock
from pibayes.watch.notice import Notifier
from pibayes.watch.open_alert import About, OpenAlert, gist
from pibayes.watch.open_alerts import OpenAlerts
from pibayes.watch.record.journal import Journal
from pibayes.watch.silences import Silences


class UrgentAlarms:
    def __init__(
        self,
        alerts: OpenAlerts,
        silences: Silences,
        notifier: Notifier,
        clock: Clock,
        journal: Journal,
    ) -> None:
        self._alerts = alerts
        self._silences = silences
        self._notifier = notifier
        self._clock = clock
        self._journal = journal

    def sound(self, subject: str, message: Message, about: About) -> None:
        """One that is already here in the same words is being said again after a restart."""
        words = message.say(language := self._notifier.language)
        known, sensors = self._alerts.alarms.get(subject), sorted(about.failed_sensors)
        is_other = known is not None and gist(words) != gist(known.message)
        if known and known.is_settled and not is_other:
            return
        alarm = known
        if alarm is None or alarm.is_settled:
            alarm = OpenAlert(about.device, f"alarm-{os.urandom(4).hex()}", "urgent", words)
            alarm.alarm_subject, alarm.tiers_told = subject, self.end(subject)
            alarm.fields = {"label": "alarm", "time": iso_time(self._clock.now())}
        alarm.message, alarm.failed_sensors = words, sensors
        if alarm is not known and (silences := self._alerts.silences_behind(alarm)):
            alarm.began_s = min(each.began_s or 0.0 for each in silences)
            alarm.tiers_told = max(alarm.tiers_told, *(each.tiers_told for each in silences))
        alarm.fields |= {"translations": translate([message], language)}
        alarm.fields |= {"sensor": None, "wearer": None, "place": None}
        if len(sensors) == 1:
            heard = about.failed_sensors[sensors[0]]
            alarm.fields |= {
                "sensor": sensors[0],
                "wearer": heard.wearer or None,
                "place": heard.place or None,
            }
        alarm.is_settled = self._silences.who_answered(alarm) is not None
        alarm.rung_s = self._clock.monotonic_s()
        self._alerts.keep(alarm)
        self._journal.opened(alarm.device, alarm.fields | {"id": alarm.id, "message": words})
        for tier in range(alarm.tiers_told):
            self._journal.escalated(alarm.id, tier + 1)
        self._notifier.announce(alarm.describe(language), last_tier=alarm.tiers_told * is_other)

    def lull(self, subject: str, untried: Set[str]) -> None:
        if alarm := self._alerts.alarms.get(subject):
            alarm.is_lulled = untried.isdisjoint(alarm.failed_sensors)

    def comes_back(self, subject: str) -> bool:
        """Ends a lull. True if the alarm was answered: that answer is none to a relapse."""
        alarm = self._alerts.alarms.get(subject)
        if alarm is None or not alarm.is_lulled:
            return False
        alarm.is_lulled = False
        if alarm.is_settled:
            self.end(subject)
        return alarm.is_settled

    def end(self, subject: str) -> int:
        """How many tiers were told of it."""
        alarm = self._alerts.alarms.get(subject)
        if alarm:
            self._alerts.drop(alarm.id)
            self._journal.closed({"id": alarm.id, "cause": "ended"})
        return alarm.tiers_told if alarm else 0

    def tiers_told_about(self, device: str) -> int:
        alarms = self._alerts.alarms.values()
        return max((each.tiers_told for each in alarms if each.device == device), default=0)
