"""A column of a table, and a table's labels, as plain data."""

import math
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from autograder.values.records import Record, exactly, vector

TIME_UNITS = ("s", "ms", "us", "ns")
_MAX_NAME = 200
_MAX_LEVELS = 32
_MAX_CATEGORY_WEIGHT = 100


class Storage(Enum):
    """What a column's `values` and `details` hold."""

    # An array, and nothing.
    NUMBERS = "numbers"
    # An array, and an array of which entries are missing.
    NULLABLE = "nullable"
    # A list, and nothing.
    OBJECTS = "objects"
    # Ticks, then their unit.
    DURATIONS = "durations"
    # Ticks on the local clock, then their unit, and the ticks in UTC if there is a time zone.
    TIMES = "times"
    # A list of each period as text, then the ordinals.
    PERIODS = "periods"
    # Codes, then the categories as a Column, and whether they are ordered.
    CATEGORIES = "categories"
    # An array of which entries are missing, then the left and right ends as Columns, and the closed side.
    INTERVALS = "intervals"


class Column(NamedTuple):
    storage: Storage
    # pandas' name for it, such as "Int64". Only compared and shown, unless the grader wrote it.
    dtype: str
    values: Any
    details: tuple[Any, ...] = ()

    @classmethod
    def of(cls, values: Any) -> "Column":
        """Return the column of a 1-D array or a list."""
        if isinstance(values, np.ndarray):
            return cls(Storage.NUMBERS, values.dtype.name, values)
        return cls(Storage.OBJECTS, "object", list(values))

    @classmethod
    def from_parts(cls, parts: Any) -> "Column":
        name, dtype, values, details = exactly(tuple, parts)
        storage = Storage(exactly(str, name))
        if len(exactly(str, dtype)) > _MAX_NAME:
            raise ValueError("not a dtype")
        return cls(storage, dtype, values, _checked_details(storage, values, exactly(tuple, details)))

    def parts(self) -> tuple[Any, ...]:
        details = tuple(item.parts() if isinstance(item, Column) else item for item in self.details)
        return self.storage.value, self.dtype, self.values, details

    def cells(self) -> list[Any]:
        """Return each value as an answer holds it, or None where it is missing."""
        match self.storage:
            case Storage.NULLABLE:
                return _without(self.values.tolist(), self.details[0])
            case Storage.DURATIONS:
                seconds = self.values.view(f"m8[{self.details[0]}]") / np.timedelta64(1, "s")
                return _without(seconds.tolist(), np.isnan(seconds))
            case Storage.TIMES:
                return _time_cells(self.values, *self.details)
            case Storage.CATEGORIES:
                categories = [*self.details[0].cells(), None]
                return [categories[code] for code in self.values.tolist()]
            case Storage.INTERVALS:
                left, right, closed = self.details
                ends = zip(left.cells(), right.cells(), strict=True)
                return _without([(*pair, closed) for pair in ends], self.values)
        items = self.values if type(self.values) is list else self.values.tolist()
        return [item if type(item) is str else hashable(item) for item in items]

    def map_numbers(self, change: Callable[[Any], Any]) -> "Column":
        is_numeric = self.storage in (Storage.NUMBERS, Storage.NULLABLE)
        return self._replace(values=change(self.values)) if is_numeric else self


class Labels(NamedTuple):
    """An index, or the names of a frame's columns. A MultiIndex has its levels as categories."""

    levels: tuple[Column, ...]
    names: tuple[Any, ...] = (None,)
    is_multi: bool = False
    # A RangeIndex's start, stop and step.
    steps: tuple[int, int, int] | None = None
    frequency: str | None = None

    @classmethod
    def numbered(cls, length: int) -> "Labels":
        return cls((Column.of(np.arange(length)),), steps=(0, length, 1))

    @classmethod
    def of(cls, labels: Any) -> "Labels":
        return cls((Column.of(labels),))

    @classmethod
    def from_parts(cls, parts: Any) -> "Labels":
        levels, names, is_multi, steps, frequency = exactly(tuple, parts)
        if not 0 < len(exactly(tuple, levels)) == len(exactly(tuple, names)) <= _MAX_LEVELS:
            raise ValueError("malformed levels")
        columns = tuple(map(Column.from_parts, levels))
        if len({len(column.values) for column in columns}) != 1:
            raise ValueError("levels of different lengths")
        return cls(columns, names, exactly(bool, is_multi), steps, frequency)

    def parts(self) -> tuple[Any, ...]:
        return tuple(level.parts() for level in self.levels), *self[1:]

    @property
    def length(self) -> int:
        return len(self.levels[0].values)

    @property
    def is_numbered(self) -> bool:
        """Whether the labels are 0, 1, 2 and so on, which say nothing that the order does not."""
        return self.cells() == list(range(self.length))

    def cells(self) -> list[Any]:
        if len(self.levels) == 1:
            return self.levels[0].cells()
        return list(zip(*(level.cells() for level in self.levels), strict=True))


def hashable(item: Any) -> Any:
    """Return a cell's value in a form that compares by `==`, with None for a missing one."""
    if isinstance(item, Record) and item.tag in ("tensor", "pandas"):
        item = item.plain()
    if isinstance(item, np.ndarray | np.generic):
        # A few bytes can give an empty array any number of rows.
        item = item.tolist() if item.size else ()
    if isinstance(item, float | complex) and item != item:
        return None
    if type(item) in (list, tuple):
        return tuple(map(hashable, item))
    if type(item) is dict:
        return frozenset((name, hashable(inner)) for name, inner in item.items())
    return frozenset(item) if type(item) is set else item


def _without(cells: list[Any], missing: Any) -> list[Any]:
    return [None if is_missing else hashable(cell) for cell, is_missing in zip(cells, missing, strict=True)]


def _time_cells(ticks: Any, unit: str, utc_ticks: Any) -> list[Any]:
    times = ticks.view(f"M8[{unit}]")
    texts = np.datetime_as_string(times, "ns").tolist()
    if utc_ticks is not None:
        offsets = (ticks - utc_ticks).view(f"m8[{unit}]") / np.timedelta64(1, "h")
        texts = [f"{text} UTC{hours:+g}" for text, hours in zip(texts, offsets.tolist(), strict=True)]
    return _without(texts, np.isnat(times))


def _checked_details(storage: Storage, values: Any, details: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the details, with their columns made again, or raise if `cells` could not rely on them."""
    match storage, details:
        case Storage.NUMBERS, ():
            is_sound = vector(values) is values
        case Storage.NULLABLE, (missing,):
            is_sound = len(vector(values)) == len(vector(missing, "b"))
        case Storage.OBJECTS, ():
            is_sound = type(values) is list
        case Storage.DURATIONS, (str(unit),):
            is_sound = _are_ticks(values, unit)
        case Storage.TIMES, (str(unit), None):
            is_sound = _are_ticks(values, unit)
        case Storage.TIMES, (str(unit), utc_ticks):
            is_sound = (
                _are_ticks(values, unit) and _are_ticks(utc_ticks, unit) and len(utc_ticks) == len(values)
            )
        case Storage.PERIODS, (ordinals,):
            is_sound = len(exactly(list, values)) == len(vector(ordinals, "i"))
        case Storage.CATEGORIES, (parts, bool(is_ordered)):
            categories = Column.from_parts(parts)
            details = categories, is_ordered
            codes = vector(values, "i").astype(np.int64)
            is_sound = bool(((codes >= -1) & (codes < len(categories.values))).all())
            # Each row stands for its category, so a long one would multiply the work of comparing.
            is_sound &= all(_weight(cell) <= _MAX_CATEGORY_WEIGHT for cell in categories.cells())
        case Storage.INTERVALS, (left, right, "left" | "right" | "both" | "neither" as closed):
            ends = Column.from_parts(left), Column.from_parts(right)
            details = *ends, closed
            is_flat = all(end.storage in (Storage.NUMBERS, Storage.TIMES, Storage.DURATIONS) for end in ends)
            is_sound = is_flat and all(len(end.values) == len(vector(values, "b")) for end in ends)
        case _:
            is_sound = False
    if not is_sound:
        raise ValueError("a malformed column")
    return details


def _are_ticks(values: Any, unit: str) -> bool:
    return vector(values).dtype == np.int64 and unit in TIME_UNITS


def _weight(cell: Any) -> int:
    """Return roughly how many steps it takes to hash a cell. Text and frozen sets keep their hashes."""
    if type(cell) is tuple:
        return 1 + sum(map(_weight, cell))
    return 1 + cell.bit_length() // 64 if type(cell) is int else 1


def is_number(cell: Any) -> bool:
    """Return whether NumPy can hold it as a number. A longer integer is compared as it is, like text."""
    return type(cell) in (bool, float, complex) or (type(cell) is int and cell.bit_length() < 64)


def plain_column(column: Column) -> Any:
    """Return an array, with NaN for missing values, if all others are numbers. Otherwise return a list."""
    if column.storage is Storage.NUMBERS:
        return column.values
    cells = column.cells()
    if cells and all(cell is None or is_number(cell) for cell in cells):
        return np.array([math.nan if cell is None else cell for cell in cells])
    return cells
