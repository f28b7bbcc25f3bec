"""examples/attention, from its release to Gradescope."""

import re
import shutil
import sys

import pytest

from autograder.authoring.cache import cached_key
from autograder.grading import grade
from autograder.report.results import to_results
from autograder.sandbox.sandboxes import open_sandbox
from autograder.submission import Submission
from tests.examples import EXAMPLES, count_pictures, release, run_all, try_bundle
from tests.release.kit import run_pytest

pytest.importorskip("torch")

ATTENTION = EXAMPLES / "attention"
SOLUTION = (ATTENTION / "attention.py").read_text(encoding="utf-8")


def test_it_is_released_and_its_lesson_runs(tmp_path):
    handout, solved = release(ATTENTION, tmp_path)
    shown = run_all(solved / "attention.ipynb")
    assert count_pictures(shown) == 4
    assert not any("✗" in data.get("text/plain", "") for data in shown)
    shutil.copy(solved / "attention.ipynb", handout)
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
    printed = try_bundle(ATTENTION, ATTENTION / "attention.py", cached_key(ATTENTION).points, tmp_path)
    assert int(re.search(r"at least (\d+) MB of memory", printed)[1]) > 1024
