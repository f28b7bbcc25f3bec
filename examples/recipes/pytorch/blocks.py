"""Building blocks of a transformer. Each row of a tensor is one example."""

import torch
from torch import nn


def unit_rows(x):
    """Return x (N, D) with each row divided by its Euclidean length."""
    # BEGIN SOLUTION
    return x / x.norm(dim=1, keepdim=True)
    # END SOLUTION


class FeedForward(nn.Module):
    def __init__(self, width, hidden):
        """Make the layers nn.Linear(width, hidden) and nn.Linear(hidden, width), under any names."""
        super().__init__()
        # BEGIN SOLUTION
        self.up = nn.Linear(width, hidden)
        self.down = nn.Linear(hidden, width)
        # END SOLUTION

    def forward(self, x):
        """Apply the first layer to x (N, width), then tanh, then the second layer."""
        # BEGIN SOLUTION
        return self.down(torch.tanh(self.up(x)))
        # END SOLUTION
