"""Finds tasks whose expected answer depends on how the reference happens to draw its random numbers."""

from autograder.authoring.calling import Caller
from autograder.authoring.cases import verdict_on_parts
from autograder.authoring.rerun import variables_recomputed
from autograder.authoring.vocabulary import Assignment
from autograder.key.model import Case, Check, CheckKind, Key, Task, TaskKind
from autograder.values import wire
from autograder.values.answers import encode_answer

_OTHER_RANDOM_STATES = (1, 2)


def problems_with_draws(assignment: Assignment, key: Key) -> list[str]:
    """Return a sentence for each task that a right solution would fail by drawing in another way."""
    calls = [task for task in key.tasks if task.kind is TaskKind.CALL]
    variables = [task for task in key.tasks if task.kind is TaskKind.VARIABLE]
    problems = [
        f"The reference {task.name} fails under another random state, and so would right code that draws in "
        "another way. Judge it by statistics, with driver=ready.random_statistics and "
        "judge=ready.same_distribution, or pass it the random numbers or a seed."
        for task in calls
        if not all(_passes(assignment, key, task, state) for state in _OTHER_RANDOM_STATES)
    ]
    if variables:
        with variables_recomputed(assignment.code, {}, _OTHER_RANDOM_STATES[0]):
            problems += [
                f"The variable {task.name} is different each time that the solution runs. "
                "Give what it draws a seed, and tell students which."
                for task in variables
                if not _passes(assignment, key, task, _OTHER_RANDOM_STATES[0])
            ]
    return problems


def _passes(assignment: Assignment, key: Key, task: Task, random_state: int) -> bool:
    """Return whether the reference passes the task's checks of values from another random state."""
    caller = Caller(key, assignment.code, assignment.tasks[task.name])
    caller.mutation = task.mutation

    def is_right(check: Check, case: Case) -> bool:
        answer = encode_answer(caller.value(case, random_state=random_state))
        if answer == case.answer:
            return True
        return verdict_on_parts(key, check.judge, check.points, wire.decode(answer), case) is True

    checks = (check for check in task.checks if check.kind is CheckKind.VALUES)
    return all(is_right(check, case) for check in checks for case in check.cases)
