"""A sample submission, with one wrong name in its gradient."""

import numpy as np


def standardize(X):
    return (X - X.mean(0)) / X.std(0)


def squared_loss(w, X, y):
    errors = X @ w - y
    loss = np.mean(errors**2)
    dw = 2 * X.T @ y / len(y)
    return loss, dw
