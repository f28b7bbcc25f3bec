"""Drivers. Students get this file, so it makes calls and solves nothing."""

import numpy as np


def batchnorm_gradients(backward, forward, dout, x, gamma, beta, eps):
    _, cache = forward(x, gamma, beta, {"mean": np.zeros_like(beta), "var": np.ones_like(beta)}, eps=eps)
    return backward(dout, cache)


def slopes(backward, forward, dout, x, p, training):
    """The least and greatest dx / dout over the entries that were kept, and the largest dx of the others."""
    out, cache = forward(x, p, training=training)
    dx = np.asarray(backward(dout, cache))
    kept = (dx / dout)[out != 0]
    return {"least": kept.min(), "greatest": kept.max(), "dropped": np.abs(dx[out == 0]).max(initial=0)}


def scores(Network, params, X, training):
    return Network(params).forward(X, training=training)[0]


def loss(Network, params, X, y, reg):
    return Network(params).loss(X, y, reg=reg)


def predictions(Network, params, X):
    return Network(params).predict(X)
