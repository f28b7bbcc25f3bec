"""Generators, references and mistakes that use tensors, tables and sparse matrices."""

import numpy as np
import pytest

from autograder.authoring.build import build_key
from autograder.errors import RubricError
from tests.support import write_files

IMPORTS = {"torch": "import torch", "pandas": "import pandas as pd", "scipy": "from scipy import sparse"}


def task_of(folder, package, body, draw, options="", more="", seed=None):
    pytest.importorskip(package)
    imports = f"import numpy as np\n{IMPORTS[package]}\n"
    rubric = f"""{imports}import work
from autograder.authoring import *
assignment = Assignment(work, title="Work", seed=3)
@assignment.task(points=1, cases=(2, 2), {options})
def f(rng, size):
    return {draw}
{more}"""
    write_files(folder, {"work.py": f"{imports}def f(x):\n    return {body}", "rubric.py": rubric})
    return build_key(folder, seed).tasks[0]


def cases_of(task):
    return [case for check in task.checks for case in check.cases]


def test_a_generator_that_draws_with_pytorch_follows_the_secret_seed(tmp_path):
    tasks = [task_of(tmp_path, "torch", "x.softmax(0)", "torch.randn(4)", seed=seed) for seed in (1, 2, 1)]
    drawn = [[case.arguments for case in cases_of(task)] for task in tasks]
    assert drawn[0] == drawn[2]
    assert len({*drawn[0], *drawn[1]}) == 8


@pytest.mark.parametrize(
    ("package", "body", "draw"),
    [
        ("torch", "x.argmax()", "torch.full((3,), 2.5)"),
        ("torch", "x.argmax()", "torch.full((3,), 2.5, dtype=torch.float64, requires_grad=True)"),
        ("scipy", "x.argmax()", "sparse.csr_matrix([[2.5, 0, 2.5]])"),
        ("pandas", "x.a > x.b", "pd.DataFrame({'a': [0.1, 0.7], 'b': [0.1, 0.7]})"),
        ("pandas", "x.cumsum() > 0.3", "pd.Series([0.1, 0.2])"),
    ],
)
def test_a_tie_is_fragile_whatever_holds_it(tmp_path, package, body, draw):
    with pytest.raises(RubricError, match="fragile"):
        task_of(tmp_path, package, body, draw)


@pytest.mark.parametrize(
    ("package", "body", "draw"),
    [
        ("torch", "(x @ x.T).softmax(1)", "torch.randn(size.n, size.d)"),
        ("torch", "x.softmax(-1)", "torch.randn(size.n, size.d, size.c) + 100"),
        ("torch", "x.softmax(-1)", "torch.randn(size.n, size.d) + 1000"),
        ("torch", "x.softmax(0)", "torch.tensor([0.5, 1.5, -torch.inf])"),
        ("scipy", "x @ x.T", "sparse.csc_array(rng.normal(size=(size.n, size.d)).clip(0))"),
        ("pandas", "x.drop_duplicates()", "pd.DataFrame({'a': [0.5, 0.5, np.nan], 'b': list('xxy')})"),
        ("pandas", "x[x >= 2008]", "pd.Series([2007.0, 2008.0, np.nan])"),
        ("pandas", "x - x.mean()", "pd.DataFrame(rng.normal(size=(size.n, 2)), columns=['a', 'b'])"),
    ],
)
def test_sound_cases_are_kept(tmp_path, package, body, draw):
    assert len(cases_of(task_of(tmp_path, package, body, draw))) == 4


@pytest.mark.parametrize(
    ("package", "draw"),
    [
        ("torch", "torch.randn(size.n, size.d)"),
        ("pandas", "pd.DataFrame(rng.normal(size=(size.n, size.d)))"),
        ("scipy", "sparse.csr_array(rng.normal(size=(size.n, size.d)))"),
    ],
)
def test_mistakes_and_loop_free_checks_take_each_librarys_values(tmp_path, package, draw):
    mistake = "@f.mistake('Twice.')\ndef same(x): return x"
    task = task_of(tmp_path, package, "x * 2", draw, "loop_free=1", mistake)
    assert all(case.mistakes["same"] for case in task.checks[0].cases)
    baseline, larger = (case.args[0] for case in task.checks[1].cases[1:])
    assert np.subtract(larger.shape, baseline.shape).tolist() == [1000, 0]
