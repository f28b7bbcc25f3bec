"""Recognizes hidden cases in a file, whether as raw bytes or as numbers printed to any precision."""

import io
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.judge.compare import leaves
from autograder.key.model import Case, CheckKind, Key, TaskKind

Array = NDArray[Any]
_NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")
_ROUNDING = 0.0051
# Room in a table for an index or a label beside each row.
_EXTRA_COLUMNS = 3
# From this many columns on, a row's rises and falls identify it.
_WIDE = 40


class HiddenCases:
    def __init__(self, key: Key) -> None:
        self._checks = [
            (f"a hidden case of {task.name}", check.cases)
            for task in key.tasks
            for check in task.checks
            if task.kind is TaskKind.CALL and (check.hidden or check.kind is CheckKind.LEADERBOARD)
        ]
        self._answers = [
            (f"the value of {task.name}", array)
            for task in key.tasks
            for check in task.checks
            if task.kind is TaskKind.VARIABLE and check.hidden
            for array in _arrays(check.cases[0])
        ]
        shown = (case for task in key.for_students().tasks for check in task.checks for case in check.cases)
        # An array that public cases use too, such as a whole data set, is public on purpose.
        public = {array.tobytes() for case in shown for array in _arrays(case)}
        self._arrays = [
            (what, array)
            for what, cases in self._checks
            for case in cases
            for array in _arrays(case)
            if array.tobytes() not in public
        ]
        self._held_out = [
            (what, [_shape_of(row[1:-1]) for row in rows[:: len(rows) // 50 + 1]])
            for what, cases in self._checks
            for case in cases
            for _, rows in leaves(case.held_out)
            if _is_telling(rows) and rows.ndim == 2 and rows.shape[1] >= _WIDE
        ]

    def in_key(self, public: Key) -> str | None:
        """One fixed case may serve both audiences, but a whole hidden check may not."""
        cases = (case for task in public.tasks for check in task.checks for case in check.cases)
        shown = {(case.arguments, case.keywords) for case in cases}
        for what, hidden in self._checks:
            if all((case.arguments, case.keywords) in shown for case in hidden) and any(map(_arrays, hidden)):
                return what
        return None

    def in_file(self, content: bytes, text: str) -> str | None:
        numbers = _numbers_in(content, text)
        if what := _first_listed(self._arrays, content, numbers):
            return what
        shapes = _shape_of(numbers)
        return next(
            (what for what, rows in self._held_out if sum(r in shapes for r in rows) > len(rows) / 2), None
        )

    def answer_in(self, content: bytes, text: str) -> str | None:
        """Return words for a graded variable, such as a table, whose numbers the file lists."""
        return _first_listed(self._answers, content, _numbers_in(content, text)) if self._answers else None


def _numbers_in(content: bytes, text: str) -> Array:
    numbers = np.fromiter((float(match[0]) for match in _NUMBER.finditer(text)), float)
    return _saved_numbers(content, numbers) if content.startswith(b"\x93NUMPY") else numbers


def _first_listed(arrays: list[tuple[str, Array]], content: bytes, numbers: Array) -> str | None:
    ordered = np.argsort(numbers)
    table = numbers, ordered, numbers[ordered]
    for what, array in arrays:
        if array.tobytes() in content or (array.size <= len(numbers) and _is_listed(array, *table)):
            return what
    return None


def _arrays(case: Case) -> list[Array]:
    values = case.args, case.kwargs, case.expected, case.held_out
    return [leaf for _, leaf in leaves(values) if _is_telling(leaf)]


def _is_telling(value: object) -> bool:
    """Unlike a few labels, a range or a grid, which other files may hold by chance."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuf" or not np.isfinite(value).all():
        return False
    steps = np.diff(value.ravel().astype(float))
    coarse = np.unique(np.round(value, 1))
    enough = 24 if (value == np.round(value)).all() else 6
    return bool(value.size >= enough and len(coarse) >= 6 and steps.min() < 0 < steps.max())


def _is_listed(array: Array, numbers: Array, ordered: Array, values: Array) -> bool:
    """Whether its rows follow one another in `numbers`, which `ordered` sorts into `values`."""
    rows = array.reshape(len(array), -1).astype(float)
    flat, width = rows.ravel(), rows.shape[1]
    rarest = np.argsort(-np.abs(flat - flat.mean()))[:200]
    low, high = np.searchsorted(values, flat[rarest[0]] + np.array([-_ROUNDING, _ROUNDING]))
    for stride in range(width, width + _EXTRA_COLUMNS + 1):
        offsets = rarest // width * stride + rarest % width
        starts = ordered[low:high] - offsets[0]
        starts = starts[(starts >= 0) & (starts + offsets.max() < len(numbers))]
        for offset, value in zip(offsets, flat[rarest], strict=True):
            if not len(starts := starts[np.abs(numbers[starts + offset] - value) <= _ROUNDING]):
                break
        else:
            return True
    return False


def _shape_of(numbers: Array) -> bytes:
    """Where the numbers rise and fall, which no rescaling changes."""
    return bytes((numbers[1:] > numbers[:-1]).astype(np.int8) - (numbers[1:] < numbers[:-1]))


def _saved_numbers(content: bytes, otherwise: Array) -> Array:
    try:
        return np.asarray(np.load(io.BytesIO(content), allow_pickle=False), float).ravel()
    except (ValueError, TypeError, EOFError):
        return otherwise
