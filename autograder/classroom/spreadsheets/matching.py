"""Tells which row of a gradebook is which student's. A row that could be either of two is nobody's."""

import re
from collections import Counter
from collections.abc import Callable, Mapping

from autograder.classroom.exports.model import Person
from autograder.classroom.spreadsheets.ids import may_have_lost_zeros
from autograder.classroom.spreadsheets.layouts import PARTICIPANT, Layout
from autograder.classroom.spreadsheets.table import CsvRow
from autograder.errors import AutograderError
from autograder.intake.spreadsheets import loose_id, squeezed

# Each student's id, by the line of their row.
Matches = dict[int, str]
# Spaces and commas, and whatever stands for a letter that was lost to an encoding.
_BETWEEN_WORDS = re.compile("[\\s,?\udc80-\udcff\ufffd]+")


def match_rows(layout: Layout, platform: str, people: list[Person], label: str) -> Matches:
    """Return the matches for the people of an export from `platform`. `label` names the gradebook."""
    if platform == layout.platform == "Moodle":
        return _by_participant(layout, people)
    matches = _by_id(layout, platform, people, label)
    for column in layout.identity:
        matched = set(matches.values())
        emails = {person.id: person.email for person in people if person.id not in matched}
        matches = _join(layout.students, column, emails) | matches
    return matches


def _by_id(layout: Layout, platform: str, people: list[Person], label: str) -> Matches:
    """Return the matches by the one column that holds the most ids."""
    ids = {person.id: person.id for person in people}
    by_column = [_join(layout.students, column, ids) for column in _id_columns(layout, platform)]
    best: Matches = max(by_column, key=len, default={})
    if any(len(other) == len(best) and other != best for other in by_column):
        raise AutograderError(f"The ids fit two columns of {label} equally well, but for different students.")
    return best


def _id_columns(layout: Layout, platform: str) -> list[int]:
    """Return the columns that may hold the ids of an export from `platform`."""
    if platform in ("Canvas", "Moodle") and platform != layout.platform:
        return []  # Their numbers mean nothing in another platform's table.
    if layout.platform == "Canvas" and platform != "plain":
        # Canvas's own numbers are in its exports and in no other platform's.
        canvas_number, *others = layout.identity
        return [canvas_number] if platform == "Canvas" else others
    return layout.identity


def _join(rows: list[CsvRow], column: int, values: Mapping[str, str]) -> Matches:
    """Match cells to `values`, which are by id, even where a spreadsheet has changed them."""
    cells = {row.line: row.text(column) for row in rows}
    matches = _unique_pairs(cells, values, loose_id) | _unique_pairs(cells, values, str)
    in_rows, in_class = Counter(map(loose_id, cells.values())), Counter(map(loose_id, values.values()))

    def is_ambiguous(cell: str) -> bool:
        """Return True for a lone 7 in the file, if the class has both 7 and 007."""
        return may_have_lost_zeros(cell) and in_class[loose_id(cell)] > in_rows[loose_id(cell)]

    return {line: id for line, id in matches.items() if not is_ambiguous(cells[line])}


def _unique_pairs(cells: Mapping[int, str], values: Mapping[str, str], form: Callable[[str], str]) -> Matches:
    """Return the matches whose text, put in this form, is in exactly one row and is exactly one student's."""
    in_rows, in_class = Counter(map(form, cells.values())), Counter(map(form, values.values()))
    ids = {form(value): id for id, value in values.items() if value and in_class[form(value)] == 1}
    texts = {line: form(cell) for line, cell in cells.items()}
    return {line: ids[text] for line, text in texts.items() if text in ids and in_rows[text] == 1}


def _by_participant(layout: Layout, people: list[Person]) -> Matches:
    """Return Moodle's matches. A group's number can equal a participant's, so the name must agree too."""
    matches = _by_group_name(layout, people)
    group_ids = set(matches.values())
    by_number = {person.id: person for person in people}
    for row in layout.students:
        participant = PARTICIPANT.fullmatch(row.text(layout.participant))
        if not participant or participant["number"] not in by_number:
            continue
        person, name = by_number[participant["number"]], row.text(layout.identity[0])
        if person.id in group_ids and squeezed(name) != squeezed(person.name):
            continue
        # With anonymous submissions, the export has the word for participant in place of a name.
        if _is_within(name, person.name) or _is_within(participant["word"], person.name):
            matches[row.line] = person.id
    return matches


def _by_group_name(layout: Layout, people: list[Person]) -> Matches:
    """Return the rows whose group has the name of one submission."""
    counts = Counter(squeezed(person.name) for person in people)
    ids = {squeezed(person.name): person.id for person in people}
    cells = ((row.line, squeezed(row.text(column))) for row in layout.students for column in layout.groups)
    return {line: ids[name] for line, name in cells if name and counts[name] == 1}


def _is_within(cell: str, name: str) -> bool:
    """Return whether each word of the cell is in the name."""
    return bool(cell) and all(squeezed(word) in squeezed(name) for word in _BETWEEN_WORDS.split(cell))
