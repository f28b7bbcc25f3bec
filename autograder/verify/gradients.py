"""Checks by finite differences that a reference's gradient is the slope of its loss."""

import re
from typing import Any

import numpy as np

from autograder.authoring.cases import shapes_of
from autograder.authoring.stand_ins import local_runner
from autograder.authoring.vocabulary import Assignment
from autograder.judge.compare import as_array, map_arrays
from autograder.judge.diagnose import along
from autograder.judge.tolerance import rounding_of
from autograder.key.model import Case, CheckKind, Key, Task
from autograder.sandbox.answers import Job, answers_to
from autograder.sandbox.local import LocalRunner
from autograder.values import wire
from autograder.verify.model import Section

_GRADIENT = re.compile(r"(?i:grad(?!e)|deriv)|^d_?[A-Za-z]\d?$|^d[A-Z_]")
# A long step may cross a hinge's corner and a short one drown in rounding, so one that agrees is enough.
_STEPS = (1e-5, 1e-6, 1e-7)
_FLOAT32_STEPS = (1e-2, 3e-3, 1e-3)


def check_gradients(key: Key, assignment: Assignment) -> list[Section]:
    reference = local_runner(assignment, key)
    checked, problems, advice = [], [], []
    for task in key.tasks:
        if task.mutation or len(task.parts) != 2 or not _GRADIENT.search(task.parts[1]):
            continue
        loss, gradient = task.parts
        checks = [check for check in task.checks if check.kind is not CheckKind.LOOP_FREE]
        cases = [case for check in checks for case in check.cases if _variables(case)]
        wrong = sum(not _is_slope(reference, task, case) for case in cases)
        if wrong:
            problems.append(
                f"The reference {task.name} is wrong: on {wrong} of {len(cases)} cases, "
                f"its {gradient} is not the slope of its {loss}."
            )
        if cases:
            checked.append(task.name)
        else:
            advice.append(f"Not checked: {task.name} takes no argument that is shaped like its {gradient}.")
    finding = f"match finite differences in {', '.join(checked)}" if checked else "none"
    return [Section("gradients", finding, problems, advice)] if checked or advice else []


def _variables(case: Case) -> list[int]:
    """The positions of the arguments that the gradient could be taken by."""
    loss, gradient = map(shapes_of, case.expected)
    fits = loss == {(): ()} and all(gradient.values())
    return [at for at, argument in enumerate(case.args) if fits and shapes_of(argument) == gradient]


def _is_slope(reference: LocalRunner, task: Task, case: Case) -> bool:
    steps = _STEPS if _is_double(case) else _FLOAT32_STEPS
    return any(_agrees(reference, task, case, at, step) for step in steps for at in _variables(case))


def _is_double(case: Case) -> bool:
    return bool(rounding_of(case) <= np.finfo(float).eps)


def _agrees(reference: LocalRunner, task: Task, case: Case, at: int, step: float) -> bool:
    def moved(distance: float) -> Any:
        rng = np.random.default_rng(0)
        return map_arrays(lambda array: array + distance * rng.normal(size=array.shape), case.args[at])

    ends = moved(-step), moved(step)
    arguments = (wire.encode((*case.args[:at], end, *case.args[at + 1 :])) for end in ends)
    calls = [Case(encoded, case.answer, keywords=case.keywords) for encoded in arguments]
    answers = answers_to(reference, Job(task, calls))
    if answers[-1].failure:
        return False
    loss, gradient = case.expected
    below, above = (as_array(answer.value[0]) for answer in answers)
    measured, claimed = along(*ends, above - below, gradient)
    rounding = 50 * rounding_of(case) * abs(as_array(loss)) / step
    return bool(np.isclose(measured, claimed, rtol=1e-4 if _is_double(case) else 1e-2, atol=rounding + 1e-12))
