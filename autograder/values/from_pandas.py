"""Takes pandas' objects apart."""

from typing import Any

import numpy as np

from autograder.values.columns import Column, Labels, Storage
from autograder.values.numeric import is_numeric_array
from autograder.values.records import Record
from autograder.values.tables import PandasValue, Table


class _Inexact(Exception):
    """The object could not be made again from its record."""


def as_argument(value: Any) -> Record | None:
    """Return the record from which the value can be made again, if there is one."""
    import pandas as pd  # type: ignore[import-untyped, unused-ignore]

    is_subclass = not type(value).__module__.startswith("pandas")
    is_table = isinstance(value, pd.Series | pd.DataFrame)
    has_settings = is_table and (value.attrs or not value.flags.allows_duplicate_labels)
    if is_subclass or has_settings:
        return None
    try:
        return _record(value, exact=True)
    except _Inexact:
        return None


def as_answer(value: Any) -> Any:
    """Return a table's record, the plain values of an index, array or scalar, or else None."""
    record = _record(value, exact=False)
    if not isinstance(record, PandasValue):
        return record
    if record.labels.levels[0].storage is Storage.OBJECTS and record.kind != "scalar":
        return _objects(value, exact=False)
    return record.plain()


def size_of(value: Any) -> int:
    """Return the number of entries of a table, an index or an array."""
    import pandas as pd

    has_entries = isinstance(value, pd.Series | pd.DataFrame | pd.Index | pd.api.extensions.ExtensionArray)
    return max(value.size, len(value)) if has_entries else 1


def _record(value: Any, exact: bool) -> Record | None:
    import pandas as pd

    if isinstance(value, pd.Series):
        return Table.series(_labels(value.index, exact), _column(value, exact), value.name)
    if isinstance(value, pd.DataFrame):
        data = tuple(_column(column, exact) for _, column in value.items())
        return Table(False, _labels(value.index, exact), _labels(value.columns, exact), data)
    if isinstance(value, pd.Index):
        return PandasValue("index", _labels(value, exact))
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return PandasValue("array", Labels((_column(pd.Series(value), exact),)))
    if (
        isinstance(value, pd.Timestamp | pd.Timedelta | pd.Period | pd.Interval)
        or value is pd.NaT
        or value is pd.NA
    ):
        series = pd.Series([value], dtype="Int64" if value is pd.NA else None)
        return PandasValue("scalar", Labels((_column(series, exact),)))
    return None


def _labels(index: Any, exact: bool) -> Labels:
    import pandas as pd

    names = tuple(index.names)
    if isinstance(index, pd.MultiIndex):
        levels = tuple(
            Column(Storage.CATEGORIES, "category", np.asarray(codes), (_column(level, exact), False))
            for level, codes in zip(index.levels, index.codes, strict=True)
        )
        return Labels(levels, names, is_multi=True)
    steps = (index.start, index.stop, index.step) if isinstance(index, pd.RangeIndex) else None
    frequency = index.freqstr if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) else None
    if exact and frequency and not _is_named_by(index.freq, frequency, pd.tseries.frequencies.to_offset):
        raise _Inexact
    return Labels((_column(index, exact),), names, steps=steps, frequency=frequency)


def _column(values: Any, exact: bool) -> Column:
    """Return the column for a Series or an Index."""
    import pandas as pd

    dtype, name = values.dtype, str(values.dtype)
    if isinstance(dtype, np.dtype) and is_numeric_array(numbers := values.to_numpy()):
        return Column(Storage.NUMBERS, name, numbers)
    array = values.array
    if isinstance(dtype, pd.StringDtype):
        return Column(Storage.OBJECTS, name, array.to_numpy(object, na_value=None).tolist())
    if isinstance(array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        numbers = array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return Column(Storage.NULLABLE, name, numbers, (array.isna(),))
    if isinstance(array, pd.Categorical):
        categories = _column(array.categories, exact)
        return Column(Storage.CATEGORIES, name, np.asarray(array.codes), (categories, bool(array.ordered)))
    if isinstance(array, pd.arrays.TimedeltaArray):
        return Column(Storage.DURATIONS, name, array.asi8, (array.unit,))
    if isinstance(array, pd.arrays.DatetimeArray):
        if exact and not _is_named_by(dtype, name, pd.api.types.pandas_dtype):
            raise _Inexact
        utc_ticks = None if array.tz is None else array.asi8
        return Column(Storage.TIMES, name[:100], array.tz_localize(None).asi8, (array.unit, utc_ticks))
    if isinstance(array, pd.arrays.PeriodArray):
        texts = [None if period is pd.NaT else str(period) for period in array]
        return Column(Storage.PERIODS, name, texts, (array.asi8,))
    if isinstance(array, pd.arrays.IntervalArray):
        ends = _column(array.left, exact), _column(array.right, exact)
        return Column(Storage.INTERVALS, name[:100], array.isna(), (*ends, array.closed))
    if exact and name != "object":
        raise _Inexact
    return Column(Storage.OBJECTS, name[:100], _objects(values, exact))


def _objects(values: Any, exact: bool) -> list[Any]:
    """Return the items. Unless `exact`, each kind of missing value becomes None."""
    import pandas as pd

    items = np.array(values, object)
    if not exact:
        items[np.asarray(pd.isna(values))] = None
    return list(items)


def _is_named_by(value: Any, name: str, look_up: Any) -> bool:
    try:
        return bool(look_up(name) == value)
    except (TypeError, ValueError):
        return False
