"""The points and cases of homework 5. Its named mistakes are in mistakes_*.py."""

from functools import partial
from pathlib import Path

import logistic as solution
import numpy as np
import public

from autograder.authoring import Assignment, HeldOut, at_least, close

assignment = Assignment(
    solution,
    title="Homework 5: discriminative classifiers",
    seed=0xA7CD71D376E5219186DF15E5C3F63689,
    follow_through=True,
    banned=["sklearn", "scipy", "torch", "tensorflow", "jax", "keras", "mxnet", "paddle", "autograd"],
    data=["data/digits.csv", "data/CREDITS.md"],
)

# A tiny epsilon should cost the stable check, and not the plain one too.
FORGIVING = close(1e-4)


def read_digits(name):
    rows = np.loadtxt(Path(__file__).parent / name, delimiter=",", skiprows=1, dtype=np.int64)
    return np.column_stack([np.ones(len(rows)), rows[:, :-1] / 16]), rows[:, -1]


DIGITS = read_digits("data/digits.csv")
HELD_OUT = read_digits("held_out_digits.csv")


def labels(rng, n, classes):
    """Every class occurs, and in no order."""
    return rng.permutation([*range(classes), *rng.integers(classes, size=n - classes)])


def features(rng, n, d):
    """With weights of order 1, these give scores of order 1, and so no tiny probability."""
    return rng.normal(scale=d**-0.5, size=(n, d))


def offsets(rng, n):
    """Near +1000, -1000 and 0 in turn, so that no one shift suits every row."""
    return np.round(np.resize([1000, -1000, 0], n) + rng.uniform(-9, 9, size=n), 1)


def distribution(rng, outcomes):
    return (2 + rng.multinomial(100 - 2 * outcomes, rng.dirichlet(np.ones(outcomes)))) / 100


def name_epsilons(task):
    """Makes a mistake of `function(epsilon, *args)` for each of the usual epsilons."""

    def record(function):
        for digits in (7, 8, 9, 10, 12, 15):
            mistake = partial(function, 10.0**-digits)
            mistake.__name__ = f"epsilon_{digits}"
            task.mistake(
                f"An epsilon or clipping keeps each probability above about 1e-{digits}, which caps the loss "
                "of a confident wrong answer. Find the logarithms from the scores instead."
            )(mistake)

    return record


@assignment.task(points=3)
def sigmoid(rng, size):
    z = rng.normal(scale=2, size=size.pick(size.n, (size.n, size.d)))
    size.require(z.min() < 0 < z.max())
    return z


@sigmoid.check(
    "stable",
    points=2,
    judge=close(1e-10),
    hint="For large inputs, avoid dividing one overflowed exponential by another, and do not clip.",
)
def sigmoid_far_out(rng, size):
    z = offsets(rng, size.n)
    # With no large entry to set the scale, a floor under the result shows.
    return size.pick(z, -1000 + rng.normal(scale=9, size=size.n))


@assignment.task(points={"loss": 5, "gradient": 5}, judge=FORGIVING)
def binary_cross_entropy(rng, size):
    w, X = rng.normal(size=size.d), features(rng, size.n, size.d)
    size.require(1 < np.abs(X @ w).max() < 5)
    return w, X, labels(rng, size.n, 2)


@binary_cross_entropy.check(
    "stable",
    points=3,
    judge=close(),
    hint="For a large score, p rounds to 0 or 1, and no epsilon or clipping brings its logarithm back. "
    "Write ln p and ln(1 - p) in terms of the score, in a form where nothing overflows.",
)
def confident_scores(rng, size):
    w, X = rng.normal(size=size.d), features(rng, size.n + 2, size.d)
    w[0], X[:, 0] = 1, offsets(rng, len(X))
    # Every six rows hold a confident right and a confident wrong answer for each label.
    return w, X, np.resize([0, 1, 1, 1, 0, 0], len(X))


@assignment.task(points=5, cases=(8, 8))
def logistic_predict(rng, size):
    n, threshold = 24 + size.n, size.pick((), (0.8,), (0.3,), (0.5,))
    if threshold == (0.5,):
        # Sums of ±1 are exact, so scores of 0 land on the threshold however they are computed.
        w, X = rng.choice([-1.0, 1.0], size=4), rng.choice([-1.0, 1.0], size=(n, 4))
        size.require({-2, 0, 2} <= set(X @ w))
    else:
        w, X = rng.normal(size=size.d), features(rng, n, size.d)
        size.require(np.histogram(X @ w, [-9, -0.85, 0, 0.5, 1.38, 9])[0].all())
    return w, X, *threshold


@assignment.task(points=4)
def one_hot(rng, size):
    y = labels(rng, size.n + 2, size.c)
    size.require((np.diff(y) < 0).any())
    absent = size.pick(0, 1, 3)
    # With as many rows as columns, a transposed answer would have the right shape.
    return y, size.c + absent + (size.c + absent == len(y))


@assignment.task(points=5, judge=FORGIVING)
def softmax(rng, size):
    return rng.normal(scale=1.5, size=(size.n, size.c))


@softmax.check(
    "stable",
    points=3,
    judge=public.close_in_ratio,
    hint="exp overflows above about 709 and gives 0 below about -745. Each row needs a shift of its own, "
    "as one shift for the whole matrix cannot suit them all. Do not clip: tiny probabilities count.",
)
def shifted_rows(rng, size):
    Z = rng.normal(size=(size.n, size.c)) + offsets(rng, size.n)[:, None]
    Z[:2, rng.integers(size.c)] -= 88
    size.require(np.ptp(Z, axis=1).max() < 100)
    return np.round(Z, 2)


@assignment.task(points={"loss": 7, "gradient": 7}, loop_free=3, judge=FORGIVING)
def cross_entropy(rng, size):
    W, X, y = rng.normal(size=(size.c, size.d)), features(rng, size.n, size.d), labels(rng, size.n, size.c)
    size.require(np.mean(1 / solution.softmax(X @ W.T)[range(size.n), y]) < 50)
    return W, X, y


@cross_entropy.check(
    "stable",
    points=4,
    judge=close(),
    hint="exp overflows above about 709 and gives 0 below about -745. Each row of scores needs a shift of "
    "its own. An epsilon or clipping will not do: it caps the loss of a confident wrong answer.",
)
def shifted_scores(rng, size):
    W, X, y = rng.normal(size=(size.c, size.d)), features(rng, size.n, size.d), labels(rng, size.n, size.c)
    # One more feature shifts each row, and another puts the first row's right class far behind.
    W = np.column_stack([W, np.ones(size.c), np.where(np.arange(size.c) == y[0], -1, 1)])
    X = np.column_stack([X, offsets(rng, size.n), 44 * (np.arange(size.n) == 0)])
    size.require(np.ptp(X @ W.T, axis=1).max() < 100)
    return W, X, y


@assignment.task(points=4, judge=FORGIVING)
def kl_divergence(rng, size):
    p, q = distribution(rng, size.c + 1), distribution(rng, size.c + 1)
    size.require(np.abs(p - q).max() > 0.1)
    return p, q


@kl_divergence.check("zeros", points=2, hint="Where p is 0 the term counts as 0, but NumPy makes 0 ln 0 NaN.")
def impossible_outcomes(rng, size):
    p = np.append(distribution(rng, size.pick(size.c, 1)), np.zeros(size.d))
    return rng.permutation(p), distribution(rng, len(p))


@assignment.task(points=9)
def ls_svm_fit(rng, size):
    X = rng.normal(loc=0.5, size=(size.n, size.d))
    size.require(np.linalg.cond(X) < 30)
    signs, indicators = 2 * labels(rng, size.n, 2) - 1, np.eye(size.c)[labels(rng, size.n, size.c)]
    return X, size.pick(signs, indicators), size.pick(2.5, 0.0, 10.0)


@assignment.task(points=5)
def ls_svm_predict(rng, size):
    # Two classes in two rows are still classes 0 and 1, not -1 and +1.
    binary = size.c > 2 and size.pick(True, False)
    W, X = rng.normal(size=size.d if binary else (size.c, size.d)), features(rng, 24 + size.n, size.d)
    size.require(len(set(solution.ls_svm_predict(W, X))) > 1)
    size.require(not binary or np.histogram(X @ W, [-99, 0, 0.5, 99])[0].all())
    if binary:
        # A row of zeros scores exactly 0, however the score is computed.
        X = np.insert(X, rng.integers(len(X)), 0, axis=0)
    return W, X


@assignment.task(points={"w": 5, "b": 5}, judge=FORGIVING)
def naive_bayes_to_logistic(rng, size):
    priors = size.pick([0.3, 0.7], [0.8, 0.2], [0.45, 0.55])
    theta = rng.uniform(0.1, 0.9, size=(2, size.d))
    size.require(abs(solution.naive_bayes_to_logistic(priors, theta)[1]) > 0.2)
    size.require(np.abs(theta[1] - theta[0]).max() > 0.2)
    return np.array(priors), theta


@assignment.task(
    points=14, judge=at_least(0.88, public.accuracy), cases=(1, 1), seconds=5, leaderboard="Digit accuracy"
)
def train_softmax(rng, size):
    train, rest = np.split(rng.permutation(len(DIGITS[0])), [1000])
    X, y = (array[train] for array in DIGITS)
    half = len(HELD_OUT[0]) // 2
    source, rows = {
        "public": (DIGITS, rest),
        "hidden": (HELD_OUT, slice(half)),
        "leaderboard": (HELD_OUT, slice(half, None)),
    }[size.audience]
    held_out = tuple(array[rows] for array in source)
    if size.audience != "leaderboard":
        require_fair_split(size, X, np.eye(10)[y], held_out)
    return HeldOut((X, y, 10), held_out)


def require_fair_split(size, X, Y, held_out):
    """Adding up each class's images must fail, while least squares and even a timid descent pass."""
    size.require(public.accuracy(Y.T @ X, held_out) < 0.85)
    size.require(public.accuracy(solution.ls_svm_fit(X, Y, 1e-3), held_out) >= 0.925)
    W = np.zeros((Y.shape[1], X.shape[1]))
    for _ in range(100):
        W -= 0.1 * (solution.softmax(X @ W.T) - Y).T @ X / len(X)
    size.require(public.accuracy(W, held_out) >= 0.9)


assignment.excuse(
    "softmax",
    "Z.max(axis=1, keepdims=True) -> Z.min(axis=1, keepdims=True)",
    "Gaps within a row stay under 100, so any of its scores is a safe shift.",
)
