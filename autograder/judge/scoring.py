"""Runs a key's checks on a student's code, each at most once, and turns them into Results."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from autograder.judge.check_run import CheckRun
from autograder.judge.compare import conform, is_finite
from autograder.judge.credits import Credit, credits_of
from autograder.judge.mismatch import Mismatch
from autograder.judge.tolerance import rules_for
from autograder.key.model import Check, CheckKind, Key, Task, TaskKind
from autograder.report.model import LeaderboardEntry, Result
from autograder.sandbox.answers import Answer, Failure, Job, Relay, Runner, answers_to

if TYPE_CHECKING:
    from autograder.judge.conventions import Choice

_NOT_STARTED = Failure("unattempted", None, "Not started yet.")


def blank_results(task: Task, check: Check) -> list[Result]:
    """Return a Result for each separately credited part, with no points yet."""
    return [_result(task, check, credit, has_passed=False) for credit in credits_of(task, check)]


def _result(task: Task, check: Check, credit: Credit, has_passed: bool) -> Result:
    return Result(
        task=task.name,
        check=credit.name,
        hidden=check.hidden,
        score=credit.points if has_passed else 0.0,
        max_score=credit.points,
        outcome="passed" if has_passed else "wrong",
        extra_credit=task.extra_credit,
        is_loop_free=check.kind is CheckKind.LOOP_FREE,
    )


def graded_checks(task: Task, hidden: bool) -> list[Check]:
    return [c for c in task.checks if c.hidden == hidden and c.cases and c.kind is not CheckKind.LEADERBOARD]


def _has_conventions(check: Check) -> bool:
    return any(case.accepted for case in check.cases)


class Scorer:
    """Ask for all that is visible first: student code remembers the hidden cases that it has seen."""

    def __init__(self, key: Key, runner: Runner) -> None:
        self.key = key
        self.runner = runner
        self._runs: dict[tuple[str, str, bool], CheckRun] = {}
        self._choices: dict[str, Choice] = {}

    def run_phase(self, tasks: Iterable[Task], hidden: bool) -> None:
        """Run these tasks' checks together, which is faster than running each when it is first needed."""
        checks = [(task, check) for task in tasks for check in task.checks if check.hidden == hidden]
        # Conventions are chosen before any hidden case is sent.
        for task, check in checks if hidden else ():
            if _has_conventions(check) and task.kind is TaskKind.CALL:
                self._choice(task)
        self._run(checks)

    def check_run(self, task: Task, check: Check) -> CheckRun:
        """Return the check's answers, judged by the convention that the student follows."""
        return self._under_convention(self._reference_run(task, check))

    def results(self, task: Task, hidden: bool) -> Iterator[Result]:
        for check in graded_checks(task, hidden):
            yield from self._results_of(self.check_run(task, check), check)

    def results_with(self, relay: Relay, task: Task, check: Check) -> list[Result]:
        """Return a check's results from a further run, in which the relay answers for other tasks."""
        answers = answers_to(self.runner, Job(task, check.cases, check.kind is CheckKind.LOOP_FREE, relay))
        # A slope would be measured on the student's own functions.
        run = CheckRun(self.key, replace(task, slope=None), check, answers)
        return list(self._results_of(self._under_convention(run), check))

    def leaderboard(self, task: Task) -> Iterator[LeaderboardEntry]:
        for check in task.checks:
            if task.leaderboard and check.kind is CheckKind.LEADERBOARD:
                from autograder.judge.own_judges import score

                for case, answer in self.check_run(task, check).pairs:
                    try:
                        conformed = conform(answer.value, case.expected, (), rules_for(check.judge, case))
                    except Mismatch:
                        continue
                    if not is_finite(conformed):
                        continue
                    value = score(self.key, check.judge, conformed, case)
                    if is_finite(value):
                        order = "asc" if check.judge.is_ceiling else "desc"
                        yield LeaderboardEntry(task.leaderboard, round(value, 6), order)

    def _results_of(self, run: CheckRun, check: Check) -> Iterator[Result]:
        for credit in run.credits:
            result = _result(run.task, check, credit, run.passed(credit))
            if not result.passed:
                result = self._explain(result, run, credit)
            is_unshown = not check.hidden and not result.example
            if is_unshown and run.answers[0].printed:
                result = result._replace(printed=run.answers[0].printed)
            yield result

    def _under_convention(self, run: CheckRun) -> CheckRun:
        if not _has_conventions(run.check):
            return run
        from autograder.judge.conventions import under

        return under(run, self._choice(run.task).convention)

    def _reference_run(self, task: Task, check: Check) -> CheckRun:
        self._run([(task, check)])
        return self._runs[task.name, check.name, check.hidden]

    def _choice(self, task: Task) -> "Choice":
        """Return the convention that the student follows in this task, and in all that must agree with it."""
        from autograder.judge.conventions import choose, telling_checks

        if task.name not in self._choices:
            checks = telling_checks(self.key, task)
            self._run(checks)
            choice = choose([self._reference_run(other, check) for other, check in checks])
            self._choices |= dict.fromkeys([task.name, *(other.name for other, _ in checks)], choice)
        return self._choices[task.name]

    def _run(self, checks: list[tuple[Task, Check]]) -> None:
        while checks := [(task, check) for task, check in checks if self._is_due(task, check)]:
            jobs = [Job(task, check.cases, check.kind is CheckKind.LOOP_FREE) for task, check in checks]
            for (task, check), answers in zip(checks, self.runner.run(jobs), strict=False):
                self._record(task, check, answers)

    def _is_due(self, task: Task, check: Check) -> bool:
        """Return whether the check must still run. One whose task hung on its plain cases fails at once."""
        if not check.cases or (task.name, check.name, check.hidden) in self._runs:
            return False
        for hidden in (False, True):
            plain = self._plain_run(task, hidden)
            if plain and plain.failure and plain.failure.outcome == "timeout":
                self._record(task, check, [Answer(failure=plain.failure._replace(slug="not-run"))])
                return False
        return True

    def _plain_run(self, task: Task, hidden: bool) -> CheckRun | None:
        return self._runs.get((task.name, task.checks[0].name, hidden))

    def _record(self, task: Task, check: Check, answers: list[Answer]) -> None:
        run = CheckRun(self.key, task, check, answers)
        # A stub is run like any other code, since something may have filled it in behind our back.
        has_run = run.failure is None or run.failure.is_from_a_call
        if has_run and not run.is_sound and self.runner.is_stub(task):
            run = CheckRun(self.key, task, check, [Answer(failure=_NOT_STARTED, printed=answers[0].printed)])
        self._runs[task.name, check.name, check.hidden] = run

    def _explain(self, result: Result, run: CheckRun, credit: Credit) -> Result:
        if run.failure is _NOT_STARTED:
            return result._replace(outcome=_NOT_STARTED.outcome, message=_NOT_STARTED.summary)
        # Most checks pass, and a right submission should not pay for importing the diagnoses.
        from autograder.judge.feedback import explain

        plain = self._plain_run(run.task, run.check.hidden)
        plain = plain and self._under_convention(plain)
        result = explain(result, run, credit, self.runner, plain or run)
        if _has_conventions(run.check) and not run.failure:
            from autograder.judge.conventions import disagreement

            if finding := disagreement(run, credit, self._choice(run.task)):
                if result.named:
                    return result._replace(message=f"{result.message}\n{finding.message}")
                return result._replace(diagnosis=finding.slug, message=finding.message, fingerprint=None)
        if not result.was_attempted or result.diagnosis in ("banned", "syntax-error"):
            return result
        # A check's hint says what is special about its cases, which is the cause only if plain cases pass.
        if run.check.hint and not result.named and plain and plain.is_sound:
            return result._replace(
                diagnosis=result.diagnosis or run.check.name,
                message=f"{result.message}\n{run.check.hint}",
            )
        return result
