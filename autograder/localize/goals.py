"""What an edit must get right: each piece of the result, on each of a task's public cases."""

from collections.abc import Iterator
from typing import Any

from autograder.judge.check_run import CheckRun, value_at
from autograder.judge.compare import is_close
from autograder.judge.credits import Credit, member_of
from autograder.key.model import Case
from autograder.sandbox.answers import Oversized
from autograder.values import wire
from autograder.values.records import Path

# Pieces of a result that can be right or wrong alone, such as a loss, or one entry of a dict of gradients.
Pieces = frozenset[Path]
_WHOLE: Pieces = frozenset({()})
_MAX_PIECES = 12


class Goal:
    """One public case, judged by the convention that the student follows."""

    def __init__(self, run: CheckRun, index: int, pieces: Pieces) -> None:
        self.task = run.task
        self.case: Case = run.check.cases[index]
        # The grading stops a check at the first case that raises.
        self._graded = run.answers[index] if index < len(run.answers) else None
        # A repair of the values need not also stop the student's code from changing an argument.
        changed = {key for answer in run.answers for key in answer.changed}
        self.free_arguments = [*changed, *(key for pair in run.task.may_change for key in pair)]
        self._key = run.key
        self._pieces = pieces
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

    def are_alike(self, message: bytes, other: bytes | None, pieces: Pieces) -> bool:
        """Return whether two values from the host agree in these pieces. With no `other`, they do."""
        if other is None or not pieces:
            return True
        first, second = wire.decode(message), wire.decode(other)
        return all(wire.encode(value_at(first, at)) == wire.encode(value_at(second, at)) for at in pieces)

    def _right_in_value(self, value: Any) -> Pieces:
        return frozenset(piece for piece in self._pieces if self._is_right(value, piece))

    def _is_right(self, value: Any, piece: Path) -> bool:
        credit, expected = self._credits[piece], self.case.expected
        for depth in range(len(piece)):
            if not _has_same_members(value_at(value, piece[:depth]), value_at(expected, piece[:depth])):
                return False
        if not piece or credit.judge.function:
            return credit.verdict(self._key, value, self.case) is True
        return is_close(value_at(value, piece), value_at(expected, piece), self._rules[piece])


def _credit_for(run: CheckRun, case: Case, piece: Path) -> Credit:
    """Return the part of the result whose judge is the piece's."""
    is_in_a_member = piece and type(case.expected) is tuple
    return member_of(run.task, run.check, piece[0]) if is_in_a_member else run.whole


def goals_of(runs: list[CheckRun]) -> tuple[list[Goal], Pieces]:
    """Return a goal for each case of one task's checks, and the pieces that all of their results have."""
    found = {frozenset(_pieces_of(run, case)) for run in runs for case in run.check.cases}
    pieces = found.pop()
    if found or not 0 < len(pieces) <= _MAX_PIECES:
        pieces = _WHOLE
    return [Goal(run, index, pieces) for run in runs for index in range(len(run.check.cases))], pieces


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
