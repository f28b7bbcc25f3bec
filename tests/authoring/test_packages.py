"""A listed package brings its dependencies."""

import pytest

from autograder.authoring.build import build_key
from autograder.authoring.packages import import_names
from autograder.grading import grade
from autograder.report.results import to_results
from autograder.submission import Submission
from tests.release.kit import RUBRIC, SOLUTION, run_pytest, unpack, write_assignment
from tests.support import write_files

NEEDS = {
    "top": [
        "Middle_One[fast]>=1",
        "plots; extra == 'show'",
        "top[show]; extra == 'all'",
        "windows; sys_platform == 'win32'",
        "backport; python_version < '3.11'",
        "either<2; python_version < '3.12'",
        "either>=2; python_version >= '3.12'",
        "not-installed",
        "numpy",
    ],
    "middle_one": ["bottom", "speed; extra == 'fast'", "tests; extra == 'dev'"],
    "bottom": ["top"],
    **{name: [] for name in ("plots", "windows", "backport", "either", "speed", "tests")},
}
ALWAYS = {"top", "middle_one", "bottom", "speed", "either"}


@pytest.mark.parametrize(
    ("listed", "more"),
    [
        (["top"], []),
        (["top[show]>=1"], ["plots"]),
        (["Top [all]"], ["plots"]),
        (["top", "backport"], ["backport"]),
    ],
)
def test_requirements_are_followed_with_their_markers_and_extras(tmp_path, monkeypatch, listed, more):
    for name, needs in NEEDS.items():
        metadata = [f"Name: {name}", "Version: 1", *(f"Requires-Dist: {need}" for need in needs)]
        files = {"METADATA": "\n".join(metadata), "top_level.txt": name}
        write_files(tmp_path / f"{name}-1.dist-info", files)
    monkeypatch.syspath_prepend(tmp_path)
    assert set(import_names(listed)) == {*ALWAYS, *more}


WITH_SCIPY = SOLUTION.replace("import numpy", "import joblib\nimport numpy").replace(
    "return np.var(x)",
    "import scipy.linalg\n    return scipy.linalg.norm(x - x.mean()) ** 2 / len(x) + 0 * len(joblib.__name__)",
)


def with_scikit_learn(tmp_path, banned):
    rubric = RUBRIC.replace('banned=["statistics"]', f'banned={banned}, packages=["scikit-learn"]')
    return write_assignment(tmp_path, {"rubric.py": rubric})


@pytest.mark.parametrize(("banned", "score", "diagnosis"), [([], 20, None), (["scipy"], 0, "banned")])
def test_a_dependency_works_unless_it_is_banned(tmp_path, sandbox, banned, score, diagnosis):
    key = build_key(with_scikit_learn(tmp_path, banned))
    results = to_results(grade(key, Submission.of_text("softmax.py", WITH_SCIPY), sandbox, ["spread"]))
    assert results["score"] == score
    assert {test["extra_data"]["diagnosis"] for test in results["tests"]} == {diagnosis}


def test_the_self_check_does_not_warn_of_a_dependency(tmp_path):
    handout = unpack(with_scikit_learn(tmp_path, []), tmp_path / "handout")
    run = run_pytest(write_files(handout, {"softmax.py": WITH_SCIPY}), "-k", "spread")
    assert run.returncode == 0 and "will not have" not in run.stdout, run.stdout
