"""The student's own packages, uploaded as loose files, against what Python makes of the rebuilt tree."""

import subprocess
import sys

import pytest

from autograder.intake.find import read_upload
from autograder.submission import Definition, Expected
from tests.support import write_files

PACKAGE = Expected(("net/layers.py",), definitions=(Definition("net/layers.py", "forward"),))
OPS = {"ops.py": "def f():\n    return 7\n"}


def read(statement, call, helpers, expected):
    files = {"layers.py": f"{statement}\ndef forward():\n    return {call}\n", **helpers}
    upload = {name: text.encode() for name, text in files.items()}
    return read_upload(upload, "layers", ["forward"], expected=expected)


def result_in_python(submission, module, folder):
    sources = {submission.path: submission.main, **submission.modules}
    write_files(folder, {path: source.cells[0].text for path, source in sources.items() if source.cells})
    program = f"import {module}; print({module}.forward())"
    return subprocess.check_output([sys.executable, "-S", "-c", program], cwd=folder, text=True).strip()


@pytest.mark.parametrize(
    ("statement", "call", "helpers"),
    [
        ("from .extras.ops import f", "f()", OPS),
        ("from net.extras.ops import *", "f()", OPS),
        ("from .extras import (\n    ops as o,  # mine\n)", "o.f()", OPS),
        ("import os, net.extras.deep.ops", "net.extras.deep.ops.f()", OPS),
        ("from .extras import f", "f()", OPS | {"__init__ (1).py": "from .ops import f"}),
        ("from .extras import f", "f()", OPS | {"__init__.py": "", "__init__ (1).py": "from .ops import *"}),
        ("from .a.more import g", "g()", OPS | {"more.py": "from ..b.ops import f\ng = f"}),
    ],
)
def test_a_subpackage_is_rebuilt(tmp_path, statement, call, helpers):
    assert result_in_python(read(statement, call, helpers, PACKAGE), "net.layers", tmp_path) == "7"


@pytest.mark.parametrize(("expected", "module"), [(PACKAGE, "net.layers"), (Expected(), "layers")])
@pytest.mark.parametrize(
    ("statement", "call"), [("from mine.ops import f", "f()"), ("from mine import ops", "ops.f()")]
)
def test_a_package_beside_the_work_is_rebuilt(tmp_path, expected, module, statement, call):
    assert result_in_python(read(statement, call, OPS, expected), module, tmp_path) == "7"


@pytest.mark.parametrize(
    ("statement", "helpers"),
    [
        ("from sklearn.utils import shuffle", {"utils.py": "from sklearn.utils import shuffle"}),
        ("from sklearn import metrics\nmetrics.f1_score", {"metrics.py": "def accuracy(): ..."}),
        ("from numpy.linalg import norm", {"linalg.py": "def norm(): ..."}),
        ("from IPython.display import display", {"display.py": "def display(): ..."}),
        ("from torch import softmax", {"__init__.py": "def softmax(): ..."}),
        ("from torch import softmax", {"__init__.py": "from .ops import *", **OPS}),
    ],
)
def test_a_namesake_does_not_stand_for_a_library(statement, helpers):
    assert read(statement, "0", helpers, Expected()).modules.keys() == helpers.keys()


@pytest.mark.parametrize("init", ["from .ops import f", "from .ops import *"])
@pytest.mark.parametrize(("expected", "module"), [(Expected(), "layers"), (PACKAGE, "net.layers")])
def test_a_loose_init_makes_a_package_at_the_top(init, expected, module, tmp_path):
    submission = read("from mylib import f", "f()", {"__init__.py": init, **OPS}, expected)
    assert result_in_python(submission, module, tmp_path) == "7"


def test_a_module_that_only_imports_its_tasks_from_such_a_package_is_graded(tmp_path):
    files = {
        "layers.py": b"from mylib import forward",
        "__init__.py": b"from .work import *",
        "work.py": b"def forward():\n    return 7",
    }
    submission = read_upload(files, "layers", ["forward"])
    assert submission.path == "layers.py" and result_in_python(submission, "layers", tmp_path) == "7"
