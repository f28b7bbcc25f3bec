"""Keeps an author's own code from hanging or printing while a key is built. Student code has the sandbox."""

import contextlib
import io
import signal
import threading
import warnings
from collections.abc import Iterator

from autograder.errors import RubricError


class _Expired(BaseException):
    """Not an Exception, which the hanging code might catch."""


def _expire(*_: object) -> None:
    raise _Expired


@contextlib.contextmanager
def cpu_limit(seconds: float, subject: str) -> Iterator[None]:
    """Stop the code inside after this much CPU time, unless on Windows or off the main thread."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGVTALRM, _expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    except _Expired as expired:
        raise RubricError(f"{subject} was still running after {seconds:g} seconds") from expired
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Drop what the code inside prints, and its warnings."""
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        yield
