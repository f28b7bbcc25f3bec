"""The values of which both sides have a copy. Each stays in step for as long as both hold it."""

import itertools
import sys
from typing import Any


class Kind:
    """How values of one sort are copied, and how their changes are noticed and made.

    The base is for values that never change, and are mirrored only for the sake of `is`.
    """

    tag = "constant"
    # Whether `make` leaves the value for `restore` to fill. Such values may nest to any depth, or in a ring.
    is_made_empty = False

    def header(self, item: Any) -> tuple[Any, ...]:
        """Return the arguments of the other side's `make`."""
        raise NotImplementedError

    def make(self, *header: Any) -> Any:
        (item,) = header
        return item

    def state(self, item: Any) -> Any:
        """Return what the other side's `restore` needs."""
        raise NotImplementedError

    def restore(self, item: Any, state: Any) -> None:
        raise ValueError("it cannot change")

    def snapshot(self, item: Any) -> Any:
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

    def references(self) -> int:
        return sys.getrefcount(self.item)


_UNHELD = Entry([], Kind()).references()


class Mirror:
    def __init__(self, first_number: int) -> None:
        """One side counts in even numbers, and the other in odd ones."""
        self.entries: dict[int, Entry] = {}
        # By the id of each item.
        self.numbers: dict[int, int] = {}
        self._unused = itertools.count(first_number, 2)

    def new_number(self) -> int:
        return next(self._unused)

    def add(self, number: int, item: Any, kind: Kind) -> None:
        if type(number) is not int or number in self.entries:
            raise ValueError("not a new number")
        self.entries[number] = Entry(item, kind)
        self.numbers[id(item)] = number

    def remove(self, number: int) -> None:
        self.numbers.pop(id(self.entries.pop(number).item), None)

    def changed(self) -> list[int]:
        """Return the numbers of the values that this side has changed since they last crossed."""
        entries = list(self.entries.items())
        return [
            number for number, entry in entries if not entry.kind.is_unchanged(entry.item, entry.snapshot)
        ]

    def release_unheld(self) -> list[int]:
        """Forget the values that nothing else holds on this side, and return their numbers."""
        released = []
        # A container comes before what it holds, so one pass frees both.
        for number in list(self.entries):
            entry = self.entries[number]
            if entry.references() <= _UNHELD and not entry.kind.is_aliased(entry.item):
                self.remove(number)
                released.append(number)
        return released
