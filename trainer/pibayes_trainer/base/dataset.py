"""Labelled rows, column by column, ready to be fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pibayes.base.messages import GivenWords, Message

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]


class Coded(NamedTuple):
    """A column of text in the form that numpy can count."""

    texts: list[str]
    """Distinct and sorted."""
    codes: NDArray[Any]
    """Each row's place in `texts`, or -1 for none."""

    def values(self) -> NDArray[Any]:
        return np.asarray(np.array([*self.texts, None], dtype=object)[self.codes])


@dataclass(frozen=True)
class Column:
    """Numbers are float64, with NaN for none. Other types are objects: text, or None."""

    name: str
    type: str
    values: NDArray[Any]
    title: Message | None = None
    unit: Message | None = None
    missing: tuple[str, ...] = ()

    @classmethod
    def of_categories(cls, name: str, coded: Coded, missing: tuple[str, ...]) -> "Column":
        column = cls(name, "category", coded.values(), missing=missing)
        vars(column)["coded"] = coded  # Not a field, so that `replace` never keeps a stale one.
        return column

    @cached_property
    def coded(self) -> Coded:
        cells = self.values.tolist()
        texts = sorted(set(cells) - {None})
        places = {None: -1} | {text: place for place, text in enumerate(texts)}
        return Coded(texts, np.fromiter(map(places.__getitem__, cells), np.int32, len(cells)))

    @property
    def is_present(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values) if self.type == "number" else self.coded.codes >= 0

    @cached_property
    def ordered(self) -> Floats:
        """The numbers that are there, sorted."""
        ordered = np.sort(self.values)
        return ordered[: np.searchsorted(ordered, np.nan)]

    def as_input(self) -> dict[str, Any]:
        """This column's entry among a model file's `inputs`."""
        entry: dict[str, Any] = {"name": self.name, "type": self.type}
        if self.title:
            entry["title"] = message_json(self.title)
        if self.unit:
            entry["unit"] = message_json(self.unit)
        if self.missing:
            entry["missing"] = list(self.missing)
        return entry


@dataclass(frozen=True)
class Dataset:
    columns: tuple[Column, ...]
    classes: tuple[str, ...]
    """Sorted."""
    labels: Indices
    """Each row's place in `classes`."""
    groups: NDArray[Any] | None = None
    """The person or unit of each row. No fold splits one."""
    times: Floats | None = None
    """Without groups, folds run forward along these."""
    weights: Floats | None = None
    """How many rows each one counts as."""
    class_titles: Mapping[str, Message] = field(default_factory=dict)
    known_times: Floats | None = None
    """When each label became known, if later than `times`. No fold learns one sooner."""
    subsets: tuple[frozenset[str], ...] = ()
    """The sets of columns that rows will arrive with. The model must do well on each."""

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def values(self) -> dict[str, NDArray[Any]]:
        """The columns as `Model.predict_many` takes them."""
        return {column.name: column.values for column in self.columns}

    @property
    def sizes(self) -> Floats:
        """`weights`, or ones."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def class_counts(self) -> Floats:
        return np.bincount(self.labels, self.weights, len(self.classes)).astype(np.float64)

    def take(self, rows: NDArray[Any]) -> "Dataset":
        """The rows picked by indices or by a mask."""
        return replace(
            self,
            columns=tuple(replace(column, values=column.values[rows]) for column in self.columns),
            labels=self.labels[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            known_times=None if self.known_times is None else self.known_times[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def count(self, codes: NDArray[Any], size: int) -> Floats:
        """A table of counts, code by class. Rows whose code is -1 have no value and are skipped."""
        class_count = len(self.classes)
        places = np.multiply(codes, class_count, dtype=np.intp)
        places += self.labels
        places += class_count
        cells = np.bincount(places, self.weights, (size + 1) * class_count)
        return cells.reshape(size + 1, class_count)[1:].astype(np.float64)


def message_of(words: Mapping[str, Any] | str | None) -> Message | None:
    """From a recipe's wording, which is one text or one for each language."""
    return GivenWords(words) if words else None


def message_json(message: Message) -> str | dict[str, str]:
    """The model file has room for these two languages."""
    english, chinese = message.say("en"), message.say("zh")
    return english if english == chinese else {"en": english, "zh": chinese}
