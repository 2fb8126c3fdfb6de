"""Brings the running sensors into line with the configuration file.

Whatever may take time happens on a thread of its own. The loop is given one sensor at a time.
"""

import gc
import itertools
import logging
import queue
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, text_field
from pibayes.base.messages import Message, listed, sentences
from pibayes.sensors.plan import SensorPlan, plan_sensor
from pibayes.sensors.sensors import Sensors
from pibayes.service.config import Config, load_config
from pibayes.service.control import FAILED, Command, refusal_fields
from pibayes.service.loop import Action
from pibayes.service.parts import Feature, Services
from pibayes.sources import STOP_TIMEOUT_S

MAX_KEPT_OUTCOMES = 20
_POLL_S = 0.02

REFUSED = Message("The reload changed nothing, and the old configuration is still running. {error}")
RELOADED = Message("The configuration was reloaded.")
NEEDS_RESTART = Message("A change to {keys} takes effect only when the service is restarted.")

_Value = TypeVar("_Value")

log = logging.getLogger(__name__)


class Differences(NamedTuple):
    added: list[str]
    changed: list[str]
    removed: list[str]
    need_restart: list[str]
    """Keys outside `[[sensor]]`."""

    def of_sensors(self) -> list[Message]:
        lines = (
            (Message("Sensors added: {names}."), self.added),
            (Message("Sensors changed: {names}."), self.changed),
            (Message("Sensors removed: {names}."), self.removed),
        )
        return [line.filled(names=listed(names)) for line, names in lines if names]


class _Job(NamedTuple):
    ticket: int
    only_compare: bool


class Reloader(Feature):
    """`reload` answers at once with a ticket, so that `ack` never waits behind it."""

    def __init__(
        self,
        services: Services,
        sensors: Sensors,
        check: Callable[[Config, Sequence[SensorPlan]], None],
    ) -> None:
        """`check` refuses sensors that cannot go together."""
        self._config, self._loop, self._health = services.config, services.loop, services.health
        self._sensors, self._check = sensors, check
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._tickets = itertools.count(1)
        self._outcomes: dict[int, dict[str, Any]] = {}
        self._is_stopped = False

    def commands(self) -> Mapping[str, Command]:
        return {"reload": self._begin, "reload_outcome": self._outcome}

    def start(self) -> None:
        threading.Thread(target=self._work, name="reload", daemon=True).start()

    def stop(self) -> None:
        self._is_stopped = True
        self._health.release()
        self._jobs.put(None)

    def request(self) -> None:
        """Safe in a signal handler and on any thread."""
        self._jobs.put(_Job(0, only_compare=False))

    def _begin(self, request: Request) -> dict[str, Any]:
        own = self._config.path.resolve()
        if Path(text_field(request, "path", str(own))).resolve() != own:
            raise PibayesError("The service runs from another file, {path}. Use that.", path=own)
        job = _Job(next(self._tickets), request.get("only_compare") is True)
        self._outcomes[job.ticket] = {"is_done": False}
        self._outcomes.pop(job.ticket - MAX_KEPT_OUTCOMES, None)
        self._jobs.put(job)
        return {"ticket": job.ticket}

    def _outcome(self, request: Request) -> dict[str, Any]:
        if (outcome := self._outcomes.get(request.get("ticket", 0))) is None:
            raise PibayesError("the service no longer knows of that reload. Try again.")
        return outcome

    def _work(self) -> None:
        while job := self._jobs.get():
            outcome: Differences | Exception
            try:
                outcome = self._reload(job.only_compare)
            except Exception as error:
                outcome = error
            self._loop.post(partial(self._finish, job, outcome))
            gc.collect()  # paho closes a stopped client's wake-up sockets only when it is freed.

    def _reload(self, only_compare: bool) -> Differences:
        """All that a wrong file can make fail comes first, so that a refusal changes nothing."""
        sensors, wanted = self._sensors, load_config(self._config.path)
        plans = {sensor.name: plan_sensor(self._config, sensor) for sensor in wanted.sensors}
        self._check(wanted, list(plans.values()))
        running = {plan.config.name: plan for plan in self._on_loop(sensors.plans)}
        found = Differences(
            added=[name for name in plans if name not in running],
            changed=[n for n in plans if n in running and _differ(plans[n], running[n])],
            removed=[name for name in running if name not in plans],
            need_restart=_changed_keys(self._config, wanted),
        )
        if only_compare:
            return found
        coming = [(plans[n], sensors.make_source(plans[n])) for n in found.changed + found.added]
        going = found.changed + found.removed
        # All stop before any starts, since one may be taking another's port.
        stopping = [self._on_loop(partial(sensors.stop_source, name)) for name in going]
        deadline_s = time.monotonic() + STOP_TIMEOUT_S
        while not all(s.is_stopped() for s in stopping) and time.monotonic() < deadline_s:
            time.sleep(_POLL_S)
        self._see_through(
            self._health.hold,
            *(partial(sensors.remove, name) for name in going),
            partial(sensors.keep_only, wanted.sensors),
            *(partial(sensors.add, plan, source, wait_s=0) for plan, source in coming),
        )
        return found

    def _see_through(self, *steps: Action) -> None:
        """A fault in one sensor's step must not leave the others stopped."""
        errors = []
        for step in steps:
            try:
                self._on_loop(step)
            except Exception as error:
                errors.append(error)
        if errors:
            raise ExceptionGroup("a reload was not completed", errors)

    def _finish(self, job: _Job, outcome: Differences | Exception) -> None:
        if isinstance(outcome, Differences):
            answer: dict[str, Any] = {"is_done": True, **outcome._asdict()}
            if not job.only_compare:
                self._report(outcome)
        elif isinstance(outcome, PibayesError):
            refusal = REFUSED.filled(error=outcome)
            answer = refusal_fields(outcome if job.only_compare else PibayesError(refusal))
            if not job.only_compare:
                self._health.set("reload", refusal)
        else:
            answer = refusal_fields(PibayesError(FAILED))
        if job.ticket in self._outcomes:
            self._outcomes[job.ticket] = answer
        self._health.release()
        if not isinstance(outcome, Differences | PibayesError):
            raise outcome

    def _report(self, found: Differences) -> None:
        if found.need_restart:
            self._health.set("restart", NEEDS_RESTART, keys=listed(found.need_restart))
        else:
            self._health.clear("restart")
        self._health.clear("reload")
        log.info("%s", sentences([RELOADED, *found.of_sensors()]).say(self._config.language))

    def _on_loop(self, action: Callable[[], _Value]) -> _Value:
        """Once the service is stopping, this waits for the process to end."""
        result: Future[_Value] = Future()

        def run() -> None:
            try:
                if not self._is_stopped:
                    result.set_result(action())
            except Exception as error:
                result.set_exception(error)

        self._loop.post(run)
        return result.result()


def _differ(one: SensorPlan, other: SensorPlan) -> bool:
    """A slot's name holds its model file's version, so a file that was replaced counts too."""
    return (one.config, one.slots) != (other.config, other.slots)


def _changed_keys(loaded: Config, wanted: Config) -> list[str]:
    names = (field.name for field in fields(Config) if field.name != "sensors")
    return [name for name in names if getattr(loaded, name) != getattr(wanted, name)]
