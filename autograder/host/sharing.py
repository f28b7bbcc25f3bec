"""Carries calls that are to feel like calls within the grader's process, as an instructor's suite expects.

Data is copied and changes to it are written back. Other objects stay here, behind handles.
"""

import builtins
import contextlib
import copy
import io
import os
import sys
from collections.abc import Callable, KeysView
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from autograder.host.capture import Capture, reset_warning_filters
from autograder.host.tracebacks import message_of
from autograder.protocol import (
    MAX_SHARED_BYTES,
    MAX_SHARED_TEXT,
    SPECIAL_METHODS,
    Call,
    Error,
    Reply,
    Sharing,
    Status,
)
from autograder.values import wire
from autograder.values.codecs import KNOWN_TYPES, PLAIN_TYPES, Level
from autograder.values.references import Callback, ClassHandle, Handle, Part, Pickled, Raised, Target
from autograder.values.write_back import Copies, Parts

# Sends a reply that needs an ANSWER, and returns that answer's message and sharing.
Ask = Callable[[Reply], tuple[bytes, Any]]


def _call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


def _call_special(value: Any, name: str, *args: Any) -> Any:
    return getattr(type(value), f"__{name}__")(value, *args)


def _as_data(value: Any) -> list[Any]:
    """Return the data that an object amounts to, if any, so that the grader can do the comparing."""
    if isinstance(value, KeysView):
        return [set(value)]
    if hasattr(type(value), "__array__"):
        return [np.asarray(value)]
    kinds = [kind for kind in PLAIN_TYPES if isinstance(value, kind)]
    return [str.__str__(value) if kind is str else kind(value) for kind in kinds[:1]]


# What `Target(HOST, name)` can name.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "identity": lambda value: value,
    "call": _call,
    "special": _call_special,
    "as_data": _as_data,
    "array": np.asarray,
    **{f.__name__: f for f in (getattr, setattr, delattr, dir, str, repr, copy.copy, copy.deepcopy)},
}


class SharedValues:
    """A `Carrier` that lasts as long as the host."""

    def __init__(self, look_up: Callable[[Target], Any], capture: Capture, ask: Ask) -> None:
        self._look_up = look_up
        self._capture = capture
        self._ask = ask
        self._objects: dict[int, Any] = {}
        self._classes: dict[int, type] = {}
        self._new_classes: list[Any] = []
        self._unpickled: dict[int, tuple[bytes, Any]] = {}
        self._copies = Copies()
        # The number of the call that is being served.
        self._number = 0
        self._float_errors = np.geterr()
        self._builtins = {"input": input, "print": print}
        reset_warning_filters("always")

    def receive(self, call: Call) -> tuple[Any, Any]:
        self._catch_up(Sharing(*call.sharing or ()))
        args = self._decode(call.arguments)
        kwargs = self._decode(call.keywords) if call.keywords else {}
        self._copies[self._number] = Parts([*args, *kwargs.values()])
        return args, kwargs

    def returned(self, call: Call, value: Any) -> Reply:
        if part := self._copies.find(value):
            return self._reply(Status.RETURNED, part)
        reply = self._reply(Status.RETURNED, value)
        # The grader may go on to change an attribute that it has read, as in `net.W[0] += h`.
        if reply.status is Status.RETURNED and call.function.name == "getattr":
            self._copies[self._number] = Parts(value)
        return reply

    def raised(self, error: BaseException, description: Error) -> Reply:
        return self._reply(Status.RAISED, error)._replace(error=description)

    def call_back(self, status: Status, callback: Callback, request: Any) -> Any:
        """Return or raise what the grader's function does."""
        caller = self._number
        reply = self._reply(status, request)._replace(callback=callback.number)
        answer, sharing = self._ask(self._capture.add_to(reply))
        self._catch_up(Sharing(*sharing))
        has_raised, value = self._decode(answer)
        del self._copies[self._number]
        self._number = caller
        if has_raised:
            kind, args = value
            raise kind(*args)
        return value

    def _catch_up(self, sharing: Sharing) -> None:
        self._number = sharing.number
        self._copies[sharing.number] = Parts(())
        for number, message in sharing.changes:
            parts = self._copies[number]
            parts.apply(self._decode(message, parts))
            self._copies[number] = Parts(parts.value)
        for number in self._copies.keys() - {*sharing.kept, sharing.number}:
            del self._copies[number]
        for number in sharing.released:
            self._objects.pop(number, None)
        self._capture.start(MAX_SHARED_TEXT)
        patches = self._decode(sharing.patches)
        sys.stdin = _Input(patches.pop("readline", str))
        vars(builtins).update(self._builtins | patches)
        if sharing.float_errors != self._float_errors:
            np.seterr(**sharing.float_errors)  # type: ignore[arg-type]
            self._float_errors = sharing.float_errors  # type: ignore[assignment]
        for name, state in sharing.random_states.items():
            module = import_module(name)
            (module.setstate if name == "random" else module.set_state)(state)
        for path, content in sharing.files.items():
            _write_file(path, content)

    def _reply(self, status: Status, value: Any) -> Reply:
        try:
            message = self._encode(value, self._copies[self._number])
            changes = tuple(self._copies.changes(self._encode))
            if len(message) + sum(len(change) for _, change in changes) > MAX_SHARED_BYTES:
                raise wire.TooLarge
        except (wire.TooLarge, RecursionError):
            status, message, changes = Status.TOO_LARGE, wire.encode(None), ()
        classes, self._new_classes = tuple(self._new_classes), []
        return Reply(status, message, write_back=changes, classes=classes)

    def _encode(self, value: Any, parts: Parts) -> bytes:
        return wire.encode(value, MAX_SHARED_BYTES, lambda item: self._convert(parts.reference(item)))

    def _decode(self, message: bytes, parts: Parts | None = None) -> Any:
        return wire.decode(message, Level.FROM_GRADER, partial(self._resolve, parts))

    def _convert(self, value: Any) -> Any:
        if wire.is_data(value, Level.FROM_HOST):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufc" and type(value) is not np.ndarray:
            return np.asarray(value)
        if isinstance(value, type):
            return ClassHandle(self._introduce(value))
        if isinstance(value, BaseException):
            file = [value.filename] if isinstance(value, OSError) and value.filename else []
            return Raised(type(value), (*value.args, *file), message_of(value), vars(value))
        if isinstance(value, _GraderFunction):
            return value._callback
        self._objects[id(value)] = value
        return Handle(id(value), self._introduce(type(value)))

    def _resolve(self, parts: Parts | None, value: Any) -> Any:
        match value:
            case Handle(number):
                return self._objects[number]
            case ClassHandle(number):
                return self._classes[number]
            case Part(position) if parts:
                return parts.items[position]
            case Callback():
                return _GraderFunction(self, value)
            case Pickled():
                return self._unpickle(value)
            case Target():
                return self._look_up(value)
        return value

    def _unpickle(self, pickled: Pickled) -> Any:
        import pickle

        if pickled.identity is None:
            return pickle.loads(pickled.content)
        # A random generator that is passed again must go on from where student code left it.
        known = self._unpickled.get(pickled.identity)
        if known is None or known[0] != pickled.content:
            known = self._unpickled[pickled.identity] = pickled.content, pickle.loads(pickled.content)
        return known[1]

    def _introduce(self, kind: type) -> int:
        """Return the class's number. The first time, the next reply describes it, after its bases."""
        if id(kind) not in self._classes:
            self._classes[id(kind)] = kind
            bases = [
                base.__name__ if KNOWN_TYPES.get(base.__name__) is base else self._introduce(base)
                for base in kind.__bases__
                if base not in (object, BaseException)
            ]
            special = [
                name
                for name in sorted(SPECIAL_METHODS)
                if any(vars(base).get(f"__{name}__") for base in kind.__mro__[:-1])
            ]
            is_error = issubclass(kind, BaseException)
            self._new_classes.append(
                (id(kind), kind.__name__, str(kind.__module__), bases, special, is_error)
            )
        return id(kind)


class _GraderFunction:
    __name__ = "function"

    def __init__(self, shared: SharedValues, callback: Callback) -> None:
        self._shared = shared
        self._callback = callback

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._shared.call_back(Status.CALLBACK, self._callback, (args, kwargs))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._report_misuse()

    def _report_misuse(self, *_: Any) -> Any:
        return self._shared.call_back(Status.MISUSED_CALLBACK, self._callback, None)

    __enter__ = __exit__ = _report_misuse


class _Input(io.TextIOBase):
    def __init__(self, read_line: Callable[[], str]) -> None:
        self._read_line = read_line

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        return self._read_line()

    def read(self, size: int | None = -1) -> str:
        return "".join(iter(self._read_line, ""))


def _write_file(path: str, content: bytes | None) -> None:
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        if content is not None:
            with open(path, "wb") as file:
                file.write(content)
