"""Measures, by central differences, whether the second part of a result is the gradient of the first."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from autograder.authoring.calling import Caller
from autograder.authoring.cases import shapes_of
from autograder.authoring.nudges import either_side
from autograder.authoring.sizes import generator_for
from autograder.judge.diagnose import along
from autograder.judge.mismatch import as_array
from autograder.key.model import Case, Slope
from autograder.values import wire
from autograder.values.answers import encode_answer

_STEP = 1e-4


class Difference(NamedTuple):
    """Two calls either side of a case, the slope of the loss between them, and what the gradient says."""

    below: Case
    above: Case
    measured: float
    claimed: float


def variables_of(case: Case) -> list[int]:
    """Return the positions of the arguments that the case's gradient could be taken by."""
    loss_shapes, gradient_shapes = map(shapes_of, case.expected)
    is_loss_a_number = loss_shapes == {(): ()}
    is_gradient_of_arrays = all(shape != () for shape in gradient_shapes.values())
    if not (is_loss_a_number and is_gradient_of_arrays):
        return []
    return [position for position, value in enumerate(case.args) if shapes_of(value) == gradient_shapes]


def central_difference(
    value_of: Callable[[Case], Any], case: Case, position: int, step: float, rng: np.random.Generator
) -> Difference | None:
    """Return the difference along a random direction in one argument, or None if a call fails."""
    ends = either_side(case.args[position], lambda numbers: step * rng.normal(size=numbers.shape))
    before, after = case.args[:position], case.args[position + 1 :]
    below, above = (
        Case(wire.encode((*before, end, *after)), case.answer, keywords=case.keywords) for end in ends
    )
    with contextlib.suppress(Exception):
        rise = float(as_array(value_of(above)[0])) - float(as_array(value_of(below)[0]))
        return Difference(below, above, *along(*ends, rise, case.expected[1]))
    return None


def slope_of(caller: Caller, seed: int, cases: tuple[Case, ...]) -> Slope | None:
    """Return two calls that measure the gradient near one of the public `cases`, if there is one."""
    if len(caller.task.parts) != 2 or caller.mutation:
        return None
    # A case with `reg` at 0 would say nothing of the penalty's gradient.
    index = max(range(len(cases)), key=lambda index: _count_nonzero_floats(cases[index]))
    rng = generator_for(seed, caller.task.name, "slope")

    def value_of(call: Case) -> Any:
        return wire.decode(encode_answer(caller.value(call)))

    for position in variables_of(cases[index]):
        found = central_difference(value_of, cases[index], position, _STEP, rng)
        # A student's gradient is diagnosed by these calls, so rounding is no excuse here.
        if found and np.isclose(found.measured, found.claimed, rtol=1e-4, atol=0):
            return Slope(index, position, found.below, found.above)
    return None


def _count_nonzero_floats(case: Case) -> int:
    return sum(type(argument) is float and argument != 0 for argument in (*case.args, *case.kwargs.values()))
