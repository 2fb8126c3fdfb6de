"""What staff ask at the board, passed to the right device. Only its own word confirms a thing."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from pibayes.alerts.lines import too_late
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, clearable_field, text_field
from pibayes.base.messages import Message, listed
from pibayes.service.config.sensor import MAX_STANDBY_MINUTES
from pibayes.service.control import SlowCommand, refusal_fields
from pibayes.service.loop import Loop
from pibayes.watch.open_alert import OpenAlert
from pibayes.watch.record.values import seconds
from pibayes.watch.watcher import Watcher

CONFIRM_WITHIN_S = 5.0
LOOK_EVERY_S = 0.05
MAX_WAITING = 8
"""Fewer than the page has threads, so that some are left to show the next alert."""
VERDICTS = ("right", "wrong", "note", "missed")

NOT_CONFIRMED = Message("{device} has not confirmed it. Try again, or do it on the device.")
ONLY_HERE = Message(
    "{device} cannot be reached, so it has not confirmed this and may still be sounding. "
    "Reminders to phones have stopped."
)
NO_SUCH_ALERT = Message("there is no alert with the id {id!r}")

Answer = dict[str, Any]


class BoardRequests:
    def __init__(self, watcher: Watcher, loop: Loop) -> None:
        self._watcher, self._loop = watcher, loop
        self._alerts, self._answers = watcher.alerts, watcher.answers
        self._heard = watcher.last_heard
        self._waiting = 0

    def commands(self) -> Mapping[str, SlowCommand]:
        return {
            "ack": self._acknowledge,
            "arrived": self._arrive,
            "mark": self._mark,
            "standby": self._set_standby,
        }

    def _arrive(self, request: Request) -> Answer | Future[Answer]:
        return self._acknowledge(request, has_arrived=True)

    def _acknowledge(self, request: Request, has_arrived: bool = False) -> Answer | Future[Answer]:
        alert_id, by = text_field(request, "id"), text_field(request, "by")
        alert = self._alerts.find(alert_id)
        if alert is None:
            raise self._too_late(alert_id)
        if self._answers.is_beyond_its_device(alert):
            self._answer_here(alert, by, has_arrived)
            if alert.is_alarm or alert.is_closed_on_device:
                return {}
            words = PibayesError(ONLY_HERE, device=alert.device)
            return {} if alert.is_lost else {"not_confirmed": refusal_fields(words)}

        def closed() -> Answer | None:
            if (closing := self._heard.closing(alert_id)) is None:
                return None
            if (closing.get("cause"), closing.get("by")) != ("acknowledged", by):
                return refusal_fields(self._too_late(alert_id))
            self._answer_here(alert, by, has_arrived)
            return {}

        return self._ask(alert.device, "ack", {"id": alert_id, "by": by}, closed)

    def _answer_here(self, alert: OpenAlert, by: str, has_arrived: bool) -> None:
        if has_arrived:
            self._watcher.journal.arrived(alert.id, by)
        # In the name of one who is going, a plain answer would pass for that same tap.
        is_final = has_arrived or by in alert.goers
        (self._answers.arrived if is_final else self._answers.answered)(alert.id, by)
        closing = {"id": alert.id, "device": alert.device, "cause": "acknowledged", "by": by}
        self._heard.note_closing(closing)
        self._watcher.tick()  # On disk before the screen is told.

    def _too_late(self, alert_id: str) -> PibayesError:
        closing = self._heard.closing(alert_id) or self._recorded(alert_id).get("closing") or {}
        return too_late(closing)

    def _recorded(self, alert_id: str) -> Answer:
        return self._watcher.journal.find(alert_id) or {}

    def _mark(self, request: Request) -> Future[Answer]:
        verdict = text_field(request, "verdict")
        if verdict not in VERDICTS:
            raise PibayesError("the verdict must be one of: {verdicts}", verdicts=listed(VERDICTS))
        note, by = clearable_field(request, "note"), text_field(request, "by", "") or None
        fields = {"verdict": verdict, "note": note, "by": by}
        if verdict == "missed":
            device = self._device_of_sensor(request)
            about = {key: request.get(key) for key in ("sensor", "model", "minutes_ago")}
        else:
            about = {"id": text_field(request, "id")}
            device = self._device_of_alert(text_field(request, "id"), request)
        if verdict == "note" and not note:
            raise PibayesError("write the note first")
        before = self._heard.of(device, "open").entries("outcomes")

        name_key, time_key = ("note_by", "note_time") if verdict == "note" else ("by", "time")
        earlier = [(outcome.get("id"), outcome.get(time_key)) for outcome in before]

        def is_this(outcome: Answer) -> bool:
            return (
                outcome.get("id") == about.get("id", outcome.get("id"))
                and verdict in ("note", outcome.get("verdict"))
                and outcome.get(name_key) == by
                and (outcome.get("id"), outcome.get(time_key)) not in earlier
            )

        def stored() -> Answer | None:
            outcomes = self._heard.of(device, "open").entries("outcomes")
            if (outcome := next(filter(is_this, outcomes), None)) is None:
                return None
            if note is not None:
                self._watcher.journal.noted(str(outcome.get("id")), note, by or "")
            self._watcher.journal.save()
            return fields | {"id": outcome.get("id"), "marked": outcome.get(time_key)}

        return self._ask(device, "feedback", fields | about, stored)

    def _set_standby(self, request: Request) -> Future[Answer]:
        wish = _read_standby(request)
        sensor, device = text_field(request, "sensor"), self._device_of_sensor(request)
        if sensor not in self._sensors_of(device):
            names = listed(self._sensors_of(device))
            raise PibayesError(
                "there is no sensor {name!r}. Use one of: {names}.", name=sensor, names=names
            )
        heard_s = self._heard.of(device, "health").live_s
        until_before = self._sensors_of(device)[sensor].get("standby_until")
        wanted_s = self._loop.clock.now().timestamp() + 60 * wish.get("minutes", 0)

        def shown() -> Answer | None:
            report = self._sensors_of(device).get(sensor)
            if self._heard.of(device, "health").live_s <= heard_s or report is None:
                return None
            until, is_away = report.get("standby_until"), bool(report.get("away"))
            if "away" in wish:
                is_done = is_away == wish["away"]
            elif wish["minutes"]:  # Its schedule may already rest it for longer.
                is_done = bool(until) and (
                    until != until_before or (seconds(until) or 0) > wanted_s
                )
            else:
                is_done = not until and not is_away
            answer = {key: {sensor: report.get(key)} for key in ("standby_until", "away_since")}
            return answer if is_done else None

        fields = {"sensor": sensor, "by": text_field(request, "by", ""), **wish}
        return self._ask(device, "standby", fields, shown)

    def _sensors_of(self, device: str) -> dict[str, Answer]:
        sensors = self._heard.of(device, "health").fields.get("sensors", {})
        return {name: report for name, report in sensors.items() if isinstance(report, dict)}

    def _device_of_alert(self, alert_id: str, request: Request) -> str:
        alert = self._alerts.find(alert_id)
        known = self._heard.closing(alert_id) or self._recorded(alert_id)
        device = alert.device if alert else known.get("device", text_field(request, "device", ""))
        if device not in self._watcher.liveness.devices:
            raise PibayesError(NO_SUCH_ALERT, id=alert_id)
        return str(device)

    def _device_of_sensor(self, request: Request) -> str:
        """`device` may be left out where only one can be meant."""
        device, sensor = text_field(request, "device", ""), text_field(request, "sensor", "")
        known = sorted(self._watcher.liveness.devices)
        meant = [name for name in known if device in ("", name)]
        meant = [name for name in meant if sensor in self._sensors_of(name)] or meant
        if len(meant) != 1:
            raise PibayesError("name the device, one of: {names}.", names=listed(known))
        return meant[0]

    def _ask(
        self,
        device: str,
        topic_name: str,
        fields: Mapping[str, object],
        confirmation: Callable[[], Answer | None],
    ) -> Future[Answer]:
        if self._waiting >= MAX_WAITING:
            raise PibayesError("too many requests are waiting for devices. Try again in a moment.")
        answer: Future[Answer] = Future()
        refusals: list[Message] = []
        last_s = self._loop.clock.monotonic_s() + CONFIRM_WITHIN_S

        def look() -> None:
            if refusals:
                result: Answer | None = refusal_fields(PibayesError(refusals[0]))
            elif (result := confirmation()) is None and self._loop.clock.monotonic_s() >= last_s:
                result = refusal_fields(PibayesError(NOT_CONFIRMED, device=device))
            if result is None:
                self._loop.call_later(LOOK_EVERY_S, look)
            else:
                self._waiting -= 1
                answer.set_result(result)

        self._watcher.to_devices.send(device, topic_name, fields, refusals.append)
        self._waiting += 1
        look()
        return answer


def _read_standby(request: Request) -> Answer:
    """A device refuses in silence, so mistakes are named here."""
    if request.keys() - {"command", "device", "sensor", "minutes", "away", "by"}:
        raise PibayesError("a standby request has only the keys sensor, minutes, away and by")
    minutes, away = request.get("minutes"), request.get("away")
    if not isinstance(away, bool | None):
        raise PibayesError("{key} must be true or false", key="away")
    if away is not None and minutes is None:
        return {"away": away}
    if away:
        raise PibayesError("away has no end, so leave out minutes")
    if (
        minutes is None
        or type(minutes) not in (int, float)
        or not 0 <= minutes <= MAX_STANDBY_MINUTES
    ):
        raise PibayesError(
            "{key} must be a number from {low} to {high}",
            key="minutes",
            low=0,
            high=MAX_STANDBY_MINUTES,
        )
    return {"minutes": minutes}
