"""pandas' Series, DataFrames, indexes and scalars, as records."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from autograder.values.columns import Column, Labels, Storage, hashable, is_number, plain_column
from autograder.values.records import InColumn, Path, Record, changed_floats, exactly
from autograder.values.table_source import labels_source, table_source
from autograder.values.to_pandas import restored_column, restored_labels, restored_table, table_for_judges

_MAX_LABEL = 60


@dataclass(frozen=True)
class Others:
    """The row and value of each cell of a column that is not a number. A missing value is None."""

    cells: tuple[tuple[int, Any], ...]

    def summary(self) -> str:
        """Return a text of bounded length, which is equal for equal cells."""
        return f"{len(self.cells)} {[(row, label_text(cell)) for row, cell in self.cells[:100]]}"


class Cells(NamedTuple):
    """A column's values, split so that numbers can be compared within a tolerance."""

    # With 0 for each cell that is not a number.
    numbers: Any
    others: Others

    @classmethod
    def of(cls, column: Column) -> "Cells":
        if column.storage is Storage.NUMBERS:
            missing = np.isnan(column.values)
            numbers = np.where(missing, np.zeros_like(column.values), column.values)
            return cls(numbers, Others(tuple((row, None) for row in np.flatnonzero(missing).tolist())))
        cells = column.cells()
        if {*map(type, cells)} == {str}:
            return cls(np.zeros(len(cells), int), Others(tuple(enumerate(cells))))
        others = Others(tuple((row, cell) for row, cell in enumerate(cells) if not is_number(cell)))
        dtype = column.values.dtype if column.storage is Storage.NULLABLE else None
        return cls(np.array([cell if is_number(cell) else 0 for cell in cells], dtype), others)


@dataclass(frozen=True, eq=False)
class Table(Record):
    """A DataFrame, or a Series as one column whose label is its name."""

    is_series: bool
    index: Labels
    columns: Labels
    data: tuple[Column, ...]

    tag = "table"

    @classmethod
    def from_parts(cls, is_series: bool, index: Any, columns: Any, *data: Any) -> "Table":
        labels = Labels.from_parts(index), Labels.from_parts(columns)
        table = cls(exactly(bool, is_series), *labels, tuple(map(Column.from_parts, data)))
        is_regular = all(len(column.values) == table.index.length for column in table.data)
        if not is_regular or len(data) != table.columns.length or (is_series and len(data) != 1):
            raise ValueError("a malformed table")
        return table

    @classmethod
    def series(cls, index: Labels, column: Column, name: Any = None) -> "Table":
        return cls(True, index, Labels.of([name]), (column,))

    @property
    def shape(self) -> tuple[int, ...]:  # type: ignore[override]
        return (self.index.length,) if self.is_series else (self.index.length, len(self.data))

    @cached_property
    def cells(self) -> tuple[Cells, ...]:
        return tuple(map(Cells.of, self.data))

    @cached_property
    def column_keys(self) -> list[tuple[Any, int]]:
        """What a column is found by. A Series' name does not count."""
        return numbered_labels([None] if self.is_series else self.columns.cells())

    def parts(self) -> Sequence[Any]:
        return self.is_series, self.index.parts(), self.columns.parts(), *(c.parts() for c in self.data)

    def restored(self) -> Any:
        return restored_table(self.is_series, self.index, self.columns, self.data)

    def plain(self) -> Any:
        columns = [plain_column(column) for column in self.data]
        if self.is_series:
            return columns[0]
        if all(isinstance(column, np.ndarray) for column in columns):
            return np.stack(columns, axis=1) if columns else np.empty(self.shape)
        return [list(row) for row in zip(*(column.cells() for column in self.data), strict=True)]

    def as_dict(self) -> Any:
        """Return a Series as a dict, or as it is if labels repeat."""
        cells = (math.nan if cell is None else cell for cell in self.data[0].cells())
        items = dict(zip(self.index.cells(), cells, strict=True))
        return items if len(items) == self.index.length else self

    def leaves(self) -> Iterator[tuple[Path, Any]]:
        for position, cells in enumerate(self.cells):
            step = self.step_to(position)
            yield (step._replace(is_numbers=False),), cells.others
            yield (step,), cells.numbers

    def step_to(self, position: int) -> InColumn:
        """Return the step to a column's numbers."""
        return InColumn(*self._step_keys[position], is_numbers=True)

    def position_of(self, step: InColumn) -> int:
        return self._step_keys.index((step.label, step.occurrence))

    @cached_property
    def _step_keys(self) -> list[tuple[str, int]]:
        return numbered_labels([""] if self.is_series else [*map(label_text, self.columns.cells())])

    def for_judges(self) -> Any:
        return table_for_judges(self.is_series, self.index, self.columns, self.data)

    def map_arrays(self, change: Callable[[Any], Any]) -> "Table":
        return replace(self, data=tuple(c.map_numbers(partial(changed_floats, change)) for c in self.data))

    def filled(self, number: float) -> "Table":
        return replace(self, data=(Column.of(np.full(self.index.length, number, float)),) * len(self.data))

    def blanked(self) -> "Table":
        length = self.index.length
        index = Labels.numbered(length) if self.index.is_numbered else Labels.of([None] * length)
        # The order of the columns may be a ranking.
        labels = sorted((label for label, _ in self.column_keys), key=label_text)
        return replace(self.filled(0.0), index=index, columns=Labels.of(labels))

    def source(self, literal: Callable[[Any], str]) -> str:
        return table_source(self.is_series, self.index, self.columns, self.data, literal)

    def description(self) -> str:
        if self.is_series:
            return f"a Series of length {self.index.length}"
        return f"a DataFrame of shape {self.shape}"


@dataclass(frozen=True, eq=False)
class PandasValue(Record):
    """An index, a pandas array or a pandas scalar, as an argument. As an answer it is plain values."""

    # "index", "array" or "scalar".
    kind: str
    labels: Labels

    tag = "pandas"

    @classmethod
    def from_parts(cls, kind: str, labels: Any) -> "PandasValue":
        return cls(kind, Labels.from_parts(labels))

    @property
    def shape(self) -> tuple[int, ...]:  # type: ignore[override]
        return () if self.kind == "scalar" else (self.labels.length,)

    def parts(self) -> Sequence[Any]:
        return self.kind, self.labels.parts()

    def restored(self) -> Any:
        if self.kind == "index":
            return restored_labels(self.labels)
        array = restored_column(self.labels.levels[0]).array
        return array[0] if self.kind == "scalar" else array

    def plain(self) -> Any:
        if self.kind == "scalar":
            (cell,) = self.labels.cells()
            return math.nan if cell is None else cell
        return self.labels.cells() if self.labels.is_multi else plain_column(self.labels.levels[0])

    def source(self, literal: Callable[[Any], str]) -> str:
        suffix = {"index": "", "array": ".array", "scalar": "[0]"}[self.kind]
        return labels_source(self.labels, literal) + suffix

    def description(self) -> str:
        return f"a pandas {self.kind}"


def numbered_labels(labels: list[Any]) -> list[tuple[Any, int]]:
    """Return each label with the number of equal ones before it, which tells duplicates apart."""
    seen: Counter[Any] = Counter()
    numbered = []
    for label in labels:
        numbered.append((label, seen[label]))
        seen[label] += 1
    return numbered


def label_text(label: Any) -> str:
    """Return a label or a cell as a student would type it, cut short if need be."""
    label = hashable(label)
    if type(label) is tuple:
        text = f"({', '.join(map(label_text, label[:8]))})"
    elif type(label) is str:
        text = repr(label[:_MAX_LABEL].replace("T00:00:00.000000000", "").replace(":00.000000000", ":00"))
    elif is_number(label):
        text = f"{label:.8g}" if type(label) is float else repr(label)
    else:
        text = "NaN" if label is None else f"<{type(label).__name__}>"
    return text[: 2 * _MAX_LABEL]
