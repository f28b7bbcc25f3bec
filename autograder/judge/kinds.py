"""Tells apart what a digest takes as equal: 3 and 3.0, a list and a tuple, and two orders of a dict."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from autograder.judge.batches import Arguments, array_in

# The name of an argument, and then the keys that lead into it. None stands for any member of a sequence.
Place = tuple[str | None, ...]

INTEGER, FLOAT, _LIST = "integer", "float", "list"


def kinds_in(calls: Iterable[Arguments]) -> dict[Place, set[str]]:
    """Return the kinds of number, sequence and dict that these calls hold, by place."""
    kinds: dict[Place, set[str]] = {}
    for arguments in calls:
        for name, argument in arguments.items():
            for place, kind in _kinds(argument, (name,)):
                kinds.setdefault(place, set()).add(kind)
    return kinds


def with_another_kind(value: Any, place: Place) -> Any:
    """Return the value with a float, the other sequence or a reversed dict at that place."""
    if place and isinstance(value, dict | list | tuple):
        step, rest = place[0], place[1:]
        members = [with_another_kind(item, rest) if key == step else item for key, item in _members(value)]
        return dict(zip(value, members, strict=True)) if isinstance(value, dict) else type(value)(members)
    if place:
        return value
    if isinstance(value, dict):
        return dict(reversed(value.items()))
    if isinstance(value, tuple):
        return list(value)
    if _kind_of(value) == _LIST:
        return tuple(value)
    return float(value) if _kind_of(value) == INTEGER else value


def floats_in(value: Any) -> set[Place]:
    """Return the places in a value that hold a single float."""
    return {place for place, kind in _kinds(value, ()) if kind == FLOAT}


def _kinds(value: Any, place: Place) -> Iterator[tuple[Place, str]]:
    if kind := _kind_of(value):
        yield place, kind
    if isinstance(value, dict | list | tuple):
        for key, member in _members(value):
            yield from _kinds(member, (*place, key))


def _kind_of(value: Any) -> str | None:
    if isinstance(value, dict):
        return f"keys {zlib.crc32(ascii(list(value)).encode())}"
    if isinstance(value, list | tuple):
        return type(value).__name__
    if isinstance(value, np.ndarray) and value.ndim and value.dtype.kind in "biu":
        return _LIST  # As an index it selects what a list does, and not what a tuple does.
    array = array_in(value)
    if array is None or array.ndim:
        return None
    return FLOAT if array.dtype.kind == "f" else INTEGER


def _members(holder: Any) -> Iterator[tuple[str | None, Any]]:
    """Yield the members of a dict or a sequence, each with its step in a `Place`."""
    if isinstance(holder, dict):
        return ((key if isinstance(key, str) else None, member) for key, member in holder.items())
    return ((None, member) for member in holder)
