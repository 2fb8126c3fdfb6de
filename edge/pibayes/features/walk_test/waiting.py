"""Visits whose questions are answered and whose test has not begun. Each screen may have one.

A page names its visit by a `request_id`, and repeats it with the answers until a test takes it up.
"""

from collections import deque
from functools import partial

from pibayes.base.incoming import Request, text_field
from pibayes.features.walk_test.records import VisitRecords
from pibayes.features.walk_test.visit import Visit, id_from, with_answers
from pibayes.service.parts import Services
from pibayes.service.store.notes import Notes

LEFT_AFTER_S = 15.0
"""A page that is silent for this long has been closed."""
_MAX_DELETED = 100
_NOTE = "waiting_visits"


class WaitingVisits:
    def __init__(self, services: Services, records: VisitRecords) -> None:
        self._loop, self._notes, self._records = services.loop, Notes(services.database), records
        self._entries: dict[str, tuple[str, Visit]] = {}
        self._deleted: deque[str] = deque(maxlen=_MAX_DELETED)
        """Their pages may go on repeating them."""

    def all(self) -> list[tuple[str, Visit]]:
        """Each with its screen, and as stored if it is."""
        entries = self._entries.values()
        return [(screen, self._records.find(visit["id"]) or visit) for screen, visit in entries]

    def visit_for(self, request: Request) -> Visit:
        """With the request's answers. It is a new one, unless the `request_id` is known."""
        visit = self._records.new()
        if request_id := text_field(request, "request_id", ""):
            visit["id"] = id_from(request_id)
        visit, stored = with_answers(visit, request), self._records.find(visit["id"])
        if stored is None:
            return visit
        if stored.get("scales") or stored["unable"]:
            return with_answers(stored, request)
        # It was stored in a restart or a silence, and they may have gone back since.
        latest = stored | {key: visit[key] for key in ("code", "measures")}
        return (latest != stored and self._records.save(latest)) or stored

    def put(self, screen: str, visit: Visit) -> None:
        if visit["id"] in self._deleted:
            return
        _, before = self._entries.get(visit["id"], ("", {}))
        visit = visit | {"time": (before or visit)["time"]}
        self._entries[visit["id"]] = (screen, visit)
        if visit != before:
            self._write_note()
        self._loop.call_later(LEFT_AFTER_S, partial(self._expire, visit))

    def end(self, visit_id: str) -> None:
        """They have left, and a serious fall needs following up with or without a test."""
        if visit_id in self._entries and not self._records.find(visit_id):
            self._records.save(self._entries[visit_id][1])
        self.drop(visit_id)

    def drop(self, visit_id: str) -> None:
        if self._entries.pop(visit_id, None):
            self._write_note()

    def delete(self, visit_id: str) -> None:
        self._deleted.append(visit_id)
        self.drop(visit_id)

    def resume(self) -> None:
        """A restart ends them all. A page that is still there goes on with the same visit."""
        self._entries = self._notes.read(_NOTE)
        for visit_id in list(self._entries):
            self.end(visit_id)

    def stop(self) -> None:
        self._entries = {}

    def _expire(self, visit: Visit) -> None:
        if any(visit is latest for _, latest in self._entries.values()):
            self.end(visit["id"])

    def _write_note(self) -> None:
        self._notes.write(_NOTE, self._entries)
