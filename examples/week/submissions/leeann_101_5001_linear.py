import numpy as np


def standardize(X):
    centered = X - np.mean(X, axis=0)
    return centered / np.sqrt(np.mean(centered**2, axis=0))


def squared_loss(w, X, y):
    errors = X @ w - y
    return errors @ errors / len(y), 2 * errors @ X / len(y)
