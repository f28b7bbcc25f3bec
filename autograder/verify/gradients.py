"""Checks by finite differences that a reference's gradient is the slope of its loss."""

import math
import re
from itertools import product
from typing import Any

import numpy as np

from autograder.authoring.cases import shapes_of
from autograder.authoring.slopes import central_difference, variables_of
from autograder.authoring.stand_ins import local_runner
from autograder.authoring.vocabulary import Assignment
from autograder.judge.mismatch import as_array
from autograder.judge.tolerance import rounding_of
from autograder.key.model import Case, CheckKind, Key, Task
from autograder.sandbox.answers import Job, answers_to
from autograder.sandbox.local import LocalRunner
from autograder.verify.model import Section

_GRADIENT = re.compile(r"(?i:grad(?!e)|deriv)|^d_?[A-Za-z]\d?$|^d[A-Z_]")
# A long step may cross a hinge's corner and a short one drown in rounding, so one that agrees is enough.
_STEPS = (1e-5, 1e-6, 1e-7)
_FLOAT32_STEPS = (1e-2, 3e-3, 1e-3)


def check_gradients(key: Key, assignment: Assignment) -> list[Section]:
    reference = local_runner(assignment, key)
    checked, problems, advice = [], [], []
    for task in filter(_returns_loss_and_gradient, key.tasks):
        loss, gradient = task.parts
        checks = [check for check in task.checks if check.kind is not CheckKind.LOOP_FREE]
        cases = [case for check in checks for case in check.cases if variables_of(case)]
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


def _returns_loss_and_gradient(task: Task) -> bool:
    if task.mutation or len(task.parts) != 2 or not _GRADIENT.search(task.parts[1]):
        return False
    # A loss is one number, unlike a layer's outputs.
    shapes = shapes_of(task.checks[0].cases[0].expected[0]).values()
    return bool(sum(map(math.prod, shapes)) == 1)


def _is_slope(reference: LocalRunner, task: Task, case: Case) -> bool:
    """Return whether the case's gradient matches central differences, for some step and some argument."""

    def value_of(call: Case) -> Any:
        return answers_to(reference, Job(task, [call]))[0].value

    is_double = rounding_of(case) <= np.finfo(float).eps
    steps, rtol = (_STEPS, 1e-4) if is_double else (_FLOAT32_STEPS, 1e-2)
    rounding = 50 * rounding_of(case) * abs(as_array(case.expected[0]))
    for step, position in product(steps, variables_of(case)):
        found = central_difference(value_of, case, position, step, np.random.default_rng(0))
        if found and np.isclose(found.measured, found.claimed, rtol=rtol, atol=rounding / step + 1e-12):
            return True
    return False
