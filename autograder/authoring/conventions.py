"""Adds to a key's cases what the answer is under each accepted convention."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

from autograder.authoring.calling import Caller
from autograder.authoring.cases import has_nan, verdict_on_parts
from autograder.authoring.stand_ins import under_convention
from autograder.authoring.vocabulary import Assignment
from autograder.errors import RubricError
from autograder.key.model import Case, Check, CheckKind, Task, TaskKind
from autograder.values.answers import encode_expected
from autograder.values.forms import blanked

# Every combination of the conventions in a group is run, and five have 26 combinations.
_MAX_GROUP_SIZE = 5


def with_conventions(assignment: Assignment, tasks: list[Task], callers: Mapping[str, Caller]) -> list[Task]:
    def with_answers_under(names: tuple[str, ...], tasks: list[Task]) -> list[Task]:
        with under_convention(assignment, *names):
            return [_with_convention(" + ".join(names), task, callers.get(task.name)) for task in tasks]

    for name in assignment.conventions:
        tasks = with_answers_under((name,), tasks)
        _require_shown(name, tasks, assignment)
    for names in _combinations(assignment, tasks):
        tasks = with_answers_under(names, tasks)
    return tasks


def _combinations(assignment: Assignment, tasks: list[Task]) -> list[tuple[str, ...]]:
    """Return each set of conventions from one group that a student may follow at once.

    Two that replace the same code exclude each other.
    """
    combinations = []
    for group in _groups(tasks):
        if len(group) > _MAX_GROUP_SIZE:
            raise RubricError(
                f"accept at most {_MAX_GROUP_SIZE} of {', '.join(group)}, which affect each other"
            )
        for count in range(2, len(group) + 1):
            for names in itertools.combinations(group, count):
                targets = [target for name in names for target in assignment.conventions[name]]
                if len(set(targets)) == len(targets):
                    combinations.append(names)
    return combinations


def _groups(tasks: list[Task]) -> list[list[str]]:
    """Return the conventions in groups, such that all those of one task are in one group."""
    groups: list[set[str]] = []
    for task in tasks:
        own = {name for check in task.checks for case in check.cases for name in case.accepted}
        overlapping = [group for group in groups if group & own]
        groups = [group for group in groups if group not in overlapping]
        groups.append(own.union(*overlapping))
    return [sorted(group) for group in groups]


def _with_convention(name: str, task: Task, caller: Caller | None) -> Task:
    if caller is None:
        return task
    checks = []
    for check in task.checks:
        # A form has no values, and a score does not depend on the reference's.
        if check.kind is not CheckKind.FORM and check.judge.threshold is None:
            cases = tuple(_with_answer(name, caller, check, case) for case in check.cases)
            check = check._replace(cases=cases)
        checks.append(check)
    return replace(task, checks=tuple(checks))


def _with_answer(name: str, caller: Caller, check: Check, case: Case) -> Case:
    subject = f"{caller.task.name}, under the convention {name},"
    other = case.with_answer(caller.answer(case, subject))
    if other.answer == case.answer:
        return case
    if has_nan(other.expected):
        raise RubricError(f"{subject} returns NaN in its {check.name} check. Draw inputs that suit both")
    if caller.task.kind is TaskKind.VARIABLE and _form_of(other) != _form_of(case):
        raise RubricError(
            f"{subject} has another type or shape, which the self-check would reject. "
            "Give it a driver= that brings both to one form"
        )
    # Answers that differ only by rounding tell no convention from another.
    if verdict_on_parts(caller.key, check.judge.tightened(), check.points, other.expected, case) is True:
        return case
    return replace(case, accepted={**case.accepted, name: other.answer})


def _form_of(case: Case) -> bytes:
    return encode_expected(blanked(case.expected))


def _require_shown(name: str, tasks: list[Task], assignment: Assignment) -> None:
    """Refuse a convention that changes no check from which a student's convention is read.

    Those are the public checks, and the hidden one of a variable, which has no other.
    """
    for task in tasks:
        for check in task.checks:
            is_telling = not check.hidden or task.kind is TaskKind.VARIABLE
            if is_telling and any(name in case.accepted for case in check.cases):
                return
    owner = next(task for task in assignment.tasks.values() if name in task.accepted)
    remedy = "Remove it" if owner.kind is TaskKind.VARIABLE else "Draw public inputs that tell them apart"
    raise RubricError(f"the convention {name} of {owner.name} gives the reference's answers. {remedy}")
