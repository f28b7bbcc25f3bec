"""With einsum, a softmax by hand, one head at a time, and other layers' names in another order."""

import numpy as np
import torch
import torch.nn.functional as F


def causal_mask(length):
    return torch.ones(length, length, dtype=torch.bool).tril()


def masked_softmax(scores, mask):
    kept = torch.where(mask, scores, -1e30)
    powers = torch.exp(kept - kept.amax(-1, keepdim=True))
    return powers / powers.sum(-1, keepdim=True)


def attend(queries, keys, values, mask=None):
    scores = torch.einsum("...td,...sd->...ts", queries * keys.size(-1) ** -0.5, keys)
    weights = masked_softmax(scores, torch.tensor(True) if mask is None else mask)
    return torch.einsum("...ts,...se->...te", weights, values), weights


def position_codes(length, width):
    codes = torch.zeros(length, width)
    for t, column in np.ndindex(length, width):
        wave = np.cos if column % 2 else np.sin
        codes[t, column] = wave(t / 10000 ** (column // 2 * 2 / width))
    return codes


class SelfAttention(torch.nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.count = heads
        self.Wo, self.Wv, self.Wk, self.Wq = (torch.nn.Linear(width, width) for _ in range(4))

    def forward(self, x, mask=None):
        chunks = [W(x).chunk(self.count, dim=2) for W in (self.Wq, self.Wk, self.Wv)]
        outputs, weights = zip(*(attend(*head, mask) for head in zip(*chunks, strict=True)), strict=True)
        return self.Wo(torch.cat(outputs, dim=2)), torch.stack(weights, dim=1)


def fit(model, tokens, targets, steps, learning_rate):
    adam = torch.optim.Adam(model.parameters(), learning_rate)

    def step():
        cost = -F.log_softmax(model(tokens), dim=2).gather(2, targets[..., None]).mean()
        cost.backward()
        adam.step()
        model.zero_grad()
        return cost.item()

    return [step() for _ in range(steps)]
