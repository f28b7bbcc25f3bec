"""Scaling features, and the loss of a linear model. Rows are examples."""

import numpy as np


def standardize(X):
    """Return X, of shape (N, D), with each column shifted to mean 0 and scaled to variance 1.

    The variance divides by N. No column is constant. Leave X itself unchanged.
    """
    # BEGIN SOLUTION
    return (X - X.mean(axis=0)) / X.std(axis=0)
    # END SOLUTION


def squared_loss(w, X, y):
    """Return (loss, dw): the mean over examples of (w·x - y)², and its gradient by w.

    X is (N, D), y is (N,), and w and dw are (D,). Use no Python loop over the examples.
    """
    # BEGIN SOLUTION
    residuals = X @ w - y
    return np.mean(residuals**2), 2 * X.T @ residuals / len(y)
    # END SOLUTION
