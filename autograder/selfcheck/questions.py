"""Tells a student which questions have an answer that staff will find."""

from collections.abc import Collection
from pathlib import Path

from autograder.key.model import Key
from autograder.report.model import Report
from autograder.report.text import printable
from autograder.submission import Ungradable


def question_notes(folder: Path, key: Key, only: Collection[str] = ()) -> list[str]:
    """Return a paragraph on the questions among `only`, or on all, and any advice. It reads saved files."""
    asked = [question for question in key.questions if not only or question.name in only]
    if not asked:
        return []
    from autograder.grading import with_answers
    from autograder.intake.gather import gather

    try:
        report = with_answers(key, Report(key.title, ()), gather(folder, key.module, key.expected), only)
    except Ungradable as problem:
        return [str(problem)]
    lines = [f"{result.task} ({result.max_score:g} pending): {result.message}" for result in report.results]
    heading = "Questions that staff mark, as your files were last saved:"
    return [printable("\n".join([heading, *lines])), *report.notes]
