"""Compares a value with a stored one: type, then shape, then values."""

from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from autograder.judge.mismatch import NUMBERS, Differs, Mismatch, as_array, is_table, is_tensor, plain_items
from autograder.judge.tolerance import Rules, rules_for
from autograder.key.model import Case, Judge, Key
from autograder.values import wire
from autograder.values.codecs import as_record
from autograder.values.records import Path, Record

_DEFAULT_RULES = Rules()
# Up to here, a float holds every integer.
_EXACT_IN_FLOAT = 2**53


def _is_leaf(expected: Any) -> bool:
    """Return whether the value is compared as one array. A list of numbers is, and a tuple never is."""
    if type(expected) is list:
        return bool(expected) and all(map(_fits_a_list_of_numbers, expected))
    # An integer too long for NumPy is compared as it is.
    return isinstance(expected, NUMBERS) and not (type(expected) is int and expected.bit_length() > 63)


def _fits_a_list_of_numbers(item: Any) -> bool:
    """Return whether the item is a number that an array of floats would not round."""
    if isinstance(item, int | np.integer):
        return abs(int(item)) <= _EXACT_IN_FLOAT
    return isinstance(item, float | np.number)


def _mask_of(value: Any) -> Any:
    """Return the mask of a masked array. Importing `np.ma` to ask for its class would be slow."""
    return getattr(value, "mask", None) if isinstance(value, np.ndarray) else None


def conform(actual: Any, expected: Any, path: Path = (), rules: Rules = _DEFAULT_RULES) -> Any:
    """Return `actual` in the form of `expected`, with arrays for numbers, or raise `Mismatch`."""
    if isinstance(expected, Record):
        return _conform_record(actual, expected, path, rules)
    if _is_leaf(expected):
        array = _conform_array(actual, expected, path)
        if rules.check_type and isinstance(expected, np.ndarray) and expected.ndim:
            _require_type(actual, expected, path)
        return array
    if type(expected) is dict:
        actual = as_mapping(actual)
        if type(actual) is not dict:
            raise Mismatch(Differs.TYPE, path, actual, expected)
        if actual.keys() != expected.keys():
            raise Mismatch(Differs.KEYS, path, actual, expected)
        return {name: conform(actual[name], item, (*path, name), rules) for name, item in expected.items()}
    if type(expected) in (list, tuple):
        pairs = enumerate(zip(split(actual, expected, path), expected, strict=True))
        return type(expected)(conform(mine, item, (*path, index), rules) for index, (mine, item) in pairs)
    if type(actual) is not type(expected):
        raise Mismatch(Differs.TYPE, path, actual, expected)
    return actual


def as_mapping(value: Any) -> Any:
    """Return a Series with distinct labels as a dict, and any other value as it is."""
    return value.as_dict() if is_table(value) and value.is_series else value


def _conform_array(actual: Any, expected: Any, path: Path) -> Any:
    # A sparse matrix may be of any size, so it is made dense only once its shape is right.
    is_sparse_twin = (
        isinstance(actual, Record) and actual.tag == "sparse" and actual.shape == np.shape(expected)
    )
    array = actual.dense() if is_sparse_twin else as_array(actual)
    if array is None:
        raise Mismatch(Differs.TYPE, path, actual, expected)
    if array.shape != np.shape(expected):
        raise Mismatch(Differs.SHAPE, path, actual, expected)
    if type(actual) in (list, tuple) and getattr(expected, "dtype", None) == "uint64":
        # NumPy rounds a list of small integers and huge ones to floats.
        items = np.array(plain_items(actual), object)
        if all(type(item) is int and 0 <= item < 2**64 for item in items.flat):
            array = items.astype(np.uint64)
    if (mask := _mask_of(expected)) is None:
        return array
    if not np.array_equal(_mask_of(actual), mask):
        raise Mismatch(Differs.MASK, path, actual, expected)
    return np.where(mask, np.zeros_like(array), array)


def _conform_record(actual: Any, expected: Any, path: Path, rules: Rules) -> Any:
    if not is_tensor(expected):
        from autograder.judge.tables import conform_sparse, conform_table

        return (conform_table if is_table(expected) else conform_sparse)(actual, expected, path, rules)
    try:
        array = _conform_array(actual, expected.array, path)
    except Mismatch as mismatch:
        raise Mismatch(mismatch.kind, path, actual, expected) from None
    if rules.check_type:
        _require_type(actual, expected, path)
    if expected.requires_grad and not (is_tensor(actual) and actual.requires_grad):
        raise Mismatch(Differs.DETACHED, path, actual, expected)
    return array


def _require_type(actual: Any, expected: Any, path: Path) -> None:
    if type(actual) is not type(expected):
        raise Mismatch(Differs.TYPE, path, actual, expected)
    if actual.dtype != expected.dtype:
        raise Mismatch(Differs.DTYPE, path, actual, expected)


def split(actual: Any, expected: Any, path: Path = ()) -> Any:
    """Return the items of `actual`, which must be as many as those of `expected`."""
    is_long_enough = isinstance(actual, Record) and actual.shape[:1] == (len(expected),)
    items = actual.plain() if is_long_enough and actual.tag != "sparse" else actual
    if type(items) not in (list, tuple) and not (isinstance(items, np.ndarray) and items.ndim):
        raise Mismatch(Differs.TYPE, path, actual, expected)
    if len(items) != len(expected):
        kind = Differs.LENGTH if type(items) in (list, tuple) else Differs.TYPE
        raise Mismatch(kind, path, actual, expected)
    return items


def leaves(value: Any, path: Path = (), as_stored: bool = False) -> Iterator[tuple[Path, Any]]:
    """Yield each array, or other plain value, with the keys and indices that lead to it.

    Pass `as_stored` for a student's answer whose shape has not been checked.
    """
    if _is_leaf(value) and (array := as_array(value)) is not None:
        # What lies under a mask means nothing.
        mask = _mask_of(value)
        yield path, array if mask is None else np.where(mask, np.zeros_like(array), array)
    elif type(value) in (dict, list, tuple):
        for name, item in value.items() if type(value) is dict else enumerate(value):
            yield from leaves(item, (*path, name), as_stored)
    elif record := as_record(value):
        for steps, leaf in record.stored_leaves() if as_stored else record.leaves():
            yield (*path, *steps), leaf
    else:
        yield path, value


def map_arrays(change: Callable[[Any], Any], value: Any) -> Any:
    """Return the value with each array changed. In a tensor or a table, only floats are."""
    if type(value) is dict:
        return {name: map_arrays(change, item) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map_arrays(change, item) for item in value)
    if isinstance(value, np.ndarray):
        return change(value)
    if record := as_record(value):
        changed = record.map_arrays(change)
        return changed if record is value else changed.restored()
    return value


def is_finite(value: Any) -> bool:
    """Return whether the value holds no NaN or infinity, but for a table's missing values."""
    found = leaves(value, as_stored=True)
    return all(np.isfinite(leaf).all() for _, leaf in found if isinstance(leaf, np.ndarray))


def wrong_entries(actual: Any, expected: Any, rules: Rules) -> Any:
    """Return where two arrays of one shape differ. NaN equals only NaN, which a reference never returns."""
    with np.errstate(all="ignore"):
        if expected.dtype.kind in "biu":
            return _wrong_integers(actual, expected, rules.rtol)
        size = np.abs(expected, dtype=float)
        scale = size.max(initial=0.0)
        if scale < rules.noise:
            # Its own size says nothing, so it takes that of the arrays whose rounding it holds.
            scale = rules.noise * 1e6
        if scale < np.inf:
            return ~(np.abs(actual - expected) <= rules.rtol * (size + (scale + 1e-6)))
        finite = np.isfinite(expected)
        alike = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
        return np.where(finite, wrong_entries(actual, np.where(finite, expected, 0), rules), ~alike)


def _wrong_integers(actual: Any, expected: Any, rtol: float) -> Any:
    rounded = expected.astype(float)
    wrong = ~(np.abs(actual - rounded) <= rtol * 1e-3)
    if np.abs(rounded).max(initial=0) < _EXACT_IN_FLOAT:
        return wrong
    # Python's own numbers compare exactly.
    unequal = np.asarray(actual.astype(object) != expected.astype(object), bool)
    return np.where(np.abs(rounded) < _EXACT_IN_FLOAT, wrong, unequal)


def wrong_leaves(conformed: Any, expected: Any, rules: Rules) -> Iterator[tuple[Path, Any, Any]]:
    """Yield the path, the actual value and the expected value of each leaf that differs."""
    for (path, theirs), (_, mine) in zip(leaves(expected), leaves(conformed), strict=True):
        is_array = isinstance(theirs, np.ndarray)
        is_wrong = wrong_entries(mine, theirs, rules).any() if is_array else mine != theirs
        if is_wrong:
            yield path, mine, theirs


def is_close(actual: Any, expected: Any, rules: Rules | float = _DEFAULT_RULES) -> bool:
    """Return whether the values match. A number in place of `rules` is their `rtol`."""
    if not isinstance(rules, Rules):
        rules = Rules(rules)
    # The commonest cases come first. They need not be brought into the expected form.
    if type(actual) is type(expected) is np.ndarray and not rules.check_type:
        return actual.shape == expected.shape and not wrong_entries(actual, expected, rules).any()
    if isinstance(actual, float) and isinstance(expected, float):
        return is_close(np.asarray(actual), np.asarray(expected), rules)
    if type(actual) is type(expected) is tuple and len(actual) == len(expected):
        return all(map(is_close, actual, expected, repeat(rules)))
    if type(actual) is type(expected) is dict and actual.keys() == expected.keys():
        return all(is_close(actual[name], item, rules) for name, item in expected.items())
    if rules.shape_only:
        rules = rules._replace(shape_only=False)
    try:
        return next(wrong_leaves(conform(actual, expected, (), rules), expected, rules), None) is None
    except Mismatch:
        return False


def part_of(actual: Any, case: Case, part: int | None = None) -> tuple[Any, Any]:
    """Return the actual and the expected value of one member of a tuple, or of the whole result."""
    if part is None:
        return actual, case.expected
    return split(actual, case.expected)[part], case.expected[part]


def verdict(key: Key, judge: Judge, actual: Any, case: Case, part: int | None = None) -> bool | str:
    """Return True if the value, or one member of it, is right. Otherwise False, or a judge's own words."""
    if judge.parts and part is None:
        verdicts = (verdict(key, judge, actual, case, each) for each in range(len(judge.parts)))
        return next((said for said in verdicts if said is not True), True)
    judge = judge.of(part)
    rules = rules_for(judge, case)
    try:
        actual, expected = part_of(actual, case, part)
        if judge.function is None:
            return is_close(actual, expected, rules)
        conformed = conform(actual, expected, (), rules)
    except Mismatch:
        return False
    if not is_finite(conformed):
        return False
    from autograder.judge.own_judges import own_verdict

    return own_verdict(key, judge, conformed, case, case.answer if part is None else wire.encode(expected))
