"""Recognizes held-out labels in a table or an array: as they are, rounded, or under other names."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.authoring.labels import Labels
from autograder.release.leaks.files import SearchedFile

# Fewer labels could agree with a column by chance.
_MIN_LABELS = 20
# Under other names, only a repeat of a class other than the commonest is evidence.
_MIN_REPEATS = 15
# Rounded to fewer values, labels look like any column of flags or grades.
_MIN_ROUNDED_VALUES = 6
# How far off a number is that was printed with three significant digits.
_RELATIVE_ROUNDING = 0.005
# How many rows are compared to rule out most of the places where the labels could start.
_PROBES = 50


def labels_in(file: SearchedFile, held_out: Mapping[str, Labels]) -> str | None:
    """Return words for held-out labels that the file holds, in order or beside their ids."""
    for name, truth in held_out.items():
        labels = _normalized(truth.values.tolist())
        if len(labels) < _MIN_LABELS or len(set(labels)) == 1:
            continue
        columns = [_normalized(column) for column in file.columns]
        # Any table that is sorted by its labels has the same few runs.
        is_shuffled = sum(a != b for a, b in pairwise(labels)) >= _MIN_LABELS / 4
        searches = [(labels, column) for column in columns if is_shuffled]
        searches += _aligned_by_id(labels, _normalized(truth.ids or ()), columns)
        if any(_has_run(column, wanted) for wanted, column in searches):
            return f"the held-out labels of {name}"
    return None


def _aligned_by_id(
    labels: list[str], ids: list[str], columns: list[list[str]]
) -> Iterator[tuple[list[str], list[str]]]:
    """For each column of held-out ids, yield their labels with each other column's entries in their rows."""
    truth = dict(zip(ids, labels, strict=False))
    for id_column in columns:
        rows = {entry: row for row, entry in enumerate(id_column) if entry in truth}
        their_labels = [truth[entry] for entry in rows]
        if len(rows) < _MIN_LABELS or len(set(their_labels)) == 1:
            continue
        for column in columns:
            if column is not id_column and len(column) == len(id_column):
                yield their_labels, [column[row] for row in rows.values()]


def _has_run(column: list[str], labels: list[str]) -> bool:
    """Return whether some consecutive entries of the column give the labels away."""
    if len(column) < len(labels):
        return False
    is_copied = "\n".join(["", *labels, ""]) in "\n".join(["", *column, ""])
    return is_copied or _has_recoded_run(column, labels) or _has_rounded_run(column, labels)


def _has_recoded_run(column: list[str], labels: list[str]) -> bool:
    """Return whether a run of the column is the classes under other names, as 0 and 1 for cat and dog."""
    _, *rarer_counts = sorted(Counter(labels).values(), reverse=True)
    if sum(count - 1 for count in rarer_counts) < _MIN_REPEATS:
        return False
    _, codes = np.unique(np.array(column, object), return_inverse=True)
    first_rows = {label: row for row, label in reversed(list(enumerate(labels)))}
    repeats = [(row, first_rows[label]) for row, label in enumerate(labels) if row != first_rows[label]]
    changes = [row for row in range(1, len(labels)) if labels[row] != labels[row - 1]]
    starts = np.arange(len(column) - len(labels) + 1)
    for row, first_row in repeats[:_PROBES]:
        starts = starts[codes[starts + row] == codes[starts + first_row]]
    for row in changes[:_PROBES]:
        starts = starts[codes[starts + row] != codes[starts + row - 1]]
    runs = (column[start : start + len(labels)] for start in starts)
    return any(len(set(zip(labels, run, strict=True))) == len(set(run)) == len(first_rows) for run in runs)


def _has_rounded_run(column: list[str], labels: list[str]) -> bool:
    """Return whether a run of the column is the labels, to within half of its smallest step."""
    exact, shown = _numbers(labels), _numbers(column)
    values = np.unique(shown[np.isfinite(shown)])
    if len(values) < _MIN_ROUNDED_VALUES or np.isnan(exact).any():
        return False
    tolerance = np.diff(values).min() / 2 + _RELATIVE_ROUNDING * np.abs(exact)
    starts = np.arange(len(shown) - len(exact) + 1)
    starts = starts[shown[starts + exact.argmin()] < shown[starts + exact.argmax()]]
    for row in range(min(_PROBES, len(exact))):
        starts = starts[np.abs(shown[starts + row] - exact[row]) <= tolerance[row]]
    runs = (shown[start : start + len(exact)] for start in starts)
    close_runs = (run for run in runs if (np.abs(run - exact) <= tolerance).all())
    return any(len(np.unique(run)) >= _MIN_ROUNDED_VALUES for run in close_runs)


def _numbers(entries: list[str]) -> NDArray[Any]:
    """Return the entries as numbers, with NaN for text."""
    return np.fromiter(map(_number, entries), float, len(entries))


@lru_cache(maxsize=4096)
def _number(entry: str) -> float:
    try:
        return float(entry)
    except ValueError:
        return np.nan


def _normalized(entries: Sequence[Any]) -> list[str]:
    """Return the entries as text in which 1, 1.0 and "1" are alike."""
    return list(map(_spelling, entries))


@lru_cache(maxsize=4096)
def _spelling(entry: Any) -> str:
    try:
        return repr(float(entry))
    except (TypeError, ValueError):
        return str(entry).strip()
