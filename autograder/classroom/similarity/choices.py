"""What students chose, and how far they agree beyond chance.

One decision, such as a trick from a lecture, makes many fragments, which the same students then have. So the
fragments of a task that have exactly the same holders count as one *choice*.
"""

import numpy as np
from numpy.typing import NDArray

from autograder.classroom.similarity.hashes import TASKS, tasks_of
from autograder.classroom.similarity.index import Index
from autograder.classroom.similarity.scores import Floats

# Smaller sums of weights are rounding errors.
TINY = 1e-9


class Choices:
    def __init__(self, index: Index, sizes: Floats, rarities: Floats) -> None:
        """A choice weighs its rarity, times the square root of the sum of its fragments' sizes."""
        self._index = index
        # A choice is known by its first fragment, and its other fragments weigh nothing.
        sums = np.bincount(index.first_with_same_holders(), sizes, minlength=len(index.hashes))
        self._weights = np.sqrt(sums) * rarities
        # Or a copier could lower the score by adding code that nobody else has.
        self._weights[index.counts == 1] = 0
        is_choice = self._weights > 0
        self._by_student = [own[is_choice[own]] for own in index.by_student]
        self._lengths = np.array(list(map(len, self._by_student)), np.intp)
        self._roots = np.sqrt(self._weights)
        # NumPy sorts numbers of 16 bits several times as fast.
        self._sort_keys = np.minimum(index.counts, 2**16 - 1).astype(np.uint16)
        self._conventionality = self._conventionality_by_task()
        totals = np.array([self._weights[own].sum() for own in self._by_student])
        variances = totals - (self._conventionality**2).sum(axis=1)
        self.variances: Floats = np.where(variances > TINY, variances, 0)
        # While a circle is compared, the column that stands for each of its choices.
        self._columns = np.zeros(len(self._weights), np.intp)

    def covariances(self, circle: NDArray[np.intp]) -> Floats:
        """Return the weight that each of these students shares with each, less what chance would give."""
        choices = np.concatenate([self._by_student[student] for student in circle.tolist()], dtype=np.intp)
        # A choice that several made keeps the last of its positions, so they all get the same column.
        self._columns[choices] = np.arange(len(choices))
        rows = np.arange(len(circle)).repeat(self._lengths[circle])
        table = np.zeros((len(circle), len(choices)))
        table[rows, self._columns[choices]] = self._roots[choices]
        conventionality = self._conventionality[circle]
        beyond_chance: Floats = table @ table.T - conventionality @ conventionality.T
        return beyond_chance

    def rare_weight_shared(self, student: int, max_holders: int) -> Floats:
        """Return the weight that each classmate shares of the student's rarest choices."""
        own = self._by_student[student]
        rarest_first = own[self._sort_keys[own].argsort(kind="stable")]
        holders_so_far = self._index.counts[rarest_first].cumsum()
        rarest = rarest_first[: holders_so_far.searchsorted(max_holders, "right")]
        if not len(rarest) or not self.variances[student]:
            return np.zeros(len(self._by_student))
        weights = self._weights[rarest].repeat(self._index.counts[rarest])
        shared = np.bincount(self._index.holders_of(rarest), weights, minlength=len(self._by_student))
        shared[student] = 0
        return np.asarray(shared, np.float64)

    def _conventionality_by_task(self) -> Floats:
        """Return how far each student follows the class's usual choices, with a column for each task.

        The product of two rows is the weight that those two would share by chance. It is reckoned by task so
        that two students are not alike for having left out the same tasks.
        """
        tasks = tasks_of(self._index.hashes)
        # The pair itself is left out.
        others = np.maximum(self._index.counts - 2, 0)
        weighted = self._weights * others
        lengths = np.sqrt(np.bincount(tasks, weighted * others, minlength=TASKS))
        by_task = np.zeros((len(self._by_student), TASKS))
        for student, own in enumerate(self._by_student):
            by_task[student] = np.bincount(tasks[own], weighted[own], minlength=TASKS)
        return by_task / np.maximum(lengths, TINY)
