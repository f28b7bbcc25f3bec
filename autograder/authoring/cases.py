"""Draws one case, runs the reference on it, and draws again while the case is fragile."""

import contextlib
import functools
import inspect
import io
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.authoring.limit import cpu_limit
from autograder.authoring.sizes import Redraw, Size, generator_for
from autograder.authoring.vocabulary import CheckSpec, Function, HeldOut, TaskSpec
from autograder.errors import RubricError
from autograder.host.randomness import reset_state
from autograder.judge.compare import leaves, map_arrays, verdict
from autograder.judge.diagnose import along
from autograder.key.model import Case, Judge, Key, Slope
from autograder.values import wire
from autograder.values.answers import encode_answer, encode_expected
from autograder.values.codecs import Level

_ATTEMPTS = 60
# Large enough that the textbook inverse, which loses twice the digits, solves any system that passes.
_NUDGE = 2e-12
_SLOPE_STEP = 1e-4
# Beyond the task's own limit, so that only a hang stops a build, and not a first import or a slow machine.
_SPARE_SECONDS = 5


class CaseMaker:
    def __init__(self, key: Key, seed: int, task: TaskSpec, reference: Function) -> None:
        """`key` need hold no tasks yet; it lends its drivers and judges."""
        self.key = key
        self.seed = seed
        self.task = task
        self.reference = reference
        # Of what each case's arguments are given to.
        self.signature = inspect.signature(self._driven(reference))

    def draw(self, check: CheckSpec, size: Size, label: object = "") -> Case:
        for attempt in range(_ATTEMPTS):
            names = (self.task.name, check.name, size.audience, size.index, label, attempt)
            try:
                args, held_out = self._generate(check, size, names)
            except Redraw:
                continue
            arguments = self._encoded(wire.encode, args, "an argument")
            facts = b"" if held_out is None else self._encoded(wire.encode, held_out, "a held-out value")
            try:
                case = Case(arguments, self._answer(arguments), facts)
            except np.linalg.LinAlgError:
                continue
            self._require_pass(check, case)
            if not self._is_fragile(check, case, generator_for(self.seed, *names, "nudge")):
                return case
        raise RubricError(
            f"{self.task.name} has a fragile case: in {_ATTEMPTS} draws of {size.audience} case "
            f"{size.index} of its {check.name} check, size.require failed or a rounding-sized change of the "
            "inputs changed the answer. Look for ties, corners and bad conditioning"
        )

    def with_mistakes(self, check: CheckSpec, case: Case) -> Case:
        wrong = {}
        for name, mistake in self.task.mistakes.items():
            answer = b""
            with self._limit(f"the mistake {name} of {self.task.name}"), contextlib.suppress(Exception):
                answer = encode_answer(self._call(mistake.function, case.args))
            if not answer or verdict(self.key, check.judge, wire.decode(answer), case) is not True:
                wrong[name] = answer
        return replace(case, mistakes=wrong)

    def slope(self, cases: tuple[Case, ...]) -> Slope | None:
        """Finds, by finite differences, whether the second part is the gradient of the first."""
        # A case with `reg` at 0 would say nothing of the penalty's gradient.
        index = max(range(len(cases)), key=lambda i: sum(type(a) is float and a != 0 for a in cases[i].args))
        case, rng = cases[index], generator_for(self.seed, self.task.name, "slope")
        if len(self.task.parts) != 2 or [np.shape(leaf) for _, leaf in leaves(case.expected[0])] != [()]:
            return None
        for position, argument in enumerate(case.args):
            if shapes_of(argument) != shapes_of(case.expected[1]) or not all(shapes_of(argument).values()):
                continue
            ends = _either_side(argument, lambda array: _SLOPE_STEP * rng.normal(size=array.shape))
            calls = [(*case.args[:position], end, *case.args[position + 1 :]) for end in ends]
            with contextlib.suppress(Exception):
                below, above = (self._call_reference(args)[0] for args in calls)
                if np.isclose(*along(*ends, above - below, case.expected[1]), rtol=1e-4, atol=0):
                    return Slope(index, position, *(Case(wire.encode(args), case.answer) for args in calls))
        return None

    def _generate(self, check: CheckSpec, size: Size, names: tuple[object, ...]) -> HeldOut:
        subject = f"the generator of {self.task.name}'s {check.name} check"
        # A generator may ignore `rng` out of habit, and its cases must still be secret.
        reset_state(int(generator_for(self.seed, *names, "global").integers(2**63)))
        with self._limit(subject):
            drawn = check.draw(generator_for(self.seed, *names, readable=not size.hidden), size)
        if drawn is None:
            raise RubricError(f"{subject} returns nothing")
        args, held_out = drawn if isinstance(drawn, HeldOut) else (drawn, None)
        args = tuple(args) if isinstance(args, tuple) else (args,)
        if check.judge.threshold is not None and held_out is None:
            raise RubricError(f"{subject} must return HeldOut(args, held_out), which at_least scores by")
        try:
            self.signature.bind(*args)
        except TypeError as error:
            callee = f"{self.task.driver or self.task.name}({', '.join(self.signature.parameters)})"
            raise RubricError(f"{subject} must return a tuple of arguments for {callee}: {error}") from None
        return HeldOut(args, held_out)

    def _limit(self, subject: str) -> contextlib.AbstractContextManager[None]:
        return cpu_limit(self.task.seconds + _SPARE_SECONDS, subject)

    def _driven(self, function: Function) -> Function:
        driver = self.task.driver
        return functools.partial(self.key.public[driver], function) if driver else function

    def _call_reference(self, args: Any, copy: bool = True) -> Any:
        with self._limit(f"the reference {self.task.name}"):
            return self._call(self.reference, args, copy)

    def _call(self, function: Function, args: Any, copy: bool = True) -> Any:
        reset_state()
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            return self._driven(function)(
                *(wire.decode(wire.encode(args), Level.FROM_GRADER) if copy else args)
            )

    def _answer(self, arguments: bytes) -> bytes:
        args = wire.decode(arguments, Level.FROM_GRADER)
        value = self._call_reference(args, copy=False)
        if wire.encode(args) != arguments:
            raise RubricError(f"the reference {self.task.name} changes its arguments")
        if value is None:
            driver = f", or its driver {self.task.driver}," if self.task.driver else ""
            raise RubricError(f"the reference {self.task.name}{driver} returns nothing")
        if self.task.parts and not (isinstance(value, tuple) and len(value) == len(self.task.parts)):
            raise RubricError(f"the reference {self.task.name} must return ({', '.join(self.task.parts)})")
        return self._encoded(encode_expected, value, "the result")

    def _encoded(self, encode: Callable[[Any], bytes], value: Any, role: str) -> bytes:
        """A value that would not arrive as it was drawn is refused, and never changed."""
        try:
            return encode(value)
        except wire.NotData as error:
            raise RubricError(
                f"{role} of {self.task.name} holds {error}, which is not data: use a driver"
            ) from None

    def _require_pass(self, check: CheckSpec, case: Case) -> None:
        if any(isinstance(leaf, np.ndarray) and np.isnan(leaf).any() for _, leaf in leaves(case.expected)):
            raise RubricError(f"the reference {self.task.name} returns NaN in its {check.name} check")
        if (said := self._verdict(check, case.expected, case)) is not True:
            raise RubricError(
                f"the reference {self.task.name} fails its own {check.name} check. {said or ''}"
            )

    def _verdict(self, check: CheckSpec, value: Any, case: Case) -> bool | str:
        judge = check.judge.tightened()
        parts = range(len(check.points)) if len(check.points) > 1 else [None]
        return next(
            (v for part in parts if (v := verdict(self.key, judge, value, case, part)) is not True), True
        )

    def _is_fragile(self, check: CheckSpec, case: Case, rng: np.random.Generator) -> bool:
        if check.judge.threshold is not None:
            return False  # Any method may be used, so nothing hangs on the reference's own digits.
        check = check._replace(judge=_inexact(check.judge))

        def nudge(array: Any) -> Any:
            array = np.asarray(array)
            # Flags and signs stored as floats are exact by nature.
            exact = array.dtype != np.float64 or np.isin(array, (-1, 0, 1)).all()
            return None if exact else _NUDGE * array * rng.uniform(-1, 1, array.shape)

        # Opposite nudges break a tie both ways.
        nudged = (*_either_side(case.args, nudge), *_either_side(case.args, nudge))
        answers = (wire.decode(encode_answer(self._call_reference(args))) for args in nudged)
        return any(self._verdict(check, answer, case) is not True for answer in answers)


def _inexact(judge: Judge) -> Judge:
    """Return the judge with some tolerance. With none, a nudge would change even a copy of the inputs."""
    return judge._replace(rtol=judge.rtol or Judge().rtol, parts=tuple(map(_inexact, judge.parts)))


def shapes_of(value: Any) -> Mapping[Any, Any]:
    return {path: np.shape(leaf) for path, leaf in leaves(value)}


def _either_side(value: Any, step: Callable[[Any], Any]) -> tuple[Any, Any]:
    """The value with each array moved back, and moved forward, by its `step`, if that is not None."""
    steps: dict[int, Any] = {}

    def move(sign: int, array: Any) -> Any:
        if id(array) not in steps:
            steps[id(array)] = step(array)
        if steps[id(array)] is None:
            return array
        # A copy keeps a mask, or a matrix's class.
        moved = array.astype(np.result_type(array, steps[id(array)]))
        np.asarray(moved)[...] += sign * steps[id(array)]
        return moved

    return map_arrays(functools.partial(move, -1), value), map_arrays(functools.partial(move, 1), value)
