"""Finds the header, the ids and the predictions among a table's rows."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from itertools import pairwise
from typing import NamedTuple

from autograder.intake import limits, names
from autograder.intake.grids import NUMBER, Grid, GridRow, check_size
from autograder.intake.spreadsheets import ROWS_ABOVE_HEADER, squeezed
from autograder.intake.tree import Unclear, Unreadable

# What programs write for a truth value, or where they have no number.
_VALUE_WORDS = {"true", "false", "nan", "na", "n/a", "#n/a", "none", "null", "inf", "-inf"}
# What programs call their own numbering of the rows.
_COUNTER_TITLE = re.compile(r"|unnamed\d+|index|level0|row")
_INDEX_TITLE = re.compile(rf"{_COUNTER_TITLE.pattern}|id|ids|rowid")
_VALUE_TITLE = re.compile(r"y|y?pred\w*|labels?|class|target")
_HALVES_OF_A_NUMBER = re.compile(r"-?\d+(?:,\d+(?:[Ee][+-]?\d+)?)?", re.ASCII)
# Enough rows to tell what a column holds.
_SAMPLE_ROWS = 100


class FileSpec(NamedTuple):
    """What a task asks of its file."""

    rows: int
    id_column: str | None
    column: str | None
    # Says whether a cell is one of the ids. None if rows go by their order.
    is_id: Callable[[str], bool] | None
    # Says whether a cell is one of the classes.
    is_label: Callable[[str], bool]
    # Whether predictions are known to be numbers.
    is_numeric: bool


class Table(NamedTuple):
    # Empty if there is no header.
    titles: list[str]
    rows: list[GridRow]
    width: int
    header_line: int

    def column(self, index: int) -> list[str]:
        return [row.cell(index) for row in self.rows]

    def sample(self) -> "Table":
        return self._replace(rows=self.rows[:: 1 + len(self.rows) // _SAMPLE_ROWS])

    def titled(self, title: str | None) -> list[int]:
        if not title:
            return []
        return [index for index, own in enumerate(self.titles) if squeezed(own) == squeezed(title)]

    def has_index_title(self, index: int) -> bool:
        return index < len(self.titles) and _INDEX_TITLE.fullmatch(squeezed(self.titles[index])) is not None


def table_of(grid: Grid, spec: FileSpec) -> Table:
    """Return the rows below any title and header."""
    rows = _upright(grid.rows, spec)
    if grid.delimiter == "," and not spec.is_id:
        rows = _with_decimal_commas(rows)
    if not rows:
        raise Unreadable("is empty. Write one prediction on each line")
    width = Counter(map(_width, reversed(rows))).most_common(1)[0][0]
    start = _first_data_row(rows, width, spec)
    above = rows[start - 1] if start else GridRow(0, [])
    titles = above.cells[: _width(above)] if _width(above) >= width else []
    table = Table(titles, rows[start:], max(width, len(titles)), above.line)
    if table.width > limits.TABLE_COLUMNS:
        raise Unclear(f"has {table.width:,} columns. Write one prediction on each line")
    check_size(table.width * len(table.rows))
    for row in table.rows:
        if len(row.cells) > table.width and _width(row) > table.width:
            raise Unreadable(
                f"has an extra cell, {quoted(row.cells[_width(row) - 1])}, on line {row.line}. "
                "Give every line the same columns"
            )
    return table


def id_column(table: Table, spec: FileSpec) -> int:
    """Return the column with the right title, or else the only one that holds the ids."""
    assert spec.is_id
    if titled := table.titled(spec.id_column):
        return titled[0]
    sample = table.sample()
    found = {index: len(set(filter(spec.is_id, sample.column(index)))) for index in range(table.width)}
    columns = [index for index in found if 2 * found[index] > len(sample.rows)]
    if not columns or table.width == 1:
        raise Unreadable(
            f"has no column of the test set's ids: line {table.rows[0].line} is "
            f"{quoted(','.join(table.rows[0].cells))}. Write each id beside its prediction, "
            f"under the header {spec.id_column or 'id'},{spec.column or 'prediction'}"
        )
    title = spec.id_column or "id"
    counters = [index for index in columns if _may_count_rows(table, index)]
    columns = [index for index in columns if index not in counters]
    # A lone column beside them holds the predictions, even if they look like ids.
    if not columns or table.width - len(counters) < 2:
        raise Unclear(
            "has only a column that may number its rows, as pandas' index does, so these may not be the ids. "
            f"Write the test set's ids in a column titled {title}"
        )
    ranks = {
        index: (index in table.titled("id"), not _has_counter_title(table, index), found[index])
        for index in columns
    }
    best = [index for index in columns if ranks[index] == max(ranks.values())]
    complete = [index for index in best if len(set(filter(spec.is_id, table.column(index)))) == spec.rows]
    if len({tuple(table.column(index)) for index in complete}) > 1:
        raise Unclear(f"has {len(complete)} columns that could be the ids. Title the right one {title}")
    return (complete or best)[0]


def value_column(table: Table, spec: FileSpec, ids: int | None) -> int:
    """Return the column with the right title, or else the only one that does not number the rows."""
    columns = table.titled(spec.column) or _possible_value_columns(table, spec, ids)
    if len(columns) == 1:
        return columns[0]
    if not columns:
        raise Unreadable("has ids but no predictions. Write each prediction beside its id")
    first = table.rows[0]
    shown = [quoted(table.titles[index] if table.titles else first.cell(index)) for index in columns]
    fix = f"Keep only one, or title the right one {spec.column}" if spec.column else "Keep only one"
    if not table.titles:
        fix += ". If a comma is your decimal mark, write a point instead"
    raise Unclear(f"has {len(columns)} columns that could be the predictions: {names.listed(shown)}. {fix}")


def _possible_value_columns(table: Table, spec: FileSpec, ids: int | None) -> list[int]:
    """Return the columns that are left without ids, empty columns, row numbers and remarks."""
    taken = {ids, *table.titled(spec.id_column)}
    columns = [index for index in range(table.width) if index not in taken and any(table.column(index))]
    # Predictions come last and may happen to increase, so only its title can rule out the last column.
    columns = [index for index in columns[:-1] if not _numbers_rows(table, index)] + columns[-1:]
    if len(columns) > 1 and table.has_index_title(columns[-1]):
        del columns[-1]
    sample = table.sample()
    return [index for index in columns if _is_right_kind(sample.column(index), spec)] or columns


def check_order(table: Table, values: int) -> None:
    """Refuse rows whose own numbers say that they were shuffled, where only their order identifies them."""
    for index in set(range(table.width)) - {values}:
        numbers = _whole_numbers(table.column(index))
        in_order = sorted(numbers)
        counts_rows = in_order in (list(range(len(table.rows))), list(range(1, len(table.rows) + 1)))
        if counts_rows and numbers != in_order:
            at = next(at for at, number in enumerate(numbers) if number != in_order[at])
            raise Unreadable(
                f"is out of order: line {table.rows[at].line} is numbered {numbers[at]}. "
                "Write the predictions alone, in the order of the test set"
            )


def quoted(cell: str) -> str:
    return "'" + names.shown(cell if len(cell) <= 40 else cell[:37] + "...") + "'"


def _width(row: GridRow) -> int:
    """Return the number of cells, without the empty ones at the end."""
    width = len(row.cells)
    while width and not row.cells[width - 1]:
        width -= 1
    return width


def _upright(rows: list[GridRow], spec: FileSpec) -> list[GridRow]:
    """Return the table transposed, if its predictions lie side by side on one line."""
    width = _width(rows[-1]) if rows else 0
    if len(rows) > ROWS_ABOVE_HEADER:
        return rows
    wide = [row for row in rows if _width(row) == width]
    has_few_lines = len(wide) <= 2 and len(wide) < spec.rows
    has_many_columns = width > 3 or (width == spec.rows and len(rows) < spec.rows)
    if not (has_few_lines and has_many_columns):
        return rows
    kept = min(width, most_rows(spec.rows))
    return [GridRow(wide[-1].line, [row.cells[index] for row in wide]) for index in range(kept)]


def most_rows(expected: int) -> int:
    """Return how many rows are worth reading, to say what is wrong with a file that has too many."""
    return 2 * expected + 2 * ROWS_ABOVE_HEADER


def _with_decimal_commas(rows: list[GridRow]) -> list[GridRow]:
    """Return the rows with numbers such as 0,53 joined again, if they cannot be two columns."""
    joined = [GridRow(row.line, [",".join(row.cells)]) for row in rows]
    is_number = [_HALVES_OF_A_NUMBER.fullmatch(row.cells[0]) is not None for row in joined]
    start = [*is_number, True].index(True)
    body = rows[start:]
    whole_parts = [row.cells[0] for row in body]
    has_two_titles = start > 0 and len(rows[start - 1].cells) > 1
    if has_two_titles or not all(is_number[start:]) or _is_increasing(whole_parts):
        return rows
    has_one_title = start > 0 and len(set(whole_parts)) < len(body)
    is_ragged = len({len(row.cells) for row in body}) > 1
    has_leading_zero = any(re.match(r"0\d", row.cell(1)) for row in body)
    return joined if has_one_title or is_ragged or has_leading_zero else rows


def _first_data_row(rows: list[GridRow], width: int, spec: FileSpec) -> int:
    """Return the index of the first row below any title and header."""
    top = rows[: ROWS_ABOVE_HEADER + 1]
    wanted_titles = {squeezed(title) for title in (spec.id_column, spec.column) if title}
    repeats = Counter(row.cell(width - 1) for row in rows)
    for at, row in enumerate(top):
        cells = map(squeezed, row.cells[: limits.TABLE_COLUMNS])
        if _width(row) < width or not wanted_titles.isdisjoint(cells):
            continue
        if _is_numbered_header(row, is_spare=len(rows) - at == spec.rows + 1):
            return at + 1
        is_repeated = repeats[row.cells[width - 1]] > 1
        is_values = _width(row) == width and (is_repeated or _holds_value(row.cells, spec))
        if is_values and not _is_above_header(top[at + 1 :], wanted_titles):
            # A row that lacks its prediction is still a row.
            while at and spec.is_id and spec.is_id(rows[at - 1].cell(0)) and _width(rows[at - 1]) < width:
                at -= 1
            return at
        is_rare_label = len(rows) - at == spec.rows and not _holds_value(rows[-1].cells, spec)
        if is_rare_label and not _VALUE_TITLE.fullmatch(squeezed(row.cell(width - 1))):
            return at
    if len(rows) == 1:
        raise Unreadable(f"holds only {quoted(','.join(rows[0].cells))}. Write one prediction on each line")
    return 1


def _is_right_kind(cells: list[str], spec: FileSpec) -> bool:
    """Return whether any cell could be a prediction, which none in a column of remarks could."""
    return any(_holds_value([cell], spec) if spec.is_numeric else spec.is_label(cell) for cell in cells)


def _holds_value(cells: Collection[str], spec: FileSpec) -> bool:
    if any(NUMBER.fullmatch(cell) or cell.lower() in _VALUE_WORDS for cell in cells):
        return True
    return any(map(spec.is_label, cells)) or (spec.is_id is not None and any(map(spec.is_id, cells)))


def _is_above_header(below: list[GridRow], wanted_titles: set[str]) -> bool:
    """Return whether a header follows, so that a line such as `Year,2027` is part of a title."""
    return any(squeezed(row.cell(0)) in {*wanted_titles, "id"} for row in below)


def _is_numbered_header(row: GridRow, is_spare: bool) -> bool:
    """Return whether these are the titles 0, 1, ... that pandas gives to columns without names.

    `is_spare` says that the file has exactly one row too many.
    """
    has_index = not row.cells[0]
    titles = row.cells[has_index : _width(row)]
    is_numbered = titles == [str(number) for number in range(len(titles))]
    is_named_index = len(row.cells) == 2 and row.cells[1] == "0" and squeezed(row.cells[0]) in ("id", "index")
    return is_named_index or (is_numbered and (has_index or is_spare))


def _has_counter_title(table: Table, index: int) -> bool:
    return index < len(table.titles) and _COUNTER_TITLE.fullmatch(squeezed(table.titles[index])) is not None


def _may_count_rows(table: Table, index: int) -> bool:
    """Return whether a program may have written the column unasked. Its numbers then need not be ids.

    pandas counts from 0, with a header or without, and R from 1. Sorting the table shuffles the numbers.
    """
    if table.titles and not _has_counter_title(table, index):
        return False
    numbers = sorted(_whole_numbers(table.column(index)))
    firsts = (0, 1) if table.titles else (0,)
    return any(numbers == list(range(first, first + len(table.rows))) for first in firsts)


def _numbers_rows(table: Table, index: int) -> bool:
    return table.has_index_title(index) or _is_increasing(table.column(index))


def _is_increasing(cells: list[str]) -> bool:
    numbers = _whole_numbers(cells)
    return len(numbers) > 2 and all(first < second for first, second in pairwise(numbers))


def _whole_numbers(cells: list[str]) -> list[int]:
    """Return the cells as integers, or nothing unless all of them are."""
    try:
        numbers = list(map(float, cells))
    except ValueError:
        return []
    return list(map(int, numbers)) if all(number.is_integer() for number in numbers) else []
