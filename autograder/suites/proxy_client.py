"""Makes a suite's calls to one host, and remembers any failure or obstacle that they meet."""

import logging
import math
import os
import sys
import threading
import warnings
from collections.abc import Callable
from time import monotonic
from typing import Any, NoReturn

import numpy as np

from autograder.errors import AutograderError
from autograder.host.suite_imports import packed
from autograder.protocol import Reply, Request, Status, encode_request
from autograder.sandbox.answers import Failure, read_accident, read_error
from autograder.sandbox.process import Accident, Cause, Limit, Process
from autograder.sandbox.session import Session
from autograder.suites import loans
from autograder.suites.callbacks import Callbacks
from autograder.suites.comparisons import Comparisons
from autograder.suites.grader_end import GraderEnd
from autograder.suites.grounds import TOO_LARGE
from autograder.suites.import_failures import FailedImport, ImportFailures, ends_python, is_in_a_notebook
from autograder.suites.proxies import is_error_class, is_proxy
from autograder.suites.sizes import is_vast
from autograder.suites.texts import Texts
from autograder.suites.workspace import is_suites
from autograder.suites.world import World, WorldView
from autograder.values import wire
from autograder.values.codecs import Level
from autograder.values.records import exactly
from autograder.values.shared.ends import Passed, Received, call_of
from autograder.values.shared.generators import Draw
from autograder.values.shared.messages import MAX_BYTES, MAX_TEXT, Effects, Message, Scene, trimmed
from autograder.values.shared.mirror import Copied
from autograder.values.shared.obstacles import HOST_OBSTACLES, CannotCross, Obstacle

# A host keeps a second copy of what it shares, to notice changes by.
HOST_MEGABYTES = 2048
_MAX_REPLY = MAX_BYTES + 8 * MAX_TEXT
# Parsed, JSON takes many times its own size.
_MAX_TREE = 32 * 2**20
_MAX_NESTED_CALLS = 50
# A reply that comes this soon has spent its time on the way, and not in student code.
_QUICK_SECONDS = 0.02
# Any shorter name for the host's folder could occur in ordinary text.
_MIN_FOLDER_NAME = 10
# These operations look at a submission without running any of its functions.
_LOOKUPS = frozenset(
    {"main", "import", "getattr", "global", "dir", "keys", "imported", "process_time", "variables", "collect"}
)
# The answers to these are the grader's own records, and no value of the student's.
_LISTINGS = ("dir", "keys", "global", "variables", "collect")
# The arguments of these go to student code, so a bare word among them may name a file.
_PASSING_ARGUMENTS = ("call", "run_program")
# The size of these is the student's choice, and so no ground for a large answer.
_SENDING_CODE = ("start", "run_module")
_IMPORTS = ("import", "run_module")
_ABANDONED = Failure("timeout", None, "Timed out: the test stopped waiting for your code.")


class TryAgain(AutograderError):
    """The host ended through no fault of the code under test. Tests that are not settled are run again."""


class Stopped(BaseException):
    """Ends a test. A suite that catches it gains nothing, because the client remembers why."""


def failure_of(error: BaseException) -> Failure | None:
    """Return the cause of an exception that student code raised."""
    return vars(error).get("_failure_")


class ProxyClient:
    is_suites = staticmethod(is_suites)

    def __init__(self, session: Session, world: World, view: WorldView, imports: ImportFailures) -> None:
        self.session = session
        self.world = world
        self.imports = imports
        # Whether a file is being run for its effects, so that none of its statements may be left out.
        self.is_running_a_script = False
        self.process: Process | None = None
        self.texts = Texts(world.exchange.root, world.heard)
        self.end = GraderEnd(self, world.surroundings, self.texts, world.seeds.follower)
        self.comparisons = Comparisons(world.secret, self.ask, self._reject)
        self.limit = Limit(math.inf)
        # What has cost the present test its points, whatever the suite makes of it.
        self.failure: Failure | None = None
        # What the test does that cannot cross, as in "The test ...".
        self.obstacle: str | None = None
        # A fault of the grader's own, which must not pass for a failed test.
        self.fault: AutograderError | None = None
        # Whether the host is gone, and every proxy with it.
        self.has_given_up = False
        # Whether the grader is in the midst of a call, where it must not be interrupted.
        self.is_working = False
        # Whether anything of the student's has reached the suite.
        self.touched = False
        self.largest_message = 0
        # The time that the present test has lost between the processes, by which its deadline moves.
        self.overhead = 0.0
        # How often student code has kept the test going, by a callback or by the next item of an iterator.
        self.steps_by_student = 0
        # Raised by student code. Each may have ended one of the suite's loops in silence.
        self.stop_iterations: list[BaseException] = []
        # Takes an operation, its arguments and its answer, and may refuse the test.
        self.review_answer: Callable[[str, tuple[Any, ...], Any], None] = lambda *_: None
        self._latest_deadline = 0.0
        self._view = view
        self._callbacks = Callbacks(self.end.ledger.lent)
        # By a module's id and a name in it: the proxy that it holds, and the module.
        self._globals: dict[tuple[int, str], tuple[Any, Any]] = {}
        self._lock = threading.RLock()
        # The calls under way, and the arguments of the innermost.
        self._depth = 0
        self._arguments: tuple[Any, ...] = ()
        self._printed = 0
        self._queued = 0.0

    @property
    def deadline(self) -> float:
        return max(self.limit.deadline, min(self.limit.deadline + self.overhead, self._latest_deadline))

    @property
    def is_in_a_callback(self) -> bool:
        return self._depth > 0 and not self.is_working

    def begin(self, limit: Limit, latest_deadline: float) -> None:
        """Start a test or a fixture."""
        self.limit, self._latest_deadline = limit, latest_deadline
        self._printed, self.overhead, self.steps_by_student = 0, 0.0, 0
        self.stop_iterations.clear()
        self._newly_queued_seconds()
        self.comparisons.begin()
        if not self.has_given_up:
            self.failure = None

    def give_up(self, failure: Failure) -> None:
        """Fail the present test, and use this host no more."""
        self.failure, self.has_given_up = self.failure or failure, True

    def stop(self, failure: Failure) -> NoReturn:
        self.give_up(failure)
        raise Stopped

    def _reject(self, summary: str) -> None:
        self.failure = self.failure or Failure("wrong", None, summary)

    def refuse(self, what: str) -> NoReturn:
        """End a test that needs what cannot cross. One that the student has failed already stays failed."""
        if not self.has_given_up and not self.failure:
            self.obstacle = what
        self.has_given_up = True
        raise Stopped

    def _meet(self, obstacle: Obstacle) -> NoReturn:
        """End a test because something that student code has made cannot cross."""
        if failure := self.world.grounds.failure_for(obstacle):
            self.stop(failure)
        self.refuse(obstacle.value)

    def start(self) -> None:
        """Start a host and load the submission, unless that is done."""
        if self.process is not None:
            return
        try:
            self.process = self.session.host(HOST_MEGABYTES)
        except BaseException as error:
            self._lose_host(error)
        if self.imports.rejects_load(self.session):
            self._start_over()
        self._newly_queued_seconds()
        self.world.exchange.join(self)
        program = self.session.program
        is_unloaded = self.session is not self.imports.loaded
        top = f"{program.submission.working_folder}/"
        files = tuple(path.removeprefix(top) for path in program.scratch_files(self.session.key.data))
        provided = tuple(self.world.surroundings.provided)
        rules = packed(self.imports.rules)
        _, names = self._call(
            "start", (Copied(provided), Copied(files), rules, self.world.keeps_logs, is_unloaded), {}
        )
        if type(names) is not tuple or not names or not all(map(_is_folder_name, names)):
            self._lose_damaged_host()
        self.texts.host_folders = tuple(map(os.fsdecode, names))
        if self.world.finalized.variables:
            self._call("watch_collector", (), {})

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        """Have the host do one of its operations, and return or raise what that did."""
        with self._lock:
            was_working, self.is_working = self.is_working, True
            lifted = self._view.lift()
            try:
                if self.has_given_up:
                    raise Stopped
                self.start()
                if operation not in _LOOKUPS:
                    self.touched = True
                    self.comparisons.forget_contents()
                is_next = operation == "special" and args[1] == "next"
                self.steps_by_student += is_next
                reply, value = self._call(operation, args, kwargs, lifted)
                if reply.status is Status.RAISED:
                    self.touched = True
                    error = self._error(reply, value, is_next)
                    if operation in _IMPORTS or _was_raised_by_an_import(reply):
                        self._review_import(error)
                    raise error
                self.review_answer(operation, args, value)
                if not self.touched and operation not in _LISTINGS:
                    self.touched = is_data(value)
                return value
            except CannotCross as refusal:
                self.refuse(refusal.obstacle.value)
            finally:
                self._view.apply(lifted)
                self.is_working = was_working

    def read_global(self, module: Any, name: str) -> Any:
        """Return an attribute of a module's proxy. A function is kept until the host rebinds it."""
        with self._lock:
            if kept := self._globals.get((id(module), name)):
                return kept[0]
            answer = self.ask("global", module, name)
            if type(answer) is not tuple or len(answer) != 2:
                self._lose_damaged_host()
            value, is_watched = answer
            self.touched |= is_data(value)
            if is_watched is True and is_proxy(value):
                self._globals[id(module), name] = value, module
            return value

    def _review_import(self, error: BaseException) -> None:
        """Start over if an import may have failed only because it ran in a host."""
        numbers, imported = self._call("import_failure", (), {})[1], self._call("imported", (), {})[1]
        try:
            statement, stopped = (None if n is None else self.session.program.numbered[n] for n in numbers)
            names = [name for name in exactly(tuple, imported) if type(name) is str]
        except wire.MALFORMED:
            self._lose_damaged_host()
        failed = FailedImport(error, failure_of(error), statement, stopped, names)
        exchange = None if self.is_running_a_script else self.world.exchange
        if self.imports.calls_for_retry(failed, self.session, exchange):
            self._start_over()

    def _start_over(self) -> NoReturn:
        self.fault = TryAgain()
        self.stop(_ABANDONED)

    def _call(self, operation: str, args: Any, kwargs: Any, lifted: Any = None) -> tuple[Reply, Any]:
        """Return the last reply to a call and its value, having answered any callbacks on the way."""
        if self._depth > _MAX_NESTED_CALLS:
            self.refuse(f"nests more than {_MAX_NESTED_CALLS} calls between itself and student code")
        outer_arguments, self._arguments = self._arguments, (*args, *kwargs.values())
        self._depth += 1
        try:
            passed = self._arguments if operation in _PASSING_ARGUMENTS else ()
            self._callbacks.withdraw_scripts()
            message = self._write(call_of(operation, args, kwargs), passed)
            if operation not in _SENDING_CODE:
                self.world.grounds.note_input(message, passed)
            reply, value = self._trade(Request.SHARE, message)
            while reply.status is Status.CALLBACK:
                has_raised, answer = self._call_back(value, lifted)
                message = self._write((has_raised, Passed(answer)), (answer,), self._callbacks.new_scripts())
                self.world.grounds.note_input(message, (answer,))
                reply, value = self._trade(Request.ANSWER, message)
            return reply, value
        finally:
            self._arguments = outer_arguments
            self._depth -= 1
            if not self._depth:
                self._callbacks.forget_calls()

    def _write(self, value: Any, passed: tuple[Any, ...], scripts: tuple[Any, ...] = ()) -> bytes:
        started = monotonic()
        has_started = bool(self.texts.host_folders)
        scene = self._view.changes() if has_started else Scene()
        try:
            message = self.end.write(value, trimmed(scene._replace(scripts=scripts) if scripts else scene))
        except RecursionError:
            raise CannotCross(Obstacle.TOO_DEEP) from None
        except Exception as error:
            raise CannotCross(Obstacle.NOT_REBUILT) from error
        if files := self.world.exchange.outgoing(self, self.texts.take_said(passed)):
            message = message._replace(files=files)
        encoded = message.encoded()
        self.largest_message = max(self.largest_message, len(encoded))
        self.world.grounds.has_objects |= self.end.has_sent_objects or bool(scene.variables)
        self.overhead += monotonic() - started
        return encoded

    def _trade(self, request: Request, message: bytes) -> tuple[Reply, Any]:
        """Send a request, and return the reply and its value."""
        if self.has_given_up:
            raise Stopped
        assert self.process
        started = monotonic()
        try:
            limit = Limit(self.limit.seconds, self.deadline)
            self.process.send(encode_request(request, message), limit)
            reply = self.session.receive(self.process, _MAX_REPLY, limit)
        except BaseException as error:
            self._lose_host(error)
        if (now := monotonic()) - started > _QUICK_SECONDS:
            started = now - min(now - started, self._newly_queued_seconds())
        try:
            received = self._read(reply)
            effects = self._follow(Effects(*received.news)) if received.news else None
        except RecursionError:
            self._meet(Obstacle.TOO_DEEP)
        except (*wire.MALFORMED, RuntimeError, ImportError, MemoryError):
            self._lose_damaged_host()
        self.overhead += monotonic() - started
        if reply.stdout or reply.stderr:
            self._print(reply)
        if effects:
            self._warn_and_log(effects)
        return reply, received.value

    def _newly_queued_seconds(self) -> float:
        """Return the time that a busy machine has cost since the last call. It is not the student's."""
        before, self._queued = self._queued, self.process.queued_seconds() if self.process else 0.0
        return max(self._queued - before, 0.0)

    def _read(self, reply: Reply) -> Received:
        if reply.status is Status.CANNOT_CROSS:
            self._meet(HOST_OBSTACLES[wire.decode(reply.value)])
        if len(reply.value) > _MAX_TREE and len(wire.tree_of(reply.value)) > _MAX_TREE:
            self._meet(Obstacle.TOO_LARGE)
        self.largest_message = max(self.largest_message, len(reply.value))
        message = Message.decoded(reply.value, Level.FROM_HOST)
        received = self.end.read(message)
        values = [received.value, received.news or None, *received.new]
        if received.changed:
            self._refuse_overlaps(received.changed)
        if any(map(_may_hold_others, received.changed)):
            # A container that has grown may lie within any other.
            values += [entry.item for entry in self.end.mirror.entries.values()]
        if is_vast(values):
            self.stop(TOO_LARGE)
        if message.files:
            self.world.exchange.incoming(self, message.files)
        return received

    def _follow(self, effects: Effects) -> Effects:
        """Follow the draws and the scripted calls. Return the warnings and logs that the test is to see."""
        for draw in effects.draws:
            self.world.seeds.incoming(Draw(*draw), (*self._arguments, *self.world.own_seeds))
        if effects.has_rebound_names:
            self._globals.clear()
        for number, args, count in effects.scripted:
            self._callbacks.replay(number, args, count)
        shown = tuple(
            (kind, exactly(str, text))
            for kind, text in effects.warnings
            if is_error_class(kind) and issubclass(kind, Warning)
        )
        logs = tuple(
            (exactly(str, logger), exactly(int, level), exactly(str, text))
            for logger, level, text in effects.logs
        )
        return Effects(warnings=shown, logs=logs if self.world.keeps_logs else ())

    def _refuse_overlaps(self, changed: list[Any]) -> None:
        """Refuse a change to one of two overlapping arguments, which the host has as separate copies."""
        arrays = [argument for argument in self._arguments if type(argument) is np.ndarray]
        copies = [array for array in arrays if not self.end.is_mirrored_as_view(array)]
        for array in arrays:
            has_changed = any(item is array for item in changed)
            if has_changed and any(other is not array and np.shares_memory(array, other) for other in copies):
                self.refuse("passes two overlapping parts of one array, and student code changes one")

    def _print(self, reply: Reply) -> None:
        for stream, text in ((sys.stdout, reply.stdout), (sys.stderr, reply.stderr)):
            if not text:
                continue
            self._printed += len(text)
            if self._printed < MAX_TEXT:
                stream.write(self.texts.incoming(text))
            elif self.world.is_capturing:
                self._meet(Obstacle.OUTPUT)

    def _warn_and_log(self, effects: Effects) -> None:
        file = self.session.program.submission.main.name
        for kind, text in effects.warnings:
            warnings.warn_explicit(BaseException.__new__(kind, text), kind, file, 0)
        for name, level, text in effects.logs:
            logging.getLogger(None if name == "root" else name).log(level, "%s", text)

    def _call_back(self, request: Any, lifted: Any) -> tuple[bool, Any]:
        """Call what the test has lent. Return whether it raised, and its exception or its result."""
        try:
            action = self._callbacks.action_for(request)
        except wire.MALFORMED:
            self._lose_damaged_host()
        self.steps_by_student += 1
        self._view.apply(lifted)
        try:
            self.is_working = False
            return False, action()
        except (Stopped, CannotCross):
            raise
        except BaseException as error:
            # A mock may be told to raise it. From anything else, it is the user's Ctrl-C.
            if isinstance(error, KeyboardInterrupt) and not loans.is_mock(action.func):
                raise
            return True, error
        finally:
            self.is_working = True
            if lifted is not None:
                lifted[:] = self._view.lift() or ()

    def _error(self, reply: Reply, error: Any, is_next: bool) -> BaseException:
        """Return the exception of a reply, with its cause attached for `failure_of`."""
        try:
            failure = read_error(reply.error, self.session.program.place, self.session.key.importable)
        except wire.MALFORMED:
            self._lose_damaged_host()
        if not issubclass(type(error), BaseException):
            self._lose_damaged_host()
        if failure.outcome == "memory":
            self.stop(failure)
        if isinstance(error, StopIteration) and not is_next:
            self.stop_iterations.append(error)
        if "_handle_" in vars(error):
            vars(error)["_failure_"] = failure
        return error  # type: ignore[no-any-return]

    def _lose_damaged_host(self) -> NoReturn:
        self._lose_host(Accident(Cause.DAMAGED, 0, ""))

    def _lose_host(self, error: BaseException) -> NoReturn:
        if not isinstance(error, Accident):
            self.fault = error if isinstance(error, AutograderError) else None
            self.give_up(_ABANDONED)
            raise error
        self.touched = True
        failure = read_accident(error, self.limit.seconds, self.session.program.place)
        may_retry = not self.has_given_up and (error.cause is Cause.KILLED or self._may_skip(error, failure))
        try:
            if may_retry and self.session.is_worth_retrying(error, self.limit.seconds):
                self.fault = TryAgain()
        except AutograderError as fault:
            self.fault = fault
        self.stop(failure)

    def _may_skip(self, accident: Accident, failure: Failure) -> bool:
        """Return whether the next host may do without a top-level statement that met this accident."""
        statement = self.session.limits.statement_running(accident)
        if statement is None or self.is_running_a_script:
            return False
        return is_in_a_notebook(statement) or not ends_python(failure)


def _was_raised_by_an_import(reply: Reply) -> bool:
    """Return whether the error, which `read_error` has accepted, passed through a file's top level."""
    frames: Any = reply.error and reply.error[2]
    return any(type(frame) is tuple and frame[2:] == ("<module>",) for frame in frames)


def _is_folder_name(name: Any) -> bool:
    return type(name) is bytes and len(name) >= _MIN_FOLDER_NAME


def is_data(value: Any) -> bool:
    """Return whether the value could affect a test without a further word to the host."""
    return not is_proxy(value) and not callable(value)


def _may_hold_others(item: Any) -> bool:
    return not issubclass(type(item), np.ndarray) or bool(item.dtype.hasobject)
