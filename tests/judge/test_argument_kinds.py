"""Follow-through answers a call only if a right earlier task would have given that answer to it."""

import numpy as np
import pytest

from autograder.authoring import calling
from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.judge.digests import are_equal
from autograder.key.store import dump_key, load_key
from autograder.submission import Submission
from tests.support import write_files

SOLUTION = """
import numpy as np

def head(x, count, scale=1):
    return scale * x[:count]

def shuffled(x, seed):
    return np.random.default_rng(seed).permutation(x)

def turned(z):
    return np.angle(z)

class Window:
    def __init__(self, shape):
        self.shape = shape
    def move(self, x):
        self.seen = np.resize(x, self.shape)
        return self

class Table:
    def __init__(self, x):
        self.x, self.log = x, None
    def ends(self, at):
        return self.x[:, at] if self.log is None else None

def after(state):
    return tuple(at + 1 for at in state)

def diagonal(x):
    return x.reshape(2, -1)[after((0, 0))]

def rows(x):
    return pick(x.reshape(2, -1), np.arange(2))

def listed_rows(x):
    return pick(x.reshape(2, -1), [1, 0])

def edges(x):
    return Table(x.reshape(2, -1)).ends([0, -1])

def pick(X, at):
    return X[at]

def leader(scores):
    return next(iter(scores))

def corner(x):
    return pick(x.reshape(2, -1), (0, 1))

def best(x):
    return leader({f"at {i}": x[i] for i in np.argsort(-x)})

def half(x):
    return head(x, len(x) // 2, 2)

def first(x, seed):
    return shuffled(x, seed)[:3]

def phase(x):
    return turned(x[0] + 1j * x[1])

def window(x):
    return Window((2, 3)).move(x).seen
"""
PUBLIC = "def moved(Window, x): return Window((1, 2)).move(x).seen"
PUBLIC += "\ndef ends(Table, x): return Table(x[None]).ends([1])"
RUBRIC = """
import kinds
import public
from autograder.authoring import Assignment

assignment = Assignment(kinds, title="Kinds", seed=5, follow_through=True, find_lines=False)

def add(name, draw=lambda x, seed: x, **options):
    def generator(rng, size):
        return draw(rng.normal(size=2 * size.n), int(rng.integers(2**30, 2**31)))
    generator.__name__ = name
    assignment.task(points=2, cases=(2, 2), **options)(generator)

add("head", lambda x, seed: (x, 3))
add("shuffled", lambda x, seed: (x, seed))
add("turned", lambda x, seed: x + 1j)
add("move", target="Window.move", driver=public.moved)
add("pick", lambda x, seed: (x, 1))
add("leader", lambda x, seed: {str(seed): 1, "other": 2})
add("ends", target="Table.ends", driver=public.ends)
add("after", lambda x, seed: ((seed, 1),))
add("diagonal")
add("rows")
add("listed_rows")
add("edges")
add("corner")
add("best")
add("half")
add("first", lambda x, seed: (x, seed))
add("phase")
add("window")
"""
BROKEN = "def head(x, count, scale=1): pass\ndef shuffled(x, seed): pass\ndef turned(z): pass\n"
BROKEN += "def pick(X, at): pass\ndef leader(scores): pass\n"
BROKEN += "def after(state): pass\nTable.ends = lambda self, at: None\n"
BROKEN += "Window.move = lambda self, x: None\n"


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    files = {"kinds.py": SOLUTION, "public.py": PUBLIC, "rubric.py": RUBRIC}
    return load_key(dump_key(build_key(write_files(tmp_path_factory.mktemp("kinds"), files))))


@pytest.mark.parametrize(
    ("task", "source", "score"),
    [
        ("half", "def half(x): return head(x, np.int64(len(x) / 2), 2.0)", 2),
        ("half", "def half(x): return head(x, len(x) / 2, 2)", 0),
        ("half", "def half(x): return head(x, count=np.ceil(len(x) / 2), scale=2)", 0),
        ("first", "def first(x, seed): return shuffled(x, np.int64(seed))[:3]", 2),
        ("first", "def first(x, seed): return shuffled(x, seed + 1)[:3]", 0),
        ("corner", "", 2),
        ("corner", "def corner(x): return pick(x.reshape(2, -1), [0, 1])", 0),
        ("rows", "def rows(x): return pick(x.reshape(2, -1), [0, 1])", 2),
        ("rows", "def rows(x): return pick(x.reshape(2, -1), (0, 1))", 0),
        ("listed_rows", "def listed_rows(x): return pick(x.reshape(2, -1), np.array([1, 0]))", 2),
        ("listed_rows", "def listed_rows(x): return pick(x.reshape(2, -1), np.linspace(1, 0, 2))", 0),
        ("diagonal", "def diagonal(x): return x.reshape(2, -1)[after(np.zeros(2, int))]", 2),
        ("diagonal", "def diagonal(x): return x.reshape(2, -1)[after(np.zeros(2))]", 0),
        ("diagonal", "def diagonal(x): return x.reshape(2, -1)[after((0.0, 0.0))]", 0),
        ("edges", "def edges(x): return Table(x.reshape(2, -1)).ends((0, -1))", 2),
        ("edges", "def edges(x): return Table(x.reshape(2, -1)).ends(np.array([0, -1]))", 2),
        ("best", "", 2),
        ("best", "def best(x): return leader({f'at {i}': x[i] for i in np.argsort(x)})", 0),
        ("phase", "def phase(x): return turned(complex(*x[:2]))", 2),
        ("phase", "def phase(x): return turned(x[0] - 1j * x[1])", 0),
        ("window", "def window(x): return Window([2, 3]).move(x).seen", 2),
        ("window", "def window(x): return Window((2, 6 / 2)).move(x).seen", 0),
    ],
)
def test_a_caller_scores_as_it_would_with_right_earlier_tasks(key, sandbox, task, source, score):
    for earlier in ("", BROKEN):
        submission = Submission.of_text("kinds.py", SOLUTION + earlier + source)
        assert grade(key, submission, sandbox, [task]).score == score


@pytest.mark.parametrize(
    ("value", "other"),
    [
        (2**62, np.int64(2**62 + 1)),
        (np.int64(2**62), 2**62 + 1),
        (10**400, 10**400 + 1),
        (1_700_000_000 + np.arange(50), 1_700_000_001 + np.arange(50)),
        (np.full(9, 1e200), np.zeros(9)),
    ],
    ids=["int", "int64", "huge", "times", "overflow"],
)
def test_large_numbers_are_told_apart(value, other):
    assert are_equal(value, value)
    assert not are_equal(value, other)


DATES = """
import pandas as pd

def since(series, day):
    return series[series.index >= day]

def total(series):
    return since(series, series.index[2]).sum()
"""
DATES_RUBRIC = """
import pandas as pd
import dates
from autograder.authoring import Assignment

assignment = Assignment(dates, title="Dates", seed=5, packages=["pandas"], follow_through=True, find_lines=False)

@assignment.task(points=2, cases=(1, 1))
def since(rng, size):
    return draw(rng, size), pd.Timestamp("2024-01-02")

@assignment.task(points=2, cases=(1, 1))
def total(rng, size):
    return draw(rng, size)

def draw(rng, size):
    return pd.Series(rng.normal(size=size.n), pd.date_range("2024-01-01", periods=size.n))
"""


def test_one_task_may_pass_another_a_timestamp(tmp_path, sandbox):
    pytest.importorskip("pandas")
    key = build_key(write_files(tmp_path, {"dates.py": DATES, "rubric.py": DATES_RUBRIC}))
    wrong_since = DATES.replace(">=", ">")
    for source, score in ((wrong_since, 2), (wrong_since.replace("[2]", "[3]"), 0)):
        assert grade(key, Submission.of_text("dates.py", source), sandbox).score == score


SLOW = """
import time

def fit(x, y):
    end = time.process_time() + 0.04
    while time.process_time() < end:
        sum(range(1000))
    return x.sum() * y.cumsum()

def predict(x, y):
    return 2 * fit(x, y)
"""
SLOW_RUBRIC = """
import slow
from autograder.authoring import Assignment

assignment = Assignment(slow, title="Slow", seed=5, follow_through=True, find_lines=False)

@assignment.task(points=2, cases=(1, 1))
def fit(rng, size):
    return rng.normal(size=size.n), rng.normal(size=size.n)

@assignment.task(points=2, cases=(1, 1), seconds=0.3)
def predict(rng, size):
    return rng.normal(size=size.n), rng.normal(size=size.n)
"""


def test_a_task_may_call_one_that_is_slow_but_within_the_limit(tmp_path, sandbox, monkeypatch):
    monkeypatch.setattr(calling, "_SPARE_SECONDS", 0)
    key = build_key(write_files(tmp_path, {"slow.py": SLOW, "rubric.py": SLOW_RUBRIC}))
    assert grade(key, Submission.of_text("slow.py", SLOW + "def fit(x, y): return y"), sandbox).score == 2
