"""Accepted conventions, changed arguments, keywords and variables, graded in real hosts."""

import numpy as np
import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.submission import Submission
from tests.support import write_files

TEMPLATE = """
import numpy as np

def ridge(w, reg):
    return w.sum() + {loss} * reg * w @ w, 1 + {gradient} * reg * w

def penalty(w, reg):
    return {penalty} * reg * w @ w

def spread(x):
    return x.std(ddof={ddof})

def step(w, state, rate=1.0):
    {update}
    return w - rate * state["v"]

total = {total}
counts = {counts}
"""
RIGHT = {
    "loss": 1,
    "gradient": 2,
    "penalty": 1,
    "ddof": 0,
    "update": 'state["v"] = state["v"] + w',
    "total": 4321.5,
    "counts": {"secret": 3, "word": 1},
}
HALVED = {"loss": 0.5, "gradient": 1, "penalty": 0.5}
RUBRIC = """
import kit
from autograder.authoring import Args, Assignment

assignment = Assignment(kit, title="Kit", seed=3)

@assignment.task(points={"loss": 4, "gradient": 4})
def ridge(rng, size):
    return rng.normal(size=size.d), size.pick(0.0, 2.5)

@ridge.accept
def half(w, reg):
    return w.sum() + reg * w @ w / 2, 1 + reg * w

@ridge.mistake("The gradient lacks the penalty.")
def no_penalty(w, reg):
    return w.sum() + reg * w @ w, 1 + 0 * w

@assignment.task(points=4)
def penalty(rng, size):
    return rng.normal(size=size.d), 2.5

@penalty.accept
def half(w, reg):
    return reg * w @ w / 2

@assignment.task(points=4)
def spread(rng, size):
    return rng.normal(size=size.n)

@spread.accept
def unbiased(x):
    return x.std(ddof=1)

@assignment.task(points=4, mutates=["state"])
def step(rng, size):
    return Args(rng.normal(size=size.d), {"v": rng.normal(size=size.d)}, rate=0.5)

total = assignment.value("total", points=2)

@total.accept
def rounded_down():
    return 4321.0

assignment.value("counts", points=2)
"""


def source(**changes):
    return TEMPLATE.format(**RIGHT | changes)


@pytest.fixture(scope="module")
def graded(tmp_path_factory, sandbox):
    key = build_key(write_files(tmp_path_factory.mktemp("kit"), {"kit.py": source(), "rubric.py": RUBRIC}))
    return lambda only=(), **changes: grade(
        key, Submission.of_text("kit.py", source(**changes)), sandbox, only
    )


def failures(report):
    return [result for result in report.results if not result.passed]


@pytest.mark.parametrize("changes", [{}, HALVED, {"ddof": 1}, HALVED | {"ddof": 1}, {"total": 4321}])
def test_a_convention_that_is_kept_earns_full_marks(graded, changes):
    assert graded(**changes).score == 24


def test_a_halved_penalty_with_an_unhalved_gradient_fails(graded):
    failed = failures(graded(loss=0.5))
    assert [(result.check, result.diagnosis) for result in failed] == [("loss", "conventions-disagree")] * 2
    assert (
        'Your loss follows the convention "half", but your gradient follows the standard' in failed[0].message
    )


@pytest.mark.parametrize("only", [(), ["penalty"]])
def test_tasks_must_agree_even_when_one_is_graded_alone(graded, only):
    failed = failures(graded(only, **HALVED | {"penalty": 1}))
    assert {(result.task, result.diagnosis) for result in failed} == {("penalty", "conventions-disagree")}
    assert 'your ridge follows the convention "half"' in failed[0].message


def test_hidden_cases_do_not_choose_the_convention(graded):
    failed = failures(graded(ddof="int(x[0] != round(x[0], 6))"))
    assert [(result.task, result.hidden) for result in failed] == [("spread", True)]


def test_causes_are_found_under_the_students_convention(graded):
    assert {result.diagnosis for result in failures(graded(**HALVED | {"penalty": -0.5}))} == {"sign-flipped"}
    assert {(r.check, r.diagnosis) for r in failures(graded(gradient=0))} == {("gradient", "no-penalty")}


def test_an_argument_that_should_change_is_part_of_the_answer(graded):
    public, hidden = failures(graded(update='state = {"v": state["v"] + w}'))
    assert public.diagnosis == hidden.diagnosis == "not-updated" and "`state`" in public.message
    assignment, call, *_ = public.example.splitlines()
    assert call.endswith(", state, rate=0.5)")
    names = {}
    exec(f"{source()}\n{assignment}\nbefore = state['v']\n{call}", names)
    assert not np.allclose(names["state"]["v"], names["before"])


def test_any_other_argument_must_stay_as_it_is(graded):
    public, _ = failures(graded(update='state["v"] = state["v"] + w; old, w = w, w.copy(); old[0] = 9'))
    assert public.diagnosis == "changed-arguments" and "`w`" in public.message


def test_what_is_shown_of_a_variable_does_not_depend_on_its_value(graded):
    wrong = graded(total=7, counts={"a": 0, "b": 0})
    assert wrong.public == graded().public
    assert {(result.task, result.hidden) for result in failures(wrong)} == {("total", True), ("counts", True)}
    assert not any("secret" in result.message or "total(" in result.example for result in wrong.results)


def test_a_variable_of_the_wrong_form_is_told_at_once(graded):
    shown = [result for result in graded(total=[1, 2], counts="'x'").public if not result.passed]
    assert [(result.message, result.example) for result in shown] == [
        ("Your total should be a single number, but is a list or array of 2 items.", ""),
        ("Your counts should be a dict of 2 items, but is a str.", ""),
    ]


TWO_FILES = """
import first, second
from autograder.authoring import Assignment

assignment = Assignment([first, second], title="Two", seed=3)

@assignment.task(points=8)
def loss(rng, size):
    return rng.normal(size=size.d)

@assignment.task(points=4)
def gradient(rng, size):
    return rng.normal(size=size.d)

@loss.accept
def half(w):
    return w @ w / 2

@gradient.accept
def half(w):
    return w
"""


def test_a_convention_holds_across_files(tmp_path, sandbox):
    def files(loss, gradient):
        body = "(w):\n    # BEGIN SOLUTION\n    return {}\n    # END SOLUTION\n"
        return {
            "first.py": "def loss" + body.format(loss),
            "second.py": "def gradient" + body.format(gradient),
        }

    key = build_key(write_files(tmp_path, {**files("w @ w", "2 * w"), "rubric.py": TWO_FILES}))
    halved = files("w @ w / 2", "w")
    assert grade(key, Submission.of_files(halved), sandbox).score == 12
    assert grade(key, Submission.of_files(files("w @ w / 2", "2 * w")), sandbox).score == 8
    assert grade(key, Submission.of_files({"second.py": halved["second.py"]}), sandbox).score == 4
