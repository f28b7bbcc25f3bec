"""CSV as spreadsheets save it. Each cell knows its place in the text, so that it alone can be replaced."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from autograder.errors import AutograderError
from autograder.intake.spreadsheets import ROWS_ABOVE_HEADER, is_workbook, squeezed, trimmed
from autograder.report.text import printable

MAX_BYTES = 64_000_000
_NUMBER = re.compile(r"(?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:[Ee][+-]0\d)?", re.ASCII)
# A spreadsheet may also start a cell after a semicolon, a tab or a line end.
_FORMULA = re.compile(r"(^|[;\t\n])(?=[ \"]*[=+\-@＝＋－＠])")


class Cell(NamedTuple):
    text: str
    start: int
    end: int


class Row(NamedTuple):
    line: int
    cells: list[Cell]

    def text(self, column: int | None) -> str:
        return self.cells[column].text if column is not None and column < len(self.cells) else ""

    @property
    def texts(self) -> list[str]:
        return [cell.text for cell in self.cells]


class Table(NamedTuple):
    delimiter: str
    header: list[str]
    # Without the empty ones.
    rows: list[Row]


def read_sheet(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise AutograderError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a spreadsheet.")
    if is_workbook(content):
        raise AutograderError(f"{path} is a workbook. Save it as CSV.")
    return content


def read_table(path: Path, is_header: Callable[[Row, Row | None], bool]) -> Table | None:
    content = read_sheet(path)
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise AutograderError(f"{path} is not UTF-8. Save it as 'CSV UTF-8'.") from None
    return find_table(text, str(path), is_header)


def columns_of(header: list[str], titles: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Where each column is, given the titles that it may have, best first."""
    found = list(map(squeezed, header))
    return {name: found.index(t) for name, known in titles.items() for t in reversed(known) if t in found}


def find_table(text: str, label: str, is_header: Callable[[Row, Row | None], bool]) -> Table | None:
    """`is_header` is given a row and the one below. It settles the delimiter and skips any title."""
    for delimiter in ",;\t|":
        top = list(islice(_rows(text, delimiter), ROWS_ABOVE_HEADER))
        for at, row in enumerate(top):
            if is_header(row, top[at + 1] if at + 1 < len(top) else None):
                rows = list(islice(_rows(text, delimiter), at + 1, None))
                for checked in rows:
                    if any(text.startswith('"', c.start) and text[c.end - 1] != '"' for c in checked.cells):
                        raise AutograderError(
                            f"{label}, line {checked.line}: a quotation mark is not closed."
                        )
                return Table(delimiter, row.texts, rows)
    return None


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    mark = re.escape(delimiter)
    field = re.compile(
        rf'(?: *"([^"]*(?:""[^"]*)*)"(?= *(?:[{mark}\r\n]|\Z))|([^{mark}\r\n]*)) *({mark}|\r*\n|\r|\Z)'
    )
    cells: list[Cell] = []
    line = 1
    for match in field.finditer(text):
        quoted = match[1] is not None
        value = match[1].replace('""', '"') if quoted else match[2]
        cells.append(
            Cell(
                trimmed(value),
                match.start(),
                match.end(1) + 1 if quoted else match.end(2),
            )
        )
        if match[3] != delimiter:
            if any(cell.text for cell in cells):
                yield Row(line, cells)
            line += max(text.count("\n", cells[0].start, match.end()), 1)
            cells = []


def to_number(text: str) -> float | None:
    """With a point or a comma as its decimal mark."""
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def to_csv(rows: Iterable[Sequence[str]]) -> bytes:
    """No cell can become a formula. A byte-order mark, where it matters, tells Excel that this is UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [cell if re.fullmatch(r"-?[\d.]+", cell) else _FORMULA.sub(r"\1'", printable(cell)) for cell in row]
        for row in rows
    )
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")
