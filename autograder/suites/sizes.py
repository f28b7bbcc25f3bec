"""Bounds what a value from student code can cost a suite that uses it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from autograder.protocol import MAX_SHARED_BYTES
from autograder.values.wire import MAX_DEPTH
from autograder.values.write_back import children

_BYTES_AN_ITEM = 16


def is_vast(value: Any, on_text: Callable[[str], None]) -> bool:
    """Return whether the value is far larger in use than on the wire, as a list that repeats another is."""
    room = 4 * MAX_SHARED_BYTES
    level = [value]
    for _ in range(2 * MAX_DEPTH):
        below: list[Any] = []
        for item in level:
            if type(item) is float:
                continue
            if type(item) is str:
                on_text(item)
            room -= _own_cost(item)
            below += (item.args, vars(item)) if issubclass(type(item), BaseException) else children(item)
            if room < _BYTES_AN_ITEM * len(below):
                return True
        if not below:
            return False
        room -= _BYTES_AN_ITEM * len(below)
        level = below
    return True


def _own_cost(item: Any) -> int:
    kind = type(item)
    if kind is str:
        return len(item)
    if kind is int:
        # Printing an integer takes time in the square of its length.
        return int((item.bit_length() // 100) ** 2)
    if kind is range:
        return 2 * _BYTES_AN_ITEM * len(item)
    if issubclass(kind, np.ndarray):
        # An empty array can still have very many rows.
        return int(item.nbytes or 4 * _BYTES_AN_ITEM * math.prod(filter(None, item.shape)))
    return 0
