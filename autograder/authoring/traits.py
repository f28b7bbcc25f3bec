"""Finds, by running a function, the other ways of calling it that give the same values."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from autograder.authoring.callee import Callee
from autograder.authoring.lookups import (
    Group,
    Sample,
    distinct_examples,
    groups_of,
    lookup_of,
    reproduces,
    with_examples,
)
from autograder.judge.batches import FIRST, LAST, MEAN, SUM, Arguments, Batch, array_in, arrays_in, split
from autograder.judge.digests import are_equal
from autograder.judge.kinds import FLOAT, Place, floats_in, kinds_in, with_another_kind
from autograder.judge.recorded_calls import Swap, Traits, as_array, as_floats
from autograder.values import wire

# A trait must hold on this many calls, if there are as many.
_TRIALS = 4
# Enough to be laid out in a matrix that is not square.
_EXAMPLES = 6
_MAX_ARRAYS = 5
# Each trial of a place runs the function twice.
_MAX_PLACES, _KIND_TRIALS = 12, 2
_MAX_TRIAL_BYTES = 2**20


def traits_of(callee: Callee, samples: Sequence[Sample]) -> Traits:
    """Return the traits that hold on the `samples`, which are solutions' calls, the smallest first."""
    trials = spread(samples, _TRIALS)
    if not trials:
        return Traits()
    names = [name for name in callee.parameters.names if all(name in s.arguments for s in trials)]
    arrays = [name for name in names if any(_is_sequence(s.arguments[name]) for s in trials)]
    traits = Traits(
        listed=tuple(name for name in arrays if _takes(callee, trials, name, _in_the_other_form)),
        floated=tuple(name for name in arrays if _takes(callee, trials, name, _with_floats)),
        swaps=tuple(_swaps(callee, trials, arrays)),
    )
    usual = [sample._replace(arguments=traits.in_one_form(sample.arguments)) for sample in samples]
    # A function of numbers alone may be one that works entry by entry.
    return traits._replace(batches=_batches(callee, usual, (arrays or names)[:_MAX_ARRAYS]))


def strict_places(callee: Callee, calls: Sequence[Arguments]) -> list[Place]:
    """Return where another kind of value makes the function fail, or changes its result."""
    places = [place for place, kinds in kinds_in(calls).items() if FLOAT not in kinds]
    outermost = sorted(places, key=len)[:_MAX_PLACES]
    trials = spread(calls, _KIND_TRIALS)
    return [place for place in outermost if any(_matters(callee, arguments, place) for arguments in trials)]


def _matters(callee: Callee, arguments: Arguments, place: Place) -> bool:
    other = with_another_kind(arguments, place)
    if kinds_in([other]) == kinds_in([arguments]):
        return False
    try:
        return not _are_alike(_data_from(callee, arguments), _data_from(callee, other))
    except Exception:
        return True


def _are_alike(result: Any, other: Any) -> bool:
    """Return whether a caller could use either result. A float will not do for an index."""
    return are_equal(result, other) and floats_in(result) == floats_in(other)


def _data_from(callee: Callee, arguments: Arguments) -> Any:
    """Return the function's result, or None if that is not data, as when a method returns its object."""
    try:
        return callee.value(arguments)
    except wire.NotData:
        return None


def spread(items: Sequence[Any], count: int) -> list[Any]:
    """Return up to `count` of the items, evenly spaced from the last."""
    return list(items[:: -max(1, len(items) // count)][:count])


def _is_sequence(value: Any) -> bool:
    array = array_in(as_array(value) if isinstance(value, list | tuple) else value)
    return array is not None and array.ndim > 0


def _in_the_other_form(value: Any) -> Any:
    return as_array(value) if isinstance(value, list | tuple) else np.asarray(value).tolist()


def _with_floats(value: Any) -> Any:
    return as_floats(as_array(value) if isinstance(value, list | tuple) else value)


def _takes(callee: Callee, trials: Sequence[Sample], name: str, convert: Callable[[Any], Any]) -> bool:
    """Return whether the function gives the same results with this argument converted."""
    try:
        return all(
            _are_alike(value, callee.value({**arguments, name: convert(arguments[name])}))
            for arguments, value in trials
        )
    except Exception:
        return False


def _swaps(callee: Callee, trials: Sequence[Sample], names: Sequence[str]) -> Iterator[Swap]:
    for first, second in itertools.combinations(names[:_MAX_ARRAYS], 2):
        for swap in (Swap(first, second, transposes=False), Swap(first, second, transposes=True)):
            with contextlib.suppress(Exception):
                results = ((value, callee.value(swap.arguments(arguments))) for arguments, value in trials)
                if all(are_equal(value, swap.result(swapped)) for value, swapped in results):
                    yield swap
                    break


def _batches(callee: Callee, samples: Sequence[Sample], names: Sequence[str]) -> tuple[Batch, ...]:
    """Return the finest batch that the function takes, or two whose examples it pairs, as distances do."""
    confirmed = (_confirmed(callee, samples, guess) for guess in _possible_batches(samples[-1], names))
    found = sorted(filter(None, confirmed), key=lambda batch: batch.axis != FIRST)
    for first, second in itertools.permutations(found, 2):
        are_apart = not first.parameters.keys() & second.parameters.keys()
        if are_apart and set(first.joins) == {FIRST} and set(second.joins) == {LAST}:
            return first, second
    return tuple(found[:1])


def _possible_batches(sample: Sample, names: Sequence[str]) -> Iterator[Batch]:
    """Yield each choice of parameters and axes that could hold examples, the smallest examples first."""
    arrays = {name: array_in(sample.arguments.get(name)) for name in names}
    ndims = {name: array.ndim for name, array in arrays.items() if array is not None}
    for rank in range(max(ndims.values(), default=0), -1, -1):
        deep_enough = [name for name in ndims if ndims[name] >= rank]
        for count in range(len(deep_enough), 0, -1):
            for chosen in itertools.combinations(deep_enough, count):
                for axis in (FIRST, LAST):
                    yield Batch({name: ndims[name] - rank for name in chosen}, axis, ranks=(0, 1, 2))


def _confirmed(callee: Callee, samples: Sequence[Sample], batch: Batch) -> Batch | None:
    """Return the batch with its joins and ranks, or None unless its examples are treated independently."""
    try:
        groups = [group for group in groups_of(samples, [batch]) if _count(group) > 2]
        trials = spread(groups, _TRIALS)
        batch = batch._replace(joins=_joins(callee, batch, trials))
        ranks = (rank for rank in (0, 2) if all(_takes_rank(callee, batch, b, rank) for b in trials))
        batch = batch._replace(ranks=(1, *ranks))
        is_as_called = all(split(sample.arguments, [batch]) for group in trials for sample in group.samples)
        return batch if is_as_called else None
    except Exception:
        return None


def _count(group: Group) -> int:
    return sum(len(examples.arrays[0]) for (examples,) in group.examples)


def _few_examples(group: Group) -> list[Any]:
    _, arrays = distinct_examples(group, 0)
    return [array[spread(range(len(array)), _EXAMPLES)] for array in arrays]


def _joins(callee: Callee, batch: Batch, groups: Sequence[Group]) -> tuple[str, ...]:
    """Return how each array of the result is made of the examples' own. Raises an exception if one is not."""
    fitting = []
    for group in groups:
        arguments, arrays = group.samples[0].arguments, _few_examples(group)
        whole = arrays_in(callee.value(with_examples(arguments, batch, arrays)))
        singles = [[array[at : at + 1] for array in arrays] for at in range(len(arrays[0]))]
        own = [arrays_in(callee.value(with_examples(arguments, batch, single))) for single in singles]
        fitting.append([_fitting_joins(array, parts) for array, *parts in zip(whole, *own, strict=True)])
        if not all(fitting[-1]):
            raise ValueError("the examples are not independent")
    if not fitting:
        raise ValueError("too few examples")
    # The axis of a result with one dimension is both its first and its last.
    preferred = (batch.axis, FIRST, LAST, SUM, MEAN)
    return tuple(min(set.intersection(*joins), key=preferred.index) for joins in zip(*fitting, strict=True))


def _fitting_joins(whole: Any, parts: Sequence[Any]) -> set[str]:
    joined = {SUM: np.sum(parts, axis=0), MEAN: np.mean(parts, axis=0)}
    if whole.ndim:
        joined |= {FIRST: np.concatenate(parts), LAST: np.concatenate(parts, axis=-1)}
    return {join for join, array in joined.items() if are_equal(whole, array)}


def _takes_rank(callee: Callee, batch: Batch, group: Group, rank: int) -> bool:
    """Return whether the function takes one example by itself, for rank 0, or a matrix of them."""
    arguments, arrays = group.samples[0].arguments, _few_examples(group)
    positions = np.arange(_EXAMPLES).reshape(2, -1) % len(arrays[0]) if rank else 0
    try:
        in_a_row = with_examples(arguments, batch, arrays)
        (few,) = groups_of([Sample(in_a_row, callee.value(in_a_row))], [batch])
        lookup = lookup_of(callee, [batch], few, _MAX_TRIAL_BYTES)
        laid_out = with_examples(arguments, batch, [array[positions] for array in arrays])
        return reproduces(lookup, [batch], Sample(laid_out, callee.value(laid_out)))
    except Exception:
        return False
