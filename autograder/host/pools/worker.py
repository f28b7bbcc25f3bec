"""Does a worker process's jobs at once, in the caller's thread, so that every run gives the same results."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from autograder.host.pools.copies import copied

# The same on every machine, since code splits its work by it.
CPU_COUNT = 4
# Far from the seeds that people choose.
_seeds = count(3_000_000_000)


def fresh_seed() -> int:
    """Return a seed where a real process would take one from the operating system."""
    return next(_seeds)


class RandomState(NamedTuple):
    """The global random generators, of which each process has its own."""

    numpy: Any
    python: Any

    @classmethod
    def current(cls) -> "RandomState":
        import random

        return cls(np.random.get_state(legacy=False), random.getstate())

    @classmethod
    def after_fork(cls) -> "RandomState":
        """Return a new process's state. It inherits NumPy's, and `random` seeds itself again."""
        import random

        return cls(np.random.get_state(legacy=False), random.Random(fresh_seed()).getstate())

    def install(self) -> None:
        import random

        np.random.set_state(self.numpy)
        random.setstate(self.python)


class Worker:
    """It gets copies of its arguments, returns copies of its results, and has its own random state."""

    def __init__(self, initializer: Callable[..., Any] | None = None, initargs: Iterable[Any] = ()) -> None:
        self._random_state = RandomState.after_fork()
        if initializer is not None:
            self.call(partial(initializer, *initargs))

    def call(self, job: Callable[[], Any]) -> Any:
        callers_state = RandomState.current()
        self._random_state.install()
        try:
            return copied(copied(job)())
        finally:
            self._random_state = RandomState.current()
            callers_state.install()

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Return a finished Future, as an executor would."""
        from concurrent.futures import Future

        future: Future[Any] = Future()
        try:
            future.set_result(self.call(partial(function, *args, **kwargs)))
        except Exception as error:
            future.set_exception(error)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        pass
