"""Tells a student which questions have an answer that staff will find."""

from collections.abc import Collection
from pathlib import Path

from autograder.key.model import Key
from autograder.report.model import Report
from autograder.report.text import points, printable
from autograder.selfcheck.verdicts import State, Verdict
from autograder.submission import Ungradable


def names_checked(key: Key) -> list[str]:
    """Return the name of each of a handout's tests: its tasks or, if it has none, its questions."""
    return [task.name for task in key.tasks] or [question.name for question in key.questions]


def question_notes(folder: Path, key: Key, only: Collection[str] = ()) -> list[str]:
    """Return a paragraph on the questions among `only`, or on all, and any advice. It reads saved files."""
    asked = [question for question in key.questions if not only or question.name in only]
    if not asked:
        return []
    report = _saved_answers(folder, key, only)
    if not report.results:
        return list(report.notes)
    lines = [f"{result.task} ({result.max_score:g} pending): {result.message}" for result in report.results]
    heading = "Questions that staff mark, as your files were last saved:"
    return [printable("\n".join([heading, *lines])), *report.notes]


def question_verdicts(folder: Path, key: Key) -> dict[str, Verdict]:
    """Return a verdict on each question, which passes once it has an answer."""
    report = _saved_answers(folder, key, ())
    unread = " ".join(report.notes)
    verdicts = {question.name: Verdict(question.name, "to fix", "", unread) for question in key.questions}
    for result in report.results:
        state: State = "passed" if report.answers[result.task].cells else "to do"
        verdicts[result.task] = Verdict(result.task, state, points([result]), result.message)
    return verdicts


def _saved_answers(folder: Path, key: Key, only: Collection[str]) -> Report:
    """Return the answers in the folder, or only a note if it could not be uploaded."""
    from autograder.grading import with_answers
    from autograder.intake.gather import gather

    try:
        return with_answers(key, Report(key.title, ()), gather(folder, key.module, key.expected), only)
    except Ungradable as problem:
        return Report(key.title, (), notes=(str(problem),))
