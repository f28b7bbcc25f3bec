"""Recognizes held-out labels in a table or an array: as they are, rounded, or under other names."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.authoring.labels import Labels

# Fewer labels could agree with a column by chance.
_MIN_LABELS = 20
# Under other names, only a repeat of a class other than the commonest is evidence.
_MIN_REPEATS = 15
# Rounded to fewer values, labels look like any column of flags or grades.
_MIN_ROUNDED_VALUES = 6
# As many as single precision keeps.
_SURE_DIGITS = 6
_PROBES = 50


def labels_in(content: bytes, text: str, held_out: Mapping[str, Labels]) -> str | None:
    """Return words for held-out labels that a table or an array holds, in order or beside their ids."""
    for name, truth in held_out.items():
        labels = _plain(truth.values.tolist())
        if len(labels) < _MIN_LABELS or len(set(labels)) == 1:
            continue
        columns = [_plain(column) for column in _columns(content, text)]
        # Any table that is sorted by its labels has the same few runs.
        is_shuffled = sum(a != b for a, b in pairwise(labels)) >= _MIN_LABELS / 4
        runs = (run for column in columns for run in _likely_runs(labels, column))
        is_in_order = is_shuffled and any(_gives_away(labels, run) for run in runs)
        if is_in_order or (truth.ids and _is_beside_ids(labels, _plain(truth.ids), columns)):
            return f"the held-out labels of {name}"
    return None


def _columns(content: bytes, text: str) -> list[Sequence[Any]]:
    """Return the columns of a saved array or a table, and all of its entries as one more."""
    try:
        if content.startswith(b"\x93NUMPY"):
            array = np.atleast_1d(np.load(io.BytesIO(content), allow_pickle=False))
            rows = array.reshape(len(array), -1).tolist()
        else:
            delimiter = max(",;\t ", key=text.partition("\n")[0].count)
            rows = [row for row in csv.reader(text.splitlines(), delimiter=delimiter) if row]
    except (ValueError, EOFError, csv.Error):
        rows = []
    return [*zip(*rows, strict=False), re.findall(r"[\w.+-]+", text)]


def _is_beside_ids(labels: list[str], ids: list[str], columns: list[list[str]]) -> bool:
    truth = dict(zip(ids, labels, strict=True))
    for id_column in columns:
        rows = {entry: row for row, entry in enumerate(id_column) if entry in truth}
        if len(rows) < _MIN_LABELS or len({truth[entry] for entry in rows}) == 1:
            continue
        others = (column for column in columns if column is not id_column and len(column) == len(id_column))
        their_labels = [truth[entry] for entry in rows]
        if any(_gives_away(their_labels, [column[row] for row in rows.values()]) for column in others):
            return True
    return False


def _gives_away(labels: list[str], entries: list[str]) -> bool:
    return entries == labels or _is_recoding(labels, entries) or _is_rounding(labels, entries)


def _is_recoding(labels: list[str], entries: list[str]) -> bool:
    """Return whether the entries are the classes under other names, such as 0 and 1 for cat and dog."""
    is_telling = _repeats(labels) >= _MIN_REPEATS
    pairs = set(zip(labels, entries, strict=True))
    return is_telling and len(pairs) == len(set(labels)) == len(set(entries))


def _is_rounding(labels: list[str], entries: list[str]) -> bool:
    if len(set(entries)) < _MIN_ROUNDED_VALUES:
        return False
    shown, exact = _numbers(entries), _numbers(labels)
    are_zeros_small = (np.abs(exact[shown == 0]) < np.abs(shown[shown != 0]).min()).all()
    return bool(are_zeros_small and _may_stand_for(shown, exact).all())


def _likely_runs(labels: list[str], column: list[str]) -> Iterator[list[str]]:
    """Yield each run of the column that a quick look cannot tell from the labels."""
    if len(column) < len(labels):
        return
    if _joined(labels) in _joined(column):
        yield labels
    for start in (*_starts_of_recodings(labels, column), *_starts_of_roundings(_numbers(labels), column)):
        yield column[start : start + len(labels)]


def _starts_of_recodings(labels: list[str], column: list[str]) -> list[int]:
    if _repeats(labels) < _MIN_REPEATS:
        return []
    _, codes = np.unique(np.array(column, object), return_inverse=True)
    starts = np.arange(len(column) - len(labels) + 1)
    first_rows = {label: row for row, label in reversed(list(enumerate(labels)))}
    repeats = [(row, first_rows[label]) for row, label in enumerate(labels) if row != first_rows[label]]
    changes = [row for row in range(1, len(labels)) if labels[row] != labels[row - 1]]
    for row, first_row in repeats[:_PROBES]:
        starts = starts[codes[starts + row] == codes[starts + first_row]]
    for row in changes[:_PROBES]:
        starts = starts[codes[starts + row] != codes[starts + row - 1]]
    return list(starts)


def _starts_of_roundings(exact: NDArray[Any], column: list[str]) -> list[int]:
    if len(np.unique(exact)) < _MIN_ROUNDED_VALUES:
        return []
    shown = _numbers(column)
    starts = np.arange(len(shown) - len(exact) + 1)
    starts = starts[shown[starts + exact.argmin()] < shown[starts + exact.argmax()]]
    for row, label in enumerate(exact[:_PROBES]):
        starts = starts[_may_stand_for(shown[starts + row], label)]
    return list(starts)


def _may_stand_for(shown: NDArray[Any], exact: Any) -> NDArray[Any]:
    """Return where `shown` is `exact`, rounded at its last nonzero digit. A 0 may be any number."""
    with np.errstate(all="ignore"):
        blur = np.abs(shown) * 10.0**-_SURE_DIGITS
        first_digit = 10 ** np.floor(np.log10(np.abs(shown)))
        last_digit = np.where(shown == 0, np.inf, 0.0)
        for places in reversed(range(_SURE_DIGITS)):
            unit = first_digit / 10**places
            is_multiple = np.abs(shown - unit * np.round(shown / unit)) <= blur
            last_digit = np.where(is_multiple, unit, last_digit)
        return np.asarray(np.abs(shown - exact) <= last_digit / 2 + 2 * blur)


def _repeats(labels: list[str]) -> int:
    _, *rarer = sorted(Counter(labels).values(), reverse=True)
    return sum(count - 1 for count in rarer)


def _numbers(entries: list[str]) -> NDArray[Any]:
    return np.fromiter(map(_number, entries), float, len(entries))


@lru_cache(maxsize=4096)
def _number(entry: str) -> float:
    try:
        return float(entry)
    except ValueError:
        return np.nan


def _plain(entries: Sequence[Any]) -> list[str]:
    return list(map(_spelled, entries))


@lru_cache(maxsize=4096)
def _spelled(entry: Any) -> str:
    """Return text in which 1, 1.0 and "1" are alike."""
    try:
        return repr(float(entry))
    except (TypeError, ValueError):
        return str(entry).strip()


def _joined(entries: list[str]) -> str:
    return "\n".join(["", *entries, ""])
