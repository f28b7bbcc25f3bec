"""Makes pandas' objects from records."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from autograder.values.columns import Column, Labels, Storage, plain_column


def restored_table(is_series: bool, index: Labels, labels: Labels, data: Sequence[Column]) -> Any:
    """Return the Series or DataFrame that a record of the grader's was made from."""
    import pandas as pd  # type: ignore[import-untyped, unused-ignore]

    columns = [_restored_values(column) for column in data]
    if is_series:
        series = pd.Series(columns[0], dtype=columns[0].dtype, name=labels.levels[0].values[0])
        series.index = restored_labels(index)
        return series
    return _frame(columns, restored_labels(index), restored_labels(labels))


def table_for_judges(is_series: bool, index: Labels, labels: Labels, data: Sequence[Column]) -> Any:
    """Return a Series or DataFrame of a table's values. No dtype or zone that a host named is looked up."""
    columns = [_judged_column(column) for column in data]
    if is_series:
        return columns[0].set_axis(_judged_labels(index))
    return _frame(columns, _judged_labels(index), _judged_labels(labels))


def _frame(columns: list[Any], index: Any, labels: Any) -> Any:
    import pandas as pd

    # By position, since labels may repeat.
    frame = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(len(index)))
    frame.index, frame.columns = index, labels
    return frame


def restored_labels(labels: Labels) -> Any:
    import pandas as pd

    if labels.is_multi:
        levels = [_index(level.details[0]) for level in labels.levels]
        return pd.MultiIndex(levels, [level.values for level in labels.levels], names=labels.names)
    if labels.steps:
        return pd.RangeIndex(*labels.steps, name=labels.names[0])
    index = _index(labels.levels[0], labels.names[0])
    return type(index)(index, freq=labels.frequency) if labels.frequency else index


def _index(column: Column, name: Any = None) -> Any:
    import pandas as pd

    values = _restored_values(column)
    return pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)


def _restored_values(column: Column) -> Any:
    """Return numbers and text as arrays, which are much quicker to make, and all else as a Series."""
    import pandas as pd

    if column.storage is Storage.NUMBERS:
        return column.values
    if column.storage is Storage.OBJECTS and isinstance(dtype := _dtype_named(column.dtype), pd.StringDtype):
        return pd.array(column.values, dtype=dtype)
    return restored_column(column)


@lru_cache
def _dtype_named(name: str) -> Any:
    import pandas as pd

    return pd.api.types.pandas_dtype(name)


def restored_column(column: Column) -> Any:
    """Return the column as a Series."""
    import pandas as pd

    values, details = column.values, column.details
    match column.storage:
        case Storage.NULLABLE:
            array = pd.array(values, dtype=column.dtype)
            array[details[0]] = pd.NA
        case Storage.OBJECTS:
            if column.dtype == "str":
                # pandas 2 has no such dtype, and keeps these as objects.
                values = [np.nan if text is None else text for text in values]
            return pd.Series(_object_array(values), dtype=column.dtype)
        case Storage.DURATIONS:
            array = values.view(column.dtype)
        case Storage.TIMES if details[1] is not None:
            utc = pd.Series(details[1].view(f"M8[{details[0]}]")).dt.tz_localize("UTC")
            return utc.dt.tz_convert(pd.api.types.pandas_dtype(column.dtype).tz)
        case Storage.TIMES:
            array = values.view(column.dtype)
        case Storage.PERIODS:
            array = pd.arrays.PeriodArray(details[0], dtype=pd.api.types.pandas_dtype(column.dtype))
        case Storage.CATEGORIES:
            array = pd.Categorical.from_codes(values, _index(details[0]), details[1])
        case Storage.INTERVALS:
            array = pd.arrays.IntervalArray.from_arrays(_index(details[0]), _index(details[1]), details[2])
        case _:
            array = values
    return pd.Series(array)


def _object_array(items: list[Any]) -> Any:
    return np.fromiter(items, object, len(items))


def _judged_column(column: Column) -> Any:
    import pandas as pd

    if column.storage is Storage.TIMES:
        return pd.Series(column.values.view(f"M8[{column.details[0]}]"))
    values = plain_column(column)
    if type(values) is list:
        return pd.Series(_object_array(values), dtype=object)
    return pd.Series(values.astype(complex if values.dtype.kind == "c" else float))


def _judged_labels(labels: Labels) -> Any:
    import pandas as pd

    cells = [_object_array(level.cells()) for level in labels.levels]
    levels = [pd.Index(level, dtype=object, tupleize_cols=False) for level in cells]
    return pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
