"""Which files of an assignment's folder are the student's, which travel, and what was submitted."""

import json

import pytest

from tests.suites.support import HEADER, by_name, endings, graded, scores, suite
from tests.support import autograder, write_files

SOLUTION = "def double(x):\n    return x + x  # the secret way\n"
TEST = "class T(unittest.TestCase):\n    @weight(3)\n    def test_a(self): self.assertEqual(double(2), 4)\n"
RUBRIC = """
    import twice
    from autograder.authoring import Assignment
    assignment = Assignment(twice, "Twice", seed=1)

    @assignment.task(points=4)
    def double(rng, size): return (rng.normal(size=size.n),)
"""


def test_the_solution_never_stands_in_for_the_student(tmp_path):
    files = {"test_top.py": f"{HEADER}import sys\nsys.path.insert(0, '.')\nfrom twice import double\n{TEST}"}
    results = graded(tmp_path, files | {"twice.py": SOLUTION}, {"twice.py": "def double(x): return x"})
    assert (results["score"], by_name(results)["a"]["output"]) == (0, "2 != 4")


def test_student_code_has_what_the_solution_uses(tmp_path):
    source = "from helpers import load\ndef double(x): return x * load('data/factor.txt')"
    files = {
        "suite.yaml": "student_files: [twice.py]",
        "twice.py": source,
        "helpers.py": "def load(path): return int(open(path).read())",
        "data/factor.txt": "2",
    }
    assert (
        graded(tmp_path, suite(f"from twice import double\n{TEST}") | files, {"twice.py": source})["score"]
        == 3
    )


def test_beside_a_rubric(tmp_path):
    files = suite("""
        from twice import double, seen

        class Extra(unittest.TestCase):
            @weight(2)
            @visibility("after_due_date")
            def test_a(self): self.assertEqual(double("ab"), "abab")
            @weight(1)
            def test_b(self): self.assertEqual(seen(), 0)
    """) | {"twice.py": SOLUTION, "rubric.py": RUBRIC}
    source = (
        "calls = []\ndef seen(): return len(calls)\ndef double(x):\n    calls.append(x)\n    return x + x"
    )
    results = graded(tmp_path, files, {"twice.py": source})
    assert (results["score"], len(results["tests"])) == (7, 4)
    assert graded(tmp_path, {}, {}, "--task", "Extra")["score"] == 3
    assert graded(tmp_path, {}, {}, "--task", "double")["score"] == 4
    write_files(tmp_path / "reference/hw", files)
    assert autograder("list", cwd=tmp_path).stdout.split() == [
        "hw:",
        "Twice",
        "(twice.py,",
        "7",
        "points)",
        "double",
        "4",
        "Extra",
        "3",
    ]


FILES = suite("""
    import os
    import knn, metrics

    class T(unittest.TestCase):
        @weight(1)
        def test_main(self): self.assertEqual(check_submitted_files(["knn.py"]), [])
        @weight(1)
        def test_second(self): self.assertEqual(check_submitted_files(["metrics.py"]), [])
        @weight(1)
        def test_report(self): self.assertEqual(check_submitted_files(["report.pdf"]), [])
        @weight(1)
        def test_by_itself(self): self.assertTrue(os.path.isfile("/autograder/submission/report.pdf"))
        @weight(1)
        def test_call(self): self.assertEqual(knn.k(), 3)
        @weight(1)
        def test_metric(self): self.assertEqual(metrics.best(), 1)
""")
KNN, METRICS = "def k(): return 3", "def best(): return 1"
NOTEBOOK = json.dumps({"nbformat": 4, "cells": [{"cell_type": "code", "source": KNN}]})


@pytest.mark.parametrize(
    ("upload", "passed"),
    [
        ({"knn.py": KNN}, "main call"),
        ({"hw/KNN (1).ipynb": NOTEBOOK, "hw/Report.PDF": "x"}, "main call report by_itself"),
        ({"knn-1.py": KNN, "metrics-1.py": METRICS}, "main call second metric"),
        (
            {"knn.py": "def k(): pass", "metrics.py": f"from knn import k\n{METRICS}\ndef k(): 1"},
            "main second metric",
        ),
        ({"metrics.py": METRICS}, "second metric"),
        ({"Metrics (1).py": METRICS, "report.pdf": "x"}, "second metric report by_itself"),
        ({"report.pdf": "x"}, ""),
    ],
)
def test_submitted_files(tmp_path, upload, passed):
    results = graded(tmp_path, FILES, upload)
    assert {name for name, score in scores(results).items() if score} == set(passed.split())
    assert len(results["tests"]) == 6 and endings(results)["metric"] in ("passed", "missing")


def test_an_edited_suite_is_never_graded_from_a_stale_key(tmp_path):
    files, upload = suite(f"from twice import double\n{TEST}"), {"twice.py": SOLUTION}
    assert graded(tmp_path, files, upload)["score"] == 3
    assert (
        graded(tmp_path, {name: text.replace("(3)", "(5)") for name, text in files.items()}, upload)["score"]
        == 5
    )
