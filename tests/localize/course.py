"""A small assignment with no named mistakes but one, and ways to spoil its solution."""

from textwrap import dedent

from tests.support import write_files

SOLUTION = """\
import numpy as np


def centred(X):
    means = X.mean(axis=0)
    return X - means


def spread(X):
    squares = centred(X) ** 2
    total = squares.sum()
    return total / len(X)


def longest(X):
    lengths = np.abs(centred(X)).sum(axis=1)
    return np.sort(lengths)[::-1]


def ridge(w, X, y, reg):
    n = len(y)
    errors = X @ w - y
    loss = np.sum(errors**2) / n
    loss += reg * np.sum(w**2)
    gradient = 2 * X.T @ errors / n
    gradient += 2 * reg * w
    return loss, gradient


def descend(w0, X, y, steps):
    w = w0.copy()
    step = 0
    while step < steps:
        _, gradient = ridge(w, X, y, 0.5)
        w -= 0.1 * gradient
        step += 1
    return w


class Scaler:
    def fit(self, X):
        self.low = X.min(axis=0)
        self.high = X.max(axis=0)

    def transform(self, X):
        shifted = X - self.low
        return shifted / (self.high - self.low)


def halved(x):
    result = x / 2
    return result
"""
PUBLIC = """
def fit_then_transform(Scaler, X_train, X):
    scaler = Scaler()
    scaler.fit(X_train)
    return scaler.transform(X)
"""
RUBRIC = """
import public
import work as solution
from autograder.authoring import Assignment

assignment = Assignment(solution, title="Work", seed=11, {options})

@assignment.task(points=4)
def spread(rng, size):
    return rng.normal(size=(size.n, size.d))

@assignment.task(points=4)
def longest(rng, size):
    return rng.normal(size=(size.n, size.d))

@assignment.task(points=dict(loss=2, gradient=2))
def ridge(rng, size):
    X = rng.normal(size=(size.n, size.d))
    return rng.normal(size=size.d), X, rng.normal(size=size.n), size.pick(0.3, 0.0, 3.0)

@assignment.task(points=4, seconds=0.5)
def descend(rng, size):
    X = rng.normal(size=(size.n, size.d))
    return rng.normal(size=size.d), X, rng.normal(size=size.n), size.pick(3, 1, 5)

@assignment.task(points=4, target="Scaler.transform", driver=public.fit_then_transform)
def transform(rng, size):
    return rng.normal(size=(size.n, size.d)), rng.normal(size=(size.m, size.d))

@assignment.task(points=4)
def halved(rng, size):
    return rng.normal(size=size.n)

@halved.mistake("You doubled it.")
def doubled(x):
    return x * 2
"""


def write_course(folder, options=""):
    files = {"work.py": SOLUTION, "public.py": PUBLIC, "rubric.py": RUBRIC.format(options=options)}
    return write_files(folder, files)


def spoiled(*changes, source=SOLUTION):
    """Return the source with each pair's first text replaced by its second."""
    for old, new in changes:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


def with_body(function, body):
    """Return the solution, followed by another definition of one of its functions."""
    header = next(line for line in SOLUTION.splitlines() if line.startswith(f"def {function}("))
    lines = dedent(body).strip("\n").splitlines()
    return "\n".join([SOLUTION, header, *(f"    {line}" for line in lines), ""])


def line_with(text, source):
    """Return the number of the last line that holds the text."""
    return max(number for number, line in enumerate(source.splitlines(), 1) if text in line)
