"""Which students have each fragment."""

import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from autograder.classroom.similarity.hashes import Hashes, starts_a_run, tasks_of


class Index:
    """Who has each fragment. Here, a fragment is known by its position among the class's distinct ones."""

    def __init__(self, students: Sequence[Hashes]) -> None:
        sizes = list(map(len, students))
        hashes, order = _sorted_with_order(students)
        is_first = starts_a_run(hashes)
        self.hashes = hashes[is_first]
        self._starts = np.flatnonzero(is_first)
        # How many students have each fragment. They lie side by side in `_holders`, from its start.
        self.counts = np.diff(self._starts, append=len(hashes))
        self._holders = np.arange(len(students), dtype=np.int32).repeat(sizes)[order]
        fragments = np.empty(len(hashes), np.int32)
        fragments[order] = np.cumsum(is_first, dtype=np.int32) - 1
        self.by_student = np.split(fragments, np.cumsum(sizes))[:-1]

    def holders_of(self, fragments: NDArray[np.int32]) -> NDArray[np.int32]:
        """Return the students who have the first fragment, then those who have the second, and so on."""
        counts = self.counts[fragments]
        ends = counts.cumsum()
        shifts = self._starts[fragments] - (ends - counts)
        positions: NDArray[np.intp] = np.arange(ends[-1]) + shifts.repeat(counts)
        return self._holders[positions]

    def first_with_same_holders(self) -> NDArray[np.intp]:
        """Return, for each fragment, the first one of its task that exactly the same students have."""
        # Each student gets a random number, so that a sum identifies a set of students.
        numbers = np.frombuffer(random.Random(0).randbytes(8 * len(self.by_student)), np.uint64)
        holders = np.add.reduceat(numbers[self._holders], self._starts)
        _, firsts, groups = np.unique(holders + tasks_of(self.hashes), return_index=True, return_inverse=True)
        return firsts[groups]


def _sorted_with_order(parts: Sequence[Hashes]) -> tuple[Hashes, NDArray[np.uint32]]:
    """Return all the hashes sorted, and where each was. It is several times as quick as `argsort`."""
    packed = np.concatenate([np.empty(0, np.uint32), *parts], dtype=np.uint64)
    packed <<= np.uint64(32)
    packed |= np.arange(len(packed), dtype=np.uint32)
    packed.sort()
    order = packed.astype(np.uint32)
    packed >>= np.uint64(32)
    return packed.astype(np.uint32), order
