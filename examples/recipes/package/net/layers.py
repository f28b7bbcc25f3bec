"""A layer is a pair of functions. The cache is yours: put in it whatever the backward function needs."""


def forward(x, W):
    """Return (out, cache), where out (N, H) is x (N, D) times W (D, H)."""
    # BEGIN SOLUTION
    return x @ W, (x, W)
    # END SOLUTION


def backward(dout, cache):
    """Return the gradients (dx, dW), given dout (N, H), the gradient with respect to out."""
    # BEGIN SOLUTION
    x, W = cache
    return dout @ W.T, x.T @ dout
    # END SOLUTION
