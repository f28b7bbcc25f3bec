"""The parts of a result that are judged, and earn points, by themselves."""

from typing import Any, NamedTuple

from autograder.judge.compare import part_of, verdict
from autograder.judge.tolerance import Rules, rules_for
from autograder.key.model import Case, Check, Judge, Key, Task
from autograder.values.records import Path


class Credit(NamedTuple):
    """What one Result is for: a task's whole result, or one member of a tuple, such as its gradient."""

    name: str
    points: float
    # Empty for the whole result, and otherwise the member's index.
    path: Path
    judge: Judge

    def values(self, actual: Any, case: Case) -> tuple[Any, Any]:
        """Return its part of an answer, and of the expected one. Raises `Mismatch` if it has none."""
        return part_of(actual, case, *self.path)

    def verdict(self, key: Key, actual: Any, case: Case) -> bool | str:
        return verdict(key, self.judge, actual, case, *self.path)

    def rules(self, case: Case) -> Rules:
        return rules_for(self.judge, case)


def credits_of(task: Task, check: Check) -> list[Credit]:
    """Return one for each Result of the check."""
    if len(check.points) < 2:
        return [whole_of(check)]
    return [member_of(task, check, index, points) for index, points in enumerate(check.points)]


def whole_of(check: Check) -> Credit:
    return Credit(check.name, sum(check.points), (), check.judge)


def member_of(task: Task, check: Check, index: int, points: float = 0.0) -> Credit:
    name = task.parts[index] if task.parts else check.name
    return Credit(name, points, (index,), check.judge.of(index))
