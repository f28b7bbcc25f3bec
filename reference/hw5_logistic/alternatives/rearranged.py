"""Other identities for the same results, with floats and bools for labels."""

import numpy as np


def sigmoid(z):
    return (1 + np.tanh(z / 2)) / 2


def binary_cross_entropy(w, X, y):
    signs = 2 * y - 1
    margins = signs * (X @ w)
    return np.logaddexp(0, -margins).sum(), -(signs * sigmoid(-margins)) @ X


def logistic_predict(w, X, threshold=0.5):
    return X @ w >= np.log(threshold / (1 - threshold))


def one_hot(y, classes):
    return y[:, None] == np.arange(classes)


def softmax(Z):
    return np.exp(Z - np.logaddexp.reduce(Z, axis=1)[:, None])


def cross_entropy(W, X, y):
    scores = np.einsum("cd,nd->nc", W, X, optimize=True)
    gaps = scores - np.take_along_axis(scores, y[:, None], axis=1)
    dW = np.einsum("nc,nd->cd", softmax(scores), X)
    np.subtract.at(dW, y, X)
    return np.log(np.exp(gaps).sum(axis=1)).sum(), dW


def kl_divergence(p, q):
    return np.where(p == 0, 0, p * np.log(p / q)).sum()


def ls_svm_fit(X, Y, reg):
    d = X.shape[1]
    targets = np.concatenate([Y, np.zeros((d, *Y.shape[1:]))])
    return np.linalg.lstsq(np.vstack([X, np.sqrt(reg) * np.eye(d)]), targets, rcond=None)[0].T


def ls_svm_predict(W, X):
    scores = W @ X.T
    return 2.0 * (scores > 0) - 1 if scores.ndim == 1 else np.argsort(scores, axis=0)[-1].astype(float)


def naive_bayes_to_logistic(priors, theta):
    weights = np.log(theta) - np.log1p(-theta)
    biases = np.log(priors) + np.log1p(-theta).sum(axis=1)
    return weights[1] - weights[0], biases[1] - biases[0]


def train_softmax(X, y, classes):
    return (np.linalg.pinv(X) @ one_hot(y, classes)).T
