"""The one path from a submission to a Report, which every command takes."""

import math
from collections.abc import Collection

from autograder.errors import AutograderError
from autograder.grading.attempts import Attempts
from autograder.grading.notes import loading_notes
from autograder.grading.tasks import RubricGrading
from autograder.judge.scoring import blank_results, graded_checks
from autograder.key.model import Key, Task
from autograder.loading.plans import Planner
from autograder.loading.program import Program
from autograder.report.model import LeaderboardEntry, Report, Result
from autograder.sandbox.clock import Clock
from autograder.sandbox.sandboxes import Sandbox
from autograder.submission import Submission, Ungradable

_MAX_CODE_SAMPLE = 5000


def grade(
    key: Key,
    submission: Submission,
    sandbox: Sandbox,
    only: Collection[str] = (),
    seconds: float = math.inf,
    lists_skipped: bool = True,
) -> Report:
    """Grade the tasks named in `only`, or all, within about `seconds` of wall time.

    With `lists_skipped`, a note names the student's statements that were not run.
    """
    tasks = select_tasks(key, only)
    clock = Clock(seconds)
    planner = _planner(key, submission)
    # Each task has a public turn and a hidden one. A suite has as many as all of them.
    suite_turns = max(2 * len(tasks), 1) if key.suite else 0
    tested: tuple[Result, ...] = ()
    leaderboard: list[LeaderboardEntry] = []
    with Attempts(sandbox, key, planner, clock) as attempts:
        rubric = RubricGrading(attempts, tasks)
        rubric.grade_public(later_turns=len(tasks) + suite_turns)
        leaderboard += rubric.leaderboard()
        suite = None
        if key.suite:
            from autograder.grading.suite import SuiteGrading

            clock.expect(suite_turns, later_turns=len(tasks))
            suite = SuiteGrading(attempts, key.suite, only, clock.deadline_for_turns(suite_turns))
            suite.grade_visible()
        # Nothing that a student sees may be gathered after their code has met a hidden case.
        chosen = {**rubric.chosen, **(suite.chosen if suite else {})}
        notes = loading_notes(attempts, chosen, lists_skipped)
        if suite:
            tested, entries = suite.grade_hidden()
            leaderboard += entries
        rubric.grade_hidden()
    failed = [name for name, results in rubric.results.items() if not all(r.passed for r in results)]
    return Report(
        key.title,
        (*(result for results in rubric.results.values() for result in results), *tested),
        submission.main.name,
        (*submission.notes, *notes),
        tuple(leaderboard),
        {name: chosen[name].session.graph.source_of(name)[:_MAX_CODE_SAMPLE] for name in failed},
    )


def ungradable(key: Key, problem: Ungradable, only: Collection[str] = ()) -> Report:
    """Return the Report for an upload with nothing in it to grade."""
    blanks = [
        result
        for task in select_tasks(key, only)
        for hidden in (False, True)
        for check in graded_checks(task, hidden)
        for result in blank_results(task, check)
    ]
    if key.suite:
        from autograder.suites import verdicts

        blanks += verdicts.blank_results(key.suite, only)
    results = (blank._replace(outcome="missing", message="There was nothing to grade.") for blank in blanks)
    return Report(key.title, tuple(results), notes=(str(problem),))


def select_tasks(key: Key, only: Collection[str]) -> list[Task]:
    """Return the rubric's tasks among `only`, which may also name classes of a suite."""
    for name in only:
        if name not in key.task_points:
            raise AutograderError(
                f"{key.name} has no task {name}. Its tasks are {', '.join(key.task_points)}."
            )
    return [task for task in key.tasks if not only or task.name in only]


def _planner(key: Key, submission: Submission) -> Planner:
    if not key.suite:
        return Planner(Program(submission), key.names, key.handout_code)
    from autograder.suites.student import as_suite_expects

    program = Program(as_suite_expects(key, key.suite, submission))
    return Planner(program, {*key.names, *key.suite.names}, key.handout_code)
