"""One task for each way to grade."""

import numpy as np


def energy(x):
    """Return the sum of squares, with no loop."""
    # BEGIN SOLUTION
    return np.sum(x**2)
    # END SOLUTION


def squared_loss(w, y):
    """Return the sum of (w - y)², and its gradient by w."""
    # BEGIN SOLUTION
    return np.sum((w - y) ** 2), 2 * (w - y)
    # END SOLUTION


def direction(x):
    """Return x at length 1, with either sign, and the length of x."""
    # BEGIN SOLUTION
    return x / np.linalg.norm(x), np.linalg.norm(x)
    # END SOLUTION


class Centerer:
    """Subtracts the mean of the values that it was fitted to."""

    def fit(self, x):
        # BEGIN SOLUTION
        self.mean = x.mean()
        # END SOLUTION

    def transform(self, x):
        # BEGIN SOLUTION
        return x - self.mean
        # END SOLUTION


def classify(x):
    """Return 0 or 1 for each value: class 1 lies around 2, and class 0 around -2."""
    # BEGIN SOLUTION
    return (x > 0).astype(int)
    # END SOLUTION


def lengths(words):
    """Return a dict of each word's length."""
    # BEGIN SOLUTION
    return {word: len(word) for word in words}
    # END SOLUTION


def rectify(x, gain):
    """Return x times the gain where x is positive, and 0 elsewhere."""
    # BEGIN SOLUTION
    return np.where(x < 0, 0, x * gain)
    # END SOLUTION
