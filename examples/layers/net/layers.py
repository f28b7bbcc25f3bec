"""Layers. Each is a pair of functions.

The forward function returns (out, cache). The cache is yours: put in it whatever the backward function needs.
The backward function gets dout, the loss's gradient with respect to out, and that cache.
Leave every argument unchanged, unless its docstring says otherwise.
"""

import numpy as np


def affine_forward(x, W, b):
    """Return (out, cache), where out (N, M) is x (N, D) times W (D, M), plus b (M,) in each row.

    Use no loop over the rows of x.
    """
    # BEGIN SOLUTION
    return x @ W + b, (x, W)
    # END SOLUTION


def affine_backward(dout, cache):
    """Return the gradients (dx, dW, db), with the shapes of x, W and b."""
    # BEGIN SOLUTION
    x, W = cache
    return dout @ W.T, x.T @ dout, dout.sum(axis=0)
    # END SOLUTION


def relu_forward(x):
    """Return (out, cache), where out is x with its negative entries replaced by 0."""
    # BEGIN SOLUTION
    return np.maximum(x, 0), x
    # END SOLUTION


def relu_backward(dout, cache):
    """Return the gradient dx. No entry of x is exactly 0."""
    # BEGIN SOLUTION
    x = cache
    return np.where(x > 0, dout, 0)
    # END SOLUTION


def batchnorm_forward(x, gamma, beta, running, training=True, momentum=0.9, eps=1e-5):
    """Return (out, cache), where out = gamma * (x - mean) / sqrt(var + eps) + beta.

    x is (N, D). gamma, beta, running["mean"] and running["var"] are (D,).

    In training, mean and var are those of each column of x, and var divides by N. Also update both entries of
    the dict `running`: each becomes momentum times itself, plus (1 - momentum) times this batch's value.
    Otherwise, take mean and var from `running`, and leave it as it is.
    """
    # BEGIN SOLUTION
    if training:
        mean, var = x.mean(axis=0), x.var(axis=0)
        running["mean"] = momentum * running["mean"] + (1 - momentum) * mean
        running["var"] = momentum * running["var"] + (1 - momentum) * var
    else:
        mean, var = running["mean"], running["var"]
    std = np.sqrt(var + eps)
    x_hat = (x - mean) / std
    return gamma * x_hat + beta, (x_hat, gamma, std)
    # END SOLUTION


def batchnorm_backward(dout, cache):
    """Return the gradients (dx, dgamma, dbeta) of a forward pass that was made in training."""
    # BEGIN SOLUTION
    x_hat, gamma, std = cache
    through_mean = dout.mean(axis=0)
    through_var = x_hat * (dout * x_hat).mean(axis=0)
    dx = gamma / std * (dout - through_mean - through_var)
    return dx, (dout * x_hat).sum(axis=0), dout.sum(axis=0)
    # END SOLUTION


def dropout_forward(x, p, training=True):
    """Return (out, cache), where out has the shape of x.

    In training, each entry is set to 0 with probability p < 1, independently of the others. The rest are
    scaled so that the expected value of out is x. Draw from np.random in any way. Otherwise, out equals x.
    """
    # BEGIN SOLUTION
    if not training:
        return x, 1.0
    is_kept = np.random.random(x.shape) >= p
    scale = is_kept / (1 - p)
    return x * scale, scale
    # END SOLUTION


def dropout_backward(dout, cache):
    """Return the gradient dx of the forward pass that made this cache, in training or not."""
    # BEGIN SOLUTION
    scale = cache
    return dout * scale
    # END SOLUTION


def weight_penalty(W, reg):
    """Return the penalty, reg times the sum of the squares of W's entries, and its gradient dW.

    Many books halve this penalty. You may too, if your gradient is that of your penalty.
    """
    # BEGIN SOLUTION
    return reg * np.sum(W**2), 2 * reg * W
    # END SOLUTION
