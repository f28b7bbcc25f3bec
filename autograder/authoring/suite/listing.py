"""Lists a suite's tests, as plain data, by importing them."""

import unittest
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import Mock

from autograder.errors import RubricError
from autograder.key.suite import Suite
from autograder.suites.decorators import FoundTest
from autograder.suites.frameworks import framework_of
from autograder.suites.unittest_tests import uncollected_tests

_SETTINGS = ("weight", "visibility", "number", "tags", "leaderboard_column")


class ListedTest(NamedTuple):
    id: str
    task: str
    name: str
    # What its decorators and markers say, unchecked. A setting that none gives is None.
    settings: dict[str, Any]
    default_points: float
    is_of_test_case: bool


class Listing(NamedTuple):
    tests: list[ListedTest]
    # The tests that only pytest would run, if the framework is unittest.
    left_out: list[str]


def list_tests(suite: Suite, folder: Path) -> Listing:
    """Return the tests of a suite that lies in `folder`, with its imports set up."""
    tests = [_described(test) for test in framework_of(suite).find_tests(suite, folder)]
    return Listing(tests, uncollected_tests(suite) if suite.framework == "unittest" else [])


def _described(test: FoundTest) -> ListedTest:
    if isinstance(test.function, Mock):
        raise RubricError(f"{test.id} is decorated by student code")
    is_of_test_case = isinstance(getattr(test.function, "__self__", None), unittest.TestCase)
    settings = {name: test.setting(name) for name in _SETTINGS}
    return ListedTest(test.id, test.task, test.name, settings, test.default_points, is_of_test_case)
