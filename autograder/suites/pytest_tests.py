"""Finds and runs the tests of a pytest suite, with pytest itself."""

import itertools
import random
import unittest
import zlib
from collections.abc import Collection, Generator, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import NonCallableMock

import numpy as np
import pytest

from autograder.errors import AutograderError, RubricError
from autograder.key.suite import Suite, SuiteTest
from autograder.suites.decorators import FoundTest, forget_scores
from autograder.suites.pytest_session import Plugin, found_tests, retire_conftests, run_pytest
from autograder.suites.recorder import Ending, Recorder, ending_of, rendered, skipped

# Taken now, since a suite's own calls of these are watched.
_SEEDERS = random.seed, np.random.seed


def _seed_for(title: str) -> None:
    """Make the suite's unseeded draws the same for every student, and unrelated to the host's."""
    for seed in _SEEDERS:
        seed(zlib.crc32(title.encode()))


def find_tests(suite: Suite, folder: Path) -> list[FoundTest]:
    finder = _Finder(suite)
    # Planning the set-up runs no fixture, but shows any that is missing.
    options = ["--setup-plan", "--override-ini=empty_parameter_set_mark=fail_at_collect"]
    run_pytest(folder, [*options, *(str(folder / file) for file in suite.test_files)], finder, suite.plugins)
    if finder.errors:
        raise finder.errors[0]
    return finder.tests


def run_tests(suite: Suite, folder: Path, pending: Sequence[SuiteTest], recorder: Recorder) -> None:
    """Run the pending tests until the host is lost, and record at least one of them."""
    runner = _Runner(folder, pending, recorder)
    files = dict.fromkeys(str(folder / test.file) for test in pending)
    tests = list(pending)
    # pytest starts by importing conftest.py.
    recorder.begin()
    try:
        run_pytest(folder, files, runner, suite.plugins)
    except (KeyboardInterrupt, AutograderError):
        raise
    except BaseException as error:
        runner.errors.append(error)
    for fault in runner.errors:
        if isinstance(fault, KeyboardInterrupt | AutograderError):
            raise fault
    has_recorded = len(runner.pending) < len(tests)
    if not has_recorded:
        ending = _ending_of(runner.errors[0]) if runner.errors else None
        recorder.record_unrun([(test, None) for test in tests], ending)


class _Collector(Plugin):
    """Keeps the exceptions that pytest would only print."""

    def __init__(self, student_modules: Collection[str] = ()) -> None:
        super().__init__(student_modules)
        self.errors: list[BaseException] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except BaseException as error:
            self.errors.append(_cause_of(error))
            raise

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.errors.append(excinfo.value)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.errors.append(excinfo.value)


class _Finder(_Collector):
    def __init__(self, suite: Suite) -> None:
        super().__init__(suite.modules)
        self.tests: list[FoundTest] = []

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Class) and not issubclass(collector.obj, unittest.TestCase):
            has_tests = any(map(collector.funcnamefilter, dir(collector.obj)))
            if has_tests and collector.obj.__init__ is not object.__init__:
                problem = f"pytest leaves out {collector.nodeid}, because it has an __init__"
                self.errors.append(RubricError(problem))

    def pytest_make_parametrize_id(self, val: object) -> str | None:
        """Name one of the student's functions as pytest would, though only a mock stands for it here."""
        return str(val._mock_name) if isinstance(val, NonCallableMock) else None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        # As in grading, so that a case which is drawn at import has its own values in its name.
        _seed_for(collector.nodeid)
        report = yield
        if report.skipped:
            self.errors.append(RubricError(f"pytest skips all of {collector.nodeid}: {report.longrepr[2]}"))
        elif report.failed:
            self.errors.append(_cause_of(report.call.excinfo.value))
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        self.tests = list(found_tests(session.items).values())
        retire_conftests(session.config)
        return (yield)

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and isinstance(call.excinfo.value, pytest.FixtureLookupError):
            fixture = call.excinfo.value.argname
            self.errors.append(RubricError(f"{item.nodeid} needs a fixture {fixture}, and there is none"))


class _Runner(_Collector):
    def __init__(self, folder: Path, tests: Sequence[SuiteTest], recorder: Recorder) -> None:
        super().__init__()
        self.pending = {test.id: test for test in tests}
        self._folder = folder
        self._recorder = recorder
        self._ending: Ending | None = None
        self._output = ""

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        if not isinstance(collector, pytest.Module):
            report = yield
        else:
            with self._recorder.importing(collector.nodeid):
                report = yield
        if not report.passed:
            self._fail_tests_under(collector.path, _ending_of(_cause_of(report.call.excinfo.value)))
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        found = found_tests(session.items)
        items = [item for item in session.items if found[item].id in self.pending]
        try:
            for item, following in itertools.pairwise([*items, None]):
                if item is None or self._recorder.has_lost_host:
                    break
                self._run(item, following, found[item])
        finally:
            retire_conftests(session.config)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        self._output = report.capstdout + report.capstderr
        if self._ending is None and not report.passed:
            if call.excinfo:
                self._ending = _ending_of(call.excinfo.value)
            else:
                # It was expected to fail, and did not.
                self._ending = Ending(text=str(report.longrepr))
        return report

    def _run(self, item: pytest.Item, following: pytest.Item | None, found: FoundTest) -> None:
        self._ending, self._output = None, ""
        forget_scores(found.function)
        self._recorder.begin(getattr(item, "cls", None), getattr(item, "module", None))
        try:
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        except pytest.exit.Exception as error:
            self._recorder.record(self.pending.pop(found.id), found.function, ending_of(error), "")
            raise
        ending = self._ending or Ending()
        self._recorder.record(self.pending.pop(found.id), found.function, ending, self._output)

    def _fail_tests_under(self, path: Path, ending: Ending) -> None:
        """Fail the tests of a failed import. If the host is lost, stop: later imports would fail too."""
        tests = [test for test in self.pending.values() if (self._folder / test.file).is_relative_to(path)]
        if not tests:
            return
        for test in tests:
            del self.pending[test.id]
        self._recorder.record_unrun([(test, None) for test in tests], ending)
        if self._recorder.has_lost_host:
            pytest.exit("The host is lost.")


def _ending_of(error: BaseException) -> Ending:
    if isinstance(error, pytest.skip.Exception):
        return skipped(rendered(error.__str__))
    if isinstance(error, pytest.fail.Exception):
        return ending_of(AssertionError(rendered(error.__str__)))
    return ending_of(error)


def _cause_of(error: BaseException) -> BaseException:
    """Return the exception of a failed import, which pytest wraps in one of its own."""
    is_wrapper = type(error).__module__.startswith("_pytest.")
    return error.__cause__ if is_wrapper and error.__cause__ else error
