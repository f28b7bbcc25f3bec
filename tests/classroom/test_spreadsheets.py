import csv
import io
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.classroom.exports.model import Export, Handin, Person
from autograder.classroom.grades import Override
from autograder.classroom.records import Extension
from autograder.classroom.spreadsheets.extensions import read_extensions
from autograder.classroom.spreadsheets.gradebook import Gradebook
from autograder.classroom.spreadsheets.groups import read_groups, with_members
from autograder.classroom.spreadsheets.overrides import read_overrides
from autograder.classroom.spreadsheets.table import find_table, to_csv
from autograder.errors import AutograderError

CANVAS = [
    ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (7)", "Homework 0 (8)", "Final Score"],
    ["", "", "", "", "", "Manual Posting", "", ""],
    ["    Points Possible", "", "", "", "", "5", "10", "(read only)"],
    ["One, Zoë", "41", "0042", "one@example.edu", "A", "5", "{a}", "=1"],
    ["One, Zoë", "42", "0043", "two@example.edu", "A", "4", "{b}", ""],
    ["Three", "43", "0044", "three@example.edu", "A", "", "EX", ""],
    ["Four", "44", "0045", "four@example.edu", "A", "", "3", ""],
]
MOODLE = """\
ID,"Vollständiger Name",Matrikelnummer,Status,Gruppe,Bewertung,Bestwertung,"Bewertung kann geändert werden",\
"Zuletzt geändert (Bewertung)"
Teilnehmer/in51,"Zoë One",1,Abgegeben,"Team 1",{a},"100,00",Ja,-
Teilnehmer/in52,Two,2,Abgegeben,"Team 1",{b},"100,00",Ja,-
Teilnehmer/in53,Three,3,"Keine Abgabe","Team 2",{c},"100,00",Ja,-
"""


def saved(rows, encoding="utf-8", above="", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return above + text.getvalue(), encoding


def filled(key, content, platform, totals, column=None):
    """`totals` maps each Person, or id, to a score out of 20."""
    people = {Person(who) if isinstance(who, str) else who: total for who, total in totals.items()}
    content = content.encode() if isinstance(content, str) else content
    return Gradebook(content, "book", key, platform, list(people), column).fill(
        {p.id: t for p, t in people.items()}, 20
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        saved(CANVAS, lineterminator="\n"),
        saved(CANVAS, lineterminator="\r"),
        saved(CANVAS, "utf-8-sig", quoting=csv.QUOTE_ALL),
        saved(CANVAS, "cp1252", "sep=;\r\n", delimiter=";"),
        saved(CANVAS, "utf-16", delimiter="\t"),
        saved([[*row, "", ""] for row in [*CANVAS, [""] * 8]], above="Spring grades\n\n"),
    ],
)
def test_a_canvas_gradebook_changes_only_in_its_grades(text, encoding, key):
    content = text.format(a="", b="1").encode(encoding)
    done = filled(key, content, "Canvas", {"41": 20, "42": 8, "43": 20, "99": 20})
    assert done.content == text.format(a="10", b="4").encode(encoding)
    assert "scaled from 20 points to the column's 10. 1 of them had another grade" in done.summary
    assert [notice.subject for notice in done.notices] == ["Three, 43", "Four, 44", "99"]


@pytest.mark.parametrize(
    ("platform", "first", "second"),
    [
        ("plain", "41", "42"),
        ("Blackboard", "0042", "0043"),
        ("Gradescope", Person("42"), Person("x", email="TWO@example.edu")),
    ],
)
def test_other_exports_find_their_rows(platform, first, second, key):
    text = saved(CANVAS)[0].replace("0042", "42" if platform != "plain" else "9")
    done = filled(key, text.format(a="", b=""), platform, {first: 15, second: 8})
    assert done.content.decode() == text.format(a="7.5", b="4")


def test_ids_that_fit_two_columns_are_refused(key):
    with pytest.raises(AutograderError, match="two columns"):
        filled(key, saved(CANVAS)[0], "plain", {"42": 1, "43": 2})


def test_a_row_cut_short_is_filled(key):
    done = filled(key, "Student,ID,Section,Quiz (1),hw0 (2)\nOne,41,A", "Canvas", {"41": 8})
    assert done.content.endswith(b"One,41,A,,8") and "no points" in done.summary


def test_the_column_is_never_guessed(key):
    text = saved(CANVAS)[0].replace("Homework 0", "Homework 01")
    with pytest.raises(AutograderError, match=r"--column .* 'Quiz \(7\)' and 'Homework 01 \(8\)'"):
        filled(key, text, "Canvas", {"41": 20})
    with pytest.raises(AutograderError, match="--column"):
        filled(key, "Student,ID,Section,Quiz (7)\nOne,41,A,5", "Canvas", {"41": 20})
    for column in ("8", "homework 01", "Homework 01 (8)"):
        assert b",5,10,=1" in filled(key, text, "Canvas", {"41": 20}, column).content
    for column in ("Final Score", "ID", "Homework"):
        with pytest.raises(AutograderError):
            filled(key, text, "Canvas", {"41": 20}, column)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
@pytest.mark.parametrize(
    ("totals", "cells"),
    [
        ({Person("51", "Zoë One"): 12.5, Person("52", "Two"): 22}, ('"62,5"', "100", "")),
        ({Person("53", "Teilnehmerin"): 8}, ("", "", "40")),
        # A group whose number happens to be a participant's.
        ({Person("53", "Team 1"): 8}, ("40", "40", "")),
        ({Person("52", "Team 2"): 8}, ("", "", "40")),
    ],
)
def test_a_moodle_worksheet_in_any_language(totals, cells, encoding, key):
    done = filled(key, MOODLE.format(a="", b="", c="").encode(encoding), "Moodle", totals)
    assert done.content.decode(encoding) == MOODLE.format(**dict(zip("abc", cells, strict=True)))


def test_an_english_worksheet_in_any_order(key):
    text = "Grade,Full name,Maximum Grade,Identifier\n{},One,1.0E+01,Participant 5\n"
    assert filled(key, text.format(""), "Moodle", {Person("5", "One"): 8}).content == text.format(4).encode()
    with pytest.raises(AutograderError, match="line 3: the maximum"):
        filled(key, text.format("") + ",Two,n/a,Participant 6", "Moodle", {Person("5", "One"): 8})


@pytest.mark.parametrize(
    "text",
    [
        "Identifier,Full name,Grade,Maximum grade,Marking workflow state,Grade can be changed\n"
        "Participant 1,One,{},20,Not marked,Yes\nParticipant 2,Two,,20,Not marked,No\n",
        "Identifiant,Nom,Statut,Note,Note maximale,La note peut être modifiée,Dernière modification (note)\n"
        "Participant1,One,Remis,{},20,Oui,-\nParticipant2,Two,Remis,,20,Non,-\n",
        "Student,ID,Section,hw0 (1)\nOne,1,A,{}\nTwo,2,A,N/A\n",
    ],
)
def test_a_row_that_the_platform_would_drop_is_listed(text, key):
    platform = "Canvas" if "N/A" in text else "Moodle"
    done = filled(key, text.format(""), platform, {Person("1", "One"): 8, Person("2", "Two"): 9})
    assert done.content.decode() == text.format(8) and "1 of 2" in done.summary
    assert ["drop" in notice.cause for notice in done.notices] == [True]


@pytest.mark.parametrize("cell", ["(read only)", "(schreibgeschützt)", "（只读）"])
def test_a_column_that_canvas_computes_is_refused(cell, key):
    with pytest.raises(AutograderError, match="computes"):
        filled(key, f"Student,ID,Endnote\nMögliche Punkte,,{cell}\nA,41,", "Canvas", {"41": 8}, "Endnote")


def test_another_assignments_worksheet_is_refused(key):
    with pytest.raises(AutograderError, match="No student"):
        filled(key, MOODLE.format(a="", b="", c=""), "Moodle", {Person("51", "Other"): 8})


def test_any_table_with_its_column_named(key):
    text = "First name,ID number,Quiz,Essay\nOne,0042,43,{}\nTwo,0043,42,{}\n"
    assert (
        filled(key, text.format("-", "-"), "plain", {"42": 8}, "essay").content
        == text.format(8, "-").encode()
    )


@pytest.mark.parametrize("column", ["HW 1", "123", "HW 1 [Total Pts: 100 Score] |123"])
def test_a_blackboard_download_is_scaled_to_its_points(column, key):
    text = "Username,Quiz [Total Pts: 123 Score] |7,HW 1 [Total Pts: 100 Score] |123\nann,5,{}\n"
    done = filled(key, text.format("Needs Grading"), "Blackboard", {"ann": 8}, column)
    assert done.content == text.format(40).encode()


def test_points_that_cannot_be_read_are_refused(key):
    with pytest.raises(AutograderError, match="not a plain number"):
        filled(key, 'Student,ID,hw0 (1)\nPoints Possible,,"1,000.00"\nA,41,', "Canvas", {"41": 8})


@pytest.fixture
def overrides(tmp_path):
    def read(content, ids=("007", "Zoë", "12", "012")):
        (tmp_path / "o.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_overrides([tmp_path / "o.csv"], map(Person, ids), {"": 20, "variance": 12, "centre": 8})

    return read


@pytest.mark.parametrize(
    "content",
    [
        'id,task,score,comment\n007,variance,7.5,"Fair, yes"\nZoë,total,,Late\n',
        "\ufeffsep=;\r\nRegrades\r\n;;;\r\n ID ;Task;Score;Comment;\r\n7;Variance;7,5;Fair, yes;\r\nzoë;;;Late",
        'id,task,score,comment\n007,variance,7.5,"Fair, yes"\nZoë,total,,Late\n'.encode("cp1252"),
        "Comment\tName\tScore\tTask\tStudent ID\nFair, yes\tx\t7.50\tvariance\t7.0\nLate\t\t\t\tZoë".encode(
            "utf-16"
        ),
        'id, task, score, comment\r\'007, variance, "7,5", "Fair, yes"\r\rZoë, TOTAL, , Late\r12,centre,,',
    ],
)
def test_overrides_as_people_save_them(content, overrides):
    assert overrides(content) == {
        "007": {"variance": Override(7.5, "Fair, yes")},
        "Zoë": {"": Override(None, "Late")},
    }


def test_deductions_and_a_blank_task_that_can_only_be_the_total(overrides):
    found = overrides("id,task,score\n007,centre,-1.5\nZoë,,15\n007,total,−10 %")
    deductions = {"centre": Override(None, "", points_off=1.5), "": Override(None, "", percent_off=10)}
    assert found == {"007": deductions, "Zoë": {"": Override(15, "")}}


def test_several_files_are_merged_and_a_conflict_is_named(tmp_path):
    texts = {"ann": "id,score,comment\na,5,Good\nb,6,", "bo": "id,score,comment\na,,Neat\nb,6,\nc,7,"}
    for name, text in {**texts, "cy": "id,score\nc,8"}.items():
        (tmp_path / name).write_text(text)

    def read(*names):
        return read_overrides([tmp_path / name for name in names], map(Person, "abc"), {"": 20})

    merged = {id: given[""][:2] for id, given in read("ann", "bo").items()}
    assert merged == {"a": (5, "Good\nNeat"), "b": (6, ""), "c": (7, "")}
    with pytest.raises(AutograderError, match=r"cy, line 2: .*bo, line 4.* c another score"):
        read("ann", "bo", "cy")


def workbook(rows, merged=(), formats=None, copies=1):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for _ in range(copies):
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_overrides_in_a_workbook(overrides):
    rows = [
        ["Regrades"],
        ["id", "task", "score"],
        [7, "centre", 0.1 + 0.2],
        ["Zoë", None, 4],
        [None, "total", -0.1],
    ]
    assert overrides(workbook(rows, ["A1:C1", "B3:B4", "A4:A5"], {"C5": "0%"})) == {
        "007": {"centre": Override(0.3, "")},
        "Zoë": {"centre": Override(4, ""), "": Override(None, "", percent_off=10)},
    }
    with pytest.raises(AutograderError, match="formula in B2 has no value"):
        overrides(workbook([["id", "score"], [7, "=1+1"]]))
    with pytest.raises(AutograderError, match="on the sheets"):
        overrides(workbook(rows, copies=2))


def test_merged_groups_are_read_or_refused(tmp_path):
    def read(content):
        (tmp_path / "groups").write_bytes(content)
        return {group: list(members) for group, members in read_groups(tmp_path / "groups").items()}

    assert read(workbook([["group", "id"], ["A", 1], [None, 2]], ["A2:A3"])) == {"A": ["1", "2"]}
    assert read(b"canvas_user_id,group_name,canvas_group_id\n1,A,5\n2,,") == {"A": ["1"]}
    for content in (b"group,id\nA,1\n,2", b"canvas_user_id,group_name,canvas_group_id\n1,A,5\n2,,5"):
        with pytest.raises(AutograderError, match="line 3: the group is blank"):
            read(content)


def test_extensions_in_a_workbook_need_a_zone_and_a_time_of_day(tmp_path):
    path = tmp_path / "extensions.xlsx"
    path.write_bytes(workbook([["id", "due", "days"], ["a", datetime(2027, 2, 7)], ["b", None, 2]]))
    assert read_extensions([path], "UTC") == {"a": Extension("2027-02-07 00:00:00"), "b": Extension(days=2)}
    with pytest.raises(AutograderError, match=r"line 2: .* no time zone"):
        read_extensions([path], "")
    path.write_bytes(workbook([["id", "due"], ["a", date(2027, 2, 7)]]))
    with pytest.raises(AutograderError, match=r"line 2: .* time of day"):
        read_extensions([path], "UTC")


def test_extensions_and_groups_in_several_files(tmp_path):
    texts = ["id,days,reason\na,1,Ill", "id,hours\nb,5", "id,days\na,2", "id,days,Submitted at\na,1,"]
    texts += ["id,group\na,A", "id,group\nb,A"]
    one, two, conflict, misspelt, *groups = files = [tmp_path / str(number) for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    assert read_extensions([one, two], "") == {"a": Extension(days=1), "b": Extension(hours=5)}
    assert read_groups(*groups) == {"A": {"a": "", "b": ""}}
    with pytest.raises(AutograderError, match="another extension"):
        read_extensions([one, conflict], "")
    with pytest.raises(AutograderError, match="column 'Submitted at'"):
        read_extensions([misspelt], "")


def test_an_earlier_rubrics_grade_is_scaled_in_a_column_with_no_points(key):
    gradebook = Gradebook(b"id,HW\na,", "book", key, "plain", [Person("a")], "HW")
    assert gradebook.fill({"a": 9}, 20, earlier_maxima={"a": 12}).content == b"id,HW\na,15"


def test_an_apostrophe_gives_the_exact_id(overrides):
    assert overrides("id,score\n'12,1\n012,2") == {"12": {"": Override(1, "")}, "012": {"": Override(2, "")}}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("8,variance,1,", "no submission has the id '8'"),
        ("12,variance,1,", "could be 12 and 012"),
        ("1.2E+11,variance,1,", "rounded an id"),
        ("007,varience,1,", "no task 'varience'"),
        ("007,variance,85,", "only 12 points"),
        ("007,variance,+2,", "not a plain number"),
        ("007,variance,nan,", "not a plain number"),
        ("007,variance,7,5", "split in two"),
        ("007,variance,7,Fair, yes", "split in two"),
        ('007,variance,7,"Fair', "not closed"),
        ("007,centre,2,", "earlier line"),
        ("007,variance,-13,", "more than all"),
        ("007,total,-120%,", "more than all"),
        ("007,total,90%,", "not a plain number"),
        ("Zoë,,4,", "task is blank.*centre or total"),
        (",variance,4,", "id is blank"),
    ],
)
def test_a_doubtful_override_names_its_line(row, message, overrides):
    with pytest.raises(AutograderError, match=f"line 3: .*{message}"):
        overrides(f"id,task,score,comment\n007,centre,1,\n{row}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "header row"),
        (b"id,tasc,score\n007,centre,1", "'tasc'"),
        (b"id,score\nZo\x81,1", "UTF-8"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_a_file_that_is_not_overrides(content, message, overrides):
    with pytest.raises(AutograderError, match=message):
        overrides(content)


def test_a_group_shares_only_the_submission_that_bears_its_name(tmp_path):
    def owners(platform, text, *people):
        (tmp_path / "g.csv").write_text(text)
        export = Export(platform, [Handin((Person(*person),), (), time=person[0]) for person in people], [])
        export = with_members(export, read_groups(tmp_path / "g.csv"))
        found = {person.id: handin.time for handin in export.handins for person in handin.people}
        return found, [notice.subject for notice in export.notices]

    typed = "Teams\nGroup;ID\nTeam A;ann\nTeam A;bo\nTeam A;7\nTeam B;cy\nTeam B;di"
    expected = {"ann": "Team A", "bo": "Team A", "007": "007", "cy": "cy"}
    assert owners("Blackboard", typed, ["Team A"], ["007"], ["cy"]) == (expected, ["Team B"])
    twins = "id,group\n1,Team 1.1\n2,Team 1.1\n3,Team 11\n4,Team 11\n5,C\n6,C"
    found = owners("Canvas", twins, ["2", "team11"], ["3", "team11"], ["5", "fivefay"])
    assert found == ({"1": "2", "2": "2", "3": "3", "4": "3", "5": "5"}, ["C"])
    for platform, text, message in (
        ("plain", "id,group\na,A\na,B", "line 3"),
        ("plain", "id,team\na,A", "header row"),
        ("Moodle", twins, "Leave out --groups"),
    ):
        with pytest.raises(AutograderError, match=message):
            owners(platform, text, ["a"])


@given(st.lists(st.lists(st.text('a ,;"\n\r', max_size=5), min_size=1), max_size=5), st.sampled_from(",;\t"))
def test_tables_read_as_the_csv_module_writes_them(rows, delimiter):
    text, _ = saved([["id", "x"], *rows], delimiter=delimiter)
    table = find_table(text, "", lambda row, _: row.texts == ["id", "x"])
    stripped = ([cell.strip() for cell in row] for row in rows)
    assert [row.texts for row in table.rows] == [row for row in stripped if any(row)]


@given(st.lists(st.text('=+-@a ;\t\r\n"', max_size=6), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_the_spreadsheet_splits_on(cells, delimiter):
    text = io.StringIO(to_csv([cells]).decode("utf-8-sig"), newline="")
    read = [cell for row in csv.reader(text, delimiter=delimiter) for cell in row]
    assert not [cell for cell in read if cell.lstrip().startswith(("=", "+", "-", "@"))]


@pytest.mark.parametrize(
    ("platform", "column", "download", "upload"),
    [
        (
            "Canvas",
            None,
            "Student,ID,Section,Quiz (7),hw0 (8),Final Score\nPoints Possible,,,5,10,(read only)\n"
            "Ann,51,A,5,1,6\nBo,52,A,4,2,6\n",
            "Student,ID,Section,hw0 (8)\nPoints Possible,,,10\nAnn,51,A,7.5\n",
        ),
        (
            "Moodle",
            None,
            "Identifier;Full name;Grade;Maximum Grade;Last modified (grade);Feedback comments\n"
            "Participant 51;Ann;;10,00;-;Old\nParticipant 52;Bo;2,00;10,00;-;\n",
            "Identifier;Full name;Grade;Maximum Grade;Last modified (grade)\nParticipant 51;Ann;7,5;10,00;-\n",
        ),
        (
            "Blackboard",
            "hw0",
            "Username,Name game [Total Pts: 5 Score] |7,hw0 [Total Pts: 10 Score] |8\n51,5,\n52,4,2\n",
            "Username,hw0 [Total Pts: 10 Score] |8\n51,7.5\n",
        ),
    ],
)
def test_an_earlier_download_gives_only_our_grades(key, platform, column, download, upload):
    book = Gradebook(download.encode(), "b.csv", key, platform, [Person("51", "Ann")], column, "2027-02-05")
    filled = book.fill({"51": 15}, 20)
    assert filled.content.decode().splitlines() == upload.splitlines() and "2027-02-05" in filled.summary


@pytest.mark.parametrize(("score", "left"), [(10, 4), (1, 0), (-4, -4)])
def test_a_deduction_stops_at_zero_and_never_raises_a_score(score, left):
    assert Override(None, "", points_off=1, percent_off=50).applied(score) == left
