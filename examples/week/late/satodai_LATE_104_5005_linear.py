import numpy as np


def standardize(X):
    return np.array([(column - column.mean()) / column.std() for column in X.T]).T


def squared_loss(w, X, y):
    residuals = np.dot(X, w) - y
    return np.square(residuals).mean(), 2 * (X * residuals[:, None]).mean(axis=0)
