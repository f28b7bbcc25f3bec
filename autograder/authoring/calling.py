"""Calls a task's reference, or a mistake in its place, as a host will call a student's code."""

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

from autograder.authoring.arguments import Args
from autograder.authoring.judges import Function, name_in_key
from autograder.authoring.limit import cpu_limit, quietly
from autograder.authoring.signatures import has_star_args, keyword_only_names, positional_names
from autograder.authoring.solution import Solution
from autograder.authoring.specs import TaskSpec
from autograder.authoring.stand_ins import stand_in_for
from autograder.errors import RubricError
from autograder.host.calls import with_mutated
from autograder.host.randomness import reset_state
from autograder.key.model import Case, Key, TaskKind
from autograder.protocol import Mutation
from autograder.values import wire
from autograder.values.answers import encode_expected
from autograder.values.codecs import Level
from autograder.values.references import Target

# Beyond the task's own limit, so that only a hang stops a build, and not a first import or a slow machine.
_SPARE_SECONDS = 5


class Caller:
    def __init__(self, key: Key, code: Solution, task: TaskSpec) -> None:
        """The `key` is for its drivers and judges, and need hold no tasks yet."""
        self.key = key
        self.code = code
        self.task = task
        self.driver = name_in_key(task.driver)
        # That of the target, or of what the driver takes after the target.
        self.signature = self._signature()
        self._mutated = tuple((self._position_of(name, "mutates"), name) for name in task.mutates)
        self.may_change = tuple((self._position_of(name, "may_change"), name) for name in task.may_change)
        # Known after the reference's first answer, which shows whether it returns anything.
        self.mutation: Mutation | None = None

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the members of an answer, if it is a tuple whose members have names."""
        if self.task.parts or not self.mutation:
            return self.task.parts
        return self._parts_with_mutated(self.mutation.has_result)

    @property
    def header(self) -> str:
        """What a case's arguments are given to, such as "svm_loss(W, X, y)"."""
        return f"{self.driver or self.task.target.name}({', '.join(self.signature.parameters)})"

    def limit(self, subject: str) -> contextlib.AbstractContextManager[None]:
        return cpu_limit(self.task.seconds + _SPARE_SECONDS, subject)

    def answer(self, case: Case, subject: str = "") -> bytes:
        """Return the solution's encoded answer, or refuse one that could not be graded."""
        subject = subject or f"the reference {self.task.name}"
        given = fresh_args(case)
        with self.limit(subject):
            value = self.call(given)
        self._require_unchanged(given, case, subject)
        if self._mutated:
            self.mutation = self.mutation or Mutation(self._mutated, has_result=value is not None)
            self._require_fits_mutation(value, subject)
            value = self._with_mutated(value, given)
        else:
            self._require_result(value, subject)
        return self.encoded(encode_expected, value, "the result")

    def value(self, case: Case, mistake: Function | None = None, random_state: int = 0) -> Any:
        """Return the solution's answer as it is, or the mistake's. The caller limits a mistake's time."""
        given = fresh_args(case)
        with contextlib.nullcontext() if mistake else self.limit(f"the reference {self.task.name}"):
            return self._with_mutated(self.call(given, mistake, random_state), given)

    def encoded(self, encode: Callable[[Any], bytes], value: Any, role: str) -> bytes:
        """Return `encode(value)`. A value that would not arrive as it was drawn is refused, never changed."""
        try:
            return encode(value)
        except wire.NotData as error:
            raise RubricError(
                f"{role} of {self.task.name} holds {error}, which is not data: use a driver"
            ) from None

    def case_of(self, given: Args, answer: bytes = b"", facts: bytes = b"") -> Case:
        arguments = self.encoded(wire.encode, given.args, "an argument")
        keywords = self.encoded(wire.encode, given.kwargs, "an argument") if given.kwargs else b""
        return Case(arguments, answer, facts, keywords=keywords)

    def call(self, given: Args, mistake: Function | None = None, random_state: int = 0) -> Any:
        """Return what the call returns. It may change what it is `given`."""
        reset_state(random_state)
        with quietly():
            return self._function(mistake)(*given.args, **given.kwargs)

    def _function(self, mistake: Function | None = None) -> Function:
        """Return what a case's arguments are given to."""
        task = self.task
        target = stand_in_for(self.code, task, mistake) if mistake else self.code.look_up(task.target)
        if not self.driver:
            return (lambda: target) if task.kind is TaskKind.VARIABLE else target
        # Another method of the target's class must come from the same class, mistake and all.
        others = [
            target if used.top_level == task.target.top_level else self.code.look_up(used)
            for used in task.uses
        ]
        return functools.partial(self.key.public[self.driver], target, *others)

    def _signature(self) -> inspect.Signature:
        try:
            return inspect.signature(self._function())
        except ValueError:
            if not self.driver:
                raise
            first = ", ".join(target.top_level.name for target in (self.task.target, *self.task.uses))
            raise RubricError(
                f"the driver {self.driver} must take {first}, then a case's arguments"
            ) from None

    def _argument_positions(self) -> dict[str, int]:
        """Return where each named parameter stands among a case's arguments.

        A driver with `*args` hands them on, so the target's parameters, or those of `uses`, follow its own.
        """
        own = list(self.signature.parameters.values())
        positions = _positions(own)
        if self.driver and has_star_args(own):
            for target in (self.task.target, *self.task.uses):
                positions = _positions([*own, *self._parameters_of(target)]) | positions
        return positions

    def _parameters_of(self, target: Target) -> list[inspect.Parameter]:
        owner = self.code.look_up(target)
        method = target.name.partition(".")[2]
        function = getattr(owner, method) if method else owner
        if not inspect.isroutine(function):
            return []
        parameters = list(inspect.signature(function).parameters.values())
        takes_self = bool(method) and inspect.isfunction(inspect.getattr_static(owner, method))
        return parameters[1:] if takes_self else parameters

    def _position_of(self, name: str, option: str) -> int:
        positions = self._argument_positions()
        if name not in positions:
            raise RubricError(
                f"{option}= of {self.task.name} has {name!r}, and must choose from: {', '.join(positions)}"
            )
        return positions[name]

    def _with_mutated(self, value: Any, given: Args) -> Any:
        return with_mutated(value, given.args, given.kwargs, self.mutation) if self.mutation else value

    def _require_unchanged(self, given: Args, case: Case, subject: str) -> None:
        """Refuse a call that changed an argument, unless the rubric allows that."""
        if _encoded(given.args) == case.arguments and not given.kwargs:
            return
        # Each argument is known by its position or by its keyword.
        allowed = {place for pair in (*self._mutated, *self.may_change) for place in pair}
        before, after = _by_place(fresh_args(case)), _by_place(given)
        for place in before:
            if place not in allowed and _encoded(after[place]) != _encoded(before[place]):
                names = [name for name, at in self._argument_positions().items() if place in (name, at)]
                remedy = "or use mutates="
                if len(names) == 1:
                    remedy = f'or grade the change with mutates=["{names[0]}"]'
                raise RubricError(f"{subject} changes its arguments. Copy them first, {remedy}")

    def _require_result(self, value: Any, subject: str) -> None:
        if value is None:
            driver = f", or its driver {self.driver}," if self.driver else ""
            fault = "is None" if self.task.kind is TaskKind.VARIABLE else "returns nothing"
            remedy = "Return the answer, or name the arguments that hold it in mutates="
            raise RubricError(f"{subject}{driver} {fault}. {remedy if self.signature.parameters else ''}")
        has_every_part = isinstance(value, tuple) and len(value) == len(self.parts)
        if self.parts and not has_every_part:
            raise RubricError(f"{subject} must return ({', '.join(self.parts)})")

    def _require_fits_mutation(self, value: Any, subject: str) -> None:
        has_result = value is not None
        if self.mutation and self.mutation.has_result != has_result:
            raise RubricError(f"{subject} returns None on only some cases. Return a value on all, or on none")
        # The result's part may have any name.
        parts_for_arguments = self.task.parts[1:] if has_result else self.task.parts
        if self.task.parts and parts_for_arguments != self.task.mutates:
            parts = ", ".join(self._parts_with_mutated(has_result))
            raise RubricError(f"the points of {self.task.name} must be a number, or name {parts}")

    def _parts_with_mutated(self, has_result: bool) -> tuple[str, ...]:
        return ("result", *self.task.mutates) if has_result else self.task.mutates


def _positions(parameters: list[inspect.Parameter]) -> dict[str, int]:
    """Return each parameter's position. One that goes only by keyword stands beyond any case's arguments."""
    positions = dict.fromkeys(keyword_only_names(parameters), sys.maxsize)
    names = positional_names(parameters)
    return positions | {name: names.index(name) for name in names}


def _by_place(given: Args) -> dict[int | str, Any]:
    return dict([*enumerate(given.args), *given.kwargs.items()])


def _encoded(value: Any) -> bytes | None:
    """Return the value's encoding, or None if a call has put something in it that is not data."""
    try:
        return wire.encode(value)
    except wire.NotData:
        return None


def fresh_args(case: Case) -> Args:
    """Return copies of the case's arguments, which a call is free to change."""
    keywords = wire.decode(case.keywords, Level.FROM_GRADER) if case.keywords else {}
    return Args(*wire.decode(case.arguments, Level.FROM_GRADER), **keywords)
