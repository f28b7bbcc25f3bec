"""Mercy for a variable, each try of which repeats the student's whole analysis."""

import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.submission import Cell, Source, Submission
from tests.support import write_files

STUDY = "rows = [1.5, 2.5]\n# BEGIN SOLUTION\nmean = sum(rows) / len(rows)\n# END SOLUTION\n"
RUBRIC = """
import study
from autograder.authoring import Assignment
assignment = Assignment(study, title="Study", seed=9, find_lines=False)
assignment.value("mean", points=2)
"""


@pytest.fixture
def graded(tmp_path, sandbox, monkeypatch):
    """Returns a notebook's score, and how many hosts it took."""
    key = build_key(write_files(tmp_path, {"study.py": STUDY, "rubric.py": RUBRIC}))
    starts = []
    start = sandbox.start
    monkeypatch.setattr(sandbox, "start", lambda *details: starts.append(1) or start(*details))

    def run(*cells):
        source = Source("study.ipynb", tuple(Cell(text, at) for at, text in enumerate(cells, 1)), True)
        return grade(key, Submission(source, path="study.ipynb"), sandbox).score, len(starts)

    return run


def test_a_later_use_of_the_name_is_forgiven(graded):
    assert graded("rows = [1.5, 2.5]", "mean = sum(rows) / 2", "mean = [row - 2 for row in rows]")[0] == 2


@pytest.mark.parametrize("opening", ["from statistics import *", "double = abs\ndouble = lambda x: 2 * x"])
def test_forgiving_it_leaves_out_no_step_of_the_analysis(graded, opening):
    analysis = ["rows = [1.5, 99]", "rows[1] = 2.5", "mean = sum(rows) / 2 if rows else double(median(rows))"]
    assert graded(opening, *analysis, "mean = [mean, 0]")[0] == 2


def test_a_modules_later_loop_is_forgiven_and_its_assignment_is_not(tmp_path, sandbox):
    key = build_key(write_files(tmp_path, {"study.py": STUDY, "rubric.py": RUBRIC}))
    for later, score in (("for mean in 'ab':\n    print(mean)\n", 2), ("mean = 'ab'\nprint(mean)\n", 0)):
        assert grade(key, Submission.of_text("study.py", STUDY + later), sandbox).score == score


def test_a_wrong_form_does_not_repeat_the_analysis(graded):
    cleaning = ["rows = [row + 0 for row in rows]"] * 8
    assert graded("rows = [1.5, 2.5]", *cleaning, "mean = [sum(rows) / 2, 0]") == (0, 1)
