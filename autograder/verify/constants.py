"""Tries answers that ignore their inputs."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.authoring.labels import Labels
from autograder.authoring.vocabulary import Assignment
from autograder.grading.answer_files import grade_answer_files
from autograder.judge.compare import verdict
from autograder.judge.scoring import blank_results
from autograder.key.model import Check, CheckKind, Key, Task, TaskKind
from autograder.report.model import earned
from autograder.submission import Submission
from autograder.values.forms import filled
from autograder.verify.model import Section

_COMMONEST_LABELS = 10


def check_constants(key: Key, assignment: Assignment) -> Section:
    problems: list[str] = []
    advice: list[str] = []
    for task in key.tasks:
        if labels := assignment.tasks[task.name].labels:
            problems += _rewarded_labels(key, task, labels)
        elif task.kind is TaskKind.VARIABLE:
            advice += _lucky_guesses(key, task)
        else:
            problems += _rewarded_constants(key, task)
    return Section("constants", "zeros, ones and a repeated answer earn 0", problems, advice)


def _rewarded_labels(key: Key, task: Task, labels: Labels) -> Iterator[str]:
    values = labels.values
    guesses = [label for label, _ in Counter(values.tolist()).most_common(_COMMONEST_LABELS)]
    if values.dtype.kind in "iuf":
        guesses += [values.mean().item(), np.median(values).item(), 0, 1]
    for guess in dict.fromkeys(guesses):
        text = labels._replace(values=np.full(len(values), guess)).as_csv()
        submission = Submission.of_files({}, {task.target.name: text.encode()})
        if earned(grade_answer_files(key, submission, [task]).results):
            yield (
                f"Predicting {guess!r} for every row earns the points of {task.target.name}. "
                "Raise the threshold, or choose another score."
            )
            return


def _lucky_guesses(key: Key, task: Task) -> Iterator[str]:
    """A variable has one answer, which may rightly be 0 or 1."""
    check = next(check for check in task.checks if check.hidden)
    [case] = check.cases
    for number in (0, 1):
        if verdict(key, check.judge, filled(case.expected, number), case) is True:
            yield f"A guess of {number} earns the points of {task.name}."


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
