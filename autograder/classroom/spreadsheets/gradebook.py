"""Fills in the instructor's own gradebook download, and changes nothing in it but the grades."""

import csv
import io
import json
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from autograder.classroom.exports.model import Notice, Person
from autograder.classroom.grades import number
from autograder.classroom.spreadsheets.layouts import find_layout
from autograder.classroom.spreadsheets.matching import match_rows
from autograder.classroom.spreadsheets.table import CsvRow, columns_of, to_number
from autograder.errors import AutograderError
from autograder.key.model import Key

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
        """Read a download. If an earlier run was given it, it may be stale, and `given_on` is that day."""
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
        self._matches = match_rows(layout, platform, people, label)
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
        """Return the gradebook with these totals, by id. Each is out of `maximum`, or its earlier maximum."""
        layout = self._layout
        points = to_number(layout.points)
        grades: Grades = {}
        notices = []
        for row in layout.students:
            id = self._matches.get(row.line, "")
            if why := self._why_skipped(row, id, totals, pending):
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
        text = self._only_grades(grades) if self._given_on else self._download_with(grades)
        return Filled(text.encode(self._encoding, "surrogateescape"), self._summary(grades, maximum), notices)

    def _download_with(self, grades: Grades) -> str:
        """Return the download with only these grades' cells changed."""
        layout, text = self._layout, self._text
        mark, delimiter = self._decimal_mark(), layout.table.delimiter
        pieces, position = [], 0
        for row in layout.students:
            if row.line not in grades or to_number(row.text(layout.column)) == grades[row.line]:
                continue
            if layout.column < len(row.cells):
                _, start, end = row.cells[layout.column]
                padding = ""
            else:  # Spreadsheets may leave out a row's last, empty cells.
                start = end = row.cells[-1].end
                padding = delimiter * (layout.column - len(row.cells) + 1)
            new = number(grades[row.line]).replace(".", mark)
            was_quoted = text[start:end].startswith('"')
            if was_quoted or delimiter in new:
                new = f'"{new}"'
            pieces += [text[position:start], padding, new]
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

    def _why_skipped(
        self, row: CsvRow, id: str, totals: Mapping[str, float], pending: Collection[str]
    ) -> str:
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
        """Return the mark that the download's numbers have, or else the usual one for its delimiter."""
        layout = self._layout
        cells = (text for row in layout.table.rows for text in row.texts[layout.column :])
        for text in (layout.points, *cells):
            if written := re.fullmatch(r"\d+([.,])\d\d?", text):
                return written[1]
        return "," if layout.table.delimiter == ";" else "."


def _who(row: CsvRow) -> str:
    return ", ".join(filter(None, row.texts[:2]))
