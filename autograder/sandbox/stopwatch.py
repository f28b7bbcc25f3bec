"""The time that a host has used, counted so that a busy or suspended machine adds nothing to it."""

import contextlib
import os
import sys
import time
from io import FileIO

TICK = 0.05
# Running or queued for a core, waiting for the disk, and stopped from outside.
_NOT_IDLE = (b"R", b"D", b"T")


class Stopwatch:
    """Measures one wait for a host. `idle` counts the ticks in which nothing was held up by the machine."""

    def __init__(self, pid: int, waiting_thread: int) -> None:
        """`waiting_thread` is ours: a host that sends a long reply sleeps until it gets a core."""
        self._pid = pid
        self._waiting_thread = waiting_thread
        self._cpu_at_start = _cpu_seconds(pid) or 0.0
        self.cpu = 0.0
        self.idle = 0.0

    def tick(self) -> None:
        cpu = _cpu_seconds(self._pid)
        if cpu is not None:
            self.cpu = cpu - self._cpu_at_start
        # Where CPU time is unknown, every tick must count, or an endless loop would never be stopped.
        if cpu is None or not any(map(_is_busy, self._threads())):
            self.idle += TICK

    def _threads(self) -> list[str]:
        threads = []
        with contextlib.suppress(OSError):
            threads = [f"/proc/{self._pid}/task/{name}" for name in os.listdir(f"/proc/{self._pid}/task")]
        return [*threads, f"/proc/self/task/{self._waiting_thread}"]


def queued_seconds(task: str) -> float:
    """Return how long a task of /proc has been ready to run without a core, or zero if that is not told."""
    with contextlib.suppress(OSError, IndexError), FileIO(f"/proc/{task}/schedstat") as times:
        return int(times.read().split()[1]) / 1e9
    return 0.0


def _cpu_seconds(pid: int) -> float | None:
    """Return the CPU time of all its threads, or None where the system does not tell."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return time.clock_gettime((~pid << 3) | 2)  # What clock_getcpuclockid(3) returns.
    return None


def _is_busy(thread: str) -> bool:
    try:
        with open(f"{thread}/stat", "rb") as file:
            after_name = file.read().rpartition(b") ")[2]
    except OSError:
        return False
    return after_name[:1] in _NOT_IDLE
