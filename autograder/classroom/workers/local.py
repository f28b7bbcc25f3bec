"""Worker processes on this machine. One that dies is replaced, and none outlives the run."""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any

from autograder.classroom.workers.grader import Done, Grader, Job, Setup
from autograder.errors import AutograderError

# Forking spares each worker the imports. Student code is never forked from here, so it shares nothing.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


class LocalWorkers:
    def __init__(self, setup: Setup, count: int) -> None:
        self._setup = setup
        self._count = count
        self.reveal_file_sizes = False
        self._processes: dict[Connection, Any] = {}
        # Only a run that takes every core may choose among them: two smaller ones could pick the same.
        cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
        self._free_cores: list[int | None] = [*cores] if len(cores) == count else []
        self._cores: dict[Connection, int | None] = {}

    def __enter__(self) -> "LocalWorkers":
        gc.freeze()  # Or each worker's collector would copy every page that it shares with us.
        try:
            for pipe in [self._start() for _ in range(self._count)]:
                self._await_proof(pipe)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes.values():
            process.terminate()
        for pipe in list(self._processes):
            self._bury(pipe)

    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        waiting = iter(jobs)
        busy: dict[Any, Job] = {}
        retried: set[int] = set()
        for pipe, job in zip(list(self._processes), waiting, strict=False):
            busy[pipe] = _sent(pipe, job)
        # The next job is read ahead, so that a worker waits for nothing between two.
        upcoming = next(waiting, None)
        while busy:
            pipe = wait(list(busy))[0]  # type: ignore[assignment]
            job = busy.pop(pipe)
            try:
                done = _reply(pipe)
            except (EOFError, OSError):
                status = self._bury(pipe)
                self._await_proof(pipe := self._start())
                if job.number not in retried:
                    retried.add(job.number)
                    busy[pipe] = _sent(pipe, job)
                    continue
                done = Done(job.number, fault=f"Its worker process ended twice, with status {status}.")
            if upcoming:
                busy[pipe] = _sent(pipe, upcoming)
            yield done
            upcoming = next(waiting, None)

    def _start(self) -> Connection:
        ours, theirs = _CONTEXT.Pipe()
        core = self._cores[ours] = self._free_cores.pop() if self._free_cores else None
        process = _CONTEXT.Process(target=_serve, args=(theirs, self._setup, core), daemon=True)
        process.start()
        theirs.close()
        self._processes[ours] = process
        return ours  # type: ignore[no-any-return]

    def _await_proof(self, pipe: Connection) -> None:
        try:
            self.reveal_file_sizes |= _reply(pipe)
        except (EOFError, OSError):
            raise AutograderError(f"A worker ended as it started, with status {self._bury(pipe)}.") from None

    def _bury(self, pipe: Connection) -> int:
        process = self._processes.pop(pipe)
        self._free_cores.append(self._cores.pop(pipe))
        process.join(5)
        process.kill()
        process.join()
        pipe.close()
        return int(process.exitcode)


def _sent(pipe: Connection, job: Job) -> Job:
    with contextlib.suppress(OSError):  # A dead worker shows when its reply is read.
        pipe.send(job)
    return job


def _reply(pipe: Connection) -> Any:
    reply = pipe.recv()
    if isinstance(reply, AutograderError):
        raise reply
    return reply


def _serve(pipe: Connection, setup: Setup, core: int | None) -> None:
    if core is not None:
        # A worker and its hosts take turns. On one core, neither waits for the other's core to wake.
        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, {core})
    if sys.platform == "linux":
        # Hosts inherit this. A worker that is woken by one reply then lets the host go on to the next.
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    # Syntax trees are many small objects that die young, which is no reason to look for cycles.
    gc.set_threshold(50_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        try:
            with contextlib.closing(Grader(setup)) as grader:
                pipe.send(grader.reveals_file_sizes())
                while True:
                    pipe.send(grader.run(pipe.recv()))
        except AutograderError as error:
            pipe.send(error)


def _end_with_parent() -> None:
    """Even after SIGKILL. The sandbox's processes end in turn when they lose this one."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
