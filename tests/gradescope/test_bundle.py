import json
import os
import stat
import sys
import zipfile
from dataclasses import replace
from importlib.metadata import version
from io import BytesIO

import pytest

from autograder.authoring.cache import cached_key
from autograder.errors import RubricError
from autograder.gradescope.bundle import make_bundle
from autograder.gradescope.pins import NUMPY_VERSION
from tests.gradescope.harness import HALF_RIGHT, RIGHT, make_assignment, metadata, stamp
from tests.support import autograder, write_files

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines student code")


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return make_assignment(tmp_path_factory.mktemp("course"))


def requirements(assignment, *packages):
    bundle = make_bundle(replace(cached_key(assignment), packages=packages))
    return zipfile.ZipFile(BytesIO(bundle)).read("requirements.txt").decode().splitlines()


def test_the_zip_is_the_same_from_any_folder_and_cache(tmp_path):
    for seed in "12":
        settings = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / seed), "PYTHONHASHSEED": seed}
        autograder(
            "bundle", make_assignment(tmp_path / seed), "--out", tmp_path / f"{seed}.zip", env=settings
        )
    assert (tmp_path / "1.zip").read_bytes() == (tmp_path / "2.zip").read_bytes()
    assert os.name != "posix" or stat.S_IMODE((tmp_path / "1.zip").stat().st_mode) == 0o600


def test_the_zip_has_runnable_scripts_and_no_solution(assignment):
    archive = zipfile.ZipFile(BytesIO(make_bundle(cached_key(assignment))))
    for name in ("setup.sh", "run_autograder"):
        assert archive.getinfo(name).external_attr >> 16 == 0o100755
        assert archive.read(name).startswith(b"#!/usr/bin/env bash\n")
        assert b"\r" not in archive.read(name)
    stages = {name.split("/")[1] for name in archive.namelist() if name.count("/") > 1}
    assert "judge" in stages
    assert stages.isdisjoint({"course", "authoring", "cli", "verify", "starter"})
    for line in (b"X - X.mean(axis=0)", b"(X**2).sum(axis=1)", b"seed=7"):
        assert not any(line in archive.read(name) for name in archive.namelist())


def test_every_requirement_is_pinned_or_capped(assignment):
    own = requirements(assignment)
    assert f"numpy=={NUMPY_VERSION}" in own
    assert all("==" in line for line in own)
    assert requirements(assignment, "click", "pytest == 8.3.5", "NumPy>=1.20")[: len(own) + 2] == [
        *own,
        f"click<={version('click')}",
        "pytest==8.3.5",
    ]


def test_what_a_package_brings_is_installed_by_name(assignment):
    assert {"scipy", "joblib"} <= set(requirements(assignment, "scikit-learn"))


@pytest.mark.parametrize("package", ["click\n--index-url x", "click; $(id)", "click --pre", "numpy==1.26.4"])
def test_a_package_is_only_ever_a_requirement(assignment, package):
    with pytest.raises(RubricError):
        requirements(assignment, package)


def test_an_unknown_policy_is_refused(assignment):
    with pytest.raises(RubricError, match="Bonus is not a policy"):
        make_bundle(replace(cached_key(assignment), policies={"Bonus": {}}))


@on_linux
def test_try_shows_both_views(assignment, tmp_path, python):
    notebook = {"nbformat": 4, "cells": [{"cell_type": "code", "source": HALF_RIGHT}]}
    write_files(tmp_path, {"upload/basics.ipynb": json.dumps(notebook)})
    settings = {**os.environ, "AUTOGRADER_PYTHON": python}
    run = autograder("bundle", assignment, "--try", "upload", cwd=tmp_path, env=settings)
    assert run.returncode == 0, run.stderr
    before, after = run.stdout.split("After grades are published")
    assert "Public checks: 2/5 points. Hidden checks are worth 15 more" in before
    assert "✗ 2.1 norms: values (public)  0/3\n    You left out the square root." in before
    assert "(hidden)" not in before
    assert "Score: not shown" in before
    assert "✓ 1.2 center: values (hidden)  6/6" in after
    assert after.endswith("Score: 8\n")


@on_linux
def test_try_takes_metadata_for_policies(tmp_path):
    late = make_assignment(tmp_path, "policies=[LatePenalty(10), SubmissionLimit(3)]")
    write_files(tmp_path, {"basics.py": RIGHT, "late.json": json.dumps(metadata(stamp(hours=30)))})
    assert autograder("bundle", late, "--try", "basics.py", cwd=tmp_path).stdout.endswith("Score: 20\n")
    run = autograder("bundle", late, "--try", "basics.py", "--metadata", "late.json", cwd=tmp_path)
    assert "Late penalty: 20% of your score" in run.stdout
    assert run.stdout.endswith("Score: 16\n")


@on_linux
def test_try_fails_with_the_log_when_the_grader_does(assignment, tmp_path):
    settings = {**os.environ, "AUTOGRADER_PYTHON": str(tmp_path / "no-python")}
    run = autograder("bundle", assignment, "--try", assignment / "basics.py", cwd=tmp_path, env=settings)
    assert run.returncode == 1
    assert "NOT GRADED" in run.stdout
    assert "no-python: No such file" in run.stderr


@pytest.mark.parametrize(
    "options", [("--out", "mine.py"), ("--out", "mine.zip", "--try", "mine.zip"), ("--try", "absent.py")]
)
def test_a_slip_on_the_command_line_overwrites_nothing(assignment, tmp_path, options):
    write_files(tmp_path, {"mine.py": "work", "mine.zip": "work"})
    run = autograder("bundle", assignment, *options, cwd=tmp_path)
    assert run.returncode != 0
    assert "Traceback" not in run.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["work", "work"]
