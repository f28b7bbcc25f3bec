"""Wrong solutions that students write, each with what they are told."""

import math

import attention as solution
import torch
from rubric import SelfAttention, attend, causal_mask, fit, masked_softmax, position_codes
from torch import nn


@causal_mask.mistake("Your positions look forward. Row i is the one who looks, and column j is looked at.")
def looks_forward(length):
    return solution.causal_mask(length).T


@causal_mask.mistake("Your positions cannot look at themselves, which leaves the first with nothing to see.")
def no_diagonal(length):
    return solution.causal_mask(length).tril(-1)


@causal_mask.mistake("Your mask is True where looking is forbidden. Here True means that it is allowed.")
def marks_the_future(length):
    return ~solution.causal_mask(length)


@masked_softmax.mistake("You mask after the softmax, so your rows no longer add up to 1.")
def masked_afterwards(scores, mask):
    return scores.softmax(-1) * mask


@masked_softmax.mistake("You set masked scores to 0, which still earns them a weight. What is exp(0)?")
def zeroed_scores(scores, mask):
    return (scores * mask).softmax(-1)


@masked_softmax.mistake("You keep the entries where the mask is False. True marks those to keep.")
def mask_inverted(scores, mask):
    return solution.masked_softmax(scores, ~mask)


@attend.mistake("Your scores are not scaled. Dot products grow with the width, and saturate the softmax.")
def not_scaled(queries, keys, values, mask=None):
    return solution.attend(queries * math.sqrt(queries.shape[-1]), keys, values, mask)


@attend.mistake("You divide the scores by the width. That is their variance, and not their spread.")
def no_root(queries, keys, values, mask=None):
    return solution.attend(queries / math.sqrt(queries.shape[-1]), keys, values, mask)


@attend.mistake("You ignore the mask.")
def mask_ignored(queries, keys, values, mask=None):
    return solution.attend(queries, keys, values)


@position_codes.mistake("All your sines come before all your cosines. Here they take turns.")
def not_interleaved(length, width):
    codes = solution.position_codes(length, width)
    return torch.cat([codes[:, 0::2], codes[:, 1::2]], dim=1)


@position_codes.mistake("Your positions start at 1. Count them from 0.")
def counted_from_one(length, width):
    return solution.position_codes(length + 1, width)[1:]


@SelfAttention.mistake("You reshape straight to (B, H, T, D / H), which deals positions out among the heads.")
class HeadsByReshape(solution.SelfAttention):
    def forward(self, x, mask=None):
        shape = len(x), self.heads, x.shape[1], -1
        parts = [project(x).reshape(shape) for project in (self.query, self.key, self.value)]
        result, attention = solution.attend(*parts, mask)
        return self.output(torch.cat(result.unbind(1), dim=-1)), attention


@SelfAttention.mistake("Your forward does not pass its mask on to the heads.")
class MaskDropped(solution.SelfAttention):
    def forward(self, x, mask=None):
        return super().forward(x)


def trained(model, tokens, targets, steps, optimizer, clears=True, finish=lambda scores: scores):
    history = []
    while len(history) < steps:
        if clears:
            model.zero_grad()
        error = nn.CrossEntropyLoss()(finish(model(tokens)).movedim(2, 1), targets)
        error.backward()
        optimizer.step()
        history.append(error.item())
    return history


@fit.mistake("Your gradients pile up from step to step: backward adds to those that are there.")
def gradients_pile_up(model, tokens, targets, steps, learning_rate):
    adam = torch.optim.Adam(model.parameters(), learning_rate)
    return trained(model, tokens, targets, steps, adam, clears=False)


@fit.mistake("You apply a softmax before the cross-entropy, which applies one of its own.")
def softmax_twice(model, tokens, targets, steps, learning_rate):
    adam = torch.optim.Adam(model.parameters(), learning_rate)
    return trained(model, tokens, targets, steps, adam, finish=nn.Softmax(dim=2))


@fit.mistake("Your optimizer has its default learning rate, and not the one that you were given.")
def default_rate(model, tokens, targets, steps, learning_rate):
    return solution.fit(model, tokens, targets, steps, 0.001)
