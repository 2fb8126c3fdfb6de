"""Closed alerts for the board, newest first, a page at a time."""

from pathlib import Path
from typing import Any

from pibayes.watch.record.coverage import DAY_S
from pibayes.watch.record.entry import Entry, when_s
from pibayes.watch.record.file import reading
from pibayes.watch.record.values import iso, text

PAGE_ALERTS = 50
_LONGEST_OPEN_S = 7 * DAY_S


def read_history(state_dir: Path, before: str = "", wearer: str = "") -> dict[str, Any]:
    """`before` is the `next` of the page above."""
    conditions = ["EXISTS (SELECT 1 FROM events WHERE id = alerts.id AND what = 'closed')"]
    conditions += ["json_extract(fields, '$.label') IS NOT 'alarm'"]  # No device could mark one.
    if before:
        conditions += ["(time_s, number) < (SELECT time_s, number FROM alerts WHERE id = :before)"]
    if wearer:
        conditions += ["wearer = :wearer"]
    with reading(state_dir) as connection:
        rows = connection.execute(
            f"SELECT * FROM alerts WHERE fields IS NOT NULL AND {' AND '.join(conditions)} "
            f"ORDER BY time_s DESC, number DESC LIMIT {PAGE_ALERTS + 1}",
            {"before": before, "wearer": text(wearer)},
        ).fetchall()
        alerts = [_shown(Entry.read(connection, row)) for row in rows[:PAGE_ALERTS]]
    return {"alerts": alerts, "next": rows[-2]["id"] if len(rows) > PAGE_ALERTS else None}


def read_closed_falls(state_dir: Path, since_s: float) -> list[dict[str, Any]]:
    query = (
        "SELECT * FROM alerts WHERE time_s > :since_s - :open_s AND EXISTS (SELECT 1 FROM events "
        "WHERE id = alerts.id AND what = 'closed' AND heard_s > :since_s) "
        "AND json_extract(fields, '$.label') = 'fall'"
    )
    with reading(state_dir) as connection:
        rows = connection.execute(query, {"since_s": since_s, "open_s": _LONGEST_OPEN_S})
        return [_shown(Entry.read(connection, row)) for row in rows.fetchall()]


def read_alert(state_dir: Path, alert_id: str) -> dict[str, Any] | None:
    with reading(state_dir) as connection:
        query = "SELECT * FROM alerts WHERE fields IS NOT NULL AND id = ?"
        row = connection.execute(query, (alert_id,)).fetchone()
        return _shown(Entry.read(connection, row)) if row else None


def _shown(entry: Entry) -> dict[str, Any]:
    closing = outcome = None
    if closed := entry.first("closed"):
        by = entry.row["wearer"] if entry.ending == "cancelled" else closed["person"]
        closing = {"time": iso(when_s(closed)), "cause": entry.ending, "by": by}
    if marks := entry.outcomes or entry.all("note"):
        outcome = {"verdict": entry.verdict or "note", "note": entry.note}
        outcome |= {"by": marks[-1]["person"], "time": iso(when_s(marks[-1]))}
    going, arrived = entry.first("going"), entry.first("arrived")
    return entry.fields | {
        "state": entry.state,
        "closing": closing,
        "outcome": outcome,
        "going_by": going["person"] if going else None,
        "arrived_by": arrived["person"] if arrived else None,
    }
