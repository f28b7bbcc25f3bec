"""Finds, in a gradebook download, the students' rows and the column that takes this assignment's grades."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from autograder.classroom.spreadsheets.table import CsvRow, Table, find_table, to_number
from autograder.errors import AutograderError
from autograder.intake.names import listed
from autograder.intake.spreadsheets import squeezed
from autograder.key.model import Key

# As in Moodle's "Participant 51", in any language.
PARTICIPANT = re.compile(r"(?P<word>\D+?) ?(?P<number>\d+)")
_IDENTITY = re.compile(r"\bs?id\b|mail|user|login|name", re.IGNORECASE)
_CANVAS_IDENTITY = ("student", "id", "sisuserid", "sisloginid", "integrationid")
# As in "Homework 1 (7001)".
_CANVAS_ASSIGNMENT = re.compile(r"(?P<name>.*) \((?P<number>\d+)\)", re.DOTALL)
# As in "Homework 1 [Total Pts: 100 Score] |123".
_BLACKBOARD_ASSIGNMENT = re.compile(
    r"(?P<name>.*) \[[^]:]*: \D*(?P<points>\d[\d.,]*)[^]]*\] \|(?P<number>\d+)"
)
# Where a column has no points, Canvas writes "(read only)" in the teacher's language.
_READ_ONLY = re.compile(r"[(（]\D+[)）]")
_CLOSING_BRACKETS = (")", "）")
# What Moodle's languages write under "Grade can be changed", when it cannot.
_NO = re.compile(
    "no|non|nein|nee|nej|nei|não|nie|ne|nem|nu|ei|ez|nē|jo|na|hayır|tidak|không|hindi"
    "|нет|ні|не|όχι|לא|لا|خیر|नहीं|ไม่|ไม่ใช่|否|いいえ|아니오|아니요",
    re.IGNORECASE,
)


class Layout(NamedTuple):
    platform: str
    table: Table
    students: list[CsvRow]
    # The columns that may tell who a row is about. First is Canvas's number, or Moodle's name.
    identity: list[int]
    # The column for this assignment's grades.
    column: int
    # The column's points, as they are written.
    points: str
    # The columns whose grades or comments an upload would change too.
    other_grades: Collection[int]
    # In a Moodle worksheet, the column of participants, and those that may hold a group's name.
    participant: int = 0
    groups: Sequence[int] = ()
    # The lines of the rows whose grade Moodle will not change.
    locked: Collection[int] = ()


def find_layout(text: str, label: str, key: Key, column: str | None) -> Layout:
    if table := find_table(text, label, _is_canvas):
        return _canvas(table, label, key, column)
    if table := find_table(text, label, _is_moodle):
        return _moodle(table, label, column)
    if column and (table := find_table(text, label, partial(_has_column, column))):
        return _other(table, label, column)
    raise AutograderError(
        f"{label} is neither a Canvas gradebook nor a Moodle grading worksheet. "
        "For any other table, give the title of its column for these grades with --column."
    )


def _has_column(column: str, row: CsvRow, _: CsvRow | None) -> bool:
    return len(row.cells) > 1 and bool(_titled(row.texts, column))


def _other(table: Table, label: str, column: str) -> Layout:
    at = _chosen(table.header, range(len(table.header)), label, column)
    # Other columns of numbers are grades, which could equal an id by chance.
    identity = [i for i, title in enumerate(table.header) if i != at and _IDENTITY.search(title)]
    blackboard = _BLACKBOARD_ASSIGNMENT.fullmatch(table.header[at])
    # An assignment's title may have a word such as "name" in it.
    kept = {at, *(i for i in identity if not _BLACKBOARD_ASSIGNMENT.fullmatch(table.header[i]))}
    others = set(range(len(table.header))) - kept
    points = blackboard["points"] if blackboard else ""
    return Layout("other", table, table.rows, identity, at, points, others)


def _is_canvas(row: CsvRow, _: CsvRow | None) -> bool:
    titles = set(map(squeezed, row.texts))
    return {"id", "section"} <= titles or {"id", "student"} <= titles


def _canvas(table: Table, label: str, key: Key, column: str | None) -> Layout:
    titles = list(map(squeezed, table.header))
    identity = [titles.index("id"), *(i for i, t in enumerate(titles) if t in _CANVAS_IDENTITY and t != "id")]
    students = [row for row in table.rows if row.text(identity[0]) and row.texts != table.header]
    with_grades = [i for i, title in enumerate(titles) if i not in identity and title != "section"]
    if column:
        at = _chosen(table.header, with_grades, label, column)
    else:
        at = _own_canvas_column(table.header, students, label, key)
    # The row of points is the one without an id that has a number here, whatever its language.
    above = [row.text(at) for row in table.rows if not row.text(identity[0])]
    if any(_READ_ONLY.fullmatch(cell) for cell in above):
        raise AutograderError(f"Canvas computes '{table.header[at]}' itself. Choose another --column.")
    points = next((cell for cell in above if re.search(r"\d", cell)), "")
    return Layout("Canvas", table, students, identity, at, points, set(with_grades) - {at})


def _own_canvas_column(header: list[str], students: list[CsvRow], label: str, key: Key) -> int:
    """Return the one column that is named as the assignment is."""
    matches = {at: _CANVAS_ASSIGNMENT.fullmatch(title) for at, title in enumerate(header)}
    assignments = {at: squeezed(match["name"]) for at, match in matches.items() if match}
    own_names = squeezed(key.title), squeezed(key.name)
    found = [at for at, name in assignments.items() if name in own_names]
    if not found and len(assignments) == 1:
        # The only one is ours, unless it has grades that could be another assignment's.
        found = [at for at in assignments if not any(to_number(row.text(at)) for row in students)]
    if len(found) != 1:
        choices = listed([f"'{header[at]}'" for at in assignments], most=30) or "no assignment"
        raise AutograderError(f"Say with --column where in {label} these grades go. It has {choices}.")
    return found[0]


def _is_moodle(row: CsvRow, below: CsvRow | None) -> bool:
    """Return whether this is a worksheet's header. One that is not in English is known by the row below."""
    if {"identifier", "grade"} <= set(map(squeezed, row.texts)):
        return True
    if not below or PARTICIPANT.fullmatch(row.text(0)) or not PARTICIPANT.fullmatch(below.text(0)):
        return False
    # As in "Last modified (grade)".
    has_brackets = any(title.endswith(_CLOSING_BRACKETS) for title in row.texts[5:])
    return has_brackets and any(_is_maximum([below], at) for at in range(3, len(row.cells)))


def _is_maximum(rows: list[CsvRow], at: int) -> bool:
    """Return whether column `at` is Moodle's maximum: one number for all, between a grade and words."""
    maximum = to_number(rows[0].text(at))

    def fits(row: CsvRow) -> bool:
        before, after = row.text(at - 1), row.text(at + 1)
        follows_a_grade = not before or to_number(before) is not None
        precedes_words = re.search(r"[^\d\s.,]", after) is not None
        return to_number(row.text(at)) == maximum and follows_a_grade and precedes_words

    return bool(maximum) and all(map(fits, rows))


def _moodle(table: Table, label: str, column: str | None) -> Layout:
    titles = {squeezed(title): at for at, title in enumerate(table.header)}
    participant = titles.get("identifier", 0)
    students = [row for row in table.rows if PARTICIPANT.fullmatch(row.text(participant))]
    if not students:
        raise AutograderError(f"{label} lists no participants.")
    is_english = "grade" in titles and "maximumgrade" in titles
    # For each column that may hold the grade, the column of its maximum.
    if is_english:
        maximum_of = {titles["grade"]: titles["maximumgrade"]}
    else:
        maximum_of = {at - 1: at for at in range(3, len(table.header)) if _is_maximum(students, at)}
    if not maximum_of:
        raise AutograderError(f"{label} gives no maximum grade. In Moodle, set the grade's type to Point.")
    if not column and len(maximum_of) > 1:
        raise AutograderError(f"Say with --column which column of {label} holds the grade.")
    at = _chosen(table.header, list(maximum_of), label, column) if column else min(maximum_of)
    points = students[0].text(maximum_of[at])
    for row in students:
        if not to_number(points) or to_number(row.text(maximum_of[at])) != to_number(points):
            raise AutograderError(f"{label}, line {row.line}: the maximum grade must be one number for all.")
    others = set(titles.values()) - {participant, at, maximum_of[at]}
    if is_english and others:
        identity = sorted(others, key=lambda other: (other != titles.get("fullname"), other))
        groups = [titles["group"]] if "group" in titles else []
    else:
        # The name comes first. The group comes just before the grade, or else before the marker.
        identity, groups = list(range(1, at)), list(range(max(at - 2, 2), at))
    locked = _locked(table, students, maximum_of[at])
    comments = _comment_columns(table.header, at)
    return Layout("Moodle", table, students, identity, at, points, comments, participant, groups, locked)


def _comment_columns(header: list[str], grade: int) -> Sequence[int]:
    """Return Moodle's columns of feedback. They follow "Last modified (grade)", which must stay."""
    times = [at for at, title in enumerate(header) if at > grade and title.endswith(_CLOSING_BRACKETS)]
    return range(times[-1] + 1, len(header)) if times else ()


def _locked(table: Table, students: list[CsvRow], maximum: int) -> set[int]:
    """Return the lines with a No under "Grade can be changed"."""
    titles = list(map(squeezed, table.header))
    if "gradecanbechanged" in titles:
        columns = [titles.index("gradecanbechanged")]
    else:  # In any language it follows the maximum, or else the state of the marking workflow.
        columns = [maximum + 1, maximum + 2]
    return {row.line for row in students if any(_NO.fullmatch(row.text(at)) for at in columns)}


def _titled(header: list[str], column: str) -> list[int]:
    """Return the columns with this title, or else with this name or number in a platform's title."""
    whole = [at for at, title in enumerate(header) if title.casefold() == column.strip().casefold()]
    return whole or [at for at, title in enumerate(header) if squeezed(column) in _short_names(title)]


def _short_names(title: str) -> tuple[str, ...]:
    """Return the assignment's name and its number, if this is a title as Canvas or Blackboard writes one."""
    match = _CANVAS_ASSIGNMENT.fullmatch(title) or _BLACKBOARD_ASSIGNMENT.fullmatch(title)
    return (squeezed(match["name"]), match["number"]) if match else ()


def _chosen(header: list[str], allowed: Sequence[int], label: str, column: str) -> int:
    """Return the one allowed column that --column names."""
    found = [at for at in _titled(header, column) if at in allowed]
    if len(found) != 1:
        choices = listed([f"'{header[at]}'" for at in found or allowed], most=30)
        raise AutograderError(
            f"--column '{column}' does not name one column for grades. {label} has {choices}."
        )
    return found[0]
