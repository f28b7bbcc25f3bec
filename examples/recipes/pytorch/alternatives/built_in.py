"""Right answers, written another way."""

from torch import nn


def unit_rows(x):
    return nn.functional.normalize(x)


class FeedForward(nn.Sequential):
    def __init__(self, width, hidden):
        super().__init__(nn.Linear(width, hidden), nn.Tanh(), nn.Linear(hidden, width))
