"""A package with methods, private caches, state and keyword arguments, graded file by file."""

import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.key.store import dump_key, load_key
from autograder.submission import Submission
from tests.support import write_files

BEGIN, END = "    # BEGIN SOLUTION\n", "    # END SOLUTION\n"
LAYERS = f"""\
import numpy as np
from .shapes import as_rows

def forward(x, w):
{BEGIN}    return as_rows(x) @ w, (x, w)
{END}
def backward(dout, cache):
{BEGIN}    x, w = cache
    return as_rows(x).T @ dout
{END}"""
OPTIM = f"""\
def step(w, dw, config, lr=1.0):
{BEGIN}    config["velocity"] = 0.5 * config["velocity"] - lr * dw
    return w + config["velocity"]
{END}"""
MODEL = f"""\
import numpy as np
from net.layers import forward

class Model:
    def __init__(self, w):
        self.w = w

    def scores(self, x):
    {BEGIN}        return forward(x, self.w)[0]
    {END}
    def size(self):
    {BEGIN}        return np.abs(self.w).sum()
    {END}"""
FILES = {"net/layers.py": LAYERS, "net/optim.py": OPTIM, "net/model.py": MODEL}
GIVEN = {
    "net/__init__.py": "from .optim import step\n",
    "net/shapes.py": "def as_rows(x): return x.reshape(len(x), -1)\n",
}
PUBLIC = """
def out(forward, x, w): return forward(x, w)[0]
def back(backward, forward, x, w, dout): return backward(dout, forward(x, w)[1])
def scores(Model, w, x): return Model(w).scores(x)
def size(Model, w): return Model(w).size()
"""
RUBRIC = """
import net, public
from autograder.authoring import Args, Assignment

assignment = Assignment(net, title="Net", seed=5)

@assignment.task(points=1, driver=public.out)
def forward(rng, size): return rng.normal(size=(size.n, size.d)), rng.normal(size=(size.d, size.c))

@assignment.task(points=2, driver=public.back, uses=["forward"])
def backward(rng, size):
    return rng.normal(size=(size.n, size.d)), rng.normal(size=(size.d, size.c)), rng.normal(size=(size.n, size.c))

@assignment.task(points=4, mutates=["config"])
def step(rng, size):
    return Args(rng.normal(size=size.d), rng.normal(size=size.d), config={"velocity": rng.normal(size=size.d)}, lr=0.1)

@assignment.task(points=8, target="Model.scores", driver=public.scores)
def scores(rng, size): return rng.normal(size=(size.d, size.c)), rng.normal(size=(size.n, size.d))

@assignment.task(points=16, target="Model.size", driver=public.size, banned=["np.linalg.norm"])
def size(rng, size): return rng.normal(size=(size.d, size.c))
"""


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    files = {**FILES, **GIVEN, "public.py": PUBLIC, "rubric.py": RUBRIC}
    return build_key(write_files(tmp_path_factory.mktemp("net"), files))


def failures(key, sandbox, files):
    """Return the outcome and the diagnosis of each task that fails."""
    report = grade(key, Submission.of_files(files), sandbox)
    assert list(dict.fromkeys(result.task for result in report.results)) == list(key.names)
    return {r.task: (r.outcome, r.diagnosis) for r in reversed(report.results) if not r.passed}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("nothing", "", {}),
        ("(x, w)\n", "[x, w]\n", {}),
        ("return forward(x, self.w)[0]", "return x @ self.w + 0 * np.linalg.norm(x)", {}),
        ("return forward(x, self.w)[0]", "raise NotImplementedError", {"scores": ("unattempted", None)}),
        ("return forward(x, self.w)[0]", "pass", {"scores": ("unattempted", None)}),
        ("return forward(x, self.w)[0]", "return forward(x, self.w[0]", {"scores": ("error", "syntax-error")}),
        ("def scores(", "def score(", {"scores": ("missing", None)}),
        ("np.abs(self.w).sum()", "np.linalg.norm(self.w.ravel(), 1)", {"size": ("wrong", "banned")}),
        ("def size(self)", "def size(self, extra)", {"size": ("error", "unusable")}),
        ("as_rows(x).T @ dout", "-as_rows(x).T @ dout", {"backward": ("wrong", "sign-flipped")}),
        ("as_rows(x) @ w,", "-as_rows(x) @ w,", {"forward": ("wrong", "sign-flipped"), "scores": ("wrong", "inherited")}),
        ("def backward(dout, cache):", "def backward(dout, cache)", {"backward": ("error", "syntax-error")}),
        ("    return w + config", "    w += 0 * w + 1e-9\n    return w + config", {"step": ("wrong", "changed-arguments")}),
    ],
)  # fmt: skip
def test_each_fault_costs_its_own_task(key, sandbox, old, new, expected):
    assert failures(key, sandbox, {path: text.replace(old, new) for path, text in FILES.items()}) == expected


def test_a_failing_task_in_another_file_is_named_as_the_cause(key, sandbox):
    files = {path: text.replace("as_rows(x) @ w,", "-as_rows(x) @ w,") for path, text in FILES.items()}
    report = grade(key, Submission.of_files(files), sandbox, only=["scores", "forward"])
    message = next(result.message for result in report.results if result.task == "scores")
    assert message == "This is right, given right answers from your forward: fix that one first."


@pytest.mark.parametrize(("free", "lost"), [("w", []), ("dw", ["step"])])
def test_only_the_named_arguments_are_free_to_change(tmp_path, sandbox, free, lost):
    rubric = RUBRIC.replace('mutates=["config"]', f'mutates=["config"], may_change=["{free}"]')
    files = {**FILES, **GIVEN, "public.py": PUBLIC, "rubric.py": rubric}
    key = load_key(dump_key(build_key(write_files(tmp_path, files))))
    in_place = OPTIM.replace('return w + config["velocity"]', 'w += config["velocity"]; return w')
    assert list(failures(key, sandbox, FILES | {"net/optim.py": in_place})) == lost
    assert not failures(key, sandbox, FILES)


def test_state_that_is_not_updated_is_wrong(key, sandbox):
    optim = "def step(w, dw, config, lr=1.0): return w + 0.5 * config['velocity'] - lr * dw"
    assert list(failures(key, sandbox, FILES | {"net/optim.py": optim})) == ["step"]


@pytest.mark.parametrize(
    ("missing", "lost"),
    [
        ("net/optim.py", {"step"}),
        ("net/model.py", {"scores", "size"}),
        ("net/layers.py", {"forward", "backward", "scores"}),
    ],
)
@pytest.mark.parametrize("instead", [None, "def (:\n", "import os; os._exit(0)\n"])
def test_a_missing_or_broken_file_costs_only_the_tasks_that_need_it(key, sandbox, missing, lost, instead):
    files = {path: text for path, text in FILES.items() if path != missing}
    assert set(failures(key, sandbox, files | ({missing: instead} if instead else {}))) == lost


def test_the_students_own_copy_of_a_given_file_is_used(key, sandbox):
    files = FILES | {"net/shapes.py": "def as_rows(x): return x\ndef twice(x): return 2 * x\n"}
    files["net/optim.py"] = "from .shapes import twice\n" + OPTIM.replace("0.5", "twice(0.25)")
    assert failures(key, sandbox, files) == {}
