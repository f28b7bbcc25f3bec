"""examples/analysis, from its audit to a class's grades."""

import shutil
import struct
import sys

import nbformat
import pandas as pd
import pytest

from tests.release.kit import execute, run_pytest
from tests.support import ROOT, autograder, outcomes, read_results, write_files

ANALYSIS = ROOT / "examples" / "analysis"
SOLUTION = (ANALYSIS / "penguins.py").read_text(encoding="utf-8")
SEXES = pd.read_csv(ANALYSIS / "held_out.csv", index_col="id")["sex"]
SURVEY = pd.read_csv(ANALYSIS / "data/penguins.csv")
ALL_MALE = pd.Series("male", index=SEXES.index, name="sex").to_csv()

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines student code")


def changed(*replacements):
    """Return the solution with each (right, wrong) pair of texts replaced."""
    source = SOLUTION
    for right, wrong in replacements:
        assert right in source
        source = source.replace(right, wrong)
    return source


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    run = autograder("release", ANALYSIS, "--solved", "staff", cwd=folder)
    assert run.returncode == 0, run.stderr
    return folder


@pytest.fixture(scope="module")
def solved(course):
    """The staff's folder after Run All, with the notebook's outputs and the predictions that it wrote."""
    folder = course / "staff/analysis"
    notebook = nbformat.read(folder / "penguins.ipynb", 4)
    execute(notebook, folder)
    nbformat.write(notebook, folder / "penguins.ipynb")
    return folder


@pytest.fixture(scope="module")
def upload(solved, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upload")
    for name in ("penguins.ipynb", "predictions.csv"):
        shutil.copy(solved / name, folder)
    return folder


def test_it_verifies_with_nothing_to_note():
    run = autograder("verify", ANALYSIS)
    assert run.returncode == 0 and "Note:" not in run.stdout, run.stdout


def test_the_handout_starts_with_its_code_to_do(course):
    assert "9 to do" in run_pytest(course / "assignments/analysis").stdout


def test_the_solved_notebook_draws_and_passes_its_checks(solved):
    cells = nbformat.read(solved / "penguins.ipynb", 4).cells
    shown = [output.data for cell in cells for output in cell.get("outputs", []) if "data" in output]
    assert sum("image/png" in data for data in shown) == 4
    assert shown[-1]["text/plain"].count("✓") == 10


def test_the_handout_holds_no_answer_and_no_held_out_label(course):
    handout = course / "assignments/analysis"
    bills = SURVEY[["bill_length_mm", "bill_depth_mm"]]
    correlations = [bills.corr().iloc[0, 1], *bills.groupby(SURVEY["species"]).corr().iloc[::2, 1]]
    counts = pd.crosstab(SURVEY["species"], SURVEY["island"]).to_numpy()
    secrets = [f"{abs(value):.12f}"[:8].encode() for value in correlations]
    secrets += [struct.pack("d", value)[2:] for value in correlations]  # Rounding moves the first bytes.
    secrets += [row.tobytes() for row in (counts[0], counts[:, 0])]
    secrets += [f"{bird},{sex}".encode() for bird, sex in SEXES.items()]

    files = {path: path.read_bytes() for path in handout.rglob("*") if path.is_file()}
    assert not [path for path, content in files.items() if any(secret in content for secret in secrets)]
    assert {path.name for path in files if path.suffix == ".csv"} == {"penguins.csv", "unsexed.csv"}
    assert "sex" not in pd.read_csv(handout / "data/unsexed.csv")
    assert set(SURVEY["id"]).isdisjoint(SEXES.index)


def test_pytest_cannot_tell_a_wrong_value_from_a_right_one(course, tmp_path):
    handout = shutil.copytree(course / "assignments/analysis", tmp_path / "analysis")
    wrong_values = changed(('.any(axis="columns")', ".sum()"), (".corr(", ".cov("))
    write_files(handout, {"penguins.py": wrong_values, "predictions.csv": ALL_MALE})
    assert "10 passed" in run_pytest(handout).stdout


@on_linux
def test_the_bundle_gives_the_solved_notebook_full_marks(upload, tmp_path):
    run = autograder("bundle", ANALYSIS, "--try", upload, cwd=tmp_path)
    assert run.stdout.endswith("Score: 35\n"), run.stdout + run.stderr


@on_linux
def test_grade_names_each_mistake(tmp_path):
    mistaken = changed(
        ('.any(axis="columns")', ".sum()"),
        ('transform("median")', 'transform("mean")'),
        (".head(k)", ".head(k).reset_index(drop=True)"),
        ("StandardScaler(), ", ""),
    )
    write_files(tmp_path / "upload", {"penguins.py": mistaken, "predictions.csv": ALL_MALE})
    autograder("grade", ANALYSIS, "upload", "--out", "results.json", cwd=tmp_path)
    results = read_results(tmp_path / "results.json")
    failed = [test for test in results["tests"] if test["extra_data"]["outcome"] != "passed"]
    assert {test["tags"][0]: test["extra_data"]["diagnosis"] for test in failed} == {
        "n_incomplete": "counts-cells",
        "fill_missing": "species-mean",
        "heaviest": "index-reset",
        "fit_classifier": "unscaled",
        "predictions": "score-too-low",
    }
    assert results["score"] == 16


@on_linux
def test_a_class_is_graded(course, upload, tmp_path):
    students = tmp_path / "class"
    shutil.copytree(upload, students / "ada")
    perfect_in_reverse = SEXES.iloc[::-1].to_csv()
    by_hand = (ANALYSIS / "alternatives/by_hand.py").read_bytes()
    untouched = (course / "assignments/analysis/penguins.ipynb").read_bytes()
    files = {
        "ben/penguins.py": by_hand,
        "ben/predictions.csv": perfect_in_reverse,
        "cho/penguins.py": SOLUTION,
        "dev/penguins.ipynb": untouched,
    }
    write_files(students, files)
    run = autograder("grade-class", ANALYSIS, students, "--out", "graded", "--jobs", 1, cwd=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr

    totals = pd.read_csv(tmp_path / "graded/grades.csv", index_col="id")["total"]
    assert totals.to_dict() == {"ada": 35, "ben": 35, "cho": 30, "dev": 0}
    ben, dev = (read_results(tmp_path / "graded/students" / name / "results.json") for name in ("ben", "dev"))
    assert [(entry["name"], entry["value"]) for entry in ben["leaderboard"]] == [("Accuracy", 1)]
    assert outcomes(dev)["census"] == outcomes(dev)["z_scores"] == {"unattempted"}
