"""Reads a file of predictions as people save it, and refuses one that could be read in two ways."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.intake import answer_files, columns, limits, names, tree
from autograder.intake.columns import FileSpec, Table, quoted
from autograder.intake.grids import NUMBER, GridRow, read_grid
from autograder.intake.spreadsheets import loose_id
from autograder.submission import Submission

_TRUTH_VALUES = {"true": 1.0, "false": 0.0}
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# Every whole number up to this is exact as a float.
_EXACT_FLOATS = 2**53


class Missing(Exception):
    """The submission has no such file. The message is for the student."""


class Unreadable(Exception):
    """The file is ambiguous or incomplete. The message tells the student where, and what to do."""


class Unclear(Unreadable):
    """The predictions may well be right, but they cannot be chosen or read."""


class _Known:
    """The ids or the labels of a task, each of which a file may spell in several ways."""

    def __init__(self, values: Iterable[object]) -> None:
        self.texts = [str(value).strip() for value in values]
        self.exact = {text: position for position, text in enumerate(self.texts)}
        self._loose: dict[str, int | None] = {}

    def position(self, cell: str) -> int | None:
        if cell in self.exact:
            return self.exact[cell]
        if not self._loose:
            for position, text in enumerate(self.texts):
                # Where "a" and "A" are both known, only the exact spelling tells them apart.
                spelling = _spelling(text)
                self._loose[spelling] = None if spelling in self._loose else position
        return self._loose.get(_spelling(cell))

    def has(self, cell: str) -> bool:
        return bool(self.texts) and self.position(cell) is not None


def read_predictions(
    submission: Submission,
    file_name: str,
    ids: Iterable[object] | None,
    count: int,
    id_column: str | None = None,
    column: str | None = None,
    labels: Sequence[str] | None = None,
) -> NDArray[Any]:
    """Return `count` predictions, in the order of `ids`, or without ids in the file's order.

    `labels` are the classes if they are text, and empty if predictions are numbers. With None, the file
    decides.
    """
    path = _find(submission, file_name)
    known_ids = _Known(() if ids is None else ids)
    known_labels = _Known(() if labels is None else labels)
    is_numeric = labels is not None and not known_labels.texts
    spec = FileSpec(
        count, id_column, column, None if ids is None else known_ids.has, known_labels.has, is_numeric
    )
    try:
        grid = read_grid(submission.data[path], columns.most_rows(count), known_ids.exact)
        table = columns.table_of(grid, spec)
        cells = _in_file_order(table, spec) if ids is None else _in_id_order(table, spec, known_ids)
        _check_filled(cells)
        if known_labels.texts:
            predictions = _as_labels(cells, known_labels)
        elif labels is None and _is_mostly_text(cells):
            predictions = np.array([row.cells[0] for row in cells])
        else:
            predictions = _as_numbers(cells, grid.delimiter)
    except tree.Unreadable as reason:
        kind = Unclear if isinstance(reason, tree.Unclear) else Unreadable
        raise kind(f"{names.shown(names.base_name(path))} {reason}.") from None
    return predictions


def _find(submission: Submission, file_name: str) -> str:
    read = answer_files.ranked(submission.data, file_name)
    uploaded = answer_files.ranked(submission.files, file_name)
    if not read and not uploaded:
        raise Missing(f"Your submission has no {file_name}.")
    fit, path = min([*read[:1], *uploaded[:1]], key=lambda pair: (pair[0].is_foreign, pair[0].likeness))
    if fit.is_foreign:
        raise Unclear(f"{names.shown(path)} is in a format that is not read. Save it as {file_name}.")
    if path not in submission.data:
        raise Unclear(
            f"{names.shown(path)} is damaged, or is over the limit of "
            f"{limits.DATA_FILE_BYTES // limits.MB} MB. Save it again, without any extra columns."
        )
    versions = answer_files.best_versions(submission.data, file_name)
    if len(versions) > 1:
        raise Unclear(
            f"{names.listed(list(map(names.shown, versions)))} hold different predictions. "
            f"Submit only one, named {file_name}."
        )
    return versions[0]


def _in_file_order(table: Table, spec: FileSpec) -> list[GridRow]:
    """Return the predictions, each as a row of one cell."""
    if len(table.rows) != spec.rows:
        is_cut_short = len(table.rows) > 2 * spec.rows
        found = f"more than {2 * spec.rows:,}" if is_cut_short else f"{len(table.rows):,}"
        header = f" below its header, {quoted(','.join(table.titles))} on line {table.header_line}"
        raise tree.Unreadable(
            f"has {found} predictions{header if table.titles else ''}, "
            f"but the test set has {spec.rows:,} rows. Write one for each row, in order"
        )
    values = columns.value_column(table, spec, None)
    columns.check_order(table, values)
    return [GridRow(row.line, [row.cell(values)]) for row in table.rows]


def _in_id_order(table: Table, spec: FileSpec, ids: _Known) -> list[GridRow]:
    """Return the predictions, each as a row of one cell."""
    id_index = columns.id_column(table, spec)
    values = columns.value_column(table, spec, id_index)
    positions = [ids.position(cell) for cell in table.column(id_index)]
    found: dict[int, GridRow] = {}
    for row, position in zip(table.rows, positions, strict=True):
        if position is None:
            raise tree.Unreadable(
                f"has the id {quoted(row.cell(id_index))} on line {row.line}, which is not in the test set. "
                "Write one line for each of the test set's ids"
            )
        if position in found:
            raise tree.Unreadable(
                f"has the id {quoted(row.cell(id_index))} on both line {found[position].line} "
                f"and line {row.line}. Keep one line for each id"
            )
        found[position] = GridRow(row.line, [row.cell(values)])
    if missing := [text for position, text in enumerate(ids.texts) if position not in found]:
        raise tree.Unreadable(
            f"lacks {len(missing):,} of the test set's {len(ids.texts):,} ids: "
            f"{names.listed(list(map(quoted, missing[:4])), most=3)}. Write one line for each id"
        )
    return [found[position] for position in range(len(found))]


def _check_filled(cells: list[GridRow]) -> None:
    if empty := [row.line for row in cells if not row.cells[0]]:
        raise tree.Unreadable(f"has no prediction on line {min(empty)}. Fill in every one")


def _as_labels(cells: list[GridRow], labels: _Known) -> NDArray[Any]:
    """Return each label as the task spells it. One that the task does not know is merely wrong."""
    positions = [labels.position(row.cells[0]) for row in cells]
    if all(position is None for position in positions):
        raise tree.Unreadable(
            f"has {quoted(cells[0].cells[0])} on line {cells[0].line}, and no line names a class. "
            "Write the labels as the training data does"
        )
    pairs = zip(cells, positions, strict=True)
    return np.array([row.cells[0] if at is None else labels.texts[at] for row, at in pairs])


def _as_numbers(cells: list[GridRow], delimiter: str) -> NDArray[Any]:
    """Return integers if all are whole, since a score may use labels as indices."""
    numbers = np.array(list(map(_number, cells)))
    with_comma = [row for row in cells if "," in row.cells[0]]
    has_points = any("." in row.cells[0] for row in cells)
    may_be_thousands = delimiter != ";" and all(_THOUSANDS.fullmatch(row.cells[0]) for row in with_comma)
    if with_comma and (has_points or may_be_thousands):
        raise tree.Unclear(
            f"has {quoted(with_comma[0].cells[0])} on line {with_comma[0].line}, where the comma could mark "
            "decimals or thousands. Write numbers like 1234.5"
        )
    is_whole = np.all(numbers == np.round(numbers)) and np.all(np.abs(numbers) <= _EXACT_FLOATS)
    return numbers.astype(np.int64) if is_whole else numbers


def _number(row: GridRow) -> float:
    text = row.cells[0].replace("\N{MINUS SIGN}", "-")
    if NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
    else:
        number = _TRUTH_VALUES.get(text.lower(), math.nan)
    if not math.isfinite(number):
        raise tree.Unreadable(
            f"has {quoted(text)} on line {row.line}, which is not a number. Write numbers like 1 or 1234.5"
        )
    return number


def _is_mostly_text(cells: list[GridRow]) -> bool:
    return 2 * sum(_is_number(row.cells[0]) for row in cells) < len(cells)


def _is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None or cell.lower() in _TRUTH_VALUES


def _spelling(text: str) -> str:
    """Return the same text for 7, 7.0, 007 and 7.000e+00, and for any letter case."""
    if text.isdigit() and text.isascii():
        return text.lstrip("0") or "0"
    if "e" in text.lower() and "." in text and NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        if number.is_integer() and abs(number) <= _EXACT_FLOATS:
            return str(int(number))
    return loose_id(text)
