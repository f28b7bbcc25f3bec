"""The points and cases of each task. The named mistakes are in mistakes.py and mistakes_voting.py."""

from pathlib import Path

import knn as solution
import numpy as np
import public

from autograder.authoring import Assignment, close

assignment = Assignment(
    solution,
    title="Homework 1: nearest neighbours and cross-validation",
    seed=0x48E0F8E56F7CAB5C7F70D8EE797CE92E,
    follow_through=True,
    banned=["sklearn", "scipy", "torch", "tensorflow", "jax", "keras", "mxnet", "paddle", "faiss"],
    data=["data/digits.csv", "data/CREDITS.md"],
)

DIGITS = np.loadtxt(Path(__file__).parent / "data/digits.csv", delimiter=",", skiprows=1, dtype=np.int64)
PIXELS = 32 * 32 * 3
# Which hidden cases of a search are real digits, and image-shaped. Only knn_predict has so many.
DIGITS_CASE, IMAGE_CASE = 5, 9
# Loose enough for distances that were worked out in float32.
DISTANCES = close(1e-5)


def labels(rng, n, classes):
    """No class is empty."""
    return rng.permutation(np.arange(n) % classes)


def images(rng, n, dtype=np.float64):
    return rng.integers(256, size=(n, PIXELS)).astype(dtype)


def digits(rng, n):
    """Real digits of every class, with a little noise, since whole-number pixels make distances tie."""
    y = labels(rng, n, 10)
    X = np.empty((n, 64))
    for digit in range(10):
        X[y == digit] = rng.choice(DIGITS[DIGITS[:, -1] == digit, :-1], np.sum(y == digit), replace=False)
    return X + rng.uniform(0, 0.5, X.shape), y


def is_clear(distances, *ranks):
    """For each row: no distance is zero or tied, and even float32 code agrees on the `rank` nearest."""
    squares = np.sort(distances, axis=1) ** 2
    gaps = np.diff(squares, axis=1, prepend=0) / squares[:, -1:]
    return (gaps > 1e-10).all(axis=1) & (gaps[:, [0, *ranks]] > 2e-5).all(axis=1)


def first(size, count, suitable):
    """The indices of the first `count` queries that suit."""
    size.require(suitable.sum() >= count)
    return np.flatnonzero(suitable)[:count]


def distance_case(rng, size):
    if size.hidden and size.last:
        return images(rng, 5), images(rng, 16)
    X, X_train = rng.normal(size=(size.m, size.d)), rng.normal(size=(size.n, size.d))
    size.require(solution.l2_distances(X, X_train).min() > 0.05)
    return X, X_train


def search_case(rng, size, classes):
    """Training rows, their labels, a pool of queries to choose from, and how many to choose.

    The first public cases are small enough to read. The others ask too much for a lucky guess.
    """
    if size.hidden and size.index == IMAGE_CASE:
        return images(rng, 16), labels(rng, 16, 10), images(rng, 10), 6
    if size.hidden and size.index == DIGITS_CASE:
        X, y = digits(rng, 300)
        size.require(len(set(y[:50])) == 10)
        return X[:50], y[:50], X[50:], 30
    if size.hidden:
        n, d, m = 24 + size.n // 4, size.d, 70
    else:
        n, d, m = (size.n + 3, size.d, size.m) if size.index < 3 else (24 + size.index, 3, 70)
    # Distances as large as those of images expose a search that starts from a "big enough" number.
    spread = 1e5 if size.index == 4 else 1.0
    X_train, pool = rng.normal(0, spread, (n, d)), rng.normal(0, spread, (8 * m, d))
    # Queries beside the first and last rows expose a loop that misses either end.
    pool[:2] = np.round(X_train[[0, -1]] + pool[:2] / 10, 2)
    return X_train, labels(rng, n, classes), pool, m


def votes(distances, y_train, k):
    """Each query's count of each label."""
    return np.eye(y_train.max() + 1)[y_train[distances.argsort(axis=1)[:, :k]]].sum(axis=1)


def voting_case(rng, size, classes, options=(), tied_share=0.0):
    """That share of the votes is tied, and the choice of metric matters."""
    k, metric = options + (1, "l2")[len(options) :]
    X_train, y_train, pool, m = search_case(rng, size, classes)
    l1, l2 = solution.l1_distances(pool, X_train), solution.l2_distances(pool, X_train)
    counts = np.sort(votes(l1 if metric == "l1" else l2, y_train, k), axis=1)
    tied, fit, ties = counts[:, -1] == counts[:, -2], is_clear(l1, k) & is_clear(l2, k), int(tied_share * m)
    chosen = np.sort(np.append(first(size, ties, fit & tied), first(size, m - ties, fit & ~tied)))
    size.require(np.any(votes(l1[chosen], y_train, k).argmax(1) != votes(l2[chosen], y_train, k).argmax(1)))
    return X_train, y_train, pool[chosen], *options


def folds_case(size, X, y, ks, folds):
    for train, validation in solution.kfold_indices(len(y), folds):
        size.require(set(y[train]) == set(y))
        size.require(is_clear(solution.l2_distances(X[validation], X[train]), *ks).all())
    return X, y, ks, folds


@assignment.task(points=8, judge=DISTANCES, cases=(6, 7))
def l1_distances(rng, size):
    return distance_case(rng, size)


@l1_distances.check(
    "uint8", 4, hint="It is right for floats, but uint8 holds only 0 to 255, and wraps around."
)
def uint8_images(rng, size):
    # Whole images also overflow a 16-bit sum.
    columns = PIXELS if size.last else size.d
    return images(rng, size.m, np.uint8)[:, :columns], images(rng, size.c, np.uint8)[:, :columns]


@assignment.task(points=10, loop_free=5, judge=DISTANCES, cases=(6, 7))
def l2_distances(rng, size):
    return distance_case(rng, size)


@assignment.task(points=19, cases=(9, 10))
def knn_predict(rng, size):
    options = size.pick((), (3,), (3, "l1"), (5, "l2"), (1, "l1"), (4, "l1"), (), (3, "l2"), (7,))
    return voting_case(rng, size, size.pick(3, 2, 3, 3, 5, 4, 12, 4, 3), options)


@knn_predict.check(
    "tied votes", 6, cases=(6, 6), hint="It is right until votes tie. Then the smallest label wins."
)
def tied_votes(rng, size):
    options = size.pick((2,), (3, "l1"), (4, "l2"), (3, "l2"), (7, "l1"), (5,))
    return voting_case(rng, size, size.pick(3, 4, 3, 10, 4, 10), options, tied_share=0.7)


@assignment.task(points=10, driver=public.train_and_predict, cases=(5, 7))
def NearestNeighbor(rng, size):
    return voting_case(rng, size, size.pick(3, 4, 5, 12))


@assignment.task(points=4)
def accuracy(rng, size):
    y = labels(rng, size.n, size.c)
    wrong = rng.permutation(size.n) < size.pick(1, 3, 2, 0, size.n, rng.integers(1, size.n))
    return y, (y + wrong * rng.integers(1, size.c, size.n)) % size.c


@assignment.task(points=10)
def kfold_indices(rng, size):
    folds, spare = size.pick((2, 0), (3, 1), (3, 2), (5, 0), (4, 2), (7, 3), (10, 9))
    each = int(rng.integers(2, 12)) if size.hidden else 2
    return folds * size.pick(each, each, each, 1) + spare, folds


@assignment.task(points=10)
def cross_validate_k(rng, size):
    # With two classes and odd k, no vote ties.
    ks, folds = size.pick(([1, 3], 3), ([3, 1, 5], 2), ([3, 5], 4), ([5, 1, 7], 5), ([1, 7, 3, 5], 3))
    y = labels(rng, folds * min(size.n // 2 + size.pick(2, 4), 60 // folds) + size.pick(0, 1, 2, 3, 2), 2)
    return folds_case(size, rng.normal(y[:, None] / 2, 1, (len(y), size.d)), y, ks, folds)


# It shares its name with the check of knn_predict, so that a student is sent there first.
@cross_validate_k.check("tied votes", 2, hint="Here some votes tie, and then the smallest label wins.")
def folds_with_tied_votes(rng, size):
    ks, folds = size.pick(([2, 4], 3), ([4, 2, 6], 2), ([2, 3, 5], 4))
    if size.hidden and size.last:
        return folds_case(size, *digits(rng, 50), ks, folds)
    y = labels(rng, 14 + 15 * size.index, 3)
    return folds_case(size, rng.normal(size=(len(y), size.d)), y, ks, folds)


@assignment.task(points=12, cases=(7, 7))
def approximate_nearest(rng, size):
    X_train, _, pool, m = search_case(rng, size, size.c)
    columns = X_train.shape[1]
    P, candidates = rng.normal(size=(columns, min(columns - 1, 4))), size.pick(2, 3, 2, 2, 4, 3)
    fit = is_clear(solution.l2_distances(pool @ P, X_train @ P), candidates)
    # Any two rows could be the best of a shortlist.
    fit &= is_clear(solution.l2_distances(pool, X_train), *range(len(X_train)))
    return X_train, pool[first(size, m, fit)], P, candidates


# These add to the tasks above, so they come last.
