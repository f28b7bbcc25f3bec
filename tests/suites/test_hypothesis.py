"""Suites whose inputs Hypothesis draws."""

import sys
from types import ModuleType

import pytest

from tests.suites.support import graded, suite

FILES = suite("""
    from hypothesis import given, strategies
    from work import calls, double
    AUTOGRADER_SECONDS = 10

    class TestDouble(unittest.TestCase):
        @weight(2)
        @given(strategies.integers())
        def test_double(self, x): self.assertEqual(double(x), 2 * x)

        @weight(1)
        def test_few_calls(self): self.assertLessEqual(len(calls), 101, calls)

        @weight(0)
        def test_inputs(self): print(calls)
""")
WORK = """
import time
calls = []
def double(x):
    calls.append(x)
    {}
"""


@pytest.mark.parametrize("framework", ["unittest", "pytest"])
def test_a_slow_call_passes_and_a_failure_is_not_shrunk(tmp_path, monkeypatch, framework):
    # With this set, Hypothesis would pick a lenient profile by itself.
    monkeypatch.delenv("CI", raising=False)
    files = FILES | {"suite.yaml": f"framework: {framework}"}
    wrong = {"work.py": WORK.format("return 2 * x if abs(x) < 12_345_678_987_654_321 else 0")}
    assert graded(tmp_path, files, wrong)["score"] == 1
    slow = {"work.py": WORK.format("time.sleep(0.3 * (x == 0)); return 2 * x")}
    first, second = graded(tmp_path, files, slow), graded(tmp_path, files, slow)
    assert first["score"] == 3
    assert first["tests"] == second["tests"]


def test_what_the_grader_has_imported_changes_no_input(tmp_path, monkeypatch):
    right = {"work.py": WORK.format("return 2 * x")}
    first = graded(tmp_path, FILES, right)
    path = tmp_path / "many_constants.py"
    path.write_text(f"NUMBERS = {list(range(700_001, 700_400))}")
    module = ModuleType(path.stem)
    module.__file__ = str(path)
    monkeypatch.setitem(sys.modules, path.stem, module)
    assert graded(tmp_path, FILES, right)["tests"] == first["tests"]
