"""Recognizes the value of a graded variable in a text."""

import re
from typing import Any

import numpy as np

from autograder.judge.compare import leaves
from autograder.key.model import Key, TaskKind

_NUMBER = re.compile(r"(?<![\w.])(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))?(?!\w|\.\d)(\s?%)?")
# A number with fewer digits could be in a lesson for any reason.
_TELLING_DIGITS = 3
# Among many values, some would match a lesson's numbers by chance.
_MAX_VALUES = 4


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
