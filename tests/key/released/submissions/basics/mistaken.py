import numpy as np


def energy(x):
    return np.abs(x).sum()


def squared_loss(w, y):
    return np.sum((w - y) ** 2), w - y


def direction(x):
    return x, np.linalg.norm(x)


class Centerer:
    def fit(self, x):
        pass

    def transform(self, x):
        return x - x.mean()


def classify(x):
    return x > 2


def lengths(words):
    return {word: len(word) + 1 for word in words}


def rectify(x, gain):
    return -gain * np.maximum(x, 0)
