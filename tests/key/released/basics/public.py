import numpy as np


def fit_then_transform(Centerer, train, x):
    centerer = Centerer()
    centerer.fit(train)
    return centerer.transform(x)


def up_to_sign(result, case):
    is_right = np.allclose(result, case.expected) or np.allclose(-result, case.expected)
    return is_right or "It points elsewhere."


def accuracy(labels, truth):
    return np.mean(labels == truth)
