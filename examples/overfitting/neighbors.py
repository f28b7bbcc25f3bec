"""Regression by nearest neighbors, in one dimension. Every array has shape (N,) or (M,)."""

import numpy as np


def predict(x_train, y_train, x, k):
    """Return, for each entry of x, the mean of y_train over the k nearest entries of x_train.

    No two entries of x_train are equally near.
    """
    # BEGIN SOLUTION
    distances = np.abs(x[:, None] - x_train)
    nearest = np.argsort(distances)[:, :k]
    return y_train[nearest].mean(axis=1)
    # END SOLUTION


def rmse(y, y_pred):
    """Return the root of the mean squared difference between y and y_pred."""
    # BEGIN SOLUTION
    return np.sqrt(np.mean((y - y_pred) ** 2))
    # END SOLUTION
