"""What a key holds of an instructor's own suite."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class SuiteTest(NamedTuple):
    """One test of an instructor's suite. Its `task` is its class's name."""

    id: str
    task: str
    name: str
    points: float
    number: str | None
    visibility: str
    tags: tuple[str, ...]
    # The column that it fills, in place of earning points.
    leaderboard: str | None


class Suite(NamedTuple):
    """An instructor's gradescope-utils suite."""

    # By relative path: the test modules, and what they import and read.
    files: Mapping[str, bytes]
    test_files: tuple[str, ...]
    # The student's modules, the main one first, and the names that the suite takes from that one.
    modules: tuple[str, ...]
    names: tuple[str, ...]
    # Every name that it may ask of any of them, or "*" if it computes names.
    words: tuple[str, ...]
    # The files among `files` that student code may import.
    provided: tuple[str, ...]
    tests: tuple[SuiteTest, ...] = ()


def suite_from(stored: Any) -> Suite:
    """Return the Suite that a key stores as nested tuples."""
    return Suite(*stored)._replace(tests=tuple(SuiteTest(*test) for test in stored[-1]))
