"""Which alerts are open: tells of each once, and reminds phones of the urgent ones.

Only word of a closing closes one. An alert that its device stops listing is lost, not closed.
Each is known by its id alone, since a renamed device takes its alerts with it.
"""

from dataclasses import astuple, dataclass

from pibayes.alerts.alert import is_later_state
from pibayes.alerts.lines import SEVERITY_WORDS, STATE_WORDS
from pibayes.base.messages import Message, sentences
from pibayes.service.clock import Clock
from pibayes.watch.liveness import Liveness
from pibayes.watch.notice import NOTICE, Notice, Notifier
from pibayes.watch.payloads import HeardAlert, HeardClosing, Listing
from pibayes.watch.store import WatchStore

MAX_OPEN = 5_000
MAX_PAST = 5_000
LOST_AFTER_S = 5.0
"""A closing may be on its way, or the list may be a twin's."""
REMIND_AFTER_START_S = 20.0

STILL_OPEN = Message("URGENT, nobody has responded")
CLOSED = Message("CLOSED")
ABOUT = Message("{outcome} {message} (id {id})")
LOST = Message(
    "The device has lost its record of this alert, and nobody is known to have responded. "
    "Go and check, then acknowledge it by its id."
)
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


@dataclass(slots=True)
class OpenAlert:
    device: str
    id: str
    severity: str
    message: str
    is_lost: bool = False
    answered_by: str | None = None
    """From an `ack` that its device has not confirmed."""
    state: str | None = None


class OpenAlerts:
    def __init__(
        self,
        notifier: Notifier,
        clock: Clock,
        store: WatchStore,
        liveness: Liveness,
        repeat_s: float,
    ) -> None:
        self._notifier = notifier
        self._clock = clock
        self._store = store
        self._liveness = liveness
        self._repeat_s = repeat_s
        self._open = {key: OpenAlert(*kept) for key, kept in store.read("open").items()}
        self._past: dict[str, list[str] | None] = store.read("past")
        """None once all is told, or a closing that has come before its alert."""
        first_s = clock.monotonic_s() + min(repeat_s, REMIND_AFTER_START_S)
        self._remind_s = dict.fromkeys(self._open, first_s)
        self._missing_s: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self._open) + len(self._past)

    def waiting(self) -> list[OpenAlert]:
        return [a for a in self._open.values() if a.severity == "urgent" or not a.is_lost]

    def describe(self, alert: OpenAlert, heading: Message | None = None) -> Notice:
        outcome = sentences([STATE_WORDS.get(alert.state or "", ""), LOST if alert.is_lost else ""])
        body = ABOUT.say(
            self._notifier.language, outcome=outcome, message=alert.message, id=alert.id
        )
        title = self._title(heading or SEVERITY_WORDS[alert.severity], alert)
        return Notice(f"alert/{alert.id}", title, body.strip(), alert.severity)

    def raised(self, device: str, heard: HeardAlert, is_retained: bool = False) -> None:
        known = self._open.get(heard.id)
        # The broker still holds the list that a renamed device left under its old name.
        is_left_behind = is_retained and known and known.device != device == heard.first_device
        if is_left_behind or self._past.get(heard.id, ()) is None:
            return
        alert = OpenAlert(device, heard.id, heard.severity, heard.message)
        alert.answered_by = known.answered_by if known else None
        alert.state = known.state if known else heard.state
        self._missing_s.pop(alert.id, None)
        self._keep(alert)
        self._remind_s.setdefault(alert.id, self._clock.monotonic_s() + self._repeat_s)
        if known is None:
            notice = self.describe(alert)
            notice = notice if alert.state else notice._replace(body=alert.message)
            self._notifier.announce(notice, heard.lines)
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
            self._notifier.announce(self.describe(alert, STATE_HEADINGS[state]))

    def closed(self, closing: HeardClosing) -> None:
        was_answered = closing.cause == "acknowledged"
        if alert := self._open.get(closing.id):
            if closing.cause == "cancelled":  # By a person too, but not by one who came to help.
                self._put_away(alert.id)
                self._tell(alert, CANCELLED, CANCELLED_BY, "high", by=closing.by)
            elif was_answered or alert.severity != "urgent":
                by_name = was_answered and closing.by
                outcome = RESPONDED if by_name else CAUSES.get(closing.cause, NO_LONGER_OPEN)
                self._put_away(alert.id)
                self._tell(alert, CLOSED, outcome, by=closing.by)
        elif closing.id not in self._past:
            self._put_away(closing.id, list(closing))

    def listed(self, device: str, listing: Listing, is_retained: bool) -> None:
        for closing in listing.closings:
            if closing.id in self._open:
                self.closed(closing)
        for heard in listing.alerts:
            self.raised(device, heard, is_retained)
        ids = {heard.id for heard in listing.alerts}
        for alert in self._open_on(device):
            if alert.id not in ids and listing.would_hold(alert.severity):
                self._missing_s.setdefault(alert.id, self._clock.monotonic_s())

    def answered(self, alert_id: str, by: str) -> None:
        """Its device has the last word, for as long as it has the alert and can be reached."""
        if alert := self._open.get(alert_id):
            alert.answered_by = by
            self._keep(alert)
            self._check(alert)

    def is_beyond_its_device(self, alert: OpenAlert) -> bool:
        return alert.is_lost or not self._liveness.can_reach(alert.device)

    def retire(self, device: str) -> None:
        for alert in self._open_on(device):
            self._drop(alert.id)
            if alert.severity == "urgent":
                self._tell(alert, NOTICE, RETIRED, "high")

    def check(self) -> None:
        for alert in list(self._open.values()):
            self._check(alert)

    def _check(self, alert: OpenAlert) -> None:
        now_s, device = self._clock.monotonic_s(), self._liveness.devices.get(alert.device)
        # A retained list may be older than the alert, but a living device keeps it up to date.
        is_listing = device is not None and device.is_heard and not device.has_twin
        is_missing = now_s - self._missing_s.get(alert.id, now_s) >= LOST_AFTER_S
        is_newly_lost = is_listing and is_missing and not alert.is_lost
        if is_newly_lost:
            alert.is_lost = True
            self._keep(alert)
        if alert.answered_by is not None and self.is_beyond_its_device(alert):
            self.closed(HeardClosing(alert.id, "acknowledged", alert.answered_by))
        elif alert.severity != "urgent":
            if is_newly_lost:
                self._tell(alert, NOTICE, UNLISTED)
        elif is_newly_lost or now_s >= self._remind_s[alert.id]:
            self._remind_s[alert.id] = now_s + self._repeat_s
            tell = self._notifier.announce if is_newly_lost else self._notifier.send
            tell(self.describe(alert, STILL_OPEN))

    def _open_on(self, device: str) -> list[OpenAlert]:
        return [alert for alert in self._open.values() if alert.device == device]

    def _keep(self, alert: OpenAlert) -> None:
        self._open[alert.id] = alert
        self._store.keep("open", alert.id, astuple(alert))

    def _drop(self, alert_id: str) -> None:
        for by_id in (self._open, self._remind_s, self._missing_s):
            by_id.pop(alert_id, None)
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
        by: str = "",
    ) -> None:
        # It repeats the message, because it replaces the alert on a phone not yet reached.
        language = self._notifier.language
        body = ABOUT.say(
            language, outcome=outcome.filled(by=by), message=alert.message, id=alert.id
        )
        title = self._title(heading, alert)
        self._notifier.announce(Notice(f"alert/{alert.id}", title, body, severity))

    def _title(self, heading: Message, alert: OpenAlert) -> str:
        return f"{heading.say(self._notifier.language)}: {alert.device}"
