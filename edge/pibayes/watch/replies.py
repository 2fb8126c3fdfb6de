"""What a tap on a phone's button does, and what the person who tapped is told."""

from collections.abc import Callable, Sequence
from functools import partial

from pibayes.alerts.lines import printable
from pibayes.base.messages import Message, sentences
from pibayes.service.loop import Loop
from pibayes.watch.answers import Answers
from pibayes.watch.buttons import Buttons
from pibayes.watch.liveness import BROKER_GRACE_S, Liveness
from pibayes.watch.notice import NOTICE, Notice, Notifier
from pibayes.watch.open_alert import OpenAlert
from pibayes.watch.open_alerts import OpenAlerts
from pibayes.watch.outbox import Outbox
from pibayes.watch.reply_topic import NO_BUTTONS
from pibayes.watch.to_devices import ToDevices

CONFIRM_WITHIN_S = 10.0
STALE_AFTER_S = 300.0
"""Whoever set out longer ago than this should have arrived."""
TELL_DEAF_AFTER_S = 60.0

NOT_TAKEN = Message("NOT ACKNOWLEDGED")
STILL_GO = Message("Your answer did not count, and the alert is still open. Please still go.")
UNCONFIRMED = Message("The device has not confirmed it.")
TOO_OLD = Message("It reached the watcher more than five minutes late.")
ALREADY_GOING = Message("{by} is already going.")
HAS_BUTTONS = Message("Notices to {name} have buttons again.")


class Replies:
    """A tap that counts needs no word from here: all who were told hear who answered."""

    def __init__(
        self,
        outboxes: Sequence[Outbox],
        buttons: Buttons,
        alerts: OpenAlerts,
        answers: Answers,
        liveness: Liveness,
        to_devices: ToDevices,
        notifier: Notifier,
        loop: Loop,
        save_and_send: Callable[[], None],
    ) -> None:
        self._topics = {box: topic for box in outboxes if (topic := box.destination.reply_topic)}
        self._buttons = buttons
        self._alerts = alerts
        self._answers = answers
        self._to_devices = to_devices
        self._notifier = notifier
        self._loop = loop
        self._liveness = liveness
        self._save_and_send = save_and_send
        self._unconfirmed: dict[tuple[str, str], list[Outbox]] = {}
        """By alert and action, who has tapped. Only the first is sent to the device."""
        self._deaf_s: dict[Outbox, float] = {}
        self._told_deaf: set[Outbox] = set()

    def start(self) -> None:
        for outbox, topic in self._topics.items():
            topic.start(partial(self._sift, outbox))

    def hear(self, outbox: Outbox, token: str, age_s: float, waited_s: float = 0.0) -> None:
        if not self._liveness.has_broker and waited_s < BROKER_GRACE_S:
            # After a restart, ntfy may well answer before the broker does.
            self._loop.call_later(1.0, partial(self.hear, outbox, token, age_s, waited_s + 1.0))
            return
        button = self._buttons.use(token, outbox.destination)
        if button is None or (alert := self._alerts.find(button.alert_id)) is None:
            return
        if button.action == "going" and alert.going_by:
            self._tell(outbox, alert, NOTICE, ALREADY_GOING.filled(by=alert.going_by))
        elif button.action == "going" and age_s > STALE_AFTER_S:
            self._tell(outbox, alert, NOT_TAKEN, sentences([STILL_GO, TOO_OLD]))
        elif tappers := self._unconfirmed.get((alert.id, button.action)):
            tappers.append(outbox)
        else:
            self._answer(outbox, alert, button.action)
        self._save_and_send()

    def check(self) -> None:
        self._buttons.keep_only(self._alerts.find)
        for key in list(self._unconfirmed):
            if self._still_waiting(key) is None:
                del self._unconfirmed[key]
        now_s = self._loop.clock.monotonic_s()
        for outbox, topic in self._topics.items():
            self._check_listening(outbox, topic.failure, now_s)

    def _sift(self, outbox: Outbox, text: str, age_s: float) -> None:
        """On the listener's thread, so that a flood never reaches the loop."""
        if self._buttons.is_live(text):
            self._loop.post(partial(self.hear, outbox, text, age_s))

    def _answer(self, outbox: Outbox, alert: OpenAlert, action: str) -> None:
        by, is_beyond = outbox.destination.person, self._answers.is_beyond_its_device(alert)
        (self._answers.going if action == "going" else self._answers.arrived)(alert.id, by)
        if is_beyond:
            return
        # Otherwise, after a crash, the closing would be taken for someone who had arrived.
        self._save_and_send()
        tappers = self._unconfirmed[key := (alert.id, action)] = [outbox]
        self._loop.call_later(CONFIRM_WITHIN_S, partial(self._fail, key, tappers, UNCONFIRMED))
        refused = partial(self._refused, key, tappers)
        self._to_devices.send(alert.device, "ack", {"id": alert.id, "by": by}, refused)

    def _still_waiting(self, key: tuple[str, str]) -> OpenAlert | None:
        alert_id, action = key
        alert = self._alerts.find(alert_id)
        return None if alert and action == "going" and alert.going_by else alert

    def _refused(self, key: tuple[str, str], tappers: list[Outbox], cause: Message) -> None:
        alert_id, action = key
        (self._answers.not_going if action == "going" else self._answers.not_arrived)(alert_id)
        self._fail(key, tappers, cause)

    def _fail(self, key: tuple[str, str], tappers: list[Outbox], cause: Message) -> None:
        if self._unconfirmed.get(key) is tappers and (alert := self._still_waiting(key)):
            del self._unconfirmed[key]
            self._notifier.log(cause)
            for outbox in tappers:
                self._tell(outbox, alert, NOT_TAKEN, sentences([STILL_GO, cause]))
            self._save_and_send()

    def _tell(self, outbox: Outbox, alert: OpenAlert, heading: Message, outcome: Message) -> None:
        """Under a subject of its own, so that it takes the place of no reminder."""
        notice = alert.news(language := self._notifier.language, heading, outcome, "high")
        buttons = ("arrived",) if alert.going_by else alert.describe(language).buttons
        subject, body = f"reply/{alert.id}", printable(notice.body)
        outbox.put(notice._replace(subject=subject, body=body, alert_id=alert.id, buttons=buttons))

    def _check_listening(self, outbox: Outbox, failure: Message | None, now_s: float) -> None:
        name, language = outbox.destination.name, self._notifier.language
        if failure is None:
            if self._deaf_s.pop(outbox, None) is not None:
                self._notifier.log(HAS_BUTTONS, name=name)
            return
        words = NO_BUTTONS.filled(name=name, cure=failure)
        if outbox not in self._deaf_s:
            self._notifier.log(words)
        deaf_s = now_s - self._deaf_s.setdefault(outbox, now_s)
        # Once a run, and not of a server that is simply down, which has its own alarm.
        if deaf_s >= TELL_DEAF_AFTER_S and outbox not in self._told_deaf and not outbox.failure:
            self._told_deaf.add(outbox)
            outbox.put(Notice("buttons", NOTICE.say(language), words.say(language)))
