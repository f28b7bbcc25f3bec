"""With one-hot labels, einsum and NumPy's higher-level functions."""

import numpy as np


def knn_predict(X_train, y_train, X, k):
    distances = np.linalg.norm(X[:, np.newaxis, :] - X_train[np.newaxis, :, :], axis=-1)
    nearest = np.argpartition(distances, k, axis=1)[:, :k]
    counts = np.eye(y_train.max() + 1)[y_train[nearest]].sum(axis=1)
    return np.argmax(counts, axis=1)


def svm_loss(W, X, y, reg):
    Y = np.eye(len(W))[y]
    scores = np.einsum("nd,cd->nc", X, W)
    hinge = np.clip(scores - (scores * Y).sum(axis=1, keepdims=True) + 1, 0, None) * (1 - Y)
    broken = np.sign(hinge)
    weights = broken - Y * broken.sum(axis=1, keepdims=True)
    loss = hinge.sum(axis=1).mean() + reg * np.linalg.norm(W) ** 2
    return loss, np.einsum("nc,nd->cd", weights, X) / len(y) + 2 * reg * W


def normal_equations(X, y):
    return np.linalg.pinv(X) @ y


def mle_variance(X, y):
    fitted = X @ np.linalg.solve(X.T @ X, X.T @ y)
    return np.mean(np.square(y - fitted))


def cross_entropy(W, X, y):
    Y = np.eye(len(W))[y]
    scores = X @ W.T
    log_p = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    return -np.sum(Y * log_p), (np.exp(log_p) - Y).T @ X
