"""Compares a value with a stored one: type, then shape, then values."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from autograder import wire
from autograder.errors import RubricError
from autograder.key.model import Case, Judge, Key
from autograder.key.public import call_public

Path = tuple[Any, ...]
_NUMBERS = (int, float, complex, np.generic, np.ndarray)


class Mismatch(Exception):
    """The value does not have the expected form. `kind` is type, length, keys or shape."""

    def __init__(self, kind: str, path: Path, actual: Any, expected: Any) -> None:
        self.kind = kind
        self.path = path
        self.actual = actual
        self.expected = expected


def is_numeric(value: Any) -> bool:
    return isinstance(value, _NUMBERS) or (type(value) in (list, tuple) and all(map(is_numeric, value)))


def _is_leaf(expected: Any) -> bool:
    """A list of numbers is an array, but a tuple is always a record of parts."""
    if type(expected) is list:
        return bool(expected) and all(isinstance(item, int | float | np.number) for item in expected)
    # An integer too long for NumPy is compared as it is.
    return isinstance(expected, _NUMBERS) and not (type(expected) is int and expected.bit_length() > 63)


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
            raise Mismatch("type", path, actual, expected)
        if array.shape != np.shape(expected):
            raise Mismatch("shape", path, array, np.asarray(expected))
        return array
    if type(expected) is dict:
        if type(actual) is not dict:
            raise Mismatch("type", path, actual, expected)
        if actual.keys() != expected.keys():
            raise Mismatch("keys", path, actual, expected)
        return {name: conform(actual[name], item, (*path, name)) for name, item in expected.items()}
    if type(expected) in (list, tuple):
        pairs = enumerate(zip(split(actual, expected, path), expected, strict=True))
        return type(expected)(conform(mine, item, (*path, index)) for index, (mine, item) in pairs)
    if type(actual) is not type(expected):
        raise Mismatch("type", path, actual, expected)
    return actual


def split(actual: Any, expected: Any, path: Path = ()) -> Any:
    """The items of `actual`, which must be as many as those of `expected`."""
    if type(actual) not in (list, tuple) and not (isinstance(actual, np.ndarray) and actual.ndim):
        raise Mismatch("type", path, actual, expected)
    if len(actual) != len(expected):
        raise Mismatch("length" if type(actual) in (list, tuple) else "type", path, actual, expected)
    return actual


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each array, or other plain value, with the keys and indices that lead to it."""
    if _is_leaf(value) and (array := as_array(value)) is not None:
        yield path, array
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
            return ~(np.abs(actual - expected.astype(float)) <= rtol * 1e-3)
        size = np.abs(expected, dtype=float)
        scale = size.max(initial=0.0)
        if scale < np.inf:
            return ~(np.abs(actual - expected) <= rtol * (size + (scale + 1e-6)))
        finite = np.isfinite(expected)
        alike = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
        return np.where(finite, wrong_entries(actual, np.where(finite, expected, 0), rtol), ~alike)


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
    if part is not None:
        case = Case(case.arguments, wire.encode(expected), case.facts)
    said = _ask(key, judge, conformed, case)
    if not isinstance(said, bool | np.bool_ | str):
        raise RubricError(f"the judge {judge.function} must return True, False or a sentence")
    return said if isinstance(said, str) else bool(said)


def score(key: Key, judge: Judge, conformed: Any, case: Case) -> float:
    said = _ask(key, judge, conformed, case.held_out)
    try:
        return float(said)
    except (TypeError, ValueError):
        raise RubricError(f"the score {judge.function} must return a number") from None


def _ask(key: Key, judge: Judge, conformed: Any, second: Any) -> Any:
    try:
        with np.errstate(all="ignore"):
            return call_public(key.public, judge.function or "", map_arrays(_as_float, conformed), second)
    except Exception as error:
        raise RubricError(f"the judge {judge.function} raised {type(error).__name__}: {error}") from error


def _as_float(array: Any) -> Any:
    """A custom judge need not care whether a student used bools, integers or floats."""
    return np.real_if_close(array.astype(complex)) if array.dtype.kind == "c" else array.astype(float)
