"""format_1.zip holds a class that release 0.1.0 graded and published, with two overrides, and its export."""

import os
import signal
import zipfile
from pathlib import Path

import pytest

from autograder.classroom.stored import open_class
from autograder.errors import AutograderError
from tests.classroom.classes import (
    RIGHT,
    RUBRIC,
    feedback,
    grade_class,
    notices,
    patched,
    read_csv,
    totals,
    write_assignment,
)
from tests.support import autograder, write_files

EARLIER = {"a": 20, "b": 17.5, "c": 11, "d": 8}


@pytest.fixture(autouse=True)
def export(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("format_1.zip")) as archive:
        archive.extractall(tmp_path)
    return tmp_path / "submissions"


def test_earlier_grades_stand_until_their_export_is_given(export, tmp_path, out):
    mended = RUBRIC.replace("points=8", "points=4")
    assignment = write_assignment(tmp_path, mended)
    write_files(out, {"students/a/feedback.html": feedback(out, "a") + "Well done!"})
    write_files(tmp_path, {"late/e.py": RIGHT, "book.csv": "Student,ID,hw0 (1)\nPoints,,100\nA,a,\nE,e,\n"})
    with pytest.raises(AutograderError, match="First run `autograder grade-class"):
        open_class(out)

    grade_class(assignment, tmp_path / "late", out, "--gradebook", tmp_path / "book.csv")
    assert totals(out) == {**EARLIER, "e": 16}
    assert {id for id, said in notices(out).items() if "Not regraded" in said} == EARLIER.keys()
    assert (out / "gradebook.csv").read_text().endswith("A,a,100\nE,e,100\n")
    assert "17.5/20" in feedback(out, "b") and "Nearly" in feedback(out, "b")
    assert "ddof" in (out / "students/b/submission.html").read_text("utf-8")
    assert (out / "feedback-before-upgrade/a.html").read_text("utf-8").endswith("Well done!")
    assert not list(out.rglob("*-edited-*")) and not (out / "changes.csv").exists()

    write_files(export, {"c.py": RIGHT})
    grade_class(assignment, export, out)
    assert totals(out) == {"a": 16, "b": 13.5, "c": 11, "d": 4, "e": 16}
    assert "Not regraded" not in str(notices(out))
    assert "Their submission changed" in notices(out)["c"]


def test_a_total_that_was_set_before_the_upgrade_is_listed_when_its_tasks_move(export, tmp_path, out):
    grade_class(write_assignment(tmp_path, RUBRIC.replace("points=12", "points=13")), export, out)
    assert totals(out)["c"] == 11
    assert "from 12 to 13, but an override sets their total" in notices(out)["c"]


def test_a_task_that_is_gone_stays_in_earlier_grades_only(tmp_path, out):
    assignment = write_assignment(tmp_path, RUBRIC[: RUBRIC.index("@assignment.task(points=8")])
    write_files(tmp_path, {"late/e.py": RIGHT})
    assert "/12\n" in grade_class(assignment, tmp_path / "late", out)
    assert totals(out) == {**EARLIER, "e": 12}
    assert list(read_csv(out / "grades.csv")[0]) == ["id", "name", "variance", "total"]


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("step", ["'class.json' in str(details[1])", "event == 'os.remove'"])
def test_a_kill_in_the_middle_of_the_upgrade_loses_nothing(step, assignment, out):
    killed = patched(
        "import os, sys\n"
        "def kill(event, details):\n"
        f"    if event in ('os.rename', 'os.remove') and 'state' in str(details[0]) and {step}:\n"
        "        os.kill(os.getpid(), 9)\n"
        "sys.addaudithook(kill)"
    )
    assert autograder("grade-class", assignment, "--out", out, launcher=killed).returncode == -signal.SIGKILL
    grade_class(assignment, None, out)
    assert totals(out) == EARLIER and "17.5/20" in feedback(out, "b")
