"""The Assignment that a rubric makes. It only records; `build` does the work."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any, NamedTuple

from autograder.authoring.judges import Function, Judging, judge_of, public_name
from autograder.authoring.labels import labels_of
from autograder.authoring.sizes import DEFAULT_CASES
from autograder.authoring.solution import Solution
from autograder.authoring.specs import CheckSpec, Draw, TaskSpec, counts_of, points_of
from autograder.errors import RubricError
from autograder.key.model import DEFAULT_MEGABYTES, CheckKind, Judge, TaskKind
from autograder.values.references import Target

_DEFAULT_SECONDS = 3.0


class Excuse(NamedTuple):
    """Why a mutant that earns full marks is as right as the reference."""

    function: str
    change: str
    reason: str


@dataclass
class Assignment:
    # A module, a package, or a list of them. It is None if students write no code that is graded.
    solution: Any
    title: str
    seed: int
    banned: Sequence[str] = ()
    data: Sequence[str] = ()
    packages: Sequence[str] = ()
    public_share: float = 0.25
    policies: Sequence[Any] = ()
    starter: str | Path | None = None
    follow_through: bool = False
    find_lines: bool = True
    code: Solution = field(init=False)
    tasks: dict[str, TaskSpec] = field(default_factory=dict, init=False)
    # The points of each question that staff mark.
    questions: dict[str, float] = field(default_factory=dict, init=False)
    excuses: list[Excuse] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        modules = _modules_in(self.solution)
        if not isinstance(self.seed, int):
            raise RubricError("the seed must be a whole number, such as `autograder new` draws")
        if not 0 <= self.public_share <= 1:
            raise RubricError("public_share must be between 0 and 1")
        if len(set(map(type, self.policies))) < len(self.policies):
            raise RubricError("each kind of policy may be given only once")
        self.banned, self.data, self.packages = map(_as_tuple, (self.banned, self.data, self.packages))
        self.code = Solution(modules, None if self.starter is None else Path(self.starter).absolute())

    @property
    def conventions(self) -> dict[str, dict[Target, Function]]:
        """What each accepted convention puts in place of the solution's code."""
        conventions: dict[str, dict[Target, Function]] = {}
        for task in self.tasks.values():
            for name, function in task.accepted.items():
                conventions.setdefault(name, {})[task.target] = function
        return conventions

    def excuse(self, function: str, change: str, reason: str) -> None:
        """Tell `verify` why a mutant is as right as the reference. It prints this call, ready to paste."""
        if not reason.strip():
            raise RubricError(f"the excuse for {function} needs a reason")
        self.excuses.append(Excuse(function, change, reason))

    def task(
        self,
        points: float | Mapping[str, float],
        *,
        target: str | None = None,
        uses: Sequence[str] = (),
        mutates: Sequence[str] = (),
        may_change: Sequence[str] = (),
        loop_free: float | None = None,
        judge: Judging | None = None,
        driver: Function | None = None,
        cases: tuple[int, int] = DEFAULT_CASES,
        banned: Sequence[str] = (),
        seconds: float = _DEFAULT_SECONDS,
        megabytes: int = DEFAULT_MEGABYTES,
        extra_credit: bool = False,
        leaderboard: str | None = None,
    ) -> Callable[[Draw], TaskSpec]:
        """Grade the `target`, or else what has the decorated generator's name in the solution."""
        parts = tuple(points) if isinstance(points, Mapping) else ()
        worth = points_of(*points.values()) if isinstance(points, Mapping) else points_of(points)
        chosen = judge_of(judge, parts)
        _require_judge_fits(chosen, parts, leaderboard)

        def record(draw: Draw) -> TaskSpec:
            spec = TaskSpec(
                name=draw.__name__,
                kind=TaskKind.CALL,
                target=self.code.find(draw.__name__ if target is None else target),
                checks=[CheckSpec(CheckKind.VALUES.value, draw, worth, chosen, counts_of(cases))],
                banned=(*self.banned, *_as_tuple(banned)),
                seconds=seconds,
                megabytes=megabytes,
                extra_credit=extra_credit,
                parts=parts,
                loop_free=None if loop_free is None else points_of(loop_free)[0],
                driver=driver and public_name(driver),
                uses=tuple(self.code.find(words, may_be_given=True) for words in _as_tuple(uses)),
                mutates=tuple(dict.fromkeys(_as_tuple(mutates))),
                may_change=_as_tuple(may_change),
                leaderboard=leaderboard,
            )
            if not driver:
                self._require_plain_function(spec)
            return self._add(spec)

        return record

    def value(
        self,
        name: str,
        points: float,
        *,
        target: str | None = None,
        judge: Judge | Function | None = None,
        driver: Function | None = None,
        banned: Sequence[str] = (),
        seconds: float = 60.0,
        megabytes: int = DEFAULT_MEGABYTES,
        extra_credit: bool = False,
    ) -> TaskSpec:
        """Grade a variable. `seconds` is the time that the student's whole file may take to run."""
        found = self.code.find(name if target is None else target)
        value = self.code.look_up(found)
        is_method = found != found.top_level
        is_code = inspect.isroutine(value) or inspect.isclass(value)
        if is_method or (is_code and not driver):
            raise RubricError(f"{found.name} is not a variable, so grade it with @assignment.task")
        chosen = judge_of(judge)
        if chosen.threshold is not None:
            raise RubricError(f"{name} has no held-out data to be scored by: give it a judge of public.py")
        spec = TaskSpec(
            name=name.rpartition(".")[2],
            kind=TaskKind.VARIABLE,
            target=found,
            checks=[_only_check(points, chosen)],
            banned=(*self.banned, *_as_tuple(banned)),
            seconds=seconds,
            megabytes=megabytes,
            extra_credit=extra_credit,
            driver=driver and public_name(driver),
        )
        return self._add(spec)

    def predictions(
        self,
        file: str,
        truth: Any,
        points: float,
        *,
        judge: Judge,
        id_column: str | None = None,
        column: str | None = None,
        leaderboard: str | None = None,
        leaderboard_share: float = 0.5,
        extra_credit: bool = False,
    ) -> TaskSpec:
        """Score a file of predictions by `truth`: labels in order, or a mapping or Series by id."""
        if not isinstance(judge, Judge) or judge.threshold is None:
            raise RubricError(f"{file} needs a score, as in judge=at_least(0.9, public.accuracy)")
        if PurePosixPath(file).name != file or not PurePosixPath(file).suffix:
            raise RubricError(f'name the file of predictions like "predictions.csv", not {file!r}')
        if file in self.data:
            raise RubricError(f"students make {file}, so take it out of data=, which they are given")
        spec = TaskSpec(
            name=PurePosixPath(file).stem,
            kind=TaskKind.FILE,
            target=Target("", file),
            checks=[_only_check(points, judge)],
            banned=(),
            seconds=_DEFAULT_SECONDS,
            megabytes=DEFAULT_MEGABYTES,
            extra_credit=extra_credit,
            leaderboard=leaderboard,
            labels=labels_of(truth, id_column, column, leaderboard_share),
        )
        return self._add(spec)

    def manual(self, name: str, points: float) -> None:
        """Ask for a written or plotted answer, which staff mark. `{{ question NAME }}` places it."""
        if not isinstance(name, str) or not (name.isidentifier() and name.isascii()):
            raise RubricError(f"name a question with letters, digits and _, as in why_small_k, not {name!r}")
        # Students retype these names, and some systems ignore the case of a picture's name.
        if name in self.tasks or name.lower() in map(str.lower, self.questions):
            raise RubricError(f"{name} is graded twice. Give the question another name")
        self.questions[name] = points_of(points)[0]

    def _add(self, spec: TaskSpec) -> TaskSpec:
        if spec.name in self.tasks or spec.name in self.questions:
            raise RubricError(f"{spec.name} is graded twice. Give one task another name, and a target=")
        self.tasks[spec.name] = spec
        return spec

    def _require_plain_function(self, spec: TaskSpec) -> None:
        """Refuse a target that cannot be graded without a driver."""
        name = spec.target.name
        if spec.target != spec.target.top_level:
            raise RubricError(f"{name} is a method, so it needs a driver=, which gets the class")
        if inspect.isclass(self.code.look_up(spec.target)):
            raise RubricError(f"{name} is a class, so it needs a driver= to call its methods")
        if not callable(self.code.look_up(spec.target)):
            raise RubricError(
                f'{name} is a variable, so give it a driver=, or use assignment.value("{name}")'
            )
        if spec.uses:
            raise RubricError(f"{spec.name} has uses=, so it needs a driver= to hand them to")


def _modules_in(solution: Any) -> list[ModuleType]:
    if solution is None:
        return []
    modules = list(solution) if isinstance(solution, list | tuple) else [solution]
    if not modules or not all(isinstance(module, ModuleType) for module in modules):
        raise RubricError(
            "Assignment takes the imported solution module, a package or a list of them, not a name"
        )
    return modules


def _require_judge_fits(judge: Judge, parts: tuple[str, ...], leaderboard: str | None) -> None:
    if leaderboard and judge.threshold is None:
        raise RubricError("a leaderboard needs judge=at_least(...), whose score it shows")
    if len(parts) == 1 or (parts and judge.threshold is not None):
        raise RubricError("separate credit needs two or more parts, and a judge other than at_least")
    if parts and judge.function and not judge.parts:
        example = f'judge={{"{parts[0]}": public.{judge.function}}}'
        raise RubricError(f"with separate credit, say which part a judge is for, as in {example}")


def _only_check(points: float, judge: Judge) -> CheckSpec:
    """Return the check of a variable or a file, which has no inputs to draw."""
    return CheckSpec(CheckKind.VALUES.value, lambda rng, size: (), points_of(points), judge, (1, 1))


def _as_tuple(names: Sequence[str]) -> tuple[str, ...]:
    """Return the names as a tuple. A lone string is one name, and not its letters."""
    return (names,) if isinstance(names, str) else tuple(names)
