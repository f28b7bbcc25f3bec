"""Puts a result in the form that judges compare, where values count and types do not."""

import datetime
import math
import numbers
from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from autograder.values import wire
from autograder.values.records import Record, is_from_a_library
from autograder.values.references import Opaque

_KEPT = frozenset({str, bytes, list, tuple, dict, set, frozenset, int, complex, Opaque})
_BASES: tuple[type[Any], ...] = (int, complex, bytes, list, tuple, set, frozenset)


def encode_answer(value: Any, limit: float = math.inf) -> bytes:
    """Return a message for any result at all. What is not data arrives as the name of its type."""
    return wire.encode(value, limit, partial(_any_answer, limit))


def encode_expected(value: Any) -> bytes:
    """Return a message for a reference's result, or raise `NotData` if some of it would be lost."""
    return wire.encode(value, convert=partial(as_answer, math.inf))


def _any_answer(limit: float, value: Any) -> Any:
    try:
        return as_answer(limit, value)
    except wire.NotData:
        pass
    # Another library's array counts by its values.
    if hasattr(type(value), "__array__") and not is_from_a_library(value):
        array = np.asarray(value)
        if array.ndim or array.item() is not value:
            return _array_answer(limit, array)
    return Opaque(type(value).__name__)


def as_answer(limit: float, value: Any) -> Any:
    """Return the plainest value that equals `value`, which may have at most `limit` entries."""
    if type(value) in _KEPT or wire.is_numeric_array(value):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, np.ndarray | np.generic) and not isinstance(value, bytes):
        return _array_answer(limit, value)
    if isinstance(value, Record):
        return value
    if is_from_a_library(value):
        from autograder.values import libraries

        if (answer := libraries.as_answer(limit, value)) is not None:
            return answer
    if isinstance(value, datetime.date | datetime.timedelta):
        return _array_answer(limit, np.array(value, "m8" if isinstance(value, datetime.timedelta) else "M8"))
    if isinstance(value, range | deque):
        if len(value) > limit:
            raise wire.TooLarge("it is too large")
        return list(value)
    for plain in _BASES:
        if isinstance(value, plain):
            return plain(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, numbers.Number):
        return float(value)  # type: ignore[arg-type]
    raise wire.NotData(value)


def _array_answer(limit: float, value: Any) -> Any:
    array = np.asarray(value)
    if array.size > limit:
        raise wire.TooLarge("it is too large")
    kind = array.dtype.kind
    if kind in "biufc":
        native = array.dtype.newbyteorder("=")
        is_usual = wire.is_numeric_array(np.empty(0, native))
        array = array.astype(native if is_usual else complex if kind == "c" else float)
    elif kind == "M":
        # One instant reads the same in every unit.
        array = np.asarray(np.datetime_as_string(array, "ns"))
    elif kind == "m":
        array = np.asarray(array / np.timedelta64(1, "s"))
    # `np.ma` is slow to import, and only its arrays have this attribute.
    mask = getattr(value, "_mask", None)
    if mask is not None and mask.dtype == bool and mask.any():
        array = np.ma.MaskedArray(array, mask)
    if array.dtype.kind in "biufc":
        return array
    plain = array.tolist()
    return plain if plain is None or type(plain) in (bool, float) else _any_answer(limit, plain)
