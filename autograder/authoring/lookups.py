"""Builds the lookups from which a call on any batch of known examples is answered."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from autograder.authoring.callee import Callee
from autograder.judge.batches import (
    FIRST,
    LAST,
    MEAN,
    SUM,
    Arguments,
    Batch,
    Examples,
    KnownExamples,
    Lookup,
    arrays_in,
    split,
    with_arrays,
)
from autograder.judge.digests import Digest, are_equal, digest_of, rtol_of
from autograder.values import wire


class Sample(NamedTuple):
    """A call that changes nothing, and its result."""

    arguments: Arguments
    value: Any


class Group(NamedTuple):
    """Calls that differ only in their examples."""

    # Of the arguments that they share.
    digest: Digest
    samples: list[Sample]
    # Each sample's examples of each batch.
    examples: list[list[Examples]]


def groups_of(samples: Sequence[Sample], batches: Sequence[Batch]) -> list[Group]:
    """Return the samples that hold such batches, in groups."""
    groups: dict[tuple[int, bytes], Group] = {}
    for sample in samples:
        if parts := split(sample.arguments, batches):
            rest, examples = parts
            digest = digest_of(rest)
            group = groups.setdefault((digest.form, digest.sums.tobytes()), Group(digest, [], []))
            group.samples.append(sample)
            group.examples.append(examples)
    return list(groups.values())


def distinct_examples(group: Group, position: int) -> tuple[KnownExamples, list[Any]]:
    """Return the group's examples of one batch as a lookup holds them, and their arrays in that order."""
    by_parameter = zip(*(examples[position].arrays for examples in group.examples), strict=True)
    arrays = [np.concatenate(parts) for parts in by_parameter]
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError("an example is not finite")
    # The length of a typical example.
    scales = [float(np.linalg.norm(array.astype(float))) / math.sqrt(len(array)) or 1.0 for array in arrays]
    sums = Examples((), arrays).sums(scales)
    tolerance = max(map(rtol_of, arrays))
    order = np.argsort(sums[:, 0], kind="stable")
    is_new = np.abs(np.diff(sums[order], axis=0, prepend=-np.inf)).max(axis=1) > tolerance / 100
    kept = order[is_new]
    return KnownExamples(scales, sums[kept], tolerance), [array[kept] for array in arrays]


def with_examples(arguments: Arguments, batch: Batch, arrays: Sequence[Any]) -> Arguments:
    """Return the arguments with other examples, which `arrays` hold on their first axes."""
    replaced = dict(arguments)
    for name, array in zip(batch.parameters, arrays, strict=True):
        replaced[name] = with_arrays(arguments[name], iter([array if batch.axis == FIRST else array.T]))
    return replaced


def lookup_of(callee: Callee, batches: Sequence[Batch], group: Group, max_bytes: int) -> Lookup:
    """Return the group's lookup. Raises an exception if it is too large, or is not true to the function."""
    known, arrays = zip(*(distinct_examples(group, at) for at in range(len(batches))), strict=True)
    if 8 * math.prod(len(examples.sums) for examples in known) > max_bytes:
        raise wire.TooLarge("it is too large")
    arguments = group.samples[0].arguments
    for batch, own in zip(batches, arrays, strict=True):
        arguments = with_examples(arguments, batch, own)
    # No call is larger than one that a solution made, so that none needs more memory.
    most = max(len(examples[0].arrays[0]) for examples in group.examples)
    lookup = Lookup(known, _results(callee, arguments, batches[0], arrays[0], most, max_bytes))
    for batch, own in zip(batches, arrays, strict=True):
        arguments = with_examples(arguments, batch, [array[-1:] for array in own])
    for sample in (*group.samples, Sample(arguments, callee.value(arguments))):
        if not reproduces(lookup, batches, sample):
            raise ValueError("the examples are not independent")
    return lookup


def reproduces(lookup: Lookup, batches: Sequence[Batch], sample: Sample) -> bool:
    parts = split(sample.arguments, batches)
    return parts is not None and are_equal(sample.value, lookup.result_for(batches, parts[1]))


def _results(
    callee: Callee, arguments: Arguments, batch: Batch, arrays: Sequence[Any], most: int, max_bytes: int
) -> Any:
    """Return a lookup's results, from calls on at `most` so many of the examples at a time."""
    step = 1 if {SUM, MEAN} & set(batch.joins) else most
    starts = range(0, len(arrays[0]), step)
    pieces = []
    for start in starts:
        value = callee.value(
            with_examples(arguments, batch, [array[start : start + step] for array in arrays])
        )
        pieces.append(arrays_in(value))
        if len(starts) * sum(array.nbytes for array in pieces[0]) > max_bytes:
            raise wire.TooLarge("it is too large")
    columns = zip(zip(*pieces, strict=True), batch.joins, strict=True)
    return with_arrays(value, (_stacked(column, join) for column, join in columns))


def _stacked(arrays: Sequence[Any], join: str) -> Any:
    if join in (FIRST, LAST):
        return np.concatenate(arrays, axis=0 if join == FIRST else -1)
    return np.stack(arrays)
