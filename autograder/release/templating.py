"""The handout's fixed texts, filled in from the key."""

import re
from pathlib import Path

import jinja2

from autograder.gradescope.pins import NUMPY_VERSION
from autograder.judge.scoring import blank_results
from autograder.key.model import CheckKind, Key, Task, TaskKind
from autograder.selfcheck import CHECKER, KEY_FILE

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(code="`{}`".format)


def render(template: str, key: Key) -> str:
    return _TEMPLATES.get_template(f"{template}.jinja").render(
        key=key,
        has_starter=any(task.starter for task in key.tasks),
        title=_plain(key.title),
        parts=_parts,
        bans=_bans(key),
        public_points=round(
            key.points - key.manual_points - sum(task.hidden_points for task in key.tasks), 6
        ),
        loop_free=any(check.kind is CheckKind.LOOP_FREE for task in key.tasks for check in task.checks),
        has_variables=any(task.kind is TaskKind.VARIABLE for task in key.tasks),
        changed=_changed_arguments(key),
        numpy_version=NUMPY_VERSION,
        checker=CHECKER,
        key_file=KEY_FILE,
    )


def _plain(text: str) -> str:
    """As one line of Markdown that shows just this text."""
    return re.sub(r"[\\`*_\[\]<>|$&#~]", lambda sign: f"&#{ord(sign[0])};", " ".join(text.split()))


def _parts(task: Task) -> str:
    worth: dict[str, float] = {}
    for check in task.checks:
        is_credited = check.kind not in (CheckKind.LEADERBOARD, CheckKind.FORM)
        for result in blank_results(task, check) if is_credited else ():
            worth[result.check] = worth.get(result.check, 0) + result.max_score
    parts = [f"{_plain(name)} {points:g}" for name, points in worth.items()] if len(worth) > 1 else []
    return ", ".join([*parts, *(["has a leaderboard"] if task.leaderboard else [])])


def _changed_arguments(key: Key) -> list[str]:
    """Return words for each argument that a task is meant, or free, to change."""
    return [
        f"`{argument}` in `{task.name}`"
        for task in key.tasks
        for _, argument in (*(task.mutation.arguments if task.mutation else ()), *task.may_change)
    ]


def _bans(key: Key) -> dict[str, list[str]]:
    """What is banned, by the tasks that it is banned in."""
    bans: dict[str, list[str]] = {}
    for ban in dict.fromkeys(ban for task in key.tasks for ban in task.banned):
        tasks = [f"`{task.name}`" for task in key.tasks if ban in task.banned]
        bans.setdefault("any task" if len(tasks) == len(key.tasks) else ", ".join(tasks), []).append(ban)
    return bans
