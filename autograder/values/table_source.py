"""Writes the Python that makes a table again, for a student to paste."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograder.values.columns import Column, Labels, Storage

Literal = Callable[[Any], str]


def table_source(
    is_series: bool, index: Labels, columns: Labels, data: Sequence[Column], literal: Literal
) -> str:
    indexed = [] if _is_default(index) else [f"index={labels_source(index, literal)}"]
    if is_series:
        (name,) = columns.levels[0].values
        named = [] if name is None else [f"name={literal(name)}"]
        return f"pd.Series({', '.join([_column_source(data[0], literal), *indexed, *named])})"
    labels = columns.cells()
    are_plain_names = all(type(label) is str for label in labels) and len(set(labels)) == len(labels)
    is_plain = are_plain_names and columns.levels[0].storage is Storage.OBJECTS
    names = labels if is_plain else range(len(labels))
    items = (f"{name!r}: {_column_source(c, literal)}" for name, c in zip(names, data, strict=True))
    frame = f"pd.DataFrame({', '.join(['{' + ', '.join(items) + '}', *indexed])})"
    if is_plain and columns.names == (None,):
        return frame
    return f"{frame}.set_axis({labels_source(columns, literal)}, axis=1)"


def labels_source(labels: Labels, literal: Literal) -> str:
    if labels.is_multi:
        arrays = ", ".join(_level_source(level, literal) for level in labels.levels)
        return f"pd.MultiIndex.from_arrays([{arrays}], names={literal(list(labels.names))})"
    name = "" if labels.names == (None,) else f", name={literal(labels.names[0])}"
    if labels.steps:
        return f"pd.RangeIndex({', '.join(map(str, labels.steps))}{name})"
    column = labels.levels[0]
    if labels.frequency:
        kind = "DatetimeIndex" if column.storage is Storage.TIMES else "TimedeltaIndex"
        return f"pd.{kind}({_column_source(column, literal)}, freq={labels.frequency!r}{name})"
    return f"pd.Index({_column_source(column, literal)}{name})"


def _is_default(index: Labels) -> bool:
    return index.steps == (0, index.length, 1) and index.names == (None,)


def _level_source(level: Column, literal: Literal) -> str:
    values = level.details[0]
    if values.storage in (Storage.NUMBERS, Storage.OBJECTS):
        return literal(level.cells())
    return f"pd.Index({_column_source(values, literal)}).take({level.values.tolist()})"


def _column_source(column: Column, literal: Literal) -> str:
    values, details = column.values, column.details
    match column.storage:
        case Storage.NUMBERS:
            is_inferred = len(values) and column.dtype in ("float64", "int64", "bool")
            return literal(values.tolist() if is_inferred else values)
        case Storage.OBJECTS if column.dtype != "string":
            return literal(values)
        case Storage.DURATIONS:
            return literal(values.view(column.dtype))
        case Storage.TIMES:
            unit, utc_ticks = details
            times = (values if utc_ticks is None else utc_ticks).view(f"M8[{unit}]")
            texts = np.datetime_as_string(times, "auto", "naive" if utc_ticks is None else "UTC").tolist()
            return f"pd.array({texts}, dtype={column.dtype!r})"
        case Storage.CATEGORIES:
            categories = _column_source(details[0], literal)
            ordered = ", ordered=True" if details[1] else ""
            if details[0].storage in (Storage.NUMBERS, Storage.OBJECTS):
                return f"pd.Categorical({literal(column.cells())}, categories={categories}{ordered})"
            return f"pd.Categorical.from_codes({values.tolist()}, {categories}{ordered})"
        case Storage.INTERVALS:
            left, right = (_column_source(end, literal) for end in details[:2])
            return f"pd.arrays.IntervalArray.from_arrays({left}, {right}, closed={details[2]!r})"
    return f"pd.array({literal(column.cells())}, dtype={column.dtype!r})"
