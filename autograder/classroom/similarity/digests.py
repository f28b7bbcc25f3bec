"""Digests of what a student's code returned, made from the answers that grading has drawn anyway.

A disguise keeps the order of floating-point operations, and so every bit of an answer. Solutions that were
written apart often round differently. Each *part* of a task's result, such as one gradient, has one digest.
"""

import contextlib
import math
import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from autograder.classroom.similarity.operations import hash_of
from autograder.judge.check_run import CheckRun
from autograder.judge.compare import leaves
from autograder.key.model import CheckKind
from autograder.values import wire
from autograder.values.records import InColumn, Path

# Hashes of the task's name, of the part and its cases, of its rounded values, and of its exact bits.
DIGEST = np.dtype([("task", "<u4"), ("part", "<u4"), ("values", "<u4"), ("bits", "<u4")])
_pack, _pack_float = struct.Struct("<4I").pack, struct.Struct("d").pack
# In place of the hash of values that are right.
RIGHT = 0
# These bound the work on a large result: in one answer, in one task, and in one part of one answer.
_MAX_LEAVES, _MAX_PARTS, _MAX_NUMBERS = 200, 32, 2_000


class _Part(NamedTuple):
    """A part of the reference's result."""

    name: int
    rounded: str


class _Reference(NamedTuple):
    parts: dict[Path, _Part]
    digests: bytes


def digests_of(runs: Iterable[CheckRun]) -> bytes:
    """Return an array of `DIGEST`, as bytes. A check that raised, or was not started, has none."""
    digests = b""
    for run in _telling_runs(runs):
        # No answer is so odd that it may cost its student a grade.
        with contextlib.suppress(Exception):
            digests += _digests_of_run(run)
    return digests


def _telling_runs(runs: Iterable[CheckRun]) -> Iterator[CheckRun]:
    """Yield each task's first check and, if that is right, its first wrong one. Others add little."""
    is_right_so_far: dict[str, bool] = {}
    for run in runs:
        if run.failure or run.check.kind is not CheckKind.VALUES:
            continue
        task = run.task.name
        is_first = task not in is_right_so_far
        if is_first or (is_right_so_far[task] and not run.has_right_values):
            is_right_so_far[task] = run.has_right_values
            yield run


def _digests_of_run(run: CheckRun) -> bytes:
    reference = _reference(run.task.name, *[(case.arguments, case.answer) for case in run.check.cases])
    if all(answer.is_identical for answer in run.answers):
        return reference.digests
    task, is_right = hash_of(run.task.name), run.has_right_values
    numbers_by_part = _numbers_by_part(answer.value for answer in run.answers)
    digests = b""
    for path, part in reference.parts.items():
        numbers = numbers_by_part.get(path, b"")
        rounded = part.rounded if is_right else _rounded(numbers)
        if numbers and rounded == part.rounded:
            digests += _pack(task, part.name, RIGHT, crc32(numbers))
        elif rounded:
            digests += _pack(task, part.name, crc32(rounded.encode()), crc32(numbers))
    return digests


@lru_cache(maxsize=1_000)
def _reference(task: str, *cases: tuple[bytes, bytes]) -> _Reference:
    """Return what holds for the reference, given each case's arguments and answer."""
    # Work that was graded on other cases, before the rubric changed, then has other parts.
    salt = crc32(b"".join(message for case in cases for message in case), hash_of(task))
    numbers_by_part = _numbers_by_part(wire.decode(answer) for _, answer in cases)
    parts, digests = {}, b""
    for path, numbers in islice(numbers_by_part.items(), _MAX_PARTS):
        part = parts[path] = _Part(crc32(ascii(path).encode(), salt), _rounded(numbers))
        digests += _pack(hash_of(task), part.name, RIGHT, crc32(numbers))
    return _Reference(parts, digests)


def _numbers_by_part(answers: Iterable[Any]) -> dict[Path, bytes]:
    """Return each part's numbers over all the answers, as the bytes of 64-bit floats."""
    by_part: dict[Path, bytes] = {}
    for answer in answers:
        for path, numbers in islice(_parts_of(answer, ()), _MAX_LEAVES):
            by_part[path] = by_part.get(path, b"") + numbers
    return {path: numbers for path, numbers in by_part.items() if numbers}


def _parts_of(value: Any, path: Path) -> Iterator[tuple[Path, bytes]]:
    # Most answers are of the first three kinds, for which the general way is much slower.
    if type(value) is np.ndarray:
        yield path, _numbers_in(path, value)
    elif isinstance(value, float):
        yield path, _pack_float(value)
    elif type(value) is tuple:
        for position, item in enumerate(value):
            yield from _parts_of(item, (*path, position))
    else:
        for leaf_path, leaf in leaves(value, path, as_stored=True):
            yield leaf_path, _numbers_in(leaf_path, leaf)


def _numbers_in(path: Path, leaf: Any) -> bytes:
    """Return b"" for what is neither numbers nor text. A text's hash stands for it."""
    if isinstance(leaf, np.ndarray):
        first = leaf.ravel()[:_MAX_NUMBERS]
        if first.dtype.kind in "biuf":
            return first.astype(float, copy=False).tobytes()
        if first.dtype.kind == "c":
            return first.astype(complex).tobytes()
        leaf = ascii(first.tolist()) if first.dtype.kind == "U" else None
    elif path and isinstance(path[-1], InColumn):
        leaf = leaf.summary() if leaf.cells else None
    if type(leaf) is not str:
        return b""
    return _pack_float(crc32(leaf.encode(errors="replace")))


def _rounded(numbers: bytes) -> str:
    """Return a summary that rounding seldom changes.

    It is "" for zeros, which is what a part that was never written returns, and for an overflow.
    """
    array = np.frombuffer(numbers)
    with np.errstate(all="ignore"):
        # The sizes of the terms cannot cancel, and yet their signs and their order count.
        total = float((np.abs(array) + array / 3) @ np.sqrt(np.arange(2, len(array) + 2)))
    return f"{len(array)} {total:.5g}" if total and math.isfinite(total) else ""
