import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from autograder.classroom.results_folder import open_to_rewrite
from tests.classroom.classes import (
    BESSEL,
    ODD,
    RIGHT,
    RUBRIC,
    SLOW,
    finished,
    grade_class,
    has_ended,
    notices,
    patched,
    read_csv,
    start_class,
    totals,
    wait_until,
    with_variance,
    write_assignment,
)
from tests.support import AUTOGRADER, read_results, write_files

linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux confines student code.")


@pytest.fixture
def slow_class(tmp_path):
    return write_files(tmp_path / "class", {f"s{number}.py": SLOW for number in range(20)})


@linux
def test_one_in_ten_hangs_crashes_or_floods(assignment, tmp_path, out):
    accidents = [
        "while True: pass",
        "import os; os._exit(0)",
        "import ctypes; ctypes.string_at(0)",
        "while True: print('x' * 10**6)",
        "return np.ones(10**10).var()",
    ]
    files = {f"s{number}.py": (RIGHT, BESSEL, ODD)[number % 3] for number in range(50)}
    expected = {f"s{number}": (20, 8, 12)[number % 3] for number in range(50)}
    for number, accident in enumerate(accidents):
        files[f"s{10 * number}.py"], expected[f"s{10 * number}"] = with_variance(accident), 8
    grade_class(assignment, write_files(tmp_path / "class", files), out)
    assert totals(out) == expected
    assert list(totals(out)) == list(expected)


@linux
def test_no_submission_reads_another(assignment, tmp_path, out):
    export = tmp_path / "class"
    targets = [export / "a.py", out / "students/a/submission.html", assignment / "stats.py", "left-behind"]
    files = {
        f"b{at}.py": with_variance(f"open({str(path)!r}); return x.var()") for at, path in enumerate(targets)
    }
    files["a.py"] = with_variance("open('left-behind', 'w'); open('left-behind'); return x.var()")
    grade_class(assignment, write_files(export, files), out, "--jobs", 1)
    assert totals(out) == {"a": 20, "b0": 8, "b1": 8, "b2": 8, "b3": 8}
    assert out.stat().st_mode & 0o077 == 0


def test_only_what_changed_is_graded_again(export, tmp_path, out):
    assignment = write_assignment(tmp_path)
    assert "3 to grade" in grade_class(assignment, export, out)
    before = {path: path.stat().st_mtime_ns for path in out.glob("students/*/*")}
    assert "0 to grade" in grade_class(assignment, export, out)
    assert {path: path.stat().st_mtime_ns for path in before} == before

    write_files(export, {"b.py": RIGHT})
    (export / "c.py").unlink()
    shutil.rmtree(out / "students/c")
    said = grade_class(assignment, export, out)
    assert "1 to grade" in said and "b: variance 0 -> 12, total 8 -> 20" in said and "c: Dropped" in said
    assert totals(out) == {"a": 20, "b": 20} and not (out / "students/c").exists()

    write_assignment(tmp_path, RUBRIC.replace("points=8", "points=4"))
    assert "2 to grade" in grade_class(assignment, export, out)
    moves = [tuple(row.values()) for row in read_csv(out / "changes.csv")]
    assert moves[:2] == [("a", "", "centre", "8", "4"), ("a", "", "total", "20", "16")] and len(moves) == 4

    late = "from autograder.authoring import LatePenalty\n" + RUBRIC.replace(
        "seed=1", "seed=1, policies=[LatePenalty(10)]"
    )
    write_assignment(tmp_path, late.replace("points=8", "points=4"))
    said = grade_class(assignment, export, out)
    assert "2 to grade" in said and "Not applied: LatePenalty" in said and "moved" not in said


def test_a_smaller_export_adds_to_the_class(tmp_path, out):
    assignment = write_assignment(tmp_path)
    first = write_files(tmp_path / "first", {"ann_41_901_stats.py": RIGHT, "bo_LATE_42_902_stats.py": BESSEL})
    late = write_files(tmp_path / "late", {"cy_LATE_43_903_stats.py": ODD})
    write_files(tmp_path, {"book.csv": "Student,ID,hw0 (1)\nA,41,\nB,42,\nC,43,", "o.csv": "id,score\n42,7"})
    grade_class(assignment, first, out)
    sheets = "--gradebook", tmp_path / "book.csv", "--overrides", tmp_path / "o.csv"
    assert "Kept from earlier exports: 41 and 42" in grade_class(
        assignment, late, out, "--published", *sheets
    )
    rows = [(row["name"], row["total"], row["late"]) for row in read_csv(out / "grades.csv")]
    assert rows == [("ann", "20", "no"), ("bo", "7", "yes"), ("cy", "12", "yes")]
    assert (out / "gradebook.csv").read_text().endswith("A,41,20\nB,42,7\nC,43,12")
    assert "Score: 20/20" in (out / "students/41/feedback.html").read_text("utf-8")

    assert "Kept from" not in grade_class(assignment, None, out)

    plain = write_files(tmp_path / "plain", {"41.py": ODD})
    assert "of a Canvas export" in grade_class(assignment, plain, out, status=1)
    write_assignment(tmp_path, RUBRIC.replace("points=8", "points=4"))
    said = grade_class(assignment, late, out)
    assert "Regraded 2 earlier submissions" in said and "total 20 -> 16" in said
    assert totals(out) == {"41": 16, "42": 7, "43": 12}
    assert [row["hw0 (1)"] for row in read_csv(out / "gradebook.csv")] == ["16", "7", "12"]
    assert "Score: 16/16" in (out / "students/41/feedback.html").read_text("utf-8")
    assert "0 to grade" in grade_class(assignment, first, out, "--unpublished")
    assert "So far" in (out / "students/41/feedback.html").read_text("utf-8")


def test_the_first_export_given_again_does_not_replace_late_work(assignment, export, tmp_path, out):
    grade_class(assignment, export, out)
    grade_class(assignment, write_files(tmp_path / "late", {"b.py": RIGHT}), out)
    assert "0 to grade" in grade_class(assignment, export, out)
    assert totals(out)["b"] == 20 and "the later one still counts" in notices(out)["b"]
    shutil.rmtree(out / "students/b")
    grade_class(assignment, export, out)
    assert totals(out)["b"] == 8


def test_a_student_may_go_back_to_earlier_work(assignment, tmp_path, out):
    for export, work, total in [("one", RIGHT, 20), ("one", ODD, 12), ("one", RIGHT, 20), ("two", ODD, 12)]:
        grade_class(assignment, write_files(tmp_path / export, {"a.py": work}), out)
        assert totals(out) == {"a": total}


def test_a_canvas_group_is_graded_for_every_member(assignment, tmp_path, out):
    header = "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
    members = [f"{name},{id},9{id},x,S,Team A,5,\n" for name, id in (("Ann", 41), ("Bo", 42), ("Cy", 43))]
    write_files(tmp_path, {"three.csv": header + "".join(members), "two.csv": header + "".join(members[:2])})
    export = write_files(tmp_path / "class", {"teama_42_901_stats.py": BESSEL})
    grade_class(assignment, export, out, "--groups", tmp_path / "three.csv")
    write_files(export, {"teama_42_902_stats-1.py": RIGHT})
    grade_class(assignment, export, out)
    assert totals(out) == {"41": 20, "42": 20, "43": 20}
    assert "43: Dropped" in grade_class(assignment, export, out, "--groups", tmp_path / "two.csv")
    assert [row["name"] for row in read_csv(out / "grades.csv")] == ["Ann", "Bo"]
    assert read_csv(out / "similarity.csv") == []


def test_a_rerun_keeps_what_staff_typed_into_its_files(assignment, export, out):
    grade_class(assignment, export, out)
    assert "edits" not in grade_class(assignment, export, out)
    typed = (out / "grades.csv").read_bytes() + b"d,By hand,,,17"
    (out / "grades.csv").write_bytes(typed)
    assert "Your edits are kept" in grade_class(assignment, export, out)
    assert [path.read_bytes() for path in out.glob("*-edited-*")] == [typed] and "d" not in totals(out)


@pytest.mark.parametrize(("option", "column"), [("--overrides", "score"), ("--extensions", "days")])
def test_a_sheet_that_was_edited_but_not_given_again_is_listed(option, column, assignment, tmp_path, out):
    export = write_files(tmp_path / "export", {"hw_a_attempt_2027-02-05-10-00-00_stats.py": RIGHT})
    sheet = write_files(tmp_path, {"sheet.csv": f"id,{column}\na,1\n"}) / "sheet.csv"
    grade_class(assignment, export, out, "--due", "2027-02-05 23:59", "--timezone", "UTC", option, sheet)
    assert "was edited" not in grade_class(assignment, export, out)
    sheet.write_text(f"id,{column}\na,2\n")
    assert f"give {option} again" in grade_class(assignment, export, out)
    assert "was edited" not in grade_class(assignment, export, out, option, sheet)
    sheet.unlink()
    assert "was edited" not in grade_class(assignment, export, out)


def test_a_download_given_again_on_a_later_day_undoes_no_other_grade(assignment, export, tmp_path, out):
    book = tmp_path / "book.csv"
    book.write_text("Student,ID,Section,Quiz (7),hw0 (8)\nA,a,S,3,\n")

    def filled_in():
        grade_class(assignment, export, out, "--gradebook", book)
        return (out / "gradebook.csv").read_text().splitlines()[-1]

    assert filled_in() == filled_in() == "A,a,S,3,20"
    with open_to_rewrite(out) as folder:
        folder.memory.gradebook_day = "2001-01-01"
        folder.database.remember(folder.memory)
    assert filled_in() == filled_in() == "A,a,S,20"
    book.write_text("Student,ID,Section,Quiz (7),hw0 (8)\nA,a,S,4,\n")
    assert filled_in() == "A,a,S,4,20"


def test_overrides_are_remembered_and_reach_everything(assignment, export, tmp_path, out):
    book = (
        "Student,ID,SIS Login ID,Section,hw0 (1)\nPoints Possible,,,,20\nA,1,a,S,{}\nB,2,b,S,{}\nC,3,c,S,{}\n"
    )
    rows = "id,task,score,comment\nb,variance,9.5,Nearly <b>right</b>\nc,total,15,\nc,centre,1,\n"
    write_files(tmp_path, {"book.csv": book.format("", "", ""), "overrides.csv": rows})
    grade_class(
        assignment,
        export,
        out,
        "--overrides",
        tmp_path / "overrides.csv",
        "--gradebook",
        tmp_path / "book.csv",
    )
    write_files(export, {"a.py": ODD, "b.py": BESSEL + "# Again."})
    said = grade_class(assignment, export, out, "--published", "--gradebook", tmp_path / "book.csv")
    assert "Using the overrides" in said and "b: Their submission changed" in said
    assert totals(out) == {"a": 12, "b": 17.5, "c": 15}
    assert read_csv(out / "grades.csv")[1]["variance"] == "9.5"
    for id, total in totals(out).items():
        results = read_results(out / "students" / id / "results.json")
        assert results["score"] == sum(test["score"] for test in results["tests"]) == total
        assert f"Score: {total:g}/20" in (out / "students" / id / "feedback.html").read_text("utf-8")
    assert "Nearly &lt;b&gt;right" in (out / "students/b/feedback.html").read_text("utf-8")
    assert "17.5*" not in (report := (out / "report.html").read_text("utf-8")) and "9.5*" in report
    assert (out / "gradebook.csv").read_text() == book.format(12, 17.5, 15)
    assert (tmp_path / "book.csv").read_text() == book.format("", "", "")

    write_files(tmp_path, {"overrides.csv": "id,score\nnobody,1"})
    grade_class(assignment, export, out, "--overrides", tmp_path / "overrides.csv", status=1)
    assert totals(out)["b"] == 17.5
    write_files(tmp_path, {"overrides.csv": "id,score\n"})
    assert "is gone" in grade_class(assignment, export, out, "--overrides", tmp_path / "overrides.csv")
    assert totals(out) == {"a": 12, "b": 8, "c": 12}


@linux
@pytest.mark.parametrize("fault", ["raise KeyError('ours')", "os._exit(9)"])
def test_a_fault_is_never_a_zero_and_is_tried_again(fault, assignment, export, out):
    grade_class(assignment, export, out)
    write_files(export, {"b.py": RIGHT, "d.py": RIGHT})
    broken = patched(
        "import os, autograder.grading as grading; real = grading.grade\n"
        "def grade(key, submission, *more, **named):\n"
        f"    if submission.main.name == 'b.py': {fault}\n"
        "    return real(key, submission, *more, **named)\n"
        "grading.grade = grade"
    )
    assert "b: Not graded" in grade_class(assignment, export, out, "--jobs", 1, status=1, launcher=broken)
    assert totals(out) == {"a": 20, "b": "", "c": 12, "d": 20} and not os.listdir(out / "students/b")
    said = grade_class(assignment, export, out)
    assert "1 to grade" in said and "total 8 -> 20" in said


@linux
def test_without_confinement_nothing_is_graded_unless_trusted(assignment, export, out):
    unconfined = patched("import autograder.sandbox.launch as launch; launch.can_confine = lambda: False")
    said = grade_class(assignment, export, out, status=1, launcher=unconfined)
    assert said.count("\n") == 1 and "--trust" in said and not finished(out)
    grade_class(assignment, export, out, "--trust", launcher=unconfined)
    assert totals(out) == {"a": 20, "b": 8, "c": 12}


@linux
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_no_stale_grade(stop, slow_class, tmp_path, out):
    assignment = write_assignment(tmp_path)
    grade_class(assignment, slow_class, out)
    write_assignment(tmp_path, RUBRIC.replace("points=8", "points=4"))
    run = start_class(assignment, slow_class, out, "--jobs", 2)
    wait_until(lambda: not (out / "grades.csv").exists())
    wait_until(lambda: not finished(out))
    wait_until(lambda: len(finished(out)) >= 3)
    family = run.children(recursive=True)
    # A terminal sends Ctrl-C to the whole group.
    (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
    assert "Traceback" not in run.communicate()[0]
    wait_until(lambda: all(map(has_ended, family)))
    assert len(family) >= 4 and len(finished(out)) < 20
    assert {read_results(path)["score"] for path in finished(out)} == {16}
    said = grade_class(assignment, slow_class, out)
    assert "20 to grade" not in said and "moved for 20 students" in said
    assert set(totals(out).values()) == {16} and not list(out.rglob("*.tmp"))


@linux
def test_a_second_run_is_turned_away_and_a_killed_worker_replaced(assignment, slow_class, out):
    run = start_class(assignment, slow_class, out, "--jobs", 2)
    wait_until(lambda: finished(out))
    run.suspend()
    assert "Another run" in grade_class(assignment, slow_class, out, status=1)
    run.children()[0].kill()
    run.resume()
    run.communicate()
    assert run.returncode == 0 and list(totals(out).values()) == [20] * 20


def test_the_results_folder_never_costs_other_files(assignment, export, tmp_path, out):
    assert "other files" in grade_class(
        assignment, export, write_files(tmp_path / "mine", {"grades.csv": ""}), status=1
    )
    assert "--out cannot be" in grade_class(assignment, export, export, status=1)
    grade_class(assignment, export, out)
    assert "where this run writes" in grade_class(
        assignment, export, out, "--gradebook", out / "grades.csv", status=1
    )
    other = write_assignment(tmp_path).rename(tmp_path / "hw1")
    assert "results of hw0" in grade_class(other, export, out, status=1)
    next((out / "state").glob("*/*.sqlite")).write_text("{" * 5000)
    assert "is damaged" in grade_class(assignment, export, out, status=1)
    write_files(out, {"state/class.json": json.dumps({"format": 3})})
    assert "upgrade ml-autograder" in grade_class(assignment, export, out, status=1)
    assert totals(out) == {"a": 20, "b": 8, "c": 12}


@linux
def test_a_terminal_gets_a_progress_bar(assignment, export, out):
    ours, terminal = os.openpty()
    command = [*AUTOGRADER, "grade-class", assignment, export, "--out", out]
    subprocess.run(command, stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    assert b"3/3" in os.read(ours, 10**5)
    os.close(ours)
    os.close(terminal)


def test_a_suites_classes_are_tasks_and_its_hidden_tests_stay_hidden(export, tmp_path, out):
    suite = """
        import unittest
        import numpy as np
        from gradescope_utils.autograder_utils.decorators import visibility, weight
        from stats import centre, variance

        class TestVariance(unittest.TestCase):
            @weight(3)
            def test_two_points(self):
                self.assertEqual(variance(np.array([0.0, 2.0])), 1)

        class TestCentre(unittest.TestCase):
            @weight(2)
            @visibility("hidden")
            def test_secret(self):
                self.assertEqual(centre(np.ones((2, 2))).sum(), 0)
    """
    assignment = write_files(tmp_path / "old", {"test_stats.py": suite})
    write_files(tmp_path, {"overrides.csv": "id,task,score\nb,TestVariance,1"})
    grade_class(assignment, export, out, "--published", "--overrides", tmp_path / "overrides.csv")
    found = [(row["TestVariance"], row["TestCentre"], row["total"]) for row in read_csv(out / "grades.csv")]
    assert found == [("3", "2", "5"), ("1", "2", "3"), ("3", "0", "3")]
    page = (out / "students/c/feedback.html").read_text("utf-8")
    assert "Score: 3/5" in page and "TestVariance" in page
    assert "TestCentre" not in page and "secret" not in page
