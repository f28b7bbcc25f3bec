"""The points and cases of homework 4. Its named mistakes are in mistakes_*.py."""

import likelihood as solution
import numpy as np
import public

from autograder.authoring import Assignment, close

assignment = Assignment(
    solution,
    title="Homework 4: statistical models",
    seed=0xF3AA1E6BC0D1623FE324821A20D39C83,
    follow_through=True,
    banned=["sklearn", "scipy", "statsmodels", "torch", "tensorflow", "jax", "keras", "mxnet", "paddle"],
    data=["data/digits.csv", "data/CREDITS.md"],
)

# A tiny epsilon should cost the check on large inputs at most, and not the plain one too.
FORGIVING = close(1e-4)


def features(rng, size):
    """Off centre, so that centring the data or adding a bias column changes the fit."""
    X = rng.normal(loc=0.5, size=(size.n, size.d))
    size.require(np.linalg.cond(X) < 30)
    return X


def flips(rng, chances):
    return (rng.random(chances.shape) < chances).astype(float)


def uneven_priors(rng, size, classes):
    priors = (5 + rng.multinomial(100 - 5 * classes, rng.dirichlet(np.ones(classes)))) / 100
    size.require(priors.max() > 1.5 * priors.min())
    return priors


def noisy_line(rng, n, d, variance):
    X, w = rng.normal(size=(n, d)), rng.normal(size=d)
    return X, np.round(X @ w + rng.normal(scale=np.sqrt(variance), size=n), 2), w, variance


@assignment.task(points=10, judge=FORGIVING)
def gaussian_log_likelihood(rng, size):
    return noisy_line(rng, size.n, size.d, size.pick(4.0, 0.25, 2.5))


@gaussian_log_likelihood.check(
    "many-rows",
    points=4,
    judge=close(),
    cases=(2, 2),
    hint="A product of thousands of densities, or such a power, does not fit in a float. Add logarithms.",
)
def many_rows(rng, size):
    return noisy_line(rng, 2000 + size.n, size.d, size.pick(4.0, 0.25))


@assignment.task(points=16)
def mle_variance(rng, size):
    X = features(rng, size)
    noise = rng.normal(loc=2, scale=size.pick(2.0, 0.5), size=size.n)
    return X, np.round(X @ rng.normal(size=size.d) + noise, 2)


@assignment.task(points=8)
def estimator_covariance(rng, size):
    return features(rng, size), size.pick(4.0, 0.25, 2.5)


@assignment.task(points={"squared bias": 6, "variance": 6})
def bias_variance(rng, size):
    centres, spreads = rng.normal(loc=1, size=size.n), rng.uniform(0.5, 2, size=size.n)
    return rng.normal(centres, spreads, size=(size.m, size.n)), rng.normal(size=size.n)


@assignment.task(points={"structural error": 6, "approximation error": 6})
def error_decomposition(rng, size):
    return features(rng, size), rng.normal(loc=2, scale=2, size=size.n), rng.normal(size=size.d)


@assignment.task(points={"priors": 4, "theta": 10})
def naive_bayes_fit(rng, size):
    y = rng.permutation([*range(size.c), *rng.integers(size.c, size=size.n)])
    X = flips(rng, rng.uniform(0.1, 0.9, size=(size.c, size.d))[y])
    size.require(np.ptp(np.bincount(y)) > 0 and X.min() < X.max())
    return X, y, size.c, *size.pick((), (0.5,), (3.0,))


@assignment.task(points=10, judge=FORGIVING)
def naive_bayes_log_posterior(rng, size):
    # Few features, so that plain products of probabilities stay far from zero.
    d = min(size.d, 6)
    theta, X = rng.uniform(0.15, 0.85, size=(size.c, d)), flips(rng, np.full((size.n, d), 0.5))
    size.require(X.min() < X.max())
    return uneven_priors(rng, size, size.c), theta, X


@naive_bayes_log_posterior.check(
    "many-features",
    points=5,
    judge=close(),
    cases=(2, 2),
    hint="With thousands of features, the joint probabilities and even the posteriors can be too small for a "
    "float. Stay with logarithms to the end, with no epsilon, and normalize each row on its own scale.",
)
def many_features(rng, size):
    theta = rng.uniform(0.05, 0.95, size=(size.c, 2500))
    # Typical examples of two classes, then one that is like none: its likelihoods are far smaller.
    chances = np.array([theta[0], theta[1], 1 - theta.mean(axis=0)])[[0, 1, 2, 2, 2]]
    return uneven_priors(rng, size, size.c), theta, flips(rng, chances)


@assignment.task(points=9, driver=public.draw_sample, judge=public.same_distribution, cases=(3, 3), seconds=8)
def naive_bayes_sample(rng, size):
    # Chances far apart, with two near a half, where dependence between features shows most.
    chances = rng.permutation([0.4, 0.62, *size.pick([0.1, 0.9], [0.85], [0.15])])
    classes, label = size.pick((3, 1), (4, 3), (2, 0))
    theta = rng.uniform(0.05, 0.95, size=(classes, len(chances)))
    theta[label] = chances
    others = [*np.delete(theta, label, axis=0), theta.mean(axis=0)]
    size.require(np.abs(others - chances).max(axis=1).min() > 0.15)
    return theta, label, 6000 + 500 * size.index + 100 * size.n, int(rng.integers(1000))
