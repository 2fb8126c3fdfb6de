"""What people typed, as a cell that stays text."""

import re

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_KEPT_BY_EXCEL = re.compile(
    rf"[1-9][0-9]{{0,10}}|(?!true$|false$|({_MONTHS})[a-z]*\W*\d)"
    r"([1-9][0-9]*(?=[^ -~]))?[^\W\d].*|",
    re.IGNORECASE | re.DOTALL,
)


def as_text(text: str | None) -> str:
    """But for a #, Excel would run =1+1, and make 007 a 7 and 3-12 a date."""
    return (text or "") if _KEPT_BY_EXCEL.fullmatch(text or "") else f"#{text}"
