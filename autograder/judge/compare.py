"""Compares a value with a stored one: type, then shape, then values."""

import copy
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any

import numpy as np

from autograder.errors import RubricError
from autograder.key.model import Case, Judge, Key
from autograder.key.public import call_public
from autograder.values import wire

Path = tuple[Any, ...]
# Up to here, a float holds every integer.
_EXACT_IN_FLOAT = 2**53
_NUMBERS = (int, float, complex, np.generic, np.ndarray)


class Differs(Enum):
    TYPE = auto()
    LENGTH = auto()
    KEYS = auto()
    SHAPE = auto()
    MASK = auto()


class Mismatch(Exception):
    """The value does not have the expected form."""

    def __init__(self, kind: Differs, path: Path, actual: Any, expected: Any) -> None:
        self.kind = kind
        self.path = path
        self.actual = actual
        self.expected = expected


def is_numeric(value: Any) -> bool:
    return isinstance(value, _NUMBERS) or (type(value) in (list, tuple) and all(map(is_numeric, value)))


def _is_leaf(expected: Any) -> bool:
    """A list of numbers is an array, but a tuple is always a record of parts."""
    if type(expected) is list:
        return bool(expected) and all(map(_fits_a_list_of_numbers, expected))
    # An integer too long for NumPy is compared as it is.
    return isinstance(expected, _NUMBERS) and not (type(expected) is int and expected.bit_length() > 63)


def _fits_a_list_of_numbers(item: Any) -> bool:
    """Beside a float, a long integer would be rounded."""
    if isinstance(item, int | np.integer):
        return abs(int(item)) <= _EXACT_IN_FLOAT
    return isinstance(item, float | np.number)


def _mask_of(value: Any) -> Any:
    """Return the mask of a masked array. Importing `np.ma` to ask for its class would be slow."""
    return getattr(value, "mask", None) if isinstance(value, np.ndarray) else None


def as_array(value: Any) -> Any:
    """None unless the value is numbers in a regular shape."""
    if not is_numeric(value):
        return None
    try:
        array = np.asarray(value)
        return np.real_if_close(array.astype(complex)) if array.dtype.kind == "O" else array
    except (ValueError, OverflowError, TypeError):
        return None


def conform(actual: Any, expected: Any, path: Path = ()) -> Any:
    """`actual` in the form of `expected`, with arrays for numbers. Raises `Mismatch`."""
    if _is_leaf(expected):
        array = as_array(actual)
        if array is None:
            raise Mismatch(Differs.TYPE, path, actual, expected)
        if array.shape != np.shape(expected):
            raise Mismatch(Differs.SHAPE, path, array, np.asarray(expected))
        if (mask := _mask_of(expected)) is None:
            return array
        if not np.array_equal(_mask_of(actual), mask):
            raise Mismatch(Differs.MASK, path, actual, expected)
        return np.where(mask, np.zeros_like(array), array)
    if type(expected) is dict:
        if type(actual) is not dict:
            raise Mismatch(Differs.TYPE, path, actual, expected)
        if actual.keys() != expected.keys():
            raise Mismatch(Differs.KEYS, path, actual, expected)
        return {name: conform(actual[name], item, (*path, name)) for name, item in expected.items()}
    if type(expected) in (list, tuple):
        pairs = enumerate(zip(split(actual, expected, path), expected, strict=True))
        return type(expected)(conform(mine, item, (*path, index)) for index, (mine, item) in pairs)
    if type(actual) is not type(expected):
        raise Mismatch(Differs.TYPE, path, actual, expected)
    return actual


def split(actual: Any, expected: Any, path: Path = ()) -> Any:
    """The items of `actual`, which must be as many as those of `expected`."""
    if type(actual) not in (list, tuple) and not (isinstance(actual, np.ndarray) and actual.ndim):
        raise Mismatch(Differs.TYPE, path, actual, expected)
    if len(actual) != len(expected):
        kind = Differs.LENGTH if type(actual) in (list, tuple) else Differs.TYPE
        raise Mismatch(kind, path, actual, expected)
    return actual


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each array, or other plain value, with the keys and indices that lead to it."""
    if _is_leaf(value) and (array := as_array(value)) is not None:
        # What lies under a mask means nothing.
        yield (
            path,
            array if (mask := _mask_of(value)) is None else np.where(mask, np.zeros_like(array), array),
        )
    elif type(value) in (dict, list, tuple):
        for name, item in value.items() if type(value) is dict else enumerate(value):
            yield from leaves(item, (*path, name))
    else:
        yield path, value


def map_arrays(change: Callable[[Any], Any], value: Any) -> Any:
    if type(value) is dict:
        return {name: map_arrays(change, item) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map_arrays(change, item) for item in value)
    return change(value) if isinstance(value, np.ndarray) else value


def is_finite(value: Any) -> bool:
    return all(np.isfinite(leaf).all() for _, leaf in leaves(value) if isinstance(leaf, np.ndarray))


def wrong_entries(actual: Any, expected: Any, rtol: float) -> Any:
    """Where two arrays of one shape differ. NaN equals only NaN, which a reference never returns."""
    with np.errstate(all="ignore"):
        if expected.dtype.kind in "biu":
            return _wrong_integers(actual, expected, rtol)
        size = np.abs(expected, dtype=float)
        scale = size.max(initial=0.0)
        if scale < np.inf:
            return ~(np.abs(actual - expected) <= rtol * (size + (scale + 1e-6)))
        finite = np.isfinite(expected)
        alike = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
        return np.where(finite, wrong_entries(actual, np.where(finite, expected, 0), rtol), ~alike)


def _wrong_integers(actual: Any, expected: Any, rtol: float) -> Any:
    rounded = expected.astype(float)
    wrong = ~(np.abs(actual - rounded) <= rtol * 1e-3)
    if np.abs(rounded).max(initial=0) < _EXACT_IN_FLOAT:
        return wrong
    # Python's own numbers compare exactly.
    unequal = np.asarray(actual.astype(object) != expected.astype(object), bool)
    return np.where(np.abs(rounded) < _EXACT_IN_FLOAT, wrong, unequal)


def wrong_leaves(conformed: Any, expected: Any, rtol: float) -> Iterator[tuple[Path, Any, Any]]:
    for (path, theirs), (_, mine) in zip(leaves(expected), leaves(conformed), strict=True):
        if wrong_entries(mine, theirs, rtol).any() if isinstance(theirs, np.ndarray) else mine != theirs:
            yield path, mine, theirs


def is_close(actual: Any, expected: Any, rtol: float = Judge().rtol) -> bool:
    if type(actual) is type(expected) is np.ndarray:  # By far the commonest case.
        return actual.shape == expected.shape and not wrong_entries(actual, expected, rtol).any()
    if isinstance(actual, float) and isinstance(expected, float):
        return is_close(np.asarray(actual), np.asarray(expected), rtol)
    try:
        return next(wrong_leaves(conform(actual, expected), expected, rtol), None) is None
    except Mismatch:
        return False


def part_of(actual: Any, case: Case, part: int | None) -> tuple[Any, Any]:
    """The actual and expected values of one separately credited part, or of the whole."""
    if part is None:
        return actual, case.expected
    return split(actual, case.expected)[part], case.expected[part]


def verdict(key: Key, judge: Judge, actual: Any, case: Case, part: int | None = None) -> bool | str:
    """True if the value is right. Otherwise False, or a custom judge's own words."""
    if judge.parts and part is None:
        verdicts = (verdict(key, judge, actual, case, each) for each in range(len(judge.parts)))
        return next((said for said in verdicts if said is not True), True)
    judge = judge.of(part)
    try:
        actual, expected = part_of(actual, case, part)
        if judge.function is None:
            return is_close(actual, expected, judge.rtol)
        conformed = conform(actual, expected)
    except Mismatch:
        return False
    if not is_finite(conformed):
        return False
    if judge.threshold is not None:
        reached = score(key, judge, conformed, case)
        return (
            reached >= judge.threshold or f"It scores {reached:.4g}; it needs at least {judge.threshold:g}."
        )
    # A new Case decodes its values anew, so nothing that a judge does to them reaches the next student.
    answer = case.answer if part is None else wire.encode(expected)
    said = _ask(key, judge, conformed, Case(case.arguments, answer, case.facts))
    if not isinstance(said, bool | np.bool_ | str):
        raise RubricError(f"the judge {judge.function} must return True, False or a sentence")
    return said if isinstance(said, str) else bool(said)


def score(key: Key, judge: Judge, conformed: Any, case: Case) -> float:
    said = _ask(key, judge, conformed, Case(b"", b"", case.facts).held_out)
    try:
        return float(said)
    except (TypeError, ValueError):
        raise RubricError(f"the score {judge.function} must return a number") from None


def _ask(key: Key, judge: Judge, conformed: Any, second: Any) -> Any:
    try:
        with np.errstate(all="ignore"):
            result = map_arrays(_as_float, copy.deepcopy(conformed))
            return call_public(key.public, judge.function or "", result, second)
    except Exception as error:
        raise RubricError(f"the judge {judge.function} raised {type(error).__name__}: {error}") from error


def _as_float(array: Any) -> Any:
    """A custom judge need not care whether a student used bools, integers or floats."""
    return np.real_if_close(array.astype(complex)) if array.dtype.kind == "c" else array.astype(float)
