"""One end of a suite's calls: it packs values for the `wire`, and unpacks the other end's.

A packed value is a number, text or bytes, a tuple of packed values, or a node: a list that starts with a tag.
Data is mirrored. What cannot be copied is lent, and the other end gets a stand-in.
"""

import sys
from collections import deque
from collections.abc import Iterable
from operator import eq
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from autograder.values import wire
from autograder.values.codecs import Level
from autograder.values.records import exactly, vector
from autograder.values.shared import arrays, constants, containers, tables, tensors
from autograder.values.shared.ledger import Ledger
from autograder.values.shared.messages import Message
from autograder.values.shared.mirror import Copied, Items, Kind, Mirror
from autograder.values.shared.obstacles import CannotCross, Obstacle, rehearse

Node = list[Any]
_NUMBERS = frozenset({int, float, bool, type(None)})
# Constants keep their identity in containers of fewer items than this, until the mirror holds so many.
_MANY_ITEMS = 50
_MAX_CONSTANTS = 5000
_NOT_MIRRORED = -1


class Passed(NamedTuple):
    """An argument or a result. It may come back later as the same object, even if it is a constant."""

    value: Any


class Received(NamedTuple):
    value: Any
    news: tuple[Any, ...]
    # The containers that the message has made, and the older values that it has changed.
    new: list[Any]
    changed: list[Any]


class End:
    def __init__(self, first_number: int, instance: containers.Instance, *own_kinds: Kind) -> None:
        self.mirror = Mirror(first_number)
        self.ledger = Ledger()
        # The classes that both ends can name, by number, and the numbers by their ids.
        self.classes: dict[int, type] = {}
        self._class_numbers: dict[int, int] = {}
        self._common_class_ids: set[int] = set()
        # Whether any constant has crossed, either way, as a copy that `is` would tell from the original.
        self.has_lost_identity = False
        self._has_told_of_loss = False
        self._view_finder = arrays.ViewFinder(self.mirror.entries)
        self._view = arrays.View(self._view_finder)
        self._tensor = tensors.Tensor(self.may_show_leaf)
        self.instance = instance
        every_kind = (
            *containers.KINDS.values(),
            *(arrays.DENSE, arrays.STRIDED, arrays.MASKED, self._view),
            *(tables.TABLE, tables.SPARSE, self._tensor, self.instance, *own_kinds),
        )
        self._kinds = {kind.tag: kind for kind in every_kind}
        # The numbers of the values whose states the next message must hold.
        self._unsent: deque[int] = deque()
        self._reads_under_way = 0
        self._is_answering_interruption = False

    # What each end does in its own way.

    def pack_text(self, text: str) -> str:
        return text

    def unpack_text(self, text: str) -> str:
        return text

    def unpack_bytes(self, content: bytes) -> bytes:
        return content

    def unpack_constant_again(self, number: int) -> Any:
        return self.mirror.constants[number]

    def pack_class(self, kind: type) -> Node:
        """Return the node for a class that crosses for the first time."""
        raise NotImplementedError

    def pack_other(self, value: Any) -> Any:
        """Return what stands for a value that has no kind common to both ends."""
        raise NotImplementedError

    def unpack_other(self, node: Node) -> Any:
        """Return the value of a node that the other end's `pack_class` or `pack_other` has made."""
        raise NotImplementedError

    def may_show_leaf(self, tensor: Any) -> bool:
        """Return whether the other end may have this leaf of a tensor's graph."""
        return True

    # Messages.

    def write(self, value: Any, news: tuple[Any, ...]) -> Message:
        """Return a message with the value, and with all that has changed since the last one."""
        is_interruption = bool(self._reads_under_way)
        is_in_turn = not is_interruption and not self._is_answering_interruption
        if is_in_turn:
            self._unsent.extend(self.mirror.changed())
        packed = self.pack(value)
        packed_news = news and self.pack(news)
        states = []
        while self._unsent:
            states.append(self._pack_state(self._unsent.popleft()))
        released = tuple(self.mirror.release_unheld()) if is_in_turn else ()
        returned = self.ledger.take_returned() if is_in_turn else ()
        is_first_loss = self.has_lost_identity and not self._has_told_of_loss
        self._has_told_of_loss = self.has_lost_identity
        return Message(
            packed, released, returned, tuple(states), packed_news, is_first_loss, (), is_interruption
        )

    def read(self, message: Message) -> Received:
        """Make the message's changes, and return what it holds."""
        self._is_answering_interruption = bool(message.is_interruption)
        self.has_lost_identity |= bool(message.has_lost_identity)
        older = [number for number, _ in message.states if number in self.mirror.entries]
        self._reads_under_way += 1
        try:
            value = self.unpack(message.value)
            news = message.news and self.unpack(message.news)
            states = [(number, self.unpack(state)) for number, state in message.states]
            # What a value holds is filled first, since it may be a key.
            restored = {number: self._restore(number, state) for number, state in reversed(states)}
        finally:
            self._reads_under_way -= 1
        for number in message.released:
            self.mirror.remove(number)
        for number in message.returned:
            self.ledger.lent.pop(number, None)
        changed = [restored.pop(number) for number in older]
        return Received(value, news, list(restored.values()), changed)

    def is_mirrored_as_view(self, array: Any) -> bool:
        """Return whether the other end's array shares the memory of another, as this one does."""
        entry = self.mirror.entries.get(self.mirror.numbers.get(id(array), _NOT_MIRRORED))
        return entry is not None and entry.kind is self._view

    def add_class(self, number: int, kind: type, is_common: bool) -> None:
        if type(number) is not int or number in self.classes:
            raise ValueError("not a new class")
        self.classes[number] = kind
        self._class_numbers.setdefault(id(kind), number)
        if is_common:
            self._common_class_ids.add(id(kind))

    def is_common(self, kind: Any) -> bool:
        """Return whether both ends may make objects of this class, as they may of the suite's own."""
        return id(kind) in self._common_class_ids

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
        if number is not None:
            if kind is str:
                self.pack_text(value)
            return ["mirrored", number]
        if kind is tuple:
            return tuple(map(self.pack, value))
        if kind is str:
            return self.pack_text(value)
        if kind is Passed:
            return self._pack_with_identity(value.value)
        # A NaN may be one that both ends know by name.
        if kind in _NUMBERS and value == value:
            return value
        if id(value) in self.ledger.borrowed_numbers:
            return ["yours", self.ledger.borrowed_numbers[id(value)]]
        if kind is Items:
            return self._pack_items(value.values)
        if kind is Copied:
            return self._pack_copy(value.value)
        return self._pack_new(value)

    def mirrored(self, value: Any, kind: Kind) -> Node:
        """Return the node for a value that is mirrored from now on."""
        header = self.pack(kind.header(value))
        number = self.mirror.new_number()
        self._add(number, value, kind)
        if kind.is_made_empty:
            self._unsent.append(number)
        return ["new", number, kind.tag, header]

    def _pack_new(self, value: Any) -> Any:
        kind = type(value)
        if kind in containers.KINDS:
            return self.mirrored(value, containers.KINDS[kind])
        if id(value) in constants.NAMES:
            return ["named", constants.NAMES[id(value)]]
        if kind is float or kind is bytes:
            return value
        if issubclass(kind, type):
            number = self._class_numbers.get(id(value))
            return self.pack_class(value) if number is None else ["class", number]
        if library_kind := self._library_kind(value):
            return self.mirrored(value, library_kind)
        if constants.is_plain_scalar(value):
            return _data_node(value)
        if taken_apart := constants.take_apart(value):
            tag, parts = taken_apart
            if kind is frozenset:
                containers.check_keys(parts)
            return ["parts", tag, self._pack_items(parts) if kind is frozenset else self.pack(parts)]
        if kind is SimpleNamespace:
            return self.mirrored(value, self.instance)
        return self.pack_other(value)

    def _pack_with_identity(self, value: Any) -> Any:
        if id(value) in self.mirror.numbers or not constants.has_identity(value):
            return self.pack(value)
        packed = self._pack_items(value) if type(value) is tuple else self.pack(value)
        # A ring through a tuple's items may have mirrored it meanwhile, and a library's value may be lent.
        if id(value) in self.mirror.numbers or id(value) in self.ledger.lent:
            return packed
        number = self.mirror.new_number()
        self.mirror.add_constant(number, value)
        return ["constant", number, packed]

    def _pack_items(self, items: tuple[Any, ...]) -> Any:
        if len(items) < _MANY_ITEMS and len(self.mirror.constants) < _MAX_CONSTANTS:
            return tuple(map(self._pack_with_identity, items))
        self.has_lost_identity = self.has_lost_identity or any(map(constants.has_identity, items))
        array = _as_array(items)
        if array is None:
            return tuple(map(self.pack, items))
        numbers = self.mirror.numbers
        if numbers.keys().isdisjoint(map(id, items)):
            return ["numbers", array]
        return ["numbers", array, np.array([numbers.get(id(item), _NOT_MIRRORED) for item in items])]

    def _pack_copy(self, value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(self._pack_copy, value))
        if type(value) is list:
            return ["list", self._pack_copy(tuple(value))]
        return _data_node(value) if issubclass(type(value), np.ndarray) else self.pack(value)

    def _library_kind(self, value: Any) -> Kind | None:
        kind = type(value)
        if not issubclass(kind, np.ndarray):
            return self._tensor if tensors.is_tensor(value) else tables.kind_of(value)
        if kind not in (np.ndarray, np.matrix, np.memmap):
            is_masked = constants.name_of_type(value) == "numpy.MaskedArray"
            return arrays.MASKED if is_masked and not value.dtype.hasobject else None
        if self._view_finder.base_of(value) is not None:
            return self._view
        return arrays.DENSE if arrays.is_dense(value) else arrays.STRIDED

    def _add(self, number: int, value: Any, kind: Kind) -> None:
        self.mirror.add(number, value, kind)
        if kind is arrays.DENSE:
            self._view_finder.note(number, value)

    # Unpacking. What comes from a host may be forged.

    def unpack(self, packed: Any) -> Any:
        kind = type(packed)
        if kind is tuple:
            return tuple(map(self.unpack, packed))
        if kind is list:
            return self._unpack_node(packed)
        if kind is str:
            text = self.unpack_text(packed)
            return sys.intern(text) if constants.is_name(text) else text
        if kind is bytes:
            return self.unpack_bytes(packed)
        if kind not in _NUMBERS:
            raise ValueError("not a packed value")
        # JSON gives the same object for every NaN.
        return packed if packed == packed else float("nan")

    def unpack_data(self, value: Any) -> Any:
        """Return a value that the `wire` has made, if it holds nothing that could have been packed."""
        is_plain_array = issubclass(type(value), np.ndarray) and not value.dtype.hasobject
        if not is_plain_array and not constants.is_plain_scalar(value):
            raise ValueError("not plain data")
        return value

    def _unpack_node(self, node: Node) -> Any:
        match node:
            case "mirrored", number:
                entry = self.mirror.entries.get(number)
                return entry.item if entry else self.unpack_constant_again(number)
            case "yours", number:
                return self.ledger.lent[number]
            case "constant", number, packed:
                # Text that was not interned must not become so.
                value = self.unpack_text(packed) if type(packed) is str else self.unpack(packed)
                self.mirror.add_constant(number, value)
                return value
            case "new", number, tag, header:
                kind = self._kinds[tag]
                value = kind.make(*self.unpack(header))
                self._add(number, value, kind)
                return value
            case "data", value:
                return self.unpack_data(value)
            case "numbers", array:
                return tuple(vector(array, "if").tolist())
            case "numbers", array, numbers:
                items, known = vector(array, "if").tolist(), self.mirror.constants
                return tuple(map(known.get, vector(numbers, "i").tolist(), items))
            case "named", name:
                return constants.NAMED[name]
            case "class", number:
                return self.classes[number]
            case "list", items:
                return list(exactly(tuple, self.unpack(items)))
            case "parts", tag, parts:
                return constants.CODECS[tag].rebuild(*exactly(tuple, self.unpack(parts)))
        return self.unpack_other(node)


def call_of(name: str, args: Iterable[Any], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """Return a call, ready to be packed: a name, the arguments, and a name and a value for each keyword."""
    return name, tuple(map(Passed, args)), *[(key, Passed(value)) for key, value in kwargs.items()]


def arguments_of_error(error: BaseException) -> tuple[Any, ...]:
    """Return the arguments that make such an exception again. An `OSError` keeps its file's name apart."""
    has_file = isinstance(error, OSError) and error.filename is not None
    return (*error.args, error.filename) if has_file else error.args  # type: ignore[attr-defined]


def _data_node(value: Any) -> Node:
    """Return the node for a value that the `wire` carries by itself, if the other end will accept it."""
    if not wire.is_numeric_array(value):
        rehearse(wire.decode, wire.encode(value), Level.FROM_HOST)
    elif value.ndim > wire.MAX_DEPTH:
        raise CannotCross(Obstacle.PAST_LIMITS)
    return ["data", value]


def _as_array(items: tuple[Any, ...]) -> Any:
    """Return numbers of one type as an array, which is smaller and quicker than text. Otherwise None."""
    has_one_type = set(map(type, items)) in ({float}, {int})
    if not has_one_type or not all(map(eq, items, items)):
        return None
    array = np.array(items)
    is_exact = array.dtype.kind == ("f" if type(items[0]) is float else "i")
    return array if is_exact else None
