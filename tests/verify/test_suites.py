import shutil

import pytest

from autograder.authoring.new import STARTER
from autograder.verify.audit import audits_of
from autograder.verify.model import audit_text
from tests.support import autograder, write_files

SUITE = """
import unittest
from gradescope_utils.autograder_utils.decorators import partial_credit, visibility, weight
from linear import double

class Doubling(unittest.TestCase):
    @weight(1)
    def test_two(self):
        self.assertEqual(double(2), 4)

    @weight(3)
    @visibility("after_published")
    def test_three(self):
        self.assertEqual(double(3), 6)
"""
FREE = """
    @weight(2)
    def test_defined(self):
        self.assertTrue(callable(double))
"""
# Visible tests run first here, so this one misses what the hidden one leaves.
ORDERED = """
    @visibility("hidden")
    def test_x(self):
        Doubling.seen = True

    @weight(1)
    def test_y(self):
        self.assertTrue(double(1) and hasattr(self, "seen"))
"""
RANDOM = """
    @partial_credit(1)
    def test_luck(self, set_score=None):
        set_score(__import__("random").random())
"""
SKIPPED = """
    @weight({})
    @unittest.skip("Not this year.")
    def test_skipped(self): pass
"""
PLAIN = "def double(x):\n    return 2 * x\n"
MARKED = "def double(x):\n    # BEGIN SOLUTION\n    return 2 * x\n    # END SOLUTION\n"
# name: the files beside the suite, how many problems they have, and what the audit says.
FOLDERS = {
    "sound": ({"linear.py": MARKED}, 0, "the solution passes 2 tests, and its skeleton earns 0"),
    "nested": ({"solution/linear.py": MARKED}, 0, "nested: 1 task, 4 points, 3 of them hidden"),
    "unmarked": ({"linear.py": PLAIN}, 0, "no skeleton to try"),
    "unsolved": ({}, 0, "They were not run. Add your solution as linear.py"),
    "wrong": ({"linear.py": MARKED.replace("2 * x", "x * x")}, 1, "The solution fails the test test_three"),
    "generous": ({"linear.py": MARKED, "tests/test_it.py": SUITE + FREE}, 1, "The skeleton earns 2 of 2"),
    "broken": ({"linear.py": MARKED, "tests/test_it.py": SUITE + "1 / 0"}, 1, "ZeroDivisionError"),
    "ordered": ({"linear.py": MARKED, "tests/test_it.py": SUITE + ORDERED}, 1, "passes with 1 point plainly"),
    "random": ({"linear.py": PLAIN, "tests/test_it.py": SUITE + RANDOM}, 0, "is a matter of chance"),
    "switched_off": (
        {"linear.py": PLAIN, "tests/test_it.py": SUITE + SKIPPED.format(0)},
        0,
        "plain run agrees",
    ),
    "skipped": ({"linear.py": PLAIN, "tests/test_it.py": SUITE + SKIPPED.format(1)}, 1, "Not this year."),
    "installed": (
        {"src/linear/__init__.py": PLAIN, "suite.yaml": "student_files: [src/linear]"},
        0,
        "the solution passes 2 tests; a plain run agrees",
    ),
    "mixed": (
        {"linear.py": (STARTER / "linear.py").read_text(encoding="utf-8") + MARKED},
        0,
        "mixed: 3 tasks, 14 points, 10.5 of them hidden",
    ),
}


@pytest.fixture(scope="module")
def audits(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    shutil.copytree(STARTER, course / "mixed")
    folders = [
        write_files(course / name, {"tests/test_it.py": SUITE, **files})
        for name, (files, _, _) in FOLDERS.items()
    ]
    return dict(zip(FOLDERS, audits_of(folders, seeds=1), strict=True))


@pytest.mark.parametrize("name", FOLDERS)
def test_a_suite_is_audited_as_far_as_it_can_be(audits, name):
    _, problems, words = FOLDERS[name]
    text = audit_text(audits[name])
    assert words in text
    assert len(audits[name].problems) == problems, text


def test_a_rubric_and_a_suite_are_both_audited(audits):
    assert {"mutants", "seeds", "suite"} <= {section.topic for section in audits["mixed"].sections}


def test_a_copy_of_a_suite_is_said_to_keep_its_hidden_tests(tmp_path):
    write_files(tmp_path / "old", {"tests/test_it.py": SUITE, "linear.py": MARKED})
    assert "those of the original" in autograder("new", "hw", "--from", "old", cwd=tmp_path).stdout
    assert (tmp_path / "reference/hw/linear.py").read_text(encoding="utf-8") == MARKED


def test_bundle_refuses_a_test_whose_results_differ(tmp_path):
    write_files(tmp_path / "hw", FOLDERS["ordered"][0])
    done = autograder("bundle", "hw", cwd=tmp_path)
    assert done.returncode and "test_y" in done.stderr and not (tmp_path / "autograder.zip").exists()
