"""Adds a folder's suite to its Key, listing the tests before there is any student."""

import math
import numbers
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock, Mock

from autograder.authoring.packages import distribution_of, import_names, providers_of
from autograder.authoring.suite.collect import collect
from autograder.errors import RubricError
from autograder.key.model import Key
from autograder.key.suite import Suite, SuiteTest
from autograder.suites.recorder import Recorder, broken_suite
from autograder.suites.workspace import Workspace

_VISIBILITIES = ("visible", "hidden", "after_due_date", "after_published")
_RUNNER_VISIBILITY = re.compile(rb"""^[^#\n]*\bvisibility\s*=\s*["'](\w+)""", re.MULTILINE)


def with_suite(key: Key | None, folder: Path) -> Key:
    """`key` is the rubric's, if there is one."""
    try:
        suite, libraries, data = collect(folder, key.module if key else None)
        suite = suite._replace(tests=tuple(_tests(suite, _default_visibility(folder))))
        if not suite.tests:
            raise RubricError("it has no unittest tests")
        packages, importable = _packages(folder, libraries)
    except (Exception, SystemExit) as error:
        raise broken_suite(folder.name, error) from error
    if key is None:
        module = suite.modules[0].rpartition(".")[2]
        key = Key(folder.name, folder.name, module, (), importable=importable, data=data)
    return replace(key, suite=suite, packages=tuple(dict.fromkeys([*key.packages, *packages])))


def _tests(suite: Suite, visibility: str) -> Iterator[SuiteTest]:
    anything: Any = MagicMock()
    workspace = Workspace(suite, lambda module, name: getattr(anything, name or "module"), lambda *_: None)
    reader = Recorder(None, True, 1, [], [], "")
    with workspace.opened():
        tests = [item for file in suite.test_files for item in workspace.load(file).items()]
    for title, test in tests:
        if isinstance(getattr(test, test._testMethodName), Mock):
            raise RubricError(f"{title} is decorated by student code, which cannot cross into a suite")
        points = reader.getWeight(test) or 0
        if not (isinstance(points, numbers.Real) and 0 <= float(points) < math.inf):
            raise RubricError(f"the weight of {title} must be a number, zero or more")
        if (shown := reader.getVisibility(test) or visibility) not in _VISIBILITIES:
            raise RubricError(f"the visibility of {title} must be one of {', '.join(_VISIBILITIES)}")
        column = reader.getLeaderboardData(test)[0]
        yield SuiteTest(
            id=title,
            task=type(test).__name__,
            name=reader.getDescription(test),
            points=0.0 if column else float(points),
            number=reader.getNumber(test),
            visibility=shown,
            tags=tuple(map(str, reader.getTags(test) or ())),
            leaderboard=str(column) if column else None,
        )


def _default_visibility(folder: Path) -> str:
    """run_tests.py never runs, but the tests that it would have hidden must stay hidden."""
    runner = folder / "run_tests.py"
    match = _RUNNER_VISIBILITY.search(runner.read_bytes()) if runner.is_file() else None
    return match[1].decode() if match else "visible"


def _packages(folder: Path, libraries: set[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The requirements beyond the engine's own, and their import names."""
    listing = folder / "requirements.txt"
    lines = listing.read_text(encoding="utf-8-sig").splitlines() if listing.is_file() else []
    wanted = [text for line in lines if (text := line.partition("#")[0].strip()) and text[0] != "-"]
    wanted = [text for text in wanted if distribution_of(text) not in ("numpy", "gradescope-utils")]
    wanted += [name for name in providers_of(libraries) if name not in map(distribution_of, wanted)]
    return tuple(wanted), import_names(wanted)
