"""Lines up a table, or a sparse matrix, with the expected one."""

from dataclasses import replace
from typing import Any

import numpy as np

from autograder.judge.mismatch import Differs, Mismatch, as_array
from autograder.judge.tolerance import Rules
from autograder.values.columns import Column, Labels, Storage, is_number
from autograder.values.records import Path
from autograder.values.sparse import Sparse
from autograder.values.tables import Table, label_text

# Labels are often computed, as the edges of bins are.
_LABEL_DIGITS = 12
_SORTING_DIGITS = 5


def conform_sparse(actual: Any, expected: Sparse, path: Path, rules: Rules) -> Sparse:
    if isinstance(actual, Sparse):
        matrix = actual
    else:
        array = as_array(actual)
        if array is None or rules.check_type or expected.is_large:
            raise Mismatch(Differs.TYPE, path, actual, expected)
        matrix = Sparse.from_dense(expected.kind, array)
    if matrix.shape != expected.shape:
        raise Mismatch(Differs.SHAPE, path, actual, expected)
    is_by_position = expected.is_large and not rules.shape_only
    if is_by_position and not np.array_equal(matrix.positions, expected.positions):
        raise Mismatch(Differs.ENTRIES, path, actual, expected)
    return replace(matrix, kind=expected.kind)


def conform_table(actual: Any, expected: Table, path: Path, rules: Rules) -> Table:
    """Return `actual` with its columns, and if `rules` allow its rows, in the expected order."""
    table = _as_table(actual, expected, rules)
    if table is None:
        raise Mismatch(Differs.TYPE, path, actual, expected)

    def require(condition: bool, kind: Differs) -> None:
        if not condition:
            raise Mismatch(kind, path, table, expected)

    positions = {key: position for position, key in enumerate(table.column_keys)}
    require(positions.keys() == set(expected.column_keys), Differs.COLUMNS)
    require(table.column_keys == expected.column_keys or not rules.check_column_order, Differs.COLUMN_ORDER)
    require(table.index.length == expected.index.length, Differs.ROWS)
    data = tuple(table.data[positions[key]] for key in expected.column_keys)
    table = replace(table, columns=expected.columns, data=data)
    if rules.check_type:
        require([*map(dtype_of, table.data)] == [*map(dtype_of, expected.data)], Differs.DTYPE)
    if rules.shape_only:
        return table
    # Once the order is free, the labels 0, 1, 2 and so on say nothing.
    by_label = rules.check_index and (rules.check_row_order or not expected.index.is_numbered)
    if not rules.check_row_order:
        table = _in_order_of(table, expected, by_label)
    require(not by_label or _has_labels_of(table, expected), Differs.INDEX)
    return table


def _has_labels_of(table: Table, expected: Table) -> bool:
    return table.index.cells() == expected.index.cells() or row_labels(table) == row_labels(expected)


def row_labels(table: Table) -> list[Any]:
    return [_rounded(label, _LABEL_DIGITS) for label in table.index.cells()]


def dtype_of(column: Column) -> str:
    """Return a name for the dtype that is the same in pandas 2 and 3."""
    if column.dtype in ("object", "str", "string"):
        return "text"
    has_a_unit = column.storage in (Storage.TIMES, Storage.DURATIONS)
    return column.dtype.partition("[")[0] if has_a_unit else column.dtype


def _as_table(actual: Any, expected: Table, rules: Rules) -> Table | None:
    """Return the value as a table. A dict may stand for a Series, as may a list if labels say nothing."""
    if isinstance(actual, Table):
        return actual if actual.is_series == expected.is_series else None
    if rules.check_type or not expected.is_series:
        return None
    if type(actual) is dict:
        return Table.series(Labels.of(list(actual)), Column.of(list(actual.values())))
    values: Any = actual if type(actual) is list else as_array(actual)
    is_flat = type(values) is list or (values is not None and values.ndim == 1)
    needs_labels = rules.check_index and not expected.index.is_numbered
    return (
        Table.series(Labels.numbered(len(values)), Column.of(values))
        if is_flat and not needs_labels
        else None
    )


def _in_order_of(table: Table, expected: Table, by_label: bool) -> Table:
    """Return the table with each row where the expected table has the row that is most like it."""
    # Floats come last, so that rounding can only reorder rows that are otherwise alike.
    columns = sorted(range(len(expected.data)), key=lambda at: expected.cells[at].numbers.dtype.kind == "f")
    rows = np.empty(table.index.length, int)
    rows[_sorted_rows(expected, columns, by_label)] = _sorted_rows(table, columns, by_label)
    index = Labels(tuple(_taken(level, rows) for level in table.index.levels), table.index.names)
    return replace(table, index=index, data=tuple(_taken(column, rows) for column in table.data))


def _sorted_rows(table: Table, columns: list[int], by_label: bool) -> list[int]:
    cells = [*([table.index.cells()] if by_label else []), *(table.data[at].cells() for at in columns)]
    keys = [[_sort_key(column[row]) for column in cells] for row in range(table.index.length)]
    # Rows that tie once they are rounded go by their exact numbers.
    exact = [[cell.real for cell in row if is_number(cell)] for row in zip(*cells, strict=True)]
    return sorted(range(len(keys)), key=lambda row: (keys[row], exact[row] if cells else []))


def _sort_key(cell: Any) -> tuple[Any, ...]:
    if is_number(cell):
        return 0, _rounded(float(cell.real), _SORTING_DIGITS)
    if type(cell) is tuple:
        return 1, tuple(map(_sort_key, cell))
    return 2, cell if type(cell) is str else label_text(cell)


def _taken(column: Column, rows: Any) -> Column:
    if column.storage is Storage.NUMBERS:
        return column._replace(values=column.values[rows])
    cells = column.cells()
    return Column(Storage.OBJECTS, column.dtype, [cells[row] for row in rows])


def _rounded(label: Any, digits: int) -> Any:
    if type(label) is tuple:
        return tuple(_rounded(item, digits) for item in label)
    is_fraction = type(label) is float and not label.is_integer()
    return float(f"{label:.{digits}g}") if is_fraction else label
