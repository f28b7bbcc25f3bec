"""Follow-through credits a right task however it calls the earlier one, and only with true answers."""

from textwrap import dedent

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.host.replay import replay
from autograder.judge.digests import are_equal
from autograder.judge.recorded_calls import recordings_in
from autograder.key.store import dump_key, load_key
from autograder.report.model import by_task
from autograder.submission import Submission
from autograder.values.answers import encode_answer
from autograder.values.references import Target
from tests.support import write_files

SOLUTION = """
import numpy as np

def squash(z):
    return np.tanh(z)

def distances(A, B):
    return np.sqrt(((A[:, None] - B) ** 2).sum(axis=2))

def loss(w, X, y):
    errors = X @ w - y
    return np.mean(errors**2), 2 * errors @ X / len(X)

def error(y, guesses):
    return np.mean(np.abs(y - np.asarray(guesses)))

def centred(X):
    return X - X.mean(axis=0)

def step(w, slope, state):
    state["speed"] = 0.5 * state.get("speed", 0) + slope
    state.pop("first", None)
    w -= state["speed"]
    return w

class Scaler:
    def __init__(self, floor=0.1):
        self.floor = floor
    def fit(self, X):
        self.scale = X.std(axis=0) + self.floor
        return self
    def apply(self, X):
        return X / self.scale

def activations(X):
    return 2 * squash(X)

def nearest(A, B):
    return distances(A, B).min(axis=1)

def descended(w, X, y):
    return w - 0.1 * loss(w, X, y)[1]

def baseline(w, X, y):
    return error(y, np.round(X @ w).astype(int))

def doubled(X):
    return 2 * centred(X)

def rolled(w):
    w, state = w.copy(), {"first": True}
    for _ in range(3):
        step(w, 0.1 * w, state)
    return w + len(state)

def scaled(X):
    return Scaler().fit(X).apply(X).sum(axis=1)

def energy(X):
    return (np.tanh(X) ** 2).sum()

def settled(X):
    Z = np.resize(X, (200, 10))
    for _ in range(30):
        Z = 1.1 * squash(Z)
    return Z.sum()
"""
PUBLIC = """
def scale(Scaler, X):
    return Scaler().fit(X).apply(X)
"""
RUBRIC = """
import styles as solution
import public
from autograder.authoring import Assignment

assignment = Assignment(solution, title="Styles", seed=5, follow_through=True, find_lines=False)

def add(name, draw, **options):
    def generator(rng, size):
        X = rng.normal(size=(size.n + 3, size.d))
        return draw(X, rng.normal(size=size.d), rng.normal(size=len(X)), rng.normal(size=(size.c, size.d)))
    generator.__name__ = name
    assignment.task(points=2, cases=(2, 2), **options)(generator)

for name in ("squash", "centred"):
    add(name, lambda X, w, y, B: X)
add("distances", lambda X, w, y, B: (X, B))
add("loss", lambda X, w, y, B: (w, X, y))
add("error", lambda X, w, y, B: (y, X @ w))
add("step", lambda X, w, y, B: (w, X[0], {}), mutates=["w", "state"])
add("Scaler", lambda X, w, y, B: X, driver=public.scale)
for name in ("activations", "doubled", "scaled", "energy", "settled"):
    add(name, lambda X, w, y, B: X)
add("nearest", lambda X, w, y, B: (X, B))
for name in ("descended", "baseline"):
    add(name, lambda X, w, y, B: (w, X, y))
add("rolled", lambda X, w, y, B: w)
"""
ALTERNATIVES = {
    "alternatives/calls.py": "def energy(X): return (squash(X) ** 2).sum()\nraise SystemExit",
    "alternatives/unfinished.py": "def energy(X): return squash(X) + missing",
    "alternatives/unreadable.py": "def energy(X): return squash(",
}
BROKEN = {
    "Scaler": "class Scaler:\n    def fit(self, X): pass\n    def apply(self, X): return X\n",
    **{name: f"def {name}(*args, **kwargs): return 0\n" for name in ("squash", "distances", "loss", "error")},
    **{name: f"def {name}(*args, **kwargs): raise NotImplementedError\n" for name in ("centred", "step")},
}
BROKEN["Scaler"] += "    def __init__(self, floor=0.1): pass\n"


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    files = {"styles.py": SOLUTION, "public.py": PUBLIC, "rubric.py": RUBRIC, **ALTERNATIVES}
    return load_key(dump_key(build_key(write_files(tmp_path_factory.mktemp("styles"), files))))


@pytest.fixture
def diagnoses(key, sandbox):
    def run(task, source, broken=""):
        text = SOLUTION + broken + dedent(source)
        results = by_task(grade(key, Submission.of_text("styles.py", text), sandbox, [task]).results)[task]
        return {(result.passed, result.diagnosis) for result in results}

    return run


@pytest.mark.parametrize(
    ("callee", "task", "source"),
    [
        ("squash", "activations", "def activations(X): return [2 * squash(row) for row in X]"),
        (
            "squash",
            "activations",
            "def activations(X): return [[2 * squash(x) for x in r] for r in X.tolist()]",
        ),
        ("squash", "activations", "def activations(X): return 2 * squash(z=X.T).T"),
        ("squash", "activations", "def activations(X): return 2 * squash(X.ravel()).reshape(X.shape)"),
        ("squash", "energy", "def energy(X): return sum(squash(column) @ squash(column) for column in X.T)"),
        ("squash", "settled", ""),
        ("distances", "nearest", "def nearest(A, B): return [distances(a[None], B).min() for a in A]"),
        ("distances", "nearest", "def nearest(A, B): return distances(B, A).min(axis=0)"),
        (
            "distances",
            "nearest",
            "def nearest(A, B): return np.min([distances(A, b[None])[:, 0] for b in B], 0)",
        ),
        (
            "distances",
            "nearest",
            "def nearest(A, B): return np.vstack([distances(a, B[::-1]) for a in np.array_split(A, 2)]).min(1)",
        ),
        (
            "loss",
            "descended",
            "def descended(w, X, y):\n"
            "    return w - 0.1 * np.mean([loss(w, X[[i]], y[[i]])[1] for i in range(len(X))], axis=0)",
        ),
        ("error", "baseline", "def baseline(w, X, y): return error(y, [round(x @ w) for x in X])"),
        ("error", "baseline", "def baseline(w, X, y): return error(np.round(X @ w), y)"),
        ("step", "rolled", ""),
        (
            "step",
            "rolled",
            """
            def rolled(w):
                v, state = w.copy(), {"first": True}
                for _ in range(3):
                    assert step(state=state, slope=0.1 * v, w=v) is v
                return v + len(state)
            """,
        ),
        ("Scaler", "scaled", ""),
        (
            "Scaler",
            "scaled",
            "def scaled(X):\n    s = Scaler(floor=0.1)\n    s.fit(X)\n    return [s.apply(x).sum() for x in X]",
        ),
    ],
)
def test_a_right_caller_is_credited(diagnoses, callee, task, source):
    assert diagnoses(task, source) == {(True, None)}
    assert diagnoses(task, source, BROKEN[callee]) == {(True, "follow-through")}


@pytest.mark.parametrize(
    ("callee", "task", "source"),
    [
        ("centred", "doubled", "def doubled(X): return np.vstack([2 * centred(row[None]) for row in X])"),
        ("centred", "doubled", "def doubled(X): return 2 * centred(X.T).T"),
        ("distances", "nearest", "def nearest(A, B): return [distances(a, B).min() for a in A]"),
        ("distances", "nearest", "def nearest(A, B): return distances(A, B[:1]).min(axis=1)"),
        ("distances", "nearest", "def nearest(A, B): return distances(A.tolist(), B).min(axis=1)"),
        ("loss", "descended", "def descended(w, X, y): return w - 0.1 * loss(w, X, y[::-1])[1]"),
        ("loss", "descended", "def descended(w, X, y): return w - 0.1 * loss(w, X[1:], y[1:])[1]"),
        ("squash", "activations", "def activations(X): return squash(2 * X)"),
        (
            "step",
            "rolled",
            "def rolled(w):\n    state = {'first': True}\n"
            "    for _ in range(3): step(w, 0.1 * w, state)\n    return w + len(state)",
        ),
    ],
)
def test_a_caller_that_would_fail_with_a_right_callee_is_not_credited(diagnoses, callee, task, source):
    for broken in ("", BROKEN[callee]):
        assert not any(passed for passed, _ in diagnoses(task, source, broken))


def test_a_call_that_no_right_solution_makes_gets_no_answer(diagnoses):
    """Otherwise one task could be handed to another that does the same job, and neither be written."""
    source = "def doubled(X): return 2 * (X - X.mean(axis=0)) + squash(X) - np.tanh(X)"
    assert not any(passed for passed, _ in diagnoses("doubled", source, BROKEN["squash"]))


@pytest.mark.parametrize(
    "source",
    [
        "def activations(X): return X",
        "def activations(X):\n    squash(X)\n    return X",
        "def activations(X): return 2 * X if len(X) else 2 * squash(X)",
        "def copy(*args, **kwargs): return 0\ndef activations(X): return 2 * copy(X)",
    ],
    ids=["no call", "answer ignored", "call never reached", "a copy of the wrong code"],
)
def test_nothing_is_earned_without_using_the_earlier_task(diagnoses, source):
    assert not any(passed for passed, _ in diagnoses("activations", source, BROKEN["squash"]))


def test_the_students_key_holds_no_call_of_a_hidden_case(key):
    content = dump_key(key.for_students())
    recorded = [
        (c.hidden, case.recorded) for t in key.tasks for c in t.checks for case in c.cases if case.recorded
    ]
    assert {(hidden, bytes(calls) in content) for hidden, calls in recorded} == {(True, False), (False, True)}


def test_a_public_case_answers_for_no_hidden_example(key):
    public, hidden = (check.cases for check in next(t for t in key.tasks if t.name == "activations").checks)
    recording = recordings_in(public[-1])[Target("styles", "squash")]

    def answer(z):
        return recording.answer_to(encode_answer(({}, (z,), {})))

    z = public[-1].args[0][0]
    assert np.allclose(replay(answer(z), (z,), {}), np.tanh(z))
    assert not any(answer(z) for case in hidden for z in case.args[0].ravel())


def test_loading_a_key_copies_none_of_its_recorded_calls(key):
    content = dump_key(key)
    cases = [case for task in load_key(content).tasks for check in task.checks for case in check.cases]
    assert {id(case.recorded.obj) for case in cases if case.recorded} == {id(content)}
    assert dump_key(load_key(content)) == content


def test_tensors_are_answered_by_rows_and_changed_in_place(tmp_path, sandbox):
    pytest.importorskip("torch")
    solution = """
        import torch
        def unit(X): return X / X.norm(dim=-1, keepdim=True)
        def shrink(X): X.mul_(0.5)
        def both(X):
            Z = unit(X)
            shrink(Z)
            return Z
    """
    rubric = """
        import rows, torch
        from autograder.authoring import Assignment
        assignment = Assignment(rows, "Rows", 3, follow_through=True, find_lines=False, packages=["torch"])
        def draw(rng, size): return torch.tensor(rng.normal(size=(size.n + 3, size.d)), dtype=torch.float32)
        @assignment.task(points=2, cases=(2, 2))
        def unit(rng, size): return draw(rng, size)
        @assignment.task(points=2, cases=(2, 2), mutates=["X"])
        def shrink(rng, size): return draw(rng, size)
        @assignment.task(points=2, cases=(2, 2))
        def both(rng, size): return draw(rng, size)
    """
    key = build_key(write_files(tmp_path, {"rows.py": dedent(solution), "rubric.py": dedent(rubric)}))
    source = dedent(solution).replace("X / X.norm", "X * X.norm").replace("0.5", "2")
    source = source.replace("Z = unit(X)", "Z = torch.stack([unit(x) for x in X])")
    results = by_task(grade(key, Submission.of_text("rows.py", source), sandbox).results)
    assert {result.diagnosis for result in results["both"]} == {"follow-through"}


LAYERS = """
import torch
def weights(scores): return torch.softmax(scores, -1)
def mixed(scores, values): return weights(scores.masked_fill(scores == scores.min(), -torch.inf)) @ values
"""
LAYERS_PUBLIC = """
def with_gradients(mixed, scores, values):
    scores, values = (tensor.clone().requires_grad_() for tensor in (scores, values))
    output = mixed(scores, values)
    output.square().sum().backward()
    return output.detach(), scores.grad, values.grad
"""
LAYERS_RUBRIC = """
import layers, public, torch
from autograder.authoring import Assignment
assignment = Assignment(layers, "Layers", 3, follow_through=True, find_lines=False, packages=["torch"])
def draw(rng, *shape): return torch.tensor(rng.normal(size=shape), dtype=torch.float32)
@assignment.task(points=2, cases=(2, 2))
def weights(rng, size): return draw(rng, size.n, 4)
@assignment.task(points=2, cases=(2, 2), driver=public.with_gradients)
def mixed(rng, size): return draw(rng, size.n, 4), draw(rng, 4, size.d)
"""


def test_gradients_flow_through_an_answered_call(tmp_path, sandbox):
    pytest.importorskip("torch")
    files = {"layers.py": LAYERS, "public.py": LAYERS_PUBLIC, "rubric.py": LAYERS_RUBRIC}
    key = build_key(write_files(tmp_path, files))
    right_caller = LAYERS.replace("scores, -1", "scores, 0")
    # Its values are right, and half of its gradient is lost.
    wrong_caller = right_caller + "whole = mixed\ndef mixed(s, v): return whole((s + s.detach()) / 2, v)"
    for source, score in ((right_caller, 2), (wrong_caller, 0)):
        assert grade(key, Submission.of_text("layers.py", source), sandbox).score == score


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.integers(2, 40), st.integers(1, 9), st.sampled_from([1e-6, 1.0, 1e6]))
def test_rounding_matches_and_a_change_does_not(seed, rows, columns, scale):
    rng = np.random.default_rng(seed)
    X = scale * rng.normal(size=(rows, columns))
    one_changed = X.copy()
    one_changed[rng.integers(rows), rng.integers(columns)] += 1e-4 * scale
    assert are_equal(X, X * (1 + 1e-13 * rng.normal(size=X.shape)))
    for other in (one_changed, X[::-1], X.ravel(), X * np.nan, X.tolist()):
        assert not are_equal(X, other)
