"""Marks count for the same upload, whether or not its large PDFs were stored when it was marked."""

import pytest

from autograder.intake import limits
from autograder.intake.gather import sift
from autograder.submission import Expected
from tests.classroom.classes import BESSEL, RIGHT, RUBRIC, grade_class, notices, patched, totals
from tests.marking.serving import give, next_answer, serving, work, write_assignment
from tests.support import write_files

REPORT = "%PDF-" + "x" * limits.DOCUMENT_BYTES
BEFORE_PDFS_WERE_STORED = patched(
    "from autograder.intake import names; names.is_pdf = lambda name: False\n"
    "from autograder.classroom import roster; roster.LARGE_PDFS = ''"
)


def mark_all(out):
    """Give every answer its 4 points, and every wrong `variance` 9."""
    with serving(out) as site:
        (link,) = site.links.values()
        for task, fields in (("why", {"item": 1}), ("variance", {"score": "9"})):
            while (state := next_answer(link, task))["at"]:
                assert give(link, state, fields)[0] == 200


def upload(id, code=BESSEL, report=REPORT):
    return {f"{id}/stats.ipynb": work(code, "The peak."), f"{id}/report.pdf": report}


def test_marks_outlast_the_storing_of_pdfs_but_not_a_change_in_one(homework, tmp_path):
    out = tmp_path / "out"
    files = upload("a") | upload("b") | upload("c") | upload("late", RIGHT) | {"d/report.pdf": REPORT}
    export, late = write_files(tmp_path / "class", files), write_files(tmp_path / "more", upload("late"))
    for given in (export, late):
        grade_class(homework, given, out, launcher=BEFORE_PDFS_WERE_STORED)
    mark_all(out)

    write_files(export, upload("b", report="%PDF- A shorter one."))
    grade_class(homework, export, out)
    assert totals(out) == {"a": 21, "b": "", "c": 21, "d": 4, "late": 21}
    assert "earlier version" in notices(out)["late"]

    write_files(export, upload("c", report=f"{REPORT} More."))
    for given in (export, late):
        grade_class(homework, given, out)
    assert totals(out) == {"a": 21, "b": "", "c": "", "d": 4, "late": 21}
    assert "their work changed" in notices(out)["c"] and "a" not in notices(out)


def test_marks_come_back_with_their_work_and_pass_to_a_new_member(homework, tmp_path):
    out, export = tmp_path / "out", write_files(tmp_path / "class", upload("a") | upload("team"))
    grade_class(homework, export, out, launcher=BEFORE_PDFS_WERE_STORED)
    mark_all(out)
    groups = write_files(tmp_path, {"groups.csv": "id,group\nm1,team\nm2,team\n"}) / "groups.csv"
    for code, total in ((RIGHT, ""), (BESSEL, 21)):
        grade_class(homework, write_files(export, upload("a", code)), out, "--groups", groups)
        assert totals(out) == {"a": total, "m1": 21, "m2": 21}


def test_a_pdf_that_was_too_large_and_now_fits_is_new_work(homework, tmp_path):
    out, export = tmp_path / "out", tmp_path / "class"
    grade_class(homework, write_files(export, upload("a", report="x" * (limits.DATA_FILE_BYTES + 1))), out)
    mark_all(out)
    grade_class(homework, write_files(export, upload("a")), out)
    assert totals(out) == {"a": ""}


def test_a_regrade_outlasts_the_rubrics_last_question(homework, tmp_path):
    out, export = tmp_path / "out", write_files(tmp_path / "class", upload("a"))
    grade_class(homework, export, out)
    mark_all(out)
    without = write_assignment(tmp_path, RUBRIC)
    (without / "lesson.md").unlink()
    grade_class(without, export, out)
    assert totals(out) == {"a": 17}


@pytest.mark.parametrize("has_questions", [False, True])
def test_a_report_takes_no_room_from_data(has_questions):
    large = bytes(limits.DATA_FILE_BYTES)
    files = {"stats.py": b"", "report.pdf": large, "data/a.npy": large, "data/b.npy": large}
    stored = sift(files, "stats", Expected(has_questions=has_questions))
    assert (
        stored.data.keys() >= {"data/a.npy", "data/b.npy"} and ("report.pdf" in stored.data) == has_questions
    )
    assert stored.without_large_pdfs() == sift(files, "stats")
