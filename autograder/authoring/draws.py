"""Finds tasks whose expected answer depends on how the reference happens to draw its random numbers."""

from autograder.authoring.calling import Caller
from autograder.authoring.cases import verdict_on_parts
from autograder.authoring.vocabulary import Assignment
from autograder.key.model import CheckKind, Key, Task, TaskKind
from autograder.values import wire
from autograder.values.answers import encode_answer

_OTHER_RANDOM_STATES = (1, 2)


def problems_with_draws(assignment: Assignment, key: Key) -> list[str]:
    """Return a sentence for each task that a right solution would fail by drawing in another way."""
    problems = []
    for task in key.tasks:
        if task.kind is TaskKind.CALL and (check := _failed_check(assignment, key, task)):
            problems.append(
                f"The reference {task.name} fails its {check} check under another random state, and so would "
                "right code that draws in another way. Judge it by statistics, with room for chance, "
                "or pass it the random numbers or a seed."
            )
    return problems


def _failed_check(assignment: Assignment, key: Key, task: Task) -> str | None:
    caller = Caller(key, assignment.code, assignment.tasks[task.name])
    caller.mutation = task.mutation
    for check in task.checks:
        for case in check.cases if check.kind is CheckKind.VALUES else ():
            for state in _OTHER_RANDOM_STATES:
                answer = encode_answer(caller.value(case, random_state=state))
                if answer == case.answer:
                    continue
                if verdict_on_parts(key, check.judge, check.points, wire.decode(answer), case) is not True:
                    return check.name
    return None
