"""The end of setup.sh, so that a broken image fails when it is built and not on the first student."""

import json
import sys
from importlib.metadata import distribution

import numpy as np

from autograder.errors import AutograderError
from autograder.gradescope.container import Container, closed
from autograder.gradescope.local_harness import run_in, temporary_container
from autograder.grading import grade
from autograder.intake.find import read_upload
from autograder.key.model import DEFAULT_MEGABYTES, Case, Check, CheckKind, Judge, Key, Task
from autograder.key.questions import ANSWERS_FILE
from autograder.key.store import load_key
from autograder.report.results import status_of
from autograder.report.text import report_text
from autograder.requirements import distribution_of, modules_of
from autograder.sandbox.sandboxes import open_sandbox
from autograder.values import wire
from autograder.values.references import Target

_SOLUTION = """
import importlib
import numpy as np

def solve(A, b):
    for package in {packages!r}:
        importlib.import_module(package)
    try:
        open({key!r}).close()
    except OSError:
        return np.linalg.solve(A, b)
    raise RuntimeError("student code can read the key")
"""


def self_test(container: Container) -> None:
    key = load_key(container.key.read_bytes())
    with closed(container):
        _grade_a_right_notebook(key, container)
        _run_on_a_wrong_module(key, container)


def _grade_a_right_notebook(key: Key, container: Container) -> None:
    """Grade a made-up task, since a bundle holds no solution. The sandbox proves its confinement first."""
    case = Case(wire.encode((np.diag([2.0, 4.0]), np.ones(2))), wire.encode(np.array([0.5, 0.25])))
    task = Task(
        name="solve",
        target=Target("check", "solve"),
        parameters=("A", "b"),
        defaults={},
        parts=(),
        checks=(Check(CheckKind.VALUES.value, False, (1.0,), (case,), Judge()),),
        hints={},
        driver=None,
        banned=(),
        seconds=60,
        megabytes=max((task.megabytes for task in key.tasks), default=DEFAULT_MEGABYTES),
        extra_credit=False,
        leaderboard=None,
        slope=None,
    )
    own = Key(
        name="check",
        title="Self-test",
        module="check",
        tasks=(task,),
        packages=key.packages,
        importable=key.importable,
        preloaded=key.preloaded,
    )
    # Only listed packages are tried. Their dependencies' modules vary by version, and need not all import.
    listed = {name for package in key.packages for name in modules_of(distribution(distribution_of(package)))}
    packages = [name for name in key.importable if name in listed and not name.startswith("_")]
    source = _SOLUTION.format(packages=packages, key=str(container.key))
    notebook = json.dumps({"nbformat": 4, "cells": [{"cell_type": "code", "source": source}]})
    with open_sandbox(container.secrets) as sandbox:
        report = grade(own, read_upload({"check.ipynb": notebook.encode()}, own.module, own.names), sandbox)
    if report.score != own.points:
        raise AutograderError(f"a right answer did not pass.\n{report_text(report)}")


def _run_on_a_wrong_module(key: Key, container: Container) -> None:
    """Run the real script, with the assignment's own key, drivers and policies."""
    with temporary_container() as rehearsal:
        rehearsal.source.symlink_to(container.source)
        for path, text in wrong_upload(key).items():
            (rehearsal.submission / path).parent.mkdir(parents=True, exist_ok=True)
            (rehearsal.submission / path).write_text(text, encoding="utf-8")
        results, log = run_in(rehearsal, sys.executable)
    if status_of(results) != "graded":
        raise AutograderError(f"run_autograder gave no grade.\n{results['output']}\n{log}")


def wrong_upload(key: Key) -> dict[str, str]:
    """Return the text of each file that a student hands in, with a wrong answer to every task."""
    names = dict.fromkeys(name.partition(".")[0] for name in (*key.target_names, "unused"))
    source = "".join(f"def {name}(*args, **kwargs):\n    return 'wrong'\n" for name in names)
    modules = dict.fromkeys(key.student_files or [f"{key.module}.py"], source)
    answers = "".join(f"{question.answer_label('markdown')} wrong\n\n" for question in key.questions)
    written = {ANSWERS_FILE: answers} if answers else {}
    return {**modules, **dict.fromkeys(key.expected.answer_files, "wrong\n"), **written}


if __name__ == "__main__":
    try:
        self_test(Container.at(sys.argv[1]))
    except AutograderError as error:
        sys.exit(f"The self-test failed: {error}")
    print("The self-test passed: student code is confined, and grading works.")
