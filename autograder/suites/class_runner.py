"""Times and scores a suite's tests, from one import of it until the tests end or the host is lost."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from autograder.errors import RubricError
from autograder.key.suite import Suite, SuiteTest
from autograder.sandbox.answers import Failure
from autograder.sandbox.session import Session
from autograder.suites.comparisons import TRUST_SETTING, UNPROVEN
from autograder.suites.crossing import Crossing
from autograder.suites.decorators import hide_errors_text, leaderboard_entry, score_set_by
from autograder.suites.faults import CannotGrade, cause_of, is_suites_fault, obstacle_of
from autograder.suites.frameworks import framework_of
from autograder.suites.hypothesis_profile import load_hypothesis_profile
from autograder.suites.import_failures import ImportFailures
from autograder.suites.progress import Progress
from autograder.suites.recorder import Ending, broken_suite, shortened
from autograder.suites.verdicts import result_of
from autograder.suites.watchdog import OVERRAN

# CPU time for one call, unless a test class or its module sets AUTOGRADER_SECONDS.
CALL_SECONDS = 10.0
# Time spent between the two processes may extend a test's limit up to this multiple.
_MAX_EXTENSION = 3


class ClassRunner:
    """The Recorder for whichever framework runs the tests."""

    def __init__(self, suite: Suite, session: Session, imports: ImportFailures, progress: Progress) -> None:
        self._suite, self._session, self._progress = suite, session, progress
        self._crossing = Crossing(suite, session, imports)
        self._framework = framework_of(suite)
        load_hypothesis_profile(suite)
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
        latest = self._progress.limit(_MAX_EXTENSION * seconds).deadline
        self._crossing.begin(self._progress.limit(seconds), latest)
        self.client.comparisons.trusts_operators = any(
            getattr(owner, TRUST_SETTING, False) for owner in owners
        )

    def record(self, test: SuiteTest, function: Any, ending: Ending, output: str) -> None:
        failure, text = self._judge(test, ending)
        has_failed = bool(failure or ending.text)
        set_score = score_set_by(function)
        if set_score is None:
            score = 0.0 if has_failed else test.points
        elif has_failed and (ending.error is None or self.client.failure):
            # A skip, a hang or a crash earns nothing, and escapes no penalty.
            score = min(set_score.points, 0.0)
        else:
            # As under gradescope-utils, a score stands even if the test goes on to raise.
            score = set_score.points
        has_unproven_answer = self.client.comparisons.end_test()
        if has_unproven_answer and (score > 0 or not has_failed):
            raise CannotGrade.because(test, UNPROVEN)
        if test.leaderboard and not has_failed and (entry := leaderboard_entry(function, test.leaderboard)):
            self._progress.leaderboard.append(entry)
        passed = not has_failed and score >= test.points
        paragraphs = [shortened(output).rstrip("\n"), text, set_score.note if set_score else ""]
        output = "\n\n".join(filter(None, paragraphs))
        result = result_of(test, failure, output, score, passed, hide_errors_text(function))
        self._progress.settle(test, result)

    def record_unrun(self, tests: Iterable[tuple[SuiteTest, Any]], ending: Ending | None) -> None:
        ending = ending or Ending(text="Your code keeps this test from running.")
        for test, function in tests:
            failure, text = self._judge(test, ending)
            result = result_of(test, failure, text, hide_errors=hide_errors_text(function))
            self._progress.settle(test, result)

    def _judge(self, test: SuiteTest, ending: Ending) -> tuple[Failure | None, str]:
        """Return the student's failure if it has a known cause, or else the test's own message.

        Raise if the test ended for a reason that is not the student's fault.
        """
        if self.client.fault:
            raise self.client.fault
        if obstacle := obstacle_of(ending.error, self.client, self._suite):
            raise CannotGrade.because(test, obstacle)
        overran_alone = self.client.failure is OVERRAN and not self.client.touched
        if overran_alone and not self._progress.is_short_of_time:
            slow = RubricError("it ran out of time by itself; raise AUTOGRADER_SECONDS")
            raise broken_suite(self._session.key.name, slow)
        if failure := cause_of(ending.error, self.client, self._suite):
            return failure, ""
        # A class may depend on what a failed test of another class should have stored.
        may_follow_a_failure = self._progress.has_failures and not isinstance(ending.error, OSError)
        if is_suites_fault(ending.error, self.client.touched or may_follow_a_failure, self._suite):
            assert ending.error
            raise broken_suite(self._session.key.name, ending.error)
        return None, ending.text
