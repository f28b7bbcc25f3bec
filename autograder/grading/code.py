"""Grades the tasks of one file of code, and any suite with them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from autograder.grading.attempts import Attempts
from autograder.grading.notes import graders_faults, has_grader_failed_loading, loading_notes
from autograder.grading.tasks import RubricGrading
from autograder.judge.scoring import Scorer
from autograder.key.model import Key, Task, TaskKind
from autograder.key.suite import Suite
from autograder.loading.parsing import Broken
from autograder.loading.plans import Planner
from autograder.loading.program import Program
from autograder.report.model import FIX_FIRST, INHERITED, Report, Result
from autograder.sandbox.clock import Clock
from autograder.sandbox.sandboxes import Sandbox
from autograder.submission import Submission

_MAX_CODE_SAMPLE = 50_000
_EXPLAINED = (INHERITED, FIX_FIRST, "banned")
_ERRORS = ("exception", "unusable")


def grade_code(
    key: Key,
    submission: Submission,
    sandbox: Sandbox,
    tasks: Sequence[Task],
    suite: Suite | None,
    only: Collection[str],
    seconds: float,
    lists_skipped: bool,
) -> Report:
    """Grade `tasks` that are all in the submission's main file. `only` may name classes of the `suite`."""
    clock = Clock(seconds)
    # Each task has a public turn and a hidden one. A suite has as many as all of them.
    suite_turns = max(2 * len(tasks), 1) if suite else 0
    tested: tuple[Result, ...] = ()
    with Attempts(sandbox, key, planner_of(key, submission, suite), clock) as attempts:
        rubric = RubricGrading(attempts, tasks)
        rubric.grade_public(later_turns=len(tasks) + suite_turns)
        leaderboard = rubric.leaderboard()
        unexplained = [task for task in tasks if is_unexplained(task, rubric.results[task.name])]
        line_search = None
        if unexplained and key.find_lines:
            from autograder.grading.lines import LineSearch

            line_search = LineSearch.of(sandbox, attempts.planner, rubric, tasks)
        chosen = {task.target.name: rubric.chosen[task.name] for task in tasks}
        suite_grading = None
        if suite:
            from autograder.grading.suite import SuiteGrading

            clock.expect(suite_turns, later_turns=len(tasks))
            suite_grading = SuiteGrading(attempts, suite, only, clock.deadline_for_turns(suite_turns))
            suite_grading.grade_visible()
            chosen |= suite_grading.chosen
        # Nothing that a student sees may be gathered after their code has met a hidden case.
        notes = loading_notes(attempts, chosen, lists_skipped)
        has_failed_loading = has_grader_failed_loading(attempts)
        past_limit = _past_limit(attempts.planner.program)
        if suite_grading:
            tested, entries = suite_grading.grade_hidden()
            leaderboard += entries
        rubric.grade_hidden()
    if line_search:
        # Its hosts are fresh, and the grading is over, so it can neither leak nor change a score.
        rubric.results |= line_search.with_lines(rubric.results, unexplained, seconds)
    failed = [task for task in tasks if not all(result.passed for result in rubric.results[task.name])]
    results = (*(result for own in rubric.results.values() for result in own), *tested)
    undecided = graders_faults(results, has_failed_loading)
    return Report(
        key.title,
        results,
        (submission.main.name,),
        tuple(notes),
        tuple(leaderboard),
        {task.name: rubric.chosen[task.name].code.source_of(task)[:_MAX_CODE_SAMPLE] for task in failed},
        undecided={result.task: past_limit for result in results} if past_limit else undecided,
    )


def _past_limit(program: Program) -> str:
    """Return a sentence on the first code that was too large to load, or "" if there is none."""
    for statement in program.numbered:
        if isinstance(statement.node, Broken) and statement.node.is_past_limit:
            return f"{statement.page.label}, line {statement.first}: {statement.node.error}"
    return ""


@contextmanager
def plain_scorer(key: Key, submission: Submission, sandbox: Sandbox) -> Iterator[Scorer]:
    """Yield a Scorer for the main file as Python loads it, which runs each check on demand."""
    planner = planner_of(key, submission)
    with Attempts(sandbox, key, planner, Clock()) as attempts:
        yield attempts.switch_to(planner.plain()).scorer


def is_unexplained(task: Task, public: Sequence[Result]) -> bool:
    """Return whether the task's own code runs and is wrong, for a reason that nothing has told."""
    failed = [result for result in public if not result.passed]
    is_explained = any(result.named or result.diagnosis in _EXPLAINED for result in failed)
    is_wrong = any(
        (result.outcome == "wrong" or result.diagnosis in _ERRORS) and not result.is_loop_free
        for result in failed
    )
    can_be_rerun = all(result.outcome in ("wrong", "error") for result in failed if not result.is_loop_free)
    return task.kind is TaskKind.CALL and is_wrong and can_be_rerun and not is_explained


def planner_of(key: Key, submission: Submission, suite: Suite | None = None) -> Planner:
    module = submission.import_name or key.module
    targets = [(task, target) for task in key.tasks for target in (task.target, *task.uses)]
    roots = {target.top_level.name for _, target in targets if target.module == module}
    variables = {task.target.name for task, _ in targets if task.kind is TaskKind.VARIABLE} & roots
    if suite:
        from autograder.suites.student import as_suite_expects

        submission = as_suite_expects(key, suite, submission)
        roots.update(suite.names)
    return Planner(Program(submission), roots, key.handout_code, variables)
