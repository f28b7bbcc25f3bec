"""Functions that no single edit makes right."""

import numpy as np
import pytest

from autograder.authoring.cache import cached_key
from autograder.grading import grade
from autograder.localize import goals
from autograder.submission import Submission
from tests.localize.course import line_with, spoiled, with_body, write_course
from tests.support import write_files

MOMENTS = """\
import numpy as np

def moments(X):
    centre = np.mean(X, axis=1, keepdims=True)
    scale = np.std(X, axis=1, keepdims=True)
    Z = (X - centre) / scale
    first = np.sin(Z)
    second = np.tanh(Z)
    third = np.exp(Z)
    fourth = np.cos(Z)
    return first, second, third, fourth
"""
MOMENTS_RUBRIC = """
import work
from autograder.authoring import Assignment

assignment = Assignment(work, title="Moments", seed=11)

@assignment.task(points=4)
def moments(rng, size):
    return rng.normal(size=(size.n, size.d + 2))
"""
NOT_ALL = "Wrong values come from"
ONLY_RAISED = "That is where the error was raised."


def quoted(result):
    """Return the numbers of the lines that the search points to."""
    places = result.message.partition("Look at th")[2].splitlines()[1:]
    return [int(place.partition(":")[0].removeprefix("work.py, line ")) for place in places]


def lines_with(source, *texts):
    return [line_with(text, source) for text in texts]


def test_a_fault_is_found_on_a_case_where_the_other_plays_no_part(failures):
    source = spoiled(("X.T @ errors", "X.T @ y"), ("2 * reg * w", "reg * np.cumsum(w) ** 3"))
    (result,) = failures(source, "ridge")
    assert quoted(result) == lines_with(source, "X.T @ y")
    assert NOT_ALL in result.message and "small change" not in result.message


@pytest.mark.parametrize(
    ("expected", "is_evidence"),
    [(0.1234567, True), (np.array([0.5, 0.25, 1.5]), True), (0.25, False), (np.arange(9), False)],
)
def test_one_case_is_evidence_only_if_no_edit_gets_it_right_by_luck(expected, is_evidence):
    assert goals._is_hard_to_hit(expected) is is_evidence


@pytest.mark.parametrize(
    ("task", "source", "text"),
    [
        ("ridge", spoiled(("2 * reg * w", "reg * np.cumsum(w) ** 3")), "np.cumsum"),
        ("ridge", spoiled(("2 * X.T @ errors / n", "np.cos(X.T @ errors) ** 3")), "np.cos"),
        (
            "halved",
            with_body("halved", "n = 2 * len(x) // 2\nout = np.cos(x[:n]) ** 3\nreturn out"),
            "np.cos",
        ),
    ],
    ids=["idle on the cases that are right", "not in the part that is right", "beside a size that is right"],
)
def test_the_only_line_behind_the_wrong_values_is_quoted_with_no_repair(failures, task, source, text):
    (result,) = failures(source, task)
    assert quoted(result) == lines_with(source, text) and NOT_ALL in result.message


def test_a_right_penalty_is_not_blamed_for_a_step_that_is_missing(failures):
    (result,) = failures(spoiled(("2 * X.T @ errors / n", "0 * w")), "ridge")
    assert result.line is None


def test_a_line_that_hands_on_another_tasks_wrong_values_is_not_their_source(failures):
    body = "return w0 - np.cos(ridge(w0, X, y, 0.5)[1]) ** 3"
    source = spoiled(("2 * X.T @ errors / n", "np.cos(X.T @ errors) ** 3"), source=with_body("descend", body))
    assert {result.task: result.line for result in failures(source)}["descend"] is None


def test_the_same_slip_on_two_lines_gets_both(failures):
    body = """
        above, below = x > 0, x < 0
        first = x * above // 2
        second = x * below // 2
        return first + second
    """
    source = with_body("halved", body)
    (result,) = failures(source, "halved")
    assert quoted(result) == lines_with(source, "first =", "second =")
    assert "A small change to each" in result.message


def test_the_same_slip_twice_on_a_line_gets_that_line(failures):
    body = "above, below = x > 0, x < 0\nout = x * above // 2 + x * below // 2\nreturn out"
    source = with_body("halved", body)
    (result,) = failures(source, "halved")
    assert quoted(result) == lines_with(source, "out =") and "A small change" in result.message


def test_two_sizes_that_are_floats_are_blamed_and_not_the_line_that_raises(failures):
    body = """
        n, d = X.shape
        rows = 2 * n / 2
        columns = 2 * d / 2
        squares = np.zeros((rows, columns))
        squares += centred(X) ** 2
        return squares.sum() / len(X)
    """
    source = with_body("spread", body)
    (result,) = failures(source, "spread")
    assert quoted(result) == lines_with(source, "rows =", "columns =")
    assert result.line == line_with("rows =", source) and ONLY_RAISED in result.message


@pytest.mark.parametrize(
    "body",
    [
        "sums = np.cumsum(x)[1:]\nreturn np.cos(sums + x) ** 3",
        "out = np.outer(x, x)\nassert out.shape == (len(x) + 7,)\nreturn out",
    ],
    ids=["an earlier line's value", "an assertion"],
)
def test_a_line_that_may_only_have_raised_is_not_given_as_the_place(failures, body):
    (result,) = failures(with_body("halved", body), "halved")
    assert result.outcome == "error" and result.line is None
    assert result.message.endswith(f"{ONLY_RAISED} Its cause may be on another line.")


def test_a_name_that_is_not_defined_is_the_fault_of_its_line(failures):
    source = with_body("halved", "out = 0 * x\nfor i in range(len(x)):\n    out[i] = half(x[i])\nreturn out")
    (result,) = failures(source, "halved")
    assert result.line == line_with("half(x", source) and ONLY_RAISED not in result.message


def test_a_variable_that_is_still_none_may_stand_for_any_other(failures):
    source = with_body("halved", "out = None\nn = len(x)\nout = out[:n] / 2\nreturn out")
    (result,) = failures(source, "halved")
    assert quoted(result) == lines_with(source, "out[:n]")


@pytest.fixture
def lines_in_moments(tmp_path, sandbox):
    """Return a function from changes of `MOMENTS` to the text of the lines that are quoted."""
    course = write_files(tmp_path / "work", {"work.py": MOMENTS, "rubric.py": MOMENTS_RUBRIC})

    def of(*changes):
        source = spoiled(*changes, source=MOMENTS)
        (result,) = grade(cached_key(course), Submission.of_text("work.py", source), sandbox).public
        return [source.splitlines()[number - 1].strip().partition(" =")[0] for number in quoted(result)]

    return of


def test_the_same_slip_in_two_different_functions_gets_both_lines(lines_in_moments):
    changes = [(f"np.{name}(X, axis=1, keepdims=True)", f"np.{name}(X, axis=0)") for name in ("mean", "std")]
    assert lines_in_moments(*changes) == ["centre", "scale"]


def test_a_change_that_mends_several_pieces_counts_though_it_moves_another(lines_in_moments):
    assert lines_in_moments(("X - centre", "X + centre"), ("np.cos(Z)", "np.cos(Z).cumsum() ** 3")) == ["Z"]


def test_many_lines_that_share_a_wrong_value_are_not_each_blamed(lines_in_moments):
    assert lines_in_moments(("(X - centre) / scale", "X")) == []


def test_a_sum_that_is_returned_in_a_tuple_is_blamed_where_it_is_added_up(failures):
    body = """
        errors = X @ w - y
        total = 0.0
        for i in range(len(y)):
            total += errors[i] ** 2 + reg * w @ w
        return total, 2 * X.T @ errors / len(y) + 2 * reg * w
    """
    source = with_body("ridge", body)
    (result,) = failures(source, "ridge")
    assert quoted(result) == lines_with(source, "total +=")


def test_a_missing_penalty_belongs_after_the_loop(failures):
    body = """
        errors = X @ w - y
        loss = 0.0
        for error in errors:
            loss += error**2
        loss /= len(y)
        return loss, 2 * X.T @ errors / len(y) + 2 * reg * w
    """
    source = with_body("ridge", body)
    (result,) = failures(source, "ridge")
    assert quoted(result) == lines_with(source, "loss /=")


def test_code_that_shows_no_convention_yet_may_be_repaired_to_any(tmp_path, sandbox, private_cache):
    course = write_course(tmp_path / "work")
    with (course / "rubric.py").open("a") as rubric:
        rubric.write(
            "\n@halved.accept\ndef falling(x):\n    return np.cumsum(x) ** 3\n\nimport numpy as np\n"
        )
    source = with_body("halved", "sums = np.cumsum(x)\nreturn sums ** 2")
    (result,) = grade(cached_key(course), Submission.of_text("work.py", source), sandbox, ["halved"]).public
    assert quoted(result) == lines_with(source, "sums ** 2")


def test_a_result_with_extra_members_blames_no_line_that_computes_one(failures):
    body = """
        count = np.sum(y == y)
        errors = X @ w - y
        spread = np.std(errors)
        loss = errors @ errors / len(y) + reg * w @ w
        gradient = 2 * X.T @ errors / len(y) + 2 * reg * w
        return count, spread, errors, loss, gradient
    """
    source = with_body("ridge", body)
    results = failures(source, "ridge")
    assert results and all(set(quoted(result)) <= {line_with("return count", source)} for result in results)
