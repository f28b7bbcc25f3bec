"""Grades an instructor's suite. For a notebook, its visible tests choose the plan."""

import time
from collections.abc import Collection

from autograder.grading.attempts import Attempt, Attempts
from autograder.key.suite import Suite
from autograder.loading.plans import Plan
from autograder.report.model import LeaderboardEntry, Result, earned
from autograder.suites.running import SuiteRun

# Each further plan runs all the visible tests again.
_MAX_MERCIFUL_PLANS = 2


class SuiteGrading:
    _run: SuiteRun
    _attempt: Attempt

    def __init__(self, attempts: Attempts, suite: Suite, only: Collection[str], deadline: float) -> None:
        self._attempts = attempts
        self._suite = suite
        self._only = only
        self._deadline = deadline

    @property
    def chosen(self) -> dict[str, Attempt]:
        return dict.fromkeys(self._suite.names, self._attempt)

    def grade_visible(self) -> None:
        plain = self._attempts.planner.plain()
        self._run = self._try(plain)
        self._attempt = self._attempts.made[plain]
        # A plain suite cannot import a notebook, but it says what a module earns.
        is_notebook = self._attempts.planner.program.submission.main.is_notebook
        if not self._run.has_failures or not is_notebook:
            return
        plans = self._attempts.merciful_plans(self._suite.names, plain, has_run_out=False)
        for _, plan in zip(range(_MAX_MERCIFUL_PLANS), plans, strict=False):
            self._run.pause()
            run = self._try(plan)
            if earned(run.results) <= earned(self._run.results):
                run.pause()
                continue
            self._run, self._attempt = run, self._attempts.made[plan]
            if not run.has_failures:
                break

    def grade_hidden(self) -> tuple[tuple[Result, ...], list[LeaderboardEntry]]:
        """Return the results of all tests, and the leaderboard's entries."""
        self._attempts.switch_to(self._attempt.plan)
        self._run.run_hidden(self._deadline)
        self._run.pause()
        return self._run.results, self._run.leaderboard

    def _try(self, plan: Plan) -> SuiteRun:
        run = SuiteRun(self._suite, self._attempts.switch_to(plan).session, self._only)
        self._attempts.cleanup.callback(run.pause)
        halfway = (time.monotonic() + self._deadline) / 2
        run.run_visible(halfway if run.has_hidden_tests else self._deadline)
        return run
