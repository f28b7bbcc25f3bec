"""The manual's commands run, its sample is real, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, autograder, read_results

README = (ROOT / "README.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```\w*\n(.*?)```", README, re.DOTALL)


def test_make_demo_works_in_a_fresh_clone_and_prints_the_sample(tmp_path):
    for name in ("autograder", "reference", "examples"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("Makefile", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    command = [
        *shlex.split(BLOCKS[0].splitlines()[0], comments=True),
        f"PYTHON={sys.executable}",
        "VENV=.venv",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert BLOCKS[1] in done.stdout
    assert read_results(tmp_path / "results.json")["score"] == 63


def test_the_faulty_line_is_pointed_to_as_shown(tmp_path):
    work = "import numpy as np\n\ndef squared_loss(w, X, y):\n    errors = X @ w - y\n    loss = np.mean(errors**2)\n"
    (tmp_path / "linear.py").write_text(work + "    dw = 2 * X.T @ y / len(y)\n    return loss, dw\n")
    assert autograder("new", "linear", cwd=tmp_path).returncode == 0
    assert BLOCKS[2] in autograder("grade", "linear", "linear.py", cwd=tmp_path).stdout


def test_each_command_runs(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for line in BLOCKS[3].splitlines():
        done = autograder(*shlex.split(line, comments=True)[1:], cwd=tmp_path)
        assert done.returncode == 0, line + done.stdout + done.stderr
    for made in ("results.json", "graded/report.html", "handouts/hw7.zip", "autograder.zip"):
        assert (tmp_path / made).is_file()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`+[^`]*`+", "", page.read_text(encoding="utf-8"))
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
