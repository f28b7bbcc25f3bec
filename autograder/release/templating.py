"""The handout's fixed texts, filled in from the key."""

import re
from pathlib import Path

import jinja2

from autograder.gradescope.pins import NUMPY_VERSION
from autograder.judge.scoring import blank_results
from autograder.key.model import CheckKind, Key, Task, TaskKind
from autograder.selfcheck import CHECKER, KEY_FILE
from autograder.selfcheck.questions import names_checked

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(code="`{}`".format)


def render(template: str, key: Key) -> str:
    hidden_points = sum(task.hidden_points for task in key.tasks)
    return _TEMPLATES.get_template(f"{template}.jinja").render(
        key=key,
        title=_escaped(key.title),
        has_code=bool(key.target_names),
        checked=names_checked(key),
        first_name=names_checked(key)[0],
        has_starter=any(task.starter for task in key.tasks),
        has_variables=any(task.kind is TaskKind.VARIABLE for task in key.tasks),
        loop_free=any(check.kind is CheckKind.LOOP_FREE for task in key.tasks for check in task.checks),
        public_points=round(key.points - key.manual_points - hidden_points, 6),
        separate_credit=_separate_credit,
        bans=_bans(key),
        changed=_changed_arguments(key),
        numpy_version=NUMPY_VERSION,
        checker=CHECKER,
        key_file=KEY_FILE,
    )


def _escaped(text: str) -> str:
    """Return one line of Markdown that shows just this text."""
    return re.sub(r"[\\`*_\[\]<>|$&#~]", lambda sign: f"&#{ord(sign[0])};", " ".join(text.split()))


def _separate_credit(task: Task) -> str:
    """Return words for how the task's points are split, if they are, and for its leaderboard."""
    points: dict[str, float] = {}
    for check in task.checks:
        if check.kind not in (CheckKind.LEADERBOARD, CheckKind.FORM):
            for result in blank_results(task, check):
                points[result.check] = points.get(result.check, 0) + result.max_score
    remarks = [f"{_escaped(name)} {worth:g}" for name, worth in points.items()] if len(points) > 1 else []
    if task.leaderboard:
        remarks.append("has a leaderboard")
    return ", ".join(remarks)


def _changed_arguments(key: Key) -> list[str]:
    """Return words for each argument that a task is meant, or free, to change."""
    return [
        f"`{argument}` in `{task.name}`"
        for task in key.tasks
        for _, argument in (*(task.mutation.arguments if task.mutation else ()), *task.may_change)
    ]


def _bans(key: Key) -> dict[str, list[str]]:
    """Return the banned names, by words for the tasks that they are banned in."""
    bans: dict[str, list[str]] = {}
    for ban in dict.fromkeys(ban for task in key.tasks for ban in task.banned):
        tasks = [f"`{task.name}`" for task in key.tasks if ban in task.banned]
        bans.setdefault("any task" if len(tasks) == len(key.tasks) else ", ".join(tasks), []).append(ban)
    return bans
