"""Recognizes what answers a task that has no inputs: a variable's value, or the held-out labels."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from autograder.authoring.labels import Labels
from autograder.judge.compare import leaves
from autograder.key.model import Key, TaskKind

_NUMBER = re.compile(r"(?<![\w.])(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))?(?!\w|\.\d)(\s?%)?")
# A number with fewer digits could be in a lesson for any reason.
_TELLING_DIGITS = 3
# Among many values, some would match a lesson's numbers by chance.
_MAX_VALUES = 4
# Fewer labels could agree with a column by chance.
_MIN_LABELS = 20


def value_in(text: str, key: Key) -> str | None:
    """Return words for a graded variable whose value the text states, if there is one."""
    for task in (task for task in key.tasks if task.kind is TaskKind.VARIABLE):
        case = next(check for check in task.checks if check.hidden).cases[0]
        values = [value for _, leaf in leaves(case.expected) for value in np.ravel(leaf).tolist()]
        if len(values) > _MAX_VALUES:
            continue
        is_stated = len(values) == 1 and _is_stated(task.target.name, values[0], text)
        if is_stated or any(_is_printed(value, text) for value in values):
            return f"the value of {task.name}"
    return None


def labels_in(content: bytes, text: str, held_out: Mapping[str, Labels]) -> str | None:
    """Return words for held-out labels that a table or an array holds, in order or beside their ids."""
    for name, truth in held_out.items():
        labels = _plain(truth.values.tolist())
        if len(labels) < _MIN_LABELS or len(set(labels)) == 1:
            continue
        columns = [_plain(column) for column in _columns(content, text)]
        # Any table that is sorted by its labels has the same few runs.
        is_shuffled = sum(a != b for a, b in pairwise(labels)) >= _MIN_LABELS / 4
        in_order = _joined(labels)
        is_in_order = is_shuffled and any(in_order in _joined(column) for column in columns)
        if is_in_order or (truth.ids and _is_beside_ids(labels, _plain(truth.ids), columns)):
            return f"the held-out labels of {name}"
    return None


def _is_stated(name: str, value: Any, text: str) -> bool:
    """Return whether the text says something like "`name` should be 3"."""
    spelling = re.escape(f"{value:g}" if isinstance(value, float) else str(value))
    verb = r"(?:==?|is|equals|(?:should|must|will) be)"
    return bool(re.search(rf"\b{re.escape(name)}\W?\s*{verb}\s*[`*'\"\\]*{spelling}(?!\w|\.\d| or\b)", text))


def _is_printed(value: Any, text: str) -> bool:
    """Return whether the text has this number, perhaps rounded or as a percentage."""
    if type(value) not in (int, float):
        return False
    for whole, decimals, percent in _NUMBER.findall(text):
        digits = whole.replace(",", "")
        shown = abs(value) * (100 if percent else 1)
        is_telling = len(f"{digits}{decimals}".strip("0")) >= _TELLING_DIGITS
        if is_telling and f"{shown:.{len(decimals)}f}" == f"{digits}.{decimals}".rstrip("."):
            return True
    return False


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
        if any(all(column[row] == truth[entry] for entry, row in rows.items()) for column in others):
            return True
    return False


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
