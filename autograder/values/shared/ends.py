"""One end of a suite's calls: it packs values for the `wire`, and unpacks the other end's.

A packed value is a number, text or bytes, a tuple of packed values, or a node: a list that starts with a tag.
What can change is mirrored. What cannot be copied is lent, and the other end gets a stand-in.
"""

import sys
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from operator import eq
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from autograder.values import wire
from autograder.values.records import exactly, vector
from autograder.values.shared import arrays, constants, containers, tables, tensors
from autograder.values.shared.arrays import Copied
from autograder.values.shared.mirror import Kind, Mirror
from autograder.values.shared.obstacles import CannotCross, Obstacle

Node = list[Any]
_NUMBERS = {int, float, bool, type(None)}
_NUMBERS_AND_BYTES = {*_NUMBERS, bytes}
_KEPT_AS_ARGUMENTS = (tuple, frozenset, str, bytes)
# Python keeps one copy of each name and small integer, which shows in `is`.
_MAX_NAME = 20
_SINGLE_INTEGERS = range(-5, 257)
_MANY = 50


class Message(NamedTuple):
    value: Any
    # The number and the packed state of each mirrored value that is new or has changed.
    states: tuple[tuple[int, Any], ...]
    # The mirrored values that the sender no longer holds, and the loans that it no longer needs.
    released: tuple[int, ...]
    returned: tuple[int, ...]
    # Whether its sender is still unpacking, as when a key must be hashed. Nothing else may change meanwhile.
    is_aside: bool


class Argument(NamedTuple):
    """A value that may come back later as the same object, even if it cannot change."""

    value: Any


class _Constant(Kind):
    def __init__(self, pack: Callable[[Any], Any]) -> None:
        self._pack = pack

    def header(self, item: Any) -> tuple[Any, ...]:
        return (_Packed(self._pack(item)),)


class _Packed(NamedTuple):
    packed: Any


class End:
    def __init__(self, first_number: int, instances: type[containers.Instance], *kinds: Kind) -> None:
        """`kinds` are this end's own."""
        self.mirror = Mirror(first_number)
        # The classes that both ends can name, by number, and the numbers by their ids.
        self.classes: dict[int, type] = {}
        self.class_numbers: dict[int, int] = {}
        # What this end has lent, and its stand-ins for what the other end has.
        self.lent: dict[int, Any] = {}
        self._borrowed: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._borrowed_numbers: dict[int, int] = {}
        self._dropped: list[int] = []
        self._windows = arrays.Windows(self.mirror.entries)
        self._view = arrays.View(self._windows)
        self._tensor = tensors.Tensor(self.may_show_leaf)
        self._constant = _Constant(self._pack_unmirrored)
        self.instance = instances(self.is_common)
        every_kind = (
            *containers.KINDS.values(),
            *(arrays.DENSE, arrays.STRIDED, arrays.MASKED, self._view),
            *(tables.TABLE, tables.SPARSE, self._tensor, self._constant, self.instance, *kinds),
        )
        self._kinds = {kind.tag: kind for kind in every_kind}
        self._unsent: deque[int] = deque()
        self._unpacking = 0
        self._is_answering_aside = False

    # What each end does in its own way.

    def pack_text(self, text: str) -> str:
        return text

    def unpack_text(self, text: str) -> str:
        return text

    def unpack_bytes(self, content: bytes) -> bytes:
        return content

    def pack_class(self, kind: type) -> Node:
        raise NotImplementedError

    def pack_other(self, value: Any) -> Any:
        """Return what stands for a value that has no kind common to both ends."""
        raise NotImplementedError

    def unpack_other(self, node: Node) -> Any:
        raise NotImplementedError

    def is_common(self, kind: Any) -> bool:
        """Return whether the other end may make objects of this class."""
        raise NotImplementedError

    def may_show_leaf(self, tensor: Any) -> bool:
        return True

    def is_a_copy(self, array: Any) -> bool:
        """Return whether the other end's array has memory of its own, and is no view."""
        entry = self.mirror.entries.get(self.mirror.numbers.get(id(array), -1))
        return entry is None or entry.kind is not self._view

    # Messages.

    def write(self, value: Any) -> tuple[Any, ...]:
        """Return a `Message` with the value, and with all that has changed since the last one."""
        is_aside = bool(self._unpacking or self._is_answering_aside)
        if not is_aside:
            self._unsent.extend(self.mirror.changed())
        packed = self.pack(value)
        states = []
        while self._unsent:
            states.append(self._pack_state(self._unsent.popleft()))
        released = () if is_aside else tuple(self.mirror.release_unheld())
        return packed, tuple(states), released, () if is_aside else self._returned(), bool(self._unpacking)

    def read(self, fields: Any) -> tuple[Any, list[Any], list[Any]]:
        """Return a `Message`'s value, the new containers in it, and the older values that it has changed."""
        message = Message(*fields)
        self._is_answering_aside = bool(message.is_aside)
        older = [number for number, _ in message.states if number in self.mirror.entries]
        self._unpacking += 1
        try:
            value = self.unpack(message.value)
            states = [(number, self.unpack(state)) for number, state in message.states]
            # What a value holds is filled first, since it may be a key.
            restored = {number: self._restore(number, state) for number, state in reversed(states)}
        finally:
            self._unpacking -= 1
        for number in message.released:
            self.mirror.remove(number)
        for number in message.returned:
            self.lent.pop(number, None)
        changed = [restored.pop(number) for number in older]
        return value, list(restored.values()), changed

    def _pack_state(self, number: int) -> tuple[int, Any]:
        entry = self.mirror.entries[number]
        state = self.pack(entry.kind.state(entry.item))
        entry.snapshot = entry.kind.snapshot(entry.item)
        return number, state

    def _restore(self, number: int, state: Any) -> Any:
        entry = self.mirror.entries[number]
        entry.kind.restore(entry.item, state)
        entry.snapshot = entry.kind.snapshot(entry.item)
        return entry.item

    # Packing.

    def pack(self, value: Any) -> Any:
        kind = type(value)
        number = self.mirror.numbers.get(id(value))
        if number is None:
            return value if kind in _NUMBERS and value == value else self._pack_unmirrored(value)
        if kind is str:
            self.pack_text(value)
        return ["mirrored", number]

    def _pack_unmirrored(self, value: Any) -> Any:
        kind = type(value)
        if kind is tuple:
            return _pack_numbers(value) if _are_plain_numbers(value) else tuple(map(self.pack, value))
        if kind is str:
            return self.pack_text(value)
        if kind is Argument:
            return self._pack_argument(value.value)
        if kind in containers.KINDS:
            return self.mirrored(value, containers.KINDS[kind])
        if kind is _Packed:
            return value.packed
        if kind is Copied:
            return self._pack_copy(value.value)
        if id(value) in self._borrowed_numbers:
            return ["yours", self._borrowed_numbers[id(value)]]
        if id(value) in constants.NAMES:
            return ["named", constants.NAMES[id(value)]]
        if kind in _NUMBERS_AND_BYTES:
            return value
        if issubclass(kind, type):
            number = self.class_numbers.get(id(value))
            return self.pack_class(value) if number is None else ["class", number]
        if library_kind := self._library_kind(value):
            return self.mirrored(value, library_kind)
        if constants.name_of_type(value) in constants.ON_THE_WIRE:
            return ["data", value]
        name = constants.recipe_name(value)
        if name and (parts := constants.RECIPES[name].take_apart(value)) is not None:
            return ["parts", name, self.pack(parts)]
        if kind is SimpleNamespace:
            return self.mirrored(value, self.instance)
        return self.pack_other(value)

    def _pack_argument(self, value: Any) -> Any:
        is_new = id(value) not in self.mirror.numbers
        return self.mirrored(value, self._constant) if is_new and _has_identity(value) else self.pack(value)

    def _pack_copy(self, value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(self._pack_copy, value))
        if type(value) is list:
            return ["list", self._pack_copy(tuple(value))]
        return ["data", value] if issubclass(type(value), np.ndarray) else self.pack(value)

    def _library_kind(self, value: Any) -> Kind | None:
        kind = type(value)
        if not issubclass(kind, np.ndarray):
            return self._tensor if tensors.is_tensor(value) else tables.kind_of(value)
        if kind not in (np.ndarray, np.matrix, np.memmap):
            return arrays.MASKED if constants.name_of_type(value) == "numpy.MaskedArray" else None
        if self._windows.whole_of(value) is not None:
            return self._view
        return arrays.DENSE if arrays.is_dense(value) else arrays.STRIDED

    def mirrored(self, value: Any, kind: Kind) -> Node:
        header = self.pack(kind.header(value))
        number = self.mirror.new_number()
        self._add(number, value, kind)
        if kind.is_made_empty:
            self._unsent.append(number)
        return ["new", number, kind.tag, header]

    def _add(self, number: int, value: Any, kind: Kind) -> None:
        self.mirror.add(number, value, kind)
        if kind is arrays.DENSE:
            self._windows.note(number, value)

    # Unpacking. What comes from a host may be forged.

    def unpack(self, packed: Any) -> Any:
        kind = type(packed)
        if kind is tuple:
            return packed if _are_plain_numbers(packed) else tuple(map(self.unpack, packed))
        if kind is str:
            text = self.unpack_text(packed)
            return sys.intern(text) if _is_name(text) else text
        if kind is list:
            return self._unpack_node(packed)
        if kind is bytes:
            return self.unpack_bytes(packed)
        if kind not in _NUMBERS:
            raise ValueError("not a packed value")
        # JSON gives the same object for every NaN.
        return packed if packed == packed else float("nan")

    def _unpack_node(self, node: Node) -> Any:
        match node:
            case "mirrored", number:
                return self.mirror.entries[number].item
            case "yours", number:
                return self.lent[number]
            case "new", number, tag, header:
                kind = self._kinds[tag]
                value = kind.make(*self.unpack(header))
                self._add(number, value, kind)
                return value
            case "data", value:
                return self.unpack_data(value)
            case "numbers", array:
                return tuple(vector(array, "if").tolist())
            case "named", name:
                return constants.NAMED[name]
            case "class", number:
                return self.classes[number]
            case "list", items:
                return list(exactly(tuple, self.unpack(items)))
            case "parts", name, parts:
                return constants.RECIPES[name].rebuild(*exactly(tuple, self.unpack(parts)))
        return self.unpack_other(node)

    def unpack_data(self, value: Any) -> Any:
        """Return a value that the `wire` has made, if it holds nothing that could have been packed."""
        if issubclass(type(value), np.ndarray) and not value.dtype.hasobject:
            return value
        if constants.name_of_type(value) not in constants.ON_THE_WIRE:
            raise ValueError("not plain data")
        return value

    # Classes and loans.

    def add_class(self, number: int, kind: type) -> None:
        if type(number) is not int or number in self.classes:
            raise ValueError("not a new class")
        self.classes[number] = kind
        self.class_numbers.setdefault(id(kind), number)

    def lend(self, value: Any) -> int:
        number = id(value)
        self.lent[number] = value
        return number

    def borrow(self, number: int, make_stand_in: Callable[[], Any]) -> Any:
        """Return the one stand-in for what the other end has lent. The loan ends when that is gone."""
        stand_in = self._borrowed.get(exactly(int, number))
        if stand_in is None:
            stand_in = self._borrowed[number] = make_stand_in()
            self._borrowed_numbers[id(stand_in)] = number
            weakref.finalize(stand_in, self._drop, id(stand_in)).atexit = False
        return stand_in

    def _drop(self, identity: int) -> None:
        self._dropped.append(self._borrowed_numbers.pop(identity))

    def _returned(self) -> tuple[int, ...]:
        dropped = [self._dropped.pop() for _ in range(len(self._dropped))]
        return tuple(number for number in dropped if number not in self._borrowed)


def arguments_of(args: Iterable[Any], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """Return a call's arguments and keywords, ready to be packed."""
    return tuple(map(Argument, args)), tuple((name, Argument(value)) for name, value in kwargs.items())


def encode(fields: Any, limit: float) -> bytes:
    try:
        return wire.encode(fields, limit)
    except wire.TooLarge:
        raise CannotCross(Obstacle.TOO_LARGE) from None
    except wire.NotData:
        raise CannotCross(Obstacle.NOT_REBUILT) from None


def _are_plain_numbers(items: tuple[Any, ...]) -> bool:
    return _NUMBERS.issuperset(map(type, items)) and all(map(eq, items, items))


def _pack_numbers(items: tuple[Any, ...]) -> Any:
    """Return many numbers of one type as an array, which is smaller and quicker than text."""
    if len(items) < _MANY or set(map(type, items)) not in ({float}, {int}):
        return items
    array = np.array(items)
    is_exact = array.dtype.kind == ("f" if type(items[0]) is float else "i")
    return ["numbers", array] if is_exact else items


def _has_identity(value: Any) -> bool:
    """Return whether a value that cannot change could be told from its copy by `is`."""
    if type(value) in _KEPT_AS_ARGUMENTS:
        return len(value) > 1 and not _is_name(value)
    if type(value) is int:
        return value not in _SINGLE_INTEGERS
    return (type(value) is float and value == value) or issubclass(type(value), np.number)


def _is_name(text: Any) -> bool:
    return type(text) is str and len(text) <= _MAX_NAME and text.isidentifier()
