import json
from datetime import datetime

import pytest

from autograder.authoring.cache import cached_key
from autograder.classroom.exports.model import Person
from autograder.classroom.late import Deadlines
from autograder.classroom.records import Extension, Memory, Student
from autograder.classroom.times import read_typed_time
from autograder.gradescope.run import under_policies
from autograder.key.policies import LatePenalty
from tests.classroom.classes import (
    BESSEL,
    RIGHT,
    RUBRIC,
    feedback,
    grade_class,
    notices,
    read_csv,
    totals,
    write_assignment,
)
from tests.support import read_results, write_files

LATE = "from autograder.authoring import LatePenalty\n" + RUBRIC.replace(
    "seed=1", "seed=1, policies=[LatePenalty(10, grace_minutes=15, max_percent=30)]"
)
DUE = "2027-02-05T23:59:00-05:00"
# By the ids that share a submission, when it came in.
TIMES = {
    "early": "2027-02-06 04:59:00.000000000 Z",
    "grace": "2027-02-06 05:14:00.000000000 Z",
    "barely": "2027-02-06 05:14:00.500000000 Z",
    "two": "2027-02-07 09:00:00.000000000 -08:00",
    "ann bo": "2027-02-07 17:00:00.000000000 Z",
    "capped": "2027-03-01 00:00:00.000000000 Z",
}


@pytest.fixture
def export(tmp_path):
    files, metadata = {}, ""
    for number, (ids, time) in enumerate(TIMES.items()):
        submitters = "".join(f"  - :sid: {id}\n    :email: {id}@example.edu\n" for id in ids.split())
        metadata += f"submission_{number}:\n  :submitters:\n{submitters}  :created_at: {time}\n"
        files[f"submission_{number}/stats.py"] = RIGHT
    return write_files(tmp_path / "export", {**files, "submission_metadata.yml": metadata})


def test_penalties_follow_extensions_overrides_and_a_mended_rubric(export, tmp_path, out):
    assignment = write_assignment(tmp_path, LATE)
    grade_class(assignment, export, out, "--due", DUE)
    assert totals(out) == {
        "early": 20,
        "grace": 20,
        "barely": 18,
        "two": 16,
        "ann": 16,
        "bo": 16,
        "capped": 14,
    }
    rows = {row["id"]: (row["late"], row["late_percent"]) for row in read_csv(out / "grades.csv")}
    assert (rows["early"], rows["grace"], rows["two"]) == (("no", "0"), ("yes", "0"), ("yes", "20"))
    assert "Late penalty: 20%" in feedback(out, "two") and "penalty" not in feedback(out, "early")

    metadata = {"created_at": "2027-02-07T09:00:00-08:00", "assignment": {"due_date": DUE}}
    write_files(tmp_path, {"metadata.json": json.dumps(metadata)})
    on_time = read_results(out / "students/early/results.json")
    gradescope = under_policies(cached_key(assignment), tmp_path / "metadata.json", lambda: on_time, print)
    ours = read_results(out / "students/two/results.json")
    assert (ours["score"], ours["output"]) == (gradescope["score"], gradescope["output"])
    assert sum(test["score"] for test in ours["tests"]) == ours["score"]

    extensions = "id,due,days\nbo@example.edu,,1\ncapped,2027-03-01 01:00 Europe/Paris,\nabsent,,2"
    overrides = "id,task,score\ntwo,centre,3\nearly,total,-25%\ngrace,total,-3\ncapped,total,15"
    write_files(tmp_path, {"e.csv": extensions, "o.csv": overrides})
    grade_class(assignment, None, out, "--extensions", tmp_path / "e.csv", "--overrides", tmp_path / "o.csv")
    assert totals(out) == {
        "early": 15,
        "grace": 17,
        "barely": 18,
        "two": 12,
        "ann": 18,
        "bo": 18,
        "capped": 15,
    }
    assert notices(out).keys() == {"absent"}

    write_assignment(tmp_path, LATE.replace("points=12", "points=32"))
    grade_class(assignment, None, out)
    assert totals(out) == {
        "early": 30,
        "grace": 37,
        "barely": 36,
        "two": 28,
        "ann": 36,
        "bo": 36,
        "capped": 15,
    }
    assert "from 20 to 40, but an override sets their total" in notices(out)["capped"]
    write_files(tmp_path, {"e.csv": "id,days"})
    grade_class(assignment, None, out, "--due", DUE, "--extensions", tmp_path / "e.csv")
    assert "extension is gone" in notices(out)["capped"]
    grade_class(assignment, None, out, "--due", "none")
    assert totals(out)["barely"] == 40


def test_a_time_with_no_zone_is_asked_about(tmp_path, out):
    assignment = write_assignment(tmp_path, LATE)
    name = "HW_{}_attempt_2027-02-0{}-23-30-00_stats.py"
    export = write_files(tmp_path / "export", {name.format("ann", 5): RIGHT, name.format("bo", 6): BESSEL})
    assert "--due: '2027-02-05 23:59' has no time zone" in grade_class(
        assignment, export, out, "--due", "2027-02-05 23:59", status=1
    )
    assert "Blackboard export's times" in grade_class(assignment, export, out, "--due", DUE, status=1)
    grade_class(assignment, export, out, "--due", DUE, "--timezone", "America/New_York")
    assert totals(out) == {"ann": 20, "bo": 7.2}


def test_moodles_times_come_from_its_worksheet_and_are_remembered(tmp_path, out):
    assignment = write_assignment(tmp_path, LATE)
    export = write_files(
        tmp_path / "export", {f"Ann_{n}_assignsubmission_file/stats.py": RIGHT for n in "123"}
    )
    worksheet = (
        "Identifier,Full name,Grade,Maximum Grade,Last modified (submission),Status\n"
        'Participant 1,Ann,{},20,"Friday, 5 February 2027, 11:30 PM"\n'
        'Participant 2,Ann,{},20,"Saturday, 6 February 2027, 12:30 AM"\n'
        'Participant 3,Ann,{},20,"Sunday, 7 February 2027, 9:00 AM",'
        '"Submitted for grading - Extension granted until: Monday, 8 February 2027, 11:59 PM"\n'
    )
    write_files(tmp_path, {"sheet.csv": worksheet.format("", "", "")})
    options = "--due", DUE, "--timezone", "-05:00", "--gradebook", tmp_path / "sheet.csv"
    grade_class(assignment, export, out, *options)
    assert (out / "gradebook.csv").read_text() == worksheet.format(20, 18, 20)
    grade_class(assignment, export, out)
    assert totals(out) == {"1": 20, "2": 18, "3": 20}


def test_staff_give_the_times_that_an_export_lacks(tmp_path, out):
    assignment = write_assignment(tmp_path, LATE)
    export = write_files(tmp_path / "export", {f"x_LATE_4{n}_90{n}_stats.py": RIGHT for n in (1, 2)})
    write_files(export, {"x_43_903_stats.py": RIGHT})
    write_files(tmp_path, {"times.csv": "id,submitted\n41,2027-02-06 12:00 UTC"})
    assert "has no times" in grade_class(assignment, export, out, "--due", DUE, status=1)
    grade_class(assignment, export, out, "--due", DUE, "--extensions", tmp_path / "times.csv")
    assert totals(out) == {"41": 18, "42": 20, "43": 20} and notices(out).keys() == {"42"}


@pytest.mark.parametrize(
    "text",
    [
        "2027-02-05T23:59:00-05:00",
        "2027-02-05 23:59:00 -0500",
        "2027-02-06T04:59Z",
        "2027-02-06 10:29 UTC+5:30",
        "2027/2/5 11:59pm America/New_York",
        "Friday, 5 February 2027, 11:59 PM",
        "05.02.2027 23:59",
        "Feb 5, 2027 at 23:59",
    ],
)
def test_one_moment_as_people_write_it(text):
    assert read_typed_time(text, "America/Toronto") == datetime.fromisoformat(DUE)


@pytest.mark.parametrize("date", ["17/02/2027", "2/17/2027"])
def test_a_date_with_slashes_that_has_one_reading(date):
    assert read_typed_time(f"{date} 9:00", "UTC") == datetime.fromisoformat("2027-02-17T09:00+00:00")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2027-02-05", "time of day"),
        ("02/05/2027 23:59 UTC", "could be 2027-02-05 or 2027-05-02"),
        ("2027-02-30 23:59 UTC", "not a date"),
        ("2027-02-05 23:59 CST", "no one time zone"),
        ("2027-02-05 23:59 ../etc", "no one time zone"),
        ("2027-11-07 01:30 America/New_York", "clocks change"),
    ],
)
def test_a_doubtful_time_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read_typed_time(text, "UTC")


@pytest.mark.parametrize(("extension", "is_late"), [(Extension(days=1), True), (Extension(hours=24), False)])
def test_a_day_is_by_the_calendar_when_the_clocks_change(extension, is_late):
    student = Student(Person("a"), None, "a.py", "a", submitted="2027-03-15 00:30 -04:00")
    memory = Memory("hw0", students={"a": student}, due="2027-03-13 23:59 America/New_York")
    memory.extensions = {"a": extension}
    assert ("a" in Deadlines(memory, LatePenalty(10)).late) == is_late
