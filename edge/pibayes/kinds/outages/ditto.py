"""The marks with which people write "the same as above"."""

import re

_MAX_CHARACTERS = 2000
_DITTO = re.compile(
    r"""\s*(?:(?:[〃"“”″＂↑々]{1,2}|''|-?do[-.]?|same|idem)\s*$"""
    r"|(?:情况|故障)?(?:同上[条行述]?|同前|如上)(?![一-鿿])|(?:ditto|(?:same )?as above)\b)",
    re.IGNORECASE,
)


def fill_ditto(cell: str | None, above: str | None) -> str | None:
    """Words after the mark are kept, as in "同上，3楼"."""
    if not cell or not (mark := _DITTO.match(cell)):
        return cell
    return (above or "")[:_MAX_CHARACTERS] + cell[mark.end() :].rstrip(" .。") or None
