"""Finds and runs the tests of a gradescope-utils suite, with unittest."""

import io
import itertools
import sys
import unittest
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path, PurePosixPath
from types import FunctionType
from typing import Any

from autograder.errors import AutograderError
from autograder.key.suite import Suite, SuiteTest
from autograder.suites.decorators import FoundTest, forget_scores
from autograder.suites.recorder import Ending, Recorder, ending_of, rendered, skipped
from autograder.suites.sources import Script


def find_tests(suite: Suite, folder: Path) -> list[FoundTest]:
    cases = (item for file in suite.test_files for item in load_cases(suite, folder, file).items())
    return [
        FoundTest(title, type(case).__name__, case.shortDescription() or str(case), _function_of(case))
        for title, case in cases
    ]


def uncollected_tests(suite: Suite) -> list[str]:
    """Return the functions and classes that look like tests, though unittest neither runs nor uses them."""
    scripts = {file: Script(file, suite.files[file]) for file in suite.test_files}
    nodes = [node for script in scripts.values() for node in script.nodes]
    used = {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}
    found = []
    for file in scripts:
        module = import_module(_module_name(suite, file))
        for name, value in vars(module).items():
            if _looks_like_a_test(name, value) and value.__module__ == module.__name__ and name not in used:
                found.append(f"{name} in {file}")
    return found


def run_tests(suite: Suite, folder: Path, pending: Sequence[SuiteTest], recorder: Recorder) -> None:
    """Run the first class of the pending tests, and record at least one of them."""
    _, of_one_class = next(itertools.groupby(pending, lambda test: test.id.rpartition(".")[0]))
    tests = list(of_one_class)
    cases: dict[SuiteTest, unittest.TestCase] = {}
    result = _Result(cases, recorder)
    # Python imports a file once, so its failure costs every class in it.
    at_stake = [test for test in pending if test.file == tests[0].file]
    try:
        with recorder.importing(tests[0].file):
            loaded = load_cases(suite, folder, tests[0].file)
        at_stake = tests
        cases |= {test: loaded[test.id] for test in tests if test.id in loaded}
        if cases:
            result.begin(next(iter(cases.values())))
            unittest.TestSuite(cases.values()).run(result)
    except (KeyboardInterrupt, AutograderError):
        raise
    except BaseException as error:
        result.ending = ending_of(error)
    if not result.has_recorded:
        functions = {test: _function_of(case) for test, case in cases.items()}
        recorder.record_unrun([(test, functions.get(test)) for test in at_stake], result.ending)


def load_cases(suite: Suite, folder: Path, file: str) -> dict[str, unittest.TestCase]:
    """Return a file's tests, by ids that are the same on every import."""
    module = import_module(_module_name(suite, file))
    if Path(module.__file__ or "") != folder / file:
        raise ImportError(f"{file} has the name of another module")
    loader = unittest.TestLoader()
    found: dict[str, unittest.TestCase] = {}
    for case in _flatten(loader.loadTestsFromModule(module)):
        title = f"{file}::{type(case).__name__}.{case._testMethodName}"
        found[f"{title}-{len(found)}" if title in found else title] = case
    if loader.errors:
        raise ImportError(str(loader.errors[0]).strip().rpartition("\n")[2])
    return found


class _Result(unittest.TestResult):
    """Gives each test exactly one ending. gradescope-utils lists some tests twice, and others never."""

    def __init__(self, cases: Mapping[SuiteTest, unittest.TestCase], recorder: Recorder) -> None:
        super().__init__()
        self._cases = cases
        self._recorder = recorder
        self._output = io.StringIO()
        # Outside any test, this is the ending of a class's or a module's fixture.
        self.ending: Ending | None = None
        self.has_recorded = False

    def begin(self, case: unittest.TestCase) -> None:
        self._recorder.begin(case, sys.modules.get(type(case).__module__))

    def startTest(self, test: unittest.TestCase) -> None:
        self.ending = None
        sys.stdout = sys.stderr = self._output = io.StringIO()
        forget_scores(_function_of(test))
        self.begin(test)

    def stopTest(self, test: unittest.TestCase) -> None:
        ending = self.ending or Ending(text="The test was interrupted.")
        self.ending = None
        output = "" if self._output.closed else self._output.getvalue()
        listed = next(listed for listed, case in self._cases.items() if case is test)
        self._recorder.record(listed, _function_of(test), ending, output)
        self.has_recorded = True
        self.begin(test)
        if self._recorder.has_lost_host:
            self.stop()

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.ending = self.ending or Ending()

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.ending = self.ending or ending_of(err[1])

    addFailure = addExpectedFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: Any, err: Any) -> None:
        if err and not self.ending:
            self.ending = Ending(err[1], f"{ending_of(err[1]).text} {rendered(subtest._subDescription)}")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.ending = self.ending or skipped(reason)

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        text = "It is marked as an expected failure, so it earns no points."
        self.ending = self.ending or Ending(text=text)


def _looks_like_a_test(name: str, value: object) -> bool:
    if not isinstance(value, type):
        return name.startswith("test") and isinstance(value, FunctionType)
    has_tests = any(member.startswith("test") for member in dir(value))
    return name.startswith("Test") and has_tests and not issubclass(value, unittest.TestCase)


def _module_name(suite: Suite, file: str) -> str:
    """Return the name under which unittest's discovery imports a file."""
    path = PurePosixPath(file).with_suffix("")
    has_relative_import = b"\nfrom ." in b"\n" + suite.files[file]
    tops = [top for top in suite.import_folders if path.is_relative_to(top)]
    return ".".join(path.relative_to(tops[-1] if has_relative_import else tops[0]).parts)


def _function_of(case: unittest.TestCase) -> Any:
    return getattr(case, case._testMethodName)


def _flatten(tests: Any) -> Iterator[unittest.TestCase]:
    for test in tests:
        yield from _flatten(test) if isinstance(test, unittest.TestSuite) else [test]
