"""A process that imports an assignment's packages once, and then forks the self-check's hosts, unconfined."""

import contextlib
import gc
import os
import signal
import socket
from collections.abc import Sequence
from typing import NoReturn

from autograder.host.frames import NUMBER
from autograder.host.lifecycle import HostProcess, limit_memory, memory_in_use, silence_standard_streams
from autograder.sandbox.launch import end_child
from autograder.sandbox.preload import preload


def main() -> NoReturn:
    checker = socket.socket(fileno=0)
    preload(os.environ.pop("PRELOAD").split())
    gc.freeze()
    with contextlib.suppress(OSError):
        while True:
            request, pipes, _, _ = socket.recv_fds(checker, NUMBER.size, 3)
            if not request:
                break
            checker.send(NUMBER.pack(_run_host(checker, pipes, *NUMBER.unpack(request))))
    os._exit(0)


def _run_host(checker: socket.socket, pipes: Sequence[int], megabytes: int) -> int:
    """Tell the checker a new host's id, and return that host's status once the checker is done with it."""
    pid = os.fork()
    if pid == 0:
        _become_host(pipes, megabytes)
    hung_up = False
    try:
        for pipe in pipes:
            os.close(pipe)
        checker.send(NUMBER.pack(pid))
        hung_up = checker.recv(NUMBER.size) == NUMBER.pack(True)
    finally:
        status = end_child(pid, hung_up)
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)  # Any processes that it started.
    return status


def _become_host(pipes: Sequence[int], megabytes: int) -> NoReturn:
    try:
        os.setsid()
        for pipe in pipes:
            os.set_inheritable(pipe, False)
        silence_standard_streams()
        limit_memory(memory_in_use(), megabytes)
        requests, replies, stderr = pipes
        HostProcess(requests, replies, stderr).serve()
    finally:
        os._exit(1)
