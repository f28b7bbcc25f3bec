"""The steps that the tests of every example take."""

import csv

import nbformat

from tests.release.kit import execute
from tests.support import ROOT, autograder

EXAMPLES = ROOT / "examples"


def release(example, home):
    """Return the handout's folder and the solved one."""
    run = autograder("release", example, "--solved", "staff", cwd=home)
    assert run.returncode == 0, run.stderr
    return home / "assignments" / example.name, home / "staff" / example.name


def run_all(path):
    """Run a notebook in a real kernel, save it, and return what it displayed."""
    notebook = nbformat.read(path, 4)
    cells = execute(notebook, path.parent)
    nbformat.write(notebook, path)
    return [output.data for cell in cells for output in cell if "data" in output]


def count_pictures(displayed):
    return sum("image/png" in data for data in displayed)


def try_bundle(example, upload, score, home):
    """Return what `bundle --try` printed, having checked the upload's score."""
    run = autograder("bundle", example, "--try", upload, cwd=home)
    assert run.stdout.endswith(f"Score: {score:g}\n"), run.stdout + run.stderr
    return run.stdout


def class_totals(example, students, home):
    run = autograder("grade-class", example, students, "--out", "graded", "--jobs", 1, cwd=home)
    assert run.returncode == 0, run.stdout + run.stderr
    with open(home / "graded/grades.csv", encoding="utf-8-sig", newline="") as sheet:
        return {row["id"]: float(row["total"]) for row in csv.DictReader(sheet)}
