"""Fills in the instructor's own gradebook download, and changes nothing in it but the grades."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from autograder.classroom.exports.model import Notice, Person
from autograder.classroom.grades import number
from autograder.classroom.spreadsheets.layouts import PARTICIPANT, Layout, find_layout
from autograder.classroom.spreadsheets.table import CsvRow, columns_of, to_number
from autograder.errors import AutograderError
from autograder.intake.spreadsheets import loose_id, squeezed
from autograder.key.model import Key

# Each student's id, by the line of their row.
Matches = dict[int, str]
# The grades to fill in, by the line of their row.
Grades = dict[int, float]
# One part of a Status in Moodle's worksheet, whose parts are joined by dashes.
_GRANTED = re.compile(r"Extension granted until:? *(.+?)(?: - |$)")


class Filled(NamedTuple):
    content: bytes
    summary: str
    notices: list[Notice]


class Gradebook:
    def __init__(
        self,
        content: bytes,
        label: str,
        key: Key,
        platform: str,
        people: list[Person],
        column: str | None,
        given_on: str = "",
    ) -> None:
        """`given_on` is the day of an earlier run that was given this download, which may now be stale."""
        self.download = content
        self._given_on = given_on
        # Bytes of any other encoding pass through untouched.
        self._encoding = json.detect_encoding(content)
        try:
            self._text = content.decode(self._encoding, "surrogateescape")
        except UnicodeError:
            raise AutograderError(f"{label} is not text. Save it as 'CSV UTF-8'.") from None
        self._layout = layout = find_layout(self._text, label, key, column)
        if layout.points and to_number(layout.points) is None:
            raise AutograderError(
                f"{label} gives the column '{layout.points}' points, which is not a plain number."
            )
        self._people = people
        if platform == layout.platform == "Moodle":
            self._matches = _by_participant(layout, people)
        else:
            self._matches = _by_identity(layout, platform, people, label)
        if not self._matches:
            raise AutograderError(
                f"No student of the export has a row in {label}. Is it the download for this assignment?"
            )

    def submission_times(self) -> dict[str, str]:
        """Return when each student handed in, by id, if this is a Moodle worksheet in English."""
        column = columns_of(self._layout.table.header, {"time": ("lastmodifiedsubmission",)}).get("time")
        rows = (row for row in self._layout.students if row.line in self._matches)
        return {self._matches[row.line]: row.text(column) for row in rows if row.text(column).strip("-")}

    def granted_extensions(self) -> dict[str, str]:
        """Return the due dates that such a worksheet gives single students, by id."""
        column = columns_of(self._layout.table.header, {"status": ("status",)}).get("status")
        found = ((row.line, _GRANTED.search(row.text(column))) for row in self._layout.students)
        return {self._matches[line]: match[1] for line, match in found if match and line in self._matches}

    def fill(
        self,
        totals: Mapping[str, float],
        maximum: float,
        pending: Collection[str] = (),
        earlier_maxima: Mapping[str, float] | None = None,
    ) -> Filled:
        """Return the gradebook with these final totals. Those in `earlier_maxima` are out of other points."""
        layout = self._layout
        points = to_number(layout.points)
        grades: Grades = {}
        notices = []
        for row in layout.students:
            id = self._matches.get(row.line, "")
            if why := self._why_left(row, id, totals, pending):
                cause = f"Line {row.line} of the gradebook is left as it was: {why}."
                notices.append(Notice(_who(row), cause))
                continue
            out_of = (earlier_maxima or {}).get(id, maximum)
            factor = (points or maximum) / out_of if out_of else 1
            grade = round(totals[id] * factor, 2 if factor != 1 else 5)
            if layout.platform == "Moodle" and points and grade > points:
                cause = f"Moodle takes no grade over {number(points)}, so {number(grade)} was cut."
                notices.append(Notice(id, cause))
                grade = points
            grades[row.line] = grade
        matched = set(self._matches.values())
        cause = "Graded, but no one row of the gradebook is theirs."
        notices += [Notice(person.id, cause) for person in self._people if person.id not in matched]
        text = self._only_grades(grades) if self._given_on else self._whole_with(grades)
        return Filled(text.encode(self._encoding, "surrogateescape"), self._summary(grades, maximum), notices)

    def _whole_with(self, grades: Grades) -> str:
        """Return the download with only these grades' cells changed."""
        layout, text = self._layout, self._text
        mark, delimiter = self._decimal_mark(), layout.table.delimiter
        pieces, position = [], 0
        for row in layout.students:
            if row.line not in grades or to_number(row.text(layout.column)) == grades[row.line]:
                continue
            new = number(grades[row.line]).replace(".", mark)
            # Spreadsheets may leave out a row's last, empty cells.
            missing = max(layout.column - len(row.cells) + 1, 0)
            _, start, end = row.cells[-1 if missing else layout.column]
            was_quoted = not missing and text.startswith('"', start)
            if was_quoted or delimiter in new:
                new = f'"{new}"'
            pieces += [text[position : end if missing else start], delimiter * missing, new]
            position = end
        return "".join([*pieces, text[position:]])

    def _only_grades(self, grades: Grades) -> str:
        """Return just these grades and what identifies them. Any other cell could undo a newer entry."""
        layout, mark = self._layout, self._decimal_mark()
        columns = [at for at in range(len(layout.table.header)) if at not in layout.other_grades]
        left_alone = {row.line for row in layout.students} - grades.keys()
        text = io.StringIO()
        writer = csv.writer(text, delimiter=layout.table.delimiter)
        writer.writerow(layout.table.header[at] for at in columns)
        for row in layout.table.rows:
            cells = {at: row.text(at) for at in columns}
            if row.line in grades:
                cells[layout.column] = number(grades[row.line]).replace(".", mark)
            if row.line not in left_alone:
                writer.writerow(cells.values())
        return text.getvalue()

    def _summary(self, grades: Grades, maximum: float) -> str:
        layout, points = self._layout, to_number(self._layout.points)
        title = layout.table.header[layout.column]
        summary = f"Filled in {len(grades)} of {len(layout.students)} rows of '{title}'"
        if points and maximum and points != maximum:
            summary += f", scaled from {number(maximum)} points to the column's {number(points)}"
        elif not points:
            summary += f", out of {number(maximum)}, since the file gives that column no points"
        if self._given_on:
            return f"{summary}. It holds only those, since the download was given on {self._given_on}."
        before = {row.line: to_number(row.text(layout.column)) for row in layout.students}
        replaced = sum(before[line] not in (None, grade) for line, grade in grades.items())
        return f"{summary}. {replaced} of them had another grade before." if replaced else f"{summary}."

    def _why_left(self, row: CsvRow, id: str, totals: Mapping[str, float], pending: Collection[str]) -> str:
        """Return why a row gets no grade, or "" if it gets one."""
        layout = self._layout
        old = row.text(layout.column).upper()
        if not id:
            return "no submission matches it"
        if old in ("EX", "EXCUSED"):
            return "it is excused"
        if layout.platform == "Canvas" and old == "N/A":
            return "the assignment is not given to them, so Canvas would drop a grade"
        if row.line in layout.locked:
            return "its grade is locked or overridden in Moodle, which would drop a new one"
        if id in pending:
            return "their written answers are not all marked"
        return "" if id in totals else "it has no grade"

    def _decimal_mark(self) -> str:
        layout = self._layout
        cells = (text for row in layout.table.rows for text in row.texts[layout.column :])
        for text in (layout.points, *cells):
            if written := re.fullmatch(r"\d+([.,])\d\d?", text):
                return written[1]
        return "," if layout.table.delimiter == ";" else "."


def _who(row: CsvRow) -> str:
    return ", ".join(filter(None, row.texts[:2]))


def _by_identity(layout: Layout, platform: str, people: list[Person], label: str) -> Matches:
    """Return the matches by the one column that holds the most ids, and for the rest by e-mail address."""
    columns = layout.identity
    if layout.platform == "Canvas" and platform != "plain":
        # Canvas's own numbers are in its exports and nowhere else.
        columns = columns[:1] if platform == "Canvas" else columns[1:]
    if platform in ("Canvas", "Moodle") and platform != layout.platform:
        columns = []  # Their numbers mean nothing in another platform's table.
    ids = [(person.id, person.id) for person in people]
    found = sorted((_join(layout.students, at, ids) for at in columns), key=len, reverse=True) or [{}]
    if any(len(other) == len(found[0]) and other != found[0] for other in found):
        raise AutograderError(f"The ids fit two columns of {label} equally well, but for different students.")
    matches = found[0]
    for at in layout.identity:
        matched = set(matches.values())
        emails = [(person.email, person.id) for person in people if person.id not in matched]
        matches = _join(layout.students, at, emails) | matches
    return matches


def _join(rows: list[CsvRow], column: int, people: list[tuple[str, str]]) -> Matches:
    """Return the rows and people that share a value which nobody else has, even if a spreadsheet changed it.

    `people` holds pairs of a value and an id.
    """
    matches: Matches = {}
    cells = [(row.text(column), row.line) for row in rows]
    written = Counter(loose_id(text) for text, _ in cells)
    known = Counter(loose_id(text) for text, _ in people)
    for spelling in (str, loose_id):
        in_rows, in_class = (Counter(spelling(text) for text, _ in side) for side in (cells, people))
        ids = {spelling(text): id for text, id in people if text and in_class[spelling(text)] == 1}
        for text, line in cells:
            # A lone 7 in the file could be either of the class's 7 and 007.
            is_sure = known[loose_id(text)] <= written[loose_id(text)] or not re.fullmatch(r"[1-9]\d*", text)
            if is_sure and in_rows[spelling(text)] == 1 and spelling(text) in ids:
                matches.setdefault(line, ids[spelling(text)])
    return matches


def _by_participant(layout: Layout, people: list[Person]) -> Matches:
    """Return Moodle's matches. A group's number can equal a participant's, so the name must agree too."""
    names = [(squeezed(person.name), person.id) for person in people]
    alike = Counter(name for name, _ in names)
    by_name = {name: id for name, id in names if name and alike[name] == 1}
    cells = ((row.line, squeezed(row.text(at))) for row in layout.students for at in layout.groups)
    grouped = {line: by_name[name] for line, name in cells if name in by_name}
    groups, by_number = set(grouped.values()), {person.id: person for person in people}
    numbered: Matches = {}
    for row in layout.students:
        match = PARTICIPANT.fullmatch(row.text(layout.participant))
        if not match or not (person := by_number.get(match[2])):
            continue
        name = row.text(layout.identity[0])
        if person.id in groups and squeezed(name) != squeezed(person.name):
            continue
        # With anonymous submissions, the export has the word for participant in place of a name.
        if _is_within(name, person.name) or _is_within(match[1], person.name):
            numbered[row.line] = person.id
    return grouped | numbered


def _is_within(cell: str, name: str) -> bool:
    """Return whether each word of the cell is in the name. Letters lost to an encoding fit anything."""
    words = [squeezed(word) for word in re.split("[\\s,?\udc80-\udcff\ufffd]+", cell)]
    return bool(cell) and all(word in squeezed(name) for word in words)
