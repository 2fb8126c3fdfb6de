"""Copies what can still be read of a database into another, and says what was lost."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from pibayes.base.messages import Language, Message, sentences
from pibayes.service.store import alert_rows, schema
from pibayes.service.store.alert_rows import AlertRow, mend
from pibayes.service.store.examine import READ_ERRORS, Harm, has_sound_pages, read_image
from pibayes.service.store.rows import IS_SOUND, checksum

_ROWS_TO_TRY_PAST_DAMAGE = 60_000

WHAT_HAPPENED = {
    Harm.DAMAGED: Message(
        "The database was damaged, and is kept as {kept}. What could be read was carried over. "
        "{losses} Check the card."
    ),
    Harm.NEWER: Message(
        "The database seems to be from a later release of pibayes, or is damaged. It is kept "
        "unchanged as {kept}, and what could be read was carried over. {losses}"
    ),
    Harm.EMPTIED: Message(
        "The database was found emptied or deleted, so a new one was begun. Earlier alerts, "
        "visits and faults may be lost. Check that nobody is still waiting for help."
    ),
}
_TITLES = {
    "alerts": Message("alerts"),
    "faults": Message("lift faults"),
    "visits": Message("visits"),
    "reviews": Message("marked cases"),
    "outcomes": Message("alerts' outcomes"),
    "signals": Message("alerts' signals"),
    "drift": Message("drift counts"),
    "notes": Message("notes (such as a standby)"),
}


class Salvage:
    """A row that `into` has already is left as it is."""

    def __init__(self, into: sqlite3.Connection, language: Language = "en") -> None:
        self._spoilt: Counter[str] = Counter()
        """Rows by table. An alert among them was mended, and any other dropped."""
        self._unreached: set[str] = set()
        """Tables that may have had more rows than could be read."""
        self._into = into
        self._language = language

    def rescue(self, path: Path) -> None:
        """From the bytes of a file that no other program writes. May raise OSError."""
        image = read_image(path)
        with closing(sqlite3.connect(":memory:")) as source:
            source.deserialize(image)
            source.execute("PRAGMA writable_schema = ON")  # Reads on past a damaged definition.
            source.execute("PRAGMA cell_size_check = ON")
            self.copy(source, image)

    def copy(self, source: sqlite3.Connection, image: bytearray | None = None) -> bool:
        """True if nothing was spoilt or out of reach. With its `image`, the source is a copy."""
        source.text_factory = lambda content: content.decode("utf-8", "surrogateescape")
        layout = _likeliest_layout(source)
        if image:
            _restore_definitions(source, layout)
        with closing(sqlite3.connect(":memory:")) as found:
            schema.migrate(found, 0, layout.version)
            for table in filter(layout.columns.__contains__, IS_SOUND):
                _insert(found, table, self._sound_rows(source, table, layout.columns[table]))
            has_checksums = "checksums" in layout.columns
            checksums = dict(found.execute("SELECT * FROM checksums")) if has_checksums else {}
            _insert(found, "alerts", self._alerts(source, checksums))
            if image and ("alerts" in self._unreached or not _has_sound_pages(source)):
                _insert(found, "alerts", self._alerts_in_bytes(image, found))
            schema.migrate(found, layout.version)
            for table in IS_SOUND.keys() - {"checksums"} | {"alerts"}:
                _insert(self._into, table, found.execute(f"SELECT * FROM {table}"))
        add_checksums(self._into)  # Anew, since an alert may have been mended.
        return not self._spoilt and not self._unreached

    def losses(self) -> Message:
        losses = []
        for table, title in _TITLES.items():
            count = self._spoilt[table]
            if count and table == "alerts":
                losses.append(Message("Alerts kept in part: {count}.", count=count))
            elif count:
                losses.append(Message("Lost {title}: {count}.", title=title, count=count))
            if table in self._unreached:
                losses.append(Message("Some {title} may be lost.", title=title))
        return sentences(losses) if losses else Message("No record is known to be lost.")

    def _sound_rows(
        self, source: sqlite3.Connection, table: str, names: tuple[str, ...]
    ) -> Iterator[tuple[Any, ...]]:
        for row in self._rows(source, table, names):
            if IS_SOUND[table](*row):
                yield row
            else:
                self._spoilt[table] += 1

    def _alerts(self, source: sqlite3.Connection, checksums: dict[str, int]) -> Iterator[AlertRow]:
        trust_columns = cache(lambda: _has_sound_pages(source))
        for row in map(AlertRow._make, self._rows(source, "alerts", AlertRow._fields)):
            written = checksums.get(row.id)
            if alert_rows.is_sound(row, written):
                yield row
                continue
            self._spoilt["alerts"] += 1
            if mended := mend(row, written, self._language, trust_columns=trust_columns()):
                yield mended

    def _alerts_in_bytes(self, image: bytearray, found: sqlite3.Connection) -> list[AlertRow]:
        known = {cell for row in found.execute("SELECT id, sequence FROM alerts") for cell in row}
        missed = (row for row in alert_rows.find_in_bytes(image) if known.isdisjoint(row[:2]))
        mended = (mend(row, None, self._language, trust_columns=True) for row in missed)
        return list(filter(None, mended))

    def _rows(
        self, source: sqlite3.Connection, table: str, names: tuple[str, ...]
    ) -> Iterator[tuple[Any, ...]]:
        """A scan stops at the first bad page, but a look-up by rowid steps over it."""
        select = f"SELECT rowid, {', '.join(names)} FROM {table} NOT INDEXED"
        seen = set()
        try:
            for rowid, *cells in source.execute(select):
                seen.add(rowid)
                yield tuple(cells)
        except READ_ERRORS:
            self._unreached.add(table)
        # A page can also hide rows without an error.
        for rowid in sorted(_likely_rowids(source, table) - seen):
            self._unreached.add(table)
            with suppress(*READ_ERRORS):
                for _, *cells in source.execute(f"{select} WHERE rowid = ?", (rowid,)):
                    yield tuple(cells)


def add_checksums(into: sqlite3.Connection) -> None:
    """For the open alerts that lack one."""
    query = "SELECT id, payload FROM alerts WHERE closing_accepted = 0 AND closing IS NULL"
    _insert(into, "checksums", [(i, checksum(payload)) for i, payload in into.execute(query)])


def _insert(into: sqlite3.Connection, table: str, rows: Iterable[tuple[Any, ...]]) -> None:
    marks = ", ".join("?" for _ in into.execute(f"PRAGMA table_info({table})"))
    with into:
        into.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", rows)


def _likely_rowids(source: sqlite3.Connection, table: str) -> set[int]:
    """Those that the table's index lists; failing that, those below its last."""
    with suppress(*READ_ERRORS):
        query = f"SELECT rowid FROM {table} INDEXED BY sqlite_autoindex_{table}_1"
        return {rowid for (rowid,) in source.execute(query) if type(rowid) is int}
    with suppress(*READ_ERRORS):
        source.execute(f"SELECT rowid FROM {table} LIMIT 0")
        last = _ROWS_TO_TRY_PAST_DAMAGE
        with suppress(*READ_ERRORS):
            last = source.execute(f"SELECT max(rowid) FROM {table} NOT INDEXED").fetchone()[0] or 0
        return set(range(max(1, last - _ROWS_TO_TRY_PAST_DAMAGE), last + 1))
    return set()


def _has_sound_pages(source: sqlite3.Connection) -> bool:
    with suppress(*READ_ERRORS):
        return has_sound_pages(source)
    return False


def _likeliest_layout(source: sqlite3.Connection) -> schema.Layout:
    """By its tables, since one flipped bit changes `user_version`. That only settles a tie."""
    found: frozenset[tuple[Any, ...]] = frozenset()
    stated = None
    with suppress(*READ_ERRORS):
        found, stated = schema.definitions(source), schema.schema_version(source)
    layouts = map(schema.layout, range(len(schema.SCHEMA_STEPS), 0, -1))
    return max(layouts, key=lambda each: (len(each.definitions & found), each.version == stated))


def _restore_definitions(source: sqlite3.Connection, layout: schema.Layout) -> None:
    """Where a table's name or columns cannot be read, say again what they were."""
    restore = """
        UPDATE sqlite_master SET type = 'table', name = :name, tbl_name = :name, sql = :sql
        WHERE name IS :name OR (type IS 'table' AND tbl_name IS :name)"""
    for kind, name, _, sql in layout.definitions:
        try:
            if kind == "table":
                source.execute(f"SELECT {', '.join(layout.columns[name])} FROM {name} LIMIT 0")
        except READ_ERRORS:
            with suppress(*READ_ERRORS), source:
                source.execute(restore, {"name": name, "sql": sql})
    source.executescript("PRAGMA writable_schema = RESET; PRAGMA writable_schema = ON")
