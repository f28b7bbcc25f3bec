"""Keeps the grader's arrays, lists, dicts and sets in step with a host's copies of them."""

import operator
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from autograder.values.codecs import PLAIN_TYPES
from autograder.values.references import Part

_DICTS = (dict, Counter, OrderedDict, defaultdict)
_CONTAINERS = (*_DICTS, list, deque, set)


class Parts:
    """What can change within one value. The other side's copy has the same parts in the same order."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.items = list(_mutables(value))
        self.positions = {id(item): position for position, item in enumerate(self.items)}
        self._before = [_contents(item) for item in self.items]

    def reference(self, value: Any) -> Any:
        """Return a `Part` for a value that is one of these parts, and any other value as it is."""
        position = self.positions.get(id(value))
        return value if position is None else Part(position)

    def changes(self) -> list[tuple[int, Any]]:
        """Return the position and the present contents of each part that has changed."""
        return [
            (position, _shallow_copy(item))
            for position, (item, before) in enumerate(zip(self.items, self._before, strict=True))
            if not _is_same(before, _contents(item))
        ]

    def apply(self, changes: Any) -> list[Any]:
        """Make the other side's changes. Return each changed part, as often as the value holds it."""
        for position, contents in changes:
            _overwrite(self.items[position], contents)
        changed = {id(self.items[position]) for position, _ in changes}
        return [item for item in self.items if id(item) in changed]

    def is_held(self) -> bool:
        """Return whether anything else refers to one of the parts. It errs towards yes."""
        own = Counter(map(id, [self.value, *self.items]))
        own.update(id(child) for before in self._before if type(before) is list for child in before)
        own.update(
            id(child) for position in self.positions.values() for child in children(self.items[position])
        )
        # One reference is the argument of `getrefcount`.
        return any(sys.getrefcount(self.items[at]) - 1 > own[key] for key, at in self.positions.items())


class Copies(dict[int, Parts]):
    """The values that both sides have, by the number of the call with which each crossed."""

    def changes(self, encode: Callable[[Any, Parts], bytes]) -> list[tuple[int, bytes]]:
        """Return what has changed since the last message. Every message carries this."""
        found = []
        for number, parts in self.items():
            if changes := parts.changes():
                found.append((number, encode(changes, parts)))
                self[number] = Parts(parts.value)
        return found

    def find(self, value: Any) -> Part | None:
        """Return where the other side has its copy of `value`, if it has one."""
        for number, parts in self.items():
            if id(value) in parts.positions:
                return Part(parts.positions[id(value)], number)
        return None


def children(value: Any) -> Iterable[Any]:
    """Return what a container that travels by value holds."""
    if type(value) in _DICTS:
        return [item for pair in value.items() for item in pair]
    if _is_array(value) and value.dtype.kind == "O":
        return np.asarray(value).flat
    if type(value) is slice:
        return value.start, value.stop, value.step
    return value if type(value) in (list, tuple, deque, set, frozenset) else ()


def _is_array(value: Any) -> bool:
    # Not `isinstance`, which would consult a proxy's `__class__`.
    return issubclass(type(value), np.ndarray) and value.dtype.kind in "biufcSUMmO"


def _mutables(value: Any) -> Iterator[Any]:
    if type(value) is defaultdict and value.default_factory not in (None, *PLAIN_TYPES):
        return  # It does not travel by value.
    if type(value) in _CONTAINERS or _is_array(value):
        yield value
    for child in children(value):
        if type(child) is tuple or type(child) in _CONTAINERS or _is_array(child):
            yield from _mutables(child)


def _overwrite(item: Any, contents: Any) -> None:
    if type(contents) is not type(_shallow_copy(item)):
        raise ValueError("a change of type")
    if _is_array(item):
        fits = item.size == contents.size and item.dtype.kind == contents.dtype.kind
        if fits and item.flags.writeable:
            np.asarray(item)[...] = contents.reshape(item.shape)
    elif type(contents) is list:
        item.clear()
        item.extend(contents)
    else:
        item.clear()
        item.update(contents)


def _contents(item: Any) -> Any:
    if _is_array(item) and item.dtype.kind != "O":
        return np.asarray(item).tobytes()
    return list(children(item))


def _is_same(before: Any, now: Any) -> bool:
    if type(now) is bytes:
        return bool(before == now)
    return len(before) == len(now) and all(map(operator.is_, before, now))


def _shallow_copy(item: Any) -> Any:
    if _is_array(item):
        return np.array(item)
    if type(item) in _DICTS:
        return dict(item)
    return set(item) if type(item) is set else list(item)
