"""Finds the pairs that share the most rare fragments, in time that grows only in step with the class."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograder.classroom.similarity.fragments import Kind
from autograder.classroom.similarity.profile import KIND_BITS, Fragments

# What a fragment weighs if only two students have it. Style and words are the easiest to change.
_WORTH = {Kind.LOGIC: 1.0, Kind.STYLE: 0.3, Kind.WORDS: 0.3, Kind.WRONG_ANSWER: 8.0}
# What nobody else has counts only this much against a match, or padding would hide a copy.
_UNIQUE_SHARE = 0.1
# This share of the usual student's weight is added to everyone's, so that a little evidence scores little.
_DOUBT = 0.5
# A student's likeliest partners are sought among this many holders of their rarest fragments.
_HOLDERS_SEARCHED = 2_000
_PARTNERS = 8
_LEAST_SCORE = 0.05

Numbers = NDArray[np.int32]


class Pair(NamedTuple):
    """Two positions in the class, and how alike their work is, from 0 to 1."""

    score: float
    first: int
    second: int


class Comparison:
    """`works` are each student's fragments, without lines and without repeats."""

    def __init__(self, works: Iterable[Fragments]) -> None:
        everything, sizes = _joined(list(works))
        order = np.argsort(everything).astype(np.int32)
        everything.sort()
        is_first = np.ones(len(everything), bool)
        is_first[1:] = everything[1:] != everything[:-1]
        # From here on, a fragment is known by its position among the distinct ones.
        self._distinct = everything[is_first]
        del everything
        self._starts = np.flatnonzero(is_first)
        self._counts = np.diff(self._starts, append=len(order))
        # The students who have a fragment lie side by side, from its start.
        self._holders = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[order]
        positions = np.empty(len(order), np.int32)
        positions[order] = np.cumsum(is_first, dtype=np.int32) - 1
        self._weights = _weights(self._distinct, self._counts, len(sizes) - sizes.count(0))
        is_shared = (self._counts > 1) & (self._weights > 0)
        self._shared: list[Numbers] = []
        totals = []
        for own in np.split(positions, np.cumsum(sizes))[:-1]:
            self._shared.append(own[is_shared[own]])
            totals.append(self._weights[own].sum())
        self._totals = np.array(totals) + _DOUBT * np.median([total for total in totals if total] or [1])

    def best_pairs(self, count: int) -> list[Pair]:
        """Return up to `count` pairs, the most alike first."""
        scores = {}
        # One student's weights at a time, by fragment.
        own_weights = np.zeros(len(self._distinct))
        for student, own in enumerate(self._shared):
            if not len(own):
                continue
            own_weights[own] = self._weights[own]
            for partner in self._likeliest_partners(student):
                score = own_weights[self._shared[partner]].sum()
                score /= (self._totals[student] * self._totals[partner]) ** 0.5
                if score >= _LEAST_SCORE:
                    scores[min(student, partner), max(student, partner)] = round(float(score), 6)
            own_weights[own] = 0
        best = sorted(scores, key=lambda pair: (-scores[pair], pair))[:count]
        return [Pair(scores[pair], *pair) for pair in best]

    def evidence(self, pair: Pair) -> dict[int, float]:
        """Return the weight of each fragment that the two share."""
        shared = np.intersect1d(self._shared[pair.first], self._shared[pair.second], assume_unique=True)
        return dict(zip(self._distinct[shared].tolist(), self._weights[shared].tolist(), strict=True))

    def _likeliest_partners(self, student: int) -> list[int]:
        own = self._shared[student]
        rarest = own[np.argsort(self._counts[own], kind="stable")]
        ends = np.cumsum(self._counts[rarest])
        taken = np.searchsorted(ends, _HOLDERS_SEARCHED) + 1
        rarest, ends = rarest[:taken], ends[:taken]
        counts = self._counts[rarest]
        holders = self._holders[
            np.repeat(self._starts[rarest] - (ends - counts), counts) + np.arange(ends[-1])
        ]
        shared = np.bincount(holders, np.repeat(self._weights[rarest], counts))
        shared[student] = 0
        others = np.flatnonzero(shared)
        likeness = shared[others] / np.sqrt(self._totals[others])
        return list(others[np.argsort(-likeness, kind="stable")[:_PARTNERS]].tolist())


def _joined(works: list[Fragments]) -> tuple[Fragments, list[int]]:
    return np.concatenate([np.empty(0, np.int64), *works]), [len(work) for work in works]


def _weights(fragments: Fragments, counts: NDArray[np.intp], students: int) -> NDArray[np.float64]:
    """Return each fragment's weight. It falls fast as more students have it, and is 0 if most do."""
    rarity = np.log((students + 1) / np.maximum(counts, 2)) / np.log(max(students + 1, 3) / 2)
    worth = np.array([_WORTH[kind] for kind in Kind])[fragments & ((1 << KIND_BITS) - 1)]
    share = np.select([counts == 1, counts <= max(students / 2, 3)], [_UNIQUE_SHARE, 1.0], 0.0)
    return np.asarray(worth * share * rarity**3)
