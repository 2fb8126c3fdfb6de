"""One alert, or one of the watcher's own alarms, that waits for a person; and its notices."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pibayes.alerts.lines import SEVERITY_WORDS, STATE_WORDS
from pibayes.base.messages import Language, Message, sentences
from pibayes.watch.notice import AtNight, Notice, Notifier
from pibayes.watch.payloads import HeardSensor

ALARM = Message("ALARM")
ABOUT = Message("{outcome} {message} (id {id})")
LOST = Message(
    "The device has lost its record of this alert, and nobody is known to have responded. "
    "Go and check, then acknowledge it by its id."
)
OVERDUE = Message("{by} set out, but nobody is known to have arrived.")


@dataclass(frozen=True, slots=True)
class About:
    """What an alarm is about. With no device, the whole site."""

    device: str = ""
    failed_sensors: Mapping[str, HeardSensor] = field(default_factory=dict)


@dataclass(slots=True)
class OpenAlert:
    """Stored as a list, so a new stored field goes last. Times are those of `WatchTime`."""

    device: str
    id: str
    severity: str
    message: str
    is_lost: bool = False
    answered_by: str | None = None
    """From an `ack` that its device has not confirmed."""
    state: str | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    began_s: float | None = None
    tiers_told: int = 0
    """Beyond those who are told at once."""
    has_rung: bool = True
    """False for a routine alert that came at night, until the morning."""
    goers: dict[str, bool] = field(default_factory=dict)
    """All who tapped "I'm going", and whether that has counted yet."""
    going_by: str | None = None
    going_s: float = 0.0
    overdue_by: str | None = None
    arrived_by: str | None = None
    is_closed_on_device: bool = False
    alarm_subject: str | None = None
    failed_sensors: list[str] = field(default_factory=list)
    is_settled: bool = False
    """An alarm that was answered. It is kept so that the same tiers hear of the recovery."""
    reminded_s: float = 0.0

    rung_s: float = field(default=0.0, init=False)
    """When it last rang. This and the rest are not stored, and go by the monotonic clock."""
    missing_s: float | None = field(default=None, init=False)
    """Since when its device's list has lacked it."""
    is_lulled: bool = field(default=False, init=False)
    """An alarm whose cause is absent just now."""

    @property
    def to_keep(self) -> list[Any]:
        return [getattr(self, each.name) for each in dataclasses.fields(self) if each.init]

    @property
    def is_waiting(self) -> bool:
        return not self.is_settled and (self.severity == "urgent" or not self.is_lost)

    @property
    def is_alarm(self) -> bool:
        return self.alarm_subject is not None

    @property
    def silent_sensor(self) -> str | None:
        """The sensor, if this is a device's own alert that its readings have stopped."""
        features, sensor = self.fields.get("features"), self.fields.get("sensor")
        is_silence = isinstance(features, dict) and features.get("cause") == "no_readings"
        return sensor if is_silence and isinstance(sensor, str) else None

    def complete_fields(self) -> None:
        given = {
            key: getattr(self, key) for key in ("id", "device", "severity", "message", "state")
        }
        self.fields = {"probability": None, "reasons": []} | self.fields | given

    def describe(self, language: Language, heading: Message | None = None) -> Notice:
        """As it stands, with the buttons that answer it."""
        outcome = sentences(
            [
                OVERDUE.filled(by=self.overdue_by) if self.overdue_by else "",
                STATE_WORDS.get(self.state or "", ""),
                LOST if self.is_lost and not self.goers else "",
            ]
        )
        heading = heading or (ALARM if self.is_alarm else SEVERITY_WORDS[self.severity])
        notice = self.news(language, heading, outcome, self.severity)
        buttons = ("going", "arrived") if self.severity == "urgent" else ("going",)
        return notice._replace(
            buttons=() if self.is_settled else buttons,
            at_night="hold" if self.severity == "routine" else "ring",
        )

    def news(
        self,
        language: Language,
        heading: Message,
        outcome: Message,
        severity: str = "routine",
        at_night: AtNight = "hush",
    ) -> Notice:
        # It repeats the message, because it replaces the alert on a phone not yet reached.
        body = ABOUT.say(language, outcome=outcome, message=self.message, id=self.id).strip()
        title = heading.say(language) + ("" if self.is_alarm else f": {self.device}")
        subject = self.alarm_subject or f"alert/{self.id}"
        if severity == "routine" and not self.has_rung:
            at_night = "hold"
        return Notice(subject, title, body, severity, self.id, at_night=at_night)

    def tell(
        self,
        notifier: Notifier,
        heading: Message,
        outcome: Message,
        severity: str = "routine",
        at_night: AtNight = "hush",
    ) -> None:
        """Give the news to all who were told of it."""
        notice = self.news(notifier.language, heading, outcome, severity, at_night)
        notifier.announce(notice, last_tier=self.tiers_told)


def gist(words: str) -> str:
    """Words that differ only in their figures say the same."""
    return re.sub(r"\d+", "", words)
