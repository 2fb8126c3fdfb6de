"""Long work, each in a thread of its own, which the page watches and may cancel."""

import secrets
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes_trainer.app.wording import describe_problem
from pibayes_trainer.base import progress

Answer = dict[str, Any]
MAX_RUNNING = 6


class _Cancelled(BaseException):
    """Not an Exception, so that no job takes it for a failure of one step."""


class Task:
    def __init__(self, work: Callable[[], Answer]) -> None:
        self._work = work
        self._steps: list[Answer] = []
        self._ending: Answer | None = None
        self._is_cancelled = False

    def run(self) -> None:
        try:
            with progress.watched_by(self._watch):
                self._ending = {"state": "done", "answer": self._work()}
        except BaseException as error:  # A panic in polars is no Exception either.
            if not self._is_cancelled:
                self._ending = {"state": "failed", "problem": describe_problem(error)}

    def cancel(self) -> None:
        """The work stops at its next step, and nothing that it made is shown."""
        self._is_cancelled = True

    def status(self) -> Answer:
        if self._is_cancelled:
            return {"state": "cancelled"}
        return self._ending or {"state": "running", "steps": self._steps[:1]}

    def _watch(self, items: Iterable[Any], name: str, total: int | None) -> Iterator[Any]:
        step = {"name": name, "done": 0, "total": total}
        depth = len(self._steps)
        self._steps.append(step)
        try:
            for step["done"], item in enumerate(items):
                if self._is_cancelled:
                    raise _Cancelled
                yield item
        finally:
            del self._steps[depth:]


class Tasks:
    def __init__(self) -> None:
        self._by_id: dict[str, Task] = {}

    def start(self, work: Callable[[], Answer]) -> Answer:
        states = [task.status()["state"] for task in list(self._by_id.values())]
        if states.count("running") >= MAX_RUNNING:
            raise PibayesError("Too much is running at once. Wait for it, or cancel some of it.")
        task_id, task = secrets.token_hex(8), Task(work)
        self._by_id[task_id] = task
        threading.Thread(target=task.run, daemon=True).start()
        return {"task": task_id}

    def find(self, task_id: str) -> Task:
        if not (task := self._by_id.get(task_id)):
            raise PibayesError("That work is no longer here. Start it again.")
        return task
