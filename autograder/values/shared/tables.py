"""Makes pandas' and SciPy's values real on both sides, from records that a host may have forged."""

import io
import math
import re
from functools import cache
from typing import Any

import numpy as np

from autograder.values.records import exactly, vector
from autograder.values.shared.mirror import Copied, Kind

# pandas looks a dtype up by its name, and would read the file that a time zone names.
_DTYPES = {
    "nullable": r"U?Int\d\d?|Float\d\d|boolean",
    "objects": r"object|str|string",
    "durations": r"timedelta64\[\w\w?\]",
    "times": r"datetime64\[\w\w?(, (?!dateutil)[A-Za-z][\w/:+-]*)?\]",
    "periods": r"period\[[\w-]+\]",
}
_FREQUENCY = r"[\w-]{1,20}"
# A compressed matrix takes memory for each row, however few entries it has.
_MAX_SIDE = 2**25
_DATA_PACKAGES = ("builtins", "copyreg", "datetime", "numpy", "pandas", "pyarrow")


class Table(Kind):
    """A DataFrame or a Series."""

    tag = "table"

    def make(self, *header: Any) -> Any:
        ((parts, attributes),) = header
        table = from_pandas_parts("table", parts)
        table.attrs = dict(exactly(tuple, attributes))
        return table

    def state(self, item: Any) -> Any:
        bare = item.copy(deep=False)
        bare.attrs = {}
        return pandas_parts(bare), tuple(item.attrs.items())

    def restore(self, item: Any, state: Any) -> None:
        table = exactly(type(item), self.make(state))
        item.__init__(table)
        item.attrs = table.attrs
        if table.ndim == 1:
            item.name = table.name

    def snapshot(self, item: Any) -> Any:
        written = io.BytesIO()
        try:
            _fingerprinter()(written, protocol=5).dump(item)
        except Exception:
            return object()  # It equals no other snapshot, so the table crosses each time.
        return written.getvalue()


class Sparse(Kind):
    tag = "sparse"

    def make(self, *header: Any) -> Any:
        import scipy.sparse  # type: ignore[import-untyped, unused-ignore]

        from autograder.values.sparse import CLASSES

        ((name, shape, (values, *coordinates)),) = header
        if name not in CLASSES or math.prod(shape) > 2**62 or max(shape) > _MAX_SIDE:
            raise ValueError("not a sparse matrix")
        places = tuple(vector(axis, "i") for axis in coordinates)
        return getattr(scipy.sparse, name)(scipy.sparse.coo_array((vector(values), places), shape=shape))

    def state(self, item: Any) -> Any:
        return type(item).__name__, tuple(map(int, item.shape)), Copied(_entries_of(item))

    def restore(self, item: Any, state: Any) -> None:
        vars(item).update(vars(exactly(type(item), self.make(state))))

    def snapshot(self, item: Any) -> Any:
        import pickle

        # Older dictionaries of keys hold their entries as a dict does.
        return pickle.dumps((vars(item), [*dict.items(item)] if isinstance(item, dict) else None))


TABLE, SPARSE = Table(), Sparse()


def kind_of(value: Any) -> Kind | None:
    """Return the kind of a table or a sparse matrix that can be made again as it is."""
    name, package = type(value).__name__, type(value).__module__.partition(".")[0]
    if package == "pandas" and name in ("DataFrame", "Series"):
        return TABLE if TABLE.state(value)[0] else None
    if package == "scipy" and name.endswith(("_matrix", "_array")):
        from autograder.values.sparse import CLASSES

        return SPARSE if name in CLASSES and max(value.shape) <= _MAX_SIDE else None
    return None


def pandas_parts(value: Any) -> Copied | None:
    """Return the parts of a table, an index, an array or a scalar, if it has such."""
    from autograder.values.from_pandas import as_argument

    record = as_argument(value)
    return Copied(tuple(record.parts())) if record and _is_safe(record) else None


def from_pandas_parts(tag: str, parts: Any) -> Any:
    from autograder.values.libraries import FROM_PARTS

    record = FROM_PARTS[tag](*parts)
    if not _is_safe(record):
        raise ValueError("not a safe table")
    try:
        return record.restored()
    except Exception as error:
        raise ValueError("not a table") from error


@cache
def _fingerprinter() -> Any:
    """Return a pickler that writes only the id of a cell that is not data. Its output is never loaded."""
    import pickle

    class Fingerprinter(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            is_data = callable(part) or type(part).__module__.startswith(_DATA_PACKAGES)
            is_proxy = hasattr(type(part), "_remote_")
            return NotImplemented if is_data and not is_proxy else (int, (id(part),))

    return Fingerprinter


def _is_safe(record: Any) -> bool:
    if record.tag == "pandas":
        return _are_safe_labels(record.labels)
    labels = record.index, record.columns
    return all(map(_are_safe_labels, labels)) and all(map(_is_safe_column, record.data))


def _are_safe_labels(labels: Any) -> bool:
    if labels.steps and len(range(*labels.steps)) != labels.length:
        return False
    if labels.frequency and not re.fullmatch(_FREQUENCY, labels.frequency):
        return False
    return all(map(_is_safe_column, labels.levels))


def _is_safe_column(column: Any) -> bool:
    inner = (detail for detail in column.details if type(detail) is type(column))
    is_named_safely = re.fullmatch(_DTYPES.get(column.storage.value, ".*"), column.dtype)
    return bool(is_named_safely) and all(map(_is_safe_column, inner))


def _entries_of(matrix: Any) -> tuple[Any, ...]:
    # A transpose shares its arrays, and keeps a stale tail once the original drops entries. A copy has none.
    entries = matrix.copy().tocoo(copy=False)
    coordinates = (entries.row, entries.col) if entries.ndim == 2 else entries.coords
    return tuple(map(np.asarray, (entries.data, *coordinates)))
