"""An object that accepts whatever is done to it, and does nothing."""

import sys
from collections.abc import Iterator
from itertools import repeat
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from autograder.host import STAND_IN

_BINARY_OPERATORS = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_UNARY_OPERATORS = ("neg", "pos", "abs", "invert", "round", "floor", "ceil")
_COMPARISONS = ("lt", "le", "gt", "ge")


def _name_as_stand_in(kind: type) -> None:
    """Give it the name that Python's errors quote. Pickling goes by another, which stays."""
    kind.__name__ = STAND_IN


class StandIn:
    """Whatever is computed from a stand-in is a stand-in or NaN, unless it has to be an integer."""

    # How many items it yields, unless the caller unpacks it into some other number of names.
    _length = 1
    __name__ = "stand_in"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __init_subclass__(cls, **options: Any) -> None:
        if cls.__module__.startswith("autograder."):
            _name_as_stand_in(cls)

    def _derive(self) -> Any:
        """Return the stand-in for anything that is got from this one."""
        return StandIn()

    def _attribute(self, name: str) -> Any:
        """Return the value of an attribute that was never set."""
        return self._derive()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        # Warning filters and `except` take only real classes.
        is_exception = name.endswith(("Warning", "Error"))
        value = type(name, (Warning,), {}) if is_exception else self._attribute(name)
        vars(self)[name] = value
        return value

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        is_decorating = len(args) == 1 and isinstance(args[0], FunctionType | type)
        return args[0] if is_decorating else self._derive()

    def __getitem__(self, key: Any) -> Any:
        return self._derive()

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def __delitem__(self, key: Any) -> None:
        pass

    def __len__(self) -> int:
        return self._length

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        names = names_to_unpack(sys._getframe(1))
        return repeat(self._derive(), self._length if names is None else names)

    def __next__(self) -> Any:
        return self._derive()

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type]:
        # A new class each time, since one class cannot be a base twice.
        return (type("Base", (StandIn,), {}),)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, StandIn)

    def __repr__(self) -> str:
        return "<not shown while grading>"

    def __format__(self, specification: str) -> str:
        return repr(self)

    def __float__(self) -> float:
        return float("nan")

    def __int__(self) -> int:
        # Integers have no NaN, and labels are often made with `int(bar.get_height())` or "%d".
        return 1

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        # Without this, NumPy would take it for a sequence that is nested without end.
        array = np.empty((), dtype=object)
        array.fill(self)
        return array if dtype is None else array.astype(dtype)

    def __array_ufunc__(self, *args: Any, **kwargs: Any) -> Any:
        return self._derive()


class Widget(StandIn):
    """A slider or the like. Nobody moves it, so it keeps the value that it was made with."""

    def _derive(self) -> Any:
        return Widget()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        widget = super().__call__(*args, **kwargs)
        if isinstance(widget, Widget):
            vars(widget).update({"value": args[0]} if args else {}, **kwargs)
        return widget

    def __int__(self) -> int:
        # A widget's number goes into the computation, so a made-up one would pass for the student's slip.
        raise TypeError("Nothing is shown while grading, so a widget has only the value that you give it")


def _operate(self: StandIn, *operands: Any) -> Any:
    return self._derive()


def _compare(self: StandIn, other: Any) -> bool:
    return False


_name_as_stand_in(StandIn)
for _name in (*_BINARY_OPERATORS, *("r" + name for name in _BINARY_OPERATORS), *_UNARY_OPERATORS):
    setattr(StandIn, f"__{_name}__", _operate)
for _name in _COMPARISONS:
    setattr(StandIn, f"__{_name}__", _compare)


def names_to_unpack(frame: FrameType) -> int | None:
    """Return how many names the frame is assigning to, as in `a, b = ...`, or None if it is not unpacking."""
    from opcode import opname

    code = frame.f_code.co_code
    at = frame.f_lasti
    # With names after a star, their count is in a prefix. Python 3.10 points at it, and later ones past it.
    if opname[code[at]] == "EXTENDED_ARG":
        at += 2
    instruction, count = opname[code[at]], code[at + 1]
    if instruction == "UNPACK_SEQUENCE":
        return count
    if instruction == "UNPACK_EX":
        has_prefix = opname[code[at - 2]] == "EXTENDED_ARG"
        return count + (code[at - 1] if has_prefix else 0)
    return None
