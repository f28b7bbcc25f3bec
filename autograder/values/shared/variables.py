"""The variables of a module that the suite provides. Each side has its own import of it."""

import io
import zlib
from collections.abc import Iterator
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from autograder.values.shared.classes import is_special

_COUNTED = (list, dict, set)


class Variable(NamedTuple):
    module: str
    # Its name, after that of its class if it has one.
    path: str

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


class Summary(NamedTuple):
    """Enough of a value to tell that it has changed."""

    checksum: int
    # An integer's value, or a container's length. Unlike the checksum, it is the same in every process.
    size: int | None


def variables_of(module: ModuleType) -> Iterator[tuple[Variable, Any]]:
    """Yield those of the module and of its classes, with their values. Functions and modules are left out."""
    for name, value in list(vars(module).items()):
        if _is_variable(name, value):
            yield Variable(module.__name__, name), value
        elif issubclass(type(value), type) and value.__module__ == module.__name__:
            members = (item for item in list(vars(value).items()) if _is_variable(*item))
            yield from ((Variable(module.__name__, f"{name}.{member}"), held) for member, held in members)


def pickled(value: Any) -> bytes | None:
    """Return the value's pickle, or None if it has none that is whole."""
    written = io.BytesIO()
    try:
        _pickler_class()(written, protocol=5).dump(value)
    except Exception:
        return None
    return written.getvalue()


def summary_of(value: Any, pickle: bytes | None) -> Summary:
    size = None
    if type(value) is int or type(value) is bool:
        size = int(value)
    elif issubclass(type(value), _COUNTED):
        size = len(value)
    return Summary(id(value) if pickle is None else zlib.crc32(pickle), size)


def _is_variable(name: Any, value: Any) -> bool:
    kind = type(value)
    is_code = issubclass(kind, (type, ModuleType, FunctionType)) or hasattr(kind, "__get__")
    return type(name) is str and not is_special(name) and not is_code


@cache
def _pickler_class() -> Any:
    import pickle

    class Pickler(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if hasattr(type(part), "_remote_"):
                raise pickle.PicklingError("only its host could pickle it")
            return NotImplemented

    return Pickler
