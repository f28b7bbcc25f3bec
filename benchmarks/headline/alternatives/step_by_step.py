"""As a careful beginner writes them, with a loop where one is natural."""

import numpy as np


def knn_predict(X_train, y_train, X, k):
    """Return the commonest label among each row's k nearest training rows."""
    predictions = np.zeros(len(X), dtype=int)
    train_norms = np.sum(X_train * X_train, axis=1)
    distances = np.sum(X * X, axis=1).reshape(-1, 1) + train_norms - 2 * np.dot(X, X_train.T)
    for i in range(len(X)):
        nearest = distances[i].argsort()[:k]
        predictions[i] = np.bincount(y_train[nearest]).argmax()
    return predictions


def svm_loss(W, X, y, reg):
    """Return the hinge loss and its gradient."""
    n = X.shape[0]
    scores = np.dot(X, W.T)
    correct = scores[np.arange(n), y].reshape(n, 1)
    margins = scores - correct + 1
    margins[np.arange(n), y] = 0
    margins[margins < 0] = 0
    loss = np.sum(margins) / n
    loss += reg * np.sum(W * W)

    # Each broken margin pushes its class up, and the right class down.
    mask = np.zeros(margins.shape)
    mask[margins > 0] = 1
    mask[np.arange(n), y] = -np.sum(mask, axis=1)
    dW = np.dot(mask.T, X) / n
    dW += 2 * reg * W
    return loss, dW


def normal_equations(X, y):
    """Return the least-squares weights."""
    gram = np.dot(X.T, X)
    inverse = np.linalg.inv(gram)
    return inverse.dot(X.T).dot(y)


def mle_variance(X, y):
    """Return the mean squared residual."""
    w = normal_equations(X, y)
    errors = y - X.dot(w)
    return np.sum(errors**2) / X.shape[0]


def cross_entropy(W, X, y):
    """Return the summed loss and its gradient."""
    n = X.shape[0]
    scores = X.dot(W.T)
    exps = np.exp(scores - np.max(scores, axis=1, keepdims=True))
    probabilities = exps / np.sum(exps, axis=1, keepdims=True)
    loss = -np.sum(np.log(probabilities[np.arange(n), y]))
    targets = np.zeros_like(probabilities)
    targets[np.arange(n), y] = 1
    return loss, (probabilities - targets).T.dot(X)
