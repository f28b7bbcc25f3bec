"""An Excel workbook's sheets as CSV text, with what a merged cell shows repeated on each of its rows."""

import csv
import io
import warnings
import zipfile
from datetime import datetime, time
from typing import Any

from autograder.errors import AutograderError

# Ten times a gradebook of 10,000 students. The library needs about fifty times this in memory.
_MAX_UNPACKED_BYTES = 20_000_000
_MAX_CELLS = 2_000_000


def sheets_of(content: bytes, label: str) -> dict[str, str]:
    """Return each visible sheet by its title."""
    values, formulas = _load(content, label, data_only=True), _load(content, label, data_only=False)
    return {
        sheet.title: _as_csv(sheet, formulas[sheet.title], label)
        for sheet in values.worksheets
        if sheet.sheet_state == "visible"
    }


def _load(content: bytes, label: str, data_only: bool) -> Any:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= _MAX_UNPACKED_BYTES:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # They are about styles and extensions, which do not matter.
                return openpyxl.load_workbook(io.BytesIO(content), data_only=data_only)
    except Exception:  # The library lets through whatever its parsers raise.
        raise AutograderError(
            f"{label} is a workbook that cannot be read. Save it as .xlsx or CSV."
        ) from None
    raise AutograderError(f"{label} unpacks to over {_MAX_UNPACKED_BYTES // 10**6} MB. Save it as CSV.")


def _as_csv(sheet: Any, formulas: Any, label: str) -> str:
    if sheet.max_row * sheet.max_column > _MAX_CELLS:
        raise AutograderError(f"{label}: '{sheet.title}' has over {_MAX_CELLS:,} cells. Save it as CSV.")
    rows = [[_text(cell, formulas, label) for cell in row] for row in sheet.iter_rows()]
    for merged in sheet.merged_cells.ranges:
        column = merged.min_col - 1
        for row in rows[merged.min_row : merged.max_row]:
            row[column] = rows[merged.min_row - 1][column]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _text(cell: Any, formulas: Any, label: str) -> str:
    value = cell.value
    if value is None:
        # A formula whose value is empty text has the type "str".
        if cell.data_type == "n" and formulas[cell.coordinate].data_type == "f":
            raise AutograderError(
                f"{label}: the formula in {cell.coordinate} has no value. Open it in Excel, and save it."
            )
        return ""
    if isinstance(value, datetime):
        shows_time = value.time() != time() or "h" in cell.number_format.lower()
        return f"{value:%Y-%m-%d %H:%M:%S}" if shows_time else f"{value:%Y-%m-%d}"
    if type(value) in (int, float):
        return f"{value * 100:.15g}%" if "%" in cell.number_format else f"{value:.15g}"
    return str(value)
