"""Which alerts are open: tells of each once, then reminds and escalates until somebody answers.

Only word of a closing closes one. An alert that its device stops listing is lost, not closed.
Each is known by its id alone, since a renamed device takes its alerts with it.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Protocol

from pibayes.alerts.alert import is_later_state, iso_time
from pibayes.base.messages import Message
from pibayes.base.translations import translate
from pibayes.service.clock import Clock
from pibayes.watch.config import WatchConfig
from pibayes.watch.escalation import Tier, WatchTime, age_when_heard_s, count_due
from pibayes.watch.notice import NOTICE, AtNight, Notice, Notifier
from pibayes.watch.open_alert import About, OpenAlert, gist
from pibayes.watch.payloads import HeardAlert, HeardClosing, HeardHealth, Listing
from pibayes.watch.record.journal import Journal
from pibayes.watch.store import WatchStore

MAX_OPEN = 5_000
MAX_PAST = 5_000
LOST_AFTER_S = 5.0
"""A closing may be on its way, or the list may be a twin's."""
REMIND_AFTER_START_S = 20.0
ESCALATE_AFTER_START_S = 2.0
"""Time to hear of what was answered while the watcher was off."""
ARRIVE_WITHIN_S = 300.0

STILL_OPEN = Message("URGENT, nobody has responded")
CLOSED = Message("CLOSED")
NOT_ARRIVED = Message("URGENT, nobody has arrived")
UNANSWERED_ALARM = Message("ALARM, nobody has responded")
ON_THE_WAY = Message("ON THE WAY")
GOING = Message("{by} responded, and is going.")
UNLISTED = Message("The device no longer lists this alert, and how it ended is not known.")
RETIRED = Message(
    "The device's name was retired, so reminders stop. Nobody is known to have responded."
)
RESPONDED = Message("{by} responded.")
NO_LONGER_OPEN = Message("No longer open.")
CANCELLED = Message("CANCELLED, check on the wearer")
CANCELLED_BY = Message("{by} cancelled this alert, and may still be hurt. Go and check.")
STATE_HEADINGS = {
    "still_down": Message("URGENT, STILL DOWN"),
    "up_again": Message("UP AGAIN, still check on them"),
}
CAUSES = {
    "acknowledged": Message("Someone responded."),
    "recovered": Message("It recovered by itself."),
    "restored": Message("Back in service."),
    "escalated": Message("An urgent alert has replaced it."),
    "withdrawn": Message("It was withdrawn."),
}


class Reach(Protocol):
    def can_reach(self, name: str) -> bool: ...

    def is_listing(self, name: str) -> bool: ...


class OpenAlerts:
    def __init__(
        self,
        config: WatchConfig,
        tiers: Sequence[Tier],
        notifier: Notifier,
        clock: Clock,
        store: WatchStore,
        journal: Journal,
        reach: Callable[[], Reach],
    ) -> None:
        """`reach` is asked for late, since what judges devices sounds its alarms through this."""
        self._tiers = tiers
        self._notifier = notifier
        self._clock = clock
        self._store = store
        self._journal = journal
        self._reach = reach
        self._repeat_s = config.repeat_s
        self._night = config.night
        self._time = WatchTime(clock, store)
        self._open: dict[str, OpenAlert] = {}
        self._alarms: dict[str, OpenAlert] = {}
        """Those of `_open` that are alarms, by subject."""
        for kept in store.read("open").values():
            self._keep(OpenAlert(*kept))
        self._past: dict[str, list[str] | None] = store.read("past")
        """None once all is told, or a closing that has come before its alert."""
        self._silences: dict[str, str] = store.read("silences")
        """Who acknowledged a device's alert that a sensor is silent, by device and sensor."""
        first_s = clock.monotonic_s() + min(self._repeat_s, REMIND_AFTER_START_S)
        self._remind_s = {
            alert.id: clock.monotonic_s() + self._repeat_s if alert.is_alarm else first_s
            for alert in self._open.values()
        }
        self._escalate_from_s = clock.monotonic_s() + ESCALATE_AFTER_START_S
        self._missing_s: dict[str, float] = {}
        self._lulled: set[str] = set()
        self._not_failed: dict[str, set[str]] = {}
        """By device, the sensors that are only patchy, or resting. They wake no tier."""

    def __len__(self) -> int:
        return len(self._open) + len(self._past)

    def waiting(self) -> list[OpenAlert]:
        return [alert for alert in self._open.values() if alert.is_waiting]

    def find(self, alert_id: str) -> OpenAlert | None:
        alert = self._open.get(alert_id)
        return alert if alert and alert.is_waiting else None

    def silences_behind(self, alarm: OpenAlert) -> list[OpenAlert]:
        """The device's own alerts for the sensors that an alarm names."""
        own = self._open_on(alarm.device) if alarm.failed_sensors else []
        return [a for a in own if a.is_waiting and a.silent_sensor in alarm.failed_sensors]

    def describe(self, alert: OpenAlert, heading: Message | None = None) -> Notice:
        return alert.describe(self._notifier.language, heading)

    def is_beyond_its_device(self, alert: OpenAlert) -> bool:
        """Whether it is for the watcher itself to take an answer."""
        is_on_device = not (alert.is_lost or alert.is_alarm or alert.is_closed_on_device)
        return not (is_on_device and self._reach().can_reach(alert.device))

    # What devices say.

    def raised(self, device: str, heard: HeardAlert, is_retained: bool = False) -> None:
        known = self._open.get(heard.id)
        # The broker still holds the list that a renamed device left under its old name.
        is_left_behind = is_retained and known and known.device != device == heard.first_device
        if is_left_behind or self._past.get(heard.id, ()) is None:
            return
        alert = known or OpenAlert(device, heard.id, heard.severity, heard.message)
        alert.device, alert.severity, alert.message = device, heard.severity, heard.message
        alert.fields, alert.is_lost = heard.fields, False
        if known is None:
            age_s = age_when_heard_s(heard.fields, self._clock, is_retained=is_retained)
            alert.state, alert.began_s = heard.state, self._time.stamp_s() - age_s
            alert.has_rung = alert.severity != "routine" or not self._night.covers(
                self._clock.now()
            )
            alert.reminded_s = self._time.now_s()
        self._missing_s.pop(alert.id, None)
        self._keep(alert)
        self._remind_s.setdefault(alert.id, self._clock.monotonic_s() + self._repeat_s)
        if known is None:
            notice = self.describe(alert)
            notice = notice if alert.state else notice._replace(body=alert.message)
            self._notifier.announce(notice, heard.lines)
            if alert.silent_sensor:
                self._forget_silence(f"{device}/{alert.silent_sensor}")
        self.updated(alert.id, heard.state)
        if closing := self._past.pop(alert.id, None):
            self._store.forget("past", alert.id)
            self.closed(HeardClosing(*closing))
        if len(self._open) > MAX_OPEN:
            self._drop(min(self._open.values(), key=lambda each: each.severity == "urgent").id)

    def updated(self, alert_id: str, state: str | None) -> None:
        """The same news comes in `update`, in `open` and in each repeat, and is told once."""
        alert = self._open.get(alert_id)
        if alert and state and is_later_state(state, alert.state):
            alert.state = state
            self._keep(alert)
            # As severe as the alert, whose place it takes on a phone not yet reached.
            notice = self.describe(alert, STATE_HEADINGS[state])
            self._notifier.announce(notice, last_tier=alert.tiers_told)

    def closed(self, closing: HeardClosing) -> None:
        alert = self._open.get(closing.id)
        if alert is None:
            if closing.id not in self._past:
                self._put_away(closing.id, list(closing))
        elif closing.cause == "acknowledged":
            alert.is_closed_on_device = True
            self._take_answer(alert, closing.by)
        elif closing.cause == "cancelled":  # By a person too, but not by one who came to help.
            self._put_away(alert.id)
            self._tell(alert, CANCELLED, CANCELLED_BY.filled(by=closing.by), "high")
        elif alert.severity != "urgent":
            self._put_away(alert.id)
            self._tell(alert, CLOSED, CAUSES.get(closing.cause, NO_LONGER_OPEN))

    def listed(self, device: str, listing: Listing, is_retained: bool) -> None:
        for closing in listing.closings:
            if closing.id in self._open:
                self.closed(closing)
        for heard in listing.alerts:
            self.raised(device, heard, is_retained)
        for outcome in listing.outcomes:
            self.arrived(outcome["id"], outcome["by"])
        ids = {heard.id for heard in listing.alerts}
        for alert in self._open_on(device):
            if alert.id not in ids and listing.would_hold(alert.severity):
                self._missing_s.setdefault(alert.id, self._clock.monotonic_s())

    def heard_health(self, device: str, health: HeardHealth) -> None:
        """An answer to one silence is none to the next."""
        self._not_failed[device] = {
            name
            for name, each in health.sensors.items()
            if each.state != "failed" or each.is_resting
        }
        for name in self._not_failed[device]:
            self._forget_silence(f"{device}/{name}")

    def retire(self, device: str) -> None:
        for alert in self._open_on(device):
            self._drop(alert.id)
            if alert.severity == "urgent":
                self._tell(alert, NOTICE, RETIRED, "high")

    def forget(self, alert_id: str) -> None:
        """Its wearer's records are being deleted, so no list may bring it back."""
        self._put_away(alert_id)

    # What people say. A device has the last word for as long as it has the alert and can be
    # reached, so whoever calls `going` or `arrived` then sends it an `ack` in the same name.

    def answered(self, alert_id: str, by: str) -> None:
        """An `ack` was heard on its way to a device."""
        if alert := self.find(alert_id):
            alert.answered_by = by
            self._keep(alert)
            self._check(alert)

    def going(self, alert_id: str, by: str) -> None:
        """An answer in this name only pauses an urgent alert."""
        if alert := self.find(alert_id):
            alert.goers[by] = False
            self._keep(alert)
            if self.is_beyond_its_device(alert):
                self._take_answer(alert, by)

    def not_going(self, alert_id: str) -> None:
        """The `ack` was refused, so a later answer in the same name is not that tap's."""
        if alert := self.find(alert_id):
            alert.goers = {by: True for by, has_counted in alert.goers.items() if has_counted}
            self._keep(alert)

    def arrived(self, alert_id: str, by: str) -> None:
        if alert := self.find(alert_id):
            alert.arrived_by = by
            self._journal.arrived(alert.id, by)
            self._keep(alert)
            self._check(alert)

    def not_arrived(self, alert_id: str) -> None:
        """The `ack` was refused."""
        if alert := self.find(alert_id):
            alert.arrived_by = None
            self._keep(alert)

    # The watcher's own urgent alarms.

    def sound_alarm(self, subject: str, message: Message, about: About) -> None:
        """One that is already here in the same words is being said again after a restart."""
        words = message.say(language := self._notifier.language)
        known, sensors = self._alarms.get(subject), sorted(about.failed_sensors)
        is_other = known is not None and gist(words) != gist(known.message)
        if known and known.is_settled and not is_other:
            return
        alarm = known
        if alarm is None or alarm.is_settled:
            alarm = OpenAlert(about.device, f"alarm-{os.urandom(4).hex()}", "urgent", words)
            alarm.alarm_subject, alarm.tiers_told = subject, self.end_alarm(subject)
            alarm.fields = {"label": "alarm", "time": iso_time(self._clock.now())}
        alarm.message, alarm.failed_sensors = words, sensors
        if alarm is not known and (silences := self.silences_behind(alarm)):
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
        alarm.is_settled = self._who_answered_silence(alarm) is not None
        self._keep(alarm)
        self._remind_s[alarm.id] = self._clock.monotonic_s() + self._repeat_s
        self._journal.opened(alarm.device, alarm.fields | {"id": alarm.id, "message": words})
        self._notifier.announce(self.describe(alarm), last_tier=alarm.tiers_told * is_other)

    def lull_alarm(self, subject: str, is_lulled: bool) -> None:
        if alarm := self._alarms.get(subject):
            (self._lulled.add if is_lulled else self._lulled.discard)(alarm.id)

    def end_alarm(self, subject: str) -> int:
        """How many tiers were told of it."""
        alarm = self._alarms.get(subject)
        if alarm:
            self._drop(alarm.id)
            self._journal.closed({"id": alarm.id, "cause": "ended"})
        return alarm.tiers_told if alarm else 0

    def tiers_alarmed_about(self, device: str) -> int:
        return max((a.tiers_told for a in self._alarms.values() if a.device == device), default=0)

    # Time passes.

    def check(self) -> None:
        for alert in list(self._open.values()):
            if not alert.is_settled:
                self._check(alert)

    def _check(self, alert: OpenAlert) -> None:
        now_s = self._clock.monotonic_s()
        is_missing = now_s - self._missing_s.get(alert.id, now_s) >= LOST_AFTER_S
        is_lost = is_missing and not alert.is_closed_on_device
        is_newly_lost = is_lost and not alert.is_lost and self._reach().is_listing(alert.device)
        if is_newly_lost:
            alert.is_lost = True
            self._keep(alert)
        if not alert.has_rung and not self._night.covers(self._clock.now()):
            alert.has_rung = True
            self._keep(alert)
        answers = (alert.arrived_by, alert.answered_by, self._who_answered_silence(alert))
        by = next((each for each in answers if each is not None), None)
        if by is not None and self.is_beyond_its_device(alert):
            self._take_answer(alert, by)
        elif alert.severity == "urgent":
            self._press(alert, is_newly_lost)
        elif is_newly_lost:
            self._tell(alert, NOTICE, UNLISTED)
        elif self._is_silence_without_alarm(alert):
            self._time.keep()
            self._escalate(alert, UNANSWERED_ALARM)

    def _is_silence_without_alarm(self, alert: OpenAlert) -> bool:
        """The alarm takes over after a minute, but a tier may be due before that."""
        sensor, device = alert.silent_sensor, alert.device
        if not sensor or alert.is_lost or sensor in self._not_failed.get(device, ()):
            return False
        alarms = (
            self._alarms.get(key) for key in (f"sensor/{device}/{sensor}", f"device/{device}")
        )
        return not any(alarm and sensor in alarm.failed_sensors for alarm in alarms)

    def _press(self, alert: OpenAlert, has_news: bool) -> None:
        """Remind those who were told, and tell the tiers that are due."""
        self._time.keep()
        now_s, watch_s = self._clock.monotonic_s(), self._time.now_s()
        may_escalate = self._may_escalate(alert)
        if alert.going_by is not None:
            if watch_s - alert.going_s < ARRIVE_WITHIN_S or not may_escalate:
                return
            alert.overdue_by, alert.going_by, has_news = alert.going_by, None, True
            self._keep(alert)
        unanswered = UNANSWERED_ALARM if alert.is_alarm else STILL_OPEN
        heading = NOT_ARRIVED if alert.overdue_by else unanswered
        if has_news:
            self._notifier.show(self.describe(alert, heading))
        # A site with no tiers may have no way to answer an alarm, and so to stop its reminders.
        is_repeated = not alert.is_alarm or (self._tiers and may_escalate)
        if has_news or (is_repeated and now_s >= self._remind_s[alert.id]):
            self._remind_s[alert.id] = now_s + self._repeat_s
            # The early reminder after a restart is only for those who are told at once.
            is_for_all = has_news or watch_s - alert.reminded_s >= self._repeat_s - 1
            self._notifier.send(self.describe(alert, heading), alert.tiers_told * is_for_all)
            if is_for_all:
                alert.reminded_s = watch_s
                self._keep(alert)
        self._escalate(alert, heading)

    def _may_escalate(self, alert: OpenAlert) -> bool:
        return self._clock.monotonic_s() >= self._escalate_from_s and alert.id not in self._lulled

    def _escalate(self, alert: OpenAlert, heading: Message) -> None:
        due = count_due(self._tiers, self._time.now_s() - (alert.began_s or 0.0), alert.state)
        if self._may_escalate(alert) and due > alert.tiers_told:
            notice = self.describe(alert, heading)._replace(severity="urgent")
            self._notifier.send(notice, due, alert.tiers_told + 1)
            for tier in range(alert.tiers_told, due):
                self._journal.escalated(alert.id, tier + 1)
            alert.tiers_told = due
            self._keep(alert)

    def _take_answer(self, alert: OpenAlert, by: str) -> None:
        alert.answered_by = None
        if alert.severity == "urgent" and by in alert.goers and alert.arrived_by is None:
            # The same answer comes as an `ack`, as a closing and in each list, and counts once.
            has_counted, alert.goers[by] = alert.goers[by], True
            if not has_counted and alert.going_by != by:
                if alert.going_by is None:  # A second person gains the first no time.
                    alert.going_s = self._time.stamp_s()
                alert.going_by, alert.overdue_by = by, None
                self._journal.going(alert.id, by)
                language, words = self._notifier.language, GOING.filled(by=by)
                notice = alert.news(language, ON_THE_WAY, words, at_night="ring")
                self._notifier.announce(
                    notice._replace(buttons=("arrived",)), None, alert.tiers_told
                )
            self._keep(alert)
            return
        if alert.is_settled:
            return
        if by in alert.goers:
            by = alert.arrived_by or by
        if not alert.is_closed_on_device:  # Or the journal has the device's own word.
            self._journal.closed({"id": alert.id, "cause": "acknowledged", "by": by})
        if alert.is_alarm:
            alert.is_settled = True
            self._keep(alert)
        else:
            self._put_away(alert.id)
        if alert.silent_sensor:
            self._silences[key := f"{alert.device}/{alert.silent_sensor}"] = by
            self._store.keep("silences", key, by)
        outcome = RESPONDED.filled(by=by) if by else CAUSES["acknowledged"]
        self._tell(alert, CLOSED, outcome, at_night="ring")

    def _who_answered_silence(self, alarm: OpenAlert) -> str | None:
        names = [self._silences.get(f"{alarm.device}/{name}") for name in alarm.failed_sensors]
        return names[0] if names and None not in names else None

    def _forget_silence(self, key: str) -> None:
        self._silences.pop(key, None)
        self._store.forget("silences", key)

    def _open_on(self, device: str) -> list[OpenAlert]:
        return [a for a in self._open.values() if a.device == device and not a.is_alarm]

    def _keep(self, alert: OpenAlert) -> None:
        if alert.began_s is None:
            alert.began_s = self._time.stamp_s()
        alert.complete_fields()
        self._open[alert.id] = alert
        if alert.alarm_subject:
            self._alarms[alert.alarm_subject] = alert
        self._store.keep("open", alert.id, astuple(alert))

    def _drop(self, alert_id: str) -> None:
        if (alert := self._open.get(alert_id)) and alert.alarm_subject:
            del self._alarms[alert.alarm_subject]
        for by_id in (self._open, self._remind_s, self._missing_s):
            by_id.pop(alert_id, None)
        self._lulled.discard(alert_id)
        self._store.forget("open", alert_id)

    def _put_away(self, alert_id: str, early_closing: list[str] | None = None) -> None:
        self._drop(alert_id)
        self._past[alert_id] = early_closing
        self._store.keep("past", alert_id, early_closing)
        if len(self._past) > MAX_PAST:
            del self._past[oldest := next(iter(self._past))]
            self._store.forget("past", oldest)

    def _tell(
        self,
        alert: OpenAlert,
        heading: Message,
        outcome: Message,
        severity: str = "routine",
        at_night: AtNight = "hush",
    ) -> None:
        notice = alert.news(self._notifier.language, heading, outcome, severity, at_night)
        self._notifier.announce(notice, last_tier=alert.tiers_told)
