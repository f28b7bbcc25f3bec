"""What a rubric says of one task: its checks, mistakes and accepted conventions."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from autograder.authoring.judges import Function, Judging, judge_of
from autograder.authoring.labels import Labels
from autograder.authoring.sizes import Size
from autograder.errors import RubricError
from autograder.key.model import CheckKind, Judge, TaskKind
from autograder.values.references import Target

Draw = Callable[[np.random.Generator, Size], Any]
F = TypeVar("F", bound=Function)


class CheckSpec(NamedTuple):
    name: str
    draw: Draw
    points: tuple[float, ...]
    judge: Judge
    # How many are public, and how many hidden.
    cases: tuple[int, int]
    hint: str = ""
    kind: CheckKind = CheckKind.VALUES


class Mistake(NamedTuple):
    hint: str
    function: Function


@dataclass
class TaskSpec:
    name: str
    kind: TaskKind
    target: Target
    checks: list[CheckSpec]
    banned: tuple[str, ...]
    seconds: float
    megabytes: int
    extra_credit: bool
    # The members of the result that earn separate credit.
    parts: tuple[str, ...] = ()
    loop_free: float | None = None
    driver: str | None = None
    uses: tuple[Target, ...] = ()
    mutates: tuple[str, ...] = ()
    may_change: tuple[str, ...] = ()
    leaderboard: str | None = None
    # The truth that a file of predictions is scored by.
    labels: Labels | None = None
    mistakes: dict[str, Mistake] = field(default_factory=dict)
    accepted: dict[str, Function] = field(default_factory=dict)

    def __call__(self, *_: object, **__: object) -> None:
        raise RubricError(
            f"in rubric.py, {self.name} is the task. Call the solution module's {self.target.name}"
        )

    def check(
        self,
        name: str,
        points: float,
        *,
        judge: Judging | None = None,
        cases: tuple[int, int] = (3, 4),
        hint: str = "",
    ) -> Callable[[Draw], Draw]:
        """Add a check with inputs of its own. `hint` is shown when only this check fails."""
        if self.kind is not TaskKind.CALL:
            raise RubricError(f"{self.name} has no inputs to draw, so remove its further check {name!r}")
        if name in (*(kind.value for kind in CheckKind), *(check.name for check in self.checks)):
            raise RubricError(f"{self.name} cannot have another check named {name!r}")
        chosen = self.checks[0].judge if judge is None else judge_of(judge, self.parts)

        def record(draw: Draw) -> Draw:
            self.checks.append(CheckSpec(name, draw, points_of(points), chosen, counts_of(cases), hint))
            return draw

        return record

    def mistake(self, hint: str) -> Callable[[F], F]:
        """Add a wrong solution with the task's signature. Its name becomes the diagnosis."""
        if not isinstance(hint, str) or not hint.strip():
            raise RubricError(f'a mistake needs a hint, as in @{self.name}.mistake("What went wrong.")')

        def record(function: F) -> F:
            self.mistakes[self._new_name(function, "mistake")] = Mistake(hint, function)
            return function

        return record

    def accept(self, function: F) -> F:
        """Add another convention that earns full marks. Those of one name, on any tasks, hold together."""
        if not hasattr(function, "__name__"):
            raise RubricError(f"write @{self.name}.accept, with no brackets, above a function")
        if self.checks[0].judge.threshold is not None:
            raise RubricError(f"{self.name} is scored, so any method is accepted already: remove its accept")
        self.accepted[self._new_name(function, "convention")] = function
        return function

    def _new_name(self, function: Function, role: str) -> str:
        """Return the name by which reports know a mistake or a convention, such as "half-penalty"."""
        if self.kind is TaskKind.FILE:
            raise RubricError(f"{self.target.name} is only scored, so remove its {role} {function.__name__}")
        name = function.__name__.strip("_")
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name) if inspect.isclass(function) else name
        slug = words.replace("_", "-").lower()
        if not slug or slug in self.mistakes or slug in self.accepted:
            raise RubricError(f"each {role} of {self.name} needs a name of its own, unlike {slug!r}")
        if self.kind is TaskKind.VARIABLE and not _takes_no_arguments(function):
            raise RubricError(f"{self.name} is a variable, so {name} must take no arguments and return it")
        return slug


def _takes_no_arguments(function: Function) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return False
    return True


def points_of(*points: float) -> tuple[float, ...]:
    """Return the points as floats, or refuse them."""
    if not points or not all(isinstance(p, int | float) and 0 <= p < math.inf for p in points):
        raise RubricError("points must be numbers, zero or more, as in @assignment.task(points=5)")
    return tuple(map(float, points))


def counts_of(cases: tuple[int, int]) -> tuple[int, int]:
    """Return the numbers of public and hidden cases, or refuse them."""
    if np.shape(cases) != (2,) or min(cases) < 1:
        raise RubricError("a check needs at least one public and one hidden case, as in cases=(6, 8)")
    return cases
