"""Notes what student code prints, and its warnings."""

import io
import os
import sys
import warnings
from types import FrameType
from typing import Any

import numpy as np

from autograder.host.tracebacks import IsOwn, describe_frame, is_submitted
from autograder.protocol import MAX_TEXT, Frame, Reply
from autograder.values.codecs import KNOWN_TYPES

_MAX_WARNINGS = 20


class _Head(io.RawIOBase):
    """Keeps the start of what is written, however much follows."""

    # Each write and flush asks this, and the inherited answer is slow.
    closed = False

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.name = descriptor
        self.limit = MAX_TEXT
        self.kept = bytearray()

    @property
    def raw(self) -> "_Head":
        return self

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        size, room = len(data), self.limit - len(self.kept)
        self.kept += data if size <= room else data[: max(0, room)]
        return size

    def fileno(self) -> int:
        return self.descriptor

    def close(self) -> None:
        """Do nothing, so that it stays open for the next call."""


class _NoInput(io.BytesIO):
    name = "<stdin>"

    def fileno(self) -> int:
        # Given a terminal's descriptor, `input` would wait for someone to type.
        return super().fileno() if os.isatty(0) else 0


class _Stream:
    """A standard stream that lasts from call to call, as a logger that holds it expects."""

    def __init__(self, descriptor: int) -> None:
        self.head = _Head(descriptor)
        self.text = self._open()

    def drain(self) -> str:
        try:
            self.text.flush()
        except ValueError:
            self.text = self._open()  # Student code detached it.
        if not self.head.kept:
            return ""
        printed = self.head.kept.decode(errors="replace")
        self.head.kept.clear()
        return printed

    def _open(self) -> io.TextIOWrapper:
        # With a buffer between, collecting the two in the wrong order prints an error in a notebook.
        text = io.TextIOWrapper(self.head, "utf-8", "backslashreplace", "\n")
        vars(text)["mode"] = "w"
        return text


class Capture:
    def __init__(self, is_own: IsOwn) -> None:
        self._is_own = is_own
        self._stdout = _Stream(1)
        self._stderr = _Stream(2)
        self._warnings: list[tuple[str, str, Frame | None]] = []

    def start(self, max_text: int = MAX_TEXT) -> None:
        """Take over the standard streams and the showing of warnings, whatever was done to them."""
        self._stdout.head.limit = self._stderr.head.limit = max_text
        sys.stdin = io.TextIOWrapper(_NoInput(), "utf-8")
        sys.stdout, sys.stderr = self._stdout.text, self._stderr.text
        warnings.showwarning = self._note_warning

    def add_to(self, reply: Reply) -> Reply:
        """Return the reply with all that was noted since the last one."""
        stdout, stderr = self._stdout.drain(), self._stderr.drain()
        if not (stdout or stderr or self._warnings):
            return reply
        noted = tuple(self._warnings)
        self._warnings.clear()
        return reply._replace(stdout=stdout, stderr=stderr, warnings=noted)

    def _note_warning(self, message: Any, category: type, *_: Any, **__: Any) -> None:
        if len(self._warnings) >= _MAX_WARNINGS:
            return
        known = next(base for base in category.__mro__ if KNOWN_TYPES.get(base.__name__) is base)
        frame: FrameType | None = sys._getframe()
        while frame and not self._is_own(frame.f_code.co_filename):
            frame = frame.f_back
        line = describe_frame(frame, frame.f_lineno) if frame else None
        self._warnings.append((known.__name__, str(message)[:MAX_TEXT], line))


class Strictness:
    """The present settings by which a warning or a print raises, or runs the student's own code.

    Those that only hide one are left out, since they would cost feedback and change no result.
    """

    def __init__(self) -> None:
        modes = np.geterr().items()
        self._float_errors: Any = {kind: mode for kind, mode in modes if mode in ("raise", "call", "log")}
        streams = ((name, getattr(sys, name, None)) for name in ("stdin", "stdout", "stderr"))
        self._streams = {name: stream for name, stream in streams if type(stream) is not io.TextIOWrapper}
        has_errors = any(action == "error" for action, *_ in warnings.filters)
        handler = getattr(warnings.showwarning, "__code__", None)
        self._handler = warnings.showwarning if handler and is_submitted(handler.co_filename) else None
        self._filters = list(warnings.filters) if has_errors or self._handler else []

    def __bool__(self) -> bool:
        return bool(self._float_errors or self._filters or self._streams or self._handler)

    def apply(self) -> None:
        np.seterr(**self._float_errors)
        vars(sys).update(self._streams)
        warnings.showwarning = self._handler or warnings.showwarning
        warnings.filters[:0] = self._filters  # type: ignore[index]


def reset_warning_filters(action: Any) -> None:
    warnings.resetwarnings()
    warnings.simplefilter(action, append=True)
