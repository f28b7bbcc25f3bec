"""Right answers pass and wrong ones fail, in whatever form they come."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.judge.compare import is_close, map_arrays
from autograder.judge.scoring import Scorer
from autograder.report.model import Report
from autograder.report.results import to_results
from autograder.report.text import report_text
from autograder.sandbox.answers import Answer
from autograder.values import wire
from autograder.values.answers import encode_answer
from tests.strategies import values


def test_the_solution_earns_everything_and_extra_credit_on_top(attempt):
    report = attempt(None)
    assert all(result.passed for result in report.results)
    assert (report.score, report.max_score) == (44, 40)
    assert sum(test["max_score"] for test in to_results(report)["tests"]) == 40
    ((name, accuracy, _),) = report.leaderboard
    assert name == "Accuracy"
    assert 0.9 < accuracy <= 1


@pytest.mark.parametrize(
    ("task", "source"),
    [
        ("lengths", "def lengths(X): return [float(row @ row) ** 0.5 for row in X]"),
        ("lengths", "def lengths(X): return tuple(np.linalg.norm(X.astype(np.float32), axis=1))"),
        ("lengths", "def lengths(X): return np.sqrt((X**2).sum(axis=1) + 0j)"),
        ("gram", "def gram(X, Z): return np.matrix(X) * np.matrix(Z).T"),
        ("gram", "def gram(X, Z): return np.einsum('nd,md->nm', X, Z, optimize=True)"),
        ("gram", "def gram(X, Z): return np.vstack([X[i : i + 100] @ Z.T for i in range(0, len(X), 100)])"),
        (
            "gram",
            "def gram(X, Z): return sum(np.outer(X[range(len(X)), j], Z[:, j]) for j in range(X.shape[1]))",
        ),
        ("gram", "def gram(X, Z): print(X[X[:, 0] > 0, 0]); return X @ Z.T"),
        (
            "gram",
            "def gram(X, Z): return np.vstack([np.sum(X[i : i + 8, None] * Z, 2) for i in range(0, len(X), 8)])",
        ),
        ("longest", "def longest(X): return np.float64(lengths(X).argmax())"),
        ("axis_of", "def axis_of(X): return -np.linalg.eigh(X.T @ X)[1][:, -1]"),
        ("ridge", "plain = ridge\ndef ridge(*args): return list(plain(*args))"),
        ("row_means", "def row_means(X): sorted = X.mean(1); return sorted\ndef unused(): import scipy"),
    ],
)
def test_right_answers_pass(attempt, task, source):
    assert {result.outcome for result in attempt(task, source).results} == {"passed"}


@pytest.mark.parametrize(
    "body",
    [
        "np.array([x @ Z.T for x in X])",
        "np.array([X @ z for z in Z]).T",
        "np.apply_along_axis(Z.dot, 1, X)",
    ],
)
def test_a_loop_over_examples_costs_only_the_loop_free_check(attempt, body):
    results = attempt("gram", f"def gram(X, Z): return {body}").results
    assert {(result.check, result.diagnosis) for result in results} == {
        ("values", None),
        ("loop-free", "loop"),
    }
    assert sum(result.score for result in results) == 4


def test_loop_free_points_need_right_values(attempt):
    assert attempt("gram", "def gram(X, Z): return X @ Z.T + 1").score == 0


@pytest.mark.parametrize(
    "source",
    [
        "def row_means(X): return np.average(X, axis=1)",
        "from numpy import average as middle\ndef row_means(X): return middle(X, axis=1)",
        "from numpy import *\ndef row_means(X): return average(X, axis=1)",
        "def helper(X): return X.tolist()\ndef row_means(X): return np.mean(helper(X), axis=1)",
        "def row_means(X): return [np.mean(sorted(row)) for row in X]",
        "import scipy.stats as st\ndef row_means(X): return st.tmean(X, axis=1)",
    ],
)
def test_bans_cost_only_the_task_that_reaches_them(attempt, source):
    failed = {
        (result.task, result.diagnosis) for result in attempt(None, source).results if not result.passed
    }
    assert failed == {("row_means", "banned")}


def test_unseeded_randomness_gives_the_same_report_every_time(attempt):
    source = (
        "import random\ndef lengths(X): return np.random.default_rng().normal(size=len(X)) + random.random()"
    )
    assert attempt("lengths", source) == attempt("lengths", source)


def test_tolerance_follows_the_scale_of_the_output():
    assert is_close([1e9, 1e-3], np.array([1e9, 0.0]))
    assert not is_close([2e-9, 1e-9], np.array([1e-9, 1e-9]))
    assert not is_close(10**7 + 1, 10**7)
    assert not is_close(10**30 + 1, 10**30)
    assert is_close(10**30, 1e30)
    assert not is_close([1.0, 1.0], 1.0)
    assert not is_close("1.0", 1.0)
    assert not is_close(np.inf, 1.0)


class Parrot:
    def __init__(self, answer):
        self.answer = answer

    def run(self, jobs):
        return [[Answer(wire.decode(encode_answer(self.answer(case)))) for case in job.cases] for job in jobs]

    def calls(self, task):
        return set()

    def is_stub(self, task):
        return False


def marked(key, task, answer):
    scorer = Scorer(key, Parrot(answer))
    results = (*scorer.results(task, False), *scorer.results(task, True))
    return Report("", results, leaderboard=tuple(scorer.leaderboard(task)))


@settings(max_examples=400)
@given(st.data(), values | st.tuples(values, values))
def test_any_constant_earns_nothing_and_is_reported(kit, data, value):
    task = kit.tasks[data.draw(st.integers(0, kit.names.index("classify") - 1))]
    report = marked(kit, task, lambda case: value)
    assert report.score == 0
    assert all(result.message for result in report.results)
    assert (
        len(json.dumps(to_results(report), allow_nan=False)) + len(report_text(report, True).encode())
        < 200_000
    )


@settings(max_examples=200)
@given(st.data(), st.sampled_from([0, np.nan, np.inf, 1e308, -1e308, 1j, 5e-324]), st.sampled_from("?BqefdD"))
def test_extreme_values_of_the_right_shape_are_judged_calmly(kit, data, fill, dtype):
    def spoil(array):
        with np.errstate(all="ignore"):
            filled = np.full(array.shape, fill)
            return (filled if dtype == "D" else filled.real).astype(dtype)

    task = kit.tasks[kit.names.index(data.draw(st.sampled_from(["lengths", "gram", "softmax", "axis_of"])))]
    report = marked(kit, task, lambda case: map_arrays(spoil, case.expected))
    assert report.score == 0
    assert json.dumps(to_results(report), allow_nan=False)
