"""Finds the record for a value of PyTorch's, pandas' or SciPy's.

A confined host cannot read the engine's files, so this imports all that a host needs for records, and none
of the libraries. The warm process imports it for an assignment that has packages.
"""

import math
from typing import Any

from autograder.values import from_pandas, sparse, tables, tensors
from autograder.values.records import Record, TooLarge, package_of

FROM_PARTS: dict[str, Any] = {
    kind.tag: kind.from_parts for kind in (tensors.Tensor, sparse.Sparse, tables.Table, tables.PandasValue)
}


def as_argument(value: Any) -> Record | None:
    """Return the record from which the value can be made again as it is, if there is one."""
    kind = type(value)
    package = package_of(kind)
    if package == "torch":
        return tensors.as_argument(value)
    if package == "scipy" and kind.__name__ in sparse.CLASSES:
        return sparse.as_record(value, kind.__name__)
    if package == "pandas":
        return from_pandas.as_argument(value)
    return None


def as_answer(limit: float, value: Any) -> Any:
    """Return what stands for a result of at most `limit` entries, or None if it is not data."""
    for kind in type(value).__mro__:
        package = package_of(kind)
        if package == "scipy" and kind.__name__ in sparse.CLASSES:
            _require(value.nnz <= limit and math.prod(value.shape) <= sparse.MAX_ENTRIES)
            return sparse.as_record(value, kind.__name__)
        if package == "torch" and kind.__name__ == "Tensor":
            _require(value.numel() <= limit)
            return tensors.as_answer(value)
        if package == "pandas":
            _require(from_pandas.size_of(value) <= limit)
            return from_pandas.as_answer(value)
    return None


def _require(fits: bool) -> None:
    if not fits:
        raise TooLarge("it is too large")
