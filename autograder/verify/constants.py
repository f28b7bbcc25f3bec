"""Tries answers that ignore their inputs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.judge.compare import verdict
from autograder.judge.scoring import blank_results
from autograder.key.model import Check, CheckKind, Key, Task
from autograder.verify.model import Section


def check_constants(key: Key) -> Section:
    problems = [problem for task in key.tasks for problem in _rewarded_constants(key, task)]
    return Section("constants", "zeros, ones and a repeated answer earn 0", problems)


def _rewarded_constants(key: Key, task: Task) -> Iterator[str]:
    rewarded: dict[tuple[str, str], None] = {}
    for check in task.checks:
        for index, result in enumerate(
            blank_results(task, check) if check.kind is not CheckKind.LEADERBOARD else ()
        ):
            part = index if len(check.points) > 1 else None
            for label, answers in _constants(task, check).items():
                pairs = zip(answers, check.cases, strict=True)
                if result.max_score and all(verdict(key, check.judge, *pair, part) is True for pair in pairs):
                    rewarded[result.check, label] = None
    for name, label in rewarded:
        yield f"Returning {label} passes the {name} check of {task.name}. Draw cases whose answers differ."


def _constants(task: Task, check: Check) -> dict[str, list[Any]]:
    """For each constant, what it answers to each case."""
    constants = {
        label: [filled(case.expected, number) for case in check.cases]
        for label, number in (("zeros", 0.0), ("ones", 1.0))
    }
    # A good model of one sample is a good model of the next, and students are never shown the reference's.
    if check.judge.threshold is None:
        shown = next(other for other in task.checks if other.name == check.name).cases[0]
        constants["the first case's answer every time"] = [shown.expected] * len(check.cases)
    return constants


def filled(value: Any, number: float) -> Any:
    if type(value) is dict:
        return {name: filled(item, number) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(filled(item, number) for item in value)
    return "" if isinstance(value, str) else None if value is None else np.full(np.shape(value), number)
