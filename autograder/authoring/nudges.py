"""Moves the floats of a case a little, in whatever holds them: arrays, tensors, tables, sparse matrices."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from autograder.judge.compare import map_arrays
from autograder.values.codecs import as_record
from autograder.values.tables import Table
from autograder.values.tensors import Tensor

# Large enough that the textbook inverse, which loses twice the digits, solves any system that passes.
_NUDGE = 2e-12
# About ten steps between neighbouring single-precision numbers.
_SINGLE_PRECISION_NUDGE = 1e-6


def nudged(value: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    """Return the value after a rounding-sized change of its floats, and after the opposite change."""
    sizes = _nudge_sizes(value)

    def step(numbers: Any) -> Any:
        size = next(sizes)
        if not size:
            return None
        return size * np.where(np.isfinite(numbers), numbers, 0) * rng.uniform(-1, 1, numbers.shape)

    return either_side(value, step)


def is_nudged_coarsely(value: Any) -> bool:
    """Return whether `nudged` changes any single-precision numbers."""
    return _SINGLE_PRECISION_NUDGE in _nudge_sizes(value)


def either_side(value: Any, step: Callable[[Any], Any]) -> tuple[Any, Any]:
    """Return the value with each array moved back, and moved forward, by its `step`, if that is not None."""
    steps = [step(numbers) for numbers in _arrays_in(value)]

    def side(sign: int) -> Any:
        remaining = iter(steps)
        return map_arrays(lambda array: _moved(array, sign, next(remaining)), value)

    return side(-1), side(1)


def _moved(array: Any, sign: int, step: Any) -> Any:
    if step is None:
        return array
    # A copy keeps a mask, or a matrix's class.
    moved = array.astype(np.result_type(array, step))
    np.asarray(moved)[...] += sign * step
    return moved


def _arrays_in(value: Any) -> list[Any]:
    """Return the arrays that `map_arrays` changes, in its order."""
    arrays = []

    def note(array: Any) -> Any:
        arrays.append(np.asarray(array))
        return array

    map_arrays(note, value)
    return arrays


def _nudge_sizes(value: Any) -> Iterator[float]:
    """Yield the relative change for each of `_arrays_in(value)`."""
    if type(value) in (dict, list, tuple):
        for item in value.values() if type(value) is dict else value:
            yield from _nudge_sizes(item)
    else:
        holder = as_record(value) or value
        yield from (_nudge_size(numbers, holder) for numbers in _arrays_in(holder))


def _nudge_size(numbers: Any, holder: Any) -> float:
    """Return the relative change for an array inside `holder`, or 0 if its numbers must stay as they are."""
    is_single = isinstance(holder, Tensor) and holder.dtype == "float32"
    if not is_single and numbers.dtype != np.float64:
        return 0.0
    are_flags_or_signs = ((numbers == 0) | (np.abs(numbers) == 1)).all()
    if are_flags_or_signs or (isinstance(holder, Table) and _is_categorical(numbers[np.isfinite(numbers)])):
        return 0.0
    return _SINGLE_PRECISION_NUDGE if is_single else _NUDGE


def _is_categorical(column: Any) -> bool:
    """Return whether a column's values are whole or repeat, as do those that are grouped or counted."""
    return bool((column == np.round(column)).all()) or len(np.unique(column)) < len(column)
