"""Tries answers that ignore their inputs."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.authoring.labels import Labels
from autograder.authoring.vocabulary import Assignment
from autograder.grading.answer_files import grade_answer_files
from autograder.judge.compare import verdict
from autograder.judge.credits import credits_of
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
    """Yield advice if 0 or 1 passes. It is no problem, since either may be a variable's right answer."""
    check = next(check for check in task.checks if check.hidden)
    [case] = check.cases
    for number in (0, 1):
        if verdict(key, check.judge, filled(case.expected, number), case) is True:
            yield f"A guess of {number} earns the points of {task.name}."


def _rewarded_constants(key: Key, task: Task) -> Iterator[str]:
    checks = (check for check in task.checks if check.kind is not CheckKind.LEADERBOARD)
    # A public check and its hidden twin have the same name, and get one sentence.
    rewarded = dict.fromkeys(pair for check in checks for pair in _passing_constants(key, task, check))
    for name, label in rewarded:
        yield f"Returning {label} passes the {name} check of {task.name}. Draw cases whose answers differ."


def _passing_constants(key: Key, task: Task, check: Check) -> Iterator[tuple[str, str]]:
    """Yield the name of each result whose points a constant earns, and words for that constant."""
    constants = _constants(task, check)
    for credit in (credit for credit in credits_of(task, check) if credit.points):
        for label, answers in constants.items():
            pairs = zip(answers, check.cases, strict=True)
            if all(credit.verdict(key, answer, case) is True for answer, case in pairs):
                yield credit.name, label


def _constants(task: Task, check: Check) -> dict[str, list[Any]]:
    """Return each constant's answers to the check's cases, by words for the constant."""
    constants = {
        label: [filled(case.expected, number) for case in check.cases]
        for label, number in (("zeros", 0.0), ("ones", 1.0))
    }
    # With a threshold, a model that fits one case may rightly fit the next. Students never see that model.
    if check.judge.threshold is None:
        shown = next(other for other in task.checks if other.name == check.name).cases[0]
        constants["the first case's answer every time"] = [shown.expected] * len(check.cases)
    return constants
