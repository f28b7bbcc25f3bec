"""Worker processes on this machine. One that dies is replaced, and none outlives the run."""

import contextlib
import gc
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import tempfile
import threading
from collections import deque
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from typing import Any

from autograder.classroom.workers.grader import Done, Grader, Job, Setup
from autograder.classroom.workers.pool import Workers
from autograder.errors import AutograderError
from autograder.localize.memory import MEMORY
from autograder.sandbox import launch

# Forking spares each worker the imports. Student code is never forked from here, so it shares nothing.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
# One that is being graded and one more, so that a worker never waits for us.
_JOBS_IN_HAND = 2
# The system may allow less.
_PIPE_BYTES = 2**21


class _Worker:
    """Our end of one worker process."""

    def __init__(self, setup: Setup, core: int | None, searches: str) -> None:
        self.core = core
        # Its unfinished jobs, in the order in which it grades them.
        self.jobs: deque[Job] = deque()
        self.pipe, theirs = map(_widened, _CONTEXT.Pipe())
        self.process = _CONTEXT.Process(target=_serve, args=(theirs, setup, core, searches), daemon=True)
        self.process.start()
        theirs.close()
        launch.drop_early(keep=slice(1, None))  # The worker has taken the first.

    def send(self, job: Job) -> None:
        self.jobs.append(job)
        with contextlib.suppress(OSError):  # A dead worker shows when its reply is read.
            self.pipe.send(job)

    def reply(self) -> Any:
        reply = self.pipe.recv()
        if isinstance(reply, AutograderError):
            raise reply
        return reply

    def end(self) -> int:
        """Give the process some seconds to end, kill it, and return its status."""
        self.process.join(5)
        self.process.kill()
        self.process.join()
        self.pipe.close()
        return int(self.process.exitcode)


class LocalWorkers(Workers):
    def __init__(self, setup: Setup, count: int) -> None:
        self._setup = setup
        self._count = count
        self._workers: list[_Worker] = []
        # The numbers of the jobs that a worker has died on.
        self._fatal_jobs: set[int] = set()
        self.reveal_file_sizes = False

    def __enter__(self) -> "LocalWorkers":
        # Where the workers share what their searches for faulty lines have found.
        self._searches = tempfile.TemporaryDirectory(prefix="autograder-lines-")
        gc.freeze()  # Or each worker's collector would copy every page that it shares with us.
        try:
            for core in _cores_for(self._count):
                self._start(core)
            for worker in self._workers:
                self._await_proof(worker)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.process.terminate()
        for worker in self._workers:
            worker.end()
        self._searches.cleanup()

    def _capacity(self) -> int:
        return _JOBS_IN_HAND * self._count

    def _submit(self, job: Job) -> None:
        min(self._workers, key=lambda worker: len(worker.jobs)).send(job)

    def _next_done(self) -> Done | None:
        busy: dict[Any, _Worker] = {worker.pipe: worker for worker in self._workers if worker.jobs}
        worker = busy[wait(list(busy))[0]]
        try:
            done: Done = worker.reply()
        except (EOFError, OSError):
            return self._replace(worker)
        worker.jobs.popleft()
        return done

    def _replace(self, dead: _Worker) -> Done | None:
        """Give a dead worker's jobs to a new one. Return the fault of a job that has now ended two."""
        status, number = dead.end(), dead.jobs[0].number
        self._workers.remove(dead)
        given_up = None
        if number in self._fatal_jobs:
            dead.jobs.popleft()
            given_up = Done(number, fault=f"Its worker process ended twice, with status {status}.")
        self._fatal_jobs.add(number)
        successor = self._start(dead.core)
        self._await_proof(successor)
        for job in dead.jobs:
            successor.send(job)
        return given_up

    def _start(self, core: int | None) -> _Worker:
        self._workers.append(_Worker(self._setup, core, self._searches.name))
        return self._workers[-1]

    def _await_proof(self, worker: _Worker) -> None:
        try:
            self.reveal_file_sizes |= worker.reply()
        except (EOFError, OSError):
            raise AutograderError(f"A worker ended as it started, with status {worker.end()}.") from None


def _widened(pipe: Connection) -> Connection:
    """Let a notebook's page fit in the pipe, so that its worker can go on before we have read it."""
    if sys.platform == "linux":
        with socket.fromfd(pipe.fileno(), socket.AF_UNIX, socket.SOCK_STREAM) as copy:
            copy.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _PIPE_BYTES)
    return pipe


def _cores_for(count: int) -> list[int | None]:
    """Return each worker's core. Only a run that takes all may choose, as two smaller ones could clash."""
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
    return [*cores] if len(cores) == count else [None] * count


def _serve(pipe: Connection, setup: Setup, core: int | None, searches: str) -> None:
    MEMORY.shared_folder = searches
    launch.drop_early(keep=slice(1))
    for pid in (0, *(warm.pid for warm in launch.started_early)):
        take_turns_on(core, pid)
    # Syntax trees are many small objects that die young, which is no reason to look for cycles.
    gc.set_threshold(50_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    jobs: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_receive_jobs, args=(pipe, jobs), daemon=True).start()
    with contextlib.suppress(ConnectionError):
        try:
            with contextlib.closing(Grader(setup)) as grader:
                pipe.send(grader.reveals_file_sizes())
                while True:
                    pipe.send(grader.run(pickle.loads(jobs.get())))
        except AutograderError as error:
            pipe.send(error)


def take_turns_on(core: int | None, pid: int) -> None:
    """Schedule a process, and those that it forks, so that a worker and its host switch seldom."""
    if sys.platform != "linux":
        return
    # On one core, neither waits for the other's core to wake.
    if core is not None:
        with contextlib.suppress(OSError):
            os.sched_setaffinity(pid, {core})
    # A worker that is woken by one reply then lets the host go on to the next.
    with contextlib.suppress(OSError):
        os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))


def _receive_jobs(pipe: Connection, jobs: SimpleQueue[bytes]) -> None:
    """Take each job at once, or the parent could wait to send one while we wait to send a result.

    End the worker with its parent, even after SIGKILL. The sandbox's processes then end in turn.
    """
    parent = multiprocessing.parent_process()
    assert parent
    try:
        while parent.sentinel not in wait([pipe, parent.sentinel]):
            jobs.put(pipe.recv_bytes())
    finally:
        os._exit(1)
