"""Homework 5: discriminative classifiers.

Rows are examples: `X` is (N, D), `y` is (N,), and class labels are 0..C-1 unless stated. Labels arrive
as int64 and all other arrays as float64. A linear classifier's weights `W` are (C, D), and its scores
are W x. Logarithms are natural. No function adds a bias column. No function changes its arguments,
though a result may share them.

"Loop-free" means no Python loop over examples, `np.apply_along_axis` included. Loops over classes,
features or chunks are fine, and so is `range` as an index.

"Stable" means finite and right for scores near ±1000. In a matrix of scores, each row is shifted by a
different amount, and gaps within a row stay under 100. Warnings are fine. An epsilon inside a
logarithm, or clipping, is not.

Each of the two is a separate check, worth part of its task. What the docstrings do not state is not
graded. So, unless one says so, you will meet no tied scores, empty class, `theta` of 0 or 1 or zero in `q`.

Use NumPy and the standard library. scikit-learn, SciPy and deep-learning libraries are not allowed.
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Labels = NDArray[np.int64]


def sigmoid(z: Array) -> Array:
    """1 / (1 + exp(-z)), elementwise, in the shape of the array `z`. Stable, without clipping."""
    # BEGIN SOLUTION
    # logaddexp(0, -z) is ln(1 + exp(-z)), found without forming an exponential that could overflow.
    return np.exp(-np.logaddexp(0, -z))
    # END SOLUTION


def binary_cross_entropy(w: Vector, X: Matrix, y: Labels) -> tuple[float, Vector]:
    """(loss, dw): the loss of logistic regression for labels 0 and 1, and its (D,) gradient in `w`.

    The loss is the sum over examples -Σ [y ln p + (1 - y) ln(1 - p)], where p = sigmoid(X w).
    Stable, without clipping or an epsilon inside a logarithm.
    """
    # BEGIN SOLUTION
    scores = X @ w
    # Both logarithms come straight from the scores, because p itself may round to 0 or 1.
    log_p = -np.logaddexp(0, -scores)
    log_not_p = -np.logaddexp(0, scores)
    loss = -np.sum(y * log_p + (1 - y) * log_not_p)
    dw = X.T @ (sigmoid(scores) - y)
    return float(loss), dw
    # END SOLUTION


def logistic_predict(w: Vector, X: Matrix, threshold: float = 0.5) -> Labels:
    """(N,) of 0 and 1: 1 where sigmoid(X w) >= threshold."""
    # BEGIN SOLUTION
    return np.where(sigmoid(X @ w) >= threshold, 1, 0)
    # END SOLUTION


def one_hot(y: Labels, classes: int) -> Matrix:
    """(N, classes): row i is 1 in column y[i], 0 elsewhere, even if `y` lacks the highest classes."""
    # BEGIN SOLUTION
    return np.eye(classes)[y]
    # END SOLUTION


def softmax(Z: Matrix) -> Matrix:
    """(N, C) probabilities from the scores `Z` (N, C): in proportion to exp(Z), each row summing to 1.

    Stable, without clipping.
    """
    # BEGIN SOLUTION
    # Shifting a row changes none of its probabilities, and keeps every exponential at or below 1.
    exponentials = np.exp(Z - Z.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)
    # END SOLUTION


def cross_entropy(W: Matrix, X: Matrix, y: Labels) -> tuple[float, Matrix]:
    """(loss, dW): the loss of softmax regression, and its (C, D) gradient in `W`.

    The loss is the sum over examples -Σ_i ln softmax(W x_i)[y_i].
    Loop-free. Stable, without clipping or an epsilon inside a logarithm.
    """
    # BEGIN SOLUTION
    scores = X @ W.T
    log_probabilities = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    targets = one_hot(y, len(W))
    loss = -np.sum(targets * log_probabilities)
    dW = (np.exp(log_probabilities) - targets).T @ X
    return float(loss), dW
    # END SOLUTION


def kl_divergence(p: Vector, q: Vector) -> float:
    """Σ p ln(p / q) for two probability vectors, with 0 ln 0 = 0."""
    # BEGIN SOLUTION
    possible = p > 0
    return float(np.sum(p[possible] * np.log(p[possible] / q[possible])))
    # END SOLUTION


def ls_svm_fit(X: Matrix, Y: Labels | Matrix, reg: float) -> Vector | Matrix:
    """The least-squares SVM: the `W` that minimizes Σ_i ‖Y_i - W x_i‖² + reg Σ W².

    For ±1 labels `Y` (N,), `W` is (D,). For one-hot `Y` (N, C), `W` is (C, D).
    """
    # BEGIN SOLUTION
    identity = np.eye(X.shape[1])
    return np.linalg.solve(X.T @ X + reg * identity, X.T @ Y).T
    # END SOLUTION


def ls_svm_predict(W: Vector | Matrix, X: Matrix) -> Labels:
    """(N,) labels. For `W` (C, D): the top-scoring class.

    For `W` (D,): ±1, +1 where the score is above 0, so -1 where it is exactly 0, as for a row of zeros.
    """
    # BEGIN SOLUTION
    if W.ndim == 1:
        return np.where(X @ W > 0, 1, -1)
    return np.argmax(X @ W.T, axis=1)
    # END SOLUTION


def naive_bayes_to_logistic(priors: Vector, theta: Matrix) -> tuple[Vector, float]:
    """(w, b) such that sigmoid(w·x + b) is the two-class naive Bayes posterior of class 1.

    Features are 0 or 1. `priors` (2,) holds each class's probability, and `theta` (2, D) the probability
    that each feature is 1 in each class. `w` is (D,) and `b` is a number.
    """
    # BEGIN SOLUTION
    # What a feature adds to the log odds of class 1 when it is on, and when it is off.
    on = np.log(theta[1] / theta[0])
    off = np.log((1 - theta[1]) / (1 - theta[0]))
    w = on - off
    b = np.log(priors[1] / priors[0]) + off.sum()
    return w, float(b)
    # END SOLUTION


def train_softmax(X: Matrix, y: Labels, classes: int) -> Matrix:
    """(C, D) weights that classify digits, found by any method within 5 CPU seconds. `classes` is C.

    `X` is about 1,000 digits from a random split, scaled to 0..1, its column of ones already there.
    The grader gives each of some other rows its highest-scoring class, and you need an accuracy of at
    least 0.88. This task has a leaderboard.
    """
    # BEGIN SOLUTION
    W = np.zeros((classes, X.shape[1]))
    targets = one_hot(y, classes)
    for _ in range(60):
        errors = softmax(X @ W.T) - targets
        W -= 2 * errors.T @ X / len(X)
    return W
    # END SOLUTION
