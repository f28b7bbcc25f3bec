"""Student code's calls of what a test has lent it. A host can have nothing else done in the grader."""

from collections import Counter
from functools import partial
from typing import Any

from autograder.suites import loans
from autograder.values.records import exactly
from autograder.values.shared.obstacles import CannotCross, Obstacle

# After so many calls of one mock within one call of student code, its next answers are sent ahead.
_CALLS_BEFORE_A_SCRIPT = 100


class Callbacks:
    def __init__(self, lent: dict[int, Any]) -> None:
        self._lent = lent
        # By the loan's number: the calls since `forget_calls`.
        self._calls: Counter[int] = Counter()
        # Likewise, each mock whose script the host has. Its loan may end before its calls are reported.
        self._scripted: dict[int, Any] = {}
        self._answers_left: dict[int, int] = {}

    def action_for(self, request: Any) -> partial[Any]:
        """Return what a host asks to have done. A forged request raises one of `wire.MALFORMED`."""
        number, (method, args, *keywords) = request
        lent = self._lent[number]
        self._calls[number] += 1
        is_call = exactly(str, method) == "__call__" and callable(lent)
        if is_call or method in loans.methods_of(lent):
            function = lent if is_call else getattr(lent, method)
            return partial(function, *exactly(tuple, args), **dict(keywords))
        (name,) = exactly(tuple, args)
        if method == "getattr" and loans.may_read(lent, name):
            return partial(getattr, lent, name)
        if method in ("getattr", "setattr") and loans.is_mock(lent):
            raise CannotCross(Obstacle.NOT_ALLOWED)
        raise ValueError("not something that was lent")

    def forget_calls(self) -> None:
        self._calls.clear()

    def new_scripts(self) -> tuple[tuple[int, tuple[Any, ...]], ...]:
        """Return the next answers of each mock that is being called over and over."""
        self._scripted, self._answers_left = {}, {}
        scripts = []
        for number, count in self._calls.items():
            is_busy = count > _CALLS_BEFORE_A_SCRIPT and number in self._lent
            if is_busy and (answers := loans.script_of(self._lent[number])):
                self._scripted[number], self._answers_left[number] = self._lent[number], len(answers)
                scripts.append((number, answers))
        return tuple(scripts)

    def withdraw_scripts(self) -> None:
        self._answers_left.clear()

    def replay(self, number: int, args: Any, count: int) -> None:
        """Make the calls that a host has answered from a script, so that the mock records them."""
        if not 0 < exactly(int, count) <= self._answers_left[number]:
            raise ValueError("not in the script")
        self._answers_left[number] -= count
        for _ in range(count):
            self._scripted[number](*exactly(tuple, args))
