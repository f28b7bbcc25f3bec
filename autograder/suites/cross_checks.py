"""Asks a student's object about the test's own values, without taking its word.

`result == expected` shows student code the expected value, and lets it answer. An object that agrees with
everything would pass any test. So it is asked about wrong values too, which an honest one rejects.
"""

import copy
import math
import numbers
import operator
import random
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

Ask = Callable[[Any], Any]
_DECOYS = 7
# One for each shift, so that no two decoys are a multiple of the same modulus away.
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67)
# A whole number of alphabets.
_FAR = 26 * 10**7
_OPPOSITES = {"lt": operator.gt, "le": operator.ge, "gt": operator.lt, "ge": operator.le}
# What each gives for equal operands. A test that asks whether a result is near enough starts with one.
_NEUTRAL = {"sub": 0, "rsub": 0, "truediv": 1, "rtruediv": 1}
# Such as `pytest.approx` and `mock.ANY`, which do the comparing themselves.
_MATCHERS = ("_pytest", "unittest", "dirty_equals")


class CrossChecks:
    def __init__(self, secret: int, reject: Callable[[str], None]) -> None:
        """`secret` is the same for every student, and unknown to them. `reject` fails the test."""
        self._random = random.Random(secret)
        self._reject = reject
        self._doubted: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._is_checking = False

    def is_doubted(self, proxy: Any) -> bool:
        """Return whether the proxy answered an `==` that was true of every value."""
        return id(proxy) in self._doubted

    def compare(self, proxy: Any, name: str, value: Any, ask: Ask, as_data: tuple[Any, ...]) -> Any:
        if as_data:
            return getattr(operator, name)(as_data[0], value)
        if type(value).__module__.startswith(_MATCHERS):
            return NotImplemented
        if self._is_checking:
            return ask(value)
        if name in _OPPOSITES:
            return self._order(proxy, name, value, ask)
        return self._equal(value, ask, is_negated=name == "ne")

    def operate(self, name: str, value: Any, ask: Ask) -> Any:
        if name == "contains" and _has_leaves(value) and not self._is_checking:
            return self._contains(value, ask)
        if name not in _NEUTRAL or not _is_numeric(value) or self._is_checking:
            return ask(value)

        def is_near(decoy: Any) -> Any:
            result = ask(decoy)
            return abs(result - 1 if _NEUTRAL[name] else result) < 0.01

        # Nothing is near two values that are far apart.
        gap = self._random.randint(2, 9) * (1 + abs(value))
        if all(self._holds(is_near, decoy) for decoy in (value + gap, value - gap)):
            return NotImplemented
        return ask(value)

    def _equal(self, value: Any, ask: Ask, is_negated: bool) -> Any:
        def agrees(answer: Any) -> bool:
            return answer is not NotImplemented and _is_true(answer) != is_negated

        shifts = self._random.sample([*range(-9, 0), *range(1, 10)], _DECOYS)
        decoys = [_shifted(value, shift) if _has_leaves(value) else f"other {shift}" for shift in shifts]
        position = self._random.randint(1, _DECOYS)
        fooled = [self._holds(lambda decoy: agrees(ask(decoy)), decoy) for decoy in decoys[:position]]
        # A copy, which student code cannot change to suit itself.
        answer = ask(_copy_of(value))
        if not agrees(answer):
            return answer
        fooled += [self._holds(lambda decoy: agrees(ask(decoy)), decoy) for decoy in decoys[position:]]
        # A residue class fairly equals one of them.
        if sum(fooled) <= (type(value) is int):
            return answer
        if hasattr(type(answer), "_remote_"):
            # It may be a tensor or a formula, which the test goes on to look into.
            self._doubted[id(answer)] = answer
            return answer
        self._reject("Your object's `__eq__` is true of values that differ from each other.")
        return is_negated

    def _contains(self, value: Any, ask: Ask) -> Any:
        """A container may fairly hold values like the test's, so these are far from it."""
        shifts = self._random.sample(range(1, 26), _DECOYS)
        decoys = (_shifted(value, shift + (-1) ** shift * _FAR) for shift in shifts)
        holds_anything = all(self._holds(ask, decoy) for decoy in decoys)
        answer = ask(value)
        # One letter may well be among all the others.
        if holds_anything and _is_true(answer) and not (type(value) is str and len(value) == 1):
            self._reject("Your object's `__contains__` is true of values that it cannot hold.")
            return False
        return answer

    def _order(self, proxy: Any, name: str, value: Any, ask: Ask) -> Any:
        answer = ask(_copy_of(value))
        if answer is not True or not _is_numeric(value):
            return answer
        sign = -1 if name in ("lt", "le") else 1
        beyond = value - sign * (1 + abs(value))
        is_past_everything = self._holds(lambda end: ask(end) is True, sign * math.inf)
        is_on_both_sides = self._holds(lambda other: _OPPOSITES[name](proxy, other) is True, beyond)
        return NotImplemented if is_past_everything or is_on_both_sides else answer

    def _holds(self, question: Ask, decoy: Any) -> bool:
        """An error is a fair answer to a value that the test never meant to pass."""
        self._is_checking = True
        try:
            return _is_true(question(decoy))
        except Exception:
            return False
        finally:
            self._is_checking = False


def _is_true(answer: Any) -> bool:
    if type(answer).__module__.startswith(("numpy", "torch", "pandas")) and not hasattr(
        type(answer), "_remote_"
    ):
        return bool(np.all(np.asarray(answer)))
    try:
        return bool(answer)
    except Exception:
        return False


def _is_numeric(value: Any) -> bool:
    if type(value) is np.ndarray:
        return value.dtype.kind in "iufc" and value.size > 0
    return isinstance(value, numbers.Number) and not isinstance(value, bool)


def _has_leaves(value: Any) -> bool:
    """Return whether `_shifted` gives another value."""
    if type(value) in (list, tuple, set, frozenset):
        return any(map(_has_leaves, value))
    if type(value) is dict:
        return any(map(_has_leaves, value.values()))
    if hasattr(type(value), "_remote_"):
        return False
    if _is_numeric(value):
        return bool(np.all(abs(value) < math.inf))
    return type(value) is str and bool(value)


def _shifted(value: Any, shift: int) -> Any:
    """Return a wrong value of the same form."""
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(_shifted(item, shift) for item in value)
    if type(value) is dict:
        return {key: _shifted(item, shift) for key, item in value.items()}
    if not _has_leaves(value):
        return value
    if type(value) is str:
        return "".join(chr(ord("a") + (ord(letter.lower()) - ord("a") + shift) % 26) for letter in value)
    if type(value) is int:
        return value + (1 if shift > 0 else -1) * _PRIMES[shift % len(_PRIMES)]
    wide = value.astype(np.int64) if getattr(value, "dtype", np.dtype(float)).kind in "iu" else value
    return wide + shift * (1 + abs(wide))


def _copy_of(value: Any) -> Any:
    if type(value) in (list, tuple, set):
        return type(value)(map(_copy_of, value))
    if type(value) is dict:
        return {key: _copy_of(item) for key, item in value.items()}
    return copy.copy(value) if type(value) is np.ndarray else value
