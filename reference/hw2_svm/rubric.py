"""The points and cases of each task. The named mistakes are in mistakes.py and mistakes_loss.py."""

from pathlib import Path

import numpy as np
import svm as solution

from autograder.authoring import Assignment

assignment = Assignment(
    solution,
    title="Homework 2: linear classifiers",
    seed=0x37FC9C92631BB521419A5D6BF4C81E55,
    follow_through=True,
    banned=["sklearn", "scipy", "torch", "tensorflow", "jax", "keras", "mxnet", "paddle", "autograd"],
    data=["data/digits.csv", "data/CREDITS.md"],
)

DIGITS = np.loadtxt(Path(__file__).parent / "data/digits.csv", delimiter=",", skiprows=1, dtype=np.int64)
PIXELS = 32 * 32 * 3


def labels(rng, n, classes):
    """No class is empty."""
    return rng.permutation(np.append(np.arange(classes), rng.integers(classes, size=n - classes)))


def digits(rng, y):
    """A real image of each digit in y, scaled to 0..1."""
    return np.array([rng.choice(DIGITS[DIGITS[:, -1] == digit, :-1]) for digit in y]) / 16


def classifier_case(rng, size):
    """Weights of order 1, since tiny ones violate every margin and so hide the hinge."""
    if size.hidden and size.index == 6:
        y = labels(rng, 30, 10)
        return rng.normal(size=(10, 64)), digits(rng, y), y
    y = labels(rng, size.n, size.c)
    return rng.normal(size=(size.c, size.d)), rng.normal(size=(size.n, size.d)), y


def image_case(rng):
    """Small weights here, as at the start of training: this case is about shape."""
    return rng.normal(0, 0.003, (10, PIXELS)), rng.uniform(size=(12, PIXELS)), labels(rng, 12, 10)


def require_clear_margins(size, W, X, y):
    """No scores tie, and no margin is at the hinge's corner. Returns the wrong classes' margins."""
    scores = X @ W.T
    margins = (scores - scores[np.arange(len(y)), y, None] + 1)[np.arange(len(W)) != y[:, None]]
    size.require(np.diff(np.sort(scores)).min() > 1e-9 and np.abs(margins).min() > 0.05 / margins.size)
    return margins


@assignment.task(points=5)
def linear_scores(rng, size):
    W, X, _ = classifier_case(rng, size)
    return W, X, rng.normal(size=len(W))


@assignment.task(points=4)
def zero_one_loss(rng, size):
    y = labels(rng, size.n, size.c)
    wrong = rng.permutation(size.n) < size.pick(1, 3, 5, 0, size.n, rng.integers(1, size.n))
    y_pred = (y + wrong * rng.integers(1, size.c, size.n)) % size.c
    # A label that is off by more than 1 must still count as one error.
    size.require(size.index != 2 or size.c == 2 or np.abs(y - y_pred).max() > 1)
    return y, y_pred


@assignment.task(points=14)
def perceptron(rng, size):
    # The first row always scores exactly 0, so it takes each label in turn. Random labels keep θ moving.
    y = np.append(size.pick(1, -1), 2 * labels(rng, size.n - 1, 2) - 1)
    X = digits(rng, np.where(y > 0, 3, 2)) if size.hidden and size.last else rng.normal(size=(size.n, size.d))
    return X, y, size.pick(1, 2, 3, 2, 12, 4)


@assignment.task(points=10, cases=(4, 6))
def quadratic_features(rng, size):
    return rng.normal(size=(size.m, size.d))


@assignment.task(points={"value": 6, "gradient": 6}, cases=(9, 9))
def penalty(rng, size):
    kind = size.pick("l2", "l1", "elastic")
    beta = size.pick((), (), (), (2.5,), (0.4,), (0.3,), (0.2,), (3.0,), (4.0,))
    W = rng.normal(size=(size.c, size.d))
    size.require(W.min() < 0 < W.max())
    return W, kind, *beta


@assignment.task(points=10)
def max_norm(rng, size):
    c = size.pick(1.5, 0.6, 2.5, 0.8)
    W = rng.normal(0, c / np.sqrt(size.d), (size.m, size.d))
    lengths = np.linalg.norm(W, axis=1)
    # One row is too long, and one is short enough but not by much.
    size.require(np.any(lengths > 1.05 * c) and np.any((lengths > 0.7 * c) & (lengths < 0.95 * c)))
    return W, c


@assignment.task(points={"loss": 12, "gradient": 14}, loop_free=6)
def svm_loss(rng, size):
    if size.hidden and size.last:
        return image_case(rng)
    W, X, y = classifier_case(rng, size)
    margins = require_clear_margins(size, W, X, y)
    size.require(margins.min() < 0 and margins.max() > 1)
    return W, X, y, *size.pick((), (0.5,), (0.0,), (3.0,), (), (10.0,), (0.1,))


def batch(rng, y):
    """Row indices, in no order and perhaps repeated, with every class among them."""
    one_of_each = [rng.choice(np.flatnonzero(y == label)) for label in np.unique(y)]
    return rng.permutation(
        np.append(one_of_each, rng.integers(len(y), size=rng.integers(1, len(y) // 4 + 2)))
    )


@assignment.task(points=13)
def train_svm(rng, size):
    W0, X, y = classifier_case(rng, size)
    reg, lr = size.pick((0.0, 0.5), (0.5, 0.1), (0.0, 0.2), (2.0, 0.05), (0.1, 0.3))
    batches = [batch(rng, y) for _ in range(size.pick(2, 1, 3, 4, 6))]
    for step, rows in enumerate(batches):
        require_clear_margins(size, solution.train_svm(W0, X, y, reg, lr, batches[:step]), X[rows], y[rows])
    return W0, X, y, reg, lr, batches


# These add to the tasks above, so they come last.
