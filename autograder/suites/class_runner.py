"""One import of a suite, with one host. It lasts until the tests end or the host is lost."""

import math
import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from gradescope_utils.autograder_utils import files as submitted_files

from autograder.errors import RubricError
from autograder.key.suite import Suite, SuiteTest
from autograder.sandbox.answers import Failure
from autograder.sandbox.session import Session
from autograder.suites.arguments import replaced
from autograder.suites.decorators import hide_errors_text, leaderboard_entry, score_set_by
from autograder.suites.frameworks import framework_of
from autograder.suites.guards import OVERRAN, files_guarded, guarded_builtins, watched
from autograder.suites.progress import Progress
from autograder.suites.proxy_client import ProxyClient
from autograder.suites.recorder import Ending, broken_suite, seed_for, shortened
from autograder.suites.student import absence, is_submitted, loaded_name, mark_uploads
from autograder.suites.verdicts import cause_of, is_suites_fault, result_of
from autograder.suites.workspace import Workspace
from autograder.values.references import Target

# CPU time for one call, unless a test class or its module sets AUTOGRADER_SECONDS.
CALL_SECONDS = 10.0


class ClassRunner:
    """The Recorder for whichever framework runs the tests."""

    def __init__(self, suite: Suite, session: Session, progress: Progress) -> None:
        self._suite, self._session, self._progress = suite, session, progress
        self._workspace = Workspace(suite, self._get, self._lacks)
        self._modules: dict[str, Any] = {}
        self._framework = framework_of(suite)
        self._imported: set[str] = set()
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
            self._seed("")
            yield self

    @property
    def has_lost_host(self) -> bool:
        return self.client.has_given_up

    def run(self) -> None:
        """Settle at least one of the pending tests."""
        self.client.touched = self._touched_by_import
        self._framework.run_tests(self._suite, self._workspace.folder, self._progress.pending, self)
        if self.client.fault:
            raise self.client.fault

    @contextmanager
    def importing(self, file: str) -> Iterator[None]:
        self.begin()
        if file not in self._imported:
            self._seed(file)
        yield
        if file not in self._imported:
            self._imported.add(file)
            self._touched_by_import |= self.client.touched

    def begin(self, *owners: Any) -> None:
        settings = (owner.AUTOGRADER_SECONDS for owner in owners if hasattr(owner, "AUTOGRADER_SECONDS"))
        seconds = float(next(settings, CALL_SECONDS))
        if not 0 < seconds < math.inf:
            raise broken_suite(self._session.key.name, RubricError("AUTOGRADER_SECONDS must be above zero"))
        self.client.begin(self._progress.limit(seconds))

    def record(self, test: SuiteTest, function: Any, ending: Ending, output: str) -> None:
        failure, text = self._judge(test, ending)
        score = score_set_by(function, test.points)
        has_failed = bool(failure or ending.text)
        if has_failed:
            # Partial credit is often explained by failing. Full marks and a failure contradict each other.
            is_partial = ending.error and not self.client.failure and score != test.points
            score = score if is_partial and score else 0.0
        elif score is None:
            score = test.points
        if test.leaderboard and not has_failed and (entry := leaderboard_entry(function, test.leaderboard)):
            self._progress.leaderboard.append(entry)
        passed = not has_failed and score == test.points
        output = "\n\n".join(filter(None, [shortened(output).rstrip("\n"), text]))
        result = result_of(test, failure, output, score, passed, hide_errors_text(function))
        self._progress.settle(test, result)

    def record_unrun(self, tests: Iterable[tuple[SuiteTest, Any]], ending: Ending | None) -> None:
        ending = ending or Ending(text="Your code keeps this test from running.")
        for test, function in tests:
            failure, text = self._judge(test, ending)
            self._progress.settle(
                test, result_of(test, failure, text, hidden_text=hide_errors_text(function))
            )

    def _judge(self, test: SuiteTest, ending: Ending) -> tuple[Failure | None, str]:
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
        seed_for(title)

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
