"""examples/attention, from its audit to Gradescope."""

import re
import sys

import nbformat
import pytest

from autograder.authoring.cache import cached_key
from autograder.grading import grade
from autograder.report.results import to_results
from autograder.sandbox.sandboxes import open_sandbox
from autograder.submission import Submission
from tests.release.kit import execute, run_pytest
from tests.support import ROOT, autograder

pytest.importorskip("torch")

ATTENTION = ROOT / "examples" / "attention"
SOLUTION = (ATTENTION / "attention.py").read_text(encoding="utf-8")


def test_it_verifies():
    run = autograder("verify", ATTENTION)
    assert run.returncode == 0, run.stdout + run.stderr


def test_it_is_released_and_its_lesson_runs(tmp_path):
    run = autograder("release", ATTENTION, "--solved", "staff", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    handout, solved = tmp_path / "assignments/attention", tmp_path / "staff/attention"
    notebook = nbformat.read(solved / "attention.ipynb", 4)
    shown = [output.data for cell in execute(notebook, solved) for output in cell if "data" in output]
    assert sum("image/png" in data for data in shown) == 4
    assert not any("✗" in data.get("text/plain", "") for data in shown)
    nbformat.write(notebook, handout / "attention.ipynb")
    assert "6 passed" in run_pytest(handout).stdout


def test_unseeded_noise_gets_the_same_results_on_ten_runs():
    key = cached_key(ATTENTION)
    noisy = SOLUTION.replace("loss.item()", "loss.item() + torch.rand(()).item()")
    submission = Submission.of_text("attention.py", noisy)
    with open_sandbox(trust=True) as sandbox:
        first, *others = (to_results(grade(key, submission, sandbox)) for _ in range(10))
    assert first["score"] == key.points - 5
    assert others == [first] * 9


@pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
def test_its_bundle_grades_it_and_asks_for_more_memory(tmp_path):
    run = autograder("bundle", ATTENTION, "--try", ATTENTION / "attention.py", cwd=tmp_path)
    assert run.stdout.endswith(f"Score: {cached_key(ATTENTION).points:g}\n"), run.stdout + run.stderr
    assert int(re.search(r"at least (\d+) MB of memory", run.stdout)[1]) > 1024
