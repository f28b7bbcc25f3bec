"""The words that a rubric is written in. They only record; `build` does the work."""

import difflib
import inspect
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from autograder.authoring.sizes import DEFAULT_CASES
from autograder.authoring.sizes import Size as Size
from autograder.errors import RubricError
from autograder.key.model import DEFAULT_MEGABYTES, CheckKind, Judge

Draw = Callable[[np.random.Generator, Size], Any]
Function = Callable[..., Any]
F = TypeVar("F", bound=Function)


class HeldOut(NamedTuple):
    """A generator's result when the judge needs data that the student's code must not see."""

    args: tuple[Any, ...]
    held_out: Any


Judging = Judge | Function | Mapping[str, Judge | Function]


def close(rtol: float = Judge().rtol) -> Judge:
    """Within `rtol` of each entry plus `rtol` of the largest. Integers must be equal."""
    return Judge(rtol)


exact = close(rtol=0.0)


def at_least(threshold: float, score: Function) -> Judge:
    """`score(actual, held_out)`, a function of public.py, must reach the threshold."""
    return Judge(function=_public_name(score), threshold=threshold)


class CheckSpec(NamedTuple):
    name: str
    draw: Draw
    points: tuple[float, ...]
    judge: Judge
    cases: tuple[int, int]
    hint: str = ""
    kind: CheckKind = CheckKind.VALUES


class Mistake(NamedTuple):
    hint: str
    function: Function


class Excuse(NamedTuple):
    function: str
    change: str
    reason: str


@dataclass
class TaskSpec:
    name: str
    parts: tuple[str, ...]
    checks: list[CheckSpec]
    loop_free: float | None
    driver: str | None
    banned: tuple[str, ...]
    seconds: float
    megabytes: int
    extra_credit: bool
    leaderboard: str | None
    mistakes: dict[str, Mistake] = field(default_factory=dict)

    def __call__(self, *_: object, **__: object) -> None:
        raise RubricError(f"in rubric.py, {self.name} is the task. Call the solution module's {self.name}")

    def check(
        self,
        name: str,
        points: float,
        *,
        judge: Judging | None = None,
        cases: tuple[int, int] = (3, 4),
        hint: str = "",
    ) -> Callable[[Draw], Draw]:
        """A further check with its own inputs. `hint` is shown when only this check fails."""
        if name in (*(kind.value for kind in CheckKind), *(check.name for check in self.checks)):
            raise RubricError(f"{self.name} cannot have another check named {name!r}")
        chosen = self.checks[0].judge if judge is None else _judge(judge, self.parts)

        def record(draw: Draw) -> Draw:
            self.checks.append(CheckSpec(name, draw, _points(points), chosen, _counts(cases), hint))
            return draw

        return record

    def mistake(self, hint: str) -> Callable[[F], F]:
        """A wrong solution with the task's signature. Its name becomes the diagnosis."""
        if not isinstance(hint, str) or not hint.strip():
            raise RubricError(f'a mistake needs a hint, as in @{self.name}.mistake("What went wrong.")')

        def record(function: F) -> F:
            name = function.__name__.strip("_")
            words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name) if inspect.isclass(function) else name
            slug = words.replace("_", "-").lower()
            if not slug or slug in self.mistakes:
                raise RubricError(f"each mistake of {self.name} needs a name of its own, unlike {slug!r}")
            self.mistakes[slug] = Mistake(hint, function)
            return function

        return record


@dataclass
class Assignment:
    solution: ModuleType
    title: str
    seed: int
    banned: Sequence[str] = ()
    data: Sequence[str] = ()
    packages: Sequence[str] = ()
    public_share: float = 0.25
    policies: Sequence[Any] = ()
    tasks: dict[str, TaskSpec] = field(default_factory=dict, init=False)
    excuses: list[Excuse] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.solution, ModuleType):
            raise RubricError("Assignment takes the imported solution module, not its name")
        if not isinstance(self.seed, int):
            raise RubricError("the seed must be a whole number, such as `autograder new` draws")
        if not 0 <= self.public_share <= 1:
            raise RubricError("public_share must be between 0 and 1")
        if len(set(map(type, self.policies))) < len(self.policies):
            raise RubricError("each kind of policy may be given only once")
        self.banned, self.data, self.packages = map(_names, (self.banned, self.data, self.packages))

    def excuse(self, function: str, change: str, reason: str) -> None:
        """Tells `verify` why a mutant of the reference is as right as the reference. It prints this call."""
        if not reason.strip():
            raise RubricError(f"the excuse for {function} needs a reason")
        self.excuses.append(Excuse(function, change, reason))

    def task(
        self,
        points: float | Mapping[str, float],
        *,
        loop_free: float | None = None,
        judge: Judging | None = None,
        driver: Function | None = None,
        cases: tuple[int, int] = DEFAULT_CASES,
        banned: Sequence[str] = (),
        seconds: float = 3.0,
        megabytes: int = DEFAULT_MEGABYTES,
        extra_credit: bool = False,
        leaderboard: str | None = None,
    ) -> Callable[[Draw], TaskSpec]:
        """Grades the solution's function or class that has the decorated generator's name."""
        parts = dict(points) if isinstance(points, Mapping) else {}
        worth = _points(*parts.values()) if isinstance(points, Mapping) else _points(points)
        chosen = close() if judge is None else _judge(judge, tuple(parts))
        if leaderboard and chosen.threshold is None:
            raise RubricError("a leaderboard needs judge=at_least(...), whose score it shows")
        if len(parts) == 1 or (parts and chosen.threshold is not None):
            raise RubricError("separate credit needs two or more parts, and a judge other than at_least")
        if parts and chosen.function and not chosen.parts:
            example = f'judge={{"{next(iter(parts))}": public.{chosen.function}}}'
            raise RubricError(f"with separate credit, say which part a judge is for, as in {example}")

        def record(draw: Draw) -> TaskSpec:
            name = draw.__name__
            if name in self.tasks:
                raise RubricError(f"{name} is graded twice")
            self._require_defined(name)
            if inspect.isclass(getattr(self.solution, name)) and not driver:
                raise RubricError(f"{name} is a class, so it needs a driver= to call its methods")
            self.tasks[name] = TaskSpec(
                name=name,
                parts=tuple(parts),
                checks=[CheckSpec(CheckKind.VALUES.value, draw, worth, chosen, _counts(cases))],
                loop_free=None if loop_free is None else _points(loop_free)[0],
                driver=driver and _public_name(driver),
                banned=(*self.banned, *_names(banned)),
                seconds=seconds,
                megabytes=megabytes,
                extra_credit=extra_credit,
                leaderboard=leaderboard,
            )
            return self.tasks[name]

        return record

    def _require_defined(self, name: str) -> None:
        defined = [other for other, value in vars(self.solution).items() if callable(value)]
        if name not in defined:
            guess = "".join(f", though it has {near}" for near in difflib.get_close_matches(name, defined, 1))
            raise RubricError(f"{self.solution.__name__}.py defines no {name}{guess}")


def _public_name(function: Function) -> str:
    if not hasattr(function, "__qualname__"):
        raise RubricError(f"{function!r:.40} must be a top-level function of public.py")
    if function.__module__ != "public" or not function.__qualname__.isidentifier():
        raise RubricError(f"{function.__name__} must be a top-level function of public.py")
    return function.__name__


def _judge(judge: Judging, parts: tuple[str, ...] = ()) -> Judge:
    if isinstance(judge, Judge):
        return judge
    if not isinstance(judge, Mapping):
        return close() if judge is close else Judge(function=_public_name(judge))
    if not judge or not judge.keys() <= set(parts):
        raise RubricError(
            f"a dict of judges must name parts of the task's points: {', '.join(parts) or 'none'}"
        )
    each = tuple(_judge(judge.get(part, close())) for part in parts)
    if any(one.threshold is not None for one in each):
        raise RubricError("separate credit needs a judge other than at_least")
    function = next((one.function for one in each if one.function), None)
    return Judge(min(one.rtol for one in each), function, parts=each)


def _points(*points: float) -> tuple[float, ...]:
    if not points or not all(isinstance(p, int | float) and 0 <= p < math.inf for p in points):
        raise RubricError("points must be numbers, zero or more, as in @assignment.task(points=5)")
    return tuple(map(float, points))


def _counts(cases: tuple[int, int]) -> tuple[int, int]:
    if np.shape(cases) != (2,) or min(cases) < 1:
        raise RubricError("a check needs at least one public and one hidden case, as in cases=(6, 8)")
    return cases


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
