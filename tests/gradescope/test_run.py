import os
import stat
import subprocess
import sys

import pytest

from autograder.authoring.cache import cached_key
from autograder.gradescope.__main__ import time_limit
from scripts.tampering import EXERCISE, surprises, tampering_source
from tests.gradescope.harness import (
    HALF_RIGHT,
    RIGHT,
    make_assignment,
    metadata,
    stamp,
    submit,
    unpack,
    visible,
)
from tests.support import ROOT, outcomes, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
NO_LANDLOCK = (sys.executable, ROOT / "tests/settings.py", "no-landlock")


@pytest.fixture
def root(tmp_path):
    return unpack(make_assignment(tmp_path), tmp_path / "autograder")


@pytest.fixture
def no_libseccomp(tmp_path):
    write_files(tmp_path, {"broken/pyseccomp.py": "raise RuntimeError('Unable to find libseccomp')"})
    return {"PYTHONPATH": str(tmp_path / "broken")}


def assert_fault(results, run):
    assert run.returncode != 0
    assert results["output"].startswith("NOT GRADED")
    assert results["extra_data"]["status"] == "fault"
    assert results["tests"] == []


def test_a_run_grades_and_closes_the_folders(root):
    results, run = submit(root, {"basics.py": HALF_RIGHT})
    assert (run.returncode, run.stderr) == (0, "")
    assert results["score"] == 8
    assert [test["number"] for test in results["tests"]] == ["1.1", "1.2", "2.1", "2.2"]
    assert [test["visibility"] for test in results["tests"]] == ["visible", "after_published"] * 2
    assert {results[name] for name in results if name.endswith("_format")} == {"text"}
    for name in ("source", "results", "submission", "submission_metadata.json", "run_autograder"):
        assert stat.S_IMODE((root / name).stat().st_mode) & 0o077 == 0, name


def test_an_empty_upload_is_told_what_was_expected(root):
    results, run = submit(root, {})
    assert (run.returncode, results["score"]) == (0, 0)
    assert "Expected basics.py or basics.ipynb" in results["output"]


def test_without_policies_the_metadata_is_not_needed(root):
    assert submit(root, {"basics.py": RIGHT}, fields="not an object")[0]["score"] == 20


@pytest.mark.parametrize("launcher", [(), NO_LANDLOCK], ids=["this-kernel", "no-landlock"])
def test_no_trick_works(tmp_path, launcher, python):
    if launcher and os.geteuid() != 0:
        pytest.skip("without Landlock, confinement needs root")
    key, root = cached_key(EXERCISE), unpack(EXERCISE, tmp_path)
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared").chmod(0o777)
    upload = {"exercise.py": tampering_source(key, root, [str(tmp_path / "shared")])}
    results, _ = submit(root, upload, None, launcher, HARNESS_ADDRESS="secret", AUTOGRADER_PYTHON=python)
    assert surprises(key, results) == {}


def test_when_every_task_hangs_the_results_come_before_the_limit(tmp_path):
    # Left to their own limits the tasks would run for minutes, and past its deadline a run is a fault.
    root = unpack(make_assignment(tmp_path, seconds=300), tmp_path / "autograder")
    hangs = "import time\ndef center(X):\n    while True: pass\ndef norms(X):\n    time.sleep(999)\n"
    results, run = submit(root, {"basics.py": hangs}, TIMEOUT_SECONDS="6")
    assert run.returncode == 0
    assert outcomes(results) == {"center": {"timeout"}, "norms": {"timeout"}}


@pytest.mark.parametrize("text", ["", "soon", "0", "-5", "nan", "inf"])
def test_a_senseless_time_limit_means_the_default(monkeypatch, text):
    monkeypatch.setenv("TIMEOUT_SECONDS", text)
    assert time_limit() == 600


def test_a_stuck_grader_ends_itself(root):
    (root / "source/answers.key").unlink()
    os.mkfifo(root / "source/answers.key")
    assert_fault(*submit(root, {"basics.py": RIGHT}, TIMEOUT_SECONDS="1"))


def test_a_missing_interpreter_is_a_fault(root):
    assert_fault(*submit(root, {"basics.py": RIGHT}, AUTOGRADER_PYTHON=str(root / "absent")))


def test_a_damaged_key_is_a_fault_whose_cause_only_staff_see(root):
    (root / "source/answers.key").write_text("damaged")
    results, run = submit(root, {"basics.py": RIGHT})
    assert_fault(results, run)
    assert "not an answer key" in run.stderr
    assert "answer key" not in results["output"]


def test_a_failed_probe_is_a_fault_that_uses_no_submission(tmp_path, no_libseccomp):
    root = unpack(make_assignment(tmp_path, "policies=[SubmissionLimit(1)]"), tmp_path / "autograder")
    results, run = submit(root, {"basics.py": RIGHT}, **no_libseccomp)
    assert_fault(results, run)
    assert "could not confine" in results["output"]
    previous = [{"submission_time": stamp(days=-2), "score": "0.0", "results": results}]
    assert submit(root, {"basics.py": RIGHT}, metadata(previous_submissions=previous))[0]["score"] == 20


def test_unreadable_metadata_is_a_fault_under_a_policy(tmp_path):
    root = unpack(make_assignment(tmp_path, "policies=[LatePenalty(10)]"), tmp_path / "autograder")
    results, run = submit(root, {"basics.py": RIGHT}, metadata("yesterday"))
    assert_fault(results, run)
    assert "created_at" in results["output"]


def test_nothing_visible_depends_on_hidden_checks(tmp_path):
    policies = "policies=[LatePenalty(10), SubmissionLimit(1)]"
    root = unpack(make_assignment(tmp_path, policies), tmp_path / "autograder")
    seen = []
    for most_rows in (30, 1000):  # Only hidden cases have more than 30.
        source = RIGHT.replace("X.mean(axis=0)", f"X[:{most_rows}].mean(axis=0)")
        graded, _ = submit(root, {"basics.py": source}, metadata(stamp(hours=1)))
        previous = [{"submission_time": stamp(hours=1), "score": graded["score"], "results": graded}]
        refused, _ = submit(root, {}, metadata(stamp(days=5), previous_submissions=previous))
        assert graded["score"] == refused["score"] == {30: 12.6, 1000: 18}[most_rows]
        seen.append((visible(graded), visible(refused)))
    assert seen[0] == seen[1]


def self_test(root, **settings):
    command = [sys.executable, "-m", "autograder.gradescope.selftest", root]
    return subprocess.run(
        command, cwd=root / "source", env={**os.environ, **settings}, capture_output=True, text=True
    )


def test_the_self_test_passes_with_policies_and_packages(tmp_path):
    options = "packages=['click'], policies=[LatePenalty(10), SubmissionLimit(1)]"
    run = self_test(unpack(make_assignment(tmp_path, options), tmp_path / "autograder"))
    assert run.returncode == 0, run.stderr


def test_the_self_test_fails_without_confinement(root, no_libseccomp):
    run = self_test(root, **no_libseccomp)
    assert run.returncode == 1
    assert "libseccomp is not installed" in run.stderr


def test_the_self_test_fails_when_the_script_cannot_grade(root):
    (root / "source/autograder/gradescope/run.py").write_text("raise SystemExit(3)")
    assert "run_autograder gave no grade" in self_test(root).stderr


def test_setup_stops_at_the_first_error(root):
    settings = {**os.environ, "AUTOGRADER_ROOT": str(root), "PATH": f"{root}/bin:{os.environ['PATH']}"}
    write_files(root, {"bin/python3": '#!/bin/sh\n[ "$1" = -c ] || exit 7\n'})
    (root / "bin/python3").chmod(0o755)
    assert subprocess.run(["bash", root / "source/setup.sh"], env=settings).returncode == 7


# Adopts whatever process the command leaves behind, and exits with 1 if there is any.
ADOPTER = """
import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
subprocess.run(sys.argv[1:], check=True)
try:
    os.wait()
except ChildProcessError:
    sys.exit(0)
sys.exit(1)
"""


@pytest.mark.parametrize("files", [{"basics.py": RIGHT}, {}])
def test_no_process_outlasts_a_run(root, files):
    _, run = submit(root, files, launcher=(sys.executable, "-c", ADOPTER))
    assert (run.returncode, run.stderr) == (0, "")
