import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special, stats
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import label_binarize

from autograder.authoring.cache import cached_key
from autograder.authoring.rubric import open_rubric
from autograder.judge.scoring import Scorer
from autograder.sandbox.local import LocalRunner
from tests.support import REFERENCE

FOLDER = REFERENCE / "hw5_logistic"
with open_rubric(FOLDER) as assignment:
    logistic = assignment.solution


@pytest.fixture(scope="module")
def key():
    return cached_key(FOLDER)


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    return rng.normal(size=(3, 4)), rng.normal(size=(30, 4)), rng.integers(3, size=30)


def failed_checks(key, name, function):
    scorer, task = Scorer(key, LocalRunner({name: function}, key)), key.tasks[key.names.index(name)]
    return [r.check for hidden in (False, True) for r in scorer.results(task, hidden) if not r.passed]


@pytest.mark.parametrize("offset", [0, 1000, -1000])
def test_sigmoid_and_softmax_agree_with_scipy(problem, offset):
    Z = 10 * problem[1] + offset
    assert_allclose(logistic.sigmoid(Z), special.expit(Z))
    assert_allclose(logistic.softmax(Z), special.softmax(Z, axis=1))


def test_losses_agree_with_scikit_learn(problem):
    W, X, y = problem
    expected = log_loss(y, special.softmax(X @ W.T, axis=1), normalize=False)
    assert logistic.cross_entropy(W, X, y)[0] == pytest.approx(expected)
    expected = log_loss(y % 2, special.expit(X @ W[0]), normalize=False)
    assert logistic.binary_cross_entropy(W[0], X, y % 2)[0] == pytest.approx(expected)


def test_a_confident_wrong_answer_costs_its_whole_score():
    X, y = np.array([[1000.0], [-1000.0]]), np.array([0, 1])
    assert logistic.binary_cross_entropy(np.array([1.0]), X, y) == (2000, [2000])
    assert logistic.cross_entropy(np.array([[0.0], [1.0]]), X, y)[0] == 2000


def test_gradients_agree_with_finite_differences(problem):
    W, X, y = problem
    slopes = optimize.approx_fprime(W.ravel(), lambda w: logistic.cross_entropy(w.reshape(W.shape), X, y)[0])
    assert_allclose(logistic.cross_entropy(W, X, y)[1].ravel(), slopes, atol=1e-4)
    slopes = optimize.approx_fprime(W[0], lambda w: logistic.binary_cross_entropy(w, X, y % 2)[0])
    assert_allclose(logistic.binary_cross_entropy(W[0], X, y % 2)[1], slopes, atol=1e-4)


def test_cross_entropy_of_zero_weights_is_n_ln_c(problem):
    W, X, y = problem
    assert logistic.cross_entropy(0 * W, X, y)[0] == pytest.approx(30 * np.log(3))


def test_cross_entropy_is_the_summed_divergence_from_one_hot_targets(problem):
    W, X, y = problem
    divergences = map(logistic.kl_divergence, logistic.one_hot(y, 3), logistic.softmax(X @ W.T))
    assert logistic.cross_entropy(W, X, y)[0] == pytest.approx(sum(divergences))


def test_kl_divergence_agrees_with_scipy():
    p, q = np.array([0.7, 0.0, 0.3]), np.array([0.2, 0.3, 0.5])
    assert logistic.kl_divergence(p, q) == pytest.approx(stats.entropy(p, q))


def test_logistic_predict_agrees_with_scikit_learn(problem):
    _, X, y = problem
    oracle = LogisticRegression(fit_intercept=False).fit(X, y == 0)
    assert_array_equal(logistic.logistic_predict(oracle.coef_[0], X), oracle.predict(X))
    assert_array_equal(
        logistic.logistic_predict(oracle.coef_[0], X, 0.4), oracle.predict_proba(X)[:, 1] >= 0.4
    )
    assert logistic.logistic_predict(np.zeros(4), X).all()


def test_least_squares_svm_agrees_with_scikit_learn(problem):
    _, X, y = problem
    signs, Y = 2 * (y % 2) - 1, label_binarize(y, classes=range(3))
    assert_array_equal(logistic.one_hot(y, 3), Y)
    for targets in (signs, Y):
        W = logistic.ls_svm_fit(X, targets, 2.5)
        assert_allclose(W, Ridge(2.5, fit_intercept=False).fit(X, targets).coef_)
    for model in (RidgeClassifier().fit(X, signs), RidgeClassifier().fit(X, y)):
        W = np.column_stack([np.atleast_2d(model.coef_), model.intercept_]).squeeze()
        assert_array_equal(logistic.ls_svm_predict(W, np.column_stack([X, np.ones(30)])), model.predict(X))


def test_naive_bayes_as_logistic_gives_the_posterior_of_scikit_learn(problem):
    X, y = problem[1] > 0, problem[2] == 0
    oracle = BernoulliNB().fit(X, y)
    w, b = logistic.naive_bayes_to_logistic(np.exp(oracle.class_log_prior_), np.exp(oracle.feature_log_prob_))
    assert_allclose(special.expit(X @ w + b), oracle.predict_proba(X)[:, 1])


def read_rows(path):
    return {tuple(row) for row in np.loadtxt(path, delimiter=",", skiprows=1)}


def images(X, y):
    return {(*row[1:] * 16, label) for row, label in zip(X, y, strict=True)}


def test_held_out_digits_are_in_no_file_that_students_get(key):
    held_out, digits = read_rows(FOLDER / "held_out_digits.csv"), load_digits()
    everything = {(*row, label) for row, label in zip(digits.data, digits.target, strict=True)}
    assert len(held_out) == 597
    assert sorted(key.data) == ["data/CREDITS.md", "data/digits.csv"]
    for path in [FOLDER / "data/digits.csv", *REFERENCE.glob("*/data/digits.csv")]:
        assert read_rows(path) == everything - held_out


def test_public_hidden_and_leaderboard_rows_are_apart(key):
    given, held_out = read_rows(FOLDER / "data/digits.csv"), read_rows(FOLDER / "held_out_digits.csv")
    cases = [case for check in key.tasks[-1].checks for case in check.cases]
    public, hidden, leaderboard = (images(*case.held_out) for case in cases)
    assert all(images(*case.args[:2]) < given for case in cases)
    assert public == given - images(*cases[0].args[:2])
    assert hidden == held_out - leaderboard
    assert min(len(hidden), len(leaderboard)) == 298
    kept = [case for check in key.for_students().tasks[-1].checks for case in check.cases]
    assert kept == cases[:1]


def shares(weights):
    return weights / weights.sum(axis=1, keepdims=True)


def binary_loss_with(log):
    def loss(w, X, y):
        p = special.expit(X @ w)
        return -np.sum(y * log(p) + (1 - y) * log(1 - p)), X.T @ (p - y)

    return loss


def loss_with(softmax=logistic.softmax, log=np.log):
    def loss(W, X, y):
        P = softmax(X @ W.T)
        return -log(P[range(len(y)), y]).sum(), (P - np.eye(len(W))[y]).T @ X

    return loss


SOFTMAXES = {
    "no shift": lambda Z: shares(np.exp(Z)),
    "one shift": lambda Z: shares(np.exp(Z - Z.max())),
    "shift only down": lambda Z: shares(np.exp(Z - Z.max(axis=1, keepdims=True).clip(0))),
    "clipped scores": lambda Z: shares(np.exp(Z.clip(-700, 700))),
    "clipped gaps": lambda Z: shares(np.exp(np.maximum(Z - Z.max(axis=1, keepdims=True), -50))),
    "clipped result": lambda Z: logistic.softmax(Z).clip(1e-15),
}
LOGS = {
    "epsilon 1e-6": lambda p: np.log(p + 1e-6),
    "epsilon 1e-30": lambda p: np.log(p + 1e-30),
    "clipped log": lambda p: np.log(p.clip(1e-12, 1 - 1e-12)),
}
UNSTABLE = {
    ("sigmoid", "inf over inf"): lambda z: np.exp(z) / (1 + np.exp(z)),
    ("sigmoid", "clipped input"): lambda z: special.expit(z.clip(-30, 30)),
    ("sigmoid", "clipped result"): lambda z: special.expit(z).clip(1e-15),
    ("binary_cross_entropy", "naive"): binary_loss_with(np.log),
    **{("binary_cross_entropy", name): binary_loss_with(log) for name, log in LOGS.items()},
    **{("softmax", name): softmax for name, softmax in SOFTMAXES.items()},
    **{("cross_entropy", name): loss_with(softmax) for name, softmax in SOFTMAXES.items()},
    **{("cross_entropy", name): loss_with(log=log) for name, log in LOGS.items()},
}


@pytest.mark.parametrize(("task", "form"), UNSTABLE)
def test_unstable_code_loses_only_the_stable_check(key, task, form):
    assert failed_checks(key, task, UNSTABLE[task, form]) == ["stable"] * 2


def test_a_loop_over_examples_loses_only_the_loop_free_check(key):
    looping = loss_with(lambda Z: np.apply_along_axis(special.softmax, 1, Z))
    assert failed_checks(key, "cross_entropy", looping) == ["loop-free"] * 2


@pytest.mark.parametrize(("lr", "steps"), [(0.1, 100), (0.1, 300), (0.5, 100), (1.0, 50)])
def test_modest_gradient_descent_is_accurate_enough(key, lr, steps):
    def train(X, y, classes):
        W = np.zeros((classes, X.shape[1]))
        for _ in range(steps):
            W -= lr * loss_with()(W, X, y)[1] / len(X)
        return W

    assert failed_checks(key, "train_softmax", train) == []
