"""Hosts start with the key's modules loaded, and with no other key's."""

from dataclasses import replace

import pytest

from autograder.authoring.cache import cached_key
from autograder.grading import grade
from autograder.sandbox.sandboxes import Sandbox, open_sandbox
from autograder.submission import Submission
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
