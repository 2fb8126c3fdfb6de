"""Shows on standard error that long work is moving. Short work shows nothing."""

import sys
from collections.abc import Iterable, Iterator, Sized
from time import monotonic
from typing import TypeVar

from pibayes.base.terminal import show_controls

_Item = TypeVar("_Item")
_QUIET_S = 2.0
_BETWEEN_LINES_S = 10.0


def track(items: Iterable[_Item], description: str, total: int | None = None) -> Iterator[_Item]:
    """Yield the items, with a bar on a terminal and an occasional line anywhere else."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    remaining = iter(items)
    next_line = monotonic() + _QUIET_S
    for done, item in enumerate(remaining, 1):
        yield item
        if monotonic() < next_line or done == total:
            continue
        if sys.stderr.isatty():
            yield from _with_bar(remaining, description, done, total)
            return
        print(f"{description}: {done}" + (f"/{total}" if total else ""), file=sys.stderr)
        next_line = monotonic() + _BETWEEN_LINES_S


def _with_bar(
    items: Iterator[_Item], description: str, done: int, total: int | None
) -> Iterator[_Item]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(file=sys.__stderr__)  # The bar is drawn with control characters.
    with Progress(
        console=console, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task(escape(show_controls(description)), total=total, completed=done)
        for item in items:
            yield item
            bar.advance(task)
