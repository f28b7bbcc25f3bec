"""What an edit must get right: each piece of the result, on each of a task's public cases."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.judge.check_run import CheckRun, value_at
from autograder.judge.compare import is_close, leaves
from autograder.judge.conventions import conventions_of, under
from autograder.judge.credits import Credit, member_of
from autograder.judge.mismatch import as_array
from autograder.key.model import Case
from autograder.sandbox.answers import Oversized
from autograder.values import wire
from autograder.values.records import Path

# Pieces of a result that can be right or wrong alone, such as a loss, or one entry of a dict of gradients.
Pieces = frozenset[Path]
_WHOLE: Pieces = frozenset({()})
_MAX_PIECES = 12
_ROUNDING = 1e-6
# Times this, a short decimal or a share of a few examples is a whole number.
_ROUND = 25_200
_SEVERAL = 3
_MAX_SAMPLED = 100


class Goal:
    """One public case, judged by the convention that the student follows."""

    def __init__(self, run: CheckRun, index: int, pieces: Pieces, has_convention: bool) -> None:
        """Code that `has_convention` is held to it. Other code may turn out to follow any."""
        self.task = run.task
        self.case: Case = run.check.cases[index]
        by_reference = run.by_reference.check.cases[index]
        answers = () if has_convention else (by_reference.answer, *by_reference.accepted.values())
        others = (replace(self.case, answer=answer) for answer in answers if answer != self.case.answer)
        self._conventions = [self.case, *others]
        # The grading stops a check at the first case that raises.
        self._graded = run.answers[index] if index < len(run.answers) else None
        # A repair of the values need not also stop the student's code from changing an argument.
        changed = {key for answer in run.answers for key in answer.changed}
        self.free_arguments = [*changed, *(key for pair in run.task.may_change for key in pair)]
        self._key = run.key
        self.pieces = pieces
        self._credits = {piece: _credit_for(run, self.case, piece) for piece in pieces}
        self._rules = {piece: credit.rules(self.case) for piece, credit in self._credits.items()}
        self._known: dict[bytes | None, Pieces] = {None: frozenset(), self.case.answer: pieces}

    def right_in(self, message: bytes | None) -> Pieces:
        """Return the pieces that are right in a value from the host."""
        if message not in self._known:
            self._known[message] = self._right_in_value(wire.decode(message or b""))
        return self._known[message]

    def is_as_graded(self, message: bytes | None) -> bool:
        """Return whether a value from the host, or the lack of one, is as right as it was in the grading."""
        if self._graded is None:
            return True
        if self._graded.failure or isinstance(self._graded.value, Oversized):
            return message is None
        return message is not None and self.right_in(message) == self._right_in_value(self._graded.value)

    def differing(self, message: bytes | None, other: bytes | None) -> Pieces:
        """Return the pieces in which two values from the host differ by more than rounding."""
        if message == other:
            return frozenset()
        if message is None or other is None:
            return self.pieces
        first, second = wire.decode(message), wire.decode(other)
        return frozenset(
            at for at in self.pieces if not _are_alike(value_at(first, at), value_at(second, at))
        )

    def well_shaped(self, message: bytes | None) -> Pieces:
        """Return the pieces that are arrays of the expected shape."""
        value = wire.decode(message) if message else None
        shapes = {at: _shape_of(value_at(self.case.expected, at)) for at in self.pieces}
        return frozenset(
            at for at in self.pieces if shapes[at] and _shape_of(value_at(value, at)) == shapes[at]
        )

    def hard_to_hit(self, pieces: Pieces) -> Pieces:
        """Return the pieces that no edit gets right by luck, as it may a label, a count or a round number."""
        return frozenset(at for at in pieces if _is_hard_to_hit(value_at(self.case.expected, at)))

    def _right_in_value(self, value: Any) -> Pieces:
        def right_by(case: Case) -> Pieces:
            return frozenset(piece for piece in self.pieces if self._is_right(value, piece, case))

        return max(map(right_by, self._conventions), key=len)

    def _is_right(self, value: Any, piece: Path, case: Case) -> bool:
        credit, expected = self._credits[piece], case.expected
        for depth in range(len(piece)):
            if not _has_same_members(value_at(value, piece[:depth]), value_at(expected, piece[:depth])):
                return False
        if not piece or credit.judge.function:
            return credit.verdict(self._key, value, case) is True
        return is_close(value_at(value, piece), value_at(expected, piece), self._rules[piece])


def _shape_of(value: Any) -> tuple[int, ...] | None:
    array = as_array(value)
    return None if array is None else array.shape


def _are_alike(first: Any, second: Any) -> bool:
    if wire.encode(first) == wire.encode(second):
        return True
    return _shape_of(first) is not None and is_close(as_array(second), as_array(first), _ROUNDING)


def _is_hard_to_hit(value: Any) -> bool:
    """Return whether the value holds one long fraction, or several different short ones."""
    arrays = (leaf for _, leaf in leaves(value) if isinstance(leaf, np.ndarray) and leaf.dtype.kind == "f")
    numbers = (number for array in arrays for number in array.ravel()[:_MAX_SAMPLED].tolist())
    fractions = {number for number in numbers if math.isfinite(number) and not number.is_integer()}
    is_long = any(abs(math.remainder(number * _ROUND, 1)) > 0.01 for number in fractions)
    return is_long or len(fractions) >= _SEVERAL


def _has_shown_a_convention(runs: Sequence[CheckRun]) -> bool:
    """Return whether some part of the result is right under some accepted conventions, and not under all."""
    run = runs[0].by_reference
    if run.failure:
        return False
    judged = [under(run, name) for name in (None, *conventions_of([run.check]))]
    verdicts = ({bool(each.wrong_cases(credit)) for each in judged} for credit in run.credits)
    return any(len(verdict) > 1 for verdict in verdicts)


def _credit_for(run: CheckRun, case: Case, piece: Path) -> Credit:
    """Return the part of the result whose judge is the piece's."""
    is_in_a_member = piece and type(case.expected) is tuple
    return member_of(run.task, run.check, piece[0]) if is_in_a_member else run.whole


def goals_of(runs: list[CheckRun]) -> list[Goal]:
    """Return a goal for each case of one task's checks, in the pieces that all of their results have."""
    found = {frozenset(_pieces_of(run, case)) for run in runs for case in run.check.cases}
    pieces = found.pop()
    if found or not 0 < len(pieces) <= _MAX_PIECES or any(map(_has_other_length, runs)):
        pieces = _WHOLE
    has_convention = _has_shown_a_convention(runs)
    cases = ((run, index) for run in runs for index in range(len(run.check.cases)))
    return [Goal(run, index, pieces, has_convention) for run, index in cases]


def _has_other_length(run: CheckRun) -> bool:
    """Return whether a tuple has too many members or too few, so that positions tell nothing."""
    pairs = ((answer.value, case.expected) for case, answer in run.pairs)
    return any(type(mine) is type(right) is tuple and len(mine) != len(right) for mine, right in pairs)


def _pieces_of(run: CheckRun, case: Case) -> Iterator[Path]:
    judge = run.check.judge
    if type(case.expected) is tuple and (judge.parts or not judge.function):
        for part, value in enumerate(case.expected):
            is_split = type(value) is dict and value and not judge.of(part).function
            yield from ((part, name) for name in value) if is_split else [(part,)]
    elif type(case.expected) is dict and not judge.function:
        yield from ((name,) for name in case.expected)
    else:
        yield ()


def _has_same_members(value: Any, expected: Any) -> bool:
    if type(expected) is dict:
        return type(value) is dict and value.keys() == expected.keys()
    return type(value) in (tuple, list) and len(value) == len(expected)
