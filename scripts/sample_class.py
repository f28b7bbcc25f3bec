"""Writes made-up submissions to examples/overfitting, to try the marking site on.

Usage: python -m scripts.sample_class FOLDER
"""

import json
import random
import sys
from pathlib import Path

import matplotlib

from autograder.authoring.cache import cached_key
from autograder.authoring.run_lesson import outputs_of

EXAMPLE = Path(__file__).parents[1] / "examples" / "overfitting"
STUDENTS = 24

PREDICT = [
    """\
    distances = np.abs(x[:, None] - x_train)
    nearest = np.argsort(distances, axis=1)[:, :k]
    return y_train[nearest].mean(axis=1)""",
    """\
    order = np.abs(np.subtract.outer(x, x_train)).argsort(axis=1)
    return np.mean(y_train[order[:, :k]], axis=1)""",
    """\
    squared = (x.reshape(-1, 1) - x_train.reshape(1, -1)) ** 2
    ranks = squared.argsort(axis=1).argsort(axis=1)
    return (ranks < k) @ y_train / k""",
    """\
    predictions = []
    for point in x:
        closest = np.argsort(np.abs(x_train - point))[:k]
        predictions.append(y_train[closest].mean())
    return np.array(predictions)""",
    """\
    nearest = np.argsort(x[:, None] - x_train, axis=1)[:, :k]
    return y_train[nearest].mean(axis=1)""",
    """\
    distances = np.abs(x[:, None] - x_train)
    # Skip the point itself.
    nearest = np.argsort(distances, axis=1)[:, 1 : k + 1]
    return y_train[nearest].mean(axis=1)""",
]
RMSE = [
    "    return np.sqrt(np.mean((y - y_pred) ** 2))",
    "    return np.linalg.norm(y - y_pred) / np.sqrt(len(y))",
    "    errors = y - y_pred\n    return (errors @ errors / errors.size) ** 0.5",
    "    return np.mean((y - y_pred) ** 2)",
    "    return np.sqrt(np.sum((y - y_pred) ** 2)) / len(y)",
]
DATA = """\
import matplotlib.pyplot as plt

rng = np.random.default_rng(0)
x_train, x_test = rng.uniform(0, 10, size=(2, 100))
y_train = np.sin(x_train) + rng.normal(0, 0.4, size=100)
y_test = np.sin(x_test) + rng.normal(0, 0.4, size=100)"""
CURVES = """\
ks = range(1, 41)
train = [rmse(y_train, predict(x_train, y_train, x_train, k)) for k in ks]
test = [rmse(y_test, predict(x_train, y_train, x_test, k)) for k in ks]
"""
PLOTS = [
    'plt.plot(ks, train, "o-", label="train")\nplt.plot(ks, test, "s-", label="test")\n'
    'plt.xlabel("k")\nplt.ylabel("error")\nplt.legend()',
    'plt.semilogx(ks, np.c_[train, test])\nplt.xlabel("neighbors")\nplt.ylabel("RMSE")\n'
    'plt.legend(["training", "test"])',
    "plt.plot(ks, train)\nplt.plot(ks, test)",
    'plt.plot(ks, test)\nplt.xlabel("k")\nplt.ylabel("test RMSE")',
]
WHY = [
    "With $k = 1$ the nearest neighbor of $x_i$ is $x_i$ itself, so $\\hat y_i = y_i$. On new points,\n\n"
    "$$\\mathbb E\\,(y - \\hat y)^2 = \\sigma^2 + \\text{bias}^2 + \\frac{\\sigma^2}{k},$$\n\n"
    "so averaging helps until the bias grows.",
    "It overfits.",
    "It overfits.",
    "Every training point finds itself at distance 0. A larger $k$ averages the noise $\\varepsilon$ away.",
    "The model **memorizes** the training set, so that error is zero.",
    "A larger $k$ has more parameters, so it can fit the test points better.",
    "- $k = 1$: no bias, high variance\n- large $k$: more bias, less variance\n\nThe best is near $k = 8$.",
    "Because $\\min_j |x_i - x_j| = 0$ at $j = i$. The test points have other noise, so $k = 1$ misses.",
    "The training error is $\\sqrt{\\frac1N \\sum_i (y_i - y_i)^2} = 0$. I am not sure about the rest.",
    "One neighbor follows every wiggle of the noise. Ten of them give a smoother curve, closer to $\\sin x$.",
    "The test set is too small.",
    "",
]


def cell(kind, source, **fields):
    return {"cell_type": kind, "metadata": {}, "source": source, **fields}


def notebook(number, questions):
    rng = random.Random(number)
    sources = [
        "import numpy as np",
        f"def predict(x_train, y_train, x, k):\n{rng.choices(PREDICT, weights=(3, 3, 2, 2, 2, 3))[0]}",
        f"def rmse(y, y_pred):\n{rng.choices(RMSE, weights=(4, 3, 3, 2, 2))[0]}",
        DATA,
        f"{questions['error_curve'].answer_label('code')}\n{CURVES}{rng.choice(PLOTS)}",
    ]
    outputs = outputs_of(sources, {})
    cells = [cell("code", text, outputs=shown) for text, shown in zip(sources, outputs, strict=True)]
    label = questions["why_small_k"].answer_label("markdown")
    cells.append(cell("markdown", f"{label}\n\n{WHY[number % len(WHY)]}"))
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def write_class(folder, students=STUDENTS):
    matplotlib.use("Agg")
    questions = {question.name: question for question in cached_key(EXAMPLE).questions}
    folder.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context({"figure.figsize": (5, 3.4)}):
        for number in range(1, students + 1):
            (folder / f"sample{number:02}.ipynb").write_text(notebook(number, questions), encoding="utf-8")


if __name__ == "__main__":
    write_class(Path(sys.argv[1]))
