"""The values of which both sides have a copy. Each stays in step for as long as both hold it."""

import gc
import itertools
from sys import getrefcount
from time import perf_counter
from typing import Any, NamedTuple

# Each message pays for looking at this many constants, to see whether they are still held.
_SWEPT_A_MESSAGE = 20
# Garbage is collected once looking for changes has taken this many times as long as the last collection.
_SEARCH_PER_COLLECTION = 4
_FIRST_COLLECTION_SECONDS = 0.01


class Items(NamedTuple):
    """In a header or a state: what a container holds. It arrives as a tuple."""

    values: tuple[Any, ...]


class Copied(NamedTuple):
    """Arrays, lists and tuples that cross once, and keep no identity."""

    value: Any


class Kind:
    """How values of one sort are copied, and how their changes are noticed and made."""

    tag: str
    # Whether `make` leaves the value for `restore` to fill. Such values may nest to any depth, or in a ring.
    is_made_empty = False

    def header(self, item: Any) -> tuple[Any, ...]:
        """Return the arguments of the other side's `make`."""
        return (self.state(item),)

    def make(self, *header: Any) -> Any:
        """Return this side's copy of a new value."""
        raise NotImplementedError

    def state(self, item: Any) -> Any:
        """Return what the other side's `restore` needs."""
        raise NotImplementedError

    def restore(self, item: Any, state: Any) -> None:
        """Change the item as the other side has changed its own."""
        raise ValueError("it cannot change")

    def snapshot(self, item: Any) -> Any:
        """Return what `is_unchanged` compares the item with."""
        return None

    def is_unchanged(self, item: Any, snapshot: Any) -> bool:
        return bool(self.snapshot(item) == snapshot)

    def is_aliased(self, item: Any) -> bool:
        """Return whether the value could be reached though nothing refers to it."""
        return False


class Entry:
    __slots__ = ("item", "kind", "snapshot")

    def __init__(self, item: Any, kind: Kind) -> None:
        self.item = item
        self.kind = kind
        self.snapshot = kind.snapshot(item)


def _references_to_item(entry: Entry) -> int:
    return getrefcount(entry.item)


def _references_to_constant(constants: dict[int, Any], number: int) -> int:
    return getrefcount(constants[number])


# What those two give for a value that only the mirror holds.
_UNHELD_ITEM = _references_to_item(Entry([], Kind()))
_UNHELD_CONSTANT = _references_to_constant({0: []}, 0)


class Mirror:
    def __init__(self, first_number: int) -> None:
        """One side counts in even numbers, and the other in odd ones."""
        self.entries: dict[int, Entry] = {}
        # Values that never change, such as tuples and floats, are mirrored only for the sake of `is`.
        self.constants: dict[int, Any] = {}
        # By the id of each item and constant.
        self.numbers: dict[int, int] = {}
        self._unused = itertools.count(first_number, 2)
        self._sweep_budget = 0
        self._seconds_until_collection = _SEARCH_PER_COLLECTION * _FIRST_COLLECTION_SECONDS

    def new_number(self) -> int:
        return next(self._unused)

    def add(self, number: int, item: Any, kind: Kind) -> None:
        self._number(number, item)
        self.entries[number] = Entry(item, kind)

    def add_constant(self, number: int, constant: Any) -> None:
        self._number(number, constant)
        self.constants[number] = constant
        self._sweep_budget += 2

    def remove(self, number: int) -> None:
        value = self.entries.pop(number).item if number in self.entries else self.constants.pop(number)
        self.numbers.pop(id(value), None)

    def is_mutable(self, value: Any) -> bool:
        """Return whether the value is mirrored, and is no constant."""
        return self.numbers.get(id(value)) in self.entries

    def changed(self) -> list[int]:
        """Return the numbers of the values that this side has changed since they last crossed."""
        if not self.entries:
            return []
        started = perf_counter()
        entries = list(self.entries.items())
        changed = [number for number, one in entries if not one.kind.is_unchanged(one.item, one.snapshot)]
        self._seconds_until_collection -= perf_counter() - started
        if self._seconds_until_collection < 0:
            self._collect_garbage()
        return changed

    def release_unheld(self) -> list[int]:
        """Forget the values that nothing else holds on this side, and return their numbers."""
        released = self._release_constants()
        # A container comes before what it holds, so one pass frees both.
        for number in list(self.entries):
            entry = self.entries[number]
            if _references_to_item(entry) <= _UNHELD_ITEM and not entry.kind.is_aliased(entry.item):
                self.remove(number)
                released.append(number)
        return released

    def _collect_garbage(self) -> None:
        """Free the values that only garbage holds, such as a caught error's frames. They slow each call."""
        started = perf_counter()
        gc.collect()
        self._seconds_until_collection = _SEARCH_PER_COLLECTION * (perf_counter() - started)

    def _release_constants(self) -> list[int]:
        """Forget the constants that nothing holds. The more there are, the less often this looks."""
        released: list[int] = []
        self._sweep_budget += _SWEPT_A_MESSAGE
        if self._sweep_budget < len(self.constants):
            return released
        self._sweep_budget = 0
        # A tuple comes after what it holds.
        for number in list(reversed(self.constants)):
            if _references_to_constant(self.constants, number) <= _UNHELD_CONSTANT:
                self.remove(number)
                released.append(number)
        return released

    def _number(self, number: int, value: Any) -> None:
        if type(number) is not int or number in self.entries or number in self.constants:
            raise ValueError("not a new number")
        self.numbers[id(value)] = number
