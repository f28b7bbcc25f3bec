"""A class as its code shows it."""

from collections.abc import Sequence

import numpy as np

from autograder.classroom.similarity.choices import TINY, Choices
from autograder.classroom.similarity.hashes import Hashes, Kind, kinds_of
from autograder.classroom.similarity.index import Index
from autograder.classroom.similarity.scores import Floats, median

_KIND_WEIGHTS = {Kind.LOGIC: 1.0, Kind.STYLE: 1.0, Kind.WORDING: 0.01}
# A higher power leans on a few rare steps, which a copier may rewrite. A lower one drowns them out.
_RARITY_POWER = 1.5
# Each student's variance is moved this far towards the median, so that a little evidence scores little.
_SHRINKAGE = 1 / 4


class CodeView:
    """Each student has distinct hashes. `given` are those of the handout, which count for nothing."""

    def __init__(self, students: Sequence[Hashes], given: Hashes) -> None:
        index = self._index = Index(students)
        compared = sum(len(own) > 0 for own in students)
        # It is 1 for a fragment that only two students have, and nearly 0 for one that all have.
        rarity = np.log((compared + 1) / np.maximum(index.counts, 2)) / np.log(max(compared + 1, 3) / 2)
        kind_weights = np.array([_KIND_WEIGHTS[kind] for kind in Kind])[kinds_of(index.hashes)]
        kind_weights[np.isin(index.hashes, given, assume_unique=True)] = 0
        self.choices = Choices(index, kind_weights, rarity**_RARITY_POWER)
        self._evidence = kind_weights * rarity**3
        variances = self.choices.variances
        shrunk = (1 - _SHRINKAGE) * variances + _SHRINKAGE * median(variances[variances > 0])
        # Two students' scales turn their covariance into a correlation.
        self.scales: Floats = 1 / np.sqrt(np.maximum(shrunk, TINY))

    def likenesses(self, circle: list[int]) -> Floats:
        """Return the likeness of each of these students' code to each."""
        members = np.array(circle)
        scales = self.scales[members]
        likenesses: Floats = self.choices.covariances(members) * scales * scales[:, np.newaxis]
        return likenesses

    def evidence(self, student: int, partner: int) -> Floats:
        """Return how much each of the student's fragments says about this pair, for staff to read.

        It is 0 unless the partner has it too, 1 for logic that only they have, and falls fast as more do.
        """
        own = self._index.by_student[student]
        is_theirs = np.zeros(len(self._evidence), bool)
        is_theirs[self._index.by_student[partner]] = True
        weights: Floats = is_theirs[own] * self._evidence[own]
        return weights
