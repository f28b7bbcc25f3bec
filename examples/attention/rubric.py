"""The points and cases of each task. The named mistakes are in mistakes.py."""

import attention as solution
import public
import torch

from autograder.authoring import Assignment, close, ready

assignment = Assignment(
    solution,
    title="Attention",
    seed=0x3F7A90C1E5D2486BB04C6E19A8D7F253,
    follow_through=True,
    packages=["torch"],
    banned=["torch.nn.MultiheadAttention", "torch.nn.functional.scaled_dot_product_attention"],
)


def normal(rng, *shape):
    return torch.tensor(rng.normal(size=shape), dtype=torch.float32)


def mask(rng, rows, columns):
    """Return a mask that allows some entries of each row, and never all."""
    counts = rng.integers(1, columns, size=(rows, 1))
    return torch.tensor(rng.random((rows, columns)).argsort() < counts)


@assignment.task(points=2, cases=(3, 3))
def causal_mask(rng, size):
    return size.n


@assignment.task(points=3, cases=(4, 4))
def masked_softmax(rng, size):
    return normal(rng, *size.pick((), (2,)), size.d, size.c + 1), mask(rng, size.d, size.c + 1)


@masked_softmax.check("large scores", points=1, cases=(2, 2), hint="Your softmax fails on scores far from 0.")
def _(rng, size):
    scores = normal(rng, size.d, size.c + 1).double() + size.pick(2000, -2000)
    return scores, mask(rng, size.d, size.c + 1)


@assignment.task(points={"output": 3, "weights": 2}, cases=(4, 4))
def attend(rng, size):
    batch = size.pick((), (), (2,), (2, 3))
    shapes = (size.c, size.d), (size.n, size.d), (size.n, size.h)
    return *(normal(rng, *batch, *shape) for shape in shapes), size.pick(None, mask(rng, size.c, size.n))


@assignment.task(points=3, cases=(3, 3))
def position_codes(rng, size):
    return size.c + 1, 2 * size.d


assignment.excuse(
    "position_codes",
    "10000 ** (torch.arange(0, width, 2) / width) -> 10001 ** (torch.arange(0, width, 2) / width)",
    "No code moves by more than the tolerance that single precision needs.",
)


# Rounding adds up on the way back through four layers in single precision.
@assignment.task(
    points={"outputs": 4, "gradients": 2}, cases=(2, 3), driver=ready.module_gradients, judge=close(1e-3)
)
def SelfAttention(rng, size):
    width, heads = size.pick((6, 2), (12, 3), (8, 4))
    return (width, heads), normal(rng, 2, size.n, width), size.pick(None, mask(rng, size.n, size.n))


@assignment.task(points=5, cases=(2, 2), driver=public.train_small_network)
def fit(rng, size):
    tokens, targets = torch.tensor(rng.integers(4, size=(2, 3, size.n)))
    return normal(rng, 24).double(), tokens, targets, size.pick(4, 5), size.pick(0.2, 0.1)
