"""Finds the rows under a table's header that are no cases: totals, signatures and notes."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pibayes.model.values import fold
from pibayes_trainer.base.dataset import Indices
from pibayes_trainer.reading.grid import tidy
from pibayes_trainer.reading.header import Head, Header, shape

_MAX_FOOTER_ROWS = 20
_SAMPLE_ROWS = 1000
_LAST_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|sum|average|mean|[合总小共] ?计|平均值?)\b.{0,20}"
)
_NOTE = re.compile(
    r"#|\*|[-=_`]{3}|(notes?|source|page|end of)\b|备注|注:|说明|制表|数据来源|.*\b(rows|records)\b"
)
_SURELY_TOTAL = "^(?:sub-?total|grand total|.{0,8}[合总總小] ?[计計]):?$"
_TOTAL = (
    r"^(?:\S+ ){0,2}(?:sub-?)?totals?(?: ?[:(=].*| [0-9].*| for .*)?$"
    r"|^.{0,8}[合总總小共累] ?[计計] ?(?:[:(0-9共].*)?$|^汇总$|^共有? ?[0-9]+ ?[起次条项人台例]"
)
_SIGNATURE = (
    r"^(?:(?:prepared|compiled|checked|reviewed|approved|verified|signed|printed) (?:by|on)"
    r"|(?:\S+ )?signature|\w{0,6}(?:[制製填]表人?|[审審][核批]人|[签簽][字名章]|盖章))"
    r" ?(?:\(.{0,8}\))? ?(?:[:_]|$)"
    r"|^(?:signed|(?:\S+ )?(?:manager|supervisor)|\w{0,6}(?:[制製填]表|填报|编制|[审審复][核批]"
    r"|批准|负责|負責|经办|记录|统计|主管|经理|打印)(?:人员?|日期|时间|单位)?)"
    r" ?(?:\(.{0,8}\))? ?[:_]"
)
_LABELLED = r"^[^0-9:：]{2,20}[:：]"


def find_asides(
    cells: pl.DataFrame, lines: Indices, head: Head, header: Header
) -> NDArray[np.bool_]:
    is_aside = np.zeros(cells.height, bool)
    body = slice(header.first_data_row, None)
    is_aside[body] = _are_totals_or_signatures(cells[body], head)
    is_aside[_footer_start(cells, lines, head, header, is_aside) :] = True
    return is_aside


def _are_totals_or_signatures(body: pl.DataFrame, head: Head) -> NDArray[np.bool_]:
    """“Total” can be an answer too, so the row must also be shaped unlike the others."""
    firsts = body.select(pl.coalesce(pl.all())).to_series()
    distinct = firsts.filter(firsts.str.contains(r"\pL")).unique()
    tidied = tidy(distinct.str.head(80))

    def start_with(pattern: str) -> NDArray[np.bool_]:
        return firsts.is_in(distinct.filter(tidied.str.contains(pattern)).to_list()).to_numpy()

    is_suspect = start_with(f"{_TOTAL}|{_SIGNATURE}")
    found = np.zeros(body.height, bool)
    if not is_suspect.any() or is_suspect.all():
        return found
    suspects, others = body.filter(is_suspect), body.filter(~is_suspect)
    is_filled = suspects.select(pl.all().is_not_null()).to_numpy()
    is_usual = np.array(others.count().row(0)) >= 0.9 * others.height
    labelled = suspects.select(pl.sum_horizontal(pl.all().str.contains(_LABELLED))).to_series()
    found[is_suspect] = (
        ((is_filled & is_usual).sum(1) < 0.8 * is_usual.sum())
        | head.holds_figures[is_filled.argmax(1)]
        | (labelled.to_numpy() > 1)
    )
    is_answer = firsts.is_in(firsts.filter(is_suspect & ~found).to_list()).to_numpy()
    return np.asarray((found & ~is_answer) | start_with(_SURELY_TOTAL))


def _footer_start(
    cells: pl.DataFrame, lines: Indices, head: Head, header: Header, is_aside: NDArray[np.bool_]
) -> int:
    start, body = cells.height, cells[header.first_data_row :]
    for row in range(start - 1, max(header.first_data_row, start - _MAX_FOOTER_ROWS), -1):
        filled = [(place, cell) for place, cell in enumerate(cells.row(row)) if cell]
        place, first = filled[0]
        is_sparse = len(filled) <= max(1, cells.width // 3) and cells.width > 1
        is_apart = lines[row] > lines[row - 1] + 1 == lines[row - 2] + 2
        is_wordy = head.holds_figures[place] and len(first.split()) > 2 and first[0].isalpha()
        is_total = _LAST_TOTAL.fullmatch(fold(first)) and (
            head.holds_figures[place]
            or len(filled) < cells.width
            or fold(first) not in ("average", "mean")
        )
        is_marked = is_aside[row] or _NOTE.match(fold(first))
        if not (is_total or is_marked) and _fits_columns(filled, body, head):
            break
        is_note = is_sparse and (is_apart or is_wordy or is_marked)
        if (is_total or is_note) and (body.to_series(place) == first).sum() == 1:
            start = row
        elif not (is_sparse or is_aside[row]):
            break
    return start


def _fits_columns(filled: list[tuple[int, str]], body: pl.DataFrame, head: Head) -> bool:
    """A case that is only half filled in has a figure in its place, or “Lift 3” under “Lift 1”."""
    for place, cell in filled:
        if len(filled) > 1 and head.holds_figures[place] and cell.lstrip()[0].isdigit():
            return True
        shapes = body.to_series(place).tail(_SAMPLE_ROWS).str.replace_all("[0-9]+", "0")
        if any(map(str.isalpha, cell)) and (shapes == shape(cell)).sum() > 2:
            return True
    return False
