"""Recognizes the value of a graded variable."""

import re
from typing import Any

import numpy as np

from autograder.judge.compare import leaves
from autograder.key.model import Key, Task, TaskKind
from autograder.release.leaks.files import SearchedFile, is_distinctive

_NUMBER = re.compile(r"(?<![\w.])(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))?(?!\w|\.\d)(\s?%)?")
# A number with fewer digits could be in a lesson for any reason.
_MIN_DIGITS = 3
# Among more values, some would match a lesson's numbers by chance.
_MAX_VALUES = 4
# How many characters after a name count as beside it.
_BESIDE = 60


def value_in(file: SearchedFile, key: Key, is_data: bool) -> str | None:
    """Return words for a graded variable whose value the file gives, if there is one."""
    for task in key.tasks:
        if task.kind is TaskKind.VARIABLE and _gives_value(file, task, is_data):
            return f"the value of {task.name}"
    return None


def _gives_value(file: SearchedFile, task: Task, is_data: bool) -> bool:
    name, text = task.target.name, file.text
    [case] = next(check for check in task.checks if check.hidden).cases
    parts = [leaf for _, leaf in leaves(case.expected)]
    if is_data:
        # Variables are computed from the data, so there a number counts only beside the variable's name.
        text = "\n".join(re.findall(rf"\b{re.escape(name)}\b.{{0,{_BESIDE}}}", text))
    elif any(is_distinctive(part) and file.holds(part) for part in parts):
        return True
    values = [value for part in parts for value in np.ravel(part).tolist()]
    if len(values) > _MAX_VALUES:
        return False
    is_stated = len(values) == 1 and _is_stated(name, values[0], text)
    return is_stated or any(_is_printed(value, text) for value in values)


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
        whole = whole.replace(",", "")
        has_enough_digits = len(f"{whole}{decimals}".strip("0")) >= _MIN_DIGITS
        scaled = abs(value) * (100 if percent else 1)
        if has_enough_digits and f"{scaled:.{len(decimals)}f}" == f"{whole}.{decimals}".rstrip("."):
            return True
    return False
