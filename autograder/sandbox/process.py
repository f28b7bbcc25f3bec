"""The grader's end of one host: messages in both directions, under a watchdog that the host cannot reach."""

import contextlib
import math
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable
from enum import Enum, auto
from typing import IO, NamedTuple, TypeVar

from autograder.sandbox.frames import read_frame, write_frame

_T = TypeVar("_T")
_TICK = 0.05
_FRAME = re.compile(r'File "(<student .{0,500}?>)", line (\d{1,9}) in (\S+)')


class Limit(NamedTuple):
    seconds: float
    # On the clock of `time.monotonic`.
    deadline: float = math.inf


def wall_seconds(cpu_seconds: float) -> float:
    """How long code that only waits is given."""
    return 2 * cpu_seconds + 1


class Cause(Enum):
    """Why a host is gone."""

    CPU = auto()  # It used up its CPU time.
    WALL = auto()  # It waited for too long.
    DEADLINE = auto()  # The time for the whole grading ran out.
    DAMAGED = auto()  # It sent something that is not a reply.
    DIED = auto()  # It exited, crashed or closed its pipes.
    KILLED = auto()  # Something outside killed it, which is no fault of the student's.
    SCRATCH_FULL = auto()  # It wrote more than its quota.


class Accident(Exception):
    """The host is gone. `frames` are the student's lines that it was running, the outermost first."""

    def __init__(self, cause: Cause, status: int, stderr_tail: str) -> None:
        self.cause = cause
        self.status = status
        self.stderr_tail = stderr_tail
        innermost_first = _FRAME.findall(stderr_tail)
        self.frames = [(file, int(line), name) for file, line, name in reversed(innermost_first)]


class Process:
    def __init__(
        self,
        pid: int,
        pipes: tuple[IO[bytes], IO[bytes], IO[bytes]],
        send_signal: Callable[[int], None],
        reap: Callable[[], int],
    ) -> None:
        """`pipes` carry requests, replies and standard error. `reap` ends the host and returns its status."""
        self._pid = pid
        self._requests, self._replies, self._stderr = pipes
        self._send_signal = send_signal
        self._reap = reap
        self._waiting: list[Limit] | None = None
        self._exceeded: Cause | None = None
        self._ending: tuple[int, str] | None = None
        self._done = threading.Event()
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()

    def send(self, message: bytes, limit: Limit) -> None:
        self._watched(limit, lambda: write_frame(self._requests, message))

    def receive(self, size: int, limit: Limit) -> bytes:
        """Return the next reply, of at most `size` bytes."""
        return self._watched(limit, lambda: read_frame(self._replies, size))

    def abandon(self, cause: Cause) -> Accident:
        ending = self.close()
        return Accident(self._exceeded or cause, *ending)

    def close(self) -> tuple[int, str]:
        if self._ending is None:
            self._done.set()
            self._watchdog.join()
            try:
                self._ending = self._reap(), self._stderr.read(2**16).decode(errors="replace")
            finally:
                for pipe in (self._requests, self._replies, self._stderr):
                    with contextlib.suppress(OSError):
                        pipe.close()
        return self._ending

    def _watched(self, limit: Limit, action: Callable[[], _T]) -> _T:
        if time.monotonic() > limit.deadline:
            raise self.abandon(Cause.DEADLINE)
        self._waiting = [limit]  # A new object, by which the watchdog tells one wait from the next.
        try:
            result = action()
        except (EOFError, OSError):
            raise self.abandon(Cause.DIED) from None
        except ValueError:
            raise self.abandon(Cause.DAMAGED) from None
        finally:
            self._waiting = None
        if self._exceeded:
            raise self.abandon(self._exceeded)
        return result

    def _watch(self) -> None:
        watched, ticks, (cpu_before, queued_before) = None, 0, (0.0, 0.0)
        while not self._done.wait(_TICK):
            if (waiting := self._waiting) is None:
                continue
            cpu, queued = _usage(self._pid)
            if waiting is not watched:
                watched, ticks, cpu_before, queued_before = waiting, 0, cpu, queued
            # Counting ticks, less time queued for a core, keeps a busy or suspended machine out of grades.
            ticks += 1
            seconds, deadline = waiting[0]
            if cpu - cpu_before > seconds:
                self._exceeded = Cause.CPU
            elif ticks * _TICK - (queued - queued_before) > wall_seconds(seconds):
                self._exceeded = Cause.WALL
            elif time.monotonic() > deadline:
                self._exceeded = Cause.DEADLINE
            if self._exceeded:
                with contextlib.suppress(OSError):
                    self._send_signal(signal.SIGTERM)  # The host answers with its traceback.
                    if not self._done.wait(0.5):
                        self._send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
                return


def _usage(pid: int) -> tuple[float, float]:
    """Seconds spent on a core, and queued for one. Both read as zero where the system does not tell."""
    cpu = queued = 0.0
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            cpu = time.clock_gettime((~pid << 3) | 2)  # What clock_getcpuclockid(3) returns.
            with open(os.path.join("/proc", str(pid), "schedstat"), "rb") as statistics:
                queued = int(statistics.read().split()[1]) / 1e9
    return cpu, queued
