"""A recipe's `[[source]]`: how to read a table that was not laid out for pibayes."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from pibayes.base.toml_table import suggest
from pibayes_trainer.base import recipe_values as check
from pibayes_trainer.kinds.walks.measures import CLASSES, MEASURES

Source = Mapping[str, Any]


def _by_measure(read: Callable[[Any], Any]) -> Callable[[Any], dict[str, Any]]:
    def read_table(value: Any) -> dict[str, Any]:
        found = check.table_of(read)(value)
        if not found.keys() <= MEASURES.keys():
            raise ValueError(f"must name only these measures: {', '.join(MEASURES)}")
        return found

    return read_table


_KEYS: dict[str, Callable[[Any], Any]] = {
    "file": check.text,
    "sheet": check.text,
    "cohort": check.text,
    "person": check.text,
    "label": check.text,
    "labels": check.table_of(check.one_of(CLASSES)),
    "all": check.one_of(CLASSES),
    "columns": _by_measure(check.text),
    "scale": _by_measure(check.number(1e-6, 1e6)),
    "words": _by_measure(check.table_of(check.number(-1e6, 1e6))),
    "missing": lambda value: list(check.texts(value)),
}


def read_sources(value: Any) -> tuple[Source, ...]:
    """Raises ValueError."""
    if not isinstance(value, list) or not all(isinstance(v, dict) and "file" in v for v in value):
        raise ValueError("must be [[source]] tables in a recipe, each with a `file`")
    return tuple({key: _read(key, item) for key, item in entry.items()} for entry in value)


def _read(key: str, value: Any) -> Any:
    if key not in _KEYS:
        raise ValueError(f'has the unknown key "{key}". {suggest(key, _KEYS)} It must be valid')
    try:
        return _KEYS[key](value)
    except ValueError as error:
        raise ValueError(f"{key} {error}") from error


def sources_for(path: Path, sources: Iterable[Source]) -> list[Source]:
    """Those whose `file` is the end of this path."""
    path = path / "index.csv" if path.is_dir() else path
    return [s for s in sources if f"/{path.absolute().as_posix()}".endswith(f"/{s['file']}")]
