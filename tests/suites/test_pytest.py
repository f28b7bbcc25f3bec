"""Plain pytest suites, graded here and run by pytest alone."""

import re
import subprocess
import sys

import pytest

from tests.suites.support import graded, run
from tests.support import autograder, write_files

FILES = {
    "conftest.py": """
        import numpy as np
        import pytest
        import stats

        @pytest.fixture(scope="session")
        def values():
            return np.arange(5.0)

        @pytest.fixture(params=[1, 2])
        def tally(request):
            made = stats.Tally(request.param)
            yield made
            made.add(0)

        def pytest_sessionfinish():
            open("/no/such/folder/results.json", "w") if "autograder" in __import__("sys").modules else None
    """,
    "tests/conftest.py": "import pytest\n@pytest.fixture\ndef pair(): return [1, 2]",
    "tests/test_stats.py": """
        import unittest
        import pytest
        import stats
        from stats import mean, test_split

        def test_mean(values): assert mean(values) == pytest.approx(2)

        @pytest.mark.parametrize(("given", "expected"), [([1], 1), ([1, 2], 1.5), ([-1, 1], 0)])
        def test_cases(given, expected): assert mean(given) == expected

        @pytest.mark.parametrize("function", [mean, stats.middle])
        def test_either(function, pair): assert function(pair) == 1.5

        def test_empty():
            with pytest.raises(ValueError, match="empty"): mean([])

        def test_prints(capsys, monkeypatch):
            monkeypatch.setattr("builtins.input", lambda: "3")
            stats.echo()
            assert capsys.readouterr().out == "3\\n"

        def test_file(tmp_path):
            (tmp_path / "n.txt").write_text("7")
            assert stats.read(tmp_path / "n.txt") == 7

        class TestTally:
            def test_add(self, tally):
                before = tally.total
                tally.add(2)
                assert tally.total == before + 2

        class Old(unittest.TestCase):
            def test_old(self): self.assertEqual(test_split([1, 2]), 1)
    """,
}
RIGHT = """
def mean(values):
    if not len(values): raise ValueError("empty")
    return sum(values) / len(values)
def middle(values): return (min(values) + max(values)) / 2
def echo(): print(input())
def read(path): return int(open(path).read())
def test_split(values): return len(values) // 2
class Tally:
    def __init__(self, total): self.total = total
    def add(self, n): self.total += n
"""


def by_pytest(folder, source):
    write_files(folder, FILES | {"stats.py": source})
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", "-k", "not test_split"]
    text = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    endings = re.findall(r"^(tests/\S+) (PASSED|FAILED|ERROR)", text, re.MULTILINE)
    return {name: all(end == "PASSED" for other, end in endings if other == name) for name, _ in endings}


@pytest.mark.parametrize(
    ("right", "wrong", "total"),
    [
        ("", "", 12),
        (") / len", ") // len", 10),
        ("raise ValueError", "return str", 11),
        ("+= n", "+= 2 // n + 1", 10),
    ],
)
def test_results_match_plain_pytest(tmp_path, right, wrong, total):
    source = RIGHT.replace(right, wrong)
    results = graded(tmp_path, FILES, {"stats.py": source})
    assert {test["name"]: test["score"] for test in results["tests"]} == by_pytest(tmp_path / "plain", source)
    assert (results["score"], {test["max_score"] for test in results["tests"]}) == (total, {1})


MARKED = {
    "test_m.py": """
        import pytest
        from gradescope_utils.autograder_utils.decorators import leaderboard, partial_credit, visibility, weight
        from m import f, g
        AUTOGRADER_SECONDS = 0.3

        @weight(2)
        def test_decorated(): assert f(1) == 2
        @pytest.mark.weight(3)
        @pytest.mark.visibility("after_published")
        @pytest.mark.parametrize("n", [4321, pytest.param(8765, marks=pytest.mark.points(5))])
        def test_marked(n): assert f(n) == n
        @partial_credit(4)
        def test_partly(set_score): set_score(f(1))
        @leaderboard("best")
        def test_board(set_leaderboard_value): set_leaderboard_value(f(7))
        @pytest.mark.skip(reason="later")
        def test_skipped(): pass
        @pytest.mark.xfail(raises=NotImplementedError)
        def test_hoped_for(): assert g() == 1
        def test_last(): assert f(0) == 0
    """
}


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("return 1", "passed"),
        ("while True: pass", "timeout"),
        ("import os; os._exit(0)", "error"),
        ("import pytest; pytest.exit('done', 0)", "error"),
    ],
)
def test_points_visibility_and_accidents(tmp_path, body, outcome):
    results = graded(tmp_path, MARKED, {"m.py": f"def f(n): return n\ndef g():\n    {body}"})
    tests = {test["name"].partition("::test_")[2]: test for test in results["tests"]}
    assert {name: (test["score"], test["max_score"], test["visibility"]) for name, test in tests.items()} == {
        "decorated": (0, 2, "visible"),
        "marked[1]": (3, 3, "after_published"),
        "marked[2]": (5, 5, "after_published"),
        "partly": (1, 4, "visible"),
        "skipped": (0, 0, "visible"),
        "hoped_for": (outcome == "passed", 1, "visible"),
        "last": (1, 1, "visible"),
    }
    assert tests["hoped_for"]["extra_data"]["outcome"] == outcome
    assert "assert 1 == 2" in tests["decorated"]["output"] and "4321" not in str(results)
    assert results["leaderboard"] == [{"name": "best", "value": 7, "order": "desc"}]


@pytest.mark.parametrize("body", ["raise ValueError('no')", "while True: pass"])
def test_a_failed_import_costs_only_its_own_file(tmp_path, body):
    files = {
        "test_a.py": "from m import f\nN = f()\ndef test_a(): pass",
        "test_b.py": "from m import g\ndef test_b(): assert g()",
    }
    results = graded(tmp_path, files, {"m.py": f"def g(): return 1\ndef f():\n    {body}"})
    assert [test["score"] for test in results["tests"]] == [0, 1]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def test_a(nothing): pass", "needs a fixture nothing"),
        ("pytest.skip('later', allow_module_level=True)", "skips all of test_m.py"),
        ("@pytest.mark.parametrize('n', m.CASES)\ndef test_a(n): pass", "Empty parameter set"),
        ("@pytest.mark.weight\ndef test_a(): pass", "must be a number"),
        ("def test_a(): assert m.f() == expceted", "expceted"),
        (
            "class TestA:\n    def __init__(self): pass\n    def test_a(self): pass\ndef test_b(): pass",
            "TestA",
        ),
    ],
)
def test_no_test_is_lost_in_silence(tmp_path, source, cause):
    done = run(tmp_path, {"test_m.py": f"import pytest, m\n{source}"}, {"m.py": "def f(): return 1"})
    assert done.returncode and cause in done.stderr and not (tmp_path / "results.json").exists()


def test_bundle(tmp_path):
    write_files(tmp_path, {f"hw/{name}": text for name, text in FILES.items()} | {"hw/stats.py": RIGHT})
    done = autograder("bundle", "hw", "--try", "hw/stats.py", cwd=tmp_path)
    assert done.returncode == 0 and "Score: 12\n" in done.stdout, done.stderr


def test_tests_that_student_code_makes_are_listed_with_the_solution(tmp_path):
    source = "import pytest, m\nlow, high = m.span()\n@pytest.mark.parametrize('n', range(low, high))\ndef test_a(n): assert n"
    files = {"test_m.py": source, "m.py": "def span(): return 1, 4"}
    results = graded(tmp_path, files, {"m.py": "def span(): return 0, 2"})
    assert [test["score"] for test in results["tests"]] == [0, 1, 0]


def test_work_in_packages(tmp_path):
    package = {
        "net/__init__.py": "from .ops import add",
        "net/ops.py": "from base import ZERO\ndef add(a, b): return ZERO + a + b",
    }
    files = {f"src/{name}": text for name, text in package.items()} | {
        "base.py": "ZERO = 0",
        "suite.yaml": "student_files: [src/net]",
        "test_net.py": "import sys\nsys.path.append('src')\nimport net.ops\ndef test_a(): assert net.add(1, 2) == 3\ndef test_b(): assert net.ops.add(2, 0) == 2",
    }
    upload = package | {"net/ops.py": package["net/ops.py"].replace("a + b", "a")}
    assert [test["score"] for test in graded(tmp_path, files, upload)["tests"]] == [0, 1]
