import numpy as np
from scipy.linalg import norm


def energy(x):
    return x @ x


def squared_loss(w, y):
    return (w - y) @ (w - y), list(2 * w - 2 * y)


def direction(x):
    return -x / norm(x), norm(x)


class Centerer:
    def fit(self, x):
        self.shift = np.average(x)

    def transform(self, x):
        return x - self.shift


def classify(x):
    return x >= 0


def lengths(words):
    return dict(zip(words, map(len, words), strict=True))


def rectify(x, gain):
    assert np.loadtxt("data/gain.csv") == 2.5
    return gain * np.maximum(x, 0)
