"""Whose fault a failed test is, and the Result that says so."""

import inspect
import os
import re
import traceback
import unittest
from collections.abc import Collection, Iterator
from types import ModuleType
from typing import Any

from autograder.key.suite import Suite, SuiteTest
from autograder.report.model import Result
from autograder.sandbox.answers import Failure
from autograder.suites.proxies import is_special
from autograder.suites.proxy_client import SUITE_LIMIT, ProxyClient, failure_of, suite_limit
from autograder.suites.sources import Script
from autograder.suites.student import absence
from autograder.suites.workspace import StudentModule, is_suites

_INSPECTORS = {"inspect", "dis", "pandas", "scipy", "torch", "sklearn"}


def _blank(test: SuiteTest) -> Result:
    hidden = test.visibility != "visible"
    blank = Result(test.task, test.name, hidden, 0.0, test.points, "wrong")
    return blank._replace(number=test.number, visibility=test.visibility, tags=test.tags)


def blank_results(suite: Suite, only: Collection[str]) -> list[Result]:
    return [_blank(test) for test in select_tests(suite, only) if not test.leaderboard]


def select_tests(suite: Suite, only: Collection[str]) -> list[SuiteTest]:
    return [test for test in suite.tests if not only or test.task in only]


def result_of(
    test: SuiteTest,
    failure: Failure | None,
    output: str = "",
    score: float = 0.0,
    passed: bool = False,
    hidden_text: Any = None,
) -> Result:
    """Return a test's Result. `hidden_text` is the message of `hide_errors`, which replaces all else."""
    result = _blank(test)._replace(score=round(score, 6))
    output = output.strip()
    if failure:
        result = result._replace(outcome=failure.outcome, diagnosis=failure.slug)
    elif passed:
        result = result._replace(outcome="passed")
    if hidden_text and result.diagnosis != SUITE_LIMIT:
        return result._replace(message="" if result.passed else str(hidden_text))
    cause = failure.explain(with_detail=not result.hidden) if failure else ""
    if not result.hidden:
        return result._replace(message=cause or output, example=output if cause and not hidden_text else "")
    verdict = "" if result.passed else "Partly right." if result.score else "This test failed."
    return result._replace(message=cause or verdict, example=output)


def cause_of(error: BaseException | None, client: ProxyClient, suite: Suite) -> Failure | None:
    """None if there is no more to say than the test itself does."""
    if client.failure or error is None:
        return client.failure
    file = os.path.basename(str(error.filename)) if isinstance(error, FileNotFoundError) else ""
    if failure := failure_of(error):
        if file in map(os.path.basename, suite.files):
            return suite_limit("expects your code to open a file that it does not pass to it")
        is_stub = failure.slug == "not-implemented"
        return failure._replace(outcome="unattempted", slug=None) if is_stub else failure
    if isinstance(error, ImportError) and error.name in suite.modules:
        name = re.search(r"import name '(\w+)'", str(error))
        return absence(suite, client.session, error.name, name[1] if name else None)
    if isinstance(error, AttributeError) and is_special(str(error)):
        return suite_limit(f"reads the {error} of one of your objects")
    if file in client.outbox.named_files:
        return suite_limit("reads a file that your code should write")
    frames = traceback.walk_tb(error.__traceback__)
    passed_through = {frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in frames}
    if libraries := passed_through & _INSPECTORS & {"inspect", "dis", *client.proxies.packages}:
        return suite_limit(f"hands one of your objects to {min(libraries)}")
    return None


def is_suites_fault(error: BaseException | None, touched: bool, suite: Suite) -> bool:
    """`touched` is whether anything of the student's may have led to the error."""
    if error is None or isinstance(error, AssertionError) or failure_of(error):
        return False
    if isinstance(error, ModuleNotFoundError):
        return True
    if type(error) is NameError:
        scripts = [Script(file, content) for file, content in suite.files.items() if file.endswith(".py")]
        if error.name not in {*suite.words, *(name for script in scripts for name in script.bound)}:
            return True
    if isinstance(error, AttributeError) and _is_misspelt(error):
        return True
    return not touched and (isinstance(error, OSError) or not any(map(_is_students, _in_reach(error))))


def _is_misspelt(error: AttributeError) -> bool:
    """As `self.assertEquals` and `np.float` have become."""
    if issubclass(type(error.obj), unittest.TestCase):
        return str(error.name).startswith("assert")
    return type(error.obj) is ModuleType and not is_suites(vars(error.obj))


def _in_reach(error: BaseException) -> Iterator[Any]:
    """What the suite's failing functions mention. `len(proxy)` can fail without a word to the host."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if is_suites(frame.f_globals):
            owner = frame.f_locals.get("self") or frame.f_locals.get("cls")
            for name in (*frame.f_code.co_names, *frame.f_code.co_varnames):
                yield from (frame.f_locals.get(name), frame.f_globals.get(name))
                yield inspect.getattr_static(owner, name, None)


def _is_students(value: Any) -> bool:
    kind = value if issubclass(type(value), type) else type(value)
    return kind is StudentModule or "_class_handle_" in vars(kind)
