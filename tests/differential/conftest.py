import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import nbformat
import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.intake.find import read_submission
from tests.differential.programs import TASKS
from tests.toy import write_toy

ORACLE = Path(__file__).with_name("oracle.py")


class Verdict(NamedTuple):
    # The tasks that give right answers.
    right: set[str]
    # The tracebacks of statements that failed.
    errors: list[str]


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    """Writes a program to a new folder, since running it may leave files."""
    root = tmp_path_factory.mktemp("programs")
    return lambda program: program.write(Path(tempfile.mkdtemp(dir=root)))


@pytest.fixture(scope="session")
def python(write):
    """Returns plain Python's Verdict on a program."""
    if not hasattr(os, "fork"):
        pytest.skip("the oracle forks")
    environment = {**os.environ, "MPLBACKEND": "agg", "PYTHONBREAKPOINT": "0"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, ORACLE], env=environment, **pipes) as oracle:
        verdicts = {}

        def ask(program):
            text = str(program)
            if text not in verdicts:
                print(write(program), file=oracle.stdin, flush=True)
                reply = json.loads(oracle.stdout.readline())
                verdicts[text] = Verdict(set(reply["right"]), reply["errors"])
            return verdicts[text]

        yield ask


@pytest.fixture(scope="session")
def kernel(write):
    """Returns the tasks that are right after Restart and Run All in a real kernel."""
    from nbconvert.preprocessors import ExecutePreprocessor

    def run(program):
        judging = f"import runpy\nprint(*runpy.run_path({str(ORACLE)!r})['right_tasks'](globals()), file=open('right', 'w', 1))"
        cells = [nbformat.v4.new_code_cell(cell) for cell in (*program.cells, judging)]
        folder = write(program)
        ExecutePreprocessor(timeout=300).preprocess(
            nbformat.v4.new_notebook(cells=cells), {"metadata": {"path": folder}}
        )
        return set((folder / "right").read_text().split())

    return run


@pytest.fixture(scope="session")
def toy_key(tmp_path_factory):
    return build_key(write_toy(tmp_path_factory.mktemp("toy"), seconds=5))


@pytest.fixture(scope="session")
def assert_grade(toy_key, sandbox, write):
    """Grades a program, asserts which tasks earn full marks and which nothing, and returns the Report."""

    def check(program, full=TASKS, zero=(), key=toy_key, upload=None):
        submission = read_submission(upload or write(program), key.module, key.names)
        report = grade(key, submission, sandbox)
        faults = []
        for result in report.results:
            if result.task in full and result.score < result.max_score:
                faults.append(f"{result.task} is right, but lost points: {result.message}")
            if result.task in zero and result.score > 0:
                faults.append(f"{result.task} is wrong, but earned points")
        if faults:
            pytest.fail("\n".join([*dict.fromkeys(faults), *report.notes, str(program)]), pytrace=False)
        assert {result.task for result in report.results} == set(TASKS)
        return report

    return check
