"""The public check of a variable or a file, which knows only the answer's form."""

from typing import Any

from autograder.judge.compare import as_mapping, conform, split
from autograder.judge.mismatch import Differs, Mismatch
from autograder.judge.tolerance import Rules
from autograder.key.model import Task
from autograder.values.records import Path
from autograder.values.references import Opaque


def form_mismatch(task: Task, actual: Any, form: Any) -> Mismatch | None:
    """Return how `actual` differs from a form that `values.forms.blanked` made, if it does."""
    # What the hidden check would accept must pass here.
    judges = [check.judge for check in task.checks if check.hidden]
    rules = Rules(check_index=all(judge.check_index for judge in judges), shape_only=True)
    try:
        _require_form(actual, form, (), rules)
    except Mismatch as mismatch:
        return mismatch
    return None


def _require_form(actual: Any, form: Any, path: Path, rules: Rules) -> None:
    if type(form) is dict:
        mapping = as_mapping(actual)
        if type(mapping) is not dict:
            raise Mismatch(Differs.TYPE, path, actual, form)
        if len(mapping) != len(form):
            raise Mismatch(Differs.LENGTH, path, mapping, form)
    elif type(form) in (list, tuple):
        for index, (item, item_form) in enumerate(zip(split(actual, form, path), form, strict=True)):
            _require_form(item, item_form, (*path, index), rules)
    elif type(form) is not Opaque:
        conform(actual, form, path, rules)
