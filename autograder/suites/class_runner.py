"""One import of a suite, with one host. It lasts until the tests end or the host is lost."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from autograder.errors import RubricError
from autograder.key.suite import Suite, SuiteTest
from autograder.sandbox.answers import Failure
from autograder.sandbox.session import Session
from autograder.suites.crossing import Crossing
from autograder.suites.decorators import hide_errors_text, leaderboard_entry, note_on_score, score_set_by
from autograder.suites.faults import CannotGrade, cause_of, is_suites_fault, obstacle_of
from autograder.suites.frameworks import framework_of
from autograder.suites.guards import OVERRAN
from autograder.suites.progress import Progress
from autograder.suites.recorder import Ending, broken_suite, shortened
from autograder.suites.verdicts import result_of

# CPU time for one call, unless a test class or its module sets AUTOGRADER_SECONDS.
CALL_SECONDS = 10.0
# A test of many quick calls may take this many times as long as another.
_STRETCH = 3


class ClassRunner:
    """The Recorder for whichever framework runs the tests."""

    def __init__(self, suite: Suite, session: Session, progress: Progress) -> None:
        self._suite, self._session, self._progress = suite, session, progress
        self._crossing = Crossing(suite, session)
        self._framework = framework_of(suite)
        self._imported: set[str] = set()
        self._touched_by_import = False

    @contextmanager
    def opened(self) -> Iterator["ClassRunner"]:
        with self._crossing.opened():
            self.client = self._crossing.client
            self._crossing.seed("")
            yield self

    @property
    def has_lost_host(self) -> bool:
        return self.client.has_given_up

    def run(self) -> None:
        """Settle at least one of the pending tests."""
        self.client.touched = self._touched_by_import
        self._framework.run_tests(self._suite, self._crossing.folder, self._progress.pending, self)
        if self.client.fault:
            raise self.client.fault

    @contextmanager
    def importing(self, file: str) -> Iterator[None]:
        self.begin()
        if file not in self._imported:
            self._crossing.seed(file)
        yield
        if file not in self._imported:
            self._imported.add(file)
            self._touched_by_import |= self.client.touched

    def begin(self, *owners: Any) -> None:
        settings = (owner.AUTOGRADER_SECONDS for owner in owners if hasattr(owner, "AUTOGRADER_SECONDS"))
        seconds = float(next(settings, CALL_SECONDS))
        if not 0 < seconds < math.inf:
            raise broken_suite(self._session.key.name, RubricError("AUTOGRADER_SECONDS must be above zero"))
        latest = self._progress.limit(_STRETCH * seconds).deadline
        self._crossing.begin(self._progress.limit(seconds), latest)

    def record(self, test: SuiteTest, function: Any, ending: Ending, output: str) -> None:
        failure, text = self._judge(test, ending)
        score = score_set_by(function, test.points)
        has_failed = bool(failure or ending.text)
        if has_failed:
            # Partial credit is often explained by failing. Full marks and a failure contradict each other.
            is_partial = ending.error and not self.client.failure and score != test.points
            score = score if is_partial and score else 0.0
        elif score is None:
            score = test.points
        if test.leaderboard and not has_failed and (entry := leaderboard_entry(function, test.leaderboard)):
            self._progress.leaderboard.append(entry)
        passed = not has_failed and score == test.points
        output = "\n\n".join(
            filter(None, [shortened(output).rstrip("\n"), text, note_on_score(function, test.points)])
        )
        result = result_of(test, failure, output, score, passed, hide_errors_text(function))
        self._progress.settle(test, result)

    def record_unrun(self, tests: Iterable[tuple[SuiteTest, Any]], ending: Ending | None) -> None:
        ending = ending or Ending(text="Your code keeps this test from running.")
        for test, function in tests:
            failure, text = self._judge(test, ending)
            self._progress.settle(
                test, result_of(test, failure, text, hidden_text=hide_errors_text(function))
            )

    def _judge(self, test: SuiteTest, ending: Ending) -> tuple[Failure | None, str]:
        """Return the cause of a failure, or else the test's own words for it."""
        if self.client.fault:
            raise self.client.fault
        if obstacle := obstacle_of(ending.error, self.client, self._suite):
            raise CannotGrade.because(test, obstacle)
        if self.client.failure is OVERRAN and not self.client.touched and not self._progress.is_hurried:
            slow = RubricError("it ran out of time by itself; raise AUTOGRADER_SECONDS")
            raise broken_suite(self._session.key.name, slow)
        if failure := cause_of(ending.error, self.client, self._suite):
            return failure, ""
        # A class may depend on what a failed test of another class should have stored.
        inherited = self._progress.has_failures and not isinstance(ending.error, OSError)
        if is_suites_fault(ending.error, self.client.touched or inherited, self._suite):
            assert ending.error
            raise broken_suite(self._session.key.name, ending.error)
        return None, ending.text
