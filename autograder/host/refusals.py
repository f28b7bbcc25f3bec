"""Has an unconfined host refuse what a confined one does, so that the self-check agrees with Gradescope.

This catches honest slips, and protects nothing.
"""

import errno
import os
import sys
from types import FrameType
from typing import Any

from autograder.host.tracebacks import is_submitted

_REFUSED = frozenset(
    {
        *("os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "subprocess.Popen"),
        *("os.kill", "os.killpg", "os.link", "os.symlink"),
        *("socket.bind", "socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"),
    }
)
# How many of each event's first details are paths.
_READS = {"open": 1, "os.listdir": 1, "os.scandir": 1}
_WRITES = {"os.mkdir": 1, "os.remove": 1, "os.rename": 2, "os.rmdir": 1, "sqlite3.connect": 1}
_WATCHED = _REFUSED.union(_READS, _WRITES)
# A library may look in these, and copes if it cannot.
_SYSTEM = ("/dev", "/etc", "/lib", "/proc", "/sys", "/usr", "/Library", "/System")
# What `os.system` returns when it cannot start a shell.
_NO_SHELL = 127 << 8


def refuse_as_if_confined() -> None:
    """Call it in the scratch folder, before any of the student's folders is on `sys.path`."""
    scratch = os.getcwd()
    os.environ["HOME"] = os.environ["TMPDIR"] = scratch
    os.system = lambda command: _NO_SHELL
    sys.addaudithook(_Refusals(scratch).check)


class _Refusals:
    def __init__(self, scratch: str) -> None:
        self._writable = (scratch, os.devnull)
        self._readable = (*self._writable, *sys.path, sys.base_prefix, "/dev/urandom", "/usr/share/zoneinfo")

    def check(self, event: str, details: tuple[Any, ...]) -> None:
        if event not in _WATCHED:
            return
        caller = sys._getframe().f_back
        if caller is None or not _acts_for_student(caller):
            return
        if event in _REFUSED:
            raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))
        if event in _WRITES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            allowed: tuple[str, ...] = self._writable
        elif is_submitted(caller.f_code.co_filename):
            allowed = self._readable
        else:
            allowed = (*self._readable, *_SYSTEM)
        for path in details[: _READS.get(event) or _WRITES[event]]:
            # To make a folder that exists fails anyway, with an error that callers expect.
            is_harmless = event == "os.mkdir" and os.path.isdir(path)
            if isinstance(path, str | bytes | os.PathLike) and not is_harmless and not _is_in(path, allowed):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)


def _acts_for_student(frame: FrameType | None) -> bool:
    """Return whether the student's code led here, other than by importing a library."""
    # On Windows, an event loop's pair of sockets is made by connecting one to the other.
    if frame and frame.f_code.co_name.endswith("socketpair"):
        return False
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if is_submitted(frame.f_code.co_filename):
            return True
        frame = frame.f_back
    return False


def _is_in(path: Any, places: tuple[str, ...]) -> bool:
    real = os.path.normcase(os.path.realpath(os.fsdecode(path))) + os.sep
    return any(real.startswith(os.path.normcase(os.path.realpath(place)) + os.sep) for place in places)
