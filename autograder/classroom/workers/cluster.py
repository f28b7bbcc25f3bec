"""Workers on a Dask cluster. The key and the uploads travel over its connections, so no disk is shared."""

import contextlib
import logging
import queue
import time
from collections.abc import Callable
from typing import Any

from autograder.classroom.workers import remote
from autograder.classroom.workers.grader import Done, Job, Setup, engine
from autograder.classroom.workers.pool import Workers
from autograder.errors import AutograderError

_CONNECT_SECONDS = 10
# Workers join and leave, so they are counted this often.
_RECOUNT_SECONDS = 2
_JOBS_AHEAD_PER_THREAD = 4


class ClusterWorkers(Workers):
    def __init__(self, setup: Setup, address: str, say: Callable[[str], None]) -> None:
        self._setup = setup
        self._address = address
        self._say = say
        self._stack = contextlib.ExitStack()
        self._threads: int | None = None
        self._counted_at = 0.0
        # The number of each unfinished job, by its future.
        self._numbers: dict[Any, int] = {}
        self._finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.reveal_file_sizes = True  # Any kind of machine may join, and may share our disk.

    def __enter__(self) -> "ClusterWorkers":
        try:
            import dask.config
            import distributed
        except ImportError:
            raise AutograderError("--scheduler needs Dask: pip install 'ml-autograder[cluster]'") from None
        with contextlib.ExitStack() as stack:
            # Dask logs a traceback for each failure, which is reported here in one line.
            logging.disable(logging.ERROR)
            stack.callback(logging.disable, logging.NOTSET)
            stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}))
            try:
                client: Any = distributed.Client
                self._client = stack.enter_context(
                    client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
                )
            except (OSError, ValueError) as error:
                raise AutograderError(f"Cannot reach a Dask scheduler at {self._address}: {error}") from None
            self._check_machines()
            # Unlike scattered data, a task's result is made again if the worker that holds it is lost.
            self._shared = self._client.submit(Setup, *self._setup, pure=False)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _capacity(self) -> int:
        if self._threads is None or time.monotonic() >= self._counted_at + _RECOUNT_SECONDS:
            self._count_threads()
        return _JOBS_AHEAD_PER_THREAD * (self._threads or 1)

    def _submit(self, job: Job) -> None:
        future = self._client.submit(remote.grade, self._shared, *job, pure=False)
        self._numbers[future] = job.number
        future.add_done_callback(self._finished.put)

    def _next_done(self) -> Done | None:
        try:
            future = self._finished.get(timeout=_RECOUNT_SECONDS)
        except queue.Empty:
            return None
        return self._outcome(future, self._numbers.pop(future))

    def _outcome(self, future: Any, number: int) -> Done:
        from distributed import KilledWorker

        try:
            done: Done | AutograderError = future.result()
        except KilledWorker:
            return Done(number, fault="Every worker that took it up was lost.")
        except Exception as error:
            raise self._lost(error) from None
        if isinstance(done, AutograderError):
            raise done
        return done

    def _check_machines(self) -> None:
        """Check the scheduler and the present workers. One that joins later is checked by its first job."""
        try:
            self._client.run_on_scheduler(engine)
            found = self._client.run(remote.prove, self._setup)
        except Exception as error:
            raise AutograderError(
                f"The scheduler and every worker need {self._setup.engine}: {_one_line(error)}"
            ) from None
        for worker, problem in found.items():
            if problem:
                raise type(problem)(f"Worker {worker}: {problem}")

    def _count_threads(self) -> None:
        try:
            threads = sum(self._client.nthreads().values())
        except Exception as error:
            raise self._lost(error) from None
        if threads == 0 and self._threads != 0:
            self._say(f"Waiting for workers to join {self._address}. Ctrl-C loses nothing.")
        self._threads, self._counted_at = threads, time.monotonic()

    def _lost(self, error: Exception) -> AutograderError:
        return AutograderError(
            f"The cluster at {self._address} failed ({_one_line(error)}). Run again to finish the rest."
        )


def _one_line(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".partition("\n")[0]
