"""General diagnoses for a Series or a DataFrame. A label is quoted only if public cases show it."""

from typing import Any

from autograder.judge.check_run import CheckRun, Finding, capitalized, value_at
from autograder.judge.compare import is_close
from autograder.judge.mismatch import Differs, Mismatch
from autograder.judge.tables import dtype_of, row_labels
from autograder.judge.tolerance import Rules
from autograder.values.columns import Storage
from autograder.values.records import Path
from autograder.values.tables import Table, label_text

_MAX_LISTED = 8
_ROW_ORDER = "has the right rows in another order."


def diagnose_table(run: CheckRun, mismatch: Mismatch, path: Path, rules: Rules) -> Finding:
    """Return the cause of a mismatch between two tables of the same type, to which `path` leads."""
    actual, expected = mismatch.actual, mismatch.expected
    detail = ""
    match mismatch.kind:
        case Differs.COLUMNS:
            slug, predicate, detail = _columns(run, path, actual, expected)
        case Differs.COLUMN_ORDER:
            slug, predicate = "column-order", "has the right columns in another order."
        case Differs.ROWS:
            amount = "many" if actual.index.length > expected.index.length else "few"
            slug, predicate = "wrong-rows", f"has too {amount} rows."
            detail = f"expected {expected.index.length} rows, got {actual.index.length}"
        case Differs.DTYPE:
            pairs = enumerate(zip(actual.data, expected.data, strict=True))
            at = next(at for at, (mine, theirs) in pairs if dtype_of(mine) != dtype_of(theirs))
            path = (*path, expected.step_to(at))
            slug, predicate = "wrong-dtype", "has the wrong dtype."
            detail = f"expected {expected.data[at].dtype}, got {actual.data[at].dtype}"
        case _:
            slug, predicate = _index(actual, expected, rules)
    return Finding(slug, f"{capitalized(run.describe(path))} {predicate}", forms=detail)


def diagnose_cells(run: CheckRun, path: Path, actual: Table, expected: Table, rules: Rules) -> Finding | None:
    """Return a cause of wrong cells that only a table can have. `path` leads to the first wrong column."""
    if rules.check_row_order and is_close(actual, expected, rules._replace(check_row_order=False)):
        return Finding("row-order", f"{capitalized(run.describe(path[:-1]))} {_ROW_ORDER}")
    at = expected.position_of(path[-1])
    subject = capitalized(run.describe(path))
    mine, theirs = (dict(table.cells[at].others.cells) for table in (actual, expected))
    holds_text = actual.data[at].storage is Storage.OBJECTS and any(type(c) is str for c in mine.values())
    if holds_text and expected.data[at].storage is Storage.TIMES:
        return Finding("wrong-dtype", f"{subject} holds text where dates are expected.")
    if holds_text and expected.data[at].storage in (Storage.NUMBERS, Storage.NULLABLE):
        return Finding("wrong-dtype", f"{subject} holds text where numbers are expected.")
    my_gaps, their_gaps = ({row for row, cell in cells.items() if cell is None} for cells in (mine, theirs))
    if my_gaps - their_gaps:
        return Finding("missing-values", f"{subject} has missing values (NaN) where there should be none.")
    if their_gaps - my_gaps:
        return Finding("missing-values", f"{subject} has values where they should be missing (NaN).")
    return None


def _columns(run: CheckRun, path: Path, actual: Table, expected: Table) -> tuple[str, str, str]:
    mine, theirs = set(actual.column_keys), set(expected.column_keys)
    missing = [label for label, count in expected.column_keys if (label, count) not in mine]
    extra = [label for label, count in actual.column_keys if (label, count) not in theirs]
    lists = {"missing": missing, "extra": extra}
    detail = "; ".join(f"{name} columns: {_listed(labels)}" for name, labels in lists.items() if labels)
    if missing and extra and actual.shape[::-1] == expected.shape and _have_swapped_labels(actual, expected):
        return "transposed", "has its rows and columns the wrong way round.", ""
    if not missing and _are_index_names(extra, expected):
        return "index-reset", "has its row labels in a column. They should be its index.", detail
    if not extra and _are_index_names(missing, actual):
        return "missing-column", "has as its index what should be a column.", detail
    shown = [value_at(case.expected, path) for case in run.shown_cases]
    columns = [table.columns.cells() if isinstance(table, Table) else [] for table in shown]
    is_public = not run.check.hidden or all(label in labels for labels in columns for label in missing)
    faults = []
    if missing:
        faults.append(f"lacks the {_columns_named(missing)}" if is_public else "lacks a column")
    if extra:
        # Student code made these names, perhaps from its input.
        faults.append("has an extra column" if run.check.hidden else f"has the extra {_columns_named(extra)}")
    slug = "missing-column" if missing else "extra-column"
    return slug, f"{' and '.join(faults)}.", detail if run.check.hidden else ""


def _index(actual: Table, expected: Table, rules: Rules) -> tuple[str, str]:
    has_right_cells = is_close(actual, expected, rules._replace(check_index=False, check_row_order=True))
    if not has_right_cells and is_close(actual, expected, rules._replace(check_row_order=False)):
        return "row-order", _ROW_ORDER
    opening = "has the right values, but" if has_right_cells else "has the wrong row labels:"
    has_same_labels = set(row_labels(actual)) == set(row_labels(expected))
    if has_same_labels and not has_right_cells:
        return "wrong-index", "has its row labels in another order, and its values differ too."
    if actual.index.is_numbered:
        return "index-reset", f"{opening} its index is 0, 1, 2, ... where the rows should keep their labels."
    if expected.index.is_numbered:
        return "index-not-reset", f"{opening} its index should be 0, 1, 2, ..."
    return "wrong-index", f"{opening} its index is not the expected one."


def _have_swapped_labels(actual: Table, expected: Table) -> bool:
    return set(actual.columns.cells()) == set(expected.index.cells())


def _are_index_names(labels: list[Any], table: Table) -> bool:
    """Return whether these are the columns that `reset_index` would make of the table's index."""
    names = ["'index'" if name is None else label_text(name) for name in table.index.names]
    return not table.index.is_numbered and all(label_text(label) in names for label in labels)


def _columns_named(labels: list[Any]) -> str:
    return f"column{'s' * (len(labels) > 1)} {_listed(labels)}"


def _listed(labels: list[Any]) -> str:
    more = f" and {len(labels) - _MAX_LISTED} more" if len(labels) > _MAX_LISTED else ""
    return ", ".join(map(label_text, labels[:_MAX_LISTED])) + more
