"""The grader's end of one host: messages in both directions, under a watchdog that the host cannot reach."""

import contextlib
import math
import os
import re
import signal
import threading
import time
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import IO, Any, NamedTuple, TypeVar

from autograder.errors import AutograderError
from autograder.host.frames import read_frame, write_frame
from autograder.protocol import SCRATCH_PATTERN
from autograder.sandbox.quota import Quota
from autograder.sandbox.stopwatch import Stopwatch, queued_seconds
from autograder.sandbox.watchdog import Watchdog

_T = TypeVar("_T")
SIGKILL = getattr(signal, "SIGKILL", signal.SIGTERM)
# What a host gets, on its own clock, to write its traceback.
_GRACE_CPU_SECONDS, _GRACE_IDLE_SECONDS = 0.02, 0.5
# Little can be written in a shorter wait, so the quota is left to the watchdog's next tick.
_LONG_WAIT_SECONDS = 0.02
# A suite holds this while it has patched a library, since the check would use its mocks.
QUOTA_CHECKS = threading.Lock()
_FRAME = rf'File "(<student .{{0,500}}?>|{SCRATCH_PATTERN}.{{0,500}}?)", line (\d{{1,9}}) in (\S+)'


class Limit(NamedTuple):
    seconds: float
    # On the clock of `time.monotonic`.
    deadline: float = math.inf


def wall_seconds(cpu_seconds: float) -> float:
    """Return the time that code which only waits is given."""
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


class _Wait(NamedTuple):
    """The grader is waiting for the host."""

    limit: Limit
    # The system's id of the thread that waits.
    thread: int
    # Waits that have the same object here share a stopwatch.
    timing: object


class Accident(Exception):
    """The host is gone. `frames` are the student's lines that it was running, the outermost first."""

    def __init__(self, cause: Cause, status: int, stderr_tail: str) -> None:
        self.cause = cause
        self.status = status
        self.stderr_tail = stderr_tail
        innermost_first = re.findall(_FRAME, stderr_tail)
        self.frames = [(file, int(line), name) for file, line, name in reversed(innermost_first)]


class Process:
    """One running host.

    If the disk ran short while it ran, its answers are void, and ending it raises `AutograderError`.
    """

    def __init__(
        self,
        pid: int,
        pipes: tuple[IO[bytes], IO[bytes], IO[bytes]],
        send_signal: Callable[[int], None],
        reap: Callable[[bool], int],
        watchdog: Watchdog,
    ) -> None:
        """`pipes` carry requests, replies and standard error. `reap` does what `launch.end_child` does."""
        self._pid = pid
        self._requests, self._replies, self._stderr = pipes
        self._send_signal = send_signal
        self._reap = reap
        self.quota: Quota | None = None
        self._wait: _Wait | None = None
        self._shared_timing: object = None
        self._exceeded: Cause | None = None
        self._machine_fault: AutograderError | None = None
        self._ending: tuple[int, str] | None = None
        self._is_done = False
        # The watchdog's stopwatch, after the `timing` that it is for.
        self._timed: tuple[object, Stopwatch] | None = None
        # It starts when the host is told to stop.
        self._grace: Stopwatch | None = None
        self._watchdog = watchdog
        watchdog.watch(self._check)

    def send(self, message: bytes, limit: Limit) -> None:
        self._watched(limit, write_frame, self._requests, message)

    def receive(self, size: int, limit: Limit) -> bytes:
        """Return the next reply, of at most `size` bytes."""
        return self._watched(limit, read_frame, self._replies, size)

    @contextlib.contextmanager
    def on_one_stopwatch(self) -> Iterator[None]:
        """Inside, a message does not restart the time limit."""
        self._shared_timing = object()
        try:
            yield
        finally:
            self._shared_timing = None

    def queued_seconds(self) -> float:
        """Return how long the host, and the calling thread, have waited for a core. Only Linux tells."""
        return queued_seconds(str(self._pid)) + queued_seconds("thread-self")

    def resident_megabytes(self) -> float:
        """Return the memory that the host holds now. Only Linux tells."""
        with open(f"/proc/{self._pid}/statm", "rb") as sizes:
            return int(sizes.read().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20

    def abandon(self, cause: Cause) -> Accident:
        """End the host, and return the accident. A limit that it had passed outranks `cause`."""
        status, stderr_tail = self._end(hung_up=cause is Cause.DIED)
        # A confined host cannot signal itself, and our own signals have another cause.
        is_signalled = status in (-SIGKILL, -signal.SIGTERM)
        if cause is Cause.DIED and is_signalled:
            cause = Cause.KILLED
        return Accident(self._exceeded or cause, status, stderr_tail)

    def kill(self) -> None:
        """Have the host die, from any thread. Whoever waits for it meets an accident."""
        if not self._is_done:
            with contextlib.suppress(OSError):
                self._send_signal(SIGKILL)

    def close(self) -> None:
        self._end(hung_up=False)

    def _end(self, hung_up: bool) -> tuple[int, str]:
        """Return the host's status and what it wrote to standard error."""
        if self._ending is not None:
            return self._ending
        self._is_done = True
        self._watchdog.forget(self._check)
        try:
            self._ending = self._reap(hung_up), self._stderr.read(2**16).decode(errors="replace")
        finally:
            for pipe in (self._requests, self._replies, self._stderr):
                with contextlib.suppress(OSError):
                    pipe.close()
        if self._machine_fault:
            raise self._machine_fault
        if self.quota and self._exceeded is not Cause.SCRATCH_FULL:
            self.quota.check_disk()
        return self._ending

    def _watched(
        self, limit: Limit, action: Callable[[IO[bytes], Any], _T], pipe: IO[bytes], detail: Any
    ) -> _T:
        started = time.monotonic()
        if started > limit.deadline:
            raise self.abandon(Cause.DEADLINE)
        self._wait = _Wait(limit, threading.current_thread().native_id or 0, self._shared_timing or object())
        try:
            result = action(pipe, detail)
        except (EOFError, OSError):
            raise self.abandon(Cause.DIED) from None
        except ValueError:
            raise self.abandon(Cause.DAMAGED) from None
        finally:
            self._wait = None
        if time.monotonic() - started > _LONG_WAIT_SECONDS:
            self._check_quota()  # So that the call that wrote too much is the one that pays.
        if self._exceeded or self._machine_fault:
            raise self.abandon(self._exceeded or Cause.KILLED)
        return result

    def _check_quota(self) -> None:
        try:
            if self.quota and self.quota.is_exceeded(self._pid):
                self._exceeded = self._exceeded or Cause.SCRATCH_FULL
        except AutograderError as fault:
            self._machine_fault = fault

    def _check(self) -> None:
        """Stop the host if it has passed a limit. The watchdog calls this at every tick."""
        if self._grace is not None:
            self._grace.tick()
            if self._grace.cpu >= _GRACE_CPU_SECONDS or self._grace.idle >= _GRACE_IDLE_SECONDS:
                self.kill()
            return
        if QUOTA_CHECKS.acquire(blocking=False):
            try:
                self._check_quota()
            finally:
                QUOTA_CHECKS.release()
        if wait := self._wait:
            self._check_time(wait)
        if self._exceeded or self._machine_fault:
            self._grace = Stopwatch(self._pid, waiting_thread=0)
            with contextlib.suppress(OSError):
                self._send_signal(signal.SIGTERM)  # The host answers with its traceback.

    def _check_time(self, wait: _Wait) -> None:
        if self._timed is None or self._timed[0] is not wait.timing:
            self._timed = wait.timing, Stopwatch(self._pid, wait.thread)
        _, stopwatch = self._timed
        stopwatch.tick()
        self._exceeded = self._exceeded or _limit_passed(wait.limit, stopwatch)


def _limit_passed(limit: Limit, stopwatch: Stopwatch) -> Cause | None:
    if stopwatch.cpu > limit.seconds:
        return Cause.CPU
    if stopwatch.idle > wall_seconds(limit.seconds):
        return Cause.WALL
    if time.monotonic() > limit.deadline:
        return Cause.DEADLINE
    return None
