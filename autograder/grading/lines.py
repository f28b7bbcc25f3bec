"""Adds the faulty line to a task's public results. It is imported only once there is one to look for."""

import ast
import time
from collections.abc import Sequence
from functools import partial

from autograder.grading.attempts import Attempts
from autograder.grading.tasks import RubricGrading
from autograder.judge.check_run import CheckRun
from autograder.judge.feedback import placed
from autograder.judge.scoring import graded_checks
from autograder.key.model import CheckKind, Task, TaskKind
from autograder.loading.plans import Planner
from autograder.loading.statements import Place
from autograder.localize.locator import Faults, Graded, Locator
from autograder.report.model import Result
from autograder.sandbox.sandboxes import Sandbox

# Wall time for all of one file's searches. The share is on top of the time for grading, and fits in what
# a Gradescope run holds back.
_MAX_SECONDS = 120.0
_SHARE = 0.1


def point_to_lines(
    sandbox: Sandbox,
    attempts: Attempts,
    rubric: RubricGrading,
    tasks: Sequence[Task],
    unexplained: Sequence[Task],
    seconds: float,
) -> None:
    """Search the `unexplained` ones of the `tasks`. `seconds` is the time that their grading was given."""
    started = time.monotonic()
    deadline = started + min(_MAX_SECONDS, _SHARE * seconds)
    finder = _Finder(sandbox, attempts.planner, rubric, tasks, deadline)
    for task in unexplained:
        results = rubric.results[task.name]
        results[:] = finder.with_places(task, results)
    attempts.clock.extend(time.monotonic() - started)


class _Finder:
    def __init__(
        self,
        sandbox: Sandbox,
        planner: Planner,
        rubric: RubricGrading,
        tasks: Sequence[Task],
        deadline: float,
    ) -> None:
        self._own_faults = rubric.own_faults
        self._graded = {task.name: _graded(task, rubric) for task in tasks if task.kind is TaskKind.CALL}
        passed = [
            other for other in self._graded.values() if other.is_right and not _is_open_ended(other.task)
        ]
        self._locator = partial(Locator, sandbox, planner, passed=passed, deadline=deadline)
        self._found: dict[str, Faults] = {}

    def with_places(self, task: Task, results: Sequence[Result]) -> list[Result]:
        graded = self._graded[task.name]
        locator = self._locator(graded)
        change, faults = locator.changed_argument(), self._faults(graded)
        told = []
        for result in results:
            run = next((run for run in graded.runs if run.check.name == result.check), graded.runs[0])
            if result.line and run.failure and not result.is_loop_free:
                # A right function of another task raises when this one hands it the wrong values.
                result = placed(result, locator.innermost_own(run.failure.places))
            told.append(_with_places(result, run, faults, change))
        return told

    def _faults(self, graded: Graded) -> Faults:
        name = graded.task.name
        if name not in self._found:
            self._found[name] = Faults()  # This stands meanwhile, for a task that calls this one back.
            if not graded.is_right and not _is_open_ended(graded.task):
                self._found[name] = self._search(graded)
        return self._found[name]

    def _search(self, graded: Graded) -> Faults:
        """A task's own fault shows only once the failing tasks that it calls are repaired."""
        repaired: dict[tuple[str, str], ast.FunctionDef] = {}
        if graded.task.name in self._own_faults:
            may_call = self._locator(graded).may_call
            for other in self._graded.values():
                if not other.is_right and may_call(other.task):
                    repaired |= self._faults(other).repaired
        return self._locator(graded).faults(repaired)


def _is_open_ended(task: Task) -> bool:
    """Where any answer that reaches a score is right, an edit may pass by luck."""
    judge = task.checks[0].judge
    return any(part.threshold is not None for part in (judge, *judge.parts))


def _graded(task: Task, rubric: RubricGrading) -> Graded:
    attempt = rubric.chosen[task.name]
    checks = (check for check in graded_checks(task, hidden=False) if check.kind is CheckKind.VALUES)
    return Graded(task, [attempt.scorer.check_run(task, check) for check in checks], attempt.session)


def _with_places(result: Result, run: CheckRun, faults: Faults, change: Place | None) -> Result:
    if result.passed or result.is_loop_free:
        return result
    credit = next((credit for credit in run.credits if credit.name == result.check), run.whole)
    if change and run.changing_case is not None and not run.failure:
        result = _told(result, "The argument is changed on this line:", [change])
    if not run.failure and not run.wrong_cases(credit):
        return result
    places = faults.places_for(credit)
    if len(places) > 1:
        return _told(result, "Look at these lines. A small change to each gives the right values:", places)
    if places:
        return _told(result, "Look at this line. A small change to it gives the right values:", places)
    return result


def _told(result: Result, sentence: str, places: Sequence[Place]) -> Result:
    message = "\n".join([result.message, sentence, *map(str, places)])
    return placed(result._replace(message=message), places[0])
