"""Adds a folder's suite to its Key, listing the tests before there is any student."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import MagicMock

from autograder.authoring.imports import preloaded
from autograder.authoring.packages import import_names, providers_of
from autograder.authoring.suite.collect import Collected, ask_for_tests, collect
from autograder.authoring.suite.folder import SuiteFolder
from autograder.authoring.suite.listing import ListedTest, Listing, list_tests
from autograder.authoring.suite.packages import (
    absent_packages,
    pytest_plugins,
    refuse_skips_for_packages,
    requirements_of,
)
from autograder.authoring.suite.plain import list_plainly
from autograder.authoring.suite.runner import SuiteRunner
from autograder.authoring.suite.settings import VISIBILITIES, OpenQuestion, Settings, read_settings
from autograder.authoring.suite.solutions import skeletons_of, solution_of
from autograder.errors import RubricError
from autograder.key.model import Key
from autograder.key.suite import Framework, Suite, SuiteTest
from autograder.suites.frameworks import framework_of
from autograder.suites.recorder import broken_suite, ending_of
from autograder.suites.workspace import Workspace


class _Reading(NamedTuple):
    """The folder as one framework sees it."""

    collected: Collected
    packages: tuple[str, ...]
    importable: tuple[str, ...]
    listing: Listing


def with_suite(key: Key | None, path: Path) -> Key:
    """Return the key with the folder's suite in it. `key` is the rubric's, if there is one."""
    try:
        return _with_suite(key, SuiteFolder(path.resolve()))
    except OpenQuestion as question:
        raise RubricError(f"The suite of {path.name} leaves a question open: {question}") from None
    except (Exception, SystemExit) as error:
        raise broken_suite(path.name, error) from error


def _with_suite(key: Key | None, folder: SuiteFolder) -> Key:
    settings, runner = read_settings(folder.path), SuiteRunner(folder)
    graded = (key.student_files or [f"{key.module}.py"]) if key else []
    uses_utils = any("gradescope_utils" in folder.text(file) for file in folder.files if file.endswith(".py"))
    framework = settings.framework or runner.framework or ("unittest" if uses_utils else "pytest")
    reading = _read(folder, settings, runner, framework, graded)
    if reading.listing.left_out and not settings.framework:
        if runner.exists:
            doubt = f"{runner.name} never runs {reading.listing.left_out[0]}, which is in no TestCase."
            raise OpenQuestion(
                f"{doubt} To grade such tests too, say pytest instead.", "framework", "unittest"
            )
        reading = _read(folder, settings, runner, "pytest", graded)
    if not reading.listing.tests:
        raise ask_for_tests(folder)
    visibility = settings.visibility or runner.visibility()
    tests = tuple(_checked(test, visibility, uses_utils) for test in reading.listing.tests)
    suite = reading.collected.suite._replace(tests=tests)

    key = key or _key_without_rubric(folder, settings, suite, reading.collected.tree)
    return replace(
        key,
        suite=suite,
        data={**reading.collected.data, **key.data},
        packages=tuple(dict.fromkeys([*key.packages, *reading.packages])),
        importable=tuple(sorted({*key.importable, *reading.importable})),
        preloaded=tuple(sorted({*key.preloaded, *_preloaded(reading)})),
    )


def _key_without_rubric(folder: SuiteFolder, settings: Settings, suite: Suite, tree: Sequence[str]) -> Key:
    name, main_module = folder.path.name, suite.modules[0].rpartition(".")[2]
    key = Key(name, name, main_module, (), skeletons=skeletons_of(folder, settings, suite.student_files))
    if not tree:
        return key
    # Uploads are then arranged as for a rubric of several files.
    given = {file: suite.files[file] for file in suite.provided}
    return replace(key, student_files=tuple(tree), given=given)


def _read(
    folder: SuiteFolder, settings: Settings, runner: SuiteRunner, framework: Framework, graded: Sequence[str]
) -> _Reading:
    collected = collect(folder, settings, runner, framework, graded)
    suite = collected.suite
    refuse_skips_for_packages(folder, collected.scripts, suite.modules)
    is_pytest = framework == "pytest"
    packages = requirements_of(folder, collected.libraries | ({"pytest"} if is_pytest else set()))
    importable = import_names(packages)
    suite = suite._replace(
        plugins=pytest_plugins(packages) if is_pytest else (), absent_packages=absent_packages(folder)
    )
    return _Reading(collected._replace(suite=suite), packages, importable, _listing(folder, suite))


def _listing(folder: SuiteFolder, suite: Suite) -> Listing:
    """Return the tests as they are with a mock for student code or, if that fails, with the solution."""
    mock: Any = MagicMock()
    workspace = Workspace(suite, lambda _: lambda name: getattr(mock, name or "module"), lambda *_: None)
    # Import the framework first, since one of the suite's modules may have the name of one that it needs.
    framework_of(suite)
    failure: Exception | None = None
    try:
        with workspace.opened() as place:
            listing = list_tests(suite, place)
    except ModuleNotFoundError as error:
        raise _ask_about_missing(suite, error) from None
    except Exception as error:
        failure = error
    solution = solution_of(folder.path, suite)
    is_solved = all(suite.path_of(module) in solution for module in suite.modules)
    # A loop over a mock is empty, and might have made tests.
    has_looped = any(name.endswith("__iter__") for name, _, _ in mock.mock_calls)
    if is_solved and (has_looped or failure):
        return list_plainly(suite, solution)
    if failure and mock.mock_calls:
        need = "it runs student code while it is imported, so add your solution to its folder"
        raise RubricError(f"{need}. Without one: {ending_of(failure).text}")
    if failure:
        raise failure
    return listing


def _ask_about_missing(suite: Suite, error: ModuleNotFoundError) -> Exception:
    if not error.name:
        return error
    doubt = f"it imports {error.name}, which is not installed here. If it is a package, install it."
    files = [*suite.student_files, f"{error.name.replace('.', '/')}.py"]
    return OpenQuestion(doubt, "student_files", files, only_if="students write it")


def _preloaded(reading: _Reading) -> tuple[str, ...]:
    """Return what hosts import ahead of time: the libraries whose values may cross, and PyTorch."""
    libraries = reading.collected.libraries - {"pytest"} | {"torch"}.intersection(reading.importable)
    modules = preloaded(providers_of(libraries), (), ())
    # Any preloading readies a host for the values of libraries that only student code imports.
    has_packages = any(package != "pytest" for package in reading.packages)
    return modules or (("numpy",) if has_packages else ())


def _checked(test: ListedTest, default_visibility: str, uses_utils: bool) -> SuiteTest:
    """Return the test with its defaults filled in. Raise if a decorator or a marker gives a bad value."""
    # gradescope-utils gives nothing for a TestCase's test that has no weight.
    default_points = 0.0 if uses_utils and test.is_of_test_case else test.default_points
    given = {name: value for name, value in test.settings.items() if value is not None}
    points = given.get("weight", default_points)
    if not (isinstance(points, numbers.Real) and 0 <= float(points) < math.inf):
        raise RubricError(f"the weight of {test.id} must be a number, zero or more")
    visibility = given.get("visibility", default_visibility)
    if visibility not in VISIBILITIES:
        raise RubricError(f"the visibility of {test.id} must be one of {', '.join(VISIBILITIES)}")
    column, number = given.get("leaderboard_column"), given.get("number")
    name = test.name
    if visibility != "visible" and test.id.endswith("]"):
        # pytest puts a case's inputs in its name, whereas the id only numbers it.
        name = name.partition("[")[0] + test.id[test.id.rindex("[") :]
    return SuiteTest(
        id=test.id,
        task=test.task,
        name=name,
        points=0.0 if column else float(points),
        number=None if number is None else str(number),
        visibility=visibility,
        tags=tuple(map(str, given.get("tags", ()))),
        leaderboard=str(column) if column else None,
    )
