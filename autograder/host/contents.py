"""The plain data in one of the student's objects. The grader checks the object's comparisons against it."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from autograder.values.shared.containers import attributes_of

_MAX_ITEMS = 10**5
# An object that has no length may go on for ever.
_MAX_UNCOUNTED_ITEMS = 1000
_SCALARS = (bool, int, float, complex, str, bytes, type(None), np.generic)
_NUMBERS = (int, float, complex, np.number, np.ndarray)
_DATA = (*_SCALARS, list, tuple, dict, set, frozenset, np.ndarray)


def held_value(item: Any) -> tuple[Any, ...]:
    """Return, in a tuple, a plain value that the object equals, or else the first that holds its numbers."""
    candidates = list(_candidates(item))
    for candidate in candidates:
        with contextlib.suppress(Exception):
            if np.all(item == candidate):
                return (candidate,)
    return tuple(one for one in candidates if isinstance(one, (*_NUMBERS, list)))[:1]


def members(item: Any) -> tuple[list[Any]]:
    """Return, in a tuple, the object's items, or else all the scalars and flat tuples within it."""
    if isinstance(item, str):
        return ([str.__str__(item)],)
    with contextlib.suppress(Exception):
        return (_items(item),)
    found, seen = [item], {id(item)}
    for part in found:
        if len(found) > _MAX_ITEMS:
            break
        inner = [*part, *part.values()] if type(part) is dict else gc.get_referents(part)
        for one in inner:
            if id(one) not in seen and not isinstance(one, type | ModuleType | FunctionType):
                seen.add(id(one))
                found.append(one)
    return ([part for part in found if isinstance(part, _SCALARS) or _is_flat_tuple(part)],)


def _candidates(item: Any) -> Iterator[Any]:
    kind = type(item)
    conversions: list[Callable[[Any], Any]] = []
    if hasattr(kind, "__array__"):
        conversions.append(np.array)
    if hasattr(kind, "__index__"):
        conversions.append(int)
    conversions.append(float)
    if hasattr(kind, "keys") and hasattr(kind, "__len__"):
        conversions.append(dict)
    for convert in conversions:
        with contextlib.suppress(Exception):
            yield convert(item)
    with contextlib.suppress(Exception):
        items = _items(item)
        yield from (container(items) for container in (list, tuple, set))
    attributes = attributes_of(item).values()
    yield from (one for one in attributes if isinstance(one, _DATA))
    yield tuple(attributes)
    with contextlib.suppress(Exception):
        yield str(item)


def _items(item: Any) -> list[Any]:
    if hasattr(type(item), "__next__"):
        raise TypeError("listing it would use it up")
    limit = _MAX_ITEMS if hasattr(type(item), "__len__") else _MAX_UNCOUNTED_ITEMS
    items = list(islice(item, limit + 1))
    if len(items) > limit:
        raise ValueError("it has too many items")
    return items


def _is_flat_tuple(value: Any) -> bool:
    return type(value) is tuple and all(isinstance(part, _SCALARS) for part in value)
