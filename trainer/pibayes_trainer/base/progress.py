"""Long work says how far it is. Nothing is shown unless a command, or a page, asks to watch."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from pibayes.base.terminal import show_controls

if TYPE_CHECKING:
    from rich.console import Console

_Item = TypeVar("_Item")

Watcher: TypeAlias = Callable[[Iterable[Any], str, int | None], Iterable[Any]]
"""Given the items, what the work is called and their number, it yields them. Raising cancels."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def track(items: Iterable[_Item], description: str, total: int | None = None) -> Iterable[_Item]:
    if total is None and isinstance(items, Sized):
        total = len(items)
    watcher = _watcher.get()
    return watcher(items, description, total) if watcher else items


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    """For the work that this thread does inside the block."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def on_terminal() -> Iterator[None]:
    """Bars on standard error, if it is a terminal, which vanish when their work is done."""
    with watched_by(_with_bar if sys.stderr.isatty() else None):
        yield


def _with_bar(items: Iterable[_Item], description: str, total: int | None) -> Iterator[_Item]:
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(
        console=_console(), transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        yield from bar.track(items, total, description=escape(show_controls(description)))


@cache
def _console() -> "Console":
    """Shared, so that a bar within a bar is drawn below it."""
    from rich.console import Console

    return Console(file=sys.__stderr__)  # `sys.stderr` would show the bar's controls as text.
