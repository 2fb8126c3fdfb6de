"""What people say of an open alert, and when that counts.

A device has the last word for as long as it has the alert and can be reached, so whoever calls
`going` or `arrived` then sends it an `ack` in the same name.
"""

from pibayes.base.messages import Message
from pibayes.watch.liveness import Liveness
from pibayes.watch.notice import Notifier
from pibayes.watch.open_alert import OpenAlert
from pibayes.watch.open_alerts import OpenAlerts
from pibayes.watch.record.journal import Journal
from pibayes.watch.silences import Silences
from pibayes.watch.to_devices import ToDevices

CLOSED = Message("CLOSED")
ON_THE_WAY = Message("ON THE WAY")
GOING = Message("{by} responded, and is going.")
RESPONDED = Message("{by} responded.")
SOMEONE_RESPONDED = Message("Someone responded.")


class Answers:
    def __init__(
        self,
        alerts: OpenAlerts,
        silences: Silences,
        liveness: Liveness,
        to_devices: ToDevices,
        notifier: Notifier,
        journal: Journal,
    ) -> None:
        self._alerts = alerts
        self._silences = silences
        self._liveness = liveness
        self._to_devices = to_devices
        self._notifier = notifier
        self._journal = journal

    def is_beyond_its_device(self, alert: OpenAlert) -> bool:
        """Whether it is for the watcher itself to take an answer."""
        is_on_device = not (alert.is_lost or alert.is_alarm or alert.is_closed_on_device)
        return not (is_on_device and self._liveness.can_reach(alert.device))

    def answered(self, alert_id: str, by: str) -> None:
        """An `ack` was heard on its way to a device."""
        if alert := self._alerts.find(alert_id):
            alert.answered_by = by
            self._alerts.keep(alert)
            self.take_unconfirmed(alert)

    def going(self, alert_id: str, by: str) -> None:
        """An answer in this name only pauses an urgent alert."""
        if alert := self._alerts.find(alert_id):
            alert.goers[by] = False
            self._alerts.keep(alert)
            if self.is_beyond_its_device(alert):
                self.take(alert, by)

    def not_going(self, alert_id: str) -> None:
        """The `ack` was refused, so a later answer in the same name is not that tap's."""
        if alert := self._alerts.find(alert_id):
            alert.goers = {by: True for by, has_counted in alert.goers.items() if has_counted}
            self._alerts.keep(alert)

    def arrived(self, alert_id: str, by: str) -> None:
        if alert := self._alerts.find(alert_id):
            alert.arrived_by = by
            self._journal.arrived(alert.id, by)
            self._alerts.keep(alert)
            self.take_unconfirmed(alert)

    def not_arrived(self, alert_id: str) -> None:
        """The `ack` was refused."""
        if alert := self._alerts.find(alert_id):
            alert.arrived_by = None
            self._alerts.keep(alert)

    def take_unconfirmed(self, alert: OpenAlert) -> bool:
        """Whether there was an answer that no device can confirm."""
        if not self.is_beyond_its_device(alert):
            return False
        if (by := alert.answered_by if alert.arrived_by is None else alert.arrived_by) is not None:
            self.take(alert, by)
        elif (by := self._silences.who_answered(alert)) is not None:
            self._close(alert, by)  # Even in the name of one who is going, or it would never end.
        return by is not None

    def take(self, alert: OpenAlert, by: str) -> None:
        alert.answered_by = None
        if alert.severity == "urgent" and by in alert.goers and alert.arrived_by is None:
            self._pause(alert, by)
        elif not alert.is_settled:
            self._close(alert, (alert.arrived_by or by) if by in alert.goers else by)

    def pass_on(self, device: str, alert_id: str, is_retained: bool) -> None:
        """A device still holds an answered alert, and would take a new call for that same one."""

        def refused(cause: Message) -> None:
            self._notifier.log(cause)
            if not is_retained:  # So its next repeat rings, until it is answered on the device.
                self._alerts.take_back(alert_id)

        if (by := self._alerts.answered_by.get(alert_id)) is not None:
            self._to_devices.send(device, "ack", {"id": alert_id, "by": by}, refused)

    def pass_on_going(self, alert: OpenAlert) -> None:
        """Its device was out of reach when someone set out."""
        if alert.going_by and not alert.is_closed_on_device:
            ack = {"id": alert.id, "by": alert.going_by}
            self._to_devices.send(alert.device, "ack", ack, self._notifier.log)

    def _pause(self, alert: OpenAlert, by: str) -> None:
        # The same answer comes as an `ack`, as a closing and in each list, and counts once.
        has_counted, alert.goers[by] = alert.goers[by], True
        if not has_counted and alert.going_by != by:
            if alert.going_by is None:  # A second person gains the first no time.
                alert.going_s = self._alerts.time.stamp_s()
            alert.going_by, alert.overdue_by = by, None
            self._journal.going(alert.id, by)
            language, words = self._notifier.language, GOING.filled(by=by)
            notice = alert.news(language, ON_THE_WAY, words, at_night="ring")
            self._notifier.announce(notice._replace(buttons=("arrived",)), None, alert.tiers_told)
        self._alerts.keep(alert)

    def _close(self, alert: OpenAlert, by: str) -> None:
        if alert.going_by or alert.overdue_by:  # The first answer was only that they set out.
            self._journal.arrived(alert.id, by)
        if not alert.is_closed_on_device:  # Or the journal has the device's own word.
            self._journal.closed({"id": alert.id, "cause": "acknowledged", "by": by})
        if alert.is_alarm:
            alert.is_settled = True
            self._alerts.keep(alert)
        else:
            self._alerts.put_away_answered(alert.id, by)
        if alert.silent_sensor:
            self._silences.note_answer(alert.device, alert.silent_sensor, by)
        outcome = RESPONDED.filled(by=by) if by else SOMEONE_RESPONDED
        alert.tell(self._notifier, CLOSED, outcome, at_night="ring")
