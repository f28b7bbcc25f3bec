"""Turns likenesses into scores, so that a copy outranks those who only learned from the same source.

A student's *circle* is that student and then their likeliest partners. Those who follow one tutorial are all
alike, and any of them accounts for the others. An original accounts for its copy as nobody else can. So each
student's work is fitted as a mix of their partners', and a partner's *share* is their weight in that mix.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The penalty of ridge regression. Without it, two partners who are nearly the same get wild shares.
_RIDGE = 0.2
# A student's background is the mean over this many partners after the closest.
_BACKGROUND_PARTNERS = 2
# In times the class's median background. Likeness above it is no habit of the class, but a ring of copies.
_MAX_HABIT = 2
_LEAST_SCORE = 0.01

Floats = NDArray[np.float64]


class Pair(NamedTuple):
    """Two positions in the class, and their score. It is at most about 1."""

    score: float
    first: int
    second: int


def scored_pairs(circles: list[list[int]], likenesses: Iterable[Floats]) -> list[Pair]:
    """Return the pairs that stand out, given a table for each circle of every member's likeness to each."""
    if not circles:
        return []
    tables = _padded(circles, likenesses)
    to_partners, among_partners = tables[:, 0, 1:], tables[:, 1:, 1:]
    shares = _shares(to_partners, among_partners)
    habit = _MAX_HABIT * median(_backgrounds(to_partners))
    students = [circle[0] for circle in circles]
    backgrounds = defaultdict(float, zip(students, _backgrounds(shares).tolist(), strict=True))
    mean_shares: dict[tuple[int, int], float] = defaultdict(float)
    pair_likenesses: dict[tuple[int, int], float] = {}
    for row, (student, *partners) in enumerate(circles):
        for partner, share, likeness in zip(
            partners, shares[row].tolist(), to_partners[row].tolist(), strict=False
        ):
            pair = min(student, partner), max(student, partner)
            mean_shares[pair] += share / 2
            pair_likenesses[pair] = likeness
    pairs = []
    for (first, second), share in mean_shares.items():
        as_a_pair = share - (backgrounds[first] + backgrounds[second]) / 2
        # The members of a ring account for each other, so each has a small share.
        as_a_ring = pair_likenesses[first, second] - habit
        score = max(as_a_pair, as_a_ring)
        if score >= _LEAST_SCORE:
            pairs.append(Pair(round(score, 6), first, second))
    return pairs


def median(values: Floats) -> float:
    """Return the lower median, or 0 of no values. NumPy's own takes 10 ms to import what it needs."""
    return float(np.sort(values)[(len(values) - 1) // 2]) if len(values) else 0.0


def _padded(circles: list[list[int]], likenesses: Iterable[Floats]) -> Floats:
    """Return the tables as one array. A smaller circle is filled up with partners who are like nobody."""
    size = max(map(len, circles))
    tables = np.zeros((len(circles), size, size))
    for row, table in enumerate(likenesses):
        tables[row, : len(table), : len(table)] = table
    return tables


def _shares(to_partners: Floats, among_partners: Floats) -> Floats:
    penalty = _RIDGE * np.eye(to_partners.shape[1])
    shares = np.linalg.solve(among_partners + penalty, to_partners[:, :, np.newaxis])
    return np.asarray(shares[:, :, 0], np.float64)


def _backgrounds(by_partner: Floats) -> Floats:
    """Return, for each student, the level that is reached by partners other than the closest."""
    highest_first = -np.sort(-by_partner, axis=1)
    after_closest = highest_first[:, 1 : 1 + _BACKGROUND_PARTNERS]
    means: Floats = after_closest.sum(axis=1) / _BACKGROUND_PARTNERS
    return np.maximum(means, 0)
