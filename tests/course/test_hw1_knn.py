from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.metrics import accuracy_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from autograder.authoring.cache import cached_key
from autograder.authoring.rubric import open_rubric
from autograder.grading import grade
from autograder.judge.scoring import Scorer
from autograder.sandbox.local import LocalRunner
from autograder.submission import Submission
from tests.support import REFERENCE

FOLDER = REFERENCE / "hw1_knn"
with open_rubric(FOLDER) as assignment:
    knn = assignment.solution


@pytest.fixture(scope="module")
def key():
    return cached_key(FOLDER)


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    return rng.normal(size=(53, 6)), rng.permutation(np.arange(53) % 4), rng.normal(size=(40, 6))


def task_of(key, name):
    return key.tasks[key.names.index(name)]


def arguments(key, name, hidden):
    return [
        case.args for check in task_of(key, name).checks if check.hidden == hidden for case in check.cases
    ]


def test_l1_distance_of_the_worked_images():
    first = np.array([[56, 32, 10, 18, 90, 23, 128, 133, 24, 26, 178, 200, 2, 0, 255, 220]], dtype=np.uint8)
    second = np.array([[10, 20, 24, 17, 8, 10, 89, 100, 12, 16, 178, 170, 4, 32, 233, 112]], dtype=np.uint8)
    assert knn.l1_distances(first, second).tolist() == knn.l1_distances(second, first).tolist() == [[456]]
    assert assignment.tasks["l1_distances"].mistakes["uint8-wraps"].function(first, second) == 1128


def test_distances_match_scipy(data):
    X_train, _, X = data
    assert_allclose(knn.l1_distances(X, X_train), cdist(X, X_train, "cityblock"))
    assert_allclose(knn.l2_distances(X, X_train), cdist(X, X_train))


@pytest.mark.parametrize("metric", ["l1", "l2"])
@pytest.mark.parametrize("k", [1, 2, 5, 8])
def test_knn_predict_matches_scikit_learn(data, k, metric):
    X_train, y_train, X = data
    oracle = KNeighborsClassifier(k, metric=metric).fit(X_train, y_train)
    assert_array_equal(knn.knn_predict(X_train, y_train, X, k, metric), oracle.predict(X))


def test_one_neighbour_is_right_on_its_own_training_rows(data):
    X, y, _ = data
    assert knn.accuracy(y, knn.knn_predict(X, y, X)) == 1


def test_the_class_matches_scikit_learn(data):
    X_train, y_train, X = data
    model = knn.NearestNeighbor()
    model.train(X_train, y_train)
    assert_array_equal(model.predict(X), KNeighborsClassifier(1, p=1).fit(X_train, y_train).predict(X))


def test_accuracy_matches_scikit_learn(data):
    y = data[1]
    assert knn.accuracy(y, y[::-1]) == pytest.approx(accuracy_score(y, y[::-1]))


@pytest.mark.parametrize(("n", "folds"), [(6, 3), (11, 4), (5, 5), (29, 10)])
def test_folds_match_scikit_learn(n, folds):
    np.testing.assert_equal(knn.kfold_indices(n, folds), list(KFold(folds).split(np.arange(n))))


def test_cross_validation_matches_scikit_learn(data):
    X, y, _ = data
    oracle = [cross_val_score(KNeighborsClassifier(k), X, y, cv=KFold(5)) for k in (4, 1, 7)]
    assert_allclose(knn.cross_validate_k(X, y, [4, 1, 7], 5), oracle)


def test_approximate_nearest_matches_a_search_built_on_scikit_learn(data):
    X_train, _, X = data
    P = np.random.default_rng(1).normal(size=(6, 2))
    shortlisted = NearestNeighbors(n_neighbors=4).fit(X_train @ P).kneighbors_graph(X @ P).toarray()
    oracle = np.where(shortlisted, cdist(X, X_train), np.inf).argmin(axis=1)
    assert_array_equal(knn.approximate_nearest(X_train, X, P, 4), oracle)
    assert np.any(oracle != cdist(X, X_train).argmin(axis=1))


def test_the_digits_are_the_first_1200_of_the_shuffle():
    shuffled = np.column_stack(load_digits(return_X_y=True))[np.random.default_rng(0).permutation(1797)]
    assert_array_equal(np.loadtxt(FOLDER / "data/digits.csv", delimiter=",", skiprows=1), shuffled[:1200])


@pytest.mark.parametrize("name", ["l1_distances", "l2_distances", "knn_predict"])
def test_a_hidden_case_has_image_shape(key, name):
    assert any(args[0].shape[1] == 3072 and args[0].dtype == float for args in arguments(key, name, True))


@pytest.mark.parametrize("hidden", [False, True])
def test_cases_hold_no_tied_distance_or_empty_class(key, hidden):
    for X_train, y_train, X, *_ in arguments(key, "knn_predict", hidden):
        assert np.bincount(y_train).all()
        for metric in ("cityblock", "euclidean"):
            assert np.diff(np.sort(cdist(X, X_train, metric)), prepend=0).min() > 1e-10


@pytest.mark.parametrize(
    "break_tie",
    [
        lambda votes, tied: tied[len(tied) // 2],
        lambda votes, tied: votes[-1],
        lambda votes, tied: min(votes),
    ],
)
def test_any_other_way_to_break_a_tied_vote_costs_that_check_alone(key, break_tie):
    def predict(X_train, y_train, X, k=1, metric="l2"):
        predictions = []
        for votes in y_train[cdist(X, X_train, "minkowski", p=int(metric[1])).argsort()[:, :k]]:
            counts = Counter(votes)
            tied = [label for label in counts if counts[label] == max(counts.values())]
            predictions.append(break_tie(votes, tied) if len(tied) > 1 else tied[0])
        return predictions

    scorer, task = Scorer(key, LocalRunner({"knn_predict": predict}, key)), task_of(key, "knn_predict")
    for hidden in (False, True):
        (failed,) = (result for result in scorer.results(task, hidden) if not result.passed)
        assert failed.check == failed.diagnosis == "tied votes"


def test_a_wrong_tie_rule_is_traced_from_cross_validation_to_knn_predict(key, sandbox):
    ties_to_largest = """
def knn_predict(X_train, y_train, X, k=1, metric="l2"):
    votes = y_train[l2_distances(X, X_train).argsort()[:, :k]]
    return np.array([max(row, key=lambda label: ((row == label).sum(), label)) for row in votes])
"""
    source = (FOLDER / "knn.py").read_text(encoding="utf-8") + ties_to_largest
    results = grade(key, Submission.of_text("knn.py", source), sandbox, ["cross_validate_k"]).public
    assert [(r.check, r.diagnosis) for r in results if r.diagnosis] == [("tied votes", "follow-through")]
