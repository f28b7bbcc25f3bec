"""The code cells of a notebook."""

import json
from typing import Any

from autograder.intake import limits
from autograder.intake.skim import Damaged, Shape, decoded, load
from autograder.intake.tree import Unreadable
from autograder.submission import Cell

# Formats 2 and 3 keep their cells in worksheets, and their code under "input".
_CELLS: Shape = [{"cell_type": None, "source": None, "input": None}]
_NOTEBOOK: Shape = {"nbformat": None, "cells": _CELLS, "worksheets": [{"cells": _CELLS}]}


def code_cells(content: bytes, allowance: limits.CodeAllowance) -> list[Cell]:
    """Return the code as the student typed it. Nothing depends on metadata, outputs or the kernel's name."""
    try:
        cells = []
        for number, cell in enumerate(_cells_of(load(content, _NOTEBOOK, allowance.json_steps)), start=1):
            if _short(cell.get("cell_type")) == "code":
                cells.append(Cell(_code_in(cell, allowance), number))
        return cells
    except (json.JSONDecodeError, Damaged) as error:
        raise Unreadable(f"is a damaged notebook: its JSON breaks at line {error.lineno}") from error
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise Unreadable("is not a notebook: it has no readable list of cells") from error


def _cells_of(notebook: Any) -> Any:
    version = _short(notebook.get("nbformat", 4))
    if version == 4:
        return notebook["cells"]
    if version in (2, 3):
        return [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
    raise Unreadable("is in a notebook format that cannot be read; save it again with Jupyter")


def _short(value: Any) -> Any:
    """Return a value that should be a word or a number, or None if it is too long to be one."""
    return None if isinstance(value, memoryview) and len(value) > 100 else decoded(value)


def _code_in(cell: Any, allowance: limits.CodeAllowance) -> str:
    source = cell.get("source") or cell.get("input")
    # What was skimmed is counted before it is decoded, which takes several times its size.
    is_skimmed = isinstance(source, memoryview)
    allowance.bytes.spend(len(source) if is_skimmed else 0)
    source = decoded(source) or ""
    # JSON can spell half a surrogate pair, which Python cannot compile.
    encoded = (source if isinstance(source, str) else "".join(source)).encode(errors="replace")
    allowance.bytes.spend(0 if is_skimmed else len(encoded))
    encoded = encoded.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    allowance.lines.spend(encoded.count(b"\n") + 1)
    return encoded.decode()
