"""Finds which of a log's columns hold the lift, the symptom, the two times and the state."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message, either, sentences
from pibayes.base.toml_table import suggestion
from pibayes.model.values import fold
from pibayes_trainer.base.recipe import LOG_ROLES
from pibayes_trainer.kinds.outages import heading_words as usual
from pibayes_trainer.kinds.outages.lift_names import SHEET, likeness, part_cells
from pibayes_trainer.kinds.outages.states import read_state, simplified
from pibayes_trainer.reading import Table, match_column
from pibayes_trainer.reading.grid import spread

NO_COLUMN = "-"
_ALL_OPEN = Message("If every fault in it is still open, add an empty column headed “Restored”.")


class Headings(NamedTuple):
    """Each is empty if the log has no such column."""

    unit: tuple[str, ...]
    """From the widest place to the lift itself. One may be SHEET."""
    symptom: tuple[str, ...]
    reported: tuple[str, ...]
    restored: tuple[str, ...]
    """One column, or a date's and a time's."""
    state: tuple[str, ...]

    def missing(self, *, needs_end: bool = True) -> list[str]:
        ends = self.restored or self.state or not needs_end
        found = {"unit": self.unit, "reported": self.reported, "restored": ends}
        return [role for role, names in found.items() if not names]


def find_headings(table: Table, given: Mapping[str, str], *, needs_end: bool = True) -> Headings:
    headings = guess_headings(table, given)
    if absent := headings.missing(needs_end=needs_end):
        options = " ".join(f"--column {role}=HEADING" for role in absent)
        columns = table.list_columns()
        raise PibayesError(
            "{path}: cannot tell which column is {roles}. Say so with {options}. {columns}",
            path=table.path,
            roles=either(absent),
            options=options,
            columns=sentences([_ALL_OPEN, columns]) if absent == ["restored"] else columns,
        )
    return headings


def given_parts(table: Table, typed: str) -> list[str]:
    """A + joins headings, unless it is part of one."""
    return [typed] if match_column(typed, table.names) else [p.strip() for p in typed.split("+")]


def guess_headings(table: Table, given: Mapping[str, str]) -> Headings:
    for role in given:
        if role not in LOG_ROLES:
            raise PibayesError(
                'column: unknown role "{role}". {hint}', role=role, hint=suggestion(role, LOG_ROLES)
            )
    found = {role: _chosen(table, role, typed) for role, typed in given.items()}
    free = [name for name in table.names if not any(name in names for names in found.values())]

    def take(spellings: Sequence[str]) -> tuple[str, ...]:
        name = next(filter(None, (match_column(name, free) for name in spellings)), None)
        if name:
            free.remove(name)
        return (name,) if name else ()

    free = [name for name in free if not _holds_lengths(table, name)]
    symptom = () if "symptom" in found else take(usual.NAMES["symptom"])
    # The restore goes first, since a bare "Time" just after its day is not the report's.
    for role in ("restored", "reported"):
        clock = found.get(f"{role}_time")
        if role in found:
            found[role] += clock or ()
        else:
            named = take(usual.DAYS[role]) + (take(usual.TIMES[role]) if clock is None else clock)
            found[role] = _with_other_half(table, named, _worded_times(table, free, role))
            if role == "restored" and len(found[role]) == 1 and not _is_clock(found[role][0]):
                after = table.names[table.names.index(found[role][0]) + 1 :][:1]
                found[role] += take(
                    [name for name in after if usual.BARE_TIME.fullmatch(fold(name))]
                )
            if clock is not None:
                found[role] = tuple(n for n in found[role] if n in named or not _is_clock(n))
            free[:] = [name for name in free if name not in found[role]]
    if "symptom" not in found:
        worded = [name for name in free if usual.SYMPTOM_WORDS.fullmatch(simplified(name))]
        # A cause is written after the repair, so it comes last.
        found["symptom"] = symptom or take(sorted(worded, key=lambda n: "因" in n))
    if "state" not in found:
        found["state"] = (
            take(usual.NAMES["state"])
            or take([n for n in free if usual.ASKS_IF_OVER.fullmatch(fold(n))])
            or take(_like_states(table, free, found["restored"]))
        )
        found["state"] += take(usual.NAMES["state"])
    if "unit" not in found:
        lift = take(usual.NAMES["unit"]) or take(_holding(table, free, usual.LIKE_A_LIFT.fullmatch))
        places = [name for level in usual.PLACES for name in take(level)]
        vague = [name for name in free if usual.LOCATION.fullmatch(simplified(name))]
        unsure = [*_holding(table, free, usual.LIKE_A_PLACE.fullmatch)]
        unsure += [
            n
            for n in vague
            if n not in unsure
            and not any(
                usual.PART_OF_A_LIFT.search(fold(cell)) for cell in spread(part_cells(table, n))
            )
        ]
        places = [*unsure, *places]
        found["unit"] = _naming_parts(table, lift, places, [n for n in free if n not in places])
    return Headings(*(found[role] for role in Headings._fields))


def _chosen(table: Table, role: str, typed: str) -> tuple[str, ...]:
    if typed == NO_COLUMN:
        return ()
    parts = given_parts(table, typed) if role == "unit" else [typed]
    has_sheet = role == "unit" and table.sheets is not None
    return tuple(
        part if part == SHEET and has_sheet else table.find(part, f"--column {role}")
        for part in parts
    )


def _holds_lengths(table: Table, name: str) -> bool:
    """“停梯时间” may say when the lift stopped, or for how long."""
    fits = usual.LIKE_A_LENGTH.fullmatch
    if fold(name) in usual.MAY_BE_LENGTH:
        fits = re.compile(rf"{usual.LIKE_A_LENGTH.pattern}|\d\d?(?:\.\d)?").fullmatch
    return bool(usual.SAYS_LENGTH.search(fold(name)) or _holding(table, [name], fits))


def _worded_times(table: Table, free: Sequence[str], role: str) -> list[str]:
    """A heading such as "Completed" may stand over ticks, so its cells must agree.

    Fewer of a restore's need to, since an open fault may have words there.
    """
    words = {name: simplified(name) for name in free}
    names = [name for name in words if usual.TIME_WORDS[role].fullmatch(words[name])]
    timed = _holding(table, names, usual.LIKE_A_TIME.search, 1 / 4 if role == "restored" else 1 / 2)
    return [
        name
        for name in names
        if name in timed
        or usual.SAYS_DAY.search(words[name])
        or (role == "restored" and _is_clock(name))
    ]


def _with_other_half(table: Table, named: tuple[str, ...], worded: list[str]) -> tuple[str, ...]:
    """A day's column and a clock's, or one that holds both. Those `named` come first."""
    if len(named) > 1 or (
        named and _is_clock(named[0]) and _holding(table, named, usual.LIKE_A_DAY.search)
    ):
        return named
    days = [name for name in (*named, *worded) if not _is_clock(name)]
    clocks = [name for name in (*named, *worded) if _is_clock(name)]
    return (*days[:1], *clocks[:1])


def _is_clock(heading: str) -> bool:
    return bool(
        usual.SAYS_CLOCK.search(words := simplified(heading)) and not usual.SAYS_DAY.search(words)
    )


def _holding(
    table: Table, names: Sequence[str], fits: Callable[[str], object], share: float = 1 / 2
) -> list[str]:
    """The columns in which more than this share of the filled cells fit."""
    samples = {name: spread(part_cells(table, name), 50) for name in names}
    return [
        name
        for name, cells in samples.items()
        if sum(bool(fits(fold(cell))) for cell in cells) > len(cells) * share
    ]


def _like_states(table: Table, free: Sequence[str], restored: Sequence[str]) -> list[str]:
    """Beside a column of restore times, "done" may as well be said of an invoice."""
    names = [name for name in free if not restored or usual.REMARKS.search(fold(name))]
    worded = _holding(
        table,
        names,
        lambda cell: (
            len(cell) > 1 and cell not in ("no", "false") and read_state(cell) in ("open", "closed")
        ),
    )
    return [n for n in worded if "closed" in map(read_state, spread(part_cells(table, n)))]


def _naming_parts(
    table: Table, lift: tuple[str, ...], places: list[str], rest: list[str]
) -> tuple[str, ...]:
    """Every building has a lift 1, but a code that is found in one place is a name by itself."""
    places = [name for name in places if table.cells[name].count()]
    sheets = [] if table.sheets is None else [fold(name) for name in table.sheets.unique()]
    are_lifts = bool(sheets) and all(map(usual.LIKE_A_LIFT.fullmatch, sheets))
    own_words = [
        usual.PLAIN_WORDS.sub("", name) for name in sheets if not usual.PERIOD.search(name)
    ]
    # Beside a column of lifts, sheets called 1, 2 and 3 are likelier months than buildings.
    names_of_own = sum(bool(re.search(r"[^\W\d]" if lift else r"\w", w)) for w in own_words)
    are_named = any(map(usual.NAMES_ITS_PLACE.search, sheets)) or names_of_own > max(
        1, len(sheets) / 2
    )
    if not lift:
        if are_lifts:
            return (*places, SHEET)
        if any(usual.MAY_NAME_A_LIFT.search(fold(name)) for name in rest):
            return ()
        return (SHEET, *places) if are_named else tuple(places)
    if (are_named or are_lifts) and not any(_repeats_sheet(table, n) for n in (*places, *lift)):
        places = [SHEET, *places]
    seen_in = defaultdict(set)
    for part in places:
        for name, place in set(
            zip(part_cells(table, lift[0]), part_cells(table, part), strict=True)
        ):
            if name and place:
                seen_in[name, part].add(likeness(place))
    is_shared = any(len(found) > 1 for found in seen_in.values())
    are_codes = all(re.search(r"\d{3}|\d\D+\d", name) for name, _ in seen_in)
    return (*places, *lift) if is_shared or not are_codes else lift


def unused_places(table: Table, headings: Headings) -> list[str]:
    """Columns of names before the lift's that were not understood, and would tell lifts apart."""
    if (lift := headings.unit[-1]) not in table.names:
        return []
    used = {name for names in headings for name in names}
    before = [n for n in table.names[: table.names.index(lift)] if n not in used]
    lifts = table.cells.select(name for name in headings.unit if name in table.names)
    return [
        name
        for name in _holding(table, before, usual.LIKE_A_NAME.fullmatch)
        if not usual.NO_PLACE.search(simplified(name))
        and lifts.with_columns(table.cells[name]).drop_nulls().n_unique()
        > lifts.drop_nulls().n_unique()
    ]


def _repeats_sheet(table: Table, name: str) -> bool:
    pairs = set(zip(part_cells(table, SHEET), part_cells(table, name), strict=True))
    return all(likeness(sheet) == likeness(cell) for sheet, cell in pairs if cell)
