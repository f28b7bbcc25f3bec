"""`multiprocessing`'s Pool and ThreadPool, without the pipes and semaphores that the real ones need."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, starmap
from math import ceil
from operator import methodcaller
from typing import Any

from autograder.host.pools.worker import CPU_COUNT, Worker

Function = Callable[..., Any]


class AsyncResult:
    """The result of some jobs, given as futures. `combine` turns the list of their values into one."""

    def __init__(
        self,
        futures: list[Any],
        combine: Function,
        callback: Function | None,
        error_callback: Function | None,
    ) -> None:
        from concurrent.futures import Future

        self._outcome: Future[Any] = Future()
        self._futures = futures
        self._combine = combine
        self._callback = callback
        self._error_callback = error_callback
        self._unfinished = iter(range(len(futures) - 1, -1, -1))
        for future in futures:
            future.add_done_callback(self._count_down)
        if not futures:
            self._outcome.set_result(combine([]))

    def _count_down(self, future: Any) -> None:
        if next(self._unfinished) > 0:
            return
        # Callbacks run before the result is ready, so that whoever waits for it sees what they did.
        try:
            value = self._combine([future.result() for future in self._futures])
            if self._callback is not None:
                self._callback(value)
        except Exception as error:
            if self._error_callback is not None:
                self._error_callback(error)
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(value)

    def ready(self) -> bool:
        return self._outcome.done()

    def successful(self) -> bool:
        if not self.ready():
            raise ValueError("The result is not ready")
        return self._outcome.exception() is None

    def wait(self, timeout: float | None = None) -> None:
        from concurrent.futures import wait

        wait([self._outcome], timeout)

    def get(self, timeout: float | None = None) -> Any:
        import multiprocessing

        self.wait(timeout)
        if not self.ready():
            raise multiprocessing.TimeoutError
        return self._outcome.result()


class Results(map):  # type: ignore[type-arg]
    """What `imap` returns."""

    def next(self, timeout: float | None = None) -> Any:
        return next(self)


class Pool:
    def __init__(
        self,
        processes: int | None = None,
        initializer: Function | None = None,
        initargs: Iterable[Any] = (),
        maxtasksperchild: int | None = None,
        context: Any = None,
    ) -> None:
        # Zero is allowed, since `os.cpu_count() - 1` is that on a grader with one core.
        self._processes = processes or CPU_COUNT
        self._executor = self._make_executor(initializer, tuple(initargs))
        self._is_open = True

    def _make_executor(self, initializer: Function | None, initargs: tuple[Any, ...]) -> Any:
        return Worker(initializer, initargs)

    def _submit(self, job: Function) -> Any:
        if not self._is_open:
            raise ValueError("Pool not running")
        return self._executor.submit(job)

    def apply_async(
        self,
        func: Function,
        args: Iterable[Any] = (),
        kwds: dict[str, Any] | None = None,
        callback: Function | None = None,
        error_callback: Function | None = None,
    ) -> AsyncResult:
        future = self._submit(partial(func, *args, **(kwds or {})))
        return AsyncResult([future], list.pop, callback, error_callback)

    def starmap_async(
        self,
        func: Function,
        iterable: Iterable[Any],
        chunksize: int | None = None,
        callback: Function | None = None,
        error_callback: Function | None = None,
    ) -> AsyncResult:
        calls = list(iterable)
        # The real pool's chunks, within each of which the calls share one copy of an argument.
        size = chunksize or ceil(len(calls) / (4 * self._processes)) or 1
        chunks = [calls[start : start + size] for start in range(0, len(calls), size)]
        futures = [self._submit(partial(_run_chunk, func, chunk)) for chunk in chunks]
        return AsyncResult(futures, _join_chunks, callback, error_callback)

    def map_async(self, func: Function, iterable: Iterable[Any], *args: Any, **kwargs: Any) -> AsyncResult:
        return self.starmap_async(func, zip(iterable, strict=True), *args, **kwargs)

    def apply(self, func: Function, args: Iterable[Any] = (), kwds: dict[str, Any] | None = None) -> Any:
        return self.apply_async(func, args, kwds).get()

    def starmap(self, func: Function, iterable: Iterable[Any], chunksize: int | None = None) -> Any:
        return self.starmap_async(func, iterable, chunksize).get()

    def map(self, func: Function, iterable: Iterable[Any], chunksize: int | None = None) -> Any:
        return self.map_async(func, iterable, chunksize).get()

    def imap(self, func: Function, iterable: Iterable[Any], chunksize: int = 1) -> Iterator[Any]:
        futures = [self._submit(partial(func, item)) for item in iterable]
        return Results(methodcaller("result"), futures)

    imap_unordered = imap

    def close(self) -> None:
        self._is_open = False
        self._executor.shutdown(wait=False)

    def terminate(self) -> None:
        self._is_open = False
        self._executor.shutdown(wait=False, cancel_futures=True)

    def join(self) -> None:
        if self._is_open:
            raise ValueError("Pool is still running")
        self._executor.shutdown()

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *error: object) -> None:
        self.terminate()


class ThreadPool(Pool):
    def _make_executor(self, initializer: Function | None, initargs: tuple[Any, ...]) -> Any:
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(self._processes, initializer=initializer, initargs=initargs)


def _run_chunk(function: Function, calls: list[Any]) -> list[Any]:
    return list(starmap(function, calls))


def _join_chunks(chunks: list[list[Any]]) -> list[Any]:
    return list(chain.from_iterable(chunks))
