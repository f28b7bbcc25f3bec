"""The points and cases of homework 6. Its named mistakes are in mistakes_*.py."""

import networks as solution
import numpy as np

from autograder.authoring import Assignment

assignment = Assignment(
    solution,
    title="Homework 6: learned features",
    seed=0x4B141C67F95D93942C20D8474D9D1F23,
    follow_through=True,
    banned=["sklearn", "scipy", "torch", "tensorflow", "jax", "keras", "mxnet", "paddle", "autograd"],
    data=["data/digits.csv", "data/CREDITS.md"],
)


def random_trunk(rng, size):
    return {"W1": rng.normal(size=(size.h, size.d)), "b1": rng.normal(scale=0.6, size=size.h)}


def random_head(rng, size, outputs):
    return {"W2": rng.normal(size=(outputs, size.h)), "b2": rng.normal(size=outputs)}


def network(rng, size, outputs):
    return random_trunk(rng, size) | random_head(rng, size, outputs)


def features(rng, size, n):
    """With weights of order 1, these bend tanh without flattening it."""
    return rng.normal(scale=1.5 * size.d**-0.5, size=(n, size.d))


@assignment.task(points=15)
def forward(rng, size):
    return network(rng, size, size.pick(size.c, size.c, 1)), features(rng, size, size.n)


@assignment.task(points=10)
def threshold_predict(rng, size):
    params, X = network(rng, size, 1), features(rng, size, 24 + size.n)
    # Outputs on both sides of every threshold, so that a wrong one changes some label.
    params["b2"] = np.round(params["b2"] - np.median(solution.forward(params, X)), 2)
    outputs = solution.forward(params, X)
    size.require(np.histogram(outputs, [-99, -0.7, 0, 0.5, 1.2, 99])[0].all() and abs(params["b2"]) > 0.2)
    return params, X, *size.pick((), (1.2,), (-0.7,))


@assignment.task(points={"loss": 10, "gradient": 20})
def network_loss(rng, size):
    k = size.pick(size.c, size.c, 1)
    params, X = network(rng, size, k), features(rng, size, size.n)
    return params, X, rng.normal(size=(size.n, k)), size.pick(0.0, 2.5, 0.0, 10.0)


@assignment.task(points=25)
def fit_head(rng, size):
    n, k = size.n + size.h, size.pick(size.c, size.c, 1)
    params, X = network(rng, size, size.pick(k, k + 5)), features(rng, size, n)
    reg = size.pick(2.5, 10.0, 0.0, 0.0, 0.4)
    design = np.column_stack([np.tanh(X @ params["W1"].T + params["b1"]), np.ones(n)])
    size.require(reg > 0 or np.linalg.cond(design) < 100)
    return params, X, rng.normal(loc=2, size=(n, k)), reg


@assignment.task(points={"loss": 8, "gradient": 12})
def multitask_loss(rng, size):
    # Tasks differ in their numbers of examples and of outputs.
    shapes = [(size.n, size.c), (size.m, 1), (size.n + 3, size.c + 1)][: size.pick(2, 3, 1)]
    heads = [random_head(rng, size, k) for _, k in shapes]
    tasks = [(features(rng, size, n), rng.normal(size=(n, k))) for n, k in shapes]
    return random_trunk(rng, size), heads, tasks


assignment.excuse(
    "threshold_predict",
    "outputs > threshold -> outputs >= threshold",
    "An output exactly at the threshold is a tie, which is not graded.",
)
