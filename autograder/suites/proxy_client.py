"""The trusted end of a suite's calls to one host."""

import itertools
import math
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, cast

import numpy as np

from autograder.errors import AutograderError
from autograder.protocol import (
    HOST,
    MAX_SHARED_BYTES,
    MAX_SHARED_TEXT,
    Call,
    Reply,
    Request,
    Sharing,
    Status,
    encode_request,
)
from autograder.sandbox.answers import Failure, read_accident, read_error
from autograder.sandbox.process import Accident, Cause, Limit, Process
from autograder.sandbox.session import Session
from autograder.suites.arguments import Outbox
from autograder.suites.proxies import Proxies, ProxyClass
from autograder.suites.sizes import is_vast
from autograder.values import wire
from autograder.values.codecs import KNOWN_TYPES, Level
from autograder.values.references import Callback, Part, Reference, Target
from autograder.values.write_back import Copies, Parts

SUITE_LIMIT = "suite-limit"
_MAX_REPLY = MAX_SHARED_BYTES + 32 * MAX_SHARED_TEXT
# Every message compares the values that are kept in step, so their number and size are bounded.
_MAX_KEPT = 64
_MAX_KEPT_ARGUMENT_BYTES = 2**20
_MAX_NESTED_CALLS = 30
_CANNOT_CROSS = {
    Status.TOO_LARGE: (
        f"needs a value of over {MAX_SHARED_BYTES >> 20} MB or {wire.MAX_DEPTH} levels from your code"
    ),
    Status.MISUSED_CALLBACK: "passes your code an object of its own to do more with than call it",
}
# These look at a submission without running any of its functions.
_LOOKUPS = ("identity", "getattr", "dir")


class TryAgain(AutograderError):
    """The host ended through no fault of the code under test. Tests that are not settled are run again."""


class Stopped(BaseException):
    """Ends a test. A suite that catches it gains nothing, because `ProxyClient.failure` stays set."""


def suite_limit(what: str) -> Failure:
    summary = (
        f"This test could not be run: it {what}, and that cannot cross between a test and the separate "
        "process that runs your code. This is a limit of the test suite, not your mistake. Tell the staff."
    )
    return Failure("error", SUITE_LIMIT, summary)


def failure_of(error: BaseException) -> Failure | None:
    """For an exception that student code raised."""
    return vars(error).get("_failure_")


class ProxyClient:
    def __init__(self, session: Session, folder: Path) -> None:
        self.session = session
        self.proxies = Proxies(self)
        self.outbox = Outbox(self, folder)
        self.limit = Limit(math.inf)
        # What has cost the present test its points, whatever the suite makes of it.
        self.failure: Failure | None = None
        # A fault of the grader's own, which must not pass for a failed test.
        self.fault: AutograderError | None = None
        # Once it is lost, the host is gone and every proxy with it.
        self.has_given_up = self.is_waiting = False
        # Whether anything of the student's has reached the suite.
        self.touched = False
        self._process: Process | None = None
        self._lock = threading.RLock()
        self._copies = Copies()
        self._numbers = itertools.count()
        # The requests under way, outermost first.
        self._open: list[int] = []
        self._printed = 0

    def begin(self, limit: Limit) -> None:
        """Starts a test or a fixture."""
        self.limit, self._printed = limit, 0
        if not self.has_given_up:
            self.failure = None

    def give_up(self, failure: Failure) -> None:
        self.failure, self.has_given_up = self.failure or failure, True

    def stop(self, failure: Failure) -> NoReturn:
        self.give_up(failure)
        raise Stopped

    def refuse(self, what: str) -> NoReturn:
        self.stop(suite_limit(what))

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        """Have the host do one of its operations, and return or raise what that did."""
        with self._lock:
            if len(self._open) > _MAX_NESTED_CALLS:
                self.refuse(f"nests more than {_MAX_NESTED_CALLS} calls between itself and your code")
            self.touched |= operation not in _LOOKUPS
            reply, value = self._call(operation, args, kwargs)
            if reply.status in _CANNOT_CROSS:
                self.refuse(_CANNOT_CROSS[reply.status])
            if reply.status is Status.RAISED:
                self.touched = True
                raise self._error(reply, value, is_next=operation == "special" and args[1] == "next")
            self.touched |= self.proxies.reference(value) is None and operation != "dir"
            return value

    def _call(self, operation: str, args: Any, kwargs: Any) -> tuple[Reply, Any]:
        files: dict[str, bytes | None] = {}
        if operation == "call":
            args = tuple(self.outbox.attach(argument, files) for argument in args)
            kwargs = {name: self.outbox.attach(argument, files) for name, argument in kwargs.items()}
        arguments, keywords = self._encode(args), self._encode(kwargs) if kwargs else b""
        sharing = self._sharing(files)
        number = sharing.number
        self._send(Request.RUN, [[Call(Target(HOST, operation), arguments, keywords, sharing=sharing)]])
        self._copies[number] = Parts([*args, *kwargs.values()])
        self._open.append(number)
        try:
            reply, value = self._receive(number)
            while reply.status is Status.CALLBACK:
                answer = self._encode(self._call_back(reply, value))
                self._send(Request.ANSWER, answer, self._sharing({}))
                reply, value = self._receive(number)
        finally:
            self._open.pop()
        # What an object is known to hold stays in step, as in `net.W[0] += h`, `net.W = W` and `SGD([W])`.
        is_built = operation == "call" and isinstance(args[0], ProxyClass)
        is_small = len(arguments) + len(keywords) < _MAX_KEPT_ARGUMENT_BYTES
        is_stored = operation == "setattr" or (is_built and is_small)
        has_returned = reply.status is Status.RETURNED
        is_new_attribute = has_returned and operation == "getattr" and not self._copies.find(value)
        if is_new_attribute:
            self._copies[number] = Parts(value)
        elif not (has_returned and is_stored):
            del self._copies[number]
        return reply, value

    def _encode(self, value: Any, parts: Parts | None = None) -> bytes:
        def convert(item: Any) -> Any:
            item = parts.reference(item) if parts else item
            return self.proxies.reference(item) or self.outbox.convert(item)

        try:
            return wire.encode(value, convert=convert)
        except wire.TooLarge:
            self.refuse(f"passes your code a value nested over {wire.MAX_DEPTH} levels deep")

    def _decode(self, message: bytes, parts: Parts) -> Any:
        return wire.decode(message, Level.FROM_HOST, partial(self._resolve, parts))

    def _resolve(self, parts: Parts, value: Any) -> Any:
        match value:
            case Part(int(position), call):
                return (parts if call is None else self._copies[call]).items[position]
            case Callback(int(number)):
                return self.outbox.callbacks[number]
            case np.ndarray() if hasattr(value, "mask"):
                # NumPy's assertions skip masked entries, so a mask would pass any test.
                return np.asarray(value)
        return self.proxies.resolve(value) if isinstance(value, Reference) else value

    def _sharing(self, files: dict[str, bytes | None]) -> Sharing:
        """Return all that the suite has done since its last message."""
        changes = self._copies.changes(self._encode)
        held = [old for old, parts in self._copies.items() if old not in self._open and parts.is_held()]
        kept = [*self._open, *held[-_MAX_KEPT:]]
        self._copies = Copies(sorted((old, self._copies[old]) for old in kept))
        return Sharing(
            number=next(self._numbers),
            changes=changes,
            kept=kept,
            released=self.proxies.released(),
            patches=self._encode(self.outbox.patches()),
            random_states=self.outbox.random_states(),
            float_errors=dict(np.geterr()),  # type: ignore[arg-type]
            files=files,
        )

    def _send(self, kind: Request, *details: Any) -> None:
        with self._waiting() as process:
            process.send(encode_request(kind, *details), self.limit)

    def _receive(self, number: int) -> tuple[Reply, Any]:
        with self._waiting() as process:
            reply = self.session.receive(process, _MAX_REPLY, self.limit)
        with self._reading():
            for description in reply.classes:
                self.proxies.introduce(description)
            value = self._decode(reply.value, self._copies[number])
            self._catch_up(dict(reply.write_back), value)
            warned = [
                (str.__str__(text), KNOWN_TYPES[category]) for category, text, _ in reply.warnings[:100]
            ]
        for stream, text in ((sys.stdout, reply.stdout), (sys.stderr, reply.stderr)):
            if text and self._printed < 8 * MAX_SHARED_TEXT:
                self._printed += len(text)
                stream.write(text[:MAX_SHARED_TEXT])
        for text, category in warned:
            if issubclass(category, Warning):
                warnings.warn_explicit(text, category, self.session.program.submission.main.name, 0)
        return reply, value

    def _catch_up(self, changes: dict[int, bytes], value: Any) -> None:
        """Make the changes that student code made. Nothing that came is used before its size is known."""
        # A value that the suite already has brings nothing new.
        arrived = [] if self._copies.find(value) else [value]
        for number, message in changes.items():
            parts = self._copies[number]
            arrived += parts.apply(self._decode(message, parts))
        if is_vast(arrived, self.outbox.note_suggestion):
            self.stop(Failure("memory", None, "Your code made a value that is far too large to check."))
        for number in changes:
            self._copies[number] = Parts(self._copies[number].value)

    def _call_back(self, reply: Reply, request: Any) -> tuple[bool, Any]:
        """Return whether the suite's function raised, and what."""
        with self._reading():
            args, kwargs = request
            function, args, kwargs = self.outbox.callbacks[reply.callback or 0], tuple(args), dict(kwargs)
        try:
            return False, function(*args, **kwargs)
        except Exception as error:
            known = (k for k in type(error).__mro__ if self.proxies.reference(k) or k in KNOWN_TYPES.values())
            return True, (next(known), [a if type(a) in (int, str) else repr(a) for a in error.args])

    def _error(self, reply: Reply, error: Any, is_next: bool) -> BaseException:
        with self._reading():
            failure = read_error(reply.error, self.session.program.place, self.session.key.importable)
            if not isinstance(error, BaseException):
                raise ValueError("not an exception")
        if failure.outcome == "memory":
            self.stop(failure)
        if isinstance(error, StopIteration) and not is_next:
            # It would quietly end a suite's loop over `map(function, cases)`.
            error = RuntimeError("StopIteration")
        vars(error)["_failure_"] = failure
        return cast(BaseException, error)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except wire.MALFORMED:
            self._accident(Accident(Cause.DAMAGED, 0, ""))

    @contextmanager
    def _waiting(self) -> Iterator[Process]:
        if self.has_given_up:
            raise Stopped
        self.is_waiting = True
        try:
            if self._process is None:
                self._process = self.session.host()
            yield self._process
        except Accident as accident:
            self._accident(accident)
        except BaseException as error:
            self.fault = error if isinstance(error, AutograderError) else None
            self.give_up(Failure("timeout", None, "Timed out: the test stopped waiting for your code."))
            raise
        finally:
            self.is_waiting = False

    def _accident(self, accident: Accident) -> NoReturn:
        self.touched = True
        try:
            if self.session.is_worth_retrying(accident, self.limit.seconds):
                self.fault = TryAgain()
        except AutograderError as error:
            self.fault = error
        self.stop(read_accident(accident, self.limit.seconds, self.session.program.place))
