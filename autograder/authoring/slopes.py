"""Finds, by finite differences, whether the second part of a task's result is the gradient of the first."""

import contextlib

import numpy as np

from autograder.authoring.arguments import Args
from autograder.authoring.calling import Caller
from autograder.authoring.cases import shapes_of
from autograder.authoring.nudges import either_side
from autograder.authoring.sizes import generator_for
from autograder.judge.compare import leaves
from autograder.judge.diagnose import along
from autograder.key.model import Case, Slope

_STEP = 1e-4


def slope_of(caller: Caller, seed: int, cases: tuple[Case, ...]) -> Slope | None:
    """Return two calls that measure the gradient near one of the public `cases`, if there is one."""
    if len(caller.task.parts) != 2 or caller.mutation:
        return None
    # A case with `reg` at 0 would say nothing of the penalty's gradient.
    index = max(range(len(cases)), key=lambda each: _nonzero_floats(cases[each]))
    case = cases[index]
    loss, gradient = case.expected
    if [np.shape(leaf) for _, leaf in leaves(loss)] != [()]:
        return None
    rng = generator_for(seed, caller.task.name, "slope")
    for position, argument in enumerate(case.args):
        if shapes_of(argument) != shapes_of(gradient) or not all(shapes_of(argument).values()):
            continue
        ends = either_side(argument, lambda numbers: _STEP * rng.normal(size=numbers.shape))
        before, after = case.args[:position], case.args[position + 1 :]
        calls = [caller.case_of(Args(*before, end, *after, **case.kwargs), case.answer) for end in ends]
        with contextlib.suppress(Exception):
            below, above = (float(caller.value(call)[0]) for call in calls)
            if np.isclose(*along(*ends, above - below, gradient), rtol=1e-4, atol=0):
                return Slope(index, position, *calls)
    return None


def _nonzero_floats(case: Case) -> int:
    return sum(type(argument) is float and argument != 0 for argument in (*case.args, *case.kwargs.values()))
