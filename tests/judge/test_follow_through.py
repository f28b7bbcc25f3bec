"""A fault is paid for once, in the task that has it."""

import re
from dataclasses import replace
from textwrap import dedent

import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.key.store import dump_key, load_key
from autograder.report.model import by_task, earned, possible
from autograder.report.results import to_results
from autograder.report.text import report_text
from autograder.submission import Cell, Source, Submission
from tests.support import write_files

SOLUTION = """
import numpy as np

def lengths(X, power=2):
    return (np.abs(X) ** power).sum(axis=1) ** (1 / power)

def centred(X):
    return X - X.mean(axis=0)

def spread(X):
    return lengths(centred(X)).mean()

def standardized(X):
    return centred(X) / spread(X)

class Nearest:
    def fit(self, X):
        self.X = X
    def distances(self, z):
        return lengths(self.X - z)
    def predict(self, z):
        return int(self.distances(z).argmin())
"""
PUBLIC = """
def distances(Nearest, X, z):
    model = Nearest()
    model.fit(X)
    return model.distances(z)

def predict(Nearest, X, z):
    model = Nearest()
    model.fit(X)
    return model.predict(z)
"""
RUBRIC = """
import chain as solution
import public
from autograder.authoring import Assignment

assignment = Assignment(solution, title="Chain", seed=11, follow_through=True, find_lines=False)

@assignment.task(points=4, loop_free=1, seconds=0.5)
def lengths(rng, size):
    return rng.normal(size=(size.n, size.d))

@assignment.task(points=4)
def centred(rng, size):
    return rng.normal(size=(size.n, size.d))

@assignment.task(points=4, loop_free=1, seconds=0.5)
def spread(rng, size):
    return rng.normal(size=(size.n, size.d))

@spread.mistake("You added them up.")
def summed(X):
    return solution.lengths(solution.centred(X)).sum()

@assignment.task(points=4, seconds=0.5)
def standardized(rng, size):
    return rng.normal(size=(size.n, size.d))

@assignment.task(points=4, target="Nearest.distances", driver=public.distances, seconds=0.5)
def distances(rng, size):
    return rng.normal(size=(size.n, size.d)), rng.normal(size=size.d)

@assignment.task(points=4, target="Nearest.predict", driver=public.predict, seconds=0.5)
def predict(rng, size):
    return rng.normal(size=(size.n, size.d)), rng.normal(size=size.d)
"""
WRONG_LENGTHS = "def lengths(X, power=2): return X[:, 0]\n"


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    files = {"chain.py": SOLUTION, "public.py": PUBLIC, "rubric.py": RUBRIC}
    return load_key(dump_key(build_key(write_files(tmp_path_factory.mktemp("chain"), files))))


@pytest.fixture
def graded(key, sandbox):
    def run(source, only=(), solution=SOLUTION, **changes):
        submission = Submission.of_text("chain.py", solution + dedent(source))
        return grade(replace(key, **changes), submission, sandbox, only)

    return run


def losing(report):
    return {task for task, results in by_task(report.results).items() if earned(results) < possible(results)}


def first_result(report, task):
    return by_task(report.results)[task][0]


@pytest.mark.parametrize(
    "broken",
    [
        WRONG_LENGTHS,
        "def lengths(X, power=2): raise NotImplementedError",
        "def lengths(X, power=2): return 1 / 0",
        "def lengths(X, power=2):\n    return (",
        "lengths = np.vectorize(abs)",
        "def lengths(X, power=1): return (np.abs(X) ** power).sum(axis=1) ** (1 / power)",
        "def lengths(X, power=2): return np.array([np.sqrt(row @ row) for row in X])",
        "def make(column):\n    return lambda X: X[:, column]\nlengths = make(0)",
    ],
)
def test_one_fault_costs_one_task(graded, broken):
    report = graded(broken)
    assert losing(report) == {"lengths"}
    assert "given right answers from your lengths, so it passes here" in report_text(report)


def test_a_missing_task_costs_only_itself(graded):
    assert losing(graded("", solution=SOLUTION.replace("def lengths", "def norms"))) == {"lengths"}


def test_a_task_that_hangs_costs_only_itself(graded):
    report = graded("def lengths(X, power=2):\n    while True: pass", only=["spread"])
    assert not losing(report)


@pytest.mark.parametrize(
    "spread",
    [
        "def spread(X): return np.mean(lengths(power=2.0, X=centred(X)))",
        "def spread(X, measure=lengths): return measure(X - X.sum(0) / len(X)).mean()",
        "TABLE = {'l2': lengths}\ndef spread(X): return TABLE['l2'](centred(X)).mean()",
        "def spread(X):\n    print(lengths(X))\n    return lengths(centred(X)).mean()",
    ],
)
def test_any_way_of_making_the_call_counts(graded, spread):
    assert losing(graded(WRONG_LENGTHS + spread)) == {"lengths"}


def test_credit_is_the_same_for_one_task_alone_and_in_a_notebook(graded, key, sandbox):
    whole = graded(WRONG_LENGTHS)
    assert graded(WRONG_LENGTHS, only=["standardized"]).results == tuple(
        by_task(whole.results)["standardized"]
    )
    cells = Cell(SOLUTION.replace("** (1 / power)", ""), 1), Cell("print(spread(np.eye(3)))", 2)
    notebook = Submission(Source("chain.ipynb", cells, is_notebook=True), path="chain.ipynb")
    assert losing(grade(key, notebook, sandbox)) == {"lengths"}


def test_without_the_option_the_fault_is_traced_and_earns_nothing(graded):
    report = graded(WRONG_LENGTHS, follow_through=False)
    assert losing(report) == {"lengths", "spread", "standardized", "distances", "predict"}
    result = first_result(report, "standardized")
    assert result.diagnosis == "inherited"
    assert result.message == "This is right, given right answers from your lengths: fix that one first."


@pytest.mark.parametrize("follow_through", [False, True])
def test_a_fault_of_its_own_is_named_and_paid_for(graded, follow_through):
    source = WRONG_LENGTHS + "def spread(X): return lengths(centred(X)).sum()"
    report = graded(source, follow_through=follow_through)
    result = first_result(report, "spread")
    assert (result.score, result.diagnosis) == (0, "summed")
    assert "own fault" in result.message


def test_only_the_helper_that_matters_is_named(graded, key):
    cases = (case for check in key.tasks[1].checks for case in check.cases)
    wrong_for_some = "def centred(X): return X - X.mean(axis=0) * (X[0, 0] not in SEEN)\n"
    seen = f"SEEN = { ({float(case.args[0][0, 0]) for case in cases}) }\n"
    report = graded(seen + wrong_for_some + WRONG_LENGTHS)
    assert losing(report) == {"lengths", "centred"}
    assert "your lengths, so" in first_result(report, "spread").message
    assert "centred" not in first_result(report, "spread").message


def test_both_helpers_are_named_when_both_matter(graded):
    report = graded("def centred(X): return X\n" + WRONG_LENGTHS)
    assert losing(report) == {"lengths", "centred"}
    assert "your lengths and your centred" in first_result(report, "spread").message


@pytest.mark.parametrize(
    "spread",
    [
        "def spread(X): return lengths(X).mean()",
        "def spread(X): return lengths(centred(X) * (1 + 1e-5)).mean()",
        "def spread(X): return lengths(centred(X), 1).mean()",
        "def spread(X): return lengths(centred(X).T).mean()",
    ],
)
def test_other_arguments_get_no_answer(graded, spread):
    result = first_result(graded(WRONG_LENGTHS + spread), "spread")
    assert (result.score, result.diagnosis) == (0, "fix-first")
    assert "may have a fault of its own" in result.message


def test_a_method_is_answered_only_for_the_right_object(graded):
    stub = "Nearest.distances = lambda self, z: None\n"
    assert losing(graded(stub)) == {"distances"}
    spoils = "def predict(self, z):\n    self.X = self.X[:2]\n    return self.distances(z).argmin()\nNearest.predict = predict"
    assert losing(graded(stub + spoils)) == {"distances", "predict"}


def test_a_task_that_calls_nothing_is_not_blamed_on_another(graded):
    result = first_result(
        graded(WRONG_LENGTHS + "def spread(X): return X.std() if len(X) else lengths(X)"), "spread"
    )
    assert (result.score, result.diagnosis) == (0, None)
    assert "lengths" not in result.message


def test_a_fault_that_costs_its_own_task_nothing_is_not_forgiven(graded):
    source = "right = lengths\ndef lengths(X, power=2): return right(X) * (abs(X.sum()) > 1e-9)"
    assert losing(graded(source)) == {"spread"}


def test_answers_that_were_kept_do_not_help_the_task_that_they_stood_for(graded):
    source = """
        KEPT = {}
        def lengths(X, power=2):
            return KEPT.get(X.tobytes())
        def spread(X):
            KEPT[centred(X).tobytes()] = found = lengths(centred(X))
            KEPT[X.tobytes()] = lengths(X)
            return np.mean(found)
    """
    assert earned(by_task(graded(source).results)["lengths"]) == 0


def test_nothing_visible_depends_on_hidden_cases(key, sandbox):
    source = (
        WRONG_LENGTHS
        + "SEEN = []\ndef spread(X):\n    SEEN.append(lengths(centred(X)))\n    raise ValueError(SEEN)"
    )
    submission = Submission.of_text("chain.py", SOLUTION + source)
    whole, public = (grade(k, submission, sandbox) for k in (key, key.for_students()))
    assert whole.public == public.public


def test_asking_without_end_does_not_stop_the_clock(graded):
    source = WRONG_LENGTHS + "def spread(X):\n    while lengths(centred(X)).min() >= 0: pass\n    return 0"
    assert first_result(graded(source, only=["spread"]), "spread").outcome == "timeout"


def test_results_json_tells_of_the_credit(graded):
    entry = next(test for test in to_results(graded(WRONG_LENGTHS))["tests"] if test["tags"][0] == "spread")
    assert (entry["status"], entry["extra_data"]["diagnosis"]) == ("passed", "follow-through")
    assert "right answers from your lengths" in entry["output"]


def test_the_key_holds_no_code_of_the_solution(key):
    assert not re.search(rb"np\.abs|\.mean\(axis", dump_key(key))


def test_credit_reaches_across_the_files_of_a_package(tmp_path, sandbox):
    marked = (
        "import numpy as np\n{}\ndef {}(X):\n    ### BEGIN SOLUTION\n    return {}\n    ### END SOLUTION\n"
    )
    files = {
        "kit/__init__.py": "",
        "kit/norms.py": marked.format("", "lengths", "np.sqrt((X**2).sum(1))"),
        "kit/stats.py": marked.format("from kit.norms import lengths", "longest", "lengths(X).max()"),
    }
    draw = "@assignment.task(points=4)\ndef {}(rng, size): return rng.normal(size=(size.n, size.d))\n"
    rubric = "import kit\nfrom autograder.authoring import Assignment\nassignment = Assignment(kit, 'Kit', 3, follow_through=True)\n"
    folder = write_files(
        tmp_path, {**files, "rubric.py": rubric + draw.format("lengths") + draw.format("longest")}
    )
    wrong = {**files, "kit/norms.py": marked.format("", "lengths", "X[:, 0]")}
    assert losing(grade(build_key(folder), Submission.of_files(wrong), sandbox)) == {"lengths"}


def test_credit_reaches_a_file_whose_import_of_the_earlier_task_failed(tmp_path, sandbox):
    earlier = "def double(x):\n    # BEGIN SOLUTION\n    return 2 * x\n    # END SOLUTION\n"
    later = "from .first import double as twice\n" + earlier.replace("double", "odd").replace(
        "2 * x", "twice(x) + 1"
    )
    rubric = """
        import pair
        from autograder.authoring import Assignment

        assignment = Assignment(pair, title="Pair", seed=5, follow_through=True, find_lines=False)

        @assignment.task(points=1)
        def double(rng, size):
            return rng.normal(size=size.n)

        @assignment.task(points=2)
        def odd(rng, size):
            return rng.normal(size=size.n)
    """
    files = {"pair/__init__.py": "", "pair/first.py": earlier, "pair/second.py": later}
    key = build_key(write_files(tmp_path, {**files, "rubric.py": dedent(rubric)}))
    files["pair/first.py"] = earlier.replace("2 * x", "(2 * x")
    without_import = later.replace("from .first import double as twice\n", "")
    for second, score in ((later, 2), (later.replace("+ 1", "- 1"), 0), (without_import, 0)):
        assert grade(key, Submission.of_files({**files, "pair/second.py": second}), sandbox).score == score
