"""Mirrors Python's own containers, files in memory, and objects that are no more than their attributes."""

import copyreg
import io
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Sequence
from operator import is_
from types import SimpleNamespace
from typing import Any

from autograder.values.codecs import distinct
from autograder.values.records import exactly
from autograder.values.shared.classes import is_special
from autograder.values.shared.mirror import Items, Kind
from autograder.values.shared.obstacles import CannotCross, Obstacle, rehearse

_HEAP_TYPE = 1 << 9
_IMMUTABLE_TYPE = 1 << 8


class Collection(Kind):
    """A list, a deque or a set. Its base class does the work, since a subclass may count each use."""

    is_made_empty = True

    def __init__(self, base: Any, settings: tuple[str, ...] = ()) -> None:
        """`settings` are the attributes that a new one is made with."""
        self.base = base
        self.tag = base.__name__
        self._settings = settings

    def header(self, item: Any) -> tuple[Any, ...]:
        return tuple(getattr(item, name) for name in self._settings)

    def make(self, *header: Any) -> Any:
        if len(header) != len(self._settings):
            raise ValueError("not its settings")
        return deque(maxlen=header[0]) if self.base is deque else self.base(*header)

    def snapshot(self, item: Any) -> list[Any]:
        return [*self.base.__iter__(item)]

    def state(self, item: Any) -> Any:
        if self.base not in (list, deque):
            check_keys([*self.base.__iter__(item)])
        return Items(tuple(self.snapshot(item)))

    def is_unchanged(self, item: Any, snapshot: Any) -> bool:
        return are_same(self.snapshot(item), snapshot)

    def restore(self, item: Any, state: Any) -> None:
        exactly(tuple, state)
        contents = set(distinct(state)) if self.base is set else state
        self.base.clear(item)
        (set.update if self.base is set else self.base.extend)(item, contents)


class Mapping(Collection):
    def snapshot(self, item: Any) -> list[Any]:
        return [*self.base.keys(item), *self.base.values(item)]

    def restore(self, item: Any, state: Any) -> None:
        pairs = _dict_from(state)
        self.base.clear(item)
        for key, value in pairs.items():
            self.base.__setitem__(item, key, value)


class Instance(Kind):
    """An object whose class both sides have. Only attributes cross, so its methods stay its own."""

    tag = "instance"
    is_made_empty = True

    def header(self, item: Any) -> tuple[Any, ...]:
        return (type(item),)

    def make(self, *header: Any) -> Any:
        (kind,) = header
        return _layout_of(kind).__new__(kind)

    def state(self, item: Any) -> Any:
        attributes = attributes_of(item)
        return Items((*attributes, *attributes.values())), Items(tuple(_contents_of(item)))

    def snapshot(self, item: Any) -> Any:
        attributes = attributes_of(item)
        return [*attributes, *attributes.values(), *_contents_of(item)]

    def is_unchanged(self, item: Any, snapshot: Any) -> bool:
        return are_same(self.snapshot(item), snapshot)

    def restore(self, item: Any, state: Any) -> None:
        attributes, contents = state
        now, before = _dict_from(attributes), attributes_of(item)
        for name in now.keys() - before.keys():
            self.check_new_name(item, exactly(str, name))
        slots = _slots_of(type(item))
        for name in slots:
            if name in now:
                object.__setattr__(item, name, now.pop(name))
            elif name in before:
                object.__delattr__(item, name)
        own = _dict_of(item)
        own.clear()
        own.update(now)
        if container := CONTAINERS.get(_layout_of(type(item))):
            container.restore(item, contents)

    def check_new_name(self, item: Any, name: str) -> None:
        """Raise if the other side may not give the object this attribute."""


class GuardedInstance(Instance):
    """The grader's kind: no attribute from a host may hide a method, or be one that Python acts on."""

    def __init__(self, is_common: Callable[[Any], bool]) -> None:
        """`is_common` tells the classes of which a host may make an object."""
        self._is_common = is_common

    def make(self, *header: Any) -> Any:
        (kind,) = header
        if not (self._is_common(kind) and has_plain_layout(kind)):
            raise ValueError("not a common class")
        return super().make(kind)

    def check_new_name(self, item: Any, name: str) -> None:
        if is_special(name) or callable(getattr(type(item), name, None)):
            raise CannotCross(Obstacle.METHOD_REPLACED)


class Bytes(Kind):
    tag = "bytearray"

    def make(self, *header: Any) -> Any:
        return bytearray(exactly(bytes, *header))

    def state(self, item: Any) -> Any:
        return bytes(item)

    snapshot = state

    def restore(self, item: Any, state: Any) -> None:
        item[:] = exactly(bytes, state)


class MemoryFile(Kind):
    def __init__(self, base: type) -> None:
        self.base = base
        self.tag = base.__name__

    def make(self, *header: Any) -> Any:
        item = self.base()
        self.restore(item, *header)
        return item

    def state(self, item: Any) -> Any:
        return None if item.closed else (item.getvalue(), item.tell())

    snapshot = state

    def restore(self, item: Any, state: Any) -> None:
        if state is None:
            item.close()
            return
        contents, position = state
        item.seek(0)
        item.truncate()
        item.write(contents)
        item.seek(min(position, len(contents)))


CONTAINERS: dict[type, Collection] = {
    kind.base: kind
    for kind in (
        Collection(list),
        Collection(set),
        Collection(deque, ("maxlen",)),
        Mapping(dict),
        Mapping(Counter),
        Mapping(OrderedDict),
        Mapping(defaultdict, ("default_factory",)),
    )
}
KINDS: dict[type, Kind] = {
    **CONTAINERS,
    bytearray: Bytes(),
    io.StringIO: MemoryFile(io.StringIO),
    io.BytesIO: MemoryFile(io.BytesIO),
}


def has_plain_layout(kind: type) -> bool:
    """Return whether an object of this class holds nothing but attributes, and perhaps items."""
    return _layout_of(kind) in (object, SimpleNamespace, list, set, dict, OrderedDict)


def check_keys(keys: Sequence[Any]) -> None:
    """Raise if the other end would refuse these keys. Hashing any but data could run either side's code."""
    rehearse(distinct, [key for key in keys if type(key) in (int, float)])


def are_same(items: Any, others: Any) -> bool:
    """Return whether both hold the very same objects, in the same order."""
    return len(items) == len(others) and all(map(is_, items, others))


def _dict_from(keys_then_values: Any) -> dict[Any, Any]:
    half = len(exactly(tuple, keys_then_values)) // 2
    return dict(zip(distinct(keys_then_values[:half]), keys_then_values[half:], strict=True))


def _layout_of(kind: Any) -> Any:
    """Return the nearest base that is written in C."""
    while kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE and not _has_own_allocator(kind):
        kind = kind.__base__
    return kind


def _has_own_allocator(kind: type) -> bool:
    return type(vars(kind).get("__new__")) is type(len)


def _contents_of(item: Any) -> list[Any]:
    container = CONTAINERS.get(_layout_of(type(item)))
    return container.snapshot(item) if container else []


def _slots_of(kind: type) -> list[str]:
    return copyreg._slotnames(kind)  # type: ignore[attr-defined, no-any-return]


def _dict_of(item: Any) -> dict[str, Any]:
    return object.__getattribute__(item, "__dict__") if type(item).__dictoffset__ else {}


def attributes_of(item: Any) -> dict[str, Any]:
    attributes = dict(_dict_of(item))
    for name in _slots_of(type(item)):
        try:
            attributes[name] = object.__getattribute__(item, name)
        except AttributeError:
            continue
    return attributes
