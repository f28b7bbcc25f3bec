import subprocess
import sys

import nbformat
import pytest
from nbformat import v4

from autograder.release.handout import zip_of
from tests.release.kit import HINT, SOLUTION, execute
from tests.support import write_files

SETTINGS = "random.random(), np.random.rand(), np.geterr(), np.get_printoptions()"
CELLS = {
    "undefined": 'check("spread")',
    "stub": 'def spread(x):\n    raise NotImplementedError\ncheck("spread")',
    "mistake": 'def spread(x):\n    return np.var(x, ddof=1)\ncheck("spread")',
    "right": "def spread(x):\n    return np.var(x)\ncheck(spread)\nprint('not the last line')",
    "markup": 'def spread(x):\n    raise ValueError("<img src=x onerror=alert(1)>")\ncheck("spread")',
    "banned": 'from statistics import pvariance\ndef spread(x):\n    return pvariance(x.tolist())\ncheck("spread")',
    "lacking": '%time import pytest\ndef spread(x):\n    return pytest and np.var(x)\ncheck("spread")',
    "half": 'def spread(x):\n    mean = x.mean()\n    print("mean", mean > 99)\n    raise NotImplementedError\ncheck("spread")',
    "prints": 'def spread(x):\n    print("hello", 1.5e-7)\n    return np.var(x)\ncheck("spread")',
    "floods": 'def spread(x):\n    print("é" * 9999)\n    return np.var(x)\ncheck("spread")',
    "rebound": 'spread = 0.5\ncheck("spread")',
    "misspelt": 'check("sprad")',
    "settings": f"""
import random
def spread(x):
    np.random.rand(), random.random(), np.set_printoptions(precision=1)
    return np.var(x)
def start():
    random.seed(5), np.random.seed(5), np.seterr(all="raise"), np.set_printoptions(precision=3)
start()
expected = {SETTINGS}
start()
check("spread")
print(expected == ({SETTINGS}))
""",
    "module": "from mine import *\ncheck()",
}


@pytest.fixture(scope="module")
def shown(handout, tmp_path_factory):
    """What each cell displays. The kernel starts as Colab's does: beside the zip."""
    home = write_files(tmp_path_factory.mktemp("my content"), {"tiny.zip": zip_of(handout)})
    set_up = nbformat.reads(handout.text["softmax.ipynb"].decode(), 4).cells[1].source
    start = f"import numpy as np\n_ = open('mine.py', 'w').write({SOLUTION!r})"
    notebook = v4.new_notebook(cells=[*map(v4.new_code_cell, [set_up, set_up, start, *CELLS.values()])])
    return dict(zip(CELLS, execute(notebook, home)[3:], strict=True))


def display(outputs, kind="text/plain"):
    (found,) = [output.data[kind] for output in outputs if "data" in output]
    return found


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("undefined", "Run the cell that defines it"),
        ("stub", "○ spread  0/5\nNot started yet."),
        ("mistake", f"✗ spread  0/5\n{HINT}"),
        ("right", "✓ spread  5/5\nPublic checks: 5/5 points. Hidden checks worth 15 more remain"),
        ("markup", "the cell with spread, line 2: raise ValueError"),
        ("banned", "✗ spread  0/5\nstatistics is not allowed"),
        (
            "lacking",
            "will not have pytest, and graded code imports it.\nthe cell run as [10], line 1: %time import pytest",
        ),
        ("half", "○ spread  0/5\nYour code reached a `raise NotImplementedError`."),
        (
            "half",
            "the cell with spread, line 4: raise NotImplementedError\nOn the first public case, it printed:\nmean False",
        ),
        ("prints", "✓ spread  5/5\nOn the first public case, it printed:\nhello 1.5e-07\n"),
        ("floods", "éé\n[cut: only the start is shown]"),
        ("rebound", "spread now holds a float"),
        ("misspelt", "Its tasks are softmax, train_softmax, spread"),
        ("module", "Public checks: 25/25"),
    ],
)
def test_a_check_cell_judges_the_function_as_now_defined(shown, cell, text):
    assert text in display(shown[cell])


def test_text_stays_text(shown):
    assert "<img" not in display(shown["markup"], "text/html") and "&lt;img" in display(
        shown["markup"], "text/html"
    )
    assert "&lt;b&gt;all" in display(shown["mistake"], "text/html")


def test_a_number_is_not_broken_and_a_name_has_no_backticks(shown):
    html = display(shown["prints"], "text/html")
    assert "word-break:normal" in html and '<span style="white-space:pre">1.5e-07</span>' in html
    assert "`" not in display(shown["half"], "text/html")


def test_random_state_and_settings_are_left_as_they_were(shown):
    assert "✓" in display(shown["settings"]) and shown["settings"][-1].text == "True\n"


def test_a_plain_script_can_check_too(folder):
    write_files(folder, {"softmax.py": f"{SOLUTION}\nfrom check import check\ncheck('spread')\n"})
    done = subprocess.run(
        [sys.executable, "-Xutf8", folder / "softmax.py"], capture_output=True, encoding="utf-8"
    )
    assert done.stdout.startswith("✓ spread  5/5"), done.stderr
