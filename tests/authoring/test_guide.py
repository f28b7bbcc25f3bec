"""The guide's snippets that name a folder, such as `# nets/rubric.py`, are whole rubrics."""

import inspect
import re

import pytest

from autograder.authoring import Assignment
from tests.support import ROOT, autograder, write_files

GUIDE = (ROOT / "docs/authoring.md").read_text(encoding="utf-8")
LAYERS = """
import numpy as np

class KNN:
    def __init__(self, X):
        self.X = X

    def distances(self, X):
        # BEGIN SOLUTION
        return np.linalg.norm(X[:, None] - self.X, axis=2)
        # END SOLUTION

def affine_forward(x, w):
    return x @ w, (x, w)

def affine_backward(dout, cache):
    # BEGIN SOLUTION
    x, w = cache
    return dout @ w.T, x.T @ dout
    # END SOLUTION

def dropout(x, p):
    # BEGIN SOLUTION
    return x * np.random.binomial(1, 1 - p, x.shape)
    # END SOLUTION
"""
OPTIM = """
def momentum(w, dw, state, rate):
    # BEGIN SOLUTION
    state["velocity"] = state["velocity"] - rate * dw
    return w + state["velocity"]
    # END SOLUTION

def penalty(w, reg):
    # BEGIN SOLUTION
    return reg * w @ w, 2 * reg * w
    # END SOLUTION
"""
SURVEY = """
import numpy as np
import pandas as pd

raw = pd.read_csv("data/train.csv")
# BEGIN SOLUTION
n_missing = raw.isna().to_numpy().sum()
# END SOLUTION

# BEGIN SOLUTION
table = raw.assign(log_mass=np.log(raw["mass"]))
# END SOLUTION
"""
SOLUTIONS = {
    "nets": {"net/__init__.py": "", "net/layers.py": LAYERS, "net/optim.py": OPTIM},
    "study": {
        "survey.py": SURVEY,
        "data/train.csv": "mass,wing,bill\n2.5,,\n3.5,1,\n4.5,2,3\n5.5,3,4\n",
        "held_out.csv": "id,mass\n" + "".join(f"{100 + row},{row * 7 % 11}.5\n" for row in range(20)),
    },
}


@pytest.mark.parametrize(("name", "tasks"), [("nets", 5), ("study", 3)])
def test_the_rubric_verifies(tmp_path, name, tasks):
    folder = write_files(tmp_path / name, SOLUTIONS[name])
    for file, code in re.findall(rf"```python\n# {name}/(\S+)\n(.*?)```", GUIDE, re.DOTALL):
        with open(folder / file, "a", encoding="utf-8") as opened:
            opened.write(code)
    run = autograder("verify", folder)
    assert run.returncode == 0, run.stdout + run.stderr
    assert f"{tasks} tasks" in run.stdout


def test_the_guide_covers_the_options_of_variables_and_files():
    signatures = map(inspect.signature, (Assignment.value, Assignment.predictions))
    options = {name for signature in signatures for name in signature.parameters} - {"self", "name", "file"}
    assert options <= set(re.findall(r"\w+", " ".join(re.findall(r"(?<!`)`([^`\n]+)`", GUIDE))))
