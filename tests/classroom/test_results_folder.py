"""The class's folder as the one home of a week's work: stored uploads, marks, pages and the zip."""

import contextlib
import os
import shutil
import signal
import sys
import zipfile

import pytest

from autograder.classroom.marking.store import Seen, open_store
from autograder.classroom.publish import rewrite
from autograder.classroom.state import open_database
from autograder.classroom.stored import open_class, revision
from autograder.errors import AutograderError
from tests.classroom.classes import (
    BESSEL,
    ODD,
    RIGHT,
    RUBRIC,
    SLOW,
    feedback,
    finished,
    grade_class,
    notices,
    patched,
    read_csv,
    start_class,
    totals,
    wait_until,
    with_variance,
    write_assignment,
)
from tests.support import autograder, read_results, write_files

linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux confines student code.")
MENDED = RUBRIC.replace("points=8", "points=4")


def zipped(out):
    with zipfile.ZipFile(out / "feedback.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_stored_work_is_graded_as_its_export_would_be(export, tmp_path, out):
    assignment = write_assignment(tmp_path)
    assert "holds no class yet" in grade_class(assignment, None, out, status=1)
    reader = with_variance("from helper import power; return np.mean((x - x.mean()) ** power())")
    helper = "def power(): return int(open('data/power.txt').read())"
    write_files(export, {"d/stats.py": reader, "d/helper.py": helper, "d/data/power.txt": "2", "e.pdf": ""})
    write_files(export, {"f/" + "deep/" * 60 + "stats.py": RIGHT})
    grade_class(assignment, export, out, status=1)
    write_assignment(tmp_path, MENDED)
    grade_class(assignment, export, tmp_path / "fresh", status=1)
    shutil.rmtree(export)
    shutil.rmtree(out / "students")
    assert "6 to grade" in grade_class(assignment, None, out, status=1)
    assert totals(out) == {"a": 16, "b": 4, "c": 12, "d": 16, "e": 0, "f": ""}
    for path in finished(tmp_path / "fresh"):
        assert read_results(out / path.relative_to(tmp_path / "fresh")) == read_results(path)


def test_a_file_that_was_not_stored_is_nobodys_zero(tmp_path, out):
    assignment = write_assignment(tmp_path)
    export = write_files(tmp_path / "class", {"a.py": RIGHT, "b/moments.txt": RIGHT, "b/notes.pdf": ""})
    grade_class(assignment, export, out)
    (assignment / "stats.py").rename(assignment / "moments.py")
    write_files(assignment, {"rubric.py": RUBRIC.replace("import stats", "import moments")})
    grade_class(assignment, None, out)
    assert "Not regraded" in notices(out)["b"] and "a" not in notices(out)
    grade_class(assignment, export, out)
    assert totals(out) == {"a": 20, "b": 20}


def test_replaced_work_is_deleted_and_shared_files_stay(assignment, tmp_path, out):
    export = write_files(tmp_path / "class", {"a/stats.py": BESSEL, "b/stats.py": BESSEL})
    grade_class(assignment, export, out)
    with contextlib.closing(open_database(out)) as before:
        work = before.record("b").work
        grade_class(assignment, write_files(tmp_path / "late", {"a/stats.py": RIGHT}), out)
        assert before.record("a").report.score == 20
        assert before.upload(work).files == {"stats.py": BESSEL.encode()}
        shutil.rmtree(out / "students/b")
        grade_class(assignment, None, out)
        assert before.upload(work) is None and before.record("b") is None


@linux
def test_student_code_cannot_read_or_find_stored_work(export, tmp_path, out):
    assignment = write_assignment(tmp_path)
    grade_class(assignment, export, out)
    state = str(out / "state")
    attempts = {
        "read.py": f"open({state!r} + '/class.json')",
        "list.py": f"import os; os.listdir({state!r})",
        "none.py": "pass",
    }
    files = {name: with_variance(f"{line}; return x.var()") for name, line in attempts.items()}
    grade_class(assignment, write_files(tmp_path / "late", files), out)
    assert [totals(out)[id] for id in ("read", "list", "none")] == [8, 8, 20]


def test_an_edited_page_goes_back_until_its_grade_changes_and_is_then_kept(export, tmp_path, out):
    assignment = write_assignment(tmp_path)
    grade_class(assignment, export, out)
    edited = {id: feedback(out, id) + "See me." for id in "ab"}
    write_files(out, {f"students/{id}/feedback.html": page for id, page in edited.items()})
    write_assignment(tmp_path, RUBRIC.replace("You divided", "You have divided"))
    grade_class(assignment, export, out)
    assert zipped(out) == {"a.html": edited["a"], "b.html": feedback(out, "b"), "c.html": feedback(out, "c")}
    [kept] = out.glob("students/*/feedback-edited-*.html")
    assert kept.read_text("utf-8") == edited["b"] and "You have divided" in feedback(out, "b")
    assert list(notices(out)) == [kept.relative_to(out).as_posix()]


def test_moodle_can_tell_whose_page_each_is(assignment, tmp_path, out):
    names = ("Zoë One_51_assignsubmission_file/stats.py", "Team 2_7_assignsubmission_file_stats.py")
    grade_class(assignment, write_files(tmp_path / "class", dict.fromkeys(names, RIGHT)), out)
    assert zipped(out) == {
        "Zoë One_51_assignsubmission_file_/feedback.html": feedback(out, "51"),
        "Team 2_7_assignsubmission_file_/feedback.html": feedback(out, "7"),
    }


def test_late_work_is_compared_with_the_stored_class(assignment, export, tmp_path, out):
    unusual = with_variance(
        "return sum((a - b) ** 2 for a in x for b in x) / (2 * len(x) * x.size)  # Pairs!"
    )
    grade_class(assignment, write_files(export, {"d.py": unusual}), out)
    grade_class(assignment, write_files(tmp_path / "late", {"e.py": unusual}), out)
    best = read_csv(out / "similarity.csv")[0]
    assert {best["first"], best["second"]} == {"d", "e"}


def mark(out, id, task, points):
    with contextlib.closing(open_class(out)) as stored, open_store(out) as store:
        record, earlier = stored.record(id), store.marks(task).get(id)
        answer = record.report.answers.get(task)
        seen = Seen(answer.digest if answer else record.upload, earlier.version if earlier else 0)
        store.save(task, {id: seen}, "ta", points=points)


def test_marks_follow_a_submission_to_its_groups_members(assignment, export, tmp_path, out):
    grade_class(assignment, export, out)
    mark(out, "b", "variance", 7)
    write_files(tmp_path, {"groups.csv": "id,group\nann,b\nbo,b"})
    grade_class(assignment, export, out, "--groups", tmp_path / "groups.csv")
    assert totals(out) == {"a": 20, "ann": 15, "bo": 15, "c": 12}


def test_marks_then_overrides_then_deductions(tmp_path, out):
    question, label = "assignment.manual('why', points=5)", "**Answer `why`:**\n\n"
    assignment = write_assignment(tmp_path, RUBRIC + question)
    lesson = "{{ task variance }}\n\n{{ task centre }}\n\nWhy?\n\n{{ question why }}\n"
    write_files(assignment, {"lesson.md": lesson})
    answered = {f"{id}/stats.py": BESSEL for id in "abc"} | {f"{id}/answers.md": label + id for id in "abc"}
    export = write_files(tmp_path / "class", answered)
    overrides = "id,task,score\nb,variance,-1\nb,total,-50%\nc,why,-1"
    write_files(tmp_path, {"book.csv": "Student,ID,hw0 (1)\nA,a,\nB,b,\nC,c,\n", "o.csv": overrides})
    book = "--gradebook", tmp_path / "book.csv"
    assert "pending for 3" in grade_class(assignment, export, out, "--overrides", tmp_path / "o.csv", *book)
    cells = {(row["why"], row["total"], row["pending"]) for row in read_csv(out / "grades.csv")}
    assert cells == {("", "", "why")}
    assert (out / "gradebook.csv").read_text() == (tmp_path / "book.csv").read_text()

    for id, task, points in [("a", "why", 0), ("b", "why", 4), ("b", "variance", 7)]:
        mark(out, id, task, points)
    assert rewrite(out, publish=True).pending == 1
    assert totals(out) == {"a": 8, "b": 9, "c": ""} and not (out / "changes.csv").read_text().count("why")
    assert (out / "gradebook.csv").read_text() == "Student,ID,hw0 (1)\nA,a,8\nB,b,9\n"
    results = read_results(out / "students/b/results.json")
    assert results["score"] == sum(test["score"] for test in results["tests"]) == 9

    write_assignment(tmp_path, MENDED + question)
    grade_class(assignment, None, out, *book)
    assert (out / "gradebook.csv").read_text().endswith("A,a,4\nB,b,7\nC,c,\n")
    write_files(export, {"a/answers.md": label + "On second thoughts", "b/stats.py": ODD})
    grade_class(assignment, export, out)
    assert totals(out) == {"a": "", "b": 7.5, "c": ""}
    assert "mark on why does not count" in notices(out)["a"]
    assert "mark on variance does not count" in notices(out)["b"]

    grade_class(
        assignment, None, out, "--overrides", write_files(tmp_path, {"t.csv": "id,score\nc,3"}) / "t.csv"
    )
    mark(out, "c", "why", 5)
    assert rewrite(out).totals["c"] == 3
    assert "from 4 to 9, but an override sets their total" in notices(out)["c"]


def test_a_remembered_gradebook_that_no_longer_fits_does_not_stop_publishing(
    assignment, export, tmp_path, out
):
    write_files(tmp_path, {"book.csv": "Student,ID,hw0 (1)\nA,a,\n"})
    grade_class(assignment, export, out, "--gradebook", tmp_path / "book.csv")
    shutil.rmtree(out / "students/a")
    grade_class(assignment, None, out)
    assert rewrite(out, publish=True).totals == {"b": 8, "c": 12}
    assert not (out / "gradebook.csv").exists() and "give it again" in notices(out)["gradebook.csv"]


@linux
def test_the_site_reads_and_marks_while_a_run_goes_on(tmp_path, out):
    assignment = write_assignment(tmp_path)
    export = write_files(tmp_path / "class", {f"s{number}.py": SLOW for number in range(8)})
    grade_class(assignment, export, out)
    write_assignment(tmp_path, MENDED)
    before = revision(out)
    run = start_class(assignment, export, out, "--jobs", 1)
    wait_until(lambda: revision(out) != before)
    run.suspend()
    try:
        mark(out, "s7", "centre", 1)
        with pytest.raises(AutograderError, match="Another run"):
            rewrite(out, publish=True)
    finally:
        run.resume()
        run.communicate()
    assert run.returncode == 0 and rewrite(out).totals == {**dict.fromkeys(totals(out), 16), "s7": 13}


# Kills itself just before its nth change to a file or a database.
KILLED = """
import itertools, os, sqlite3, sys
steps, parent = itertools.count(), os.getpid()
def step():
    if os.getpid() == parent and next(steps) == {}: os.kill(parent, 9)
sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and step())
def connect(*arguments, real=sqlite3.connect, **options):
    connection = real(*arguments, **options)
    connection.set_trace_callback(lambda text: text.startswith(("REPLACE", "COMMIT", "DELETE")) and step())
    return connection
sqlite3.connect = connect
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_kill_at_any_step_loses_nothing(export, tmp_path, out):
    """KILL_EVERY=1 tries every step, which takes minutes."""
    assignment = write_assignment(tmp_path)
    write_files(tmp_path, {"o.csv": "id,task,score\nb,variance,6", "late/d.py": RIGHT})
    grade_class(assignment, export, out, "--overrides", tmp_path / "o.csv", "--published")
    mark(out, "c", "centre", 2)
    write_assignment(tmp_path, MENDED)
    grade_class(assignment, export, tmp_path / "warm")
    for step in range(1, 200, int(os.environ.get("KILL_EVERY", "11"))):
        copy = shutil.copytree(out, tmp_path / f"killed-{step}")
        command = "grade-class", assignment, tmp_path / "late", "--out", copy, "--jobs", 1
        status = autograder(*command, launcher=patched(KILLED.format(step))).returncode
        if status != -signal.SIGKILL:
            break
        grade_class(assignment, None, copy)
        # The late student is either not taken in yet, or graded.
        assert {"d": 16, **totals(copy)} == {"a": 16, "b": 10, "c": 14, "d": 16}
        assert "10/16" in feedback(copy, "b") and not list(copy.rglob("*-edited-*"))
    assert status == 0 and step > 30


@linux
@pytest.mark.parametrize("full", ["database", "page"])
def test_a_full_disk_is_a_clear_error(full, assignment, export, out):
    grade_class(assignment, export, out)
    write_files(export, {"b.py": RIGHT + "#" * 100_000})
    no_room = {
        "database": "import sqlite3\n"
        "def connect(*arguments, real=sqlite3.connect, **options):\n"
        "    connection = real(*arguments, **options)\n"
        "    connection.execute('PRAGMA max_page_count = 1')\n"
        "    return connection\n"
        "sqlite3.connect = connect",
        "page": "import autograder.classroom.results_folder as folder\n"
        "folder.write_atomically = lambda path, content: folder.Path('/dev/full').write_bytes(content)",
    }
    assert "make room" in grade_class(assignment, export, out, status=1, launcher=patched(no_room[full]))
    grade_class(assignment, export, out)
    assert totals(out) == {"a": 20, "b": 20, "c": 12}
