"""Verdicts and feedback for tensors, and the tolerance that suits their precision."""

import numpy as np
import pytest

from autograder.authoring import close
from autograder.authoring.build import build_key
from autograder.judge.compare import verdict
from autograder.key.model import Case
from autograder.values import wire
from autograder.values.answers import encode_expected
from tests.judge.libraries import attempts_at
from tests.support import write_files

SOLUTION = """
import torch

def weights(x):
    return torch.softmax(x, dim=-1)

def means(x):
    return x.mean(dim=1)

def labels(x):
    return x.argmax(dim=1)

def masked(x):
    return x.masked_fill(torch.ones_like(x).triu(1).bool(), -torch.inf)
"""
RUBRIC = """
import torch
import kit
from autograder.authoring import Assignment, close

assignment = Assignment(kit, title="Kit", seed=3, packages=["torch"])

def normal(rng, *shape):
    return torch.tensor(rng.normal(size=shape), dtype=torch.float32)

@assignment.task(points=4)
def weights(rng, size):
    return normal(rng, size.c, size.n, size.d).requires_grad_()

@assignment.task(points=4)
def means(rng, size):
    return normal(rng, 10 * size.n, 20 + size.d)

@assignment.task(points=4, judge=close(check_type=True))
def labels(rng, size):
    return normal(rng, size.n, size.d)

@assignment.task(points=4)
def masked(rng, size):
    return normal(rng, size.n, size.d)

@masked.mistake("The diagonal is masked.")
def diagonal(x):
    return x.masked_fill(torch.ones_like(x).triu().bool(), -torch.inf)
"""


@pytest.fixture(scope="module")
def attempt(tmp_path_factory, sandbox):
    pytest.importorskip("torch")
    key = build_key(write_files(tmp_path_factory.mktemp("kit"), {"kit.py": SOLUTION, "rubric.py": RUBRIC}))
    return attempts_at(key, SOLUTION, sandbox)


@pytest.mark.parametrize(
    ("task", "expression"),
    [
        ("weights", "(x - x.logsumexp(-1, keepdim=True)).exp()"),
        ("weights", "right.sum().backward(retain_graph=True) or right"),
        ("means", "x.double().numpy().mean(1)"),
        ("means", "[row.mean() for row in x]"),
    ],
)
def test_values_count_and_types_do_not(attempt, task, expression):
    assert [result.outcome for result in attempt(task, expression)] == ["passed"] * 2


@pytest.mark.parametrize(
    ("task", "expression", "slug", "words"),
    [
        ("weights", "right.detach()", "detached", "no gradient can flow"),
        ("weights", "x.softmax(1)", "wrong-axis", "`dim`"),
        ("weights", "right * 1.0015", "imprecise", "near but not exact"),
        ("means", "x.mean(0)", "wrong-axis", "`dim`"),
        ("means", "x.sum(1)", "constant-factor", "number of columns of `x`"),
        ("means", "x.zero_().sum() + right", "changed-arguments", "end in `_`"),
        ("labels", "right.float()", "wrong-dtype", "wrong dtype"),
        ("labels", "right.numpy()", "wrong-type", "should be a tensor"),
        ("masked", "right.fill_diagonal_(-torch.inf)", "diagonal", "The diagonal is masked."),
        ("labels", "{x[0]: {(x[1], 2)}}", "wrong-type", "should be a tensor"),
        ("masked", "right * 2", None, "wrong values"),
    ],
)
def test_the_cause_is_named(attempt, task, expression, slug, words):
    for result in attempt(task, expression):
        assert not result.passed and result.diagnosis == slug and words in result.message


def test_the_example_is_in_terms_of_tensors(attempt):
    assert attempt("weights", "-right")[0].example.startswith("weights(torch.tensor([[[")
    assert attempt("means", "-right")[0].example.startswith(
        "# Too large to print: means(x=<a tensor of shape (40, "
    )


@pytest.mark.parametrize("expression", ["right[:2]", "x", "right[:0]"])
@pytest.mark.parametrize("task", ["means", "weights"])
def test_a_wrong_shape_is_told_once(attempt, task, expression):
    public, _ = attempt(task, f"{expression}[None]")
    _, *lines = public.example.splitlines()
    (told,) = [line for line in lines if "expected" in line or "shape" in line]
    assert told.startswith("expected a tensor of shape")


def passes(judge, argument, expected, actual):
    return verdict(None, judge, actual, Case(wire.encode((argument,)), encode_expected(expected)))


def test_only_the_default_tolerance_follows_the_precision():
    single, double = np.ones(2, np.float32), np.ones(2)
    assert passes(close(), single, double, double + 5e-5)
    assert passes(close(), double, single, double + 5e-5)
    assert not passes(close(), double, double, double + 5e-5)
    assert not passes(close(), single, single, double + 1e-3)
    assert not passes(close(1e-6), single, single, double + 5e-5)
    assert not passes(close().tightened(), single, single, double + 1e-5)
    assert passes(close().tightened(), single, single, double + 5e-7)


def test_an_array_that_is_zero_but_for_rounding_may_be_rounded_otherwise():
    large, noise = np.float32([3, 4]), np.float32([2e-8, -1e-7])
    assert passes(close().tightened(), large, (large, noise), (large, -noise))
    assert not passes(close(), large, (large, noise), (large, noise + 1e-2))
    assert not passes(close(), large, noise, -noise)
