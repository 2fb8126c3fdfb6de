"""Deletes a wearer from both of the watcher's files, down to their free pages and logs."""

import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.translations import pick, recall
from pibayes.watch.notice import Notice
from pibayes.watch.open_alert import OpenAlert
from pibayes.watch.record.file import FILE_NAME, has_journal, open_to_write
from pibayes.watch.record.values import text
from pibayes.watch.store import WatchStore

READERS_LEAVE_WITHIN_S = 2.0


def forget_wearer(
    store: WatchStore, wearer: str, drop_alert: Callable[[str], None]
) -> dict[str, Any]:
    """`drop_alert` is given each alert that names them and that nobody is waiting on."""
    wearer = text(wearer)
    if not wearer:
        raise PibayesError("give the wearer's name, as the board shows it.")
    # Li is not in Lift, but Chinese puts no space around a name.
    name = re.compile(rf"(?<![A-Za-z0-9]){re.escape(wearer)}(?![A-Za-z0-9])")
    alerts = [OpenAlert(*kept) for kept in store.read("open").values()]
    theirs = [
        alert
        for alert in alerts
        if text(alert.fields.get("wearer")) == wearer
        or (
            alert.is_alarm
            and not alert.fields.get("wearer")
            and _names(name, alert.message, alert.fields)
        )
    ]
    if any(alert.is_waiting for alert in theirs):
        raise PibayesError("{wearer} has an open alert. Answer it first.", wearer=wearer)
    try:
        ids, was_known = _erase_journal(store.folder, wearer, name)
    except (sqlite3.Error, OSError) as error:
        raise _unfinished(os_cause(error) if isinstance(error, OSError) else error) from error
    for alert in theirs:
        drop_alert(alert.id)
    for alert_id, early_closing in store.read("past").items():
        if early_closing and wearer in early_closing:
            store.keep("past", alert_id, None)
    for key, kept in store.read("unsent").items():
        notice = Notice(*kept)
        # An alert's goes by its id, since the name in it may be a carer's.
        is_alerts = notice.subject.startswith("alert/")
        if notice.alert_id in ids if is_alerts else name.search(notice.body):
            store.forget("unsent", key)
    store.scrub()
    if store.failure:
        raise _unfinished(store.failure)
    kept_in = sorted(map(str, store.folder.glob("*.db.damaged-*")))
    return {"alerts": len(ids), "was_known": was_known, "kept_in": kept_in}


def _erase_journal(folder: Path, wearer: str, name: re.Pattern[str]) -> tuple[list[str], bool]:
    if not has_journal(folder):
        return [], False
    with closing(open_to_write(folder / FILE_NAME, READERS_LEAVE_WITHIN_S)) as connection:
        with connection:
            query = "SELECT id FROM alerts WHERE wearer = ?"
            ids = [alert_id for (alert_id,) in connection.execute(query, (wearer,))]
            for statement in (
                f"DELETE FROM events WHERE id IN ({query})",
                "UPDATE alerts SET wearer = NULL, fields = NULL WHERE wearer = ?",
                "DELETE FROM spans WHERE wearer = ?",
                "DELETE FROM wearing WHERE wearer = ?",
            ):
                connection.execute(statement, (wearer,))
            if was_known := connection.total_changes > 0:
                _unname_in_alarms(connection, name)
        connection.executescript("PRAGMA temp_store = MEMORY; VACUUM;")
        if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise sqlite3.OperationalError("database is locked")
    return ids, was_known


def _unname_in_alarms(connection: sqlite3.Connection, name: re.Pattern[str]) -> None:
    """An alarm about a whole device may list its wearers."""
    query = "SELECT id, fields FROM alerts WHERE wearer = ''"
    for alert_id, kept in connection.execute(query).fetchall():
        fields = json.loads(kept)
        if _names(name, fields["message"], fields):
            others = pick([fields["message"]], fields).get(fields["message"], {})
            fields["message"] = name.sub("…", fields["message"])
            unnamed = {language: name.sub("…", words) for language, words in others.items()}
            fields["translations"] = {fields["message"]: unnamed}
            statement = "UPDATE alerts SET fields = ? WHERE id = ?"
            connection.execute(statement, (json.dumps(fields), alert_id))


def _names(name: re.Pattern[str], message: str, fields: dict[str, Any]) -> bool:
    """A long list of problems is cut at a different place in each language."""
    return any(map(name.search, recall(message, fields).in_every_language().values()))


def _unfinished(cause: object) -> PibayesError:
    return PibayesError("the deletion is not finished ({cause}). Try again.", cause=cause)
