"""Copies values as sending them to another process would."""

import io
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


class Shared:
    """The base of objects that all processes see as one, such as queues and locks."""


class SharedBytes(bytearray, Shared):
    """Memory that all processes see as one."""


def copied(value: T) -> T:
    """Return a deep copy, in which code and shared objects are the originals."""
    import pickle

    originals: list[Any] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            if not (_is_code(part) or _is_shared(part)):
                return None
            originals.append(part)
            return len(originals) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, index: int) -> Any:
            return originals[index]

    stream = io.BytesIO()
    try:
        Pickler(stream).dump(value)
    except (TypeError, pickle.PicklingError):
        # A forked process can inherit what cannot be pickled, such as an open file.
        return value
    stream.seek(0)
    copy: T = Unpickler(stream).load()
    return copy


def _is_code(value: Any) -> bool:
    """Return whether pickle would look the value up by name, which fails for a function of a notebook."""
    return isinstance(value, FunctionType | type | ModuleType) or hasattr(type(value), "cache_info")


def _is_shared(value: Any) -> bool:
    """Return whether the value is a shared object, or a view of shared memory."""
    if isinstance(value, np.ndarray):
        return _is_shared(value.base)
    if isinstance(value, memoryview):
        return _is_shared(value.obj)
    return isinstance(value, Shared) or type(value).__module__ == "multiprocessing.sharedctypes"
