"""The ways in which a value can lack the expected form, and the tests of what form a value has."""

from enum import Enum, auto
from typing import Any

import numpy as np

from autograder.values.records import Path, Record

NUMBERS = (int, float, complex, np.generic, np.ndarray)


class Differs(Enum):
    TYPE = auto()
    LENGTH = auto()
    KEYS = auto()
    SHAPE = auto()
    MASK = auto()
    DTYPE = auto()
    DETACHED = auto()
    # Of a table.
    COLUMNS = auto()
    COLUMN_ORDER = auto()
    ROWS = auto()
    INDEX = auto()
    # Which entries of a large sparse matrix are zero.
    ENTRIES = auto()


class Mismatch(Exception):
    """The value does not have the expected form."""

    def __init__(self, kind: Differs, path: Path, actual: Any, expected: Any) -> None:
        self.kind = kind
        self.path = path
        self.actual = actual
        self.expected = expected


def is_numeric(value: Any) -> bool:
    return isinstance(value, NUMBERS) or (type(value) in (list, tuple) and all(map(is_numeric, value)))


def is_tensor(value: Any) -> bool:
    return isinstance(value, Record) and value.tag == "tensor"


def is_table(value: Any) -> bool:
    return isinstance(value, Record) and value.tag == "table"


def as_array(value: Any) -> Any:
    """Return the value as an array, or None unless it is numbers in a regular shape."""
    if not is_numeric(value):
        value = value.plain() if isinstance(value, Record) else plain_items(value)
        if not is_numeric(value):
            return None
    try:
        array = np.asarray(value)
        return np.real_if_close(array.astype(complex)) if array.dtype.kind == "O" else array
    except (ValueError, OverflowError, TypeError):
        return None


def plain_items(value: Any) -> Any:
    """Return the value with arrays for its tensors and Series, a list of which may stand for an array."""
    if type(value) in (list, tuple):
        return [plain_items(item) for item in value]
    return value.plain() if isinstance(value, Record) and value.tag != "sparse" else value
