"""Calls an instructor's own judge or score. It gets arrays for tensors, so the grader needs no PyTorch."""

from functools import cached_property
from typing import Any

import numpy as np

from autograder.errors import RubricError
from autograder.key.model import Case, Judge, Key
from autograder.key.public import call_public
from autograder.values import wire
from autograder.values.codecs import Level
from autograder.values.records import Record


class _JudgedCase(Case):
    """It decodes its values anew, so nothing that a judge does to them reaches the next student."""

    @cached_property
    def args(self) -> Any:
        return wire.decode(self.arguments, Level.FROM_GRADER, _as_drawn)

    @cached_property
    def kwargs(self) -> Any:
        return wire.decode(self.keywords, Level.FROM_GRADER, _as_drawn) if self.keywords else {}

    @cached_property
    def expected(self) -> Any:
        return _as_judged(wire.decode(self.answer), as_floats=False)

    @cached_property
    def held_out(self) -> Any:
        return wire.decode(self.facts, Level.FROM_GRADER, _as_drawn) if self.facts else None


def own_verdict(key: Key, judge: Judge, conformed: Any, case: Case, answer: bytes) -> bool | str:
    """Return True, False or a sentence. `answer` is the case's, or the part of it that is judged."""
    if judge.threshold is not None:
        reached = score(key, judge, conformed, case)
        is_enough = reached <= judge.threshold if judge.is_ceiling else reached >= judge.threshold
        bound = "at most" if judge.is_ceiling else "at least"
        return is_enough or f"It scores {reached:.4g}; it needs {bound} {judge.threshold:g}."
    said = _ask(
        key, judge, conformed, _JudgedCase(case.arguments, answer, case.facts, keywords=case.keywords)
    )
    if not isinstance(said, bool | np.bool_ | str):
        raise RubricError(f"the judge {judge.function} must return True, False or a sentence")
    return said if isinstance(said, str) else bool(said)


def score(key: Key, judge: Judge, conformed: Any, case: Case) -> float:
    said = _ask(key, judge, conformed, _JudgedCase(b"", b"", case.facts).held_out)
    try:
        return float(said)
    except (TypeError, ValueError):
        raise RubricError(f"the score {judge.function} must return a number") from None


def _ask(key: Key, judge: Judge, conformed: Any, second: Any) -> Any:
    try:
        with np.errstate(all="ignore"):
            return call_public(
                key.public, judge.function or "", _as_judged(conformed, as_floats=True), second
            )
    except Exception as error:
        raise RubricError(f"the judge {judge.function} raised {type(error).__name__}: {error}") from error


def _as_drawn(value: Any) -> Any:
    if not isinstance(value, Record):
        return value
    return value.plain() if value.tag == "tensor" else value.restored()


def _as_judged(value: Any, as_floats: bool) -> Any:
    """Return a copy. With `as_floats`, a judge need not care whether a student used bools or integers."""
    if type(value) is dict:
        return {name: _as_judged(item, as_floats) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_as_judged(item, as_floats) for item in value)
    if isinstance(value, Record):
        return value.for_judges()
    if isinstance(value, np.ndarray) and as_floats:
        return np.real_if_close(value.astype(complex)) if value.dtype.kind == "c" else value.astype(float)
    return value.copy() if type(value) is set else value
