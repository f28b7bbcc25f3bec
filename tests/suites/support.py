"""Grades one submission with one suite, here and under plain gradescope-utils."""

import json
import subprocess
import sys
from textwrap import dedent

from tests.support import autograder, read_results, write_files

HEADER = """
import unittest
import numpy as np
from gradescope_utils.autograder_utils.decorators import *
from gradescope_utils.autograder_utils.files import check_submitted_files
AUTOGRADER_SECONDS = 0.5
"""
_RUN_TESTS = """
import sys, unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
sys.path.insert(0, ".")
with open("results.json", "w") as results:
    JSONTestRunner(stream=results).run(unittest.defaultTestLoader.discover("tests"))
"""


def suite(source):
    return {"tests/test_it.py": HEADER + dedent(source)}


def run(folder, files, submission, *options):
    write_files(folder / "hw", files)
    write_files(folder / "upload", submission)
    return autograder("grade", folder / "hw", folder / "upload", "--out", folder / "results.json", *options)


def graded(folder, files, submission, *options):
    done = run(folder, files, submission, *options)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return read_results(folder / "results.json")


def plain(folder, files, submission, seconds=4):
    """None if the runner left no results."""
    source = write_files(folder / "plain", {**files, **submission})
    try:
        subprocess.run([sys.executable, "-c", _RUN_TESTS], cwd=source, capture_output=True, timeout=seconds)
        return json.loads((source / "results.json").read_text())
    except (subprocess.TimeoutExpired, ValueError):
        return None


def by_name(results):
    """By the method's name, for tests without a docstring."""
    return {test["name"].partition(" (")[0].removeprefix("test_"): test for test in results["tests"]}


def scores(results):
    return {name: test.get("score", 0) for name, test in by_name(results).items()}


def endings(results):
    return {name: test["extra_data"]["outcome"] for name, test in by_name(results).items()}
