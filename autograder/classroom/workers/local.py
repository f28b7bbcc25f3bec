"""Worker processes on this machine. One that dies is replaced, and none outlives the run."""

import contextlib
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from typing import Any

from autograder.classroom.workers.grader import Done, Grader, Job, Setup
from autograder.errors import AutograderError
from autograder.localize.memory import MEMORY
from autograder.sandbox import launch

# Forking spares each worker the imports. Student code is never forked from here, so it shares nothing.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
# One that is being graded and one more, so that a worker never waits for us.
_JOBS_IN_HAND = 2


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
        # Where the workers share what their searches for faulty lines have found.
        self._searches = tempfile.TemporaryDirectory(prefix="autograder-lines-")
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
        self._searches.cleanup()

    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        waiting = iter(jobs)
        # Each worker's jobs, in the order in which it grades them.
        in_hand: dict[Connection, deque[Job]] = {pipe: deque() for pipe in self._processes}
        retried: set[int] = set()
        for pipe, job in zip([*in_hand] * _JOBS_IN_HAND, waiting, strict=False):
            in_hand[pipe].append(_sent(pipe, job))
        while busy := [pipe for pipe in in_hand if in_hand[pipe]]:
            pipe = wait(busy)[0]  # type: ignore[assignment]
            try:
                done = _reply(pipe)
                in_hand[pipe].popleft()
            except (EOFError, OSError):
                unfinished, status = in_hand.pop(pipe), self._bury(pipe)
                self._await_proof(pipe := self._start())
                done = _blamed(unfinished, retried, status)
                in_hand[pipe] = deque(_sent(pipe, job) for job in unfinished)
            if done is not None:
                in_hand[pipe].extend(_sent(pipe, job) for job in islice(waiting, 1))
                yield done

    def _start(self) -> Connection:
        ours, theirs = _CONTEXT.Pipe()
        core = self._cores[ours] = self._free_cores.pop() if self._free_cores else None
        process = _CONTEXT.Process(
            target=_serve, args=(theirs, self._setup, core, self._searches.name), daemon=True
        )
        process.start()
        theirs.close()
        launch.drop_early(keep=slice(1, None))  # The worker has taken the first.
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


def _blamed(unfinished: deque[Job], retried: set[int], status: int) -> Done | None:
    """Note which job a worker died on. The second time, take that job out and return its fault."""
    number = unfinished[0].number
    if number not in retried:
        retried.add(number)
        return None
    unfinished.popleft()
    return Done(number, fault=f"Its worker process ended twice, with status {status}.")


def _sent(pipe: Connection, job: Job) -> Job:
    with contextlib.suppress(OSError):  # A dead worker shows when its reply is read.
        pipe.send(job)
    return job


def _reply(pipe: Connection) -> Any:
    reply = pipe.recv()
    if isinstance(reply, AutograderError):
        raise reply
    return reply


def _serve(pipe: Connection, setup: Setup, core: int | None, searches: str) -> None:
    MEMORY.shared_folder = searches
    launch.drop_early(keep=slice(1))
    for pid in (0, *(warm.pid for warm in launch.started_early)):
        _take_turns_on(core, pid)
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


def _take_turns_on(core: int | None, pid: int) -> None:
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
