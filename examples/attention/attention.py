"""Attention, from its formula to a network that learns to reverse a sequence.

B is the batch size, T and S are lengths of sequences, and D is the width of each position's vector.
"""

import math

import torch
from torch import nn


def causal_mask(length):
    """Return a boolean tensor (T, T) whose entry [i, j] says whether position i may look at position j.

    Each position may look at itself and at those before it.
    """
    # BEGIN SOLUTION
    positions = torch.arange(length)
    return positions[None, :] <= positions[:, None]
    # END SOLUTION


def masked_softmax(scores, mask):
    """Return the softmax of scores (..., S) along its last axis, over only the entries where mask is True.

    The others get a weight of 0. The boolean mask broadcasts to the shape of scores, and allows at least one
    entry of each row. Scores may be in the thousands, of either sign. Leave scores itself unchanged.
    """
    # BEGIN SOLUTION
    allowed_scores = scores.masked_fill(~mask, -math.inf)
    return torch.softmax(allowed_scores, dim=-1)
    # END SOLUTION


def attend(queries, keys, values, mask=None):
    """Return the output (..., T, E) and the weights (..., T, S) of scaled dot-product attention.

    The shapes are (..., T, D) for queries, (..., S, D) for keys and (..., S, E) for values, with any number
    of leading axes. A mask is as in masked_softmax. Without one, every query may look at every key.
    """
    # BEGIN SOLUTION
    scores = queries @ keys.mT / math.sqrt(queries.shape[-1])
    weights = torch.softmax(scores, dim=-1) if mask is None else masked_softmax(scores, mask)
    return weights @ values, weights
    # END SOLUTION


def position_codes(length, width):
    """Return a tensor (T, D) with one row for each position t, counted from 0. D is even.

    Column 2k holds sin(t / 10000^(2k / D)), and column 2k + 1 holds the cosine of the same angle.
    """
    # BEGIN SOLUTION
    periods = 10000 ** (torch.arange(0, width, 2) / width)
    angles = torch.arange(length)[:, None] / periods
    return torch.stack([angles.sin(), angles.cos()], dim=2).reshape(length, width)
    # END SOLUTION


class SelfAttention(nn.Module):
    """Self-attention with H heads, each of which works on D / H adjacent columns."""

    def __init__(self, width, heads):
        """Make four layers nn.Linear(D, D), under any names: for queries, keys, values and the output."""
        super().__init__()
        # BEGIN SOLUTION
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)
        # END SOLUTION

    def forward(self, x, mask=None):
        """Return the output (B, T, D) and each head's weights (B, H, T, T), for x (B, T, D).

        Make queries, keys and values from x, and split each among the heads. Let each head attend, under the
        mask (T, T) if there is one. Put the heads' results side by side, and apply the output layer.
        """
        # BEGIN SOLUTION
        batch, length, width = x.shape
        queries, keys, values = (
            layer(x).reshape(batch, length, self.heads, width // self.heads).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        mixed, weights = attend(queries, keys, values, mask)
        return self.output(mixed.transpose(1, 2).reshape(x.shape)), weights
        # END SOLUTION


def fit(model, tokens, targets, steps, learning_rate):
    """Train model in place with torch.optim.Adam, and return a list of the loss before each step, as floats.

    The model maps tokens (B, T) to scores (B, T, V), one for each of V symbols. The loss is the mean
    cross-entropy between those scores and targets (B, T). Each step uses all B sequences.
    """
    # BEGIN SOLUTION
    optimizer = torch.optim.Adam(model.parameters(), lr=learning_rate)
    losses = []
    for _ in range(steps):
        loss = nn.functional.cross_entropy(model(tokens).flatten(end_dim=1), targets.flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses
    # END SOLUTION


class TinyTransformer(nn.Module):
    """Maps tokens (B, T) to scores (B, T, V). It keeps its latest attention weights, for you to look at."""

    def __init__(self, symbols, width, heads):
        super().__init__()
        self.embedding = nn.Embedding(symbols, width)
        nn.init.normal_(self.embedding.weight, std=0.1)  # Small, so as not to drown the position codes.
        self.attention = SelfAttention(width, heads)
        self.readout = nn.Linear(width, symbols)

    def forward(self, tokens):
        x = self.embedding(tokens)
        x = x + position_codes(*x.shape[1:])
        mixed, self.weights = self.attention(x)
        return self.readout(mixed)
