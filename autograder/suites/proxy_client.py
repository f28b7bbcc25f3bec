"""The trusted end of a suite's calls to one host."""

import logging
import math
import os
import sys
import threading
import time
import warnings
from collections import Counter
from typing import Any, NoReturn

import numpy as np

from autograder.errors import AutograderError
from autograder.protocol import Reply, Request, Status, encode_request
from autograder.sandbox.answers import Failure, read_accident, read_error
from autograder.sandbox.process import Accident, Cause, Limit, Process
from autograder.sandbox.session import Session
from autograder.suites import loans
from autograder.suites.arguments import GraderEnd
from autograder.suites.cross_checks import CrossChecks
from autograder.suites.proxies import is_error_class
from autograder.suites.sizes import is_vast
from autograder.suites.texts import Texts
from autograder.suites.workspace import is_suites
from autograder.suites.world import World, WorldView
from autograder.values import wire
from autograder.values.codecs import Level
from autograder.values.records import exactly
from autograder.values.shared.ends import arguments_of, encode
from autograder.values.shared.obstacles import CannotCross, Obstacle
from autograder.values.shared.records import MAX_BYTES, MAX_TEXT, Effects, trimmed

# A host keeps a second copy of what it shares, to notice changes by.
HOST_MEGABYTES = 2048
_MAX_REPLY = MAX_BYTES + 8 * MAX_TEXT
# Parsed, JSON takes many times its own size.
_MAX_TREE = 32 * 2**20
_MAX_NESTED_CALLS = 50
# A reply that comes this soon has spent its time on the way, and not in student code.
_QUICK_SECONDS = 0.02
# After so many calls of one mock within one call of student code, its next answers are sent ahead.
_CALLS_BEFORE_A_SCRIPT = 100
# These look at a submission without running any of its functions.
_LOOKUPS = ("identity", "main", "import", "getattr", "dir", "imported", "process_time")
_GIVING_ARGUMENTS = ("call", "run_program")


class TryAgain(AutograderError):
    """The host ended through no fault of the code under test. Tests that are not settled are run again."""


class Stopped(BaseException):
    """Ends a test. A suite that catches it gains nothing, because the client remembers why."""


def failure_of(error: BaseException) -> Failure | None:
    """Return the cause of an exception that student code raised."""
    return vars(error).get("_failure_")


class ProxyClient:
    def __init__(self, session: Session, world: World, view: WorldView) -> None:
        self.session = session
        self.world = world
        self.texts = Texts(world.exchange.root, world.heard)
        self.end = GraderEnd(self, world.surroundings, self.texts)
        self.cross_checks = CrossChecks(world.secret, self._reject)
        self.limit = Limit(math.inf)
        # What has cost the present test its points, whatever the suite makes of it.
        self.failure: Failure | None = None
        # What the test does that cannot cross, as in "The test ...".
        self.obstacle: str | None = None
        # A fault of the grader's own, which must not pass for a failed test.
        self.fault: AutograderError | None = None
        # Once it is lost, the host is gone and every proxy with it.
        self.has_given_up = False
        # Whether the grader is in the midst of a call, where it must not be interrupted.
        self.is_working = False
        self.largest_message = 0
        # Whether anything of the student's has reached the suite.
        self.touched = False
        # The time that the present test has lost to crossing, and the latest that this can make it end.
        self.overhead = 0.0
        self._latest = 0.0
        # How often student code has kept the test going, by a callback or by the next item of an iterator.
        self.prolongings = 0
        self.process: Process | None = None
        # Raised by student code. Each may have ended one of the suite's loops in silence.
        self.stop_iterations: list[BaseException] = []
        self._view = view
        self._lock = threading.RLock()
        self._depth = 0
        self._arguments: tuple[Any, ...] = ()
        self._calls: Counter[int] = Counter()
        self._scripted: dict[int, int] = {}
        self._printed = 0

    @staticmethod
    def is_suites(namespace: dict[str, Any]) -> bool:
        return is_suites(namespace)

    @property
    def deadline(self) -> float:
        return max(self.limit.deadline, min(self.limit.deadline + self.overhead, self._latest))

    def begin(self, limit: Limit, latest: float) -> None:
        """Start a test or a fixture."""
        self.limit, self._latest = limit, latest
        self._printed, self.overhead, self.prolongings = 0, 0.0, 0
        self.stop_iterations.clear()
        if not self.has_given_up:
            self.failure = None

    def give_up(self, failure: Failure) -> None:
        self.failure, self.has_given_up = self.failure or failure, True

    def stop(self, failure: Failure) -> NoReturn:
        self.give_up(failure)
        raise Stopped

    def _reject(self, summary: str) -> None:
        self.failure = self.failure or Failure("wrong", None, summary)

    def refuse(self, what: str) -> NoReturn:
        if not self.has_given_up:
            self.obstacle = what
        self.has_given_up = True
        raise Stopped

    def start(self) -> None:
        """Have a host, with the submission loaded."""
        if self.process is not None:
            return
        try:
            self.process = self.session.host(HOST_MEGABYTES)
        except BaseException as error:
            self._lose_host(error)
        self.world.exchange.join(self)
        is_unloaded = not self.session.plan.statements and bool(self.session.program.statements)
        provided = tuple(self.world.surroundings.provided)
        top = f"{self.session.program.submission.working_folder}/"
        laid = tuple(
            path.removeprefix(top) for path in self.session.program.scratch_files(self.session.key.data)
        )
        folders = self._call("start", (provided, laid, self.world.keeps_logs, is_unloaded), {})[1]
        if (
            type(folders) is not tuple
            or not folders
            or not all(type(f) is bytes and len(f) > 9 for f in folders)
        ):
            self._damaged()
        self.texts.host_folders = tuple(map(os.fsdecode, folders))

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        """Have the host do one of its operations, and return or raise what that did."""
        with self._lock:
            was_working, self.is_working = self.is_working, True
            lifted = self._view.lift()
            try:
                if self.has_given_up:
                    raise Stopped
                self.start()
                self.touched |= operation not in _LOOKUPS
                is_next = operation == "special" and args[1] == "next"
                self.prolongings += is_next
                reply, value = self._call(operation, args, kwargs, lifted)
                if reply.status is Status.RAISED:
                    self.touched = True
                    raise self._error(reply, value, is_next)
                self.touched |= (
                    operation != "dir" and not hasattr(type(value), "_remote_") and not callable(value)
                )
                return value
            except CannotCross as refusal:
                self.refuse(refusal.obstacle.value)
            finally:
                self._view.apply(lifted)
                self.is_working = was_working

    def _call(self, operation: str, args: Any, kwargs: Any, lifted: Any = None) -> tuple[Reply, Any]:
        if self._depth > _MAX_NESTED_CALLS:
            self.refuse(f"nests more than {_MAX_NESTED_CALLS} calls between itself and student code")
        outer, self._arguments = self._arguments, (*args, *kwargs.values())
        self._depth += 1
        try:
            passed = self._arguments if operation in _GIVING_ARGUMENTS else ()
            message = self._write((operation, arguments_of(args, kwargs)), passed)
            reply, value = self._trade(encode_request(Request.SHARE, message))
            while reply.status is Status.CALLBACK:
                answer = self._call_back(value, lifted)
                reply, value = self._trade(
                    encode_request(Request.ANSWER, self._write(answer, answer, is_answer=True))
                )
            return reply, value
        finally:
            self._arguments = outer
            self._depth -= 1
            if not self._depth:
                self._calls.clear()

    def _write(self, value: Any, passed: tuple[Any, ...], is_answer: bool = False) -> bytes:
        started = time.monotonic()
        scene = self._view.changes() if self.texts.host_folders else WorldView.NO_CHANGES
        scripts = self._scripts() if is_answer else ()
        self._scripted = {number: len(answers) for number, answers in scripts}
        try:
            fields = self.end.write((value, trimmed(scene._replace(scripts=scripts) if scripts else scene)))
        except RecursionError:
            raise CannotCross(Obstacle.TOO_LARGE) from None
        except Exception as error:
            raise CannotCross(Obstacle.NOT_REBUILT) from error
        said = self.texts.take_said(passed)
        message = encode((fields, self.world.exchange.outgoing(self, said)), MAX_BYTES)
        self.largest_message = max(self.largest_message, len(message))
        self.overhead += time.monotonic() - started
        return message

    def _scripts(self) -> tuple[tuple[int, tuple[Any, ...]], ...]:
        busy = (
            n for n, count in self._calls.items() if count > _CALLS_BEFORE_A_SCRIPT and n in self.end.lent
        )
        return tuple(
            (number, script) for number in busy if (script := loans.script_of(self.end.lent[number]))
        )

    def _trade(self, request: bytes) -> tuple[Reply, Any]:
        """Send a request, and return the reply and its value."""
        if self.has_given_up:
            raise Stopped
        assert self.process
        started = time.monotonic()
        try:
            limit = Limit(self.limit.seconds, self.deadline)
            self.process.send(request, limit)
            reply = self.session.receive(self.process, _MAX_REPLY, limit)
        except BaseException as error:
            self._lose_host(error)
        if time.monotonic() - started > _QUICK_SECONDS:
            started = time.monotonic()
        try:
            value, effects = self._read(reply)
        except (*wire.MALFORMED, RuntimeError, ImportError, MemoryError):
            self._damaged()
        self.overhead += time.monotonic() - started
        self._print(reply)
        if effects:
            self._repeat(effects)
        return reply, value

    def _read(self, reply: Reply) -> tuple[Any, Effects | None]:
        if reply.status is Status.CANNOT_CROSS:
            raise CannotCross(Obstacle[wire.decode(reply.value)])
        if len(reply.value) > _MAX_TREE and len(wire.tree_of(reply.value)) > _MAX_TREE:
            raise CannotCross(Obstacle.TOO_LARGE)
        self.largest_message = max(self.largest_message, len(reply.value))
        fields, files = wire.decode(reply.value, Level.FROM_HOST)
        scripted = {number: self.end.lent[number] for number in self._scripted}
        (value, effects), filled, changed = self.end.read(fields)
        # A container that has grown may lie within any other.
        has_grown = any(map(_is_container, changed))
        shared = [entry.item for entry in self.end.mirror.entries.values()] if has_grown else ()
        if is_vast([value, effects or None, *filled, *shared]):
            self.stop(Failure("memory", None, "Your code made a value that is far too large to check."))
        self._refuse_overlaps(changed)
        if files:
            self.world.exchange.incoming(self, files)
        return value, self._checked(Effects(*effects), scripted) if effects else None

    def _checked(self, effects: Effects, scripted: dict[int, Any]) -> Effects:
        """Return the effects that the test is to see, having followed the draws and the scripted calls."""
        for module, seed, mark in effects.draws:
            self.world.seeds.incoming(module, seed, mark, (*self._arguments, *self.world.own_seeds))
        for module, name in effects.variables:
            if self.world.is_read_by_tests(exactly(str, module), exactly(str, name)):
                self.refuse(
                    f"may read {module}.{name}, which student code changes in its own import of {module}"
                )
        for number, args, count in effects.scripted:
            self._scripted[number] -= exactly(int, count)
            if count < 1 or self._scripted[number] < 0:
                raise ValueError("not in the script")
            for _ in range(count):
                scripted[number](*exactly(tuple, args))
        warned = ((kind, exactly(str, text)) for kind, text in effects.warnings)
        logs = tuple(
            (exactly(str, n), exactly(int, level), exactly(str, text)) for n, level, text in effects.logs
        )
        shown = tuple(item for item in warned if is_error_class(item[0]) and issubclass(item[0], Warning))
        return Effects(shown, logs if self.world.keeps_logs else ())

    def _refuse_overlaps(self, restored: list[Any]) -> None:
        """Within one call, student code does not see a change to one copy in the other."""
        arrays = [argument for argument in self._arguments if type(argument) is np.ndarray]
        for changed in (item for item in restored if any(item is array for array in arrays)):
            others = (array for array in arrays if array is not changed and self.end.is_a_copy(array))
            if any(np.shares_memory(changed, other) for other in others):
                self.refuse("passes two overlapping parts of one array, and student code changes one")

    def _print(self, reply: Reply) -> None:
        for stream, text in ((sys.stdout, reply.stdout), (sys.stderr, reply.stderr)):
            if not text:
                continue
            self._printed += len(text)
            if self._printed < MAX_TEXT:
                stream.write(self.texts.incoming(text))
            elif self.world.is_capturing:
                self.refuse(f"reads over {MAX_TEXT >> 20} MB of what student code prints")

    def _repeat(self, effects: Effects) -> None:
        file = self.session.program.submission.main.name
        for kind, text in effects.warnings:
            message = BaseException.__new__(kind, text)
            warnings.warn_explicit(message, kind, file, 0)
        for name, level, text in effects.logs:
            logging.getLogger(None if name == "root" else name).log(level, "%s", text)

    def _call_back(self, request: Any, lifted: Any) -> tuple[bool, Any]:
        """Return whether what the test lent raised, and what. This is all that a host can have done here."""
        try:
            number, method, (args, kwargs) = request
            lent, args, kwargs = self.end.lent[number], exactly(tuple, args), dict(exactly(tuple, kwargs))
            is_read = exactly(str, method) == "getattr" and len(args) == 1 and loans.may_read(lent, args[0])
        except wire.MALFORMED:
            self._damaged()
        if (
            not is_read
            and not (method == "__call__" and callable(lent))
            and method not in loans.methods_of(lent)
        ):
            raise CannotCross(Obstacle.NOT_ALLOWED)
        self._calls[number] += 1
        self.prolongings += 1
        self._view.apply(lifted)
        try:
            self.is_working = False
            if is_read:
                return False, getattr(lent, args[0])
            return False, (lent if method == "__call__" else getattr(lent, method))(*args, **kwargs)
        except (Stopped, CannotCross):
            raise
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and not loans.sort_of(lent):
                raise
            return True, error
        finally:
            self.is_working = True
            if lifted is not None:
                lifted[:] = self._view.lift() or ()

    def _error(self, reply: Reply, error: Any, is_next: bool) -> BaseException:
        try:
            failure = read_error(reply.error, self.session.program.place, self.session.key.importable)
        except wire.MALFORMED:
            self._damaged()
        if not issubclass(type(error), BaseException):
            self._damaged()
        if failure.outcome == "memory":
            self.stop(failure)
        if isinstance(error, StopIteration) and not is_next:
            self.stop_iterations.append(error)
        if "_handle_" in vars(error):
            vars(error)["_failure_"] = failure
        return error  # type: ignore[no-any-return]

    def _damaged(self) -> NoReturn:
        self._lose_host(Accident(Cause.DAMAGED, 0, ""))

    def _lose_host(self, error: BaseException) -> NoReturn:
        if not isinstance(error, Accident):
            self.fault = error if isinstance(error, AutograderError) else None
            self.give_up(Failure("timeout", None, "Timed out: the test stopped waiting for your code."))
            raise error
        self.touched = True
        try:
            if not self.has_given_up and self.session.is_worth_retrying(error, self.limit.seconds):
                self.fault = TryAgain()
        except AutograderError as fault:
            self.fault = fault
        self.stop(read_accident(error, self.limit.seconds, self.session.program.place))


def _is_container(item: Any) -> bool:
    return not issubclass(type(item), np.ndarray) or bool(item.dtype.hasobject)
