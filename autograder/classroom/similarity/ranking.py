"""Finds the pairs whose work is most alike, in time that grows only in step with the class.

Two students' *likeness* is the correlation of their choices, which is near 0 if they agree only as often as
chance would have it. A pair is scored by the likeness of its code, and again by a mix of that with the
likeness of its answers. The higher score stands, so changing a copy's answers cannot hide its code.
"""

import numpy as np

from autograder.classroom.similarity.answer_view import AnswerView
from autograder.classroom.similarity.code_view import CodeView
from autograder.classroom.similarity.scores import Floats, Pair, scored_pairs

# A student's likeliest partners are sought among this many holders of their rarest choices.
_CODE_HOLDERS, _ANSWER_HOLDERS = 4_000, 1_000
_CODE_PARTNERS = 8
# This many are chosen by code and answers together, and most are among those already.
_MIX_PARTNERS = 4


class _Circles:
    """Circles, and for each a table of every member's likeness to each."""

    def __init__(self) -> None:
        self._members: list[list[int]] = []
        self._likenesses: list[Floats] = []

    def add(self, members: list[int], likenesses: Floats) -> None:
        if len(members) > 1:
            self._members.append(members)
            self._likenesses.append(likenesses)

    def pairs(self) -> list[Pair]:
        return scored_pairs(self._members, self._likenesses)


def best_pairs(code: CodeView, answers: AnswerView, count: int) -> list[Pair]:
    """Return up to `count` pairs, the most alike first."""
    by_code, by_mix = _circles(code, answers)
    has_answers = (answers.shares > 0).tolist()
    pairs = by_code.pairs()
    pairs += (pair for pair in by_mix.pairs() if has_answers[pair.first] and has_answers[pair.second])
    pairs.sort(key=lambda pair: (-pair.score, pair.first, pair.second))
    best: dict[tuple[int, int], Pair] = {}
    for pair in pairs:
        best.setdefault((pair.first, pair.second), pair)
    return list(best.values())[:count]


def _circles(code: CodeView, answers: AnswerView) -> tuple[_Circles, _Circles]:
    """Return those by code alone, and those by the mix. Only students whose answers tell have the second."""
    by_code, by_mix = _Circles(), _Circles()
    for student in np.flatnonzero(code.choices.variances + answers.shares).tolist():
        estimates = code.choices.rare_weight_shared(student, _CODE_HOLDERS) * code.scales
        circle = [student, *_highest(estimates, _CODE_PARTNERS)]
        if not answers.shares[student]:
            by_code.add(circle, code.likenesses(circle))
            continue
        estimates *= code.scales[student]
        shared = answers.choices.rare_weight_shared(student, _ANSWER_HOLDERS)
        estimates += shared * answers.scales * answers.scales[student]
        wider = circle + [other for other in _highest(estimates, _MIX_PARTNERS) if other not in circle]
        of_code = code.likenesses(wider)
        by_code.add(circle, of_code[: len(circle), : len(circle)])
        by_mix.add(wider, answers.mixed_with(of_code, wider))
    return by_code, by_mix


def _highest(estimates: Floats, count: int) -> list[int]:
    """Return the students with the highest estimates, if those are above 0."""
    students = (estimates > 0).nonzero()[0]
    if len(students) > count:
        students = students[estimates[students].argpartition(-count)[-count:]]
    return list(students.tolist())
