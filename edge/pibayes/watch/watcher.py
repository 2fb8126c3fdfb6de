"""Joins the watcher's parts, and hands each message from the devices to the right one."""

from collections.abc import Sequence
from typing import Any

from pibayes.alerts.lines import NOT_OPEN
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, read_request, text_field
from pibayes.base.messages import Message
from pibayes.base.names import NAME
from pibayes.service.loop import Loop
from pibayes.watch import payloads
from pibayes.watch.alarms import Alarms
from pibayes.watch.answers import Answers
from pibayes.watch.buttons import Buttons
from pibayes.watch.config import WatchConfig
from pibayes.watch.device import Device
from pibayes.watch.escalation import Tier, first_tiers
from pibayes.watch.from_devices import FromDevices
from pibayes.watch.last_heard import LastHeard
from pibayes.watch.liveness import Liveness
from pibayes.watch.notice import NOTICE, Notice, Notifier
from pibayes.watch.open_alerts import OpenAlerts
from pibayes.watch.outbox import FAILING, SENDING, open_outboxes
from pibayes.watch.phones import Destination
from pibayes.watch.record.forget import forget_wearer
from pibayes.watch.record.journal import Journal
from pibayes.watch.reminders import Reminders
from pibayes.watch.replies import Replies
from pibayes.watch.silences import Silences
from pibayes.watch.store import WatchStore
from pibayes.watch.to_devices import ToDevices
from pibayes.watch.urgent_alarms import UrgentAlarms

TOPIC_NAMES = ("alert", "closed", "open", "status", "health", "ack", "update", "queue")
REPORT_DROPPED_EVERY_S = 60.0
MAX_UNSENT_S = 60.0

DROPPED = Message(
    "Dropped unreadable or oversized messages: {count} so far, the latest on {topic}."
)
UNWRITABLE = Message(
    "The watcher cannot write to {folder} ({cause}), so a restart would forget dead devices and "
    'unsent notices. Check the disk, or set "state_dir".'
)
WRITABLE = Message("The watcher can write to {folder} again.")
DAMAGED = Message(
    "The watcher's memory was damaged, and is kept as {kept}. It may have forgotten a dead device "
    "or an open alert. Check each device."
)
UNRECORDED = Message("The month's record cannot be written ({cause}). Check the disk.")
RECORDED = Message("The month's record is being written again.")
RECORD_DAMAGED = Message("The month's record was damaged, and is kept as {kept}. A new one begins.")
TAKEN = Message("Another watcher is using {folder}, so this one keeps nothing on disk.")
RETIRED = Message("{device} is retired, and no longer watched.")


class Watcher:
    """Whatever a message or a tick changes is on disk before any phone hears of it."""

    def __init__(
        self,
        config: WatchConfig,
        loop: Loop,
        store: WatchStore,
        destinations: Sequence[Destination],
        tiers: Sequence[Tier] = (),
    ) -> None:
        self._clock = clock = loop.clock
        self.journal = Journal(store.folder, clock, is_taken=store.is_taken)
        tier_of = first_tiers(destinations, tiers)
        buttons = Buttons(store, config.language, config.board_url)
        self.outboxes = open_outboxes(
            list(tier_of), Notifier(config.language, []), loop, store, config.night, buttons
        )
        self.notifier = notifier = Notifier(
            config.language, [(tier_of[outbox.destination], outbox.put) for outbox in self.outboxes]
        )
        self.to_devices = ToDevices(loop, config.mqtt.protocol)
        self.alerts = alerts = OpenAlerts(clock, store)
        self._silences = silences = Silences(store)
        self._urgent_alarms = UrgentAlarms(alerts, silences, notifier, clock, self.journal)
        self._alarms = Alarms(notifier, clock, store, self._urgent_alarms)
        self.liveness = liveness = Liveness(config, notifier, clock, store, self._alarms)
        self.answers = answers = Answers(
            alerts, silences, liveness, self.to_devices, notifier, self.journal
        )
        self._from_devices = FromDevices(alerts, answers, silences, notifier, clock, config.night)
        self._reminders = Reminders(
            config, tiers, alerts, answers, silences, liveness, notifier, clock, self.journal
        )
        self.last_heard = LastHeard(clock)
        self.replies = Replies(
            self.outboxes,
            buttons,
            alerts,
            answers,
            liveness,
            self.to_devices,
            notifier,
            loop,
            self._save_and_send,
        )
        self.dropped = 0
        self._store = store
        self._only_device = config.device
        self._expected = config.devices
        self._retired = set(store.read("retired")).difference(config.devices)
        self._unreported_topic: str | None = None
        self._next_report_s = self._unwritable_s = self._unrecorded_s = clock.monotonic_s()
        if store.is_taken:
            notifier.log(TAKEN, folder=store.folder)
        for alert in self.alerts.waiting():
            if not alert.is_alarm:  # It sounds again if its cause is still there.
                notifier.show(alert.describe(config.language))

    def receive(self, topic: str, payload: bytes, is_retained: bool = False) -> None:
        try:
            _, device, name = topic.split("/")
            if len(payload) > payloads.MAX_PAYLOAD_BYTES or not NAME.fullmatch(device):
                raise ValueError("too large, or from no device")
            self._dispatch(device, name, payload, is_retained)
            self.liveness.remember(device)
            if device in self.liveness.devices:
                self.last_heard.hear(device, name, payload, is_retained)
                self.journal.hear(device, name, payload, is_retained)
        except ValueError:
            self.dropped += 1
            self._unreported_topic = topic[:100]
        self._save_and_send()

    def tick(self) -> None:
        """Call about once a second."""
        now_s = self._clock.monotonic_s()
        self.liveness.check()
        self._reminders.check()
        self.replies.check()
        self._check_phones(now_s)
        self.journal.tick(is_listening=self.liveness.has_broker)
        self._save_and_send()
        self._check_store(now_s)
        self._check_journal(now_s)
        if self._unreported_topic and now_s >= self._next_report_s:
            self.notifier.log(DROPPED, count=self.dropped, topic=self._unreported_topic)
            self._unreported_topic = None
            self._next_report_s = now_s + REPORT_DROPPED_EVERY_S

    def sounding_alarms(self) -> list[Message]:
        return self._alarms.sounding()

    def list_open(self, _: Request) -> dict[str, Any]:
        fields: dict[str, Any] = {"probability": None, "reasons": []}
        return {
            "alerts": [
                fields
                | {
                    "id": alert.id,
                    "severity": alert.severity,
                    "message": alert.message,
                    "state": alert.state,
                }
                for alert in self.alerts.waiting()
            ]
        }

    def acknowledge(self, request: Request) -> dict[str, Any]:
        alert_id, by = text_field(request, "id"), text_field(request, "by")
        alert = self.alerts.find(alert_id)
        if alert is None:
            raise PibayesError(NOT_OPEN, id=alert_id)
        if not self.answers.is_beyond_its_device(alert):
            raise PibayesError(
                "{alert_id} is still sounding on {device}. Acknowledge it there.",
                alert_id=alert_id,
                device=alert.device,
            )
        self.answers.arrived(alert_id, by)
        self._save_and_send()
        return {}

    def retire(self, request: Request) -> dict[str, Any]:
        name = text_field(request, "device")
        if name not in self.liveness.devices:
            return {"was_known": False}
        if self.liveness.devices[name].is_heard:
            raise PibayesError("{name} is still running. Stop or rename it first.", name=name)
        if name in self._expected:
            raise PibayesError(
                '{name} is listed in "devices". Take it out, and restart the watcher first.',
                name=name,
            )
        self._retire(name)
        self._save_and_send()
        return {"was_known": True}

    def forget_wearer(self, request: Request) -> dict[str, Any]:
        self.journal.close()  # Nothing of theirs may still be waiting to be written.
        if self.journal.file.failure:
            raise PibayesError(UNRECORDED, cause=self.journal.file.failure)
        wearer = text_field(request, "wearer")
        return forget_wearer(self._store, wearer, self.alerts.put_away)

    def _dispatch(self, name: str, topic_name: str, payload: bytes, is_retained: bool) -> None:
        language = self.notifier.language
        if is_retained and (name in self._retired or topic_name == "ack"):
            return
        if not payload and topic_name in ("open", "status", "health"):
            if name in self.liveness.devices and name not in (self._only_device, *self._expected):
                self._retire(name)
        elif topic_name == "ack":
            request = read_request(payload)
            self.answers.answered(text_field(request, "id"), text_field(request, "by", ""))
        elif topic_name == "closed":
            self._from_devices.closed(payloads.read_closing(payload))
        elif topic_name == "update":
            self._from_devices.updated(*payloads.read_update(payload))
        elif topic_name == "alert":
            alert = payloads.read_alert(payload, language)
            self._find(name)
            self._from_devices.raised(name, alert)
        elif topic_name == "open":
            listing, device = payloads.read_listing(payload, language), self._find(name)
            if not is_retained:
                device.hear_run(listing.run)
            self._from_devices.listed(name, listing, is_retained)
        elif topic_name == "health":
            health, device = payloads.read_health(payload), self._find(name)
            if not is_retained:  # The broker keeps a dead device's last words.
                self._silences.hear_health(name, health)
                device.hear_health(health)
        elif topic_name == "status" and payload in (b"online", b"offline"):
            self._find(name).hear_status(is_online=payload == b"online", is_retained=is_retained)
        elif topic_name == "queue":
            payloads.check_queue(payload)
        else:
            raise ValueError("not one of a device's messages")

    def _find(self, name: str) -> Device:
        """A retired name that speaks again is back in use."""
        self._retired.discard(name)
        self._store.forget("retired", name)
        return self.liveness.device(name)

    def _retire(self, name: str) -> None:
        self._retired.add(name)
        self._store.keep("retired", name, True)
        language = self.notifier.language
        notice = Notice(f"device/{name}", NOTICE.say(language), RETIRED.say(language, device=name))
        self.notifier.announce(notice, last_tier=self._urgent_alarms.tiers_told_about(name))
        self.liveness.retire(name)
        self.last_heard.forget(name)
        self.journal.retire(name)
        self._from_devices.retire(name)

    def _check_phones(self, now_s: float) -> None:
        """So that the other phones hear of one that is not being reached."""
        for outbox in self.outboxes:
            if outbox.changed_s is None:
                continue
            subject, name = f"phone/{outbox.destination.key}", outbox.destination.name
            if outbox.failure is None:
                self._alarms.end(subject, now_s - outbox.changed_s, SENDING, name=name)
            elif now_s - outbox.changed_s >= MAX_UNSENT_S:
                self._alarms.sound(subject, FAILING, "high", name=name, cure=outbox.failure)

    def _check_store(self, now_s: float) -> None:
        store = self._store
        if store.damaged_file:
            self._notify("damaged memory", DAMAGED, "high", kept=store.damaged_file)
            store.damaged_file = None
        if not store.failure:
            self._alarms.end("memory", now_s - self._unwritable_s, WRITABLE, folder=store.folder)
        elif not store.is_taken:
            self._unwritable_s = now_s
            self._alarms.sound(
                "memory", UNWRITABLE, "high", folder=store.folder, cause=store.failure
            )

    def _check_journal(self, now_s: float) -> None:
        file = self.journal.file
        if file.damaged_file:
            self._notify("damaged record", RECORD_DAMAGED, "high", kept=file.damaged_file)
            file.damaged_file = None
        if not file.failure:
            self._alarms.end("record", now_s - self._unrecorded_s, RECORDED)
        elif not self._store.failure:  # One alarm is enough for one disk.
            self._unrecorded_s = now_s
            self._alarms.sound("record", UNRECORDED, "high", cause=file.failure)

    def _notify(
        self, subject: str, message: Message, severity: str = "routine", /, **values: object
    ) -> None:
        language = self.notifier.language
        body = message.say(language, **values)
        self.notifier.announce(Notice(subject, NOTICE.say(language), body, severity))

    def _save_and_send(self) -> None:
        self._store.save()
        for outbox in self.outboxes:
            outbox.send_next()
        self.journal.save()  # Last, since no phone should wait for the record.
