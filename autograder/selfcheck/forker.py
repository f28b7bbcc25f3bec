"""A process that imports an assignment's packages once, and then forks the self-check's hosts, unconfined."""

import contextlib
import gc
import os
import signal
import socket
from typing import NoReturn

from autograder.host.lifecycle import HostProcess, limit_memory, memory_in_use, silence_standard_streams
from autograder.host.refusals import refuse_as_if_confined
from autograder.sandbox.forks import serve_forks
from autograder.sandbox.launch import end_child
from autograder.sandbox.preload import preload


def main() -> NoReturn:
    checker = socket.socket(fileno=0)
    preload(os.environ.pop("PRELOAD").split())
    gc.freeze()
    with contextlib.suppress(OSError, EOFError):
        serve_forks(checker, _become_host, _end_host)
    os._exit(0)


def _become_host(pipes: tuple[int, ...], megabytes: int) -> NoReturn:
    os.setsid()
    for pipe in pipes:
        os.set_inheritable(pipe, False)
    silence_standard_streams()
    refuse_as_if_confined()
    limit_memory(memory_in_use(), megabytes)
    requests, replies, stderr = pipes
    HostProcess(requests, replies, stderr).serve()


def _end_host(pid: int, hung_up: bool) -> int:
    status = end_child(pid, hung_up)
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)  # Any processes that it started.
    return status
