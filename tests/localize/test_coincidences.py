"""Loops over windows, whose faults do not show on every case."""

import ast

import pytest

from autograder.authoring.cache import cached_key
from autograder.localize.sides import pairs_in, varying_names
from autograder.localize.sites import in_turns
from tests.localize.course import line_with, spoiled
from tests.localize.test_several_faults import quoted
from tests.support import write_files

WINDOWS = """\
import numpy as np

def blur(image, kernel, step, margin):
    padded = np.pad(image, ((margin, margin), (margin, margin)))
    H, W = padded.shape
    kh, kw = kernel.shape
    rows = (H - kh) // step + 1
    cols = (W - kw) // step + 1
    turned = np.flip(kernel)
    out = np.zeros((rows, cols))
    for i in range(rows):
        for j in range(cols):
            window = padded[i * step : i * step + kh, j * step : j * step + kw]
            out[i, j] = np.sum(window * turned)
    return out

def stamp(weights, kernel, step, margin):
    rows, cols = weights.shape
    kh, kw = kernel.shape
    canvas = np.zeros((rows * step + kh, cols * step + kw))
    for i in range(rows):
        for j in range(cols):
            top = i * step
            left = j * step
            bottom = top + kh
            right = left + kw
            canvas[top:bottom, left:right] += weights[i, j] * kernel
    return canvas[margin : -margin or None, margin : -margin or None]

def fit(x):
    total = x.sum()
    mean = total / len(x)
    return total, np.sqrt(np.mean((x - mean) ** 2))
"""
RUBRIC = """
import work
from autograder.authoring import Assignment

assignment = Assignment(work, title="Windows", seed=11)

def inputs(rng, size):
    side, window, step, margin = size.pick(
        ((4, 4), (2, 2), 2, 1), ((5, 8), (2, 3), 1, 0), ((6, 9), (3, 2), 2, 2), ((3, 3), (1, 1), 1, 1)
    )
    return rng.normal(size=side), rng.normal(size=window), step, margin

@assignment.task(points=4)
def blur(rng, size):
    return inputs(rng, size)

@assignment.task(points=4)
def stamp(rng, size):
    return inputs(rng, size)

@assignment.task(points=dict(total=1, spread=1))
def fit(rng, size):
    return rng.normal(size=size.n + 2)

@fit.accept
def unbiased(x):
    return x.sum(), x.std(ddof=1)
"""
CROP = "margin : -margin or None, margin : -margin or None"


@pytest.fixture(scope="module")
def key(tmp_path_factory, private_cache):
    folder = tmp_path_factory.mktemp("windows")
    return cached_key(write_files(folder, {"work.py": WINDOWS, "rubric.py": RUBRIC}))


@pytest.mark.parametrize(
    ("task", "old", "new"),
    [
        ("blur", "cols = (W - kw)", "cols = (H - kh)"),
        ("blur", "((margin, margin), (margin, margin))", "((1, 1), (1, 1))"),
        ("blur", "i * step : i * step + kh, j * step : j * step + kw", "i : i + kh, j : j + kw"),
        ("blur", "step + kh, j * step : j * step + kw", "step + step, j * step : j * step + step"),
        ("stamp", "right] += weights", "right] = weights"),
        ("stamp", CROP, "margin:-margin, margin:-margin"),
        ("stamp", CROP, "1:-1, 1:-1"),
    ],
    ids=["copied", "a fixed margin", "no stride", "stride for size", "overlap", "empty crop", "fixed crop"],
)
def test_a_line_that_is_right_by_coincidence_is_found(failures, task, old, new):
    source = spoiled((old, new), source=WINDOWS)
    assert quoted(failures(source, task)[0]) == [line_with(new, source)]


def test_two_sides_that_share_a_slip_are_both_given(failures):
    source = spoiled(("top + kh", "top + step"), ("left + kw", "left + step"), source=WINDOWS)
    lines = [line_with(text, source) for text in ("top + step", "left + step")]
    assert quoted(failures(source, "stamp")[0]) == lines


def test_the_uses_of_a_size_are_not_blamed_for_how_it_was_computed(failures):
    source = spoiled(("weights.shape\n    kh, kw", "weights.shape\n    kw, kh"), source=WINDOWS)
    assert quoted(failures(source, "stamp")[0]) == [line_with("kw, kh", source)]


def test_a_missing_flip_is_found(failures):
    source = spoiled(("    turned = np.flip(kernel)\n", ""), ("* turned", "* kernel"), source=WINDOWS)
    assert quoted(failures(source, "blur")[0]) == [line_with("window * kernel", source)]


def test_a_repair_may_run_far_longer_than_the_code_that_raised(failures):
    wait = "    for _ in range(1000):\n        pass\n    return out"
    source = spoiled(
        ("np.zeros((rows, cols))", "np.zeros((rows, rows))"), ("    return out", wait), source=WINDOWS
    )
    assert quoted(failures(source, "blur")[0]) == [line_with("(rows, rows)", source)]


def test_a_missing_call_of_the_students_own_function_is_found(failures):
    helper = "def root(v):\n    return v * v / len(v)\n"
    body = "def fit(x):\n    root(x)\n    return x.sum(), np.sqrt(np.sum(x - x.mean()))\n"
    source = WINDOWS + helper + body
    assert quoted(failures(source, "fit")[0]) == [line_with("x - x.mean()", source)]


def test_a_part_that_all_conventions_share_holds_a_repair_to_none(failures):
    body = "def fit(x):\n    return x.sum(), np.sqrt(np.sum((x + x.mean()) ** 2) / x[1:].size)\n"
    (result,) = failures(WINDOWS + body, "fit")
    assert "A small change" in result.message


def test_sides_are_paired_by_their_spelling_or_by_unpacking():
    code = "def f(x, pool_height, pool_width, rate):\n n, d = x.shape\n for i in x:\n  top = i * d"
    (function,) = ast.parse(code).body
    assert pairs_in(function) == [("pool_height", "pool_width"), ("n", "d")]
    assert varying_names(function) == {"i", "top"}


def test_a_kind_with_many_edits_does_not_keep_another_waiting():
    order = list(in_turns([iter(range(100)), iter(["rare"])]))
    assert order.index("rare") < 10 and len(order) == 101
