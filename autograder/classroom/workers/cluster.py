"""Workers on a Dask cluster. The key and the uploads travel over its connections, so no disk is shared."""

import contextlib
import logging
import queue
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from autograder.classroom.workers import remote
from autograder.classroom.workers.grader import Done, Job, Setup, engine
from autograder.errors import AutograderError

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 2
_JOBS_AHEAD_PER_THREAD = 4


class ClusterWorkers:
    def __init__(self, setup: Setup, address: str, say: Callable[[str], None]) -> None:
        self._setup = setup
        self._address = address
        self._say = say
        self._stack = contextlib.ExitStack()
        self._threads = -1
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

    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        waiting = iter(jobs)
        running: dict[Any, int] = {}
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        count = 0
        while True:
            if count % 100 == 0:
                self._count_threads()
            room = _JOBS_AHEAD_PER_THREAD * max(self._threads, 1) - len(running)
            for job in islice(waiting, max(room, 0)):
                future = self._client.submit(remote.grade, self._shared, *job, pure=False)
                running[future] = job.number
                future.add_done_callback(finished.put)
            if not running:
                return
            try:
                future = finished.get(timeout=_PATIENCE_SECONDS)
            except queue.Empty:
                count = 0
                continue
            count += 1
            yield self._outcome(future, running.pop(future))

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
        """Workers that join later are checked by their first job."""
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
        if not threads and self._threads:
            self._say(f"Waiting for workers to join {self._address}. Ctrl-C loses nothing.")
        self._threads = threads

    def _lost(self, error: Exception) -> AutograderError:
        return AutograderError(
            f"The cluster at {self._address} failed ({_one_line(error)}). Run again to finish the rest."
        )


def _one_line(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".partition("\n")[0]
