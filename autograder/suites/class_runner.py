"""One import of a suite, with one host. It lasts until the tests end or the host is lost."""

import io
import math
import random
import sys
import unittest
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from gradescope_utils.autograder_utils import files as submitted_files
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

from autograder.errors import AutograderError, RubricError
from autograder.key.suite import Suite, SuiteTest
from autograder.report.model import LeaderboardEntry
from autograder.sandbox.answers import Failure
from autograder.sandbox.session import Session
from autograder.suites.arguments import replaced
from autograder.suites.guards import OVERRAN, files_guarded, guarded_builtins, watched
from autograder.suites.progress import Progress
from autograder.suites.proxy_client import ProxyClient
from autograder.suites.recorder import Ending, Recorder, broken_suite, ending_of
from autograder.suites.student import absence, is_submitted, loaded_name, mark_uploads
from autograder.suites.verdicts import cause_of, is_suites_fault, result_of
from autograder.suites.workspace import Workspace
from autograder.values.references import Target

# CPU time for one call, unless a test class or its module sets AUTOGRADER_SECONDS.
CALL_SECONDS = 10.0


class ClassRunner:
    def __init__(self, suite: Suite, session: Session, progress: Progress) -> None:
        self._suite, self._session, self._progress = suite, session, progress
        self._workspace = Workspace(suite, self._get, self._lacks)
        self._modules: dict[str, Any] = {}
        self._loaded: dict[str, dict[str, unittest.TestCase]] = {}
        self._touched_by_import = False

    @contextmanager
    def opened(self) -> Iterator["ClassRunner"]:
        with ExitStack() as stack:
            self._session.retire()
            stack.callback(self._session.retire)
            folder = stack.enter_context(self._workspace.opened())
            self.client = client = ProxyClient(self._session, folder)
            stack.callback(client.give_up, OVERRAN)
            mark_uploads(self._suite, self._session.program, folder / "submission")
            self._workspace.builtins.update(guarded_builtins(client))
            # Random inputs are the same for every student, and unrelated to the host's own random numbers.
            self._seeders = random.seed, np.random.seed
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state())
            for guard in (
                client.outbox.seeding(random),
                client.outbox.seeding(np.random),
                replaced(submitted_files, "check_submitted_files", self._missing_files),
                files_guarded(client, self._suite, folder),
                watched(client, folder),
            ):
                stack.enter_context(guard)
            yield self

    def run(self, group: list[SuiteTest]) -> None:
        """Settles at least one of these tests, which are of one class."""
        self.client.begin(self._progress.limit(CALL_SECONDS))
        self.client.touched = self._touched_by_import
        file, cases = group[0].id.partition("::")[0], {}
        try:
            if file not in self._loaded:
                self._seed(file)
                self._loaded[file] = self._workspace.load(file)
                self._touched_by_import |= self.client.touched
            cases = {test: self._loaded[file][test.id] for test in group if test.id in self._loaded[file]}
            self._seed(group[0].id)
            ending = self._run_class(cases) if cases else None
        except (KeyboardInterrupt, AutograderError):
            raise
        except BaseException as error:
            ending = ending_of(error)
        if self.client.fault:
            raise self.client.fault
        # The import or a fixture failed, unless some test ran.
        if all(test in self._progress.pending for test in group):
            failure, text = self._judge(ending or Ending(text="Your code keeps this test from running."))
            for test in group:
                case = cases.get(test)
                hide_errors_text = case and getattr(
                    getattr(case, case._testMethodName), "__hide_errors__", None
                )
                self._progress.settle(test, result_of(test, {"output": text}, failure, hide_errors_text))

    def _run_class(self, cases: dict[SuiteTest, unittest.TestCase]) -> Ending | None:
        tests = {id(case): test for test, case in cases.items()}
        first = next(iter(cases.values()))
        default = getattr(sys.modules.get(type(first).__module__), "AUTOGRADER_SECONDS", CALL_SECONDS)
        seconds = float(getattr(first, "AUTOGRADER_SECONDS", default))
        if not 0 < seconds < math.inf:
            raise ValueError("AUTOGRADER_SECONDS must be a positive number")

        def on_start(recorder: Recorder, case: unittest.TestCase) -> None:
            self.client.begin(self._progress.limit(seconds))

        def on_stop(recorder: Recorder, case: unittest.TestCase, ending: Ending) -> None:
            self._record(recorder, tests[id(case)], case, ending)
            self.client.begin(self._progress.limit(seconds))
            if self.client.has_given_up:
                recorder.stop()

        runner = JSONTestRunner(io.StringIO(), buffer=False, failure_prefix="")
        runner.resultclass = type("Recorder", (Recorder,), {"on_start": on_start, "on_stop": on_stop})
        self.client.begin(self._progress.limit(seconds))
        return runner.run(unittest.TestSuite(cases.values())).ending  # type: ignore[no-any-return]

    def _record(self, recorder: Recorder, test: SuiteTest, case: unittest.TestCase, ending: Ending) -> None:
        failure, text = self._judge(ending)
        entry = recorder.buildResult(case, (None, text) if text else None)
        if failure or ending.text:
            # Partial credit is often explained by failing. Full marks and a failure contradict each other.
            is_partial = ending.error and not self.client.failure and entry.get("score", 0) < test.points
            entry |= {"score": (recorder.getScore(case) or 0.0) if is_partial else 0.0, "status": "failed"}
        elif test.leaderboard and (value := recorder.buildLeaderboardEntry(case))["value"] is not None:
            self._progress.leaderboard.append(
                LeaderboardEntry(test.leaderboard, value["value"], value["order"])
            )
        self._progress.settle(test, result_of(test, entry, failure, recorder.getHideErrors(case)))

    def _judge(self, ending: Ending) -> tuple[Failure | None, str]:
        """The cause of a failure, or else the test's own words for it."""
        if self.client.fault:
            raise self.client.fault
        if self.client.failure is OVERRAN and not self.client.touched and not self._progress.is_hurried:
            slow = RubricError("it ran out of time by itself; raise AUTOGRADER_SECONDS")
            raise broken_suite(self._session.key.name, slow)
        if failure := cause_of(ending.error, self.client, self._suite):
            return failure, ""
        # A class may depend on what a failed test of another class should have stored.
        inherited = self._progress.has_failures and not isinstance(ending.error, OSError)
        if is_suites_fault(ending.error, self.client.touched or inherited, self._suite):
            assert ending.error
            raise broken_suite(self._session.key.name, ending.error)
        return None, ending.text

    def _seed(self, title: str) -> None:
        for seed in self._seeders:
            seed(zlib.crc32(title.encode()))

    def _get(self, module: str, name: str | None) -> Any:
        error: Exception = ModuleNotFoundError(f"No module named {module!r}", name=module)
        if (loaded := loaded_name(self._suite, self._session.program, module)) is not None:
            if module not in self._modules:
                is_main = module == self._suite.modules[0]
                target = Target(self._session.key.module if is_main else loaded)
                self._modules[module] = self.client.ask("identity", target)
            try:
                return (
                    self.client.ask("getattr", self._modules[module], name) if name else self._modules[module]
                )
            except AttributeError:
                error = AttributeError(f"module {module!r} has no attribute {name!r}")
        self.client.touched = True
        vars(error)["_failure_"] = absence(self._suite, self._session, module, name)
        raise error

    def _lacks(self, module: str, name: str | None) -> None:
        self.client.failure = self.client.failure or absence(self._suite, self._session, module, name)

    def _missing_files(self, paths: Iterable[str], base: str = "") -> list[str]:
        self.client.touched = True
        return [path for path in paths if not is_submitted(self._suite, self._session.program, str(path))]
