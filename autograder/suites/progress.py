"""Which of a suite's tests are settled, and how much time the next may take."""

import time
from collections.abc import Iterable

from autograder.key.suite import SuiteTest
from autograder.report.model import LeaderboardEntry, Result
from autograder.sandbox.process import Limit

_CALLS_A_TEST = 6
# Of the grading time, each test leaves this much for every test after it.
_RESERVED_SECONDS = 1.0


class Progress:
    def __init__(self) -> None:
        self.results: dict[str, Result] = {}
        self.leaderboard: list[LeaderboardEntry] = []
        self.pending: list[SuiteTest] = []
        self.deadline = 0.0
        # Whether the grading time has cut the present test's own time short.
        self.is_hurried = False

    def start(self, tests: Iterable[SuiteTest], deadline: float) -> None:
        self.pending, self.deadline = list(tests), deadline

    def limit(self, seconds: float) -> Limit:
        left, tests = self.deadline - time.monotonic(), max(len(self.pending), 1)
        share = left - (tests - 1) * min(left / tests, _RESERVED_SECONDS)
        self.is_hurried = share < _CALLS_A_TEST * seconds
        return Limit(seconds, time.monotonic() + min(share, _CALLS_A_TEST * seconds))

    def settle(self, test: SuiteTest, result: Result) -> None:
        self.results[test.id] = result
        self.pending.remove(test)

    @property
    def has_failures(self) -> bool:
        return not all(result.passed for result in self.results.values())
