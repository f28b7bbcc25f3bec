import numpy as np


def energy(x):
    return x.dot(x)


def classify(x):
    return np.polyfit(x, x, 1)[0] * x > 0
