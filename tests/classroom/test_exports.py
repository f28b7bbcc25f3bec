import json
import shutil
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.classroom.exports.read import open_export
from autograder.classroom.roster import folder_names
from autograder.errors import AutograderError
from tests.classroom.classes import BESSEL, BOTH, ODD, RIGHT, grade_class, notebook, read_csv, write_zip
from tests.support import autograder, read_results, write_files

METADATA = """\
---
submission_11:
  :submitters:
  - :name: Zoë One
    :sid: 0012
    :email: one@example.edu
  - :name: Two
    :sid:
    :email: two@example.edu
  :created_at: 2025-02-01 10:00:00.000000000 Z
  :results:
    output: |
      ...

      submission_99:
    tests:
    - name: a
  :history:
  - :id: 5
    :created_at: 2025-03-01 10:00:00.000000000 Z
...
submission_12:
  :results: {}
  :submitters:
  - :name: Zoë One
    :sid: '12'
    :email: three@example.edu
  :created_at: 2025-02-01 09:00:00.000000000 -08:00
submission_13:
  :submitters:
  - :name: Zoë One
    :sid: '12'
    :email: three@example.edu
  :created_at: 2025-02-01 12:00:00.000000000 Z
"""
BB = "HW_0_{}_attempt_2025-02-0{}-10-00-00{}"
WORK = {"right": RIGHT, "bessel": BESSEL, "odd": notebook(ODD)}
# The files; then each student's name and work.
EXPORTS = {
    "plain": (
        {"007.py": RIGHT, "Zoë.v2/hw/stats.py": BESSEL, "7.ipynb": WORK["odd"]},
        {"007": ("", "right"), "Zoë.v2": ("", "bessel"), "7": ("", "odd")},
    ),
    "Gradescope": (
        {
            "submission_metadata.yml": METADATA,
            "submission_11/stats.py": BESSEL,
            "submission_12/stats.ipynb": WORK["odd"],
            "submission_13/stats.py": BOTH,
        },
        {"0012": ("Zoë One", "bessel"), "two@example.edu": ("Two", "bessel"), "12": ("Zoë One", "odd")},
    ),
    "Canvas": (
        {
            "onezoë_4101_900010_stats.py": BOTH,
            "onezoë_4101_900020_stats-1.py": RIGHT,
            "onezoë_LATE_4102_900030_stats-2.py": "from utils import variance, centre",
            "onezoë_LATE_4102_900031_utils-1.py": BESSEL,
            "team_2_4103_900040_stats.ipynb": WORK["odd"],
            "de_la_x3_4104_900050_2025_stats.py": RIGHT,
        },
        {
            "4101": ("onezoë", "right"),
            "4102": ("onezoë", "bessel"),
            "4103": ("team_2", "odd"),
            "4104": ("de_la_x3", "right"),
        },
    ),
    "Moodle": (
        {
            "Zoë One_51_assignsubmission_file/stats.py": RIGHT,
            "Zoë One_51_assignsubmission_onlinetext/onlinetext.html": "<p>Done</p>",
            "Zoë One_52_assignsubmission_file_/stats.py": BESSEL,
            "Team 2_7_assignsubmission_file_stats.ipynb": WORK["odd"],
        },
        {"51": ("Zoë One", "right"), "52": ("Zoë One", "bessel"), "7": ("Team 2", "odd")},
    ),
    "Blackboard": (
        {
            BB.format("z_one", 1, "_stats.py"): BOTH,
            BB.format("z_one", 1, ".txt"): "Name: Zoë One (z_one)\n",
            BB.format("z_one", 2, "_stats.py"): RIGHT,
            BB.format("z_one", 2, ".txt"): "Name: Zoë One (z_one)\n",
            BB.format("0042", 1, "_st61ts"): BESSEL,
            BB.format("0042", 1, ".txt"): "Name: Zoë One (0042)\nFiles:\n\tOriginal filename: stats.py\n"
            f"\tFilename: {BB.format('0042', 1, '_st61ts')}\n",
            BB.format("no_receipt", 1, "_stats.ipynb"): WORK["odd"],
        },
        {"z_one": ("Zoë One", "right"), "0042": ("Zoë One", "bessel"), "no_receipt": ("", "odd")},
    ),
}


@pytest.fixture(scope="module")
def one_by_one(assignment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    for name, content in WORK.items():
        file = folder / f"{name}.{'ipynb' if name == 'odd' else 'py'}"
        file.write_text(content)
        autograder("grade", assignment, file, "--out", folder / name)
    return {name: read_results(folder / name) for name in WORK}


def _checks_in(results):
    """Return them without the name of the student's file, which each platform gives differently."""
    text = json.dumps(results["tests"])
    for name in {check["extra_data"].get("file") for check in results["tests"]} - {None}:
        text = text.replace(json.dumps(name)[1:-1], "FILE")
    return json.loads(text)


@pytest.fixture
def read(key, tmp_path):
    def uploads(path):
        with open_export(path, key, tmp_path / "out") as export:
            found = {person.id: handin.upload(key) for handin in export.handins for person in handin.people}
            return export.platform, found, dict(export.notices)

    return uploads


@pytest.mark.parametrize("platform", EXPORTS)
def test_an_export_gives_the_grades_that_grade_gives(platform, assignment, one_by_one, tmp_path, out):
    files, students = EXPORTS[platform]
    assert platform in grade_class(assignment, write_zip(tmp_path / "export.zip", files), out)
    rows = {row["id"]: row for row in read_csv(out / "grades.csv")}
    assert rows.keys() == students.keys()
    assert [one_by_one[work]["score"] for work in WORK] == [20, 8, 12]
    for id, (name, work) in students.items():
        assert _checks_in(read_results(out / "students" / id / "results.json")) == _checks_in(
            one_by_one[work]
        )
        assert (rows[id]["name"], float(rows[id]["total"])) == (name, one_by_one[work]["score"])
        late = ["late"] * (platform == "Canvas")
        assert list(rows[id]) == ["id", "name", "variance", "centre", "total", *late]
        assert not late or rows[id]["late"] == ("yes" if id == "4102" else "no")


@pytest.mark.parametrize("platform", EXPORTS)
def test_packing_changes_nothing(platform, read, tmp_path):
    files = EXPORTS[platform][0]
    wrapped = {f"download/export/{unicodedata.normalize('NFD', name)}": text for name, text in files.items()}
    wrapped |= {"__MACOSX/download/._export": "", "download/export/.DS_Store": ""}
    zipped = write_zip(write_files(tmp_path / "lone", {".DS_Store": ""}) / "export.zip", files)
    expected = read(zipped)
    assert expected[0] == platform
    for other in (
        zipped.parent,
        write_files(tmp_path / "unzipped", files),
        write_files(tmp_path / "wrapped", wrapped),
        write_zip(tmp_path / "wrapped.zip", wrapped),
        Path(shutil.make_archive(tmp_path / "tarred", "gztar", tmp_path / "unzipped")),
        write_zip(tmp_path / "twice.zip", {"export.zip": zipped.read_bytes()}),
    ):
        assert read(other) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_zip_names_without_the_utf8_flag(encoding, read, tmp_path):
    name = "Zoë".encode(encoding)
    path = write_zip(tmp_path / "a.zip", {"Q" * len(name) + ".py": RIGHT, "b.py": RIGHT})
    path.write_bytes(path.read_bytes().replace(b"Q" * len(name) + b".py", name + b".py"))
    assert read(path)[1].keys() == {"Zoë", "b"}


def test_everything_in_a_plain_folder_is_graded_or_listed(assignment, tmp_path):
    files = {"a.py": RIGHT, "a.ipynb": notebook("print(1)"), "B.py": BESSEL, "b.py": ODD, "c.pdf": "%PDF-"}
    export = write_files(tmp_path / "class", {**files, "roster.csv": "", ".d.py": RIGHT, "=1+1.py": RIGHT})
    (export / "e.py").symlink_to(assignment / "stats.py")
    out = export / "graded"
    grade_class(assignment, export, out)
    assert "0 to grade" in grade_class(assignment, export, out)
    found = {row["id"]: row["total"] for row in read_csv(out / "grades.csv")}
    assert found == {"a": "20", "B": "8", "b": "12", "c": "0", "'=1+1": "20"}
    assert {row["subject"] for row in read_csv(out / "problems.csv")} == {
        "a",
        "c",
        "roster.csv",
        ".d.py",
        "e.py",
    }
    assert len({folder.name.lower() for folder in (out / "students").iterdir()}) == 5


def test_what_a_platform_left_unmatched_is_listed(read, tmp_path):
    files = {**EXPORTS["Gradescope"][0], "submission_14/stats.py": RIGHT}
    del files["submission_11/stats.py"]
    notices = read(write_files(tmp_path / "gradescope", files))[2]
    assert notices.keys() == {"0012", "two@example.edu", "12", "submission_14"}
    files = {**EXPORTS["Canvas"][0], "by email.py": RIGHT, "five_4105_text.html": "<p>"}
    _, uploads, notices = read(write_files(tmp_path / "canvas", files))
    assert "4105" in uploads and "by email.py" in notices and "900010" in notices["4101"]


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (["anon_aB3x9_900_stats.py", "LATE_anon_7Zq11_901_stats.py"], {"anon_aB3x9", "anon_7Zq11"}),
        (["team_1_4101_900010_stats.py", "team_2_4102_900020_stats.py"], {"4101", "4102"}),
        (["ann_2025_1_stats.py", "bo_2025_1_stats.py"], {"ann_2025_1_stats", "bo_2025_1_stats"}),
        (["a.py", "b.py", "c_1_2_d.py"], {"a", "b", "c_1_2_d"}),
        (["only/stats.py", "only/utils.py"], {"only"}),
        (["only/hw0/stats.py"], {"only"}),
        (["class/only/stats.py"], {"only"}),
        (["a/one.py", "a/two.py", "b.pdf"], {"a", "b"}),
        (["handout.pdf", "export.zip", "export/a_41_900_stats.py"], {"41"}),
    ],
)
def test_whose_files_they_are(names, ids, read, tmp_path):
    assert read(write_files(tmp_path / "export", dict.fromkeys(names, RIGHT)))[1].keys() == ids


@pytest.mark.parametrize(
    ("files", "path", "known", "ids"),
    [
        ({"s2/final.py": RIGHT, "s2/writeup.pdf": "%PDF-"}, "", [], {"s2"}),
        ({"s2/final.py": RIGHT, "s2/helpers.py": "import os", "s2/plots/a.png": ""}, "", [], {"s2"}),
        ({"s2/one.py": RIGHT.partition("def centre")[0], "s2/two.py": "centre = abs"}, "", [], {"s2"}),
        ({"week/s2/code/final.py": RIGHT, "week/s2/report/a.pdf": ""}, "", [], {"s2"}),
        ({"s2/v1.py": BESSEL, "s2/v2.py": RIGHT}, "", ["s1", "s2"], {"s2"}),
        ({"s2/code/final.py": RIGHT}, "", ["s2"], {"s2"}),
        ({"s2/final.py": RIGHT, "s2/writeup.pdf": "%PDF-"}, "s2", ["s2"], {"s2"}),
        ({"week/s1.py": RIGHT, "week/s2.pdf": "%PDF-"}, "", ["s1"], {"s1", "s2"}),
        ({"week/s1.py": RIGHT, "week/s2.py": ODD, "week/s3.pdf": ""}, "", [], {"s1", "s2", "s3"}),
    ],
)
def test_a_lone_folder_is_one_students_or_a_class(files, path, known, ids, key, tmp_path):
    with open_export(write_files(tmp_path / "late", files) / path, key, tmp_path / "out", known) as export:
        assert {person.id for person in export.people} == ids


def test_gradescope_submitters_may_refer_to_an_earlier_attempt(read, tmp_path):
    metadata = "submission_1:\n  :history:\n  - :submitters: &1\n    - :sid: 07\n  :submitters: *1\n"
    files = {"submission_metadata.yml": metadata, "submission_1/stats.py": RIGHT}
    assert read(write_files(tmp_path / "export", files))[1].keys() == {"07"}


def test_a_changed_data_file_is_graded_again(assignment, tmp_path, out):
    export = write_files(tmp_path / "class", {"a/stats.py": RIGHT, "a/w.csv": "1", "b/stats.py": RIGHT})
    grade_class(assignment, export, out)
    (export / "a/w.csv").write_text("2")
    assert "1 to grade" in grade_class(assignment, export, out)


def test_a_damaged_archive_in_a_sound_export_is_the_students(read, tmp_path):
    uploads = read(
        write_zip(tmp_path / "export.zip", {"a.zip": "PK", "b.tar.gz": "cut short", "c.py": RIGHT})
    )[1]
    assert "damaged" in uploads["a"].unread["a.zip"] and "damaged" in uploads["b"].unread["b.tar.gz"]


def test_a_damaged_export_is_nobodys_zero(assignment, tmp_path, out):
    path = write_zip(tmp_path / "export.zip", {"a.py": RIGHT, "b.py": RIGHT})
    content = bytearray(path.read_bytes())
    content[50] ^= 0xFF
    path.write_bytes(content)
    assert "download the export again" in grade_class(assignment, path, out, status=1)
    assert [row["total"] for row in read_csv(out / "grades.csv")] == ["", "20"]
    assert not list((out / "students" / "a").iterdir())


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({}, "gone", "No such file"),
        ({"a.py": RIGHT}, "a.py", "autograder grade"),
        ({"class/README.md": ""}, "class", "holds no submissions"),
        ({"class/submission_metadata.yml": "a: ["}, "class", "damaged"),
        ({"class/submission_metadata.yml": "- a"}, "class", "not laid out"),
    ],
)
def test_bad_exports_are_refused(files, path, message, read, tmp_path):
    with pytest.raises(AutograderError, match=message):
        read(write_files(tmp_path, files) / path)


@given(st.sets(st.text("aA./\\ ~_:é\0", max_size=4) | st.sampled_from(["..", "CON", "nul.x", "é" * 300])))
def test_every_id_has_a_safe_folder_of_its_own(ids):
    first = folder_names(sorted(ids)[1::2], {})
    names = folder_names(ids, first)
    assert first.items() <= names.items()
    assert len({name.casefold() for name in names.values()}) == len(ids)
    for name in names.values():
        assert name == name.strip(". ") != "" and len(name.encode()) < 255
        assert set(name).isdisjoint("/\\:\0") and name.lower().partition(".")[0] not in ("con", "nul")
