"""Finds the pairs whose work is most alike, in time that grows only in step with the class.

One decision, such as a trick from a lecture, makes many fragments, which the same students then have. So the
fragments of a task that have exactly the same holders count as one *choice*. A choice weighs more the fewer
students made it. Two students' *likeness* is the correlation of their choices, which is near 0 if they agree
only as often as chance would have it.
"""

from collections.abc import Sequence

import numpy as np

from autograder.classroom.similarity.hashes import TASKS, Hashes, Kind, kinds_of, tasks_of
from autograder.classroom.similarity.index import Index
from autograder.classroom.similarity.scores import Floats, Pair, median, scored_pairs

_KIND_WEIGHTS = {Kind.LOGIC: 1.0, Kind.STYLE: 1.0, Kind.WORDING: 0.01, Kind.WRONG_ANSWER: 16.0}
# A higher power leans on a few rare steps, which a copier may rewrite. A lower one drowns them out.
_RARITY_POWER = 1.5
# Each student's variance is moved this far towards the median, so that a little evidence scores little.
_SHRINKAGE = 1 / 4
# A student's likeliest partners are sought among this many holders of their rarest choices.
_HOLDERS_SEARCHED = 4_000
_PARTNERS = 8
# Smaller sums of weights are rounding errors.
_TINY = 1e-9


class Comparison:
    """Each student has distinct hashes. `given` are those of the handout, which count for nothing."""

    def __init__(self, students: Sequence[Hashes], given: Hashes) -> None:
        index = self._index = Index(students)
        compared = sum(len(own) > 0 for own in students)
        # It is 1 for a fragment that only two students have, and nearly 0 for one that all have.
        self._rarity = np.log((compared + 1) / np.maximum(index.counts, 2)) / np.log(max(compared + 1, 3) / 2)
        self._kind_weights = np.array([_KIND_WEIGHTS[kind] for kind in Kind])[kinds_of(index.hashes)]
        self._kind_weights[np.isin(index.hashes, given, assume_unique=True)] = 0
        # A choice is known by its first fragment, and its other fragments weigh nothing.
        sizes = np.bincount(index.first_with_same_holders(), self._kind_weights, minlength=len(index.hashes))
        self._weights = np.sqrt(sizes) * self._rarity**_RARITY_POWER
        # Or a copier could lower the score by adding code that nobody else has.
        self._weights[index.counts == 1] = 0
        is_choice = self._weights > 0
        self._choices = [own[is_choice[own]] for own in index.by_student]
        self._conventionality = self._conventionality_by_task()
        totals = np.array([self._weights[own].sum() for own in self._choices])
        variances = totals - (self._conventionality**2).sum(axis=1)
        self._has_own_choices = variances > _TINY
        shrunk = (1 - _SHRINKAGE) * variances + _SHRINKAGE * median(variances[self._has_own_choices])
        self._deviations = np.sqrt(np.maximum(shrunk, _TINY))
        # While a circle is compared, the column that stands for each of its choices.
        self._columns = np.zeros(len(self._weights), np.intp)

    def best_pairs(self, count: int) -> list[Pair]:
        """Return up to `count` pairs, the most alike first."""
        circles = []
        for student in np.flatnonzero(self._has_own_choices).tolist():
            if partners := self._likeliest_partners(student):
                circles.append([student, *partners])
        pairs = scored_pairs(circles, map(self._likenesses, circles))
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

    def _likenesses(self, circle: list[int]) -> Floats:
        """Return the likeness of each of these students to each."""
        by_student = [self._choices[student] for student in circle]
        choices = np.concatenate(by_student, dtype=np.intp)
        # A choice that several made keeps the last of its positions, so they all get the same column.
        self._columns[choices] = np.arange(len(choices))
        rows = np.arange(len(circle)).repeat(list(map(len, by_student)))
        table = np.zeros((len(circle), len(choices)))
        table[rows, self._columns[choices]] = np.sqrt(self._weights[choices])
        conventionality, deviations = self._conventionality[circle], self._deviations[circle]
        beyond_chance = table @ table.T - conventionality @ conventionality.T
        likenesses: Floats = beyond_chance / np.outer(deviations, deviations)
        return likenesses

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
