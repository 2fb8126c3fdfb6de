"""What devices say of their alerts. Each piece of news is told once, however often it comes.

Only word of a closing closes one. An alert that its device stops listing is lost, not closed.
"""

from pibayes.alerts.alert import is_later_state
from pibayes.base.messages import Message
from pibayes.service.clock import Clock
from pibayes.watch.answers import CLOSED, Answers
from pibayes.watch.escalation import age_when_heard_s
from pibayes.watch.night import Night
from pibayes.watch.notice import NOTICE, Notifier
from pibayes.watch.open_alert import OpenAlert
from pibayes.watch.open_alerts import OpenAlerts
from pibayes.watch.payloads import HeardAlert, HeardClosing, Listing
from pibayes.watch.silences import Silences

RETIRED = Message(
    "The device's name was retired, so reminders stop. Nobody is known to have responded."
)
NO_LONGER_OPEN = Message("No longer open.")
CANCELLED = Message("CANCELLED, check on the wearer")
CANCELLED_BY = Message("{by} cancelled this alert, and may still be hurt. Go and check.")
STATE_HEADINGS = {
    "still_down": Message("URGENT, STILL DOWN"),
    "up_again": Message("UP AGAIN, still check on them"),
}
CAUSES = {
    "recovered": Message("It recovered by itself."),
    "restored": Message("Back in service."),
    "escalated": Message("An urgent alert has replaced it."),
    "withdrawn": Message("It was withdrawn."),
}


class FromDevices:
    def __init__(
        self,
        alerts: OpenAlerts,
        answers: Answers,
        silences: Silences,
        notifier: Notifier,
        clock: Clock,
        night: Night,
    ) -> None:
        self._alerts = alerts
        self._answers = answers
        self._silences = silences
        self._notifier = notifier
        self._clock = clock
        self._night = night

    def raised(self, device: str, heard: HeardAlert, is_retained: bool = False) -> None:
        if self._alerts.is_done_with(heard.id):
            self._answers.pass_on(device, heard.id, is_retained)
            return
        known = self._alerts.get(heard.id)
        # The broker still holds the list that a renamed device left under its old name.
        if is_retained and known and known.device != device == heard.first_device:
            return
        alert = known or OpenAlert(device, heard.id, heard.severity, heard.message)
        alert.device, alert.severity, alert.message = device, heard.severity, heard.message
        alert.fields, alert.is_lost, alert.missing_s = heard.fields, False, None
        if known is None:
            self._begin(alert, heard, is_retained)
        self._alerts.keep(alert)
        self._answers.pass_on_going(alert)
        self.updated(alert.id, heard.state)
        if closing := self._alerts.take_back(alert.id):
            self.closed(HeardClosing(*closing))
        self._alerts.make_room()

    def updated(self, alert_id: str, state: str | None) -> None:
        """The same news comes in `update`, in `open` and in each repeat."""
        alert = self._alerts.get(alert_id)
        if alert and state and is_later_state(state, alert.state):
            alert.state = state
            self._alerts.keep(alert)
            # As severe as the alert, whose place it takes on a phone not yet reached.
            notice = alert.describe(self._notifier.language, STATE_HEADINGS[state])
            self._notifier.announce(notice, last_tier=alert.tiers_told)

    def closed(self, closing: HeardClosing) -> None:
        alert = self._alerts.get(closing.id)
        if alert is None:
            self._alerts.keep_early_closing(closing.id, list(closing))
        elif closing.cause == "acknowledged":
            alert.is_closed_on_device = True
            self._answers.take(alert, closing.by)
        elif closing.cause == "cancelled":  # By a person too, but not by one who came to help.
            self._alerts.put_away(alert.id)
            alert.tell(self._notifier, CANCELLED, CANCELLED_BY.filled(by=closing.by), "high")
        elif alert.severity != "urgent":
            self._alerts.put_away(alert.id)
            alert.tell(self._notifier, CLOSED, CAUSES.get(closing.cause, NO_LONGER_OPEN))

    def listed(self, device: str, listing: Listing, is_retained: bool) -> None:
        for closing in listing.closings:
            if self._alerts.get(closing.id):
                self.closed(closing)
        for heard in listing.alerts:
            self.raised(device, heard, is_retained)
        for outcome in listing.outcomes:
            self._answers.arrived(outcome["id"], outcome["by"])
        ids = {heard.id for heard in listing.alerts}
        for alert in self._alerts.raised_by(device):
            is_missing = alert.id not in ids and listing.would_hold(alert.severity)
            if is_missing and alert.missing_s is None:
                alert.missing_s = self._clock.monotonic_s()

    def retire(self, device: str) -> None:
        for alert in self._alerts.raised_by(device):
            self._alerts.drop(alert.id)
            if alert.severity == "urgent":
                alert.tell(self._notifier, NOTICE, RETIRED, "high")

    def _begin(self, alert: OpenAlert, heard: HeardAlert, is_retained: bool) -> None:
        clock, time = self._clock, self._alerts.time
        age_s = age_when_heard_s(heard.fields, clock, is_retained=is_retained)
        alert.state, alert.began_s = heard.state, time.stamp_s() - age_s
        alert.has_rung = alert.severity != "routine" or not self._night.covers(clock.now())
        alert.reminded_s, alert.rung_s = time.now_s(), clock.monotonic_s()
        notice = alert.describe(self._notifier.language)
        notice = notice if alert.state else notice._replace(body=alert.message)
        self._notifier.announce(notice, heard.lines)
        if alert.silent_sensor:
            self._forget_answers(alert.device, alert.silent_sensor)

    def _forget_answers(self, device: str, sensor: str) -> None:
        """An alarm outlasts a short recovery, but its answer is none to a new silence."""
        self._silences.forget(device, sensor)
        for alarm in list(self._alerts.alarms.values()):
            if alarm.is_settled and alarm.device == device and sensor in alarm.failed_sensors:
                alarm.failed_sensors.remove(sensor)
                self._alerts.keep(alarm)
