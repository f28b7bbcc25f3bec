"""The points and cases of each task. The named mistakes are in mistakes.py."""

import net
import numpy as np
import public

from autograder.authoring import Args, Assignment, ready

assignment = Assignment(
    net,
    title="Layers and optimizers",
    seed=0x2AD13527205FBCEF8B36E83B3522E49E,
    follow_through=True,
    banned=["sklearn", "scipy", "torch", "tensorflow", "jax", "autograd"],
)


def normal(rng, *shapes):
    return tuple(rng.normal(size=shape) for shape in shapes)


def nonzero(rng, shape):
    return rng.choice([-1, 1], size=shape) * rng.uniform(0.1, 3, size=shape)


@assignment.task(points=4, driver=ready.forward_output, loop_free=1)
def affine_forward(rng, size):
    return normal(rng, (size.n, size.d), (size.d, size.h), size.h)


@assignment.task(points={"dx": 3, "dW": 3, "db": 2}, driver=ready.backward_gradients, uses=["affine_forward"])
def affine_backward(rng, size):
    return normal(rng, (size.n, size.h), (size.n, size.d), (size.d, size.h), size.h)


@assignment.task(points=3, driver=ready.forward_output)
def relu_forward(rng, size):
    return rng.normal(size=(size.n, size.d))


@assignment.task(points=4, driver=ready.backward_gradients, uses=["relu_forward"])
def relu_backward(rng, size):
    return nonzero(rng, (size.n, size.d)), nonzero(rng, (size.n, size.d))


def batch(rng, size):
    """Return x, gamma, beta and running. x is off centre and wide, so that skipping a step shows."""
    running = {"mean": rng.normal(size=size.d), "var": rng.uniform(1, 4, size=size.d)}
    return rng.normal(2, 3, size=(size.n, size.d)), *normal(rng, size.d, size.d), running


# A large eps shows where it was added.
@assignment.task(points={"result": 6, "running": 4}, driver=ready.forward_output, mutates=["running"])
def batchnorm_forward(rng, size):
    return Args(
        *batch(rng, size), training=size.pick(True, True, False), momentum=size.pick(0.9, 0.6), eps=0.1
    )


@assignment.task(
    points={"dx": 8, "dgamma": 2, "dbeta": 2}, driver=public.batchnorm_gradients, uses=["batchnorm_forward"]
)
def batchnorm_backward(rng, size):
    return Args(*normal(rng, (size.n, size.d), (size.n, size.d), size.d, size.d), eps=0.1)


@assignment.task(points=8, driver=ready.random_statistics, judge=ready.same_distribution, cases=(3, 3))
def dropout_forward(rng, size):
    return Args(nonzero(rng, (10, 12)), size.pick(0.2, 0.75), training=size.pick(True, True, False))


@assignment.task(points=4, driver=public.slopes, uses=["dropout_forward"])
def dropout_backward(rng, size):
    return nonzero(rng, (8, 12)), nonzero(rng, (8, 12)), size.pick(0.2, 0.6), size.pick(True, True, False)


@assignment.task(points={"penalty": 2, "gradient": 2})
def weight_penalty(rng, size):
    return rng.normal(size=(size.d, size.h)), size.pick(0.3, 2.5, 0.0)


@weight_penalty.accept
def half_penalty(W, reg):
    return reg / 2 * np.sum(W**2), reg * W


def step(rng, size, *remembered, **counts):
    """Return w, dw and a state, which is empty in every third case, as at a first step."""
    shape = size.pick((size.d, size.h), size.d)
    state = {name: rng.uniform(0.1, 2, size=shape) for name in remembered} | counts
    return *normal(rng, shape, shape), size.pick(state, state, {})


@assignment.task(points={"w": 3, "state": 3}, mutates=["w", "state"])
def sgd_momentum(rng, size):
    return Args(*step(rng, size, "velocity"), lr=size.pick(0.3, 0.05), momentum=0.8)


@assignment.task(points={"w": 3, "state": 3}, mutates=["w", "state"])
def rmsprop(rng, size):
    return Args(*step(rng, size, "v"), lr=size.pick(0.3, 0.05), decay=0.8, eps=0.1)


@assignment.task(points={"w": 6, "state": 4}, mutates=["w", "state"])
def adam(rng, size):
    return Args(*step(rng, size, "m", "v", t=size.index + 1), lr=0.3, beta1=0.7, beta2=0.95, eps=0.1)


def problem(rng, size):
    """Return params, X and y."""
    d, h, c = size.d, size.h, size.c
    shapes = {"W1": (d, h), "b1": h, "gamma": h, "beta": h, "W2": (h, c), "b2": c}
    params = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    return params, rng.normal(size=(size.n + 8, d)), rng.integers(c, size=size.n + 8)


@assignment.task(points=5, target="Network.forward", driver=public.scores)
def network_forward(rng, size):
    return *problem(rng, size)[:2], size.pick(True, False)


@assignment.task(points={"loss": 4, "grads": 8}, target="Network.loss", driver=public.loss)
def network_loss(rng, size):
    return *problem(rng, size), size.pick(0.0, 0.4, 2.5)


@assignment.task(points=3, target="Network.predict", driver=public.predictions)
def network_predict(rng, size):
    return problem(rng, size)[:2]


assignment.excuse("relu_backward", "x > 0 -> x >= 0", "No entry of x is exactly 0.")
assignment.excuse(
    "dropout_forward",
    "np.random.random(x.shape) >= p -> np.random.random(x.shape) > p",
    "A draw all but never equals p.",
)
