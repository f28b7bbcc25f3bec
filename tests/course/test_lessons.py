"""What the lessons say of their own experiments."""

import runpy

import numpy as np
import pytest

from autograder.authoring.cache import cached_key
from autograder.authoring.lesson import parts_of, read_lesson
from autograder.loading.plans import Planner
from autograder.loading.program import Program
from autograder.submission import Cell, Source, Submission
from tests.support import REFERENCE


def test_leave_one_out_chooses_the_degree_that_predicts_other_cars_best(monkeypatch):
    folder = REFERENCE / "hw3_regression"
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = runpy.run_path("regression.py")
    for part in parts_of(read_lesson(folder)):
        if part.kind == "code":
            exec(part.text.replace("plt.show()", "plt.close()"), names)
    degrees = list(names["powers"])
    errors = [np.mean((names["other_mpg"] - names["curve"](d, names["other_x"])) ** 2) for d in degrees]
    assert names["select_degree"](names["few_x"], names["few_mpg"], degrees[:-1]) == np.argmin(errors) == 2


@pytest.mark.parametrize("folder", sorted(REFERENCE.glob("hw*")), ids=lambda folder: folder.name)
def test_no_task_waits_for_the_experiments_even_if_it_is_wrong(folder):
    key = cached_key(folder)
    cells = (Cell((folder / f"{key.module}.py").read_text(encoding="utf-8")), *map(Cell, key.handout_code))
    notebook = Submission(Source("work.ipynb", cells, is_notebook=True))
    planner = Planner(Program(notebook), key.names, key.handout_code)
    experiments = planner.relevance.handout & planner.relevance.experiments
    assert experiments
    assert [name for name in key.names if experiments & planner.plain(name).statements] == []
