"""Written from the docstrings: dicts as caches, batch norm one node at a time, and a halved penalty."""

import numpy as np


def affine_forward(x, W, b):
    return np.einsum("nd,dm->nm", x, W) + b[None, :], {"x": x, "W": W}


def affine_backward(dout, cache):
    dx = np.einsum("nm,dm->nd", dout, cache["W"])
    dW = np.einsum("nm,nd->dm", dout, cache["x"])
    return dx, dW, np.ones(len(dout)) @ dout


def relu_forward(x):
    is_positive = x > 0
    return x * is_positive, is_positive


def relu_backward(dout, cache):
    return dout * cache


def batchnorm_forward(x, gamma, beta, running, training=True, momentum=0.9, eps=1e-5):
    statistics = running
    if training:
        average = np.sum(x, axis=0) / len(x)
        statistics = {"mean": average, "var": np.sum((x - average) ** 2, axis=0) / len(x)}
        for name, value in statistics.items():
            running[name] += (1 - momentum) * (value - running[name])
    centered = x - statistics["mean"]
    inverse_std = (statistics["var"] + eps) ** -0.5
    return centered * inverse_std * gamma + beta, {
        "centered": centered,
        "inverse": inverse_std,
        "gamma": gamma,
    }


def batchnorm_backward(dout, cache):
    centered, inverse_std = cache["centered"], cache["inverse"]
    dnormalized = dout * cache["gamma"]
    dvar = np.sum(dnormalized * centered, axis=0) * -0.5 * inverse_std**3
    dcentered = dnormalized * inverse_std + 2 * centered * dvar / len(dout)
    dmean = -np.sum(dcentered, axis=0)
    return dcentered + dmean / len(dout), np.sum(dout * centered * inverse_std, axis=0), np.sum(dout, axis=0)


def dropout_forward(x, p, training=True):
    keep = 1 - p if training else 1
    mask = np.random.default_rng().binomial(1, keep, size=x.shape)
    return mask * x / keep, (mask, keep)


def dropout_backward(dout, cache):
    mask, keep = cache
    return mask * dout / keep


def weight_penalty(W, reg):
    return 0.5 * reg * np.vdot(W, W), W * reg


def sgd_momentum(w, dw, state, lr=0.1, momentum=0.9):
    velocity = state.setdefault("velocity", np.zeros_like(w))
    velocity *= momentum
    velocity += dw
    w[...] = w - velocity * lr


def rmsprop(w, dw, state, lr=0.01, decay=0.99, eps=1e-8):
    squares = state.setdefault("v", np.zeros_like(w))
    squares += (1 - decay) * (dw * dw - squares)
    w[...] = w - dw * (lr / (eps + squares**0.5))


def adam(w, dw, state, lr=0.01, beta1=0.9, beta2=0.999, eps=1e-8):
    if not state:
        state.update(t=0, m=np.zeros_like(w), v=np.zeros_like(w))
    state["t"] += 1
    state["m"] += (1 - beta1) * (dw - state["m"])
    state["v"] += (1 - beta2) * (dw * dw - state["v"])
    first, second = 1 - np.power([beta1, beta2], state["t"])
    w[...] = w - lr / first * state["m"] / (eps + (state["v"] / second) ** 0.5)


class Network:
    def __init__(self, params):
        self.params = params
        self.running = {"mean": np.zeros(len(params["b1"])), "var": np.ones(len(params["b1"]))}

    def forward(self, X, training=True):
        p, caches = self.params, {}
        z, caches["in"] = affine_forward(X, p["W1"], p["b1"])
        z, caches["norm"] = batchnorm_forward(z, p["gamma"], p["beta"], self.running, training=training)
        caches["hidden"] = np.clip(z, 0, None)
        return caches["hidden"] @ p["W2"] + p["b2"], caches

    def loss(self, X, y, reg=0.0):
        W1, W2 = self.params["W1"], self.params["W2"]
        scores, caches = self.forward(X)
        log_totals = np.logaddexp.reduce(scores, axis=1)
        value = np.mean(log_totals - scores[range(len(y)), y]) + reg / 2 * (np.vdot(W1, W1) + np.vdot(W2, W2))

        error = np.exp(scores - log_totals[:, None])
        error[range(len(y)), y] -= 1
        error /= len(y)
        dz, dgamma, dbeta = batchnorm_backward(error @ W2.T * (caches["hidden"] > 0), caches["norm"])
        slopes = {"W2": caches["hidden"].T @ error + reg * W2, "b2": error.sum(axis=0)}
        return value, slopes | {
            "W1": X.T @ dz + reg * W1,
            "b1": dz.sum(axis=0),
            "gamma": dgamma,
            "beta": dbeta,
        }

    def predict(self, X):
        return [np.argmax(row) for row in self.forward(X, False)[0]]
