"""Which of a suite's tests are settled, and how much time the next may take."""

import time
from collections.abc import Iterable

from autograder.key.suite import SuiteTest
from autograder.report.model import LeaderboardEntry, Result
from autograder.sandbox.process import Limit

# A test's time by the clock, as a multiple of one call's CPU time.
_CLOCK_MULTIPLE = 6
# Of the grading time, each test leaves this much for every test after it.
_RESERVED_SECONDS = 1.0


class Progress:
    def __init__(self) -> None:
        self.results: dict[str, Result] = {}
        self.leaderboard: list[LeaderboardEntry] = []
        self.pending: list[SuiteTest] = []
        self.deadline = 0.0
        # Whether the deadline leaves the current test less than its usual time.
        self.is_short_of_time = False

    def start(self, tests: Iterable[SuiteTest], deadline: float) -> None:
        self.pending, self.deadline = list(tests), deadline

    def limit(self, call_seconds: float) -> Limit:
        """Return the limit of a test that starts now, and whose calls may each take `call_seconds`."""
        time_left = self.deadline - time.monotonic()
        test_count = max(len(self.pending), 1)
        reserved = (test_count - 1) * min(time_left / test_count, _RESERVED_SECONDS)
        available, usual = time_left - reserved, _CLOCK_MULTIPLE * call_seconds
        self.is_short_of_time = available < usual
        return Limit(call_seconds, time.monotonic() + min(available, usual))

    def settle(self, test: SuiteTest, result: Result) -> None:
        self.results[test.id] = result
        self.pending.remove(test)

    @property
    def has_failures(self) -> bool:
        return not all(result.passed for result in self.results.values())
