"""As time passes with no answer: reminds those who were told, and tells each further tier."""

from collections.abc import Sequence

from pibayes.base.messages import Message
from pibayes.service.clock import Clock
from pibayes.watch.answers import Answers
from pibayes.watch.config import WatchConfig
from pibayes.watch.escalation import Tier, count_due
from pibayes.watch.liveness import Liveness
from pibayes.watch.notice import NOTICE, Notifier
from pibayes.watch.open_alert import OpenAlert
from pibayes.watch.open_alerts import OpenAlerts
from pibayes.watch.record.journal import Journal
from pibayes.watch.silences import Silences

LOST_AFTER_S = 5.0
"""A closing may be on its way, or the list may be a twin's."""
REMIND_AFTER_START_S = 20.0
ESCALATE_AFTER_START_S = 2.0
"""Time to hear of what was answered while the watcher was off."""
ARRIVE_WITHIN_S = 300.0

STILL_OPEN = Message("URGENT, nobody has responded")
NOT_ARRIVED = Message("URGENT, nobody has arrived")
UNANSWERED_ALARM = Message("ALARM, nobody has responded")
UNLISTED = Message("The device no longer lists this alert, and how it ended is not known.")


class Reminders:
    def __init__(
        self,
        config: WatchConfig,
        tiers: Sequence[Tier],
        alerts: OpenAlerts,
        answers: Answers,
        silences: Silences,
        liveness: Liveness,
        notifier: Notifier,
        clock: Clock,
        journal: Journal,
    ) -> None:
        self._tiers = tiers
        self._alerts = alerts
        self._answers = answers
        self._silences = silences
        self._liveness = liveness
        self._notifier = notifier
        self._clock = clock
        self._journal = journal
        self._repeat_s = config.repeat_s
        self._night = config.night
        self._escalate_from_s = clock.monotonic_s() + ESCALATE_AFTER_START_S
        early_s = max(0.0, config.repeat_s - REMIND_AFTER_START_S)
        for alert in alerts:
            alert.rung_s = clock.monotonic_s() - (0.0 if alert.is_alarm else early_s)

    def check(self) -> None:
        for alert in self._alerts:
            if not alert.is_settled:
                self._check(alert)

    def _check(self, alert: OpenAlert) -> None:
        if is_newly_lost := self._is_newly_lost(alert):
            alert.is_lost = True
            self._alerts.keep(alert)
        if not alert.has_rung and not self._night.covers(self._clock.now()):
            alert.has_rung = True
            self._alerts.keep(alert)
        if self._answers.take_unconfirmed(alert):
            return
        if alert.severity == "urgent":
            self._press(alert, is_newly_lost)
        elif is_newly_lost:
            alert.tell(self._notifier, NOTICE, UNLISTED)
        elif self._is_silence_without_alarm(alert):
            self._alerts.time.keep()
            self._escalate(alert, UNANSWERED_ALARM)

    def _is_newly_lost(self, alert: OpenAlert) -> bool:
        if alert.missing_s is None or alert.is_lost or alert.is_closed_on_device:
            return False
        is_late = self._clock.monotonic_s() - alert.missing_s >= LOST_AFTER_S
        return is_late and self._liveness.is_listing(alert.device)

    def _is_silence_without_alarm(self, alert: OpenAlert) -> bool:
        """The alarm takes over after a minute, but a tier may be due before that."""
        sensor, device = alert.silent_sensor, alert.device
        if not sensor or alert.is_lost or self._silences.is_harmless(device, sensor):
            return False
        alarms = map(self._alerts.alarms.get, (f"sensor/{device}/{sensor}", f"device/{device}"))
        return not any(alarm and sensor in alarm.failed_sensors for alarm in alarms)

    def _press(self, alert: OpenAlert, has_news: bool) -> None:
        self._alerts.time.keep()
        now_s, watch_s = self._clock.monotonic_s(), self._alerts.time.now_s()
        may_escalate = self._may_escalate(alert)
        if alert.going_by is not None:
            if watch_s - alert.going_s < ARRIVE_WITHIN_S or not may_escalate:
                return
            alert.overdue_by, alert.going_by, has_news = alert.going_by, None, True
            self._alerts.keep(alert)
        unanswered = UNANSWERED_ALARM if alert.is_alarm else STILL_OPEN
        heading = NOT_ARRIVED if alert.overdue_by else unanswered
        # A site with no tiers may have no way to answer an alarm, and so to stop its reminders.
        is_repeated = not alert.is_alarm or (self._tiers and may_escalate)
        if has_news or (is_repeated and now_s >= alert.rung_s + self._repeat_s):
            alert.rung_s, notice = now_s, alert.describe(self._notifier.language, heading)
            if has_news:
                self._notifier.show(notice)
            # The early reminder after a restart is only for those who are told at once.
            is_for_all = has_news or watch_s - alert.reminded_s >= self._repeat_s - 1
            self._notifier.send(notice, alert.tiers_told * is_for_all)
            if is_for_all:
                alert.reminded_s = watch_s
                self._alerts.keep(alert)
        self._escalate(alert, heading)

    def _may_escalate(self, alert: OpenAlert) -> bool:
        return self._clock.monotonic_s() >= self._escalate_from_s and not alert.is_lulled

    def _escalate(self, alert: OpenAlert, heading: Message) -> None:
        waited_s = self._alerts.time.now_s() - (alert.began_s or 0.0)
        due = count_due(self._tiers, waited_s, alert.state)
        if self._may_escalate(alert) and due > alert.tiers_told:
            notice = alert.describe(self._notifier.language, heading)._replace(severity="urgent")
            self._notifier.send(notice, due, alert.tiers_told + 1)
            for tier in range(alert.tiers_told, due):
                self._journal.escalated(alert.id, tier + 1)
            alert.tiers_told = due
            self._alerts.keep(alert)
