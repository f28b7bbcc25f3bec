"""The handout of an instructor's own suite."""

import shutil
import subprocess
import sys

import pytest
import yaml

from autograder.authoring.new import STARTER
from autograder.errors import RubricError
from autograder.release.handout import handout_of
from tests.support import autograder, write_files

SOLUTION = "def double(x):\n    # BEGIN SOLUTION\n    return x + x\n    # END SOLUTION\n"
HEADER = "import unittest\nimport pytest\nfrom gradescope_utils.autograder_utils.decorators import *\nfrom twice import double\n"
FILES = {
    "twice.py": SOLUTION,
    "data/open.txt": "3",
    "data/closed.txt": "77701",
    "tests/cases.py": "SMALL = [1]\nLARGE = [77702]\nLARGE.append(77703)",
    "tests/oracle.py": "def doubled(x): return 2 * x  # 77704",
    "tests/test_closed.py": f"{HEADER}@visibility('hidden')\ndef test_all(): assert double(77705)",
    "tests/test_other.py": f"{HEADER}X = 5\ndef test_x(): assert double(X) == 10",
    "tests/test_mixed.py": HEADER
    + '''
import oracle
from cases import SMALL, LARGE
X = 77706
# The hidden test tries 77707.

@pytest.fixture
def small(): return SMALL[0]
@pytest.fixture
def large(): return 77708

def test_small(small):
    X = 2
    assert double(small) == X
@pytest.mark.visibility("after_due_date")
def test_large(large): assert double(large + X + LARGE[0]) == oracle.doubled(large + X + LARGE[0])

class Base(unittest.TestCase):
    def setUp(self):
        self.open = int(open("data/open.txt").read())
        secret = 77709
        self.closed = int(open("data/closed.txt").read()) + secret

class Doubling(Base):
    """Also tries 77710."""
    @weight(1)
    def test_open(self): self.assertEqual(double(self.open), 6)
    @weight(1)
    @visibility("hidden")
    def test_closed(self): self.assertTrue(double(self.closed))
''',
}


def outcome_of_pytest(folder):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.splitlines()[-1]


def test_students_get_the_visible_tests_and_nothing_of_the_others(tmp_path):
    write_files(tmp_path / "reference/hw", FILES)
    done = autograder("release", "--solved", "solved", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    handout = tmp_path / "assignments/hw"
    texts = {path.relative_to(handout).as_posix(): path.read_text() for path in handout.rglob("*.*")}
    tests = {"tests/cases.py", "tests/test_mixed.py", "tests/test_other.py"}
    assert set(texts) == {"README.md", "pytest.ini", "twice.py", "data/open.txt", *tests}
    assert "777" not in str(texts) and "x + x" not in str(texts)
    assert outcome_of_pytest(handout).startswith("3 failed in")
    assert outcome_of_pytest(tmp_path / "solved/hw").startswith("3 passed in")


TEST = f"{HEADER}def test_a(): assert double(2) == 4\n"
HIDDEN = "@visibility('hidden')\ndef test_b(): assert load()\n"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"twice.py": "def double(x): return x + x"}, "double in twice.py has no solution markers"),
        (
            {
                "tests/test_it.py": f"{TEST}import ref\ndef test_b(): assert ref.double(1)",
                "tests/ref.py": "def double(x): return 2 * x",
            },
            "tests/ref.py, which holds a solution",
        ),
        (
            {
                "tests/test_it.py": f"{TEST}def load(): return open('all.csv')\ndef test_c(): load()\n{HIDDEN}",
                "all.csv": "1",
            },
            r"handout_files: \[all.csv\]",
        ),
        (
            {"tests/test_it.py": f"{TEST}def test_b(): open('a' + '.csv')", "a.csv": "1"},
            "fails without the rest",
        ),
        (
            {"tests/test_it.py": f"{TEST}globals()['test_b'] = visibility('hidden')(lambda: None)"},
            "cannot be told from",
        ),
    ],
)
def test_what_would_leak_or_break_is_refused(tmp_path, files, cause):
    with pytest.raises(RubricError, match=cause):
        handout_of(write_files(tmp_path, {"twice.py": SOLUTION, "tests/test_it.py": TEST} | files))


def shared(definitions, visible, hidden, parameters=""):
    tests = f"def test_a({parameters}):\n    {visible}\n@visibility('hidden')\ndef test_b({parameters}):\n    {hidden}"
    return {"twice.py": SOLUTION, "tests/test_it.py": f"{HEADER}import numpy as np\n{definitions}\n{tests}"}


SET_UP = """
class T(unittest.TestCase):
    def setUp(self): self.X = np.array([1, 777])
    def test_a(self): self.assertEqual(double(self.X[0]), 2)
    @visibility("hidden")
    def test_b(self): self.assertTrue(double(self.X).all())
"""
FIRST, LAST = "assert double(X[0])", "assert double(X[-1])"


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (shared("X = [1, 777]", FIRST, LAST), "X"),
        (shared("X = [1]\nX.append(777)", FIRST, LAST), "X"),
        (shared("X = '1 777'.split()", FIRST, LAST), "X"),
        (shared("A = 1\nB = 777\nX = [A, B]", FIRST, LAST), "X"),
        (shared("X = np.random.default_rng(777).normal(size=9)", FIRST, LAST), "X"),
        (shared("A, B = 1, 777", "assert double(A)", "assert double(B)"), "B"),
        (shared("X = [1, 777]", "for x in X:\n        if x < 9: assert double(x)", LAST), "X"),
        (shared("X = [(1, 777)]", "for x, y in X: assert double(x)", LAST), "X"),
        (shared("class X: a = 1; b = 777", "assert double(X.a)", "assert double(X.b)"), "X"),
        (shared("@pytest.fixture\ndef X(): return [1, 777]", FIRST, LAST, "X"), "X"),
        (shared("def x(i): return {0: 1, 1: 777}[i]", "assert double(x(0))", "assert double(x(1))"), "x"),
        (shared("def run(i): assert double(777 if i else 1)", "run(0)", "run(1)"), "run"),
        (shared("def run(i): assert double([1, 777][i])", "run(0)", "run(1)"), "run"),
        (shared("X = []\ndef add(x): X.append(x)\nadd(1)\nadd(777)", FIRST, LAST), "add"),
        (shared(SET_UP, "pass", "pass"), "X"),
    ],
)
def test_data_in_code_that_hidden_tests_share_is_asked_about(tmp_path, files, name):
    with pytest.raises(RubricError) as refusal:
        handout_of(write_files(tmp_path, files))
    assert yaml.safe_load(str(refusal.value).splitlines()[-1]) == {
        "handout_files": [f"tests/test_it.py::{name}"]
    }


def test_a_shared_table_goes_out_only_by_its_own_name(tmp_path):
    files = shared("from cases import X", FIRST, LAST) | {"tests/cases.py": "X = [1, 777]"}
    with pytest.raises(RubricError, match=r"tests/cases\.py::X") as refusal:
        handout_of(write_files(tmp_path, files | {"suite.yaml": "handout_files: [tests]"}))
    write_files(tmp_path, {"suite.yaml": str(refusal.value).splitlines()[-1]})
    assert handout_of(tmp_path).files["tests/cases.py"] == b"X = [1, 777]\n"


HARMLESS = """
import os, sys
sys.path.insert(0, os.path.join(os.path.dirname(__file__), ".."))
np.random.seed(0)
TOLERANCE = 1e-6
CASES = [(1, 2), (2, 4)]

def draw(seed): return np.random.default_rng(seed).normal(size=(5, 3))
def check(got, expected, scale=2.0):
    "Fail unless they are near."
    if np.max(abs(got - expected)) > TOLERANCE * scale: pytest.fail(f"Got {got}.")

@pytest.fixture
def pair(): return np.array([1, 2]), np.array([2, 4])
def test_pair(pair):
    x, y = pair
    np.testing.assert_allclose(double(x), y)
@pytest.mark.parametrize("x, y", CASES)
def test_cases(x, y): assert double(x) == y
@visibility("hidden")
def test_more(pair): assert double(pair[0][0] + CASES[0][0] + 777)

class T(unittest.TestCase):
    def setUp(self):
        self.X = np.array([[1, 2], [3, 4]])
        self.six = double(3)
    def test_a(self): self.assertEqual(double(self.X.copy()).sum() + self.six, 26)
    @visibility("hidden")
    def test_b(self): self.assertTrue(double(self.X[0] + self.six + 777).all())
"""


def test_what_the_visible_tests_use_in_full_needs_no_line(tmp_path):
    files = shared(HARMLESS, "check(double(draw(0)), 2 * draw(0))", "check(double(draw(777)), 2 * draw(777))")
    assert b"777" not in handout_of(write_files(tmp_path, files)).files["tests/test_it.py"]


def test_a_starter_stands_in_for_markers(tmp_path):
    files = {
        "twice.py": "def double(x): return x + x",
        "start/twice.py": "def double(x): ...",
        "test_it.py": TEST,
    }
    handout = handout_of(write_files(tmp_path, files | {"suite.yaml": "starter: start"}))
    assert handout.files["twice.py"] == b"def double(x): ..."


def test_beside_a_rubric_only_when_asked(tmp_path):
    folder = shutil.copytree(STARTER, tmp_path / "hw")
    write_files(
        folder, {"tests/test_more.py": "import gradescope_utils, linear\ndef test_a(): assert linear"}
    )
    assert (
        "tests/test_more.py"
        in handout_of(folder, with_suite=True).files.keys() - handout_of(folder).files.keys()
    )
