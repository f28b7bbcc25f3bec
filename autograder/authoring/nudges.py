"""Moves the floats of a case a little, in whatever holds them: arrays, tensors, tables, sparse matrices."""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

# Each round gives opposite nudges, which break a tie both ways.
NUDGE_ROUNDS = 2
# Large enough that the textbook inverse, which loses twice the digits, solves any system that passes.
_NUDGE = 2e-12
# About ten steps between neighbouring single-precision numbers.
_SINGLE_PRECISION_NUDGE = 1e-6

# Given the numbers, and what holds them, returns how far to move each, or None to leave them.
Step = Callable[[Any, Any], Any]


def nudged(value: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    """Return the value after a rounding-sized change of its floats, and after the opposite change."""

    def step(numbers: Any, holder: Any) -> Any:
        size = _nudge_for(numbers, holder)
        if size is None:
            return None
        return size * np.where(np.isfinite(numbers), numbers, 0) * rng.uniform(-1, 1, numbers.shape)

    return either_side(value, step)


def has_single_precision(value: Any) -> bool:
    """Return whether the value holds a single-precision tensor."""
    return any(_is_single_precision_tensor(holder) for holder in _holders(value))


def either_side(value: Any, step: Step) -> tuple[Any, Any]:
    """Return the value with its numbers moved back, and moved forward, by their `step`."""
    steps: dict[Any, Any] = {}

    def move(sign: int, numbers: Any, holder: Any, place: object) -> Any:
        if place not in steps:
            steps[place] = step(numbers, holder)
        return None if steps[place] is None else numbers + sign * steps[place]

    return _moved(value, functools.partial(move, -1)), _moved(value, functools.partial(move, 1))


def _nudge_for(numbers: Any, holder: Any) -> float | None:
    is_single = _is_single_precision_tensor(holder)
    # Flags and signs stored as floats are exact by nature.
    if (numbers.dtype != np.float64 and not is_single) or np.isin(numbers, (-1, 0, 1)).all():
        return None
    if _is_a(holder, "pandas", "Series") and _is_recorded_exactly(numbers[np.isfinite(numbers)]):
        return None
    return _SINGLE_PRECISION_NUDGE if is_single else _NUDGE


def _is_recorded_exactly(column: Any) -> bool:
    """Whole or repeated values in a table are there to be grouped, joined and counted."""
    return bool((column == np.round(column)).all()) or len(np.unique(column)) < len(column)


def _moved(value: Any, move: Callable[[Any, Any, object], Any]) -> Any:
    """Return a copy with what `move(numbers, holder, place)` returns in place of each array of numbers."""
    if type(value) is dict:
        return {name: _moved(item, move) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_moved(item, move) for item in value)
    if _is_a(value, "pandas", "DataFrame"):
        table = value.copy()
        for position in range(table.shape[1]):
            column = value.iloc[:, position]
            table.isetitem(position, _with_numbers_moved(column, move, (id(value), position)).array)
        return table
    return _with_numbers_moved(value, move, id(value))


def _with_numbers_moved(holder: Any, move: Callable[[Any, Any, object], Any], place: object) -> Any:
    if isinstance(holder, np.ndarray):
        if (numbers := move(np.asarray(holder), holder, place)) is None:
            return holder
        # A copy keeps a mask, or a matrix's class.
        array = holder.astype(np.asarray(numbers).dtype)
        np.asarray(array)[...] = numbers
        return array
    if _is_float_tensor(holder):
        if (numbers := move(holder.detach().numpy(), holder, place)) is None:
            return holder
        return holder.new_tensor(numbers, requires_grad=holder.requires_grad)
    if _is_a(holder, "pandas", "Series") and holder.dtype == np.float64:
        numbers = move(holder.to_numpy(), holder, place)
        return holder if numbers is None else type(holder)(numbers, holder.index, name=holder.name)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(holder):
        entries = holder.tocoo(copy=True)
        if (numbers := move(entries.data, holder, place)) is None:
            return holder
        entries.data = numbers
        return entries.asformat(holder.format)
    return holder


def _holders(value: Any) -> Iterator[Any]:
    if type(value) not in (dict, list, tuple):
        yield value
        return
    for item in value.values() if type(value) is dict else value:
        yield from _holders(item)


def _is_float_tensor(value: Any) -> bool:
    return _is_a(value, "torch", "Tensor") and str(value.dtype) in ("torch.float32", "torch.float64")


def _is_single_precision_tensor(value: Any) -> bool:
    return _is_a(value, "torch", "Tensor") and str(value.dtype) == "torch.float32"


def _is_a(value: Any, module: str, name: str) -> bool:
    """No value can be of a class whose package has not been imported, and importing one is slow."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))
