"""Recovers the code that Colab and Jupyter hide when they export a notebook as a script."""

import re
from collections.abc import Iterator
from itertools import takewhile

from autograder.intake.limits import Allowance
from autograder.intake.magics import Written, shell_call, translate_cell, translate_lines
from autograder.intake.scanner import Scanner
from autograder.submission import Cell

_COLAB_MARK = "# Commented out IPython magic"
_CELL_MAGIC = "get_ipython().run_cell_magic("
_COMMENTED_MAGIC, _COMMENTED_OPERATOR = r"# [ \t]*%[a-z]", r"# [ \t]+%"


def translate_script(text: str, growth: Allowance) -> Iterator[tuple[Cell, list[Written]]]:
    """Yield one cell with the file's own line numbers, unless Jupyter folded cells into single lines."""
    pieces = re.split(r"(?m)^# In\[[ \d*]*\]:\n+", text) if "\n" + _CELL_MAGIC in text else [text]
    for number, piece in enumerate(pieces):
        yield _translate(piece, number or None, growth)


def _translate(text: str, number: int | None, growth: Allowance) -> tuple[Cell, list[Written]]:
    lines, written = text.split("\n"), list[Written]()
    if _COLAB_MARK in text or _CELL_MAGIC in text:
        lines, written = _restore(lines, growth)
    return Cell("\n".join(lines), number).translated("\n".join(translate_lines(lines, growth))), written


def _restore(lines: list[str], growth: Allowance) -> tuple[list[str], list[Written]]:
    """Return the lines with the hidden code put back as Python, and the files that it writes."""
    scanner, result, written = Scanner(), list[str](), []
    # Colab marks where a cell with magics starts, but not where it ends. Markdown surely ends it.
    in_marked_cell = False
    index = 0
    while index < len(lines):
        line = lines[index]
        at_start = scanner.starts_statement(line)
        index += 1
        cell = None
        if at_start and line.startswith(_COLAB_MARK):
            cell = _commented_cell(lines, index)
            in_marked_cell = cell is None
            if cell is not None:
                result.append(line)
                index += cell.count("\n") + 1
        elif at_start and line.startswith('"""'):
            in_marked_cell = False
        elif at_start and line.startswith(_CELL_MAGIC):
            call = shell_call(line)
            cell = "%%{} {}\n{}".format(*call[1]) if call and len(call[1]) == 3 else None
        # Colab comments out every line that opens with %, even the operator on a continuation line.
        elif in_marked_cell and re.match(_COMMENTED_MAGIC if at_start else _COMMENTED_OPERATOR, line):
            line = line[2:]
        if cell is None:
            scanner.feed(translate_lines([line])[0] if at_start else line)
            result.append(line)
        else:
            python, file = translate_cell(cell, growth)
            result += python.split("\n")
            written += [file] if file else []
            # A translation that adds a line takes the blank one below, so later lines keep their numbers.
            if python.count("\n") > cell.count("\n") and lines[index : index + 1] == [""]:
                index += 1
    return result, written


def _commented_cell(lines: list[str], start: int) -> str | None:
    """Return the cell at `start` if it opens with a cell magic, for which Colab comments out all of it."""
    following = (lines[index] for index in range(start, len(lines)))
    comments = takewhile(lambda line: line[:2] in ("#", "# ") and not line.startswith(_COLAB_MARK), following)
    cell = [line[2:] for line in comments]
    first = next((line.lstrip() for line in cell if line.strip() and not line.startswith("#")), "")
    return "\n".join(cell) if first.startswith("%%") else None
