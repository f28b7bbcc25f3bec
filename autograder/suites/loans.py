"""What student code may do with a function, a mock, an iterator or an open file that a test has passed it."""

import copy
import inspect
import io
import itertools
import sys
from collections.abc import Iterator
from functools import cache
from types import FunctionType, MethodType
from typing import Any

from autograder.values.shared.classes import SPECIAL_METHODS

_FILE_METHODS = (
    *("read", "readline", "readlines", "write", "writelines", "seek", "tell", "truncate", "flush", "close"),
    *("readable", "writable", "seekable", "__next__"),
)
_SCRIPT_LENGTH = 1000
_PLAIN_ITERATORS: tuple[type, ...] = (type(iter([])), type(iter(())), type(iter(range(0))))
_PLAIN_ANSWERS = (str, int, float, bool, type(None))


def is_mock(value: Any) -> bool:
    # That module is slow to import, and there is no mock without it.
    module = sys.modules.get("unittest.mock")
    return module is not None and issubclass(type(value), module.NonCallableMock)


@cache
def _mock_controls() -> frozenset[str]:
    """Return the names that make, question and reset a mock, which is the test's business."""
    from unittest.mock import Mock

    return frozenset({*dir(Mock()), "assert_awaited", "await_count"})


def sort_of(value: Any) -> str | None:
    """Return how an object that is more than a function is lent, if it is."""
    if is_mock(value):
        return "mock"
    if hasattr(value, "readline"):
        mode = str(getattr(value, "mode", ""))
        is_binary = isinstance(value, io.BufferedIOBase | io.RawIOBase) or "b" in mode
        return "binary" if is_binary else "text"
    return "iterator" if hasattr(type(value), "__next__") else None


def methods_of(value: Any) -> tuple[str, ...]:
    """Return the methods that student code may call. `may_read` tells the attributes that it may read."""
    match sort_of(value):
        case "mock":
            special = (f"__{name}__" for name in sorted(SPECIAL_METHODS - {"eq", "ne", "hash"}))
            return tuple(name for name in special if hasattr(type(value), name) and name not in vars(object))
        case "iterator":
            return tuple(name for name in ("__iter__", "__next__", "send", "close") if hasattr(value, name))
        case None:
            return ("__call__",) if callable(value) else ()
    return tuple(name for name in _FILE_METHODS if hasattr(value, name))


def attributes_of(value: Any) -> tuple[tuple[str, Any], ...]:
    """Return the attributes that are copied to the stand-in for an open file."""
    names = ("name", "mode", "encoding") if sort_of(value) in ("text", "binary") else ()
    return tuple((name, getattr(value, name)) for name in names if type(getattr(value, name, None)) is str)


def may_read(value: Any, name: Any) -> bool:
    if sort_of(value) == "mock":
        return type(name) is str and not name.startswith("_") and name not in _mock_controls()
    return type(name) is str and name == "closed"


def parameters_of(function: Any) -> tuple[tuple[str, int, bool], ...] | None:
    """Return each parameter's name and kind, and whether it has a default, which may be a secret."""
    if type(function) not in (FunctionType, MethodType):
        return None
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return None
    return tuple((p.name, int(p.kind), p.default is not p.empty) for p in parameters)


def script_of(function: Any) -> tuple[Any, ...]:
    """Return a mock's next answers, as far as they are known without running any of the suite's code."""
    if not is_mock(function):
        return ()
    from unittest.mock import Mock

    if not isinstance(function, Mock) or function._mock_wraps is not None:
        return ()
    if type(function).__call__ is not Mock.__call__ or inspect.iscoroutinefunction(function):
        return ()
    effect: Any = function.side_effect
    if effect is None:
        return (function.return_value,) * _SCRIPT_LENGTH
    if type(effect) not in _PLAIN_ITERATORS:
        return ()
    ahead: Iterator[Any] = itertools.islice(copy.copy(effect), _SCRIPT_LENGTH)
    return tuple(itertools.takewhile(lambda answer: type(answer) in _PLAIN_ANSWERS, ahead))
