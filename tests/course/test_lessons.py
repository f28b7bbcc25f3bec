"""What the lessons say of their own experiments."""

import runpy

import numpy as np

from autograder.authoring.lesson import parts_of, read_lesson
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
