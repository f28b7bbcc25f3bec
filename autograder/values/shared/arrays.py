"""Mirrors NumPy's arrays, and the views of those that have crossed."""

from typing import Any, NamedTuple

import numpy as np

from autograder.values.records import exactly
from autograder.values.shared.containers import are_same
from autograder.values.shared.mirror import Kind
from autograder.values.shared.obstacles import CannotCross, Obstacle


class Copied(NamedTuple):
    """Arrays and lists within a state. They cross once, and are not mirrored."""

    value: Any


class Array(Kind):
    def __init__(self, tag: str) -> None:
        self.tag = tag

    def header(self, item: Any) -> tuple[Any, ...]:
        is_by_column = bool(item.flags.f_contiguous and not item.flags.c_contiguous)
        return self.state(item), is_by_column, bool(item.flags.writeable), type(item) is np.matrix

    def make(self, *header: Any) -> Any:
        state, is_by_column, is_writeable, is_matrix = header
        array = np.require(_array_from(state), requirements=["F" if is_by_column else "C", "O"])
        array.flags.writeable = bool(is_writeable)
        return array.view(np.matrix) if is_matrix else array

    def state(self, item: Any) -> Any:
        array = np.asarray(item)
        if array.dtype.names:
            return array.shape, tuple((name, self.state(array[name])) for name in array.dtype.names)
        if array.dtype.kind in "OT":
            return array.shape, array.dtype.kind, tuple(array.flat)
        return Copied(array)

    def restore(self, item: Any, state: Any) -> None:
        contents = _array_from(state)
        if contents.size != item.size or contents.dtype != item.dtype:
            raise CannotCross(Obstacle.RESIZED)
        if contents.shape != item.shape:
            item.resize(contents.shape)
        if item.flags.writeable:
            np.asarray(item)[...] = contents

    def snapshot(self, item: Any) -> Any:
        contents = _contents_of(item)
        return item.shape, contents if type(contents) is list else bytearray(contents)

    def is_unchanged(self, item: Any, snapshot: Any) -> bool:
        shape, before = snapshot
        now = _contents_of(item)
        if item.dtype.kind == "O":
            return shape == item.shape and are_same(before, now)
        return bool(shape == item.shape and before == now)

    def is_aliased(self, item: Any) -> bool:
        return item.base is not None


class View(Kind):
    """A window on an array that both sides have. That array carries the changes."""

    tag = "view"

    def __init__(self, windows: "Windows") -> None:
        self._windows = windows

    def header(self, item: Any) -> tuple[Any, ...]:
        whole = self._windows.whole_of(item)
        return whole, _address(item) - _address(whole), item.shape, item.strides, bool(item.flags.writeable)

    def make(self, *header: Any) -> Any:
        whole, offset, shape, strides, is_writeable = header
        numbers = [exactly(int, number) for number in (offset, *shape, *strides)]
        is_aligned = not any(number % whole.itemsize for number in (offset, *strides))
        is_inside = _fits(exactly(np.ndarray, whole), offset, shape, strides)
        if not (is_dense(whole) and is_aligned and is_inside and max(map(abs, numbers)) < 2**48):
            raise ValueError("not a view")
        view: Any = np.ndarray(shape, whole.dtype, whole, offset, strides)
        if not is_writeable:
            view.flags.writeable = False
        return view


class Masked(Kind):
    tag = "masked"

    def header(self, item: Any) -> tuple[Any, ...]:
        return (Copied(item),)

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


class Windows:
    """Finds the mirrored array that another is a view of. The rest of a view's memory never crosses."""

    def __init__(self, entries: dict[int, Any]) -> None:
        self._entries = entries
        # By the id of the array that owns the memory: the number of the largest dense one within it.
        self._largest: dict[int, int] = {}

    def note(self, number: int, array: Any) -> None:
        known = self._whole(array)
        if known is None or known.nbytes < array.nbytes:
            self._largest[id(owner_of(array))] = number

    def whole_of(self, array: Any) -> Any:
        whole = self._whole(array)
        if whole is None or whole.dtype != array.dtype or type(array) is not np.ndarray or not array.size:
            return None
        offset = _address(array) - _address(whole)
        is_aligned = not any(number % whole.itemsize for number in (offset, *array.strides))
        return whole if is_aligned and _fits(whole, offset, array.shape, array.strides) else None

    def _whole(self, array: Any) -> Any:
        entry = self._entries.get(self._largest.get(id(owner_of(array)), -1))
        return entry.item if entry else None


def is_dense(array: Any) -> bool:
    return bool(type(array) is np.ndarray and array.flags.forc and array.dtype.kind in "biufc")


def owner_of(array: Any) -> Any:
    return array.base if type(array.base) is np.ndarray else array


def _address(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


def _fits(whole: Any, offset: int, shape: Any, strides: Any) -> bool:
    reaches = [(side - 1) * stride for side, stride in zip(shape, strides, strict=True)]
    first = offset + sum(reach for reach in reaches if reach < 0)
    last = offset + sum(reach for reach in reaches if reach > 0)
    return bool(first >= 0 and last + whole.itemsize <= whole.nbytes and min(shape, default=1) > 0)


def _contents_of(item: Any) -> Any:
    """Return the items or the bytes, without a copy where the array is dense."""
    flat = np.asarray(item).ravel("K")
    return flat.tolist() if flat.dtype.hasobject else flat.view(np.uint8).data


def _array_from(state: Any) -> Any:
    if type(state) is np.ndarray:
        return state
    match exactly(tuple, state):
        case tuple(shape), "O", tuple(items):
            return np.fromiter(items, object, len(items)).reshape(shape)
        case tuple(shape), "T", tuple(items):
            return np.array([exactly(str, item) for item in items], "T").reshape(shape)
        case tuple(shape), tuple(fields) if fields:
            columns = {exactly(str, name): _array_from(column) for name, column in fields}
            if any(column.shape[: len(shape)] != shape for column in columns.values()):
                raise ValueError("not its fields")
            array = np.empty(shape, [(name, c.dtype, c.shape[len(shape) :]) for name, c in columns.items()])
            for name, column in columns.items():
                array[name] = column
            return array
    raise ValueError("not an array")
