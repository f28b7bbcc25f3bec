"""The README's commands run, and both ways to install work in a fresh clone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.docs.reader import Reader, blocks_of
from tests.support import ROOT, read_results

README = ROOT / "README.md"
SAMPLE, INSTALLATION, *COMMANDS = blocks_of(README)


def run_in_a_clone(script, folder):
    """Return what the script prints, with this Python as `python3`."""
    for name in ("autograder", "reference", "examples"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("Makefile", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "MAKEFLAGS")}
    # Compiling every package takes time. Oddly, pip skips it when PIP_NO_COMPILE is 0.
    environment = inherited | {"PATH": path, "PYTHON": "python3", "VENV": ".venv", "PIP_NO_COMPILE": "0"}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_make_demo_installs_and_grades(tmp_path):
    script = f"{INSTALLATION.text}command -v autograder"
    assert run_in_a_clone(script, tmp_path).endswith(f"{tmp_path}/.venv/bin/autograder\n")
    assert read_results(tmp_path / "results.json")["score"] == 63


def test_the_tutorial_installs_the_command_and_the_recipes(tmp_path):
    installation = blocks_of(ROOT / "docs/tutorial.md")[0].text
    run_in_a_clone(
        f"{installation}mkdir course; cd course; autograder new hw --from recipes/package", tmp_path
    )
    assert (tmp_path / "course/reference/hw/net/layers.py").is_file()


def test_the_sample_is_real_and_each_command_runs(tmp_path):
    Reader(README, tmp_path).follow([SAMPLE, *COMMANDS])
    for made in ("results.json", "graded/report.html", "reference/hw7/rubric.py"):
        assert (tmp_path / "clone" / made).is_file()
