"""Bounds what a value from student code can cost a suite that uses it."""

import math
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from autograder.suites.proxies import Proxy
from autograder.values.shared.messages import MAX_BYTES
from autograder.values.shared.obstacles import CannotCross, Obstacle

_BYTES_AN_ITEM = 16
_ROOM = 2 * MAX_BYTES
_SMALL = frozenset({float, bool, type(None)})
_WITHOUT_PARTS = _SMALL | {int, str, bytes}


def is_vast(values: Iterable[Any]) -> bool:
    """Return whether one is far larger in use than on the wire, as a list that repeats another is."""
    # By id. A value that holds itself meets its own size while that is still 0.
    sizes: dict[int, float] = {}
    has_ring = False
    for value in filter(_may_be_large, values):
        if not _may_hold(value):
            if _own_cost(value) > _ROOM:
                return True
            continue
        pending = [(value, False)]
        while pending:
            item, is_ready = pending.pop()
            if is_ready:
                inner = _children(item)
                total = sum(sizes.get(id(child)) or _own_cost(child) for child in inner)
                sizes[id(item)] = _own_cost(item) + total
                if sizes[id(item)] > _ROOM:
                    if has_ring:
                        # A graph of lists has very many paths, and may be a right answer.
                        raise CannotCross(Obstacle.TOO_LARGE)
                    return True
            elif id(item) in sizes:
                has_ring |= not sizes[id(item)]
            else:
                sizes[id(item)] = 0
                pending.append((item, True))
                pending += [(child, False) for child in _children(item) if _may_hold(child)]
    return False


def _may_be_large(value: Any) -> bool:
    return type(value) not in _SMALL and not issubclass(type(value), Proxy)


def _may_hold(item: Any) -> bool:
    return type(item) not in _WITHOUT_PARTS


def _children(value: Any) -> Iterable[Any]:
    kind = type(value)
    if kind in (list, tuple, deque, set, frozenset):
        return value  # type: ignore[no-any-return]
    if kind in (dict, Counter, OrderedDict, defaultdict):
        return [*value, *value.values()]
    if kind is np.ndarray and value.dtype.kind == "O":
        return value.ravel().tolist()  # type: ignore[no-any-return]
    if issubclass(kind, BaseException):
        return [*value.args, *vars(value).values()]
    return (value.start, value.stop, value.step) if kind is slice else ()


def _own_cost(item: Any) -> int:
    kind = type(item)
    if kind in (str, bytes):
        return _BYTES_AN_ITEM + len(item)
    if kind is int:
        # Printing an integer takes time in the square of its length.
        return int(_BYTES_AN_ITEM + (item.bit_length() // 100) ** 2)
    if kind is range:
        return _BYTES_AN_ITEM * (1 + 2 * abs((item.stop - item.start) // item.step))  # type: ignore[no-any-return]
    if issubclass(kind, np.ndarray):
        # An empty array can still have very many rows.
        return int(item.nbytes or 4 * _BYTES_AN_ITEM * math.prod(filter(None, item.shape)))
    return _BYTES_AN_ITEM
