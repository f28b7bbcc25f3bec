"""Finds the pairs whose work is most alike, in time that grows only in step with the class.

Two students' *likeness* is the correlation of their choices, which is near 0 if they agree only as often as
chance would have it. There is one for their code and one for their answers. The second has a share in the
mix that grows with how much both students' answers tell, so it has none if either's tell nothing.
"""

import numpy as np
from numpy.typing import NDArray

from autograder.classroom.similarity.answer_view import AnswerView
from autograder.classroom.similarity.code_view import CodeView
from autograder.classroom.similarity.scores import Floats, Pair, scored_pairs

# A student's likeliest partners are sought among this many holders of their rarest choices.
_CODE_HOLDERS, _ANSWER_HOLDERS = 4_000, 1_000
_PARTNERS = 8


def best_pairs(code: CodeView, answers: AnswerView, count: int) -> list[Pair]:
    """Return up to `count` pairs, the most alike first."""
    has_own_choices = code.choices.variances + answers.choices.variances > 0
    circles = []
    for student in np.flatnonzero(has_own_choices).tolist():
        if partners := _likeliest_partners(code, answers, student):
            circles.append([student, *partners])
    pairs = scored_pairs(circles, (_likenesses(code, answers, circle) for circle in circles))
    pairs.sort(key=lambda pair: (-pair.score, pair.first, pair.second))
    return pairs[:count]


def _likenesses(code: CodeView, answers: AnswerView, circle: list[int]) -> Floats:
    """Return the likeness of each of these students to each."""
    of_code = code.choices.covariances(circle) * _products(code.scales[circle])
    of_answers = answers.choices.covariances(circle) * _products(answers.scales[circle])
    share_of_answers = np.sqrt(_products(answers.shares[circle]))
    return (1 - share_of_answers) * of_code + of_answers


def _products(factors: Floats) -> Floats:
    return factors[:, np.newaxis] * factors


def _likeliest_partners(code: CodeView, answers: AnswerView, student: int) -> list[int]:
    """Return those who share the most of the student's rarest choices, in code and in answers."""
    by_code = code.choices.rare_weight_shared(student, _CODE_HOLDERS)
    by_answers = answers.choices.rare_weight_shared(student, _ANSWER_HOLDERS)
    estimates = by_code * code.scales * code.scales[student]
    estimates += by_answers * answers.scales * answers.scales[student]
    estimates[student] = 0
    others: NDArray[np.intp] = np.flatnonzero(estimates > 0)
    if len(others) > _PARTNERS:
        others = others[np.argpartition(-estimates[others], _PARTNERS)[:_PARTNERS]]
    return list(others.tolist())
