"""The trusted end of a suite's conversation with one host."""

import itertools
import marshal
import math
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn, cast

import numpy as np

from autograder import wire
from autograder.errors import AutograderError
from autograder.sandbox.answers import Failure, read_accident, read_error
from autograder.sandbox.process import Accident, Cause, Limit, Process
from autograder.sandbox.session import Session, receive_value
from autograder.suites import copies, remote, values
from autograder.suites.arguments import Outbox
from autograder.suites.copies import Copies, Parts
from autograder.suites.standins import Mirrors, StandInClass
from autograder.suites.values import KNOWN_TYPES, MAX_BYTES, MAX_PRINTED, is_vast, put_together, take_apart
from autograder.wire import Opaque

SUITE_LIMIT = "suite-limit"
_MAX_REPLY = MAX_BYTES + 32 * MAX_PRINTED
# Every message compares the values that are kept in step, so their number and size are bounded.
_MAX_KEPT = 64
_MAX_KEPT_ARGUMENT_BYTES = 2**20
_MAX_NESTED_CALLS = 30
_CANNOT_CROSS = {
    "too large": f"needs a value of over {MAX_BYTES >> 20} MB or {wire.MAX_DEPTH} levels from your code",
    "not a function": "passes your code an object of its own to do more with than call it",
}
_MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError)


class Stopped(BaseException):
    """Ends a test. A suite that catches it gains nothing, because `Link.failure` stays set."""


def suite_limit(what: str) -> Failure:
    summary = (
        f"This test could not be run: it {what}, and that cannot cross between a test and the separate "
        "process that runs your code. This is a limit of the test suite, not your mistake. Tell the staff."
    )
    return Failure("error", SUITE_LIMIT, summary)


def failure_of(error: BaseException) -> Failure | None:
    """For an exception that student code raised."""
    return vars(error).get("_failure_")


class Link:
    def __init__(self, session: Session, folder: Path) -> None:
        self.session = session
        self.mirrors = Mirrors(self)
        self.outbox = Outbox(self, folder)
        self.limit = Limit(math.inf)
        # What has cost the present test its points, whatever the suite makes of it.
        self.failure: Failure | None = None
        # A fault of the grader's own, which must not pass for a failed test.
        self.fault: AutograderError | None = None
        # Once it is lost, the host is gone and every stand-in with it.
        self.is_lost = self.is_waiting = False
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
        if not self.is_lost:
            self.failure = None

    def lose(self, failure: Failure) -> None:
        self.failure, self.is_lost = self.failure or failure, True

    def stop(self, failure: Failure) -> NoReturn:
        self.lose(failure)
        raise Stopped

    def refuse(self, what: str) -> NoReturn:
        self.stop(suite_limit(what))

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        """Has the host do one operation, and returns or raises what that did."""
        with self._lock:
            if len(self._open) > _MAX_NESTED_CALLS:
                self.refuse(f"nests more than {_MAX_NESTED_CALLS} calls between itself and your code")
            self.touched |= operation not in ("module", "getattr", "dir")
            kind, value = self._converse(operation, args, kwargs)
            if kind in _CANNOT_CROSS:
                self.refuse(_CANNOT_CROSS[kind])
            if kind == "raise":
                self.touched = True
                raise self._error(value, is_next=operation == "special" and args[1] == "next")
            self.touched |= self.mirrors.reference(value) is None and operation != "dir"
            return value

    def _converse(self, operation: str, args: Any, kwargs: Any) -> tuple[str, Any]:
        files: dict[str, bytes | None] = {}
        if operation == "call":
            args = tuple(self.outbox.attach(argument, files) for argument in args)
            kwargs = {name: self.outbox.attach(argument, files) for name, argument in kwargs.items()}
        payload = self._encode((args, kwargs))
        number = self._send(operation, payload, files)
        self._copies[number] = Parts([*args, *kwargs.values()])
        self._open.append(number)
        try:
            kind, value = self._receive(number)
            while kind == "callback":
                self._send("answer", self._encode((self._call_back(value), {})), {})
                kind, value = self._receive(number)
        finally:
            self._open.pop()
        # What an object is known to hold stays in step, as in `net.W[0] += h`, `net.W = W` and `SGD([W])`.
        is_built = operation == "call" and isinstance(args[0], StandInClass)
        is_stored = operation == "setattr" or (is_built and len(payload) < _MAX_KEPT_ARGUMENT_BYTES)
        if kind == "return" and operation == "getattr":
            self._copies[number] = Parts(value)
        elif kind != "return" or not is_stored:
            del self._copies[number]
        return kind, value

    def _encode(self, value: Any, parts: Parts | None = None) -> bytes:
        def swap(item: Any) -> Opaque | None:
            known = (parts and parts.reference(item)) or self.mirrors.reference(item)
            return known or take_apart(item) or self.outbox.describe(item)

        try:
            return wire.encode(value, swap=swap)
        except wire.TooLarge:
            self.refuse(f"passes your code a value nested over {wire.MAX_DEPTH} levels deep")

    def _send(self, operation: str, payload: bytes, files: dict[str, bytes | None]) -> int:
        """With all that the suite has done since its last message. Returns the message's number."""
        changes, number = self._copies.changes(self._encode), next(self._numbers)
        held = [old for old, parts in self._copies.items() if old not in self._open and parts.is_held()]
        kept = [*self._open, *held[-_MAX_KEPT:]]
        self._copies = Copies(sorted((old, self._copies[old]) for old in kept))
        hooks, states = self._encode(self.outbox.hooks()), self.outbox.random_states()
        news = changes, kept, self.mirrors.released(), hooks, states, np.geterr(), files
        with self._waiting() as process:
            process.send(wire.encode((operation, number, payload, *news)), self.limit)
        return number

    def _receive(self, number: int) -> tuple[str, Any]:
        with self._waiting() as process:
            reply = receive_value(process, _MAX_REPLY, self.limit)
        with self._reading():
            kind, payload, changes, classes, (out, err), warned = reply
            if kind not in ("return", "copy", "raise", "callback", *_CANNOT_CROSS):
                raise ValueError("not a reply")
            for description in classes:
                self.mirrors.introduce(description)
            value = wire.decode(payload, partial(self._rebuild, self._copies[number]))
            known = self._copies[value[0]].items[value[1]] if kind == "copy" else value
            self._catch_up(dict(changes), value)
            printed = [str.__str__(text)[:MAX_PRINTED] for text in (out, err)]
            warned = [(str.__str__(text), KNOWN_TYPES[category]) for category, text in warned[:100]]
        for stream, text in zip((sys.stdout, sys.stderr), printed, strict=True):
            if text and self._printed < 8 * MAX_PRINTED:
                self._printed += len(text)
                stream.write(text)
        for text, category in warned:
            if issubclass(category, Warning):
                warnings.warn_explicit(text, category, self.session.program.submission.main.name, 0)
        return kind, known

    def _catch_up(self, changes: dict[int, bytes], value: Any) -> None:
        """Makes the changes that student code made. Nothing that came is used before its size is known."""
        arrived = [value]
        for number, message in changes.items():
            parts = self._copies[number]
            arrived += parts.apply(wire.decode(message, partial(self._rebuild, parts)))
        if is_vast(arrived, self.outbox.note_suggestion):
            self.stop(Failure("memory", None, "Your code made a value that is far too large to check."))
        for number in changes:
            self._copies[number] = Parts(self._copies[number].value)

    def _rebuild(self, parts: Parts, opaque: Opaque) -> Any:
        match opaque:
            case Opaque("part", int(position)):
                return parts.items[position]
            case Opaque("callback", int(handle)):
                return self.outbox.callbacks[handle]
            case Opaque("class" | "object" | "exception"):
                return self.mirrors.rebuild(opaque)
        return put_together(opaque)

    def _call_back(self, request: Any) -> tuple[bool, Any]:
        with self._reading():
            handle, args, kwargs = request
            function, args, kwargs = self.outbox.callbacks[handle], tuple(args), dict(kwargs)
        try:
            return False, function(*args, **kwargs)
        except Exception as error:
            known = (k for k in type(error).__mro__ if self.mirrors.reference(k) or take_apart(k))
            return True, (next(known), [a if type(a) in (int, str) else repr(a) for a in error.args])

    def _error(self, reply: Any, is_next: bool) -> BaseException:
        with self._reading():
            error, description = reply
            failure = read_error(description, self.session.program.place)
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
        except _MALFORMED:
            self._accident(Accident(Cause.DAMAGED, 0, ""))

    @contextmanager
    def _waiting(self) -> Iterator[Process]:
        if self.is_lost:
            raise Stopped
        self.is_waiting = True
        try:
            if self._process is None:
                self._process = self.session.host()
                self._process.send(wire.encode(("hand_over", _host_side())), self.limit)
            yield self._process
        except Accident as accident:
            self._accident(accident)
        except BaseException as error:
            self.fault = error if isinstance(error, AutograderError) else None
            self.lose(Failure("timeout", None, "Timed out: the test stopped waiting for your code."))
            raise
        finally:
            self.is_waiting = False

    def _accident(self, accident: Accident) -> NoReturn:
        self.touched = True
        self.stop(read_accident(accident, self.limit.seconds, self.session.program.place))


@cache
def _host_side() -> list[tuple[str, bytes]]:
    modules: list[Any] = [values, copies, remote]
    return [(m.__name__, marshal.dumps(m.__loader__.get_code(m.__name__))) for m in modules]
