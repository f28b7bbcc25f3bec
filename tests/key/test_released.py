"""Rubrics, suites and format 1 keys from release 0.1.0 grade as they did then.

Nothing in released/ is ever edited or made again: that release built the keys and gave the results.
"""

import json
import shutil
from pathlib import Path

import pytest

from autograder.authoring.build import build_key
from autograder.grading import grade
from autograder.intake.find import read_submission
from autograder.key.store import dump_key, load_key
from autograder.report.results import to_results
from tests.support import autograder

RELEASED = Path(__file__).with_name("released")
MODULES = {"basics": "basics", "suite": "stats"}
KEYS = {
    "stored": lambda name: load_key((RELEASED / f"{name}.key").read_bytes()),
    "stored again": lambda name: load_key(dump_key(KEYS["stored"](name))),
    "built": lambda name: build_key(RELEASED / name),
}


def grades(key, name, sandbox, uploads):
    """Return all that results.json says of each submission, but for the feedback's wording."""
    found = {}
    for path in sorted((RELEASED / "submissions" / name).glob("*.py")):
        upload = shutil.copy(path, uploads / f"{MODULES[name]}.py")
        results = to_results(grade(key, read_submission(upload, MODULES[name], key.names), sandbox))
        lines = [f"score {results['score']:g}"]
        lines += [f"leaderboard {row['name']} {row['value']:g}" for row in results.get("leaderboard", [])]
        found[path.stem] = lines + [line_of(test) for test in results["tests"]]
    return found


def line_of(test):
    score, extra = f"{test['score']:g}/{test['max_score']:g}", test["extra_data"]
    fields = [test["number"], test["name"], *test["tags"], test["visibility"], score, extra["outcome"]]
    return " | ".join([*fields, extra["diagnosis"] or "-"])


@pytest.mark.parametrize("origin", KEYS)
@pytest.mark.parametrize("name", MODULES)
def test_submissions_get_the_grades_that_they_got(name, origin, sandbox, tmp_path):
    stored = json.loads((RELEASED / f"{name}.json").read_text(encoding="utf-8"))
    assert grades(KEYS[origin](name), name, sandbox, tmp_path) == stored


@pytest.mark.parametrize("origin", KEYS)
def test_policies_are_kept(origin):
    assert KEYS[origin]("basics").policies == {
        "LatePenalty": {"percent_per_day": 10, "grace_minutes": 15, "max_percent": 50},
        "SubmissionLimit": {"count": 5, "hours": 24},
    }


@pytest.mark.parametrize("name", MODULES)
def test_the_folder_still_verifies(name):
    run = autograder("verify", RELEASED / name)
    assert run.returncode == 0, run.stdout + run.stderr
