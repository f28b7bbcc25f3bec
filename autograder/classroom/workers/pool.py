"""The one loop that keeps workers busy, whether they are on this machine or on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice

from autograder.classroom.workers.grader import Done, Job


class Workers(ABC):
    """Not an `Executor`: the standard pool breaks when one worker dies, and cannot tell on which job."""

    # Whether student code may be able to learn the size of any file whose path it knows.
    reveal_file_sizes: bool

    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        """Yield the results in any order. Jobs are drawn as needed, so few uploads are in memory at once."""
        waiting = iter(jobs)
        unfinished = self._fill(waiting, 0)
        while unfinished:
            done = self._next_done()
            # Before the caller deals with the result, so that no worker waits for that.
            unfinished = self._fill(waiting, unfinished - (done is not None))
            if done is not None:
                yield done

    def _fill(self, waiting: Iterator[Job], unfinished: int) -> int:
        """Submit as many jobs as there is room for, and return how many are then unfinished."""
        for job in islice(waiting, max(self._capacity() - unfinished, 0)):
            self._submit(job)
            unfinished += 1
        return unfinished

    @abstractmethod
    def _capacity(self) -> int:
        """Return how many jobs may be unfinished at once."""

    @abstractmethod
    def _submit(self, job: Job) -> None: ...

    @abstractmethod
    def _next_done(self) -> Done | None:
        """Wait for a result. Return None if workers may have come or gone meanwhile, and none is ready."""
