"""The two ways to run tests. Each is imported only when needed, since pytest is slow to import."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from autograder.key.suite import Suite, SuiteTest
from autograder.suites.decorators import FoundTest
from autograder.suites.recorder import Recorder


class Framework(Protocol):
    def find_tests(self, suite: Suite, folder: Path) -> list[FoundTest]: ...

    def run_tests(
        self, suite: Suite, folder: Path, pending: Sequence[SuiteTest], recorder: Recorder
    ) -> None: ...


def framework_of(suite: Suite) -> Framework:
    if suite.framework == "pytest":
        from autograder.suites import pytest_tests

        return pytest_tests
    from autograder.suites import unittest_tests

    return unittest_tests
