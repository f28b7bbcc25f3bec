"""Every example's audit, and examples/clustering from its release to a student's feedback."""

import shutil

import pytest

from autograder.authoring.cache import cached_key
from autograder.grading import grade
from autograder.submission import Submission
from tests.examples import EXAMPLES, count_pictures, release, run_all
from tests.release.kit import run_pytest
from tests.support import autograder

CLUSTERING = EXAMPLES / "clustering"
SOLUTION = (CLUSTERING / "clustering.py").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["clustering", "layers", "analysis", "attention"])
def test_it_verifies_with_nothing_to_note(name):
    if name == "attention":
        pytest.importorskip("torch")
    run = autograder("verify", EXAMPLES / name)
    assert run.returncode == 0 and "Note:" not in run.stdout, run.stdout + run.stderr


def test_it_is_released_and_its_lesson_runs(tmp_path):
    handout, solved = release(CLUSTERING, tmp_path)
    assert "3 to do" in run_pytest(handout).stdout
    assert count_pictures(run_all(solved / "clustering.ipynb"))
    shutil.copy(solved / "clustering.ipynb", handout)
    assert "3 passed" in run_pytest(handout).stdout


@pytest.mark.parametrize(
    ("right", "changed", "score", "diagnoses"),
    [
        ("return centers,", "return centers[::-1].tolist(),", 20, set()),
        ("directions[: self.k]", "-directions[: self.k]", 20, set()),
        ("return centers,", "return centers[[0] * len(start)],", 14, {None}),
        ("return centers, np.sum(", "return centers[::-1], 2 * np.sum(", 18, {"constant-factor"}),
        (
            "centers, np.sum((X - centers[labels]) ** 2)",
            "centers[::-1], np.sum((X - centers[labels]) ** 2) / len(X)",
            18,
            {"mean-inertia"},
        ),
        ("(X - self.mean) @ self", "(X.mean(axis=0) - X) @ self", 12, {"own-mean"}),
        (
            "return (X - self.mean) @ self.components.T",
            "return abs((X - self.mean) @ self.components.T)",
            12,
            {None},
        ),
    ],
)
def test_order_and_sign_are_free_and_nothing_else_is(sandbox, right, changed, score, diagnoses):
    assert right in SOLUTION
    submission = Submission.of_text("clustering.py", SOLUTION.replace(right, changed))
    report = grade(cached_key(CLUSTERING), submission, sandbox)
    assert report.score == score
    assert {result.diagnosis for result in report.results if not result.passed} == diagnoses


@pytest.mark.parametrize(
    ("returned", "passed"), [("centers[::-1], ", True), ("centers + 1, ", False), ("centers, 1 + ", False)]
)
def test_a_further_check_asks_the_judge_of_each_part(tmp_path, sandbox, returned, passed):
    folder = shutil.copytree(CLUSTERING, tmp_path / "clustering")
    with open(folder / "rubric.py", "a", encoding="utf-8") as rubric:
        rubric.write("kmeans.check('again', points=1)(kmeans.checks[0].draw)\n")
    submission = Submission.of_text(
        "clustering.py", SOLUTION.replace("return centers, ", f"return {returned}")
    )
    results = grade(cached_key(folder), submission, sandbox, ["kmeans"]).results
    assert [result.passed for result in results if result.check == "again"] == [passed, passed]
