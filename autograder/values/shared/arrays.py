"""Mirrors NumPy's arrays, and the views of those that have crossed."""

import re
from typing import Any

import numpy as np

from autograder.values import codecs
from autograder.values.records import exactly
from autograder.values.shared.containers import are_same
from autograder.values.shared.mirror import Copied, Entry, Items, Kind
from autograder.values.shared.obstacles import CannotCross, Obstacle

# The codes of the dtypes that the `wire` lacks: long doubles, and raw bytes.
_AS_BYTES = "gGV"


class Array(Kind):
    def __init__(self, tag: str) -> None:
        self.tag = tag

    def header(self, item: Any) -> tuple[Any, ...]:
        is_by_column = bool(item.flags.f_contiguous and not item.flags.c_contiguous)
        return self._values(item), is_by_column, bool(item.flags.writeable), type(item) is np.matrix

    def make(self, *header: Any) -> Any:
        state, is_by_column, is_writeable, is_matrix = header
        array = np.require(_array_from(state), requirements=["F" if is_by_column else "C", "O"])
        array.flags.writeable = bool(is_writeable)
        return array.view(np.matrix) if is_matrix else array

    def state(self, item: Any) -> Any:
        return self._values(item), bool(item.flags.writeable)

    def _values(self, item: Any) -> Any:
        array = np.asarray(item)
        if array.dtype.names:
            return array.shape, tuple((name, self._values(array[name])) for name in array.dtype.names)
        if array.dtype.kind in "OT":
            return array.shape, array.dtype.kind, Items(tuple(array.flat))
        if array.dtype.char in _AS_BYTES:
            return array.shape, array.dtype.str, array.tobytes()
        return Copied(array)

    def restore(self, item: Any, state: Any) -> None:
        values, is_writeable = state
        contents = _array_from(values)
        if contents.size != item.size or contents.dtype != item.dtype:
            raise CannotCross(Obstacle.RESIZED)
        if contents.shape != item.shape:
            item.resize(contents.shape)
        # A read-only view may guard memory that the other side has no claim to.
        if item.flags.writeable or item.flags.owndata:
            item.flags.writeable = True
            np.asarray(item)[...] = contents
            item.flags.writeable = exactly(bool, is_writeable)

    def snapshot(self, item: Any) -> Any:
        contents = _contents_of(item)
        return _form_of(item), contents if type(contents) is list else bytearray(contents)

    def is_unchanged(self, item: Any, snapshot: Any) -> bool:
        form, before = snapshot
        if form != _form_of(item):
            return False
        now = _contents_of(item)
        return are_same(before, now) if item.dtype.kind == "O" else bool(before == now)

    def is_aliased(self, item: Any) -> bool:
        return item.base is not None


class View(Kind):
    """A view of an array that both sides have. That array carries the changes."""

    tag = "view"

    def __init__(self, finder: "ViewFinder") -> None:
        self._finder = finder

    def header(self, item: Any) -> tuple[Any, ...]:
        base = self._finder.base_of(item)
        return base, _address(item) - _address(base), item.shape, item.strides, bool(item.flags.writeable)

    def make(self, *header: Any) -> Any:
        base, offset, shape, strides, is_writeable = header
        is_bounded = all(abs(exactly(int, number)) < 2**48 for number in (offset, *shape, *strides))
        if not (is_bounded and is_dense(base) and _fits(base, offset, shape, strides)):
            raise ValueError("not a view")
        view: Any = np.ndarray(shape, base.dtype, base, offset, strides)
        if not is_writeable:
            view.flags.writeable = False
        return view

    def is_unchanged(self, item: Any, snapshot: Any) -> bool:
        return True


class Masked(Kind):
    tag = "masked"

    def make(self, *header: Any) -> Any:
        return exactly(np.ma.MaskedArray, *header)

    def state(self, item: Any) -> Any:
        return Copied(item)

    def restore(self, item: Any, state: Any) -> None:
        item.data[...] = exactly(np.ma.MaskedArray, state).data
        item.mask = state.mask

    def snapshot(self, item: Any) -> Any:
        return item.data.tobytes(), np.ma.getmaskarray(item).tobytes()


# Both copies of a dense array have one layout, so a view of one can be made of the other.
DENSE, STRIDED, MASKED = Array("array"), Array("strided"), Masked()


class ViewFinder:
    """Finds the mirrored array that another is a view of. The rest of a view's memory never crosses."""

    def __init__(self, entries: dict[int, Entry]) -> None:
        self._entries = entries
        # By the id of the array that owns the memory: the number of the largest dense one within it.
        self._largest: dict[int, int] = {}

    def note(self, number: int, array: Any) -> None:
        """Take note of a dense array that is now mirrored."""
        largest = self._largest_beside(array)
        if largest is None or largest.nbytes < array.nbytes:
            self._largest[id(_owner_of(array))] = number

    def base_of(self, array: Any) -> Any:
        """Return the mirrored array that holds all of this one, or None."""
        base = self._largest_beside(array)
        if base is None or base.dtype != array.dtype or type(array) is not np.ndarray or not array.size:
            return None
        offset = _address(array) - _address(base)
        return base if _fits(base, offset, array.shape, array.strides) else None

    def _largest_beside(self, array: Any) -> Any:
        entry = self._entries.get(self._largest.get(id(_owner_of(array)), -1))
        return entry.item if entry else None


def is_dense(array: Any) -> bool:
    """Return whether this is a plain array of numbers, with no gaps in its memory."""
    return bool(type(array) is np.ndarray and array.flags.forc and array.dtype.kind in "biufc")


def _owner_of(array: Any) -> Any:
    return array.base if type(array.base) is np.ndarray else array


def _address(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


def _fits(base: Any, offset: int, shape: Any, strides: Any) -> bool:
    """Return whether each entry of such a view is one of the base's."""
    is_aligned = not any(number % base.itemsize for number in (offset, *strides))
    reaches = [(side - 1) * stride for side, stride in zip(shape, strides, strict=True)]
    first = offset + sum(reach for reach in reaches if reach < 0)
    last = offset + sum(reach for reach in reaches if reach > 0)
    is_inside = first >= 0 and last + base.itemsize <= base.nbytes
    return bool(is_aligned and is_inside and min(shape, default=1) > 0)


def _form_of(item: Any) -> tuple[Any, ...]:
    return item.shape, item.flags.writeable


def _contents_of(item: Any) -> Any:
    """Return the items or the bytes, without a copy where the array is dense."""
    flat = np.asarray(item).ravel("K")
    return flat.tolist() if flat.dtype.hasobject else flat.view(np.uint8).data


def _array_from(state: Any) -> Any:
    if type(state) is np.ndarray:
        return state
    match exactly(tuple, state):
        case tuple(shape), "O" | "T" as code, tuple(items):
            return codecs.BY_TAG["ndarray"].rebuild(code, shape, list(items))
        case tuple(shape), str(code), bytes(content) if re.fullmatch(r"[<>|][fcV]\d+", code):
            return np.frombuffer(content, code).reshape(shape).copy()
        case tuple(shape), tuple(fields) if fields:
            columns = {exactly(str, name): _array_from(column) for name, column in fields}
            if any(column.shape[: len(shape)] != shape for column in columns.values()):
                raise ValueError("not its fields")
            array = np.empty(shape, [(name, c.dtype, c.shape[len(shape) :]) for name, c in columns.items()])
            for name, column in columns.items():
                array[name] = column
            return array
    raise ValueError("not an array")
