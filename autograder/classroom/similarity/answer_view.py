"""A class as its answers show it.

A part of a result holds two choices. One is its values, if they are not the reference's: that is as rare as
it is among those who answered the task. The other is its exact bits, which are as rare as they are among
those with the same values. So being right says nothing, however few are, nor do the bits of whole numbers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.classroom.similarity.choices import Choices
from autograder.classroom.similarity.digests import DIGEST, RIGHT
from autograder.classroom.similarity.hashes import Hashes, in_tasks
from autograder.classroom.similarity.index import Index
from autograder.classroom.similarity.scores import Floats

# At this variance, a student's answers count as much as their code.
_WORTH_OF_CODE = 4.0
# Bits are pointed out to staff if no more than this share of those with the same values have them.
_FEW = 0.15

Numbers = NDArray[np.int64]


class AnswerView:
    """Each student has the bytes from `digests_of`, which may be empty."""

    def __init__(self, students: Sequence[bytes]) -> None:
        digests = np.frombuffer(b"".join(students), DIGEST)
        sizes = [len(own) // DIGEST.itemsize for own in students]
        self._starts = np.cumsum([0, *sizes])
        owners = np.arange(len(students)).repeat(sizes)
        tasks = _groups(digests["task"])
        values = _groups(digests["part"], digests["values"])
        bits = _groups(values, digests["bits"])
        with_task, with_values, with_bits = (_holders(groups, owners) for groups in (tasks, values, bits))
        self._digests = digests
        self._has_rare_bits = with_bits <= _FEW * with_values
        # It is about 1 for what only two of the whole class have, and 0 for what all have who could.
        most_surprise = np.log(max(sum(map(bool, students)), 3) / 2)
        of_values = np.log(with_task / with_values) * (digests["values"] != RIGHT)
        of_bits = np.log(with_values / with_bits)
        # Each digest makes two fragments. Their contents are numbered, so they cannot collide.
        contents = np.column_stack([2 * values, 2 * bits + 1])
        hashes = in_tasks(contents, tasks[:, np.newaxis])
        rarities = np.column_stack([of_values, of_bits]) / most_surprise
        self.choices = _choices(hashes.ravel(), rarities.ravel(), 2 * self._starts)
        variances = self.choices.variances
        # How far each student's answers count, from 0 to 1. With nothing to tell them apart, it is 0.
        self.shares: Floats = variances / (variances + _WORTH_OF_CODE)
        # Two students' scales turn their covariance into a correlation, times the share that it has.
        self.scales: Floats = (variances > 0) / np.sqrt(variances + _WORTH_OF_CODE)

    def mixed_with(self, of_code: Floats, circle: list[int]) -> Floats:
        """Return these students' likenesses, given those of their code.

        The share of a pair's answers is the geometric mean of their own, so it is 0 if either's is.
        """
        members = np.array(circle)
        scales, roots = self.scales[members], np.sqrt(self.shares[members])
        of_answers = self.choices.covariances(members) * scales * scales[:, np.newaxis]
        share_of_code = 1 - roots * roots[:, np.newaxis]
        mixed: Floats = share_of_code * of_code + of_answers
        return mixed

    def tasks_with_same_rare_bits(self, student: int, partner: int) -> set[int]:
        """Return the hashed names of tasks in which all parts agree, and few others have one of those."""
        own, theirs = (slice(self._starts[each], self._starts[each + 1]) for each in (student, partner))
        differing = set(self._digests[own].tolist()) ^ set(self._digests[theirs].tolist())
        with_rare_bits = self._digests["task"][own][self._has_rare_bits[own]]
        return set(with_rare_bits.tolist()) - {task for task, *_ in differing}


def _groups(first: NDArray[Any], second: NDArray[Any] | int = 0) -> Numbers:
    """Return a small number for each entry, which is equal where both arrays' entries are."""
    _, groups = np.unique(first.astype(np.int64) << 32 | second, return_inverse=True)
    return groups


def _holders(groups: Numbers, owners: Numbers) -> Numbers:
    """Return, for each entry, how many students have an entry in its group."""
    _, firsts = np.unique(groups << 32 | owners, return_index=True)
    return np.bincount(groups[firsts])[groups]


def _choices(hashes: Hashes, rarities: Floats, starts: Numbers) -> Choices:
    """Return the choices, given the whole class's fragments and where each student's start."""
    index = Index(np.split(hashes, starts[1:])[:-1])
    by_fragment = np.zeros(len(index.hashes))
    by_fragment[index.hashes.searchsorted(hashes)] = rarities
    # What has the same holders may differ in rarity, and a choice has the highest.
    by_choice = np.zeros(len(index.hashes))
    np.maximum.at(by_choice, index.first_with_same_holders(), by_fragment)
    return Choices(index, np.sign(by_fragment), by_choice)
