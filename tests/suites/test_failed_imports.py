"""A suite's import of a .py file fails when it fails plainly, and only then."""

import json
import re
import subprocess
import sys

import pytest

from tests.suites.paragraphs import assert_all_pass, one_suite
from tests.suites.support import by_name, graded, plain, run, scores, suite
from tests.support import write_files

TWICE = "def twice(x):\n    return 2 * x\n"
DECLARED = {"suite.yaml": "student_files: [work.py]"}
# Each test imports for itself, so that a plain run lists every one.
IMPORTS = """
    # import
    import work
    self.assertEqual(work.twice(2), 4)

    # from
    from work import twice
    self.assertEqual(twice(2), 4)

    # again
    self.assertEqual(importlib.import_module("work").twice(2), 4)

    # by path
    spec = importlib.util.spec_from_file_location("other", "work.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    self.assertEqual(module.twice(2), 4)

    # nothing
    self.assertTrue(True)
"""
LOST = {"import": 0, "from": 0, "again": 0, "by_path": 0, "nothing": 1}
EARNED = dict.fromkeys(LOST, 1)


def _notebook(*sources):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [blank | {"source": source} for source in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def _both(folder, files, upload):
    """Return our results, whose scores are those of a plain run."""
    ours = graded(folder, files, upload)
    assert scores(ours) == scores(plain(folder, files, upload, seconds=120))
    return ours


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("assert twice(1) == 3", "AssertionError"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("import no_such_package", "ModuleNotFoundError"),
        ("from math import no_such_name", "ImportError"),
        ("twice.no_such_attribute", "AttributeError"),
        ("open('no_such_file.csv')", "FileNotFoundError"),
        ("open('/Users/ada/data.csv')", "FileNotFoundError"),
        ("later(); later = print", "NameError"),
        ("def broken(:", "SyntaxError"),
        ("  indented = 1", "IndentationError"),
        ("return 1", "SyntaxError"),
        ("from __future__ import annotations", "SyntaxError"),
        ("%matplotlib inline", "SyntaxError"),
        ("def f(x=no_such_name): pass", "NameError"),
    ],
)
def test_the_import_raises_as_in_python(tmp_path, line, kind):
    expecting = f"""
    # kind
    with self.assertRaises(BaseException) as caught: import work
    self.assertEqual(type(caught.exception).__name__, {kind!r})
    self.assertIsInstance(caught.exception, {kind})
    self.assertNotIn("work", sys.modules)
    """
    files = one_suite("", IMPORTS + expecting) | DECLARED
    results = _both(tmp_path, files, {"work.py": f"{TWICE}{line}\n"})
    assert scores(results) == LOST | {"kind": 1}
    assert f"work.py, line 3: {line.strip()}" in by_name(results)["from"]["output"]


@pytest.mark.parametrize(
    "upload",
    [
        {"work.py": TWICE + "class Box:\n    def good(self): pass\n    def bad(self): return (\n"},
        {"work.py": TWICE + "if __name__ == '__main__':\n    break\n"},
        {"work.py": "import helper\n" + TWICE, "helper.py": "1 / 0"},
        {"work.py": "import helper\n" + TWICE, "helper.py": "def broken(:"},
        {"work.py": "import tools\n" + TWICE, "tools/__init__.py": "from . import a", "tools/a.py": "1 / 0"},
        {"work.py": "def twice(x):\n    import helper\n    return 2 * x", "helper.py": "1 / 0"},
        {"work.py": "def twice(x):\n    import helper\n    return 2 * x", "helper.py": "!ls"},
        {"work.py": "import pandas\n" + TWICE + "assert twice(1) == 3"},
        {"work.py": "import matplotlib.pyplot as plt\nplt.plot([1])\n" + TWICE + "assert twice(1) == 3"},
        {"work.py": "import pandas as pd\n" + TWICE + "twice.pd"},
        {"work.py": "import os\nos.system('true')\nimport helper\n" + TWICE, "helper.py": "def broken(:"},
        {"work.py": "try: import no_such_package; import math\nexcept ImportError: pass\nmath.pi\n" + TWICE},
        # These are forgiven in a notebook, and for a rubric's tasks.
        {"work.py": TWICE + "twice = twice(1)"},
        {"work.py": "K = 2\ndef twice(x): return K * x\nfor K in range(9): twice(1)"},
    ],
)
def test_what_fails_plainly_earns_nothing(tmp_path, upload):
    assert scores(_both(tmp_path, one_suite("", IMPORTS) | DECLARED, upload)) == LOST


@pytest.mark.parametrize(
    "upload",
    [
        {"work.py": "import pandas as pd, math\nframe = pd.DataFrame()\nframe.shape\nmath.pi\n" + TWICE},
        {"work.py": "from helper import pd\n" + TWICE, "helper.py": "import pandas as pd"},
        {"work.py": "import subprocess\ndone = subprocess.run(['true'])\nprint(done.args)\n" + TWICE},
        {"work.py": "import os\nos.system('true')\n" + TWICE},
        {"work.py": "import os\nos.system('touch made')\nopen('made')\n" + TWICE},
        {"work.py": "import helper\nhelper.pd.DataFrame()\n" + TWICE, "helper.py": "import pandas as pd"},
        {"work.py": "try: import pandas; import math\nexcept ImportError: pass\nmath.pi\n" + TWICE},
        {"work.py": "import os, staff_tools\nopen('data.csv'); os.environ['COURSE_NAME']\n" + TWICE},
        {"work.py": "import numpy as np\nX = np.loadtxt('data.csv')\nassert X.sum() == 3\n" + TWICE},
        {"work.py": "import os\nopen(os.path.join(os.path.dirname(__file__), 'data.csv'))\n" + TWICE},
        {"work.py": "import staff_tools\n" + TWICE},
        {"work.py": "import os\nos.environ['COURSE_NAME']\n" + TWICE},
        {"work.py": "import matplotlib.pyplot as plt\nassert plt.plot([7])[0].get_ydata()[0] == 7\n" + TWICE},
        {"work.py": "try: import helper\nexcept ZeroDivisionError: pass\n" + TWICE, "helper.py": "1 / 0"},
        {"work.py": TWICE + "if __name__ == '__main__': 1 / 0", "unused.py": "def broken(:"},
    ],
)
def test_what_only_confinement_breaks_costs_nothing(tmp_path, monkeypatch, upload):
    monkeypatch.setenv("COURSE_NAME", "ml")
    files = one_suite("", IMPORTS) | DECLARED | {"data.csv": "1\n2\n", "staff_tools.py": "K = 1"}
    assert scores(_both(tmp_path, files, upload)) == EARNED


@pytest.mark.parametrize(
    ("stopped", "later"),
    [
        ("import os; os.system('true')", "assert twice(1) == 3"),
        ("import os; os.system('seq 3 > made')", "open('made')"),
        ("import subprocess; subprocess.run(['true'])", "1 / 0"),
        ("import pandas as pd; frame = pd.DataFrame()", "print(farme)"),
        ("from pandas import *", "DataFrame()"),
        ("import os; os.environ['COURSE_NAME']", "import no_such_package"),
        ("done = []; [done.clear() for _ in iter(int, 1) if done]", "assert done"),
    ],
)
def test_an_error_after_a_stopped_statement_gives_no_grade(tmp_path, monkeypatch, stopped, later):
    monkeypatch.setenv("COURSE_NAME", "ml")
    files = one_suite("", IMPORTS) | DECLARED | {"data.csv": "1\n2\n"}
    done = run(tmp_path, files, {"work.py": f"{TWICE}{stopped}\n{later}"})
    told = " ".join(done.stderr.split())
    assert done.returncode and "Not graded" in told
    assert "raises (work.py, line 4), and the cause may be that confinement stops work.py, line 3" in told


def test_an_expected_exit_after_a_stopped_statement_costs_nothing(tmp_path):
    tests = """
        # quits
        with self.assertRaises(SystemExit): import work
    """
    assert_all_pass(tmp_path, "", tests, {"work.py": "import os, sys\nos.system('true')\nsys.exit()"})


def test_a_file_outside_the_scratch_folder_costs_nothing(tmp_path):
    outside = write_files(tmp_path / "outside", {"read.txt": "1"})
    for number, use in enumerate([f"{str(outside / 'read.txt')!r}", f"{str(outside / 'log.txt')!r}, 'w'"]):
        upload = {"work.py": f"open({use})\n{TWICE}"}
        assert scores(_both(tmp_path / str(number), one_suite("", IMPORTS) | DECLARED, upload)) == EARNED


@pytest.mark.parametrize("rest", ["def twice(x): return K * x", f"{TWICE}assert twice(1) == 3"])
def test_work_that_fails_without_a_withheld_file_gets_no_grade(tmp_path, rest):
    files = one_suite("", IMPORTS) | DECLARED | {"k.txt": "2"}
    done = run(tmp_path, files, {"work.py": f"K = int(open('k.txt').read())\n{rest}"})
    assert done.returncode and "given_files: [k.txt]" in " ".join(done.stderr.split())


def test_a_file_that_the_source_names_stays_secret(tmp_path):
    tests = """
        # peek
        import work
        self.assertEqual(work.peek(), "closed")
    """
    source = """
        import pandas
        def peek():
            try: return open("tests/secret.txt").read()
            except OSError: return "closed"
    """
    files = one_suite("", tests) | DECLARED | {"tests/secret.txt": "42"}
    assert scores(graded(tmp_path, files, {"work.py": source})) == {"peek": 1}


@pytest.mark.parametrize(
    "statement", ["import work", "from work import twice", "from work import *", "from work import np"]
)
@pytest.mark.parametrize("line", ["assert twice(1) == 3", "import no_such_package", "exit()"])
def test_a_test_files_own_import_costs_all_of_its_tests(tmp_path, statement, line):
    files = suite(f"""
        {statement}
        class A(unittest.TestCase):
            @weight(1)
            def test_a(self): pass
        class B(unittest.TestCase):
            @weight(2)
            def test_b(self): pass
    """)
    files |= DECLARED | {"tests/test_other.py": one_suite("", "# other\npass")["tests/test_it.py"]}
    upload = {"work.py": f"{TWICE}{line}\nimport numpy as np"}
    results = graded(tmp_path, files, upload)
    assert scores(results) == {"a": 0, "b": 0, "other": 1}
    assert plain(tmp_path, files, upload, seconds=120)["score"] == 1
    assert f"work.py, line 3: {line}" in by_name(results)["b"]["output"]


@pytest.mark.parametrize("broken", ["net/__init__.py", "net/layers.py", "net/optim.py"])
def test_a_package_fails_where_python_says(tmp_path, broken):
    tests = """
        # package
        import net

        # layers
        from net.layers import twice
        self.assertEqual(twice(1), 2)

        # optim
        from net import optim
        self.assertEqual(optim.twice(1), 2)

        # layers again
        import net.layers
    """
    upload = dict.fromkeys(["net/__init__.py", "net/layers.py", "net/optim.py"], TWICE)
    files = one_suite("", tests) | {"suite.yaml": f"student_files: [{', '.join(upload)}]"}
    results = _both(tmp_path, files, upload | {broken: f"{TWICE}assert twice(1) == 3"})
    failed = [test for test in results["tests"] if not test["score"]]
    assert failed and all(f"{broken.partition('/')[2]}, line 3" in test["output"] for test in failed)


def test_what_a_failed_package_has_imported_stays(tmp_path):
    tests = """
        # a first
        from net.layers import twice

        # b again
        from net.layers import twice
        self.assertEqual(twice(1), 2)

        # c package
        import net.layers

        # d broken
        from net.optim import twice
    """
    upload = {
        "net/__init__.py": "from . import layers, optim",
        "net/layers.py": TWICE,
        "net/optim.py": "1 / 0",
    }
    files = one_suite("", tests) | {"suite.yaml": f"student_files: [{', '.join(upload)}]"}
    assert scores(_both(tmp_path, files, upload)) == {
        "a_first": 0,
        "b_again": 1,
        "c_package": 0,
        "d_broken": 0,
    }


def test_each_import_runs_the_file_again(tmp_path):
    tests = """
        # repeated
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            for _ in range(2):
                with self.assertRaisesRegex(ValueError, "no key"): import work
        self.assertEqual(printed.getvalue(), "start\\n" * 2)
        with patch.dict(os.environ, KEY="1"): import work
        self.assertEqual((work.twice(1), work.__doc__), (2, "Doubles."))
    """
    source = f"""'Doubles.'
import os
print("start")
if "KEY" not in os.environ: raise ValueError("no key")
'A stray text.'
{TWICE}"""
    assert_all_pass(tmp_path, "", tests, {"work.py": source})


@pytest.mark.parametrize("module", ["work.py", "helper.py"])
def test_ending_python_earns_nothing(tmp_path, module):
    upload = {"work.py": f"import helper\n{TWICE}", "helper.py": "K = 1\n"}
    upload[module] += "import os; os._exit(0)"
    results = graded(tmp_path, one_suite("", IMPORTS) | DECLARED, upload)
    assert scores(results) == LOST
    assert "os._exit(0)" in by_name(results)["from"]["output"]


def test_a_slow_statement_is_left_out_with_what_follows_from_it(tmp_path):
    source = f"import pandas\n{TWICE}\nwhile True: done = 1\nassert done"
    results = graded(tmp_path, one_suite("", IMPORTS) | DECLARED, {"work.py": source})
    assert scores(results) == EARNED
    assert "work.py, line 5" in results["output"]


def test_a_script_that_hangs_fails_its_test(tmp_path):
    files = suite("""
        import subprocess, sys
        class T(unittest.TestCase):
            @weight(1)
            def test_program(self): subprocess.run([sys.executable, "work.py"], check=True)
    """)
    results = graded(tmp_path, files | DECLARED, {"work.py": "while True: pass"})
    assert results["tests"][0]["extra_data"]["outcome"] == "timeout"


def test_a_notebook_carries_on(tmp_path):
    upload = {"work.ipynb": _notebook("1 / 0", TWICE, "twice = twice(1)")}
    tests = IMPORTS.partition("\n\n    # by path")[0]
    assert graded(tmp_path, one_suite("", tests) | DECLARED, upload)["score"] == 3


def test_a_rubrics_task_beside_the_suite_carries_on(tmp_path):
    rubric = """
        import work
        from autograder.authoring import Assignment
        assignment = Assignment(work, title="Twice", seed=1)

        @assignment.task(points=7)
        def twice(rng, size): return (rng.normal(size=size.n),)
    """
    solution = "def twice(x):\n    # BEGIN SOLUTION\n    return 2 * x\n    # END SOLUTION\n"
    files = one_suite("", IMPORTS) | {"rubric.py": rubric, "work.py": solution}
    results = graded(tmp_path, files, {"work.py": f"assert False\n{TWICE}"})
    assert results["score"] == 7 + sum(LOST.values())


@pytest.mark.parametrize("line", ["assert twice(1) == 3", "import no_such_package", "def broken(:"])
def test_pytest_agrees(tmp_path, line):
    files = {
        "test_top.py": "from work import twice\ndef test_top(): assert twice(1) == 2",
        "test_inside.py": """
            import pytest
            @pytest.fixture
            def module(): return __import__("work")
            def test_fixture(module): assert module.twice(1) == 2
            def test_expected():
                with pytest.raises((AssertionError, ImportError, SyntaxError)): import work
            def test_nothing(): pass
        """,
    }
    upload = {"work.py": TWICE + line}
    results = graded(tmp_path, files | DECLARED, upload)
    command = [sys.executable, "-m", "pytest", "-rp", "--continue-on-collection-errors"]
    folder = write_files(tmp_path / "plain", files | upload)
    listed = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    passed = {test["name"] for test in results["tests"] if test["score"]}
    assert passed == set(re.findall(r"^PASSED (\S+)", listed, re.MULTILINE)) and len(passed) == 2


@pytest.mark.parametrize("line", ["raise SystemExit(0)", "raise KeyboardInterrupt", "1 / 0"])
@pytest.mark.parametrize("importer", ["conftest.py", "test_a.py"])
def test_no_import_ends_pytest_without_results(tmp_path, importer, line):
    files = {"conftest.py": "", "test_a.py": "def test_a(): pass\n", "test_b.py": "def test_b(): pass\n"}
    files[importer] += "import work"
    results = graded(tmp_path, files | DECLARED, {"work.py": TWICE + line})
    # As in plain pytest, an exit ends the collection of every file.
    costs_both = importer == "conftest.py" or "SystemExit" in line
    assert [test["score"] for test in results["tests"]] == [0, 0 if costs_both else 1]
    assert f"work.py, line 3: {line}" in results["tests"][0]["output"]


def test_a_suite_may_catch_the_error_at_its_top(tmp_path):
    top = "try:\n    from work import twice\nexcept Exception as error:\n    problem = error"
    tests = """
        # told
        self.assertEqual(problem.args, ("no",))

        # used
        self.assertEqual(twice(1), 2)
    """
    results = _both(tmp_path, one_suite(top, tests) | DECLARED, {"work.py": f"{TWICE}raise ValueError('no')"})
    assert scores(results) == {"told": 1, "used": 0}
    assert "work.py, line 3" in results["output"]


@pytest.mark.parametrize(("line", "expected"), [("import pandas", EARNED), ("1 / 0", LOST)])
def test_a_renamed_file_in_a_folder(tmp_path, line, expected):
    upload = {"hw/work (1).py": f"{line}\nfrom helper import twice", "hw/helper.py": TWICE}
    assert scores(graded(tmp_path, one_suite("", IMPORTS) | DECLARED, upload)) == expected


def test_a_module_beside_a_notebook_still_raises(tmp_path):
    tests = """
        # notebook
        import work
        self.assertEqual(work.twice(1), 2)

        # module
        import zed
    """
    upload = {"work.ipynb": _notebook("import zed", TWICE), "zed.py": "1 / 0"}
    files = one_suite("", tests) | {"suite.yaml": "student_files: [work.py, zed.py]"}
    assert scores(graded(tmp_path, files, upload)) == {"notebook": 1, "module": 0}
