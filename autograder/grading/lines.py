"""Adds the faulty line to a task's public results. It is imported only once there is one to look for."""

import ast
import math
import time
from collections.abc import Collection, Mapping, Sequence

from autograder.grading.tasks import RubricGrading
from autograder.judge.check_run import CheckRun
from autograder.judge.feedback import placed
from autograder.judge.scoring import Scorer, graded_checks
from autograder.key.model import CheckKind, Task, TaskKind
from autograder.loading.plans import Planner
from autograder.loading.statements import Place
from autograder.localize.locator import Faults, Graded, Load, Locator
from autograder.report.model import Result
from autograder.sandbox.answers import Failure
from autograder.sandbox.sandboxes import Sandbox

# Wall time for all of one file's searches. The share is on top of the time for grading, and fits in what
# a Gradescope run holds back.
_MAX_SECONDS = 120.0
_SHARE = 0.1
# By whether edits of the lines mend all that is wrong, and whether there are several.
_SENTENCES = {
    (True, False): "Look at this line. A small change to it gives the right values:",
    (True, True): "Look at these lines. A small change to each gives the right values:",
    (False, False): "Look at this line. Wrong values come from it, though it may not be the only fault:",
    (False, True): "Look at these lines. Wrong values come from them, though there may be other faults:",
}
_ONLY_RAISED_THERE = "That is where the error was raised. Its cause may be on another line."


class LineSearch:
    """It holds only what the public checks showed, so it may run after the hidden ones, in fresh hosts."""

    def __init__(
        self, sandbox: Sandbox, planner: Planner, graded: Sequence[Graded], own_faults: Collection[str]
    ) -> None:
        """`own_faults` are the tasks that fail by a fault of their own, and also call one that fails."""
        self._sandbox = sandbox
        self._planner = planner
        self._graded = {each.task.name: each for each in graded}
        self._passed = [each for each in graded if each.is_right and not _is_open_ended(each.task)]
        self._own_faults = frozenset(own_faults)
        self._found: dict[str, Faults] = {}
        self._deadline = math.inf

    @classmethod
    def of(
        cls, sandbox: Sandbox, planner: Planner, rubric: RubricGrading, tasks: Sequence[Task]
    ) -> "LineSearch":
        """Return the search for a grading whose public checks are over, and whose hidden ones are to come."""
        graded = []
        for task in (task for task in tasks if task.kind is TaskKind.CALL):
            session, scorer, _ = rubric.chosen[task.name]
            load = Load(session.plan, session.graph, dict(session.limits.barred))
            graded.append(Graded(task, public_runs(task, scorer), load))
        return cls(sandbox, planner, graded, rubric.own_faults)

    def with_lines(
        self, results: Mapping[str, Sequence[Result]], tasks: Sequence[Task], seconds: float = math.inf
    ) -> dict[str, list[Result]]:
        """Return the results of these tasks, with lines. `seconds` is the time that their grading was given.

        No other host may be running in the sandbox.
        """
        self._deadline = time.monotonic() + min(_MAX_SECONDS, _SHARE * seconds)
        return {task.name: self._with_lines(self._graded[task.name], results[task.name]) for task in tasks}

    def _with_lines(self, graded: Graded, results: Sequence[Result]) -> list[Result]:
        locator = self._locator(graded)
        if locator.lacks_a_definition():
            return list(results)
        change, faults = locator.changed_argument(), self._faults(graded)
        runs = {run.check.name: run for run in graded.runs}

        def with_line(result: Result) -> Result:
            if result.hidden or result.passed or result.is_loop_free:
                return result
            # The results of a check with several parts are named after the parts.
            run = runs.get(result.check, graded.runs[0])
            if result.line and run.failure:
                result = _with_raising_line(result, run.failure, locator, faults)
            return _with_places(result, run, faults, change)

        return list(map(with_line, results))

    def _locator(self, graded: Graded) -> Locator:
        return Locator(self._sandbox, self._planner, graded, self._passed, self._deadline)

    def _faults(self, graded: Graded) -> Faults:
        name = graded.task.name
        if name not in self._found:
            self._found[name] = Faults()  # This stands meanwhile, for a task that calls this one back.
            if not graded.is_right and not _is_open_ended(graded.task):
                self._found[name] = self._search(graded)
        return self._found[name]

    def _search(self, graded: Graded) -> Faults:
        """Return the task's own faults, which show only once the failing tasks that it calls are repaired."""
        repaired: dict[tuple[str, str], ast.FunctionDef] = {}
        if graded.task.name in self._own_faults:
            may_call = self._locator(graded).may_call
            for other in self._graded.values():
                if not other.is_right and may_call(other.task):
                    repaired |= self._faults(other).repaired
        return self._locator(graded).faults(repaired)


def public_runs(task: Task, scorer: Scorer) -> list[CheckRun]:
    """Return the runs of the task's public checks of values."""
    checks = (check for check in graded_checks(task, hidden=False) if check.kind is CheckKind.VALUES)
    return [scorer.check_run(task, check) for check in checks]


def _is_open_ended(task: Task) -> bool:
    """Return whether any answer that reaches a score is right, so that an edit could pass by luck."""
    judge = task.checks[0].judge
    return any(part.threshold is not None for part in (judge, *judge.parts))


def _with_raising_line(result: Result, failure: Failure, locator: Locator, faults: Faults) -> Result:
    """Return the result with the line that raised as its place, unless the fault may be on another."""
    # A right function of another task raises when this one hands it the wrong values.
    raised = locator.innermost_own(failure.places)
    is_blamed = any(fault.place == raised for fault in faults.found)
    is_about_values = result.outcome == "error" and not failure.missing_name
    if not raised or is_blamed or not is_about_values or not locator.may_only_show_at(raised, faults):
        return placed(result, raised)
    message = f"{result.message}\n{_ONLY_RAISED_THERE}"
    return result._replace(message=message, file=None, cell=None, line=None)


def _with_places(result: Result, run: CheckRun, faults: Faults, change: Place | None) -> Result:
    credit = next((credit for credit in run.credits if credit.name == result.check), run.whole)
    if change and run.changing_case is not None and not run.failure:
        result = _quoting(result, "The argument is changed on this line:", [change])
    if not run.failure and not run.wrong_cases(credit):
        return result
    places = faults.places_for(credit)
    if not places:
        return result
    return _quoting(result, _SENTENCES[faults.are_all_of(credit), len(places) > 1], places)


def _quoting(result: Result, sentence: str, places: Sequence[Place]) -> Result:
    message = "\n".join([result.message, sentence, *map(str, places)])
    return placed(result._replace(message=message), places[0])
