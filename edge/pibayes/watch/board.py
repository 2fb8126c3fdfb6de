"""What the staff page shows of a whole site. Each answer is bounded, as it is made on the loop."""

import logging
import sqlite3
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from pibayes.alerts.alert import SEVERITIES, iso_time
from pibayes.alerts.emergency import emergency_views
from pibayes.alerts.tiles import FELL_SHOWS_FOR, after_falls, lift_tiles, wearer_tiles
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, start_field, text_field
from pibayes.base.messages import Message
from pibayes.base.translations import pick, translate
from pibayes.service.config.kiosk import KioskConfig
from pibayes.service.control import FAILED, SlowCommand
from pibayes.service.loop import Loop
from pibayes.watch.board_requests import BoardRequests
from pibayes.watch.config import WatchConfig
from pibayes.watch.open_alert import OpenAlert
from pibayes.watch.watcher import Watcher

MAX_ALERTS = 250
FRESH_FOR_S = 75.0
"""A living device sends its health every 30 s, so one may go astray."""
SITE_NAME = "pibayes"

NOT_HEARD = Message("Nothing has been heard from {device} lately.")

_NO_FIELDS = dict.fromkeys(("label", "time", "sensor", "wearer", "place", "model", "t"))

log = logging.getLogger(__name__)


class Board:
    def __init__(
        self, config: WatchConfig, page: KioskConfig, watcher: Watcher, loop: Loop
    ) -> None:
        self._language, self._staff = config.language, page.staff
        self._watcher, self._clock = watcher, loop.clock
        self._requests = BoardRequests(watcher, loop)

    def commands(self) -> Mapping[str, SlowCommand]:
        commands: dict[str, SlowCommand] = {
            "page_state": self._state,
            "page_overview": self._overview,
            "history": lambda request: self._watcher.journal.history(
                text_field(request, "before", ""), text_field(request, "wearer", "")
            ),
            "signal": lambda _: {"signal": None},  # It never leaves its device.
            **self._requests.commands(),
        }
        return {name: partial(_without_harm, command) for name, command in commands.items()}

    def _state(self, _: Request) -> dict[str, Any]:
        urgent = [alert for alert in self._open_alerts() if alert["severity"] == "urgent"]
        urgent = [alert for alert in urgent if not alert["going_by"]]
        return {
            "device": SITE_NAME,
            "language": self._language,
            "place": None,
            "visit": None,
            "has_lifts": False,
            "broker": self._broker(),
            **emergency_views(urgent, self._language),
        }

    def _overview(self, request: Request) -> dict[str, Any]:
        alerts, start = self._open_alerts(), start_field(request, "alerts_from")
        as_raised = [a.fields for a in reversed(self._watcher.alerts.waiting()) if not a.is_alarm]
        devices, wearers, lifts = [], [], []
        for name in sorted(self._watcher.liveness.devices):
            device, its_wearers, its_lifts = self._tiles(name, as_raised)
            devices.append(device)
            wearers += its_wearers
            lifts += its_lifts
        with suppress(ValueError, sqlite3.Error):  # A broken record has its own alarm.
            closed = self._watcher.journal.closed_falls(self._clock.now() - FELL_SHOWS_FOR)
            wearers = after_falls(wearers, closed, self._clock.now())
        return {
            "time": iso_time(self._clock.now()),
            "alerts": alerts[start : start + MAX_ALERTS],
            "alert_count": len(alerts),
            "health": self._health(devices),
            "reviews": {"count": 0, "cases": []},
            "queue": None,
            "drift": [],
            "staff": self._staff,
            "broker": self._broker(),
            "devices": devices,
            "wearers": wearers,
            "lifts": lifts,
            "has_record": True,
        }

    def _open_alerts(self) -> list[dict[str, Any]]:
        """As on a device: the most severe first, then the newest. A person before equipment."""
        waiting = self._watcher.alerts.waiting()
        cards = {alert.id: _alert_fields(alert) for alert in reversed(waiting)}
        equipment = {alert.id for alert in waiting if alert.is_alarm or alert.silent_sensor}
        # One silence is one card: the device's, since an answer to that counts for the alarm too.
        for alarm in waiting:
            silences = self._watcher.alerts.silences_behind(alarm)
            if silences and {each.silent_sensor for each in silences} == set(alarm.failed_sensors):
                pressing = cards.pop(alarm.id)
                for each in silences:
                    cards[each.id] |= {
                        k: pressing[k] for k in ("severity", "going_by", "tiers_told")
                    }
        return sorted(
            cards.values(), key=lambda a: (SEVERITIES.index(a["severity"]), a["id"] in equipment)
        )

    def _broker(self) -> str:
        return "connected" if self._watcher.liveness.has_broker else "lost"

    def _tiles(
        self, name: str, alerts: list[dict[str, Any]]
    ) -> tuple[dict[str, Any], list[dict[str, Any]], list[dict[str, Any]]]:
        device, heard = self._watcher.liveness.devices[name], self._watcher.last_heard
        health, queue = heard.of(name, "health"), heard.of(name, "queue")
        is_fresh = self._clock.monotonic_s() - health.live_s < FRESH_FOR_S
        # One twin's good health says nothing of the other's.
        is_heard = is_fresh and device.is_heard and not device.has_twin
        status, problems = health.fields.get("state"), health.fields.get("problems", [])
        translations = pick(problems, health.fields)
        if not is_heard or status not in ("ok", "degraded", "failed"):
            status = "lost" if device.is_gone else "unknown"
            why = NOT_HEARD.filled(device=name)
            problems, translations = [why.say(self._language)], translate([why], self._language)
        its_alerts = [a for a in alerts if a["device"] == name]
        wearers = wearer_tiles(name, health.fields, its_alerts, is_heard)
        lifts = lift_tiles(name, queue.fields, is_heard, health.fields)
        card = {"name": name, "status": status, "problems": problems, "translations": translations}
        return card, wearers, lifts

    def _health(self, devices: list[dict[str, Any]]) -> dict[str, Any]:
        statuses = {device["status"] for device in devices}
        alarms = self._watcher.sounding_alarms()
        if not statuses or not statuses <= {"ok", "degraded"}:
            state = "failed"
        else:
            state = "degraded" if alarms or "degraded" in statuses else "ok"
        problems = [alarm.say(self._language) for alarm in alarms]
        problems += [words for device in devices for words in device["problems"]]
        translations = translate(alarms, self._language) | pick(problems, *devices)
        return {
            "state": state,
            "problems": problems,
            "translations": translations,
            "news": [],
            "sensors": {},
            "models": [],
        }


def _alert_fields(alert: OpenAlert) -> dict[str, Any]:
    return _NO_FIELDS | alert.fields | {"going_by": alert.going_by, "tiers_told": alert.tiers_told}


def _without_harm(
    command: SlowCommand, request: Request
) -> dict[str, Any] | Future[dict[str, Any]]:
    """A fault on the watcher's loop ends the watcher, which no screen is worth."""
    try:
        return command(request)
    except ValueError:
        raise
    except Exception as error:
        log.exception("%s", request.get("command"))
        raise PibayesError(FAILED) from error
