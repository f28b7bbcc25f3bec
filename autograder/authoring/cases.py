"""Draws one case, runs the reference on it, and draws again while the case is fragile."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.authoring.arguments import Args, HeldOut, as_args
from autograder.authoring.calling import Caller
from autograder.authoring.nudges import is_nudged_coarsely, nudged
from autograder.authoring.sizes import Redraw, Size, generator_for
from autograder.authoring.specs import CheckSpec
from autograder.errors import RubricError
from autograder.host.randomness import reset_state
from autograder.judge.compare import leaves, verdict
from autograder.key.model import Case, Judge, Key
from autograder.values import wire
from autograder.values.answers import encode_answer

_ATTEMPTS = 60
# The share of the tolerance by which a nudge may move the answer.
_SHARE = 0.01
# A nudge must span some ten roundings to break a tie, which is several times what right solutions differ by.
_SINGLE_PRECISION_SHARE = 4.0


class CaseMaker:
    def __init__(self, caller: Caller, seed: int) -> None:
        self.caller = caller
        self.seed = seed
        self.key = caller.key
        self.task = caller.task

    def draw(self, check: CheckSpec, size: Size, label: object = "") -> Case:
        """Return a case with its answer. Cases of one size that have other labels are drawn afresh."""
        for attempt in range(_ATTEMPTS):
            names = (self.task.name, check.name, size.audience, size.index, label, attempt)
            try:
                call = self._generate(check, size, names)
            except Redraw:
                continue
            try:
                case = call.with_answer(self.caller.answer(call))
            except np.linalg.LinAlgError:
                continue
            self.require_pass(check, case)
            if not self._is_fragile(check, case, generator_for(self.seed, *names, "nudge")):
                return case
        raise RubricError(
            f"{self.task.name} has a fragile case: in {_ATTEMPTS} draws of {size.audience} case "
            f"{size.index} of its {check.name} check, size.require failed or a rounding-sized change of the "
            "inputs changed the answer. Look for ties, corners and bad conditioning. "
            "If the inputs are float32, draw float64"
        )

    def with_mistakes(self, check: CheckSpec, case: Case) -> Case:
        """Return the case with the answer of each mistake that is wrong on it."""
        wrong = {}
        for name, mistake in self.task.mistakes.items():
            answer = b""  # This stands for an exception.
            with self.caller.limit(f"the mistake {name} of {self.task.name}"), contextlib.suppress(Exception):
                answer = encode_answer(self.caller.value(case, mistake.function))
            if not answer or verdict(self.key, check.judge, wire.decode(answer), case) is not True:
                wrong[name] = answer
        return replace(case, mistakes=wrong)

    def require_pass(self, check: CheckSpec, case: Case) -> None:
        """Refuse a case on which the reference would not pass its own check."""
        if has_nan(case.expected):
            raise RubricError(
                f"the reference {self.task.name} returns NaN in its {check.name} check. "
                "Choose inputs on which it is defined"
            )
        said = verdict_on_parts(self.key, check.judge.tightened(), check.points, case.expected, case)
        if said is not True:
            raise RubricError(
                f"the reference {self.task.name} fails its own {check.name} check. "
                f"{said or 'Mend the reference or the judge'}"
            )

    def _generate(self, check: CheckSpec, size: Size, names: tuple[object, ...]) -> Case:
        """Return a case that has no answer yet."""
        subject = f"the generator of {self.task.name}'s {check.name} check"
        # A generator may ignore `rng` out of habit, and its cases must still be secret.
        reset_state(int(generator_for(self.seed, *names, "global").integers(2**63)))
        with self.caller.limit(subject):
            drawn = check.draw(generator_for(self.seed, *names, readable=not size.hidden), size)
        if drawn is None:
            raise RubricError(f"{subject} returns nothing. Return the arguments of one case")
        args, held_out = drawn if isinstance(drawn, HeldOut) else (drawn, None)
        given = as_args(args)
        if check.judge.threshold is not None and held_out is None:
            raise RubricError(f"{subject} must return HeldOut(args, held_out), which at_least scores by")
        try:
            self.caller.signature.bind(*given.args, **given.kwargs)
        except TypeError as error:
            raise RubricError(
                f"{subject} must return a tuple of arguments for {self.caller.header}: {error}"
            ) from None
        facts = b"" if held_out is None else self.caller.encoded(wire.encode, held_out, "a held-out value")
        return self.caller.case_of(given, facts=facts)

    def _is_fragile(self, check: CheckSpec, case: Case, rng: np.random.Generator) -> bool:
        """Return whether a rounding-sized change of the inputs changes the answer."""
        if check.judge.threshold is not None:
            return False  # Any method may be used, so nothing hangs on the reference's own digits.
        given = case.args, case.kwargs
        share = _SINGLE_PRECISION_SHARE if is_nudged_coarsely(given) else _SHARE
        judge = _with_tolerance(check.judge, share)
        # Opposite nudges break a tie both ways.
        for args, kwargs in (*nudged(given, rng), *nudged(given, rng)):
            value = self.caller.value(self.caller.case_of(Args(*args, **kwargs)))
            answer = wire.decode(encode_answer(value))
            if verdict_on_parts(self.key, judge, check.points, answer, case) is not True:
                return True
        return False


def verdict_on_parts(key: Key, judge: Judge, points: tuple[float, ...], value: Any, case: Case) -> bool | str:
    """Return True if the value would earn all of a check's `points`, or else the first other verdict."""
    parts = range(len(points)) if len(points) > 1 else [None]
    verdicts = (verdict(key, judge, value, case, part) for part in parts)
    return next((said for said in verdicts if said is not True), True)


def has_nan(answer: Any) -> bool:
    return any(isinstance(leaf, np.ndarray) and np.isnan(leaf).any() for _, leaf in leaves(answer))


def shapes_of(value: Any) -> Mapping[Any, Any]:
    """Return the shape of each array or number in the value, by its path there."""
    return {path: np.shape(leaf) for path, leaf in leaves(value)}


def _with_tolerance(judge: Judge, share: float) -> Judge:
    """Return the judge with a share of its tolerance.

    An exact judge gets a share of the default one, or even a copy of the nudged inputs would fail.
    """
    if not judge.rtol:
        judge = judge._replace(rtol=Judge().rtol, follows_precision=True)
    parts = tuple(_with_tolerance(part, share) for part in judge.parts)
    return judge._replace(rtol=judge.rtol * share, parts=parts)
