"""CSV as spreadsheets save it. Each cell knows its place in the text, so that it alone can be replaced."""

import contextlib
import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from autograder.errors import AutograderError
from autograder.intake.names import listed
from autograder.intake.spreadsheets import ROWS_ABOVE_HEADER, is_workbook, squeezed, trimmed
from autograder.report.text import printable

MAX_BYTES = 64_000_000
_NUMBER = re.compile(r"(?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:[Ee][+-]0\d)?", re.ASCII)
_PLAIN_NUMBER = re.compile(r"-?[\d.]+")
# A spreadsheet may also start a cell after a semicolon, a tab or a line end.
_FORMULA = re.compile(r"(^|[;\t\n])(?=[ \"]*[=+\-@＝＋－＠])")


class CsvCell(NamedTuple):
    text: str
    start: int
    end: int


class CsvRow(NamedTuple):
    line: int
    cells: list[CsvCell]

    def text(self, column: int | None) -> str:
        return self.cells[column].text if column is not None and column < len(self.cells) else ""

    @property
    def texts(self) -> list[str]:
        return [cell.text for cell in self.cells]


class Table(NamedTuple):
    delimiter: str
    header: list[str]
    # Without blank rows.
    rows: list[CsvRow]

    def check_not_split(self, row: CsvRow, seems_split: bool = False) -> None:
        """Raise a ValueError if the row has text under no title, or the caller has seen another sign."""
        is_untitled = any(text and not title for text, title in zip_longest(row.texts, self.header))
        if is_untitled or seems_split:
            raise ValueError(
                f"a cell seems split in two; put quotation marks around any that holds '{self.delimiter}'"
            )


def read_sheet(path: Path) -> bytes:
    """Return the file as it is, or for a workbook its first sheet as CSV."""
    return next(iter(_sheets(path).values()), b"")


def read_table(path: Path, is_header: Callable[[CsvRow, CsvRow | None], bool]) -> Table | None:
    """Return the table in a CSV file, or in the one sheet of a workbook that has such a header."""
    found = {
        title: table
        for title, content in _sheets(path).items()
        if (table := find_table(_decoded(content, path), str(path), is_header))
    }
    if len(found) > 1:
        raise AutograderError(f"{path} has this table on the sheets {listed(list(found))}. Keep one.")
    return next(iter(found.values()), None)


def _sheets(path: Path) -> dict[str, bytes]:
    """Return each sheet as CSV, by its title. A CSV file is one sheet with no title."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise AutograderError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a spreadsheet.")
    if not is_workbook(content):
        return {"": content}
    from autograder.classroom.spreadsheets.workbook import sheets_of

    return {title: text.encode() for title, text in sheets_of(content, str(path)).items()}


def _decoded(content: bytes, path: Path) -> str:
    """Return the text. Excel's plain "CSV" is in Windows' own encoding, which has no mark to know it by."""
    for encoding in (json.detect_encoding(content), "cp1252"):
        with contextlib.suppress(UnicodeError):
            return content.decode(encoding)
    raise AutograderError(f"{path} is not UTF-8. Save it as .xlsx or 'CSV UTF-8'.")


def columns_of(header: list[str], titles: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Return the index of each column that is there. `titles` has the possible titles, best first."""
    found = list(map(squeezed, header))
    columns: dict[str, int] = {}
    for name, known in titles.items():
        if present := [title for title in known if title in found]:
            columns[name] = found.index(present[0])
    return columns


def find_table(text: str, label: str, is_header: Callable[[CsvRow, CsvRow | None], bool]) -> Table | None:
    """Return the table under the first row that `is_header` accepts, with whichever delimiter gives one.

    `is_header` is given a row and the one below.
    """
    for delimiter in ",;\t|":
        top = list(islice(_rows(text, delimiter), ROWS_ABOVE_HEADER))
        for at, row in enumerate(top):
            if is_header(row, top[at + 1] if at + 1 < len(top) else None):
                rows = list(islice(_rows(text, delimiter), at + 1, None))
                _check_quotes(rows, text, label)
                return Table(delimiter, row.texts, rows)
    return None


def _check_quotes(rows: list[CsvRow], text: str, label: str) -> None:
    for row in rows:
        if any(text.startswith('"', cell.start) and text[cell.end - 1] != '"' for cell in row.cells):
            raise AutograderError(f"{label}, line {row.line}: a quotation mark is not closed.")


def _rows(text: str, delimiter: str) -> Iterator[CsvRow]:
    mark = re.escape(delimiter)
    quoted = rf' *"(?P<quoted>[^"]*(?:""[^"]*)*)"(?= *(?:[{mark}\r\n]|\Z))'
    field = re.compile(rf"(?:{quoted}|(?P<plain>[^{mark}\r\n]*)) *(?P<after>{mark}|\r*\n|\r|\Z)")
    cells: list[CsvCell] = []
    line = 1
    for match in field.finditer(text):
        if match["quoted"] is None:
            value, end = match["plain"], match.end("plain")
        else:
            value, end = match["quoted"].replace('""', '"'), match.end("quoted") + 1
        cells.append(CsvCell(trimmed(value), match.start(), end))
        if match["after"] != delimiter:
            if any(cell.text for cell in cells):
                yield CsvRow(line, cells)
            line += max(text.count("\n", cells[0].start, match.end()), 1)
            cells = []


def to_number(text: str) -> float | None:
    """Return the number, whose decimal mark may be a point or a comma, or None if the text is no number."""
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def to_csv(rows: Iterable[Sequence[str]]) -> bytes:
    """Return the rows as CSV. Unless that is ASCII, a byte-order mark tells Excel that it is UTF-8."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_never_a_formula, row) for row in rows)
    text = buffer.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _never_a_formula(cell: str) -> str:
    return cell if _PLAIN_NUMBER.fullmatch(cell) else _FORMULA.sub(r"\1'", printable(cell))
