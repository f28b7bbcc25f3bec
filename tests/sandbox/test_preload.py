"""Hosts start with the key's modules loaded, and with no other key's."""

from dataclasses import replace

import pytest

from autograder.authoring.cache import cached_key
from autograder.grading import grade
from autograder.sandbox.sandboxes import Sandbox, open_sandbox
from autograder.submission import Submission
from tests import toy
from tests.support import autograder, write_files
from tests.toy import with_spread, write_toy


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return cached_key(write_toy(tmp_path_factory.mktemp("course") / "toy", seconds=3))


def passes(key, body, sandbox):
    submission = Submission.of_text("toy.py", with_spread(body, then_answer=True))
    return grade(key, submission, sandbox, ["spread"]).score == 4


@pytest.mark.parametrize("opened", [open_sandbox, Sandbox])
def test_a_reused_sandbox_is_as_a_fresh_one(key, opened):
    with opened(trust=True) as sandbox:
        for modules in ((), ("wave",), ("colorsys", "no_such_module"), ()):
            loaded = set(modules) - {"no_such_module"}
            body = f"import sys\nassert {{'wave', 'colorsys'}} & set(sys.modules) == set({list(loaded)})"
            assert passes(replace(key, preloaded=modules), body, sandbox)


def test_pools_and_temporary_files_work_in_preloaded_packages(key):
    pytest.importorskip("joblib")
    body = """
        import joblib, multiprocessing, tempfile
        assert joblib.Parallel(n_jobs=2)(joblib.delayed(abs)(-n) for n in range(3)) == [0, 1, 2]
        assert multiprocessing.Pool(2).map(abs, [-1]) == [1]
        tempfile.TemporaryFile().close()
    """
    with open_sandbox(trust=True) as sandbox:
        assert passes(replace(key, preloaded=("joblib",), importable=("joblib",)), body, sandbox)


def test_scikit_learn_works_as_courses_use_it(key):
    pytest.importorskip("sklearn")
    body = """
        from sklearn import cluster, datasets, decomposition, ensemble, linear_model, mixture, neighbors, svm
        from sklearn.model_selection import GridSearchCV, cross_val_score
        if not hasattr(spread, "has_fitted"):
            spread.has_fitted = True
            X, y = datasets.load_iris(return_X_y=True)
            for model in (cluster.KMeans(3), cluster.DBSCAN(), mixture.GaussianMixture(3), decomposition.PCA(2)):
                model.fit(X)
            for model in (
                neighbors.KNeighborsClassifier(algorithm="brute", n_jobs=-1),
                ensemble.RandomForestClassifier(5, n_jobs=-1),
                ensemble.HistGradientBoostingClassifier(max_iter=5),
                linear_model.LogisticRegression(),
                GridSearchCV(svm.SVC(), {"C": [1, 2]}, n_jobs=-1),
            ):
                assert cross_val_score(model, X, y, cv=2, n_jobs=2, error_score="raise").min() > 0.8
    """
    tasks = tuple(replace(task, seconds=30) for task in key.tasks)
    key = replace(key, tasks=tasks, preloaded=("sklearn",), importable=("sklearn",))
    with open_sandbox(trust=True) as sandbox:
        report = grade(
            key, Submission.of_text("toy.py", with_spread(body, then_answer=True)), sandbox, ["spread"]
        )
    assert [result.message for result in report.results] == ["", ""]


def test_a_package_out_of_the_hosts_reach_is_refused_and_fails_nobody(tmp_path):
    installed = {
        "coursekit/__init__.py": "",
        "coursekit-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: coursekit\nVersion: 1.0\n",
        "coursekit-1.0.dist-info/RECORD": "coursekit/__init__.py,,\n",
    }
    environment = {"PYTHONPATH": str(write_files(tmp_path / "target", installed))}
    source = "import coursekit\n" + toy.SOLUTION
    rubric = toy.RUBRIC.replace("SECONDS", "3").replace("banned=", 'packages=["coursekit"], banned=')
    folder = write_files(tmp_path / "toy", {"toy.py": source, "rubric.py": rubric})
    done = autograder("grade", folder, write_files(tmp_path / "mine", {"toy.py": source}), env=environment)
    assert done.returncode == 1
    assert "cannot import coursekit" in done.stderr
