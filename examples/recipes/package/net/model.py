"""A network of one layer, and a step of its training."""

from . import helpers, layers


class Network:
    def __init__(self, W):
        self.W = W

    def predict(self, x):
        """Return the ReLU of the layer's output for x."""
        # BEGIN SOLUTION
        out, _ = layers.forward(x, self.W)
        return helpers.relu(out)
        # END SOLUTION


def step(W, dW, rate):
    """Subtract rate times dW from W, in place. Return nothing."""
    # BEGIN SOLUTION
    W -= rate * dW
    # END SOLUTION
