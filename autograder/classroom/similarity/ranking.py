"""Finds the pairs whose work is most alike, in time that grows only in step with the class.

A fragment weighs more the fewer students have it. But one choice, such as a trick from a lecture, makes many
fragments that always occur together. So a line's evidence is the square root of its fragments' weight, and a
little in common on many lines counts for more than a lot on a few. Two students' *likeness* is the share of
their evidence that they have in common. Some write so conventionally that they are like many others, so a
pair's *score* is how far its likeness stands above the two students' *backgrounds*.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograder.classroom.similarity.profile import Fragments, Hashes, is_style, starts_a_run

# Style is easier to change than logic.
_STYLE_WEIGHT = 0.1
# Each student's total evidence is moved this far towards the median, so that a little evidence scores little.
_SHRINKAGE = 1 / 3
# A student's likeliest partners are sought among this many holders of their rarest fragments.
_HOLDERS_SEARCHED = 2_000
_PARTNERS = 8
# A student's background is their likeness to this many partners after the closest.
_BACKGROUND_PARTNERS = 3
# In times the class's median. A higher background is no habit of the class, but a ring of copies.
_MAX_BACKGROUND = 1.5
_LEAST_SCORE = 0.01

Floats = NDArray[np.float64]


class Pair(NamedTuple):
    """Two positions in the class, and their score. It is near 1 for an exact copy of usual length."""

    score: float
    first: int
    second: int


class Comparison:
    """`given` are the hashes of the handout's fragments, which count for nothing."""

    def __init__(self, students: Sequence[Fragments], given: Hashes) -> None:
        self._index = _Index(students)
        self._weights = _weights(self._index, given, sum(len(own.hashes) > 0 for own in students))
        is_shared = (self._index.counts > 1) & (self._weights > 0)
        self._shared: list[_Shared] = []
        evidence = np.zeros(len(students))
        for student, (own, fragments) in enumerate(zip(students, self._index.by_student, strict=True)):
            by_line = np.bincount(own.lines, self._weights[fragments])
            evidence[student] = np.sqrt(by_line).sum()
            kept = is_shared[fragments]
            self._shared.append(_Shared(fragments[kept], own.lines[kept], len(by_line)))
        self._totals = (1 - _SHRINKAGE) * evidence + _SHRINKAGE * _median(evidence[evidence > 0])
        # While one student is compared with others, the line on which they have each fragment, or else -1.
        self._own_lines = np.full(len(self._weights), -1, np.int32)

    def best_pairs(self, count: int) -> list[Pair]:
        """Return up to `count` pairs, the most alike first."""
        likenesses: dict[tuple[int, int], float] = {}
        backgrounds = np.zeros(len(self._shared))
        for student, own in enumerate(self._shared):
            if not len(own.fragments):
                continue
            partners = self._likeliest_partners(student)
            found = self._likenesses(student, partners)
            backgrounds[student] = sum(sorted(found, reverse=True)[1:][:_BACKGROUND_PARTNERS])
            for partner, likeness in zip(partners, found, strict=True):
                likenesses[min(student, partner), max(student, partner)] = likeness
        backgrounds /= _BACKGROUND_PARTNERS
        background = np.minimum(backgrounds, _MAX_BACKGROUND * _median(backgrounds)).tolist()
        pairs = []
        for (first, second), likeness in likenesses.items():
            score = likeness - (background[first] + background[second]) / 2
            if score >= _LEAST_SCORE:
                pairs.append(Pair(round(score, 6), first, second))
        pairs.sort(key=lambda pair: (-pair.score, pair.first, pair.second))
        return pairs[:count]

    def shared_weights(self, student: int, partners: list[int]) -> tuple[Floats, Floats]:
        """Return the weight that is shared on each of the student's lines, and on each of the partner's.

        Both have a row for each partner.
        """
        own, others = self._shared[student], [self._shared[partner] for partner in partners]
        fragments = np.concatenate([other.fragments for other in others], dtype=np.intp)
        self._own_lines[own.fragments] = own.lines
        own_lines = self._own_lines[fragments]
        self._own_lines[own.fragments] = -1
        both_have = np.flatnonzero(own_lines >= 0)
        rows = np.arange(len(others)).repeat([len(other.fragments) for other in others])[both_have]
        weights = self._weights[fragments[both_have]]

        def by_line(lines: NDArray[np.integer], width: int) -> Floats:
            sums = np.bincount(rows * width + lines[both_have], weights, minlength=len(others) * width)
            return np.asarray(sums, np.float64).reshape(len(others), width)

        their_lines = np.concatenate([other.lines for other in others])
        their_width = max(other.line_count for other in others)
        return by_line(own_lines, own.line_count), by_line(their_lines, their_width)

    def _likenesses(self, student: int, partners: list[int]) -> list[float]:
        """Return the geometric mean of the share of their evidence that each of a pair has in common."""
        own_weights, their_weights = self.shared_weights(student, partners)
        own_shares = np.sqrt(own_weights).sum(axis=1) / self._totals[student]
        their_shares = np.sqrt(their_weights).sum(axis=1) / self._totals[partners]
        return list(np.sqrt(own_shares * their_shares).tolist())

    def _likeliest_partners(self, student: int) -> list[int]:
        """Return those who share the most weight among the student's rarest fragments."""
        own = self._shared[student].fragments
        # NumPy sorts numbers of 16 bits several times as fast.
        rarest_first = own[self._index.counts[own].astype(np.uint16).argsort(kind="stable")]
        holders_so_far = self._index.counts[rarest_first].cumsum()
        rarest = rarest_first[: holders_so_far.searchsorted(_HOLDERS_SEARCHED) + 1]
        weights = self._weights[rarest].repeat(self._index.counts[rarest])
        shared = np.bincount(self._index.holders_of(rarest), weights)
        shared[student] = 0
        others = np.flatnonzero(shared > 0)
        estimates = shared[others] / self._totals[others]
        return list(others[np.argsort(-estimates, kind="stable")[:_PARTNERS]].tolist())


class _Shared(NamedTuple):
    """Those of a student's fragments that weigh something and that others have too."""

    fragments: NDArray[np.int32]
    lines: NDArray[np.uint16]
    # Of all their code.
    line_count: int


class _Index:
    """Who has each fragment. Here, a fragment is known by its position among the class's distinct ones."""

    def __init__(self, students: Sequence[Fragments]) -> None:
        sizes = [len(own.hashes) for own in students]
        hashes, order = _sorted_with_order([own.hashes for own in students])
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


def _sorted_with_order(parts: list[Hashes]) -> tuple[Hashes, NDArray[np.uint32]]:
    """Return all the hashes sorted, and where each was. It is several times as quick as `argsort`."""
    packed = np.concatenate([np.empty(0, np.uint32), *parts], dtype=np.uint64)
    packed <<= np.uint64(32)
    packed |= np.arange(len(packed), dtype=np.uint32)
    packed.sort()
    order = packed.astype(np.uint32)
    packed >>= np.uint64(32)
    return packed.astype(np.uint32), order


def _weights(index: _Index, given: Hashes, students: int) -> Floats:
    """Return each fragment's weight: 1 for logic that two students have, falling fast as more have it."""
    rarity = np.log((students + 1) / np.maximum(index.counts, 2)) / np.log(max(students + 1, 3) / 2)
    weights: Floats = rarity**3
    weights[is_style(index.hashes)] *= _STYLE_WEIGHT
    weights[index.counts > max(students / 2, 3)] = 0
    weights[np.isin(index.hashes, given, assume_unique=True)] = 0
    return weights


def _median(values: Floats) -> float:
    """Return the lower median, or 0 of no values. NumPy's own takes 10 ms to import what it needs."""
    return float(np.sort(values)[(len(values) - 1) // 2]) if len(values) else 0.0
