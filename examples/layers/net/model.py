"""A classifier made of your layers."""

import numpy as np

from net import layers
from net.helpers import softmax_loss


class Network:
    """affine (W1, b1), then batch norm (gamma, beta), then ReLU, then affine (W2, b2)."""

    def __init__(self, params):
        """`params` is a dict of those six arrays, by name."""
        self.params = params
        self.running = {"mean": np.zeros_like(params["beta"]), "var": np.ones_like(params["beta"])}

    def forward(self, X, training=True):
        """Return the scores (N, C) of the rows of X (N, D), and a cache of your choice.

        Batch norm uses self.running, and its default momentum and eps.
        """
        # BEGIN SOLUTION
        params = self.params
        h, first = layers.affine_forward(X, params["W1"], params["b1"])
        h, norm = layers.batchnorm_forward(h, params["gamma"], params["beta"], self.running, training)
        h, relu = layers.relu_forward(h)
        scores, second = layers.affine_forward(h, params["W2"], params["b2"])
        return scores, (first, norm, relu, second)
        # END SOLUTION

    def loss(self, X, y, reg=0.0):
        """Return the loss in training, and a dict of its gradients with the same keys as self.params.

        The loss is softmax_loss for the labels y (N,), plus your weight_penalty on each of W1 and W2.
        """
        # BEGIN SOLUTION
        scores, (first, norm, relu, second) = self.forward(X)
        loss, dscores = softmax_loss(scores, y)

        grads = {}
        dh, grads["W2"], grads["b2"] = layers.affine_backward(dscores, second)
        dh = layers.relu_backward(dh, relu)
        dh, grads["gamma"], grads["beta"] = layers.batchnorm_backward(dh, norm)
        _, grads["W1"], grads["b1"] = layers.affine_backward(dh, first)

        for name in ("W1", "W2"):
            penalty, dW = layers.weight_penalty(self.params[name], reg)
            loss += penalty
            grads[name] += dW
        return loss, grads
        # END SOLUTION

    def predict(self, X):
        """Return the class (N,) with the highest score for each row of X. This is not training."""
        # BEGIN SOLUTION
        scores, _ = self.forward(X, training=False)
        return scores.argmax(axis=1)
        # END SOLUTION
