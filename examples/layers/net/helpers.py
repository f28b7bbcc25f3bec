"""Given to you: a loss, a data set, a training loop and a way to test gradients."""

import numpy as np


def softmax_loss(scores, y):
    """Return the mean cross-entropy of scores (N, C) for the labels y (N,), and its gradient (N, C)."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    log_probabilities = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    is_label = np.eye(scores.shape[1], dtype=bool)[y]
    return -log_probabilities[is_label].mean(), (np.exp(log_probabilities) - is_label) / len(y)


def spirals(rng, n, arms=3):
    """Return n points (n, 2) that lie along interlocking spirals, and the arm (n,) of each."""
    arm = rng.integers(arms, size=n)
    radius = rng.uniform(0.1, 1, size=n)
    angle = 2 * np.pi * arm / arms + 5 * radius + rng.normal(0, 0.22, size=n)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), arm


def initial_params(rng, features, hidden, classes):
    """Return the parameters of an untrained Network."""
    return {
        "W1": rng.normal(0, features**-0.5, size=(features, hidden)),
        "b1": np.zeros(hidden),
        "gamma": np.ones(hidden),
        "beta": rng.normal(0, 0.5, size=hidden),
        "W2": rng.normal(0, hidden**-0.5, size=(hidden, classes)),
        "b2": np.zeros(classes),
    }


def train(network, X, y, optimizer, steps, reg=0.0, **settings):
    """Train the network on all of X at each step. Return the list of its losses."""
    states = {name: {} for name in network.params}
    losses = []
    for _ in range(steps):
        loss, grads = network.loss(X, y, reg=reg)
        for name, w in network.params.items():
            optimizer(w, grads[name], states[name], **settings)
        losses.append(loss)
    return losses


def numerical_gradient(f, x, step=1e-5):
    """Return the slope of the number f(x) along each entry of x, by central differences."""
    slopes = np.zeros(x.shape)
    for index in np.ndindex(x.shape):
        nudge = np.zeros(x.shape)
        nudge[index] = step
        slopes[index] = (f(x + nudge) - f(x - nudge)) / (2 * step)
    return slopes
