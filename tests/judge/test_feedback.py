"""Feedback names the cause when it is sure, and never guesses."""

import numpy as np
import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.judge.compare import is_close
from autograder.report.text import report_text
from autograder.submission import Submission
from tests.support import write_files

RIDGE = "plain = ridge\ndef ridge(w, X, y, reg=0.0):\n    loss, dw = plain(w, X, y, reg)\n    return "


@pytest.mark.parametrize(
    ("task", "source", "slug", "words"),
    [
        ("lengths", "def lengths(X): return [sum(map(abs, row)) for row in X]", "l1", "L1 length"),
        ("axis_of", "def axis_of(X): return np.linalg.eigh(X.T @ X)[1][:, 0]", "last-axis", "last axis"),
        ("gram", "def gram(X, Z): return Z @ X.T", "transposed", "values are right"),
        ("row_means", "def row_means(X): return X.mean(1, keepdims=True)", "extra-axis", "(N, 1)"),
        ("row_means", "def row_means(X): return X.mean(0)", "wrong-axis", "`axis`"),
        ("row_means", "def row_means(X): return X.mean()", "wrong-axis", "`axis`"),
        ("softmax", "def softmax(Z): return Z[:, [0] * len(Z)]", "wrong-shape", "wrong shape"),
        ("row_means", "def row_means(X): return 0", "wrong-shape", "one number"),
        ("softmax", "def softmax(Z): return np.exp(Z) / np.exp(Z).sum(0)", "wrong-axis", "sums to 1"),
        ("row_means", "def row_means(X): return -X.mean(1)", "sign-flipped", "sign"),
        ("row_means", "def row_means(X): return X.sum(1)", "constant-factor", "times N, where N is the number of columns of `X`"),
        ("row_means", "def row_means(X): return X.mean(1) / (len(X) - 1)", "constant-factor", "divided by N - 1"),
        ("row_means", "def row_means(X): return X.mean(1) / 2", "constant-factor", "divided by 2"),
        ("row_means", "def row_means(X): return X.mean(1) / np.log(2)", "constant-factor", "ln 2"),
        ("row_means", "def row_means(X): return X.mean(1) * 1.7", "constant-factor", "1.7 times"),
        ("row_means", "def row_means(X): return X.mean(1) + 1", "constant-offset", "plus 1"),
        ("row_means", "def row_means(X): return X.mean(1) - 0.3", "constant-offset", "-0.3"),
        ("lengths", "def lengths(X): return (X**2).sum(1)", "squared", "square root missing"),
        ("lengths", "def lengths(X): return (X**2).sum(1) ** 0.25", "rooted", "square root of"),
        ("row_means", "def row_means(X): return X.mean(1).astype(int)", "truncated", "fractions"),
        ("row_means", "def row_means(X): return X.mean(1).round(3)", "imprecise", "rounding"),
        ("row_means", "def row_means(X): X.mean(1)", "nothing-returned", "`return`"),
        ("lengths", "def lengths(X):\n    return np.sqrt(-np.abs(X[:, 0]))", "not-finite", "return np.sqrt(-np.abs"),
        ("ridge", RIDGE + "dw, loss", "parts-swapped", "(loss, gradient)"),
        ("ridge", RIDGE + "loss", "wrong-parts", "(loss, gradient)"),
        ("ridge", RIDGE + "loss, dw**3", "gradient-wrong", "loss is right"),
        ("ridge", RIDGE + "loss + 3 * reg * w.sum(), dw", "depends-on-argument", "only when `reg` is 0"),
        ("ridge", RIDGE + "loss + (reg > 0), dw", "depends-on-argument", "Where it fails, your loss is the right answer plus 1"),
        ("row_means", "def row_means(X): return X.mean(1)[:2]", "wrong-shape", "expected an array of shape (4,)"),
        ("row_means", "def row_means(X): return X.mean(int(len(X) % 2))", "wrong-axis", "`axis`"),
        ("summary", "def summary(x): return {'low': 0}", "wrong-keys", "'sorted'"),
        ("longest", "def lengths(X): return X[:, 0]", "inherited", "right answers from your lengths: fix that one first"),
        ("classify", "def classify(X, y): return -X.T @ y", "score-too-low", "at least 0.9"),
    ],
)  # fmt: skip
def test_the_cause_is_named_in_public_and_hidden_checks(attempt, task, source, slug, words):
    report = attempt(task, source)
    for hidden in (False, True):
        assert next(r for r in report.results if r.hidden == hidden and not r.passed).diagnosis == slug
    assert words in report_text(report)


@pytest.mark.parametrize(
    ("error", "slugs"),
    [("1", ["constant-offset"] * 2), ("np.sin(x[0])", [None, None]), ("1e-4 * x.sum()", ["imprecise"] * 2)],
)
def test_a_wrong_term_is_not_called_imprecise_beside_large_values(tmp_path, sandbox, error, slugs):
    rubric = """import sums
from autograder.authoring import Assignment
assignment = Assignment(sums, "Sums", 3, find_lines=False)
@assignment.task(points=2)
def total(rng, size): return rng.normal(size=size.n)
@total.check("large", points=2, hint="Mind large values.")
def _(rng, size): return rng.uniform(1e3, 2e3, size=4)
"""
    solution = "import numpy as np\ndef total(x): return x.sum()"
    key = build_key(write_files(tmp_path, {"sums.py": solution, "rubric.py": rubric}))
    report = grade(key, Submission.of_text("sums.py", f"{solution} + {error}"), sandbox)
    assert [result.diagnosis for result in report.public] == slugs


@pytest.mark.parametrize(
    "body",
    [
        "X.max(axis=1)",  # Two mistakes match.
        "np.abs(X).sum(axis=1) + (len(X) > 10)",  # One matches only some cases.
        "np.sin(X[:, 0])",
    ],
)
def test_no_cause_is_guessed(attempt, body):
    results = attempt("lengths", f"def lengths(X): return {body}").results
    assert [(result.outcome, result.diagnosis) for result in results] == [("wrong", None)] * 2
    assert "expected" in results[0].example


def test_two_slips_at_once_are_each_named(attempt):
    results = attempt("ridge", RIDGE + "plain(w, X, y)[0], plain(w, X, y, reg / 2)[1]").results
    assert [result.diagnosis for result in results[:2]] == ["no-penalty", "half-gradient"]


@pytest.mark.parametrize(
    ("returned", "words"),
    [
        ("loss**2, dw**3", "is not the slope of your own loss"),
        ("loss**2, 2 * loss * dw", "does match your own loss"),
    ],
)
def test_a_gradient_is_compared_with_the_students_own_loss(attempt, returned, words):
    assert words in attempt("ridge", RIDGE + returned).results[1].message


def test_loss_earns_credit_without_a_gradient(attempt):
    report = attempt("ridge", RIDGE + "loss, None")
    assert [(result.check, result.score) for result in report.results[:2]] == [("loss", 1), ("gradient", 0)]


def test_overflow_costs_only_stability_and_shows_the_line_and_hint(attempt):
    report = attempt("softmax", "def softmax(Z):\n    e = np.exp(Z)\n    return e / e.sum(1)[:, None]")
    assert report.score == 4
    for words in ("NaN", "e = np.exp(Z)", "overflow", "Think of scores near 1000."):
        assert words in report_text(report)


@pytest.mark.parametrize(
    ("task", "source"),
    [
        ("lengths", "def lengths(X): return X[:, 0]"),
        ("Centre", "class Centre:\n    def fit(self, x): pass\n    def apply(self, x): return x"),
    ],
)
def test_the_example_can_be_pasted_and_is_the_smallest_case(attempt, kit, task, source):
    *setup, call = attempt(task, source).results[0].example.partition("\nexpected")[0].split("\n")
    namespace = {"np": np}
    exec("\n".join([source, *setup]), namespace)
    case = next(found for found in kit.tasks if found.name == task).checks[0].cases[0]
    assert is_close(eval(call, namespace), case.args[0][:, 0] if task == "lengths" else case.args[1])


def test_hidden_cases_are_shown_only_on_request(attempt):
    report = attempt("lengths", "def lengths(X): return np.linalg.norm(X, axis=1) + (len(X) == 11)")
    assert [result.passed for result in report.results] == [True, False]
    assert "np.array" not in report_text(report)
    assert "lengths(np.array" in report_text(report, show_hidden=True)


def test_one_wrong_formula_written_two_ways_has_one_fingerprint(attempt):
    bodies = ("np.sin(X).sum(1)", "[sum(np.sin(row[::-1])) for row in X]", "np.cos(X).sum(1)")
    first, second, third = (
        attempt("lengths", f"def lengths(X): return {b}").results[0].fingerprint for b in bodies
    )
    assert first == second != third


def test_a_mistake_is_named_though_a_later_case_crashes(attempt):
    source = "def lengths(X):\n    assert len(X) < 9\n    return np.abs(X).sum(axis=1)"
    result = attempt("lengths", source).results[0]
    assert (result.outcome, result.diagnosis) == ("error", "l1")
    assert "That is the L1 length." in result.message
    assert "AssertionError" in result.message


def test_a_custom_judge_shows_the_values(attempt):
    example = attempt("axis_of", "def axis_of(X): return np.ones(X.shape[1])").results[0].example
    assert "one right answer is [" in example
    assert "got [1.0, 1.0]" in example


@pytest.mark.parametrize(
    ("task", "source", "slug"),
    [
        ("summary", "def summary(x): return {10**5000: 0, (10**5000,): 0}", "wrong-keys"),
        (
            "summary",
            "def summary(x): return {'low': {10**5000}, 'sorted': [10**5000], 'name': 10**5000}",
            "wrong-type",
        ),
        (
            "gram",
            "def gram(X, Z):\n    import sys\n    counts = getattr(sys._getframe(1).f_locals.get('self'), '_counts', {})\n"
            "    counts['', 1, ''] = 10**5000 * (len(X) > 1000)\n    return X @ Z.T",
            "loop",
        ),
    ],
    ids=["key", "value", "line count"],
)
def test_an_integer_too_long_to_print_is_still_graded(attempt, task, source, slug):
    report = attempt(task, source)
    assert {result.diagnosis for result in report.results if not result.passed} == {slug}
    assert len(report_text(report, show_hidden=True)) < 10_000


def test_zeros_are_not_praised_as_the_slope_of_a_constant(attempt):
    text = report_text(attempt("ridge", "def ridge(w, X, y, reg=0.0): return 0.0, np.zeros_like(w)"))
    assert "zero everywhere" in text
    assert "does match" not in text


def test_a_column_that_was_broadcast_is_not_blamed_on_an_axis(tmp_path, sandbox):
    solution = "def step(W, b): return b - W[:, :1]"
    rubric = """
import work
from autograder.authoring import Assignment
assignment = Assignment(work, title="Work", seed=3, find_lines=False)
@assignment.task(points=1)
def step(rng, size):
    return rng.normal(size=(size.n, size.d)), rng.normal(size=(size.n, 1))
"""
    key = build_key(write_files(tmp_path, {"work.py": solution, "rubric.py": rubric}))
    report = grade(key, Submission.of_text("work.py", "def step(W, b): return b - W"), sandbox)
    assert {result.diagnosis for result in report.results} == {"wrong-shape"}


@pytest.mark.parametrize(
    ("returned", "diagnoses"),
    [
        ("x * power", {"times"}),
        # Only where the power is 0 does this give the named mistake's values.
        ("x**power * (power > 0)", {None, "complement"}),
    ],
)
def test_a_further_check_names_no_mistake_that_the_plain_cases_rule_out(
    tmp_path, sandbox, returned, diagnoses
):
    rubric = """
        import work
        from autograder.authoring import Assignment

        assignment = Assignment(work, title="Work", seed=5)

        @assignment.task(points=2)
        def raised(rng, size):
            return rng.normal(size=size.n), size.pick(2, 3)

        @raised.check("zero", points=1)
        def _(rng, size):
            return rng.normal(size=size.n), 0

        @raised.mistake("You multiply.")
        def times(x, power):
            return x * power
    """
    source = "def raised(x, power):\n    return {}\n"
    key = build_key(write_files(tmp_path, {"work.py": source.format("x**power"), "rubric.py": rubric}))
    report = grade(key, Submission.of_text("work.py", source.format(returned)), sandbox)
    assert {result.diagnosis for result in report.results} == diagnoses
