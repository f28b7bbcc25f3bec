"""Interrupts the suite's own code, which a wrong answer can keep looping or hoarding without end."""

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from io import FileIO
from time import monotonic

from autograder.sandbox.answers import Failure
from autograder.suites.proxy_client import ProxyClient, Stopped
from autograder.suites.workspace import modules_since_suite

OVERRAN = Failure("timeout", None, "Timed out: this test did not finish.")
_OUT_OF_MEMORY = Failure("memory", None, "This test ran out of memory on what your code returned.")
_TICK = 0.05
_MAX_GROWTH = 384 * 2**20


@contextlib.contextmanager
def watched(client: ProxyClient, data_bytes: int) -> Iterator[None]:
    """Stop this thread's tests at their limits. `data_bytes` is the size of the suite's files."""
    done = threading.Event()
    details = client, data_bytes, threading.get_ident(), done
    watchdog = threading.Thread(target=_watch, args=details, daemon=True)
    watchdog.start()
    try:
        yield
    finally:
        done.set()
        watchdog.join()


def _watch(client: ProxyClient, data_bytes: int, thread: int, done: threading.Event) -> None:
    deadline, resident_at_start = None, 0
    while not done.wait(_TICK):
        is_new_test = client.limit.deadline != deadline
        if is_new_test:
            deadline, resident_at_start = client.limit.deadline, _resident_bytes()
        is_in_a_test = modules_since_suite(sys._current_frames().get(thread)) is not None
        if client.is_working or not is_in_a_test:
            continue
        # The suite may hold its own data, and what has crossed, several times over.
        room = _MAX_GROWTH + 10 * data_bytes + 4 * client.largest_message
        if monotonic() > client.deadline:
            client.give_up(OVERRAN)
        elif client.touched and _resident_bytes() > resident_at_start + room:
            client.give_up(_OUT_OF_MEMORY)
        else:
            continue
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stopped))


def _resident_bytes() -> int:
    """Return zero where the system does not tell."""
    with contextlib.suppress(OSError), FileIO("/proc/self/statm") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 0
