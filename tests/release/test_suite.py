"""The handout of an instructor's own suite."""

import shutil
import subprocess
import sys

import pytest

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
