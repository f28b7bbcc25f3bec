"""The one path from a submission to a Report, which every command takes."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from autograder.errors import AutograderError
from autograder.grading.code import grade_code
from autograder.intake import limits, names
from autograder.intake.find import submission_in
from autograder.intake.gather import Upload
from autograder.intake.unread import unread_archives
from autograder.judge.scoring import blank_results, graded_checks
from autograder.key.model import Key, Task, TaskKind
from autograder.report.model import Report, Result, by_task
from autograder.sandbox.sandboxes import Sandbox
from autograder.submission import Cell, Source, Submission, Undecided, Ungradable, module_of


def grade_upload(
    key: Key, upload: Upload, sandbox: Sandbox, only: Collection[str] = (), seconds: float = math.inf
) -> Report:
    """Return the whole Report of an upload: its code's results, and its answers to the questions."""
    if key.has_only_questions:
        return report_of_answers(key, upload, only)
    try:
        submission = submission_in(
            upload, key.module, key.target_names, key.other_modules, expected=key.expected
        )
        report = grade(key, submission, sandbox, only, seconds)
    except Ungradable as problem:
        report = ungradable(key, problem, only)
    return with_answers(key, report, upload, only)


def report_of_answers(key: Key, upload: Upload, only: Collection[str] = ()) -> Report:
    """Return the Report for an assignment that has only questions, and so runs no code."""
    select_tasks(key, only)  # It refuses an unknown name.
    report = with_answers(key, Report(key.title, ()), upload, only)
    # An answer may be in a PDF, which is not searched. Its note then says so.
    if any(answer.cells or answer.note for answer in report.answers.values()):
        return replace(report, files=("your answers",))
    return replace(report, notes=("No question is answered.", *report.notes))


def with_answers(key: Key, report: Report, upload: Upload, only: Collection[str] = ()) -> Report:
    """Return the Report with the answer to each question, whether or not there was code to grade."""
    pending = pending_results(key, only)
    if not pending:
        return report
    from autograder.intake.written import find_answers
    from autograder.report.answers import answer_status

    answers, notes = find_answers(key, upload)
    unread = " ".join(list(unread_archives(upload.reasons).values())[: limits.FAULTS_SHOWN])
    undecided = {r.task: unread for r in pending if unread and not answers[r.task].cells}
    graded = (result for result in report.results if not result.is_manual)
    return replace(
        report,
        results=(*graded, *(r._replace(message=answer_status(answers[r.task])) for r in pending)),
        notes=(*report.notes, *notes),
        answers={result.task: answers[result.task] for result in pending},
        undecided={**report.undecided, **undecided},
    )


def grade(
    key: Key,
    submission: Submission,
    sandbox: Sandbox,
    only: Collection[str] = (),
    seconds: float = math.inf,
    lists_skipped: bool = True,
) -> Report:
    """Grade the tasks named in `only`, or all, within about `seconds` of wall time.

    Questions are left to `with_answers`. With `lists_skipped`, a note names the student's statements that
    were not run.
    """
    tasks = select_tasks(key, only)
    code_tasks = [task for task in tasks if task.kind is not TaskKind.FILE]
    file_tasks = [task for task in tasks if task.kind is TaskKind.FILE]
    if code_tasks and key.preloaded:
        from autograder.sandbox.packages import require_within_reach

        require_within_reach(key.preloaded)
    sandbox.preload(key.host_modules)
    parts = []
    # Each file has hosts of its own and a fixed share of the time, so its hidden cases reach no other's.
    for path, work, own_tasks in _by_file(key, submission, code_tasks):
        is_first_file = not key.student_files or path == key.student_files[0]
        suite = key.suite if is_first_file else None
        share = _share_of_time(key, len(own_tasks) / max(len(code_tasks), 1), is_first_file)
        if work.main.cells or suite:
            parts.append(
                grade_code(key, work, sandbox, own_tasks, suite, only, seconds * share, lists_skipped)
            )
        else:
            parts.append(Report(key.title, _missing(own_tasks, f"No usable {path} is among your files.")))
    if file_tasks:
        from autograder.grading.answer_files import grade_answer_files

        parts.append(grade_answer_files(key, submission, file_tasks))
    return _joined(key, submission, parts)


def needs_recorded_calls(key: Key, report: Report) -> bool:
    """Return whether a task may have failed through another. Only then is the record of calls consulted."""
    results = by_task(report.results)
    # One that was not graded may be at fault too.
    failing = [
        task.name
        for task in key.tasks
        if task.name not in results or not all(result.passed for result in results[task.name])
    ]
    failures = (result for name in failing for result in results.get(name, ()) if not result.passed)
    return len(failing) > 1 and any(result.was_attempted for result in failures)


def ungradable(key: Key, problem: Ungradable, only: Collection[str] = ()) -> Report:
    """Return the Report for an upload with nothing in it to grade."""
    message = "There was nothing to grade."
    results = _missing(select_tasks(key, only), message)
    if key.suite:
        from autograder.suites import verdicts

        blanks = verdicts.blank_results(key.suite, only)
        results += tuple(blank._replace(outcome="missing", message=message) for blank in blanks)
    undecided = {result.task: str(problem) for result in results} if isinstance(problem, Undecided) else {}
    return Report(
        key.title, (*results, *pending_results(key, only)), notes=(str(problem),), undecided=undecided
    )


def pending_results(key: Key, only: Collection[str] = ()) -> tuple[Result, ...]:
    """Return a result for each question among `only`, or for all."""
    return tuple(
        Result(question.name, "answer", False, 0.0, question.points, "pending")
        for question in key.questions
        if not only or question.name in only
    )


def select_tasks(key: Key, only: Collection[str]) -> list[Task]:
    """Return the rubric's tasks among `only`, which may also name classes of a suite."""
    for name in only:
        if name not in key.task_points:
            raise AutograderError(
                f"{key.name} has no task {name}. Its tasks are {', '.join(key.task_points)}."
            )
    return [task for task in key.tasks if not only or task.name in only]


def with_main_file(key: Key, submission: Submission, path: str) -> Submission:
    """Return the work for an assignment of several files, seen from one of them, with what is given."""
    given = {name: Source(name, (Cell(_text_of(content)),)) for name, content in key.given.items()}
    modules = {**given, **submission.modules}
    main = modules.pop(path, Source(path, ()))
    return replace(submission, main=main, path=path, modules=modules, import_name=module_of(path))


def _text_of(content: bytes) -> str:
    return content.decode("utf-8-sig").replace("\r\n", "\n")


def _by_file(
    key: Key, submission: Submission, tasks: Sequence[Task]
) -> Iterator[tuple[str, Submission, Sequence[Task]]]:
    """Yield each file with something to grade: its path, the work with it as main file, and its tasks."""
    if not key.student_files and (tasks or key.suite):
        yield f"{key.module}.py", submission, tasks
    for position, path in enumerate(key.student_files):
        work = with_main_file(key, submission, path)
        own_tasks = [task for task in tasks if task.target.module == work.import_name]
        if own_tasks or (key.suite and position == 0):
            yield path, work, own_tasks


def _share_of_time(key: Key, share_of_tasks: float, is_first_file: bool) -> float:
    """Return one file's share. A suite gets half of all the time, and is run with the first file."""
    if not key.student_files:
        return 1.0
    if not key.suite:
        return share_of_tasks
    return share_of_tasks / 2 + (0.5 if is_first_file else 0)


def _missing(tasks: Sequence[Task], message: str) -> tuple[Result, ...]:
    checks = (
        (task, check) for task in tasks for hidden in (False, True) for check in graded_checks(task, hidden)
    )
    blanks = (blank for task, check in checks for blank in blank_results(task, check))
    return tuple(blank._replace(outcome="missing", message=message) for blank in blanks)


def _notes_on_given_files(key: Key, submission: Submission) -> Iterator[str]:
    """Yield a note for each given file that the student changed, since a fault may lie there."""
    for path in key.changed_given_files(submission):
        yield f"Your {path} differs from the one that was handed out, and yours was used."


def _joined(key: Key, submission: Submission, parts: Sequence[Report]) -> Report:
    """Return one Report, with the tasks in the rubric's order and a suite's tests after them."""
    order = {task.name: position for position, task in enumerate(key.tasks)}
    results = (result for part in parts for result in part.results)
    notes = [*submission.notes, *(note for part in parts for note in part.notes)]
    if key.given and not all(result.passed for part in parts for result in part.public):
        notes += _notes_on_given_files(key, submission)
    return Report(
        key.title,
        tuple(sorted(results, key=lambda result: len(order) if result.visibility else order[result.task])),
        tuple(name for part in parts for name in part.files if name)
        or (submission.main.name or "your upload",),
        tuple(dict.fromkeys(notes)),
        tuple(entry for part in parts for entry in part.leaderboard),
        {task: code for part in parts for task, code in part.code.items()},
        undecided=_undecided(key, submission, parts),
    )


def _undecided(key: Key, submission: Submission, parts: Sequence[Report]) -> dict[str, str]:
    """Return, by task, the cause for which work that it may need was not read."""
    causes = {task: cause for part in parts for task, cause in part.undecided.items()}
    if not submission.unread_code and not submission.unread_data:
        return causes
    supplied = set(map(names.base_name, key.data))
    unread_data = {cause: None for name, cause in submission.unread_data.items() if name not in supplied}
    file_tasks = {task.name for task in key.tasks if task.kind is TaskKind.FILE}
    for task, results in by_task(result for part in parts for result in part.results).items():
        # The student's page shows what follows from this, so public checks decide it.
        telling = [result for result in results if not result.hidden] or results
        # Code that gives an answer has all the files that it needs.
        gave_answers = all(result.outcome in ("passed", "wrong") for result in telling)
        sentences = [
            *(() if task in file_tasks else submission.unread_code),
            *(() if gave_answers else unread_data),
        ]
        if sentences:
            causes.setdefault(task, " ".join(sentences[: limits.FAULTS_SHOWN]))
    return causes
