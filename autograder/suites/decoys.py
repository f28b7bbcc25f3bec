"""Catches an object that agrees with anything, by asking it about wrong values too.

Decoys only ever take points away. Whether an answer is believed is decided in `comparisons`.
"""

import contextlib
import math
import numbers
import random
from collections.abc import Callable
from typing import Any

import numpy as np

# Puts one question to the object, with this value as the other operand.
Ask = Callable[[Any], Any]
# What each operator gives for equal operands. A test of whether a result is near enough starts with one.
NEUTRAL = {"sub": 0, "rsub": 0, "truediv": 1, "rtruediv": 1}
_COUNT = 7
# One for each shift, so that no two decoys are a multiple of the same modulus away.
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67)
# A whole number of alphabets.
_FAR = 26 * 10**7


class Decoys:
    def __init__(self, secret: int) -> None:
        """`secret` is the same for every student, and unknown to them."""
        self._random = random.Random(secret)

    def ask_among_decoys(self, ask: Ask, value: Any, says_equal: Ask) -> tuple[Any, bool]:
        """Return the object's answer about the value, and whether it also equals wrong ones."""

        def count_equal(decoys: list[Any]) -> int:
            return sum(says_equal(_answer(ask, decoy)) for decoy in decoys)

        shifts = self._random.sample([*range(-9, 0), *range(1, 10)], _COUNT)
        decoys = [_shifted(value, shift) if _has_leaves(value) else f"other {shift}" for shift in shifts]
        position = self._random.randint(1, _COUNT)
        fooled = count_equal(decoys[:position])
        answer = ask(value)
        if not says_equal(answer):
            return answer, False
        fooled += count_equal(decoys[position:])
        # A residue class fairly equals one of them.
        allowed = 1 if type(value) is int else 0
        return answer, fooled > allowed

    def equals_anything(self, ask: Ask, says_equal: Ask) -> bool:
        return bool(says_equal(_answer(ask, self._random.uniform(_FAR, 2 * _FAR))))

    def holds_anything(self, ask: Ask, value: Any) -> bool:
        """A container may fairly hold values like the test's, so these decoys are far from it."""
        is_letter = type(value) is str and len(value) == 1
        if is_letter or not _has_leaves(value):
            return False
        shifts = self._random.sample(range(1, 26), _COUNT)
        decoys = (_shifted(value, shift + (-1) ** shift * _FAR) for shift in shifts)
        return all(_answer(ask, decoy) is True for decoy in decoys)

    def is_past_both_ends(self, ask: Ask) -> bool:
        """Return whether an ordering, such as `<`, holds of both infinities."""
        return all(_answer(ask, end) is True for end in (-math.inf, math.inf))

    def is_near_anything(self, ask: Ask, operator: str, value: Any) -> bool:
        """Return whether the object is near two values that are far apart."""

        def is_near(decoy: Any) -> bool:
            result = ask(decoy)
            distance = abs(result - 1 if NEUTRAL[operator] else result)
            return bool(np.all(distance < 0.01))

        if operator not in NEUTRAL or not is_numeric(value):
            return False
        gap = self._random.uniform(2, 9) * (1 + abs(value))
        return all(_answer(is_near, decoy) is True for decoy in (value + gap, value - gap))


def is_numeric(value: Any) -> bool:
    if type(value) is np.ndarray:
        return value.dtype.kind in "iufc" and value.size > 0
    return issubclass(type(value), numbers.Number) and type(value) is not bool


def _answer(ask: Ask, decoy: Any) -> Any:
    """Return NotImplemented for an error, which is a fair answer to a value that no test passes."""
    with contextlib.suppress(Exception):
        return ask(decoy)
    return NotImplemented


def _has_leaves(value: Any) -> bool:
    """Return whether `_shifted` gives another value."""
    if type(value) in (list, tuple, set, frozenset):
        return any(map(_has_leaves, value))
    if type(value) is dict:
        return any(map(_has_leaves, value.values()))
    if hasattr(type(value), "_remote_"):
        return False
    if is_numeric(value):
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
