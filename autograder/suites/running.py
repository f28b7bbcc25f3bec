"""Runs a suite on one submission. After an accident, it goes on with a fresh host and a fresh import."""

import ast
import sys
import time
from collections.abc import Collection
from contextlib import ExitStack, suppress
from importlib.util import find_spec

from autograder.errors import RubricError
from autograder.key.suite import Suite, SuiteTest
from autograder.loading.program import Program
from autograder.report.model import LeaderboardEntry, Result
from autograder.sandbox.answers import Failure
from autograder.sandbox.packages import REMEDY, can_hosts_import
from autograder.sandbox.session import Session
from autograder.suites.class_runner import ClassRunner
from autograder.suites.import_failures import ImportFailures
from autograder.suites.progress import Progress
from autograder.suites.proxy_client import TryAgain
from autograder.suites.recorder import broken_suite
from autograder.suites.student import trees_of
from autograder.suites.verdicts import result_of, select_tests

_OUT_OF_TIME = Failure("timeout", None, "Timed out: earlier tests used up the grading time.")


class SuiteRun:
    """The visible tests run first, so that student code cannot show what a hidden one passed it."""

    def __init__(self, suite: Suite, session: Session, only: Collection[str]) -> None:
        self._suite = suite
        self._session = session
        self._tests = select_tests(suite, only)
        self._visible = [test for test in self._tests if test.visibility == "visible"]
        others = [test for test in self._tests if test.visibility != "visible"]
        # Students see a leaderboard whatever its test's visibility.
        self._visible += [test for test in others if test.leaderboard]
        self._hidden = [test for test in others if not test.leaderboard]
        self._progress = Progress()
        self._imports = ImportFailures(suite, session)
        self._stack = ExitStack()
        self._runner: ClassRunner | None = None

    @property
    def has_hidden_tests(self) -> bool:
        return bool(self._hidden)

    @property
    def has_failures(self) -> bool:
        return self._progress.has_failures

    @property
    def results(self) -> tuple[Result, ...]:
        """The results of the tests that have been run, in the suite's order."""
        settled = self._progress.results
        return tuple(settled[test.id] for test in self._tests if test.id in settled and not test.leaderboard)

    @property
    def leaderboard(self) -> list[LeaderboardEntry]:
        return self._progress.leaderboard

    def run_visible(self, deadline: float) -> None:
        self._run(self._visible, deadline)

    def run_hidden(self, deadline: float) -> None:
        self._run(self._hidden, deadline)

    def pause(self) -> None:
        """End the host, and give this process back its folder and streams. More tests can still be run."""
        self._runner = None
        self._stack.close()

    def _run(self, tests: list[SuiteTest], deadline: float) -> None:
        progress = self._progress
        progress.start(tests, deadline)
        while progress.pending and time.monotonic() < deadline:
            if self._runner is None or self._runner.has_lost_host:
                self.pause()
                runner = ClassRunner(self._suite, self._session, self._imports, progress)
                self._runner = self._stack.enter_context(runner.opened())
            with suppress(TryAgain):
                self._runner.run()
        for test in progress.pending[:]:
            progress.settle(test, result_of(test, _OUT_OF_TIME))
        needs_packages = self._suite.absent_packages or self._session.key.importable
        if needs_packages and progress.has_failures:
            self._require_imported_packages()

    def _require_imported_packages(self) -> None:
        """Raise if the student imports what may be one of the suite's packages, which no host can import."""
        program, key = self._session.program, self._session.key
        absent = ", ".join(self._suite.absent_packages)
        for package in sorted(_packages_imported(program) - {*program.own_words, *self._suite.modules}):
            if package in key.importable and not can_hosts_import(package):
                remedy = REMEDY
            elif absent and package not in sys.modules and not find_spec(package):
                remedy = f"Install what requirements.txt lists: {absent}"
            else:
                continue
            raise broken_suite(key.name, RubricError(f"this work imports {package}. {remedy}"))


def _packages_imported(program: Program) -> set[str]:
    """Return the top-level packages that the student's code imports."""
    modules = []
    for node in (node for tree in trees_of(program) for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}
