"""Adds to a key's cases what the answer is under each accepted convention."""

from collections.abc import Mapping
from dataclasses import replace

from autograder.authoring.calling import Caller
from autograder.authoring.cases import has_nan, verdict_on_parts
from autograder.authoring.stand_ins import under_convention
from autograder.authoring.vocabulary import Assignment
from autograder.errors import RubricError
from autograder.key.model import Case, Check, CheckKind, Task, TaskKind


def with_conventions(assignment: Assignment, tasks: list[Task], callers: Mapping[str, Caller]) -> list[Task]:
    for name in assignment.conventions:
        with under_convention(assignment, name):
            tasks = [_with_convention(name, task, callers.get(task.name)) for task in tasks]
        _require_shown(name, tasks, assignment)
    return tasks


def _with_convention(name: str, task: Task, caller: Caller | None) -> Task:
    if caller is None:
        return task
    checks = []
    for check in task.checks:
        # A form has no values, and a score does not depend on the reference's.
        if check.kind is not CheckKind.FORM and check.judge.threshold is None:
            check = check._replace(
                cases=tuple(_with_answer(name, caller, check, case) for case in check.cases)
            )
        checks.append(check)
    return replace(task, checks=tuple(checks))


def _with_answer(name: str, caller: Caller, check: Check, case: Case) -> Case:
    subject = f"{caller.task.name}, under the convention {name},"
    other = case.with_answer(caller.answer(case, subject))
    if other.answer == case.answer:
        return case
    if has_nan(other.expected):
        raise RubricError(f"{subject} returns NaN in its {check.name} check. Draw inputs that suit both")
    # Answers that differ only by rounding tell no convention from another.
    if verdict_on_parts(caller.key, check.judge.tightened(), check.points, other.expected, case) is True:
        return case
    return replace(case, accepted={**case.accepted, name: other.answer})


def _require_shown(name: str, tasks: list[Task], assignment: Assignment) -> None:
    """A student's convention is read from the public checks, which a variable does not have."""
    for task in tasks:
        for check in task.checks:
            is_telling = not check.hidden or task.kind is TaskKind.VARIABLE
            if is_telling and any(name in case.accepted for case in check.cases):
                return
    owner = next(task for task in assignment.tasks.values() if name in task.accepted)
    remedy = "Remove it" if owner.kind is TaskKind.VARIABLE else "Draw public inputs that tell them apart"
    raise RubricError(f"the convention {name} of {owner.name} gives the reference's answers. {remedy}")
