"""The process of a plain run. It writes each test's PlainResult, or else the Listing, to results.json."""

import io
import json
import os
import random
import sys
import unittest
from collections.abc import Generator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from gradescope_utils.autograder_utils import files as submitted_files
from gradescope_utils.autograder_utils.json_test_runner import JSONTestResult, JSONTestRunner

from autograder.authoring.suite.listing import list_tests
from autograder.authoring.suite.plain import PlainResult
from autograder.key.suite import Suite
from autograder.suites.decorators import forget_scores
from autograder.suites.hypothesis_profile import load_hypothesis_profile
from autograder.suites.pytest_session import Plugin, found_tests, retire_conftests, run_pytest
from autograder.suites.unittest_tests import load_cases


def main(job: dict[str, Any]) -> None:
    suite, top = Suite(**job["suite"]), Path(job["top"])
    source = top / "source"
    suite = suite._replace(files={file: (source / file).read_bytes() for file in suite.test_files})
    load_hypothesis_profile(suite)
    os.chdir(source / suite.working_folder)
    sys.path[:0] = [str(source / folder) for folder in suite.import_folders]
    for module in suite.modules:
        sys.modules.pop(module.partition(".")[0], None)
        # A course may have students install their package from src/.
        sys.path.append(str(source / _import_folder_of(suite, module)))
    submitted_files.check_submitted_files.__defaults__ = (str(top / "submission"),)
    random.seed(job["seed"])
    np.random.seed(job["seed"])
    run = _with_pytest if suite.framework == "pytest" else _with_unittest
    results = list_tests(suite, source) if job["only_lists"] else run(suite, source)
    (top / "results.json").write_text(json.dumps(results, default=float), encoding="utf-8")


def _import_folder_of(suite: Suite, module: str) -> Path:
    """Return the folder from which the module's name leads to its file."""
    path = Path(suite.path_of(module).removesuffix("/__init__.py"))
    return Path(*path.parts[: -len(module.split("."))])


def _with_unittest(suite: Suite, source: Path) -> dict[str, PlainResult]:
    cases: dict[str, unittest.TestCase] = {}
    results: dict[str, PlainResult] = {}
    for file in suite.test_files:
        try:
            cases |= load_cases(suite, source, file)
        except Exception as error:
            results[file] = PlainResult(message=f"{type(error).__name__}: {error}")
    results |= dict.fromkeys(cases, PlainResult())
    titles = {id(case): title for title, case in cases.items()}

    class Result(JSONTestResult):  # type: ignore[misc]
        def processResult(self, test: unittest.TestCase, err: Any = None) -> None:
            # A fixture's failure comes without a test, and gradescope-utils would crash on it.
            if id(test) in titles:
                entry = self.buildResult(test, err)
                passed, score = entry["status"] == "passed", float(entry.get("score", 0.0))
                results[titles[id(test)]] = PlainResult(passed, score, entry.get("output", ""))

        def addSkip(self, test: unittest.TestCase, reason: str) -> None:
            if id(test) in titles:
                results[titles[id(test)]] = PlainResult(message=f"Skipped: {reason}", was_skipped=True)

    runner = JSONTestRunner(io.StringIO())
    runner.resultclass = Result
    runner.run(unittest.TestSuite(cases.values()))
    return results


def _with_pytest(suite: Suite, source: Path) -> dict[str, PlainResult]:
    reporter = _Reporter(suite)
    run_pytest(source, [str(source / file) for file in suite.test_files], reporter, suite.plugins)
    return reporter.results


class _Reporter(Plugin):
    def __init__(self, suite: Suite) -> None:
        super().__init__(suite.modules)
        self.results: dict[str, PlainResult] = {}

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.results[report.nodeid] = PlainResult(message=report.longreprtext.strip().rpartition("\n")[2])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        self._found = found_tests(session.items)
        try:
            return (yield)
        finally:
            retire_conftests(session.config)

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        forget_scores(self._found[item].function)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, Any]:
        report = yield
        test = self._found[item]
        result = self.results.get(test.id, PlainResult(True, None, ""))
        if result.passed and not report.passed:
            message = call.excinfo.exconly() if call.excinfo else ""
            was_skipped = report.skipped and not hasattr(report, "wasxfail")
            result = result._replace(passed=False, message=message, was_skipped=was_skipped)
        score = test.setting("score")
        self.results[test.id] = result._replace(score=None if score is None else float(score))
        return report


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
