"""Whose fault a failed test is: the student's, the suite's, or that of something that cannot cross."""

import ast
import contextlib
import inspect
import os
import re
import traceback
import unittest
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.errors import AutograderError
from autograder.key.suite import Suite, SuiteTest
from autograder.sandbox.answers import Failure
from autograder.suites.import_failures import file_named_by
from autograder.suites.proxies import Proxy, is_proxy, remote_of
from autograder.suites.proxy_client import ProxyClient, Stopped, failure_of
from autograder.suites.registries import missed_lookup
from autograder.suites.sources import Script, module_files
from autograder.suites.student import absence
from autograder.suites.workspace import StudentModule, is_suites
from autograder.values.codecs import PLAIN_TYPES

_MANY = 100
_UNANSWERED = Failure("error", None, "Your code keeps the grader from reading the given modules.")
_STOPPED_A_LOOP = Failure("error", "exception", "Your code raised StopIteration.")


class CannotGrade(AutograderError):
    """A test needs something that cannot cross, so this student has no grade rather than a wrong one."""

    @classmethod
    def because(cls, test: SuiteTest, obstacle: str) -> "CannotGrade":
        return cls(
            f"Not graded, since a test needs what cannot cross: {test.id} {obstacle}. "
            "If the solution passes this test, the cause is in the submission: read it before giving points."
        )


def obstacle_of(error: BaseException | None, client: ProxyClient, suite: Suite) -> str | None:
    """Return what the test does that cannot cross, if it ended for that reason."""
    if client.obstacle:
        return client.obstacle
    failure = client.failure or (None if error is None else failure_of(error))
    if failure and client.imports.needs_withheld_file(failure):
        return _leaves_without(str(client.imports.withheld_file))
    if client.imports.doubt and (error is not None or client.failure):
        return client.imports.doubt
    if client.failure:
        is_slowed = client.failure.outcome == "timeout" and _was_slowed_by_crossing(error, client)
        return "spends its time on calls between processes. Raise AUTOGRADER_SECONDS" if is_slowed else None
    if error is not None and failure_of(error):
        return _what_the_host_lacked(error, client, suite)
    if client.world.seeds.follower.has_drawn_from_lost:
        return "draws from a random generator that student code has set, or has drawn very far from"
    if difference := _differing_state(error, client):
        return difference
    return client.obstacle or (_what_a_library_needed(error) if error else None)


def _differing_state(error: BaseException | None, client: ProxyClient) -> str | None:
    """Return the obstacle, if the test used what differs in the host. A host that will not say fails it."""
    if client.process is None or client.has_given_up:
        return None
    try:
        if variable := client.world.provided.find_difference(client.ask):
            return f"uses {variable.module}.{variable.path}, whose changes cannot be carried across"
        packages = client.session.key.importable
        if error and (lookup := missed_lookup(error, packages, client.world.code, client.ask)):
            return f"looks up {lookup.key!r} in {lookup.module}, where only student code has registered it"
        return None
    except Stopped:
        return None
    except (Exception, SystemExit):
        client.give_up(_UNANSWERED)
        return None


def _was_slowed_by_crossing(error: BaseException | None, client: ProxyClient) -> bool:
    """Return whether the time went on calls whose number the test had fixed, and not on an endless loop."""
    if error is None or client.overhead < 5 * client.limit.seconds or client.steps_by_student > _MANY:
        return False
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_suites(frame.f_globals) and os.path.isfile(file := frame.f_code.co_filename):
            loops = (
                node for node in Script(file, Path(file).read_bytes()).nodes if isinstance(node, ast.While)
            )
            if any(loop.lineno <= line <= (loop.end_lineno or 0) for loop in loops):
                return False
    return True


def _what_the_host_lacked(error: BaseException, client: ProxyClient, suite: Suite) -> str | None:
    """Return the obstacle, if student code raised for want of something that it has in one process."""
    exchange = client.world.exchange
    if isinstance(error, AttributeError):
        is_lost = error.name in client.end.outgoing.lost_names and _is_of_a_stand_in(error)
        return f"passes an object whose `{error.name}` does not cross" if is_lost else None
    if isinstance(error, ModuleNotFoundError) and error.name not in suite.modules:
        path = module_files(suite.files).get(str(error.name))
    elif isinstance(error, OSError):
        name = file_named_by(error)
        is_outside = name in exchange.outside and os.path.isdir(os.path.dirname(name))
        if is_outside and not _is_absent_anyway(error, name):
            return "passes a path outside the suite's folder. Use `tempfile`"
        path = exchange.path_of(name) if "\0" not in name and os.path.exists(name) else None
    else:
        return None
    was_available = path in exchange.shared or path in exchange.made
    is_secret = path in suite.test_files or path in exchange.withheld
    if path is None or was_available or is_secret:
        return None
    if path in suite.files:
        return _leaves_without(path)
    return "leaves student code without a file that it writes, and does not name to it"


def _leaves_without(path: str) -> str:
    remedy = f"If students may read it, add `given_files: [{path}]` to suite.yaml"
    return f"leaves student code without {path}. {remedy}"


def _is_of_a_stand_in(error: AttributeError) -> bool:
    kinds = "function|text|binary|iterator|dict|numpy.ndarray"
    return bool(re.match(f"'({kinds})' object", str(error)))


def _is_absent_anyway(error: OSError, name: str) -> bool:
    """A test may pass a path that leads nowhere, to see the error."""
    return isinstance(error, FileNotFoundError) and not os.path.exists(name) and not name.startswith("/tmp/")


def _what_a_library_needed(error: BaseException) -> str | None:
    """Return the obstacle, if a library raised because it had a proxy and needed the real object."""
    if not isinstance(error, TypeError | AttributeError):
        return None
    for frame, _ in traceback.walk_tb(error.__traceback__):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if is_suites(frame.f_globals) or package in ("autograder", "unittest", "_pytest", "pluggy"):
            continue
        for value in list(frame.f_locals.values()):
            likeness = remote_of(value).likeness() if issubclass(type(value), Proxy) else None
            if likeness is None:
                continue
            homes = {base.__module__.partition(".")[0] for base in likeness.__mro__[1:-1]}
            is_data = issubclass(likeness, PLAIN_TYPES)
            if (is_data and package != "numpy") or package in homes:
                return f"hands one of the student's objects to {package}, which needs more than a stand-in"
    return None


def cause_of(error: BaseException | None, client: ProxyClient, suite: Suite) -> Failure | None:
    """Return why the student failed the test, or None if the test's own message says it all."""
    if client.failure:
        return client.failure
    if any(map(_went_unseen, client.stop_iterations)):
        return _STOPPED_A_LOOP
    if error is None:
        return None
    if failure := failure_of(error):
        is_stub = failure.slug == "not-implemented"
        return failure._replace(outcome="unattempted", slug=None) if is_stub else failure
    if isinstance(error, ImportError) and error.name in suite.modules:
        name = re.search(r"import name '(\w+)'", str(error))
        return absence(suite, client.session, error.name, name[1] if name else None)
    return None


def _went_unseen(error: BaseException) -> bool:
    """Return whether Python itself took it for the end of a loop, as over `map(function, cases)`."""
    modules = [str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_tb(error.__traceback__)]
    return bool(modules) and all(module.startswith("autograder.") for module in modules)


def is_suites_fault(error: BaseException | None, touched: bool, suite: Suite) -> bool:
    """Return whether the suite is broken. `touched` is whether student code may have led to the error."""
    if error is None or isinstance(error, AssertionError) or failure_of(error):
        return False
    if isinstance(error, ModuleNotFoundError):
        return True
    if type(error) is NameError and error.name not in {*suite.words, *_bound_names(suite)}:
        return True
    if isinstance(error, AttributeError) and _is_misspelt(error):
        return True
    return not touched and (isinstance(error, OSError) or not any(map(_is_students, _in_reach(error))))


def _bound_names(suite: Suite) -> Iterator[str]:
    for file, content in suite.files.items():
        # The folder may hold files that are no part of the suite, and are not even Python 3.
        with contextlib.suppress(SyntaxError, ValueError):
            yield from Script(file, content).bound if file.endswith(".py") else ()


def _is_misspelt(error: AttributeError) -> bool:
    """Return whether the suite uses a name that a library lacks, such as `assertEquals` or `np.float`."""
    if issubclass(type(error.obj), unittest.TestCase):
        return str(error.name).startswith("assert")
    return type(error.obj) is ModuleType and not is_suites(vars(error.obj))


def _in_reach(error: BaseException) -> Iterator[Any]:
    """Yield what the suite's failing functions mention. `len(proxy)` can fail without asking the host."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if is_suites(frame.f_globals):
            owner = frame.f_locals.get("self") or frame.f_locals.get("cls")
            for name in (*frame.f_code.co_names, *frame.f_code.co_varnames):
                yield from (frame.f_locals.get(name), frame.f_globals.get(name))
                yield inspect.getattr_static(owner, name, None)


def _is_students(value: Any) -> bool:
    return type(value) is StudentModule or is_proxy(value)
