"""Tables as text, for the case that shows a fault."""

from typing import Any

import numpy as np

from autograder.judge.compare import wrong_entries
from autograder.judge.tolerance import Rules
from autograder.values.records import InColumn
from autograder.values.tables import Table, label_text

_MAX_ROWS = 6
_MAX_COLUMNS = 6
_MAX_WIDTH = 24


def grid(table: Table) -> str:
    """Return the table's top left corner, much as pandas prints it."""
    labels = [None] if table.is_series else table.columns.cells()
    columns = [table.index.cells(), *(column.cells() for column in table.data[:_MAX_COLUMNS])]
    headings = ["", *map(_text, labels[:_MAX_COLUMNS])]
    texts = [
        [*([] if table.is_series else [heading]), *map(_text, cells[:_MAX_ROWS])]
        for heading, cells in zip(headings, columns, strict=True)
    ]
    padded = [[text.rjust(max(map(len, column))) for text in column] for column in texts]
    lines = ["  " + "  ".join(row) for row in zip(*padded, strict=True)]
    is_cut = table.index.length > _MAX_ROWS or len(table.data) > _MAX_COLUMNS
    return "\n".join([table.description(), *lines, *(["  ..."] if is_cut else [])])


def first_difference(actual: Table, expected: Table, step: InColumn, rules: Rules) -> str:
    """Return the first wrong cell of one column. `actual` is lined up with `expected`."""
    at = expected.position_of(step)
    mine, theirs = actual.cells[at], expected.cells[at]
    wrong_others = set(mine.others.cells) ^ set(theirs.others.cells)
    wrong_numbers = np.flatnonzero(wrong_entries(mine.numbers, theirs.numbers, rules))
    row = min([*(row for row, _ in wrong_others), *wrong_numbers[:1].tolist()])
    wanted, got = (label_text(table.data[at].cells()[row]) for table in (expected, actual))
    return f"first difference, in row {label_text(expected.index.cells()[row])}: expected {wanted}, got {got}"


def _text(cell: Any) -> str:
    text = f"{cell:.5g}" if type(cell) is float else label_text(cell)
    return (text[1:-1] if type(cell) is str else text)[:_MAX_WIDTH]
