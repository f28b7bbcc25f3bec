"""Values that are easily damaged on the way to a verdict, and feedback that could give a hidden case away."""

import json
import re

import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.report.results import to_results
from autograder.submission import Submission
from tests.support import write_files

SOLUTION = """
import numpy as np
from collections import Counter

def share(labels, label): return np.mean(labels == label)
def hide(x): return np.ma.masked_less(x, 0) * 2
def next_day(days): return days + np.timedelta64(1, "D")
def power(n): return 3**n
def powers(n): return np.array([3**n, 1])
def mixed(n): return [0.5, 3**n]
def count(words): return dict(Counter(words))
def shift(x, by): return x + by
def halves(x): return x / 2
def row_sums(X): return X.sum(axis=1)
"""
PUBLIC = """
import numpy as np

def careless(result, case):
    expected = case.expected
    expected *= -1
    case.args[0][:] = 0
    return np.allclose(-result, expected)
"""
RUBRIC = """
import numpy as np
import kit, public
from autograder.authoring import Assignment, exact

assignment = Assignment(kit, title="Kit", seed=3)
task, exact_task = assignment.task(points=4), assignment.task(points=4, judge=exact)

@task
def share(rng, size): return rng.choice(["spam", "ham"], size.n), "spam"
@task
def hide(rng, size): return np.ma.array(rng.normal(size=size.n), mask=np.arange(size.n) == 1)
@task
def next_day(rng, size): return np.datetime64("2024-01-01") + rng.integers(99, size=size.n)
@exact_task
def power(rng, size): return size.pick(36, 37, 38)
@exact_task
def powers(rng, size): return size.pick(36, 37, 38)
@exact_task
def mixed(rng, size): return size.pick(36, 37, 50)
@task
def count(rng, size): return [f"w{n}" for n in rng.integers(10**6, 10**7, size=3)] * 2
@task
def shift(rng, size): return rng.normal(size=size.n), size.pick(0, 7654321 if size.hidden else 1, 2)
@assignment.task(points=4, judge=public.careless)
def halves(rng, size): return rng.normal(size=size.n)
@assignment.task(points=4, loop_free=4)
def row_sums(rng, size): return rng.normal(size=(size.n, size.d))
"""


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    files = {"kit.py": SOLUTION, "public.py": PUBLIC, "rubric.py": RUBRIC}
    return build_key(write_files(tmp_path_factory.mktemp("kit"), files))


@pytest.fixture
def graded(key, sandbox):
    def run(source):
        task = re.match(r"def (\w+)", source)[1]
        return grade(key, Submission.of_text("kit.py", SOLUTION + source), sandbox, [task])

    return run


@pytest.mark.parametrize(
    ("source", "score"),
    [
        ("def share(labels, label): return (labels == label).sum() / labels.size", 4),
        ("def share(labels, label): return 0.0", 0),
        ("def hide(x): return np.ma.array(2 * x.filled(99), mask=x.mask | (x.data < 0))", 4),
        ("def hide(x): return np.ma.array(2 * x.data, mask=x.data < 0)", 0),
        ("def hide(x): return (np.ma.masked_less(x, 0) * 2).data", 0),
        ("def shift(x, by): return np.ma.array(x, mask=True)", 0),
        ("def next_day(days): return days.astype('M8[h]') + 24", 4),
        ("def next_day(days): return days", 0),
        ("def power(n): return np.int64(3) ** n", 4),
        ("def power(n): return 3**n + 1", 0),
        ("def power(n): return 3.0**n", 0),
        ("def powers(n): return np.array([3**n, 1], np.uint64)", 4),
        ("def powers(n): return np.array([3**n + 1, 1], np.uint64)", 0),
        ("def mixed(n): return (1 / 2, 3**n)", 4),
        ("def mixed(n): return [0.5, 3**n + 1]", 0),
        ("def row_sums(X): return np.array(list(map(sum, X)))", 4),
        ("def row_sums(X): return sum(map(np.positive, X.T))", 8),
    ],
)
def test_scores(graded, source, score):
    assert graded(source).score == score


def test_an_integer_that_is_off_by_one_gets_no_false_cause(graded):
    assert {result.diagnosis for result in graded("def powers(n): return [3**n + 1, 1]").results} == {None}


def test_a_failing_call_with_strings_or_a_mask_can_be_pasted(graded):
    for task in ("share", "hide", "next_day"):
        call = graded(f"def {task}(*args): return 7").results[0].example.partition("\n")[0]
        names = {}
        exec(SOLUTION, names)
        assert eval(call, names) is not None


def test_a_judge_cannot_change_a_case_for_the_next_student(graded):
    source = "def halves(x): return x * 0.5 + 1e-12"
    assert [graded(source).score for _ in range(3)] == [4, 4, 4]


@pytest.mark.parametrize(
    "source",
    [
        "def count(words): return {word.upper(): 2 for word in words}",
        "def count(words): return dict.fromkeys(words, 1)",
        "def count(words): return dict.fromkeys(words)",
        "def count(words): return dict.fromkeys(words, np.nan)",
        "def count(words): return dict.fromkeys(words, [2, 2])",
        "def shift(x, by): return x + by % 1000",
        "def shift(x, by): return x + by * (by > 1000)",
    ],
)
def test_no_hidden_input_is_quoted(graded, source):
    hidden = [test for test in to_results(graded(source))["tests"] if test["visibility"] != "visible"]
    assert hidden[0]["score"] == 0
    assert not re.search(r"\d{7}|7\.654", json.dumps(hidden))
