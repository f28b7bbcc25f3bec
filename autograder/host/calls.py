"""Makes a call of student code. Every grading, and a notebook's check, comes through here."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from autograder.host.capture import Capture, Strictness, reset_warning_filters
from autograder.host.line_counts import LineCounter
from autograder.host.randomness import reset_state
from autograder.host.relay import Ask, relaying
from autograder.host.tracebacks import IsOwn, describe_error
from autograder.protocol import Call, Error, Mutation, Reply, Status
from autograder.values import wire
from autograder.values.answers import encode_answer
from autograder.values.codecs import Level
from autograder.values.references import Opaque, Target

# The functions of `protocol.HOST`. A variable is read through the first, and a suite calls through the other.
BUILT_IN: dict[str, Callable[..., Any]] = {
    "identity": lambda value: value,
    "call": lambda function, *args: function(*args),
}
_CONSTANTS = frozenset({int, float, bool, str, type(None), np.float64, np.int64})
# A snapshot is a copy, and a larger one would take from the call's memory.
_MAX_SNAPSHOT_BYTES = 2**22


class Carrier(Protocol):
    """How one call's values get in and out."""

    def receive(self, call: Call) -> tuple[Any, Any]:
        """Prepare for the call, and return its arguments and keywords."""

    def returned(self, call: Call, value: Any) -> Reply: ...

    def raised(self, error: BaseException, description: Error) -> Reply: ...


class Executor:
    def __init__(self, look_up: Callable[[Target], Any], is_own: IsOwn) -> None:
        self._look_up = look_up
        self._is_own = is_own
        self.capture = Capture(is_own)
        # What each isolated call starts with, if the student's code has asked for it.
        self.strictness: Strictness | None = None

    def execute_relayed(self, call: Call, ask: Ask) -> Reply:
        """Return the reply to a call during which `ask` answers for the targets in `call.relayed`."""
        with relaying(call.relayed, self._look_up, self._is_own, ask):
            return self.execute(call)

    def execute(self, call: Call, carrier: Carrier | None = None) -> Reply:
        """Return the reply to the call. Without a `carrier`, it starts afresh and its value is an answer."""
        carrier = carrier or _Isolated(self.capture, self.strictness)
        counter = LineCounter() if call.count_lines else None
        try:
            args, kwargs = carrier.receive(call)
            function = self._look_up(call.function)
            if call.targets:
                args = (*map(self._look_up, call.targets), *args)
            value = counter.call(function, args, kwargs) if counter else function(*args, **kwargs)
            reply = carrier.returned(call, value)
        except BaseException as error:
            reply = carrier.raised(error, describe_error(error, self._is_own))
        if counter:
            reply = counter.add_to(reply, self._is_own)
        return self.capture.add_to(reply)


class _Isolated:
    """The carrier of a rubric's call, which gets fresh copies and no earlier call's draws or settings."""

    def __init__(self, capture: Capture, strictness: Strictness | None) -> None:
        self._capture = capture
        self._strictness = strictness

    def receive(self, call: Call) -> tuple[Any, Any]:
        self._capture.start()
        reset_warning_filters("default")
        reset_state()
        if self._strictness:
            self._strictness.apply()
        self._args = wire.decode(call.arguments, Level.FROM_GRADER)
        self._kwargs = wire.decode(call.keywords, Level.FROM_GRADER) if call.keywords else {}
        self._before = self._snapshot(call)
        return self._args, self._kwargs

    def returned(self, call: Call, value: Any) -> Reply:
        changed: tuple[int | str, ...] = ()
        if self._snapshot(call) != self._before:
            changed = _changed(self._args, call.arguments)
            changed += _changed(self._kwargs, call.keywords) if call.keywords else ()
        if call.mutation:
            value = with_mutated(value, self._args, self._kwargs, call.mutation)
            meant = {key for pair in call.mutation.arguments for key in pair}
            changed = tuple(key for key in changed if key not in meant)
        try:
            return Reply(Status.RETURNED, encode_answer(value, call.max_bytes), changed=changed)
        except (wire.TooLarge, MemoryError):
            shape = getattr(value, "shape", None)
            kind = type(value).__name__ + (f" of shape {shape}" if shape else "")
            return Reply(Status.TOO_LARGE, wire.encode(Opaque(kind)), changed=changed)

    def raised(self, error: BaseException, description: Error) -> Reply:
        return Reply(Status.RAISED, error=description)

    def _snapshot(self, call: Call) -> object:
        """Return a quick copy of the arguments. If two are equal, nothing has changed between them."""
        if len(call.arguments) + len(call.keywords) > _MAX_SNAPSHOT_BYTES:
            return object()
        try:
            return _snapshot_of(self._args), self._kwargs and _snapshot_of(self._kwargs)
        except (RecursionError, MemoryError):
            return object()


def _snapshot_of(value: Any) -> object:
    kind = type(value)
    if kind in _CONSTANTS:
        return kind, value
    if kind is np.ndarray and not value.dtype.hasobject:
        return value.shape, value.dtype, value.tobytes()
    if kind is tuple or kind is list:
        return kind, [*map(_snapshot_of, value)]
    if kind is dict:
        return kind, [*map(_snapshot_of, value)], [*map(_snapshot_of, value.values())]
    return object()  # It equals no other snapshot.


def with_mutated(value: Any, args: Any, kwargs: Any, mutation: Mutation) -> tuple[Any, ...]:
    """Return the answer of a call that has returned `value`, and was meant to change some arguments."""
    mutated = (
        args[position] if position < len(args) else kwargs.get(name) for position, name in mutation.arguments
    )
    return (value, *mutated) if mutation.has_result else tuple(mutated)


def _changed(arguments: Any, message: bytes) -> tuple[int | str, ...]:
    """Return the positions in a tuple, or the keys in a dict, whose values are no longer the message's."""
    if not _differs(arguments, message):
        return ()
    originals = wire.decode(message, Level.FROM_GRADER)
    keys = originals if type(originals) is dict else range(len(originals))
    return tuple(key for key in keys if _differs(arguments[key], wire.encode(originals[key])))


def _differs(value: Any, original: bytes) -> bool:
    try:
        return wire.encode(value, len(original)) != original
    except Exception:
        return True
