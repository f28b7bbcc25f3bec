"""From the bytes of a small table, as text or as .npy, to its rows of cells."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from autograder.intake import limits
from autograder.intake.spreadsheets import is_workbook, trimmed
from autograder.intake.tree import Unclear, Unreadable

NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[Ee][+-]?\d+)?", re.ASCII)
# The comma comes last, because it is the decimal mark in many files that have one of the others.
_DELIMITERS = "\t;|,"
_NO_DELIMITER = "\x1f"
_SAMPLE_LINES = 50
_SAMPLE_CHARACTERS = 20_000


class GridRow(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Grid(NamedTuple):
    # Without the blank ones.
    rows: list[GridRow]
    delimiter: str = ""


def read_grid(content: bytes, most_rows: int, ids: Collection[str]) -> Grid:
    """Return the table's first rows. Raises `Unreadable`, with a reason that continues the file's name."""
    if is_workbook(content):
        raise Unclear("is a workbook or an archive, not text. Save it as CSV")
    if content.startswith(np.lib.format.MAGIC_PREFIX):
        return Grid(list(islice(_array_rows(content), most_rows)))
    text = _decoded(content)
    delimiter = _delimiter(text, ids)
    lines = max(text.count("\n"), text.count("\r"))
    check_size(lines + text.count(delimiter))
    return Grid(list(islice(_text_rows(text, delimiter), most_rows)), delimiter)


def check_size(cells: int) -> None:
    if cells > limits.TABLE_CELLS:
        raise Unclear(f"has more than {limits.TABLE_CELLS:,} cells. Save only the columns that are asked for")


def _array_rows(content: bytes) -> Iterator[GridRow]:
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # A damaged header can raise nearly anything.
        raise Unclear("is damaged, or holds Python objects. Save it as CSV") from error
    check_size(max(array.size, *array.shape, 0))
    if array.dtype.kind not in "biufSU" or array.squeeze().ndim > 2:
        raise Unreadable(f"holds a {array.ndim}-D array of {array.dtype.name}. Save one column of values")
    table = array.squeeze()
    for number, values in enumerate(table if table.ndim == 2 else table.reshape(-1, 1), start=1):
        yield GridRow(number, [_as_text(value) for value in values.tolist()])


def _as_text(value: object) -> str:
    return _cell(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def _cell(text: str) -> str:
    """Return the text trimmed. One too long to be an id or a label is cut, since comparing it is slow."""
    text = trimmed(text)
    return text if len(text) <= limits.CELL_CHARACTERS else text[: limits.CELL_CHARACTERS] + "..."


def _decoded(content: bytes) -> str:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeError:
        # What Excel calls plain "CSV" on Windows.
        text = content.decode("cp1252", "replace")
    if "\0" in text:
        raise Unclear("is not text. Save it as CSV")
    return text


def _delimiter(text: str, ids: Collection[str]) -> str:
    """Return the mark that most of the last lines hold, since the first ones may be a title."""
    lines = [line for line in text.rstrip()[-_SAMPLE_CHARACTERS:].splitlines() if line.strip()]
    sample = [re.sub(r'"[^"]*"', "x", line) for line in lines[-_SAMPLE_LINES:]]
    for delimiter in _DELIMITERS:
        if 2 * sum(delimiter in line for line in sample) >= len(sample):
            return delimiter
    # `np.savetxt` parts its columns with spaces, but a label may also hold one.
    words = sample[-1].split()
    ends_with_numbers = all(map(NUMBER.fullmatch, words[-2:]))
    is_spaced = len(words) > 1 and (words[0] in ids or ends_with_numbers)
    return " " if is_spaced else _NO_DELIMITER


def _text_rows(text: str, delimiter: str) -> Iterator[GridRow]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line:
                raise Unreadable(
                    f"has a quotation mark on line {line} that is not closed on that line. "
                    "Remove it, or leave that column out"
                )
            cells = list(map(_cell, cells))
            if any(cells):
                yield GridRow(line, cells)
            line += 1
    except csv.Error as error:
        raise Unreadable(f"has a very long cell on line {line}. Write one prediction on each line") from error
