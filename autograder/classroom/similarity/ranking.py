"""Finds the pairs whose work is most alike, in time that grows only in step with the class.

One decision, such as a trick from a lecture, makes many fragments, which the same students then have. So the
fragments of a task that have exactly the same holders count as one *choice*. A choice weighs more the fewer
students made it. Two students' *likeness* is the correlation of their choices, which is near 0 if they agree
only as often as chance would have it. Some write so conventionally that they are like many others, so a
pair's *score* is how far its likeness stands above the two students' *backgrounds*.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograder.classroom.similarity.hashes import TASKS, Hashes, Kind, kinds_of, starts_a_run, tasks_of

_KIND_WEIGHTS = {Kind.LOGIC: 1.0, Kind.STYLE: 1.0, Kind.NAME: 0.1, Kind.WRONG_ANSWER: 16.0}
# Each student's variance is moved this far towards the median, so that a little evidence scores little.
_SHRINKAGE = 1 / 4
# A student's likeliest partners are sought among this many holders of their rarest choices.
_HOLDERS_SEARCHED = 4_000
_PARTNERS = 8
# A student's background is their likeness to this many partners after the closest.
_BACKGROUND_PARTNERS = 2
# In times the class's median. A higher background is no habit of the class, but a ring of copies.
_MAX_BACKGROUND = 2
_LEAST_SCORE = 0.01
# Smaller sums of weights are rounding errors.
_TINY = 1e-9

Floats = NDArray[np.float64]


class Pair(NamedTuple):
    """Two positions in the class, and their score. It is at most about 1."""

    score: float
    first: int
    second: int


class Comparison:
    """Each student has distinct hashes. `given` are those of the handout, which count for nothing."""

    def __init__(self, students: Sequence[Hashes], given: Hashes) -> None:
        index = self._index = _Index(students)
        compared = sum(len(own) > 0 for own in students)
        # It is 1 for a fragment that only two students have, and nearly 0 for one that all have.
        self._rarity = np.log((compared + 1) / np.maximum(index.counts, 2)) / np.log(max(compared + 1, 3) / 2)
        self._kind_weights = np.array([_KIND_WEIGHTS[kind] for kind in Kind])[kinds_of(index.hashes)]
        self._kind_weights[np.isin(index.hashes, given, assume_unique=True)] = 0
        # A choice is known by its first fragment, and its other fragments weigh nothing.
        sizes = np.bincount(index.first_with_same_holders(), self._kind_weights, minlength=len(index.hashes))
        self._weights = np.sqrt(sizes) * self._rarity**2
        # Or a copier could lower the score by adding code that nobody else has.
        self._weights[index.counts == 1] = 0
        is_choice = self._weights > 0
        self._choices = [own[is_choice[own]] for own in index.by_student]
        self._conventionality = self._conventionality_by_task()
        totals = np.array([self._weights[own].sum() for own in self._choices])
        variances = totals - (self._conventionality**2).sum(axis=1)
        self._has_own_choices = variances > _TINY
        shrunk = (1 - _SHRINKAGE) * variances + _SHRINKAGE * _median(variances[self._has_own_choices])
        self._deviations = np.sqrt(np.maximum(shrunk, _TINY))
        # While one student is compared with others, the weights of that student's choices, and else 0.
        self._own_weights = np.zeros(len(self._weights))

    def best_pairs(self, count: int) -> list[Pair]:
        """Return up to `count` pairs, the most alike first."""
        likenesses: dict[tuple[int, int], float] = {}
        backgrounds = np.zeros(len(self._choices))
        for student in np.flatnonzero(self._has_own_choices).tolist():
            partners = self._likeliest_partners(student)
            if not partners:
                continue
            found = self._likenesses(student, partners)
            after_closest = sorted(found, reverse=True)[1:][:_BACKGROUND_PARTNERS]
            backgrounds[student] = max(sum(after_closest) / _BACKGROUND_PARTNERS, 0)
            for partner, likeness in zip(partners, found, strict=True):
                likenesses[min(student, partner), max(student, partner)] = likeness
        most = _MAX_BACKGROUND * _median(backgrounds[self._has_own_choices])
        background = np.minimum(backgrounds, most).tolist()
        pairs = []
        for (first, second), likeness in likenesses.items():
            score = likeness - (background[first] + background[second]) / 2
            if score >= _LEAST_SCORE:
                pairs.append(Pair(round(score, 6), first, second))
        pairs.sort(key=lambda pair: (-pair.score, pair.first, pair.second))
        return pairs[:count]

    def evidence(self, student: int, partner: int) -> Floats:
        """Return how much each of the student's fragments says about this pair, for staff to read.

        It is 0 unless the partner has it too, 1 for logic that only they have, and falls fast as more do.
        """
        own, theirs = self._index.by_student[student], self._index.by_student[partner]
        is_shared = np.isin(own, theirs, assume_unique=True)
        weights: Floats = is_shared * self._kind_weights[own] * self._rarity[own] ** 3
        return weights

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
        by_task = np.zeros((len(self._choices), TASKS))
        for student, own in enumerate(self._choices):
            by_task[student] = np.bincount(tasks[own], weighted[own], minlength=TASKS)
        return by_task / np.maximum(lengths, _TINY)

    def _likenesses(self, student: int, partners: list[int]) -> list[float]:
        own, theirs = self._choices[student], [self._choices[partner] for partner in partners]
        starts = np.cumsum([0, *map(len, theirs[:-1])])
        self._own_weights[own] = self._weights[own]
        shared = np.add.reduceat(self._own_weights[np.concatenate(theirs)], starts)
        self._own_weights[own] = 0
        by_chance = self._conventionality[partners] @ self._conventionality[student]
        correlations = (shared - by_chance) / (self._deviations[partners] * self._deviations[student])
        return list(correlations.tolist())

    def _likeliest_partners(self, student: int) -> list[int]:
        """Return those who share the most weight among the student's rarest choices."""
        own = self._choices[student]
        # NumPy sorts numbers of 16 bits several times as fast.
        rarest_first = own[self._index.counts[own].astype(np.uint16).argsort(kind="stable")]
        holders_so_far = self._index.counts[rarest_first].cumsum()
        rarest = rarest_first[: holders_so_far.searchsorted(_HOLDERS_SEARCHED) + 1]
        weights = self._weights[rarest].repeat(self._index.counts[rarest])
        shared = np.bincount(self._index.holders_of(rarest), weights)
        shared[student] = 0
        others = np.flatnonzero(shared > 0)
        if len(others) > _PARTNERS:
            estimates = shared[others] / self._deviations[others]
            others = others[np.argpartition(-estimates, _PARTNERS)[:_PARTNERS]]
        return list(others.tolist())


class _Index:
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


def _median(values: Floats) -> float:
    """Return the lower median, or 0 of no values. NumPy's own takes 10 ms to import what it needs."""
    return float(np.sort(values)[(len(values) - 1) // 2]) if len(values) else 0.0
