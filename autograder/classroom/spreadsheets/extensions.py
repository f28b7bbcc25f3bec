"""Students' own due dates: a sheet with the column id, and any of due, days, hours and submitted."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from autograder.classroom.records import Extension
from autograder.classroom.spreadsheets.ids import ID_TITLES, check_id
from autograder.classroom.spreadsheets.table import CsvRow, Table, columns_of, read_table, to_number
from autograder.classroom.times import read_typed_time
from autograder.errors import AutograderError
from autograder.intake.names import shown
from autograder.intake.spreadsheets import squeezed

_TITLES = {
    "id": (*ID_TITLES, "email"),
    "due": ("due", "duedate", "newdue", "newduedate", "deadline"),
    "days": ("days", "extradays"),
    "hours": ("hours", "extrahours"),
    "submitted": ("submitted",),
}
_IGNORED_TITLES = ("name", "email", "comment", "comments", "reason", "note", "notes")
_MOST_DAYS_OR_HOURS = 10_000


def read_extensions(paths: Sequence[Path], default_zone: str) -> dict[str, Extension]:
    """Return the rows of all these files, each by its id as that is written."""
    extensions: dict[str, Extension] = {}
    places: dict[str, str] = {}
    for path in paths:
        table, columns = _table(path)
        for row in table.rows:
            if row.texts == table.header:
                continue
            id, place = row.text(columns["id"]), f"{path}, line {row.line}"
            try:
                check_id(id)
                extension = _extension(row, table, columns, default_zone)
                if extensions.setdefault(id, extension) != extension:
                    raise ValueError(f"an earlier line ({places[id]}) gives {shown(id)} another extension")
            except ValueError as problem:
                raise AutograderError(f"{place}: {problem}.") from None
            places.setdefault(id, place)
    return extensions


def _table(path: Path) -> tuple[Table, dict[str, int]]:
    table = read_table(path, lambda row, _: _is_header(row))
    if not table:
        raise AutograderError(f"{path} needs a header row with the column id, and due, days or hours.")
    columns = columns_of(table.header, _TITLES)
    for at, title in enumerate(table.header):
        # Under a misspelt or doubled title, a time would be lost.
        if title and at not in columns.values() and squeezed(title) not in _IGNORED_TITLES:
            raise AutograderError(
                f"{path} has a column '{shown(title)}'. "
                "It may have one each of id, due, days, hours and submitted, and a name and a comment."
            )
    return table, columns


def _is_header(row: CsvRow) -> bool:
    columns = columns_of(row.texts, _TITLES)
    return "id" in columns and len(columns) > 1


def _extension(row: CsvRow, table: Table, columns: Mapping[str, int], default_zone: str) -> Extension:
    table.check_not_split(row)
    due, days, hours, submitted = (row.text(columns.get(name)) for name in Extension._fields)
    if not (due or days or hours or submitted):
        raise ValueError("it gives no time, as under merged cells; write one on every row")
    if due and (days or hours):
        raise ValueError("it gives both a due date and a length; keep one")
    for time in filter(None, (due, submitted)):
        read_typed_time(time, default_zone)
    return Extension(due, _length(days, "days"), _length(hours, "hours"), submitted)


def _length(text: str, unit: str) -> float:
    length = to_number(text or "0")
    if length is None or length > _MOST_DAYS_OR_HOURS:
        raise ValueError(f"'{shown(text)}' is not a plain number of {unit}, such as 2")
    return length
