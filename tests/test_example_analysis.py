"""examples/analysis, from its release to a class's grades."""

import shutil
import struct
import sys

import pandas as pd
import pytest

from tests.examples import EXAMPLES, class_totals, count_pictures, release, run_all, try_bundle
from tests.release.kit import run_pytest
from tests.support import autograder, outcomes, read_results, write_files

ANALYSIS = EXAMPLES / "analysis"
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
def released(tmp_path_factory):
    return release(ANALYSIS, tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def handout(released):
    return released[0]


@pytest.fixture(scope="module")
def shown(released):
    """What the solved notebook displays. Running it also writes the predictions."""
    return run_all(released[1] / "penguins.ipynb")


@pytest.fixture(scope="module")
def upload(released, shown, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upload")
    for name in ("penguins.ipynb", "predictions.csv"):
        shutil.copy(released[1] / name, folder)
    return folder


def test_the_handout_starts_with_everything_to_do(handout):
    assert "10 to do" in run_pytest(handout).stdout


def test_the_solved_notebook_draws_and_passes_its_checks(shown):
    assert count_pictures(shown) == 4
    assert shown[-1]["text/plain"].count("✓") == 10


def test_the_handout_holds_no_answer_and_no_held_out_label(handout):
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


def test_pytest_cannot_tell_a_wrong_value_from_a_right_one(handout, tmp_path):
    handout = shutil.copytree(handout, tmp_path / "analysis")
    wrong_values = changed(('.any(axis="columns")', ".sum()"), (".corr(", ".cov("))
    write_files(handout, {"penguins.py": wrong_values, "predictions.csv": ALL_MALE})
    assert "10 passed" in run_pytest(handout).stdout


@on_linux
def test_the_bundle_gives_the_solved_notebook_full_marks(upload, tmp_path):
    try_bundle(ANALYSIS, upload, 35, tmp_path)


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
def test_a_class_is_graded(handout, upload, tmp_path):
    students = tmp_path / "class"
    shutil.copytree(upload, students / "ada")
    perfect_in_reverse = SEXES.iloc[::-1].to_csv()
    by_hand = (ANALYSIS / "alternatives/by_hand.py").read_bytes()
    untouched = (handout / "penguins.ipynb").read_bytes()
    files = {
        "ben/penguins.py": by_hand,
        "ben/predictions.csv": perfect_in_reverse,
        "cho/penguins.py": SOLUTION,
        "dev/penguins.ipynb": untouched,
    }
    write_files(students, files)
    assert class_totals(ANALYSIS, students, tmp_path) == {"ada": 35, "ben": 35, "cho": 30, "dev": 0}
    ben, dev = (read_results(tmp_path / "graded/students" / name / "results.json") for name in ("ben", "dev"))
    assert [(entry["name"], entry["value"]) for entry in ben["leaderboard"]] == [("Accuracy", 1)]
    assert (
        outcomes(dev)["census"]
        == outcomes(dev)["z_scores"]
        == outcomes(dev)["predictions"]
        == {"unattempted"}
    )
