"""Answers a call on any batch of examples, by looking up what the function gives for each example.

So a student may pass the examples one by one, in chunks or in another order than the reference did.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from autograder.judge.digests import kind_of, weights
from autograder.values.tensors import Tensor

# A call's arguments, by the names of their parameters.
Arguments = Mapping[str, Any]

# Where an array holds its examples: on its first axis or its last. A result may also be their sum or mean.
FIRST, LAST, SUM, MEAN = "first", "last", "sum", "mean"
# The sums that stand for one example.
_SUMS = 2


class Batch(NamedTuple):
    """Parameters that hold the same examples, which a function treats independently of each other."""

    # The number of dimensions that one example has in each.
    parameters: Mapping[str, int]
    axis: str
    # How each array of the result is made of the examples' own.
    joins: tuple[str, ...] = ()
    # The numbers of dimensions that examples may be laid out in: 0 for a single one, 2 for two or more.
    ranks: tuple[int, ...] = (1,)


class Examples(NamedTuple):
    """One call's examples of one batch."""

    # As they were laid out.
    shape: tuple[int, ...]
    # For each parameter, with one example at each position of the first axis.
    arrays: Sequence[Any]

    def sums(self, scales: Sequence[float]) -> Any:
        """Return a row of weighted sums for each example. Each parameter is divided by its scale first."""
        pairs = zip(self.arrays, scales, strict=True)
        rows = np.hstack([array.reshape(len(array), -1) / np.float64(scale) for array, scale in pairs])
        return rows @ weights(rows.shape[1])[:_SUMS].T


class KnownExamples(NamedTuple):
    """The examples of one batch that a lookup holds, in order of their first sum."""

    scales: Sequence[float]
    sums: Any
    tolerance: float

    def positions_of(self, examples: Examples) -> Any:
        """Return where each of the examples is, or None if any is unknown."""
        sums = examples.sums(self.scales)
        # Rounding may have carried an example past its neighbours.
        after = np.searchsorted(self.sums[:, 0], sums[:, 0])
        near = np.clip(after[:, None] + np.arange(-2, 2), 0, len(self.sums) - 1)
        gaps = np.abs(self.sums[near] - sums[:, None]).max(axis=2)
        if not (gaps.min(axis=1) <= self.tolerance).all():
            return None
        return near[np.arange(len(near)), gaps.argmin(axis=1)]


class Lookup(NamedTuple):
    """What a function gives for each known example, or each pair of them, with its other arguments fixed."""

    # One for each batch.
    known: Sequence[KnownExamples]
    # Like the result of a call on all of them, but that a sum or a mean has a row for each.
    results: Any

    def result_for(self, batches: Sequence[Batch], examples: Sequence[Examples]) -> Any:
        """Return the function's result on these examples, or None if any is unknown."""
        arrays = arrays_in(self.results)
        for batch, known, own in zip(batches, self.known, examples, strict=True):
            positions = known.positions_of(own)
            if positions is None:
                return None
            pairs = zip(arrays, batch.joins, strict=True)
            arrays = [_taken(array, join, positions, own.shape) for array, join in pairs]
        return with_arrays(self.results, iter(arrays))


def split(arguments: Arguments, batches: Sequence[Batch]) -> tuple[Arguments, list[Examples]] | None:
    """Return the arguments with the form of one example in place of each batch, and the examples.

    Return None if the call does not hold such batches.
    """
    rest = dict(arguments)
    found = []
    for batch in batches:
        shapes, arrays = set(), []
        for name, ndim in batch.parameters.items():
            value = arguments.get(name)
            array = array_in(value)
            if array is None or not array.size or min(array.ndim - ndim, 2) not in batch.ranks:
                return None
            array = array if batch.axis == FIRST else array.T
            rank = array.ndim - ndim
            shapes.add(array.shape[:rank])
            arrays.append(array.reshape(math.prod(array.shape[:rank]), *array.shape[rank:]))
            library = (value.dtype, value.requires_grad) if isinstance(value, Tensor) else None
            rest[name] = f"{array.shape[rank:]} {kind_of(array)} {library}"
        if len(shapes) > 1:
            return None
        found.append(Examples(shapes.pop(), arrays))
    return rest, found


def array_in(value: Any) -> Any:
    """Return the real numbers of an array, a tensor or a number, or None for any other value."""
    if isinstance(value, Tensor):
        value = value.array
    if type(value) is not np.ndarray and not isinstance(value, int | float | np.generic):
        return None
    array = np.asarray(value)
    return array if array.dtype.kind in "biuf" else None


def arrays_in(result: Any) -> list[Any]:
    """Return the arrays that a result is made of. Raises TypeError if it holds anything else."""
    if type(result) in (tuple, dict):
        members = result.values() if type(result) is dict else result
        return [array for member in members for array in arrays_in(member)]
    array = array_in(result)
    if array is None:
        raise TypeError("not an array")
    return [array]


def with_arrays(value: Any, arrays: Iterator[Any]) -> Any:
    """Return a value like this one, made of the next `arrays`."""
    if type(value) is tuple:
        return tuple(with_arrays(member, arrays) for member in value)
    if type(value) is dict:
        return {name: with_arrays(member, arrays) for name, member in value.items()}
    array = np.asarray(next(arrays))
    return replace(value, array=array) if isinstance(value, Tensor) else array[()]


def _taken(array: Any, join: str, positions: Any, shape: tuple[int, ...]) -> Any:
    """Return the part of a lookup's array for the examples at `positions`, which were laid out in `shape`."""
    if join == LAST:
        return _taken(array.T, FIRST, positions, shape).T
    rows = array[positions]
    if join == FIRST:
        return rows.reshape((*shape, *array.shape[1:]))
    return rows.sum(axis=0) if join == SUM else rows.mean(axis=0)
