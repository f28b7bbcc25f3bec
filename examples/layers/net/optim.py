"""Optimizers. Each takes one step: it changes the array w in place, given its gradient dw, and returns None.

`state` is a dict in which an optimizer remembers things about w between steps. It is empty at the first step,
and whatever is missing from it counts as 0. Leave dw unchanged.
"""

import numpy as np


def sgd(w, dw, state, lr=0.1):
    """Move w against its gradient. This one is given, and has nothing to remember."""
    w -= lr * dw


def sgd_momentum(w, dw, state, lr=0.1, momentum=0.9):
    """Set state["velocity"] to momentum times itself, plus dw. Then move w against it, scaled by lr."""
    # BEGIN SOLUTION
    state["velocity"] = momentum * state.get("velocity", 0) + dw
    w -= lr * state["velocity"]
    # END SOLUTION


def rmsprop(w, dw, state, lr=0.01, decay=0.99, eps=1e-8):
    """Update state["v"], the running average of dw squared, which keeps the share `decay` of its old value.

    Then move w against dw / (sqrt(v) + eps), scaled by lr.
    """
    # BEGIN SOLUTION
    state["v"] = decay * state.get("v", 0) + (1 - decay) * dw**2
    w -= lr * dw / (np.sqrt(state["v"]) + eps)
    # END SOLUTION


def adam(w, dw, state, lr=0.01, beta1=0.9, beta2=0.999, eps=1e-8):
    """Count this step in state["t"], and update the running averages state["m"] of dw and state["v"] of dw².

    They keep the shares beta1 and beta2 of their old values. Store them without the correction for bias.
    Then move w against m_hat / (sqrt(v_hat) + eps), scaled by lr, where the hats mark corrected averages.
    """
    # BEGIN SOLUTION
    state["t"] = state.get("t", 0) + 1
    state["m"] = beta1 * state.get("m", 0) + (1 - beta1) * dw
    state["v"] = beta2 * state.get("v", 0) + (1 - beta2) * dw**2
    m_hat = state["m"] / (1 - beta1 ** state["t"])
    v_hat = state["v"] / (1 - beta2 ** state["t"])
    w -= lr * m_hat / (np.sqrt(v_hat) + eps)
    # END SOLUTION
