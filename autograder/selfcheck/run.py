"""Checks a handout's folder as Gradescope would check that folder, were it submitted."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from textwrap import indent

from autograder.key.model import Key, TaskKind
from autograder.report.model import Report
from autograder.report.text import points, printable
from autograder.sandbox.sandboxes import Sandbox
from autograder.selfcheck.verdicts import NOT_STARTED, State, hidden_reminder, verdicts_of

LIMITS = "Time and memory limits are only a guide here: machines differ, and Gradescope's run counts."


def check_folder(folder: Path, key: Key, sandbox: Sandbox, tasks: Collection[str]) -> Report:
    # Imported here, while the host starts.
    from autograder.grading import grade, select_tasks, ungradable, with_main_file
    from autograder.intake.find import read_submission
    from autograder.loading.program import Program
    from autograder.selfcheck.imports import import_warnings
    from autograder.submission import Ungradable

    try:
        submission = read_submission(folder, key.module, key.target_names, expected=key.expected)
    except Ungradable as problem:
        return ungradable(key, problem, tasks)
    # A notebook's experiments are expected to import other packages, and to be skipped.
    is_module = not submission.main.is_notebook
    report = grade(key, submission, sandbox, tasks, lists_skipped=is_module)
    notes = list(report.notes)
    targets = [task.target for task in select_tasks(key, tasks) if task.kind is not TaskKind.FILE]
    by_file = [with_main_file(key, submission, path) for path in key.student_files]
    for work in by_file or [submission]:
        names = [target.name for target in targets if target.module == (work.import_name or key.module)]
        if names:
            notes += import_warnings(Program(work), key, names, unused_too=is_module)
    if not is_module:
        notes.append(f"This checked {submission.main.name} as it was last saved.")
    if any(result.outcome in ("timeout", "memory") for result in report.results):
        notes.append(LIMITS)
    return replace(report, notes=tuple(dict.fromkeys(notes)))


def summary(report: Report, key: Key) -> Iterator[tuple[str, State | None]]:
    """Yield paragraphs for a terminal, each with the state that should colour it."""
    of_file = f" of {report.listed_files}" if report.files else ""
    yield printable(f"{report.title} (public checks{of_file})"), None
    verdicts = verdicts_of(report.results) if report.files else {}
    started = [verdict for verdict in verdicts.values() if verdict.feedback != NOT_STARTED]
    waiting = [verdict for verdict in verdicts.values() if verdict.feedback == NOT_STARTED]
    if started:
        yield "", None
    for verdict in started:
        yield verdict.heading, verdict.state
        if verdict.feedback:
            yield indent(verdict.feedback, "  "), None
    if waiting:
        yield "\nTo do (replace each `raise NotImplementedError` with your code):", None
    for verdict in waiting:
        yield verdict.heading, verdict.state
    for note in report.notes:
        yield "\n" + printable(note).replace("\n", "\n  "), None
    reminder = hidden_reminder(task for task in key.tasks if task.name in verdicts or not verdicts)
    yield f"\nPublic checks: {points(report.results)} points. {reminder}", None
