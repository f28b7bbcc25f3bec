"""Work that is there, but cannot be chosen or read, costs no points until staff have decided."""

import json

import pytest

from autograder.classroom.records import plain_report, report_from
from autograder.grading import ungradable
from autograder.intake import limits
from autograder.loading.parsing import MAX_STATEMENTS
from autograder.submission import Ungradable
from tests.classroom.classes import (
    BESSEL,
    ODD,
    RIGHT,
    RUBRIC,
    feedback,
    grade_class,
    notebook,
    notices,
    read_csv,
    totals,
    write_zip,
)
from tests.marking import serving
from tests.support import autograder, read_results, write_files

TIE = {"stats (1).py": RIGHT, "stats (2).py": ODD}
CUT_SHORT = notebook(RIGHT)[:-20]
LARGE = "0" * (limits.DATA_FILE_BYTES + 1)
NEEDS_DATA = RIGHT.replace("    return X - X", "    open('table.txt').close()\n    return X - X")
# Each upload, with its variance, centre and total, and words of the cause.
UPLOADS = {
    "tie": (TIE, ",,", "hold different work"),
    "deep": ({"d/" * (limits.FOLDER_DEPTH + 1) + "stats.py": RIGHT}, ",,", "levels of folders"),
    "long": ({"stats.py": RIGHT + "\n" * limits.CODE_LINES}, ",,", "lines of code"),
    "statements": ({"stats.py": "x = 1\n" * MAX_STATEMENTS + RIGHT}, ",,", "too much code"),
    "damaged": ({"stats.ipynb": CUT_SHORT}, ",,", "damaged notebook"),
    "utf16": ({"stats.py": RIGHT.encode("utf-16")}, ",,", "UTF-16"),
    "zip": ({"hw.zip": "PK\3\4 and no more"}, ",,", "hw.zip is damaged"),
    "rar": ({"hw.rar": "Rar!"}, ",,", "hw.rar is a kind of archive"),
    "rival": ({"stats.py": BESSEL, "stats.ipynb": CUT_SHORT}, ",8,", "damaged notebook"),
    "data": ({"stats.py": NEEDS_DATA, "table.txt": LARGE}, "12,,", "cannot open table.txt"),
    "nothing_lost": ({"stats.py": RIGHT, "stats.ipynb": CUT_SHORT}, "12,8,20", ""),
    "old_rival": ({"stats.py": BESSEL, "stats_old.ipynb": CUT_SHORT}, "0,8,8", ""),
    "unneeded": ({"stats.py": f"{BESSEL}F = 'x.txt'", "x.txt": LARGE, "plots.rar": "Rar!"}, "0,8,8", ""),
    "note": ({"note.txt": "Sorry."}, "0,0,0", "The grader gave no points"),
    "blank": ({"stats.py": "", "hw.zip": ""}, "0,0,0", "The grader gave no points"),
}


def folders(**uploads):
    return {f"{id}/{name}": content for id, files in uploads.items() for name, content in files.items()}


def cells(out, *columns):
    return {row["id"]: ",".join(row[name] for name in columns) for row in read_csv(out / "grades.csv")}


def test_only_work_that_was_read_can_lose_points(assignment, tmp_path, out):
    export = write_zip(
        tmp_path / "class.zip", folders(**{id: files for id, (files, _, _) in UPLOADS.items()})
    )
    assert "No grade for 10 students" in grade_class(assignment, export, out, status=1)
    assert cells(out, "variance", "centre", "total") == {id: row for id, (_, row, _) in UPLOADS.items()}
    for id, (_, row, cause) in UPLOADS.items():
        said = notices(out).get(id, "")
        assert cause in said and ("--overrides" in said) == row.endswith(",")
        assert ("No score yet" in feedback(out, id)) == row.endswith(",")


def test_a_tie_stays_out_of_the_gradebook_until_staff_decide(assignment, tmp_path, out):
    export = write_files(tmp_path / "class", folders(a={"stats.py": ODD}, b=TIE, c=TIE, d=TIE))
    book = "Student,ID,hw0 (1)\nPoints,,20\nA,a,\nB,b,\nC,c,\nD,d,\n"
    write_files(tmp_path, {"book.csv": book, "some.csv": "id,task,score\nb,,-1\nc,variance,12\n"})
    options = "--gradebook", tmp_path / "book.csv", "--published", "--overrides"
    assert "Mean score: 12/20" in grade_class(
        assignment, export, out, *options, tmp_path / "some.csv", status=1
    )
    assert (out / "gradebook.csv").read_text() == book.replace("A,a,", "A,a,12")
    assert "No score yet" in feedback(out, "b") and "or centre, with" in notices(out)["c"]

    (export / "d/stats (2).py").unlink()
    write_files(tmp_path, {"all.csv": "id,task,score\nb,,0\nc,variance,12\nc,centre,3\n"})
    grade_class(assignment, export, out, *options, tmp_path / "all.csv")
    assert (out / "gradebook.csv").read_text().endswith("A,a,12\nB,b,0\nC,c,15\nD,d,20\n")
    assert not notices(out) and "Score: 15/20" in feedback(out, "c")


def test_a_student_who_can_resubmit_gets_a_zero_and_the_cause(assignment, tmp_path):
    autograder("grade", assignment, write_files(tmp_path / "a", TIE), "--out", tmp_path / "results.json")
    results = read_results(tmp_path / "results.json")
    assert results["score"] == 0 and "ambiguous" in results["output"]


def test_a_tie_in_one_of_several_files_or_in_predictions(tmp_path, out):
    rubric = RUBRIC.replace("Assignment(solution", "Assignment([solution, more]").replace(
        "import stats", "from autograder.authoring import at_least\nimport more, public\nimport stats"
    )
    rubric += 'assignment.predictions("guess.csv", [5, 7, 9], points=5, judge=at_least(1, public.hits))\n'
    assignment = serving.write_assignment(tmp_path, rubric)
    (assignment / "lesson.md").unlink()
    more = {"more.py": "def one():\n    # BEGIN SOLUTION\n    return 1\n    # END SOLUTION\n"}
    hits = "def hits(predicted, truth):\n    return float((predicted == truth).mean())\n"
    guess, code = {"guess.csv": "5\n7\n9\n"}, {"stats.py": BESSEL, **more}
    write_files(assignment, {**more, **guess, "public.py": hits})
    uploads = folders(
        code=TIE | more | guess,
        only=TIE,
        two=code | {"guess (1).csv": "5\n7\n9\n", "guess (2).csv": "5\n7\n8\n"},
        columns=code | {"guess.csv": "a,b\n9,3\n5,1\n7,8\n"},
        workbook=code | {"guess.xlsx": "PK"},
        short=code | {"guess.csv": "5\n"},
    )
    grade_class(assignment, write_files(tmp_path / "class", uploads), out, status=1)
    expected = {"code": ",5,", "only": ",,", "short": "0,0,8"}
    assert cells(out, "variance", "guess", "total") == expected | dict.fromkeys(
        ("two", "columns", "workbook"), "0,,"
    )


def test_marking_the_questions_gives_no_total_but_a_typed_score_does(tmp_path, out):
    uploads = folders(tie=TIE, deep=UPLOADS["deep"][0], rar=UPLOADS["rar"][0], blank={"stats.py": RIGHT})
    assignment = serving.write_assignment(tmp_path)
    scores = "".join(f"{id},{task},8\n" for id in ("deep", "rar") for task in ("variance", "centre"))
    write_files(tmp_path, {"code.csv": f"id,task,score\n{scores}"})
    export = write_files(tmp_path / "class", uploads)
    grade_class(assignment, export, out, "--overrides", tmp_path / "code.csv", status=1)
    with serving.serving(out) as site:
        (link,) = site.links.values()
        marked = []
        while (state := serving.next_answer(link))["at"]:
            marked.append(state)
            serving.give(link, state, {"item": 2})
        serving.fetch(f"{link}files", {})
        assert len(marked) == 3 and totals(out) == {"blank": 20, "deep": "", "rar": "", "tie": ""}
        assert "hold different work" in serving.fetch(f"{link}students")[1]
        for state in marked:
            page = serving.fetch(f"{link}answer?task=why&tab=tab&at={state['at']}")[1]
            assert serving.give(link, serving.state_in(page), {"score": "1"})[0] == 200
        serving.fetch(f"{link}files", {})
    assert totals(out) == {"blank": 21, "deep": 17, "rar": 17, "tie": ""}


@pytest.mark.parametrize(
    ("note", "tasks"),
    [
        ("It is ambiguous which file to grade: a.py and b.py hold different work.", {"variance", "centre"}),
        ("hw.zip is damaged. Nothing to grade. Expected stats.py.", {"variance", "centre"}),
        ("hw.zip is an empty zip. Nothing to grade. Expected stats.py.", set()),
        ("Nothing to grade. Expected stats.py.", set()),
    ],
)
def test_an_earlier_releases_zero_stands_only_if_there_was_no_work(note, tasks, key):
    stored = json.loads(json.dumps(plain_report(ungradable(key, Ungradable(note)))))
    del stored["undecided"], stored["files"]
    stored["file"] = None
    assert report_from(stored).undecided.keys() == tasks
