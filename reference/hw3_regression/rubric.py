"""The points and cases of each task. The named mistakes are in mistakes.py and mistakes_fitting.py."""

from pathlib import Path

import numpy as np
import public
import regression as solution

from autograder.authoring import Assignment, close

assignment = Assignment(
    solution,
    title="Homework 3: least squares and generalization",
    seed=0x16DE0E0A2B482500AD8A7C301B958C5B,
    follow_through=True,
    banned=["sklearn", "scipy", "statsmodels", "torch", "tensorflow", "jax", "keras", "mxnet", "paddle"],
    data=["data/auto_mpg.csv", "data/CREDITS.md"],
)

CARS = np.loadtxt(Path(__file__).parent / "data/auto_mpg.csv", delimiter=",", skiprows=1)
# Forming XᵀX squares its condition number, which leaves a fit in float32 with few digits.
FITTED = close(1e-4)
WORDS = ["fast", "cheap", "engine", "road", "wheel", "brake", "light", "seat", "quiet", "new", "fuel", "gear"]
# Each hides two vocabulary words from one wrong way of reading a document, or shows them to it.
TRAPS = ["{0} {1} {0}", "{title} {upper}", "{0}s un{1}", "{0}, {1}!", " {0}\t{1}\n", ""]


def design(rng, size):
    """Well conditioned, with columns whose means are not 0. Small entries expose an added ridge."""
    X = rng.normal(0.5, 1, (size.n, size.d)) if size.index != 4 else rng.normal(0.02, 0.07, (size.n, size.d))
    size.require(np.linalg.cond(X) < 20)
    return X


def curve(rng, size, n, degree, scale=1.0):
    """A noisy polynomial at n distinct points, spread over [-1, 1] to keep fits well conditioned."""
    edges = np.linspace(-1, 1, n + 1)
    x = rng.permutation(rng.uniform(edges[:-1], edges[1:]))
    size.require(len(set(x)) == n)
    return x, rng.normal(scale * (0.5 + np.cos(degree * np.arccos(x))), scale * 0.3)


@assignment.task(points=7)
def polynomial_features(rng, size):
    return rng.uniform(-1, 1, size.n), size.pick(2, 3, 4, 1, 7, 5)


# Apart from the rest, so that an off-by-one is named there before it crashes here.
@polynomial_features.check(
    "low degrees", 1, hint="Degree 0 is the column of ones alone, and degree 1 adds x."
)
def low_degrees(rng, size):
    return rng.uniform(-1, 1, size.n), size.pick(1, 0, 0)


@assignment.task(points=8, driver=public.with_waves)
def basis_features(rng, size):
    return rng.normal(size=(size.n, size.d)), rng.uniform(0.5, 3, size.pick(2, 1, 3, 5)).tolist()


@assignment.task(points=8)
def word_features(rng, size):
    words = rng.permutation(WORDS).tolist()
    vocabulary, (a, b) = words[: size.c + 1], words[:2]
    documents = [" ".join(rng.choice(words[: size.c + 3], 3, replace=False)) for _ in range(size.d)]
    trap = size.pick(*TRAPS).format(a, b, title=a.title(), upper=b.upper())
    return [trap, *documents], vocabulary


@assignment.task(points=5)
def mean_squared_error(rng, size):
    return rng.normal(size=size.n), rng.normal(0.5, 1, size.n)


@assignment.task(points=16, judge=FITTED)
def normal_equations(rng, size):
    if size.hidden and size.last:
        cars = rng.choice(CARS, size.n, replace=False)
        return (cars[:, 1:] - CARS[:, 1:].mean(axis=0)) / CARS[:, 1:].std(axis=0), cars[:, 0]
    return design(rng, size), rng.normal(1, 1, size.n)


@normal_equations.check(
    "several targets", 6, cases=(4, 5), judge=FITTED, hint="For y (N, K), w is (D, K), even if K is 1."
)
def several_targets(rng, size):
    # With K = D, only the values can show a transposed answer.
    return design(rng, size), rng.normal(1, 1, (size.n, size.pick(size.c, size.c, size.d, 1)))


@assignment.task(points=10, driver=public.down_a_bowl)
def gradient_descent(rng, size):
    B = rng.normal(0, 1 / np.sqrt(size.d), (size.d, size.d))
    A, b = np.round(B.T @ B + np.eye(size.d), 2), rng.normal(size=size.d)
    # Too few steps to converge. The last bowl is so shallow that it exposes stopping at a small gradient.
    lr, steps = size.pick((0.1, 2), (0.2, 1), (0.15, 3), (0.05, 10), (0.002, 150))
    depth = 1e-9 if size.last else 1.0
    return depth * A, depth * b, rng.normal(size=size.d), lr / depth, steps


@assignment.task(points=15)
def sgd_least_squares(rng, size):
    X, y, w0 = rng.normal(size=(size.n, size.d)), rng.normal(size=size.n), rng.normal(size=size.d)
    lr, reg = size.pick((0.1, 0.0), (0.05, 0.5), (0.04, 0.0), (0.01, 3.0), (0.02, 0.2))
    return X, y, w0, lr, reg, rng.integers(size.n, size=size.pick(2, 3, size.n, size.n + 3, 2 * size.n))


@assignment.task(points=15, judge=FITTED)
def loocv_error(rng, size):
    degree = size.pick(1, 2, 2, 3, 1, 5)
    return *curve(rng, size, min(size.n + degree, 40), 3), degree


@assignment.task(points=9, cases=(10, 12))
def select_degree(rng, size):
    true_degree = size.pick(2, 4, 1, 3, 6, 2, 5, 3, 4)
    x, y = curve(rng, size, 12 + size.index, true_degree, scale=size.pick(1.0, 1.0, 100.0))
    # Every other list lacks the true degree, so that a search beyond the list goes wrong.
    others = rng.permutation([degree for degree in range(1, 7) if degree != true_degree]).tolist()
    errors = {d: solution.loocv_error(x, y, d) for d in size.pick([true_degree, *others], others)[:4]}
    ranked = sorted(errors, key=errors.get)
    size.require(errors[ranked[1]] > 1.01 * errors[ranked[0]])
    # The winner takes each place in turn, at times after the error has risen.
    places = size.pick((1, 3, 0, 2), (2, 0, 1, 3), (2, 1, 3, 0), (0, 2, 3, 1), (3, 0, 2, 1))
    return x, y, [ranked[place] for place in places]


# These add to the tasks above, so they come last.
