"""An assignment of questions and no task, through its whole life."""

import csv

import nbformat
import pytest

from autograder.authoring.cache import cached_key
from autograder.classroom.exports.read import open_export
from autograder.errors import RubricError
from autograder.gradescope.selftest import wrong_upload
from autograder.key.questions import WRITE_HERE
from autograder.release.handout import handout_of
from tests.marking.serving import give, next_answer, serving
from tests.questions.asked import EXAMPLE, SOLUTION
from tests.release.kit import execute, run_pytest
from tests.support import autograder, read_results, write_files

RUBRIC = """\
from autograder.authoring import Assignment
import given

assignment = Assignment({solution}, title="Reading", seed=0x5B1E47A90C3D4F6288E17C0DA4B93F15)
assignment.manual("why", points=3)
"""
LESSON = """\
Why does k = 1 overfit?

{{ question why }}

BEGIN SOLUTION
Each point is its own neighbor.
END SOLUTION
"""
ANSWER = "Answer why: It copies the noise.\n"


def write_essay(folder, solution="None"):
    files = {"rubric.py": RUBRIC.format(solution=solution), "lesson.md": LESSON, "given.py": "K = 1\n"}
    return write_files(folder / "essay", files)


@pytest.fixture(scope="module", params=["None", "given"])
def essay(request, tmp_path_factory):
    return write_essay(tmp_path_factory.mktemp("course"), request.param)


def test_it_verifies(essay):
    run = autograder("verify", essay)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "1 question for staff to mark" in run.stdout and "is fit to release" in run.stdout


def test_pytest_passes_once_the_question_is_answered(essay, tmp_path):
    files = handout_of(essay).files
    assert b".py" not in files["README.md"]
    blank = run_pytest(write_files(tmp_path, files))
    assert blank.returncode == 1 and "No answer was found" in blank.stdout, blank.stdout
    write_files(tmp_path, {"answers.md": files["answers.md"].replace(WRITE_HERE.encode(), b"Noise.")})
    answered = run_pytest(tmp_path)
    assert answered.returncode == 0 and "Found in answers.md" in answered.stdout, answered.stdout


def test_the_notebooks_check_finds_the_answer(tmp_path):
    folder = write_files(tmp_path / "solved", handout_of(write_essay(tmp_path)).solved().files)
    outputs = execute(nbformat.read(folder / "answers.ipynb", 4), folder)
    assert "why (3 pending): Found in answers.ipynb" in outputs[-1][0].data["text/plain"]


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"answers.md": ANSWER}, "graded"),
        ({"report.pdf": "%PDF-1.4"}, "graded"),
        ({"answers.md": ""}, "empty"),
    ],
)
def test_only_an_upload_with_answers_counts_as_a_submission(essay, tmp_path, files, status):
    autograder("grade", essay, write_files(tmp_path / "work", files), "--out", tmp_path / "results.json")
    assert read_results(tmp_path / "results.json")["extra_data"]["status"] == status


def test_the_bundle_grades_what_its_self_test_uploads(essay, tmp_path):
    work = write_files(tmp_path / "work", wrong_upload(cached_key(essay)))
    run = autograder("bundle", essay, "--try", work, cwd=tmp_path)
    assert run.returncode == 0 and "Graded your answers." in run.stdout, run.stdout + run.stderr


def test_a_class_is_marked(tmp_path):
    essay, out = write_essay(tmp_path), tmp_path / "out"
    export = write_files(
        tmp_path / "class", {"ann.md": ANSWER, "bo/answers.md": "Answer why: No.", "README.md": "Hi"}
    )
    assert autograder("grade-class", essay, export, "--out", out).returncode == 0
    with serving(out, "--marker", "ta") as site:
        while (state := next_answer(site.links["ta"]))["at"]:
            assert give(site.links["ta"], state, {"score": "2"})[0] == 200
    assert autograder("grade-class", essay, "--out", out).returncode == 0
    with open(out / "grades.csv", encoding="utf-8-sig") as grades:
        assert {row["id"]: row["total"] for row in csv.DictReader(grades)} == {"ann": "2", "bo": "2"}


@pytest.mark.parametrize(
    ("files", "ids"),
    [({"bo/answers.md": ANSWER}, ["bo"]), ({"week1/ann.md": ANSWER, "week1/bo.md": ANSWER}, ["ann", "bo"])],
)
def test_a_lone_folder_is_a_student_or_a_class(tmp_path, files, ids):
    export = write_files(tmp_path / "class", files)
    with open_export(export, cached_key(write_essay(tmp_path)), tmp_path / "out") as found:
        assert sorted(person.id for handin in found.handins for person in handin.people) == ids


def test_markdown_beside_a_students_code_is_theirs(tmp_path):
    export = write_files(tmp_path / "class", {"ann.py": SOLUTION, "ann.md": ANSWER, "notes.md": "For staff."})
    with open_export(export, cached_key(EXAMPLE), tmp_path / "out") as found:
        [handin] = found.handins
        assert [name for name, _ in handin.parts] == ["ann.md", "ann.py"]
        assert [notice.subject for notice in found.notices] == ["notes.md"]


SUITE = """\
import unittest
from gradescope_utils.autograder_utils.decorators import weight
from given import double

class TestDouble(unittest.TestCase):
    @weight(2)
    def test_two(self):
        self.assertEqual(double(2), 4)
"""
MARKED = "def double(x):\n    # BEGIN SOLUTION\n    return x + x\n    # END SOLUTION\n"


def beside_a_suite(folder, solution, code):
    return write_files(write_essay(folder, solution), {"given.py": code, "tests/test_double.py": SUITE})


def test_questions_go_beside_a_suite(tmp_path):
    folder = beside_a_suite(tmp_path, "given", MARKED)
    files = handout_of(folder).files
    assert b"NotImplementedError" in files["given.py"] and b"x + x" not in files["given.ipynb"]
    work = write_files(tmp_path / "work", {**files, "given.py": MARKED, "answers.md": ANSWER})
    assert run_pytest(work).returncode == 0
    report = autograder("grade", folder, work).stdout
    assert "Score: 2/2 so far, 3 pending" in report and "Found in answers.md" in report


@pytest.mark.parametrize(
    ("solution", "code", "message"),
    [("given", "def double(x):\n    return x + x\n", "double"), ("None", MARKED, "the module that it tests")],
)
def test_beside_a_suite_the_solution_must_be_named_and_marked(tmp_path, solution, code, message):
    with pytest.raises(RubricError, match=message):
        handout_of(beside_a_suite(tmp_path, solution, code))
