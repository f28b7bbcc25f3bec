"""How a process becomes a host, and how it ends."""

import _signal  # type: ignore[import-not-found]
import contextlib
import faulthandler
import gc
import os
import site
import sys
from collections.abc import Sequence
from typing import NoReturn

from autograder.host.frames import write_frame
from autograder.host.server import RECURSION_LIMIT, Host, Probe
from autograder.values import wire

_exit = os._exit


class HostProcess:
    """All that a host needs and that depends on no submission. Forks share one that is made ahead."""

    def __init__(self, requests: int, replies: int, stderr: int, probe: Probe | None = None) -> None:
        """Takes three descriptors other than the standard ones, which students may close."""
        self.descriptors = requests, replies, stderr
        self._replies = open(replies, "wb")  # noqa: SIM115
        self._stderr = stderr
        self._host = Host(open(requests, "rb"), self._replies, probe)  # noqa: SIM115
        self._no_gaps = wire.encode([])
        # However the process ends, it says where: even a loop inside NumPy or under a bare `except`.
        faulthandler.enable(stderr, all_threads=False)
        if sys.platform != "win32":
            faulthandler.register(_signal.SIGTERM, stderr, all_threads=False, chain=True)
        site.setquit()
        site.sethelper()
        site.setcopyright()
        sys.setrecursionlimit(RECURSION_LIMIT)
        gc.freeze()

    def serve(self, gaps: Sequence[str] = ()) -> NoReturn:
        """Serve the grader until it hangs up. The first message lists the `gaps` in this confinement."""
        os._exit = self._exit_with_traceback
        gc.enable()
        try:
            write_frame(self._replies, wire.encode(gaps) if gaps else self._no_gaps)
            self._host.serve()
        except BaseException as error:
            os.write(self._stderr, f"{type(error).__name__}: {error}".encode())
        finally:
            _exit(1)

    def _exit_with_traceback(self, status: int) -> NoReturn:
        faulthandler.dump_traceback(self._stderr, all_threads=False)
        _exit(status)


def silence_standard_streams() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    os.close(nowhere)


def memory_in_use() -> int | None:
    """Return the bytes that this process has mapped. Only Linux tells, and only it enforces a limit."""
    with contextlib.suppress(FileNotFoundError), open("/proc/self/statm", "rb") as sizes:
        return int(sizes.read().split()[0]) * os.sysconf("SC_PAGESIZE")
    return None


def limit_memory(in_use: int | None, megabytes: int) -> None:
    """Limit memory beyond what the interpreter has `in_use` already."""
    if in_use is None or sys.platform != "linux":
        return
    import resource

    limit = in_use + megabytes * 2**20
    with contextlib.suppress(ValueError):  # It is lower already.
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
