"""Drivers for a forward pass that returns (output, cache), and a backward pass that takes that cache."""

from typing import Any


def forward_output(forward: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return the output alone. What the cache holds is the student's choice."""
    output, _ = forward(*args, **kwargs)
    return output


def backward_gradients(backward: Any, forward: Any, /, dout: Any, *args: Any, **kwargs: Any) -> Any:
    """Return the gradients, from the cache of the student's own forward pass. Name that in `uses`."""
    _, cache = forward(*args, **kwargs)
    return backward(dout, cache)
