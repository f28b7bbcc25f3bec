"""From the bytes of one file to Python. Its content decides whether it is a module or a notebook."""

import io
import tokenize
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from autograder.intake import limits, names
from autograder.intake.exported_scripts import translate_script
from autograder.intake.magics import (
    Written,
    call_of_own_magic,
    own_cell_magics,
    own_line_magics,
    translate_cell,
    with_own_line_magics,
)
from autograder.intake.tree import Unreadable
from autograder.submission import Cell, Source

_SIGNATURES = {
    (b"%pdf-",): "a PDF",
    (b"pk\x03\x04",): "a zip or a Word document",
    (b"{\\rtf",): "rich text",
    (b"<!doctype html", b"<html"): "a web page",
}

# A cell as Python, and the files that it writes.
Piece = tuple[Cell, list[Written]]


class File(NamedTuple):
    """A module or notebook of the upload, or a module that one of them writes."""

    path: str
    source: Source
    written_by: str | None = None

    @property
    def is_notebook(self) -> bool:
        return self.source.is_notebook

    @property
    def text(self) -> str:
        return "\n".join(cell.text for cell in self.source.cells)

    @property
    def label(self) -> str:
        origin = f" (written by {names.shown(names.base_name(self.written_by))})" if self.written_by else ""
        return names.shown(self.path) + origin


class DataFile(NamedTuple):
    """A data file of the upload, or one that a notebook writes."""

    path: str
    content: bytes
    written_by: str | None = None


class Writing(NamedTuple):
    """The `%%writefile` cells that make one file, each with its number."""

    path: str
    written_by: str
    cells: list[tuple[int | None, Written]]

    @property
    def only_appends(self) -> bool:
        return self.cells[0][1].appends

    def as_module(self, uploaded: Mapping[str, File]) -> File:
        first = uploaded.get(self.path) if self.only_appends else None
        cells = list(first.source.cells) if first else []
        for number, written in self.cells:
            # Errors cite the cell's own lines. Without a cell to cite, they cite those of the written module.
            blank_lines = "\n" * written.lines_above if number else ""
            cells.append(Cell(blank_lines + written.text.removesuffix("\n"), number))
        writer = names.shown(names.base_name(self.written_by))
        name = f"{names.shown(self.cells[0][1].name)} (written by {writer})"
        return File(self.path, Source(name, tuple(cells)), self.written_by)

    def as_data(self, uploaded: Mapping[str, bytes]) -> DataFile:
        first = uploaded.get(self.path, b"") if self.only_appends else b""
        pieces = (written.text.encode(errors="replace") for _, written in self.cells)
        return DataFile(self.path, b"".join([first, *pieces]), self.written_by)


def holds_a_notebook(content: bytes) -> bool:
    """Return whether the content starts as a JSON object does, in UTF-8 or UTF-16."""
    start = content[:1000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").lstrip()
    return start.startswith(b"{") and start[1:].lstrip().startswith((b'"', b"}"))


def read_file(path: str, content: bytes, allowance: limits.CodeAllowance) -> tuple[File, list[Writing]]:
    """Return the file as Python, and what it writes."""
    start = content[:1000].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    for signatures, kind in _SIGNATURES.items():
        if start.startswith(signatures):
            raise Unreadable(f"is {kind}, not Python code or a notebook")
    is_notebook = holds_a_notebook(content)
    if is_notebook:
        from autograder.intake.notebooks import code_cells

        translated = _translate_cells(code_cells(content, allowance), allowance.growth)
        pieces = _with_earlier_versions(list(translated))
    else:
        pieces = list(translate_script(_decode(content, allowance), allowance.growth))
    cells = []
    writings: dict[str, Writing] = {}
    folder = path.removesuffix(names.base_name(path))
    for cell, writes in pieces:
        cells.append(cell)
        for written in writes:
            if not written.appends or written.name not in writings:
                allowance.files.spend(1)
                writings[written.name] = Writing(folder + written.name, path, [])
            writings[written.name].cells.append((cell.number, written))
    source = Source(names.shown(names.base_name(path)), tuple(cells), is_notebook)
    return File(path, source), list(writings.values())


def _with_earlier_versions(pieces: list[Piece]) -> list[Piece]:
    """Return the cells, with code that writes each version of a file that a later cell replaces.

    The last version is in place from the start, so its cell only has to put it back.
    """
    writers = [(index, written) for index, (_, writes) in enumerate(pieces) for written in writes]
    last_starts = {written.name: index for index, written in writers if not written.appends}
    replaced = {written.name for index, written in writers if index < last_starts.get(written.name, -1)}
    result = list(pieces)
    for index, written in writers:
        if written.name not in replaced or index > last_starts[written.name]:
            continue
        # As one word, the text does not count toward the limit on code.
        hexadecimal = written.text.encode(errors="replace").hex()
        call = f"__write__({written.name!r}, {hexadecimal!r}, {written.appends})"
        if index == last_starts[written.name]:
            call = f"__restore__({written.name!r})"
        cell = pieces[index][0]
        result[index] = cell._replace(text="\n" * (written.lines_above - 1) + call), [written]
    return result


def _translate_cells(cells: list[Cell], growth: limits.Allowance) -> Iterator[Piece]:
    own: set[str] = set()
    own_for_lines: set[str] = set()
    for cell in cells:
        if own and (call := call_of_own_magic(cell.text, own, growth)):
            yield cell.translated(call), []
            continue
        own.update(own_cell_magics(cell.text))
        own_for_lines.update(own_line_magics(cell.text))
        text, written = translate_cell(with_own_line_magics(cell.text, own_for_lines, growth), growth)
        yield cell.translated(text), [written] if written else []


def _decode(content: bytes, allowance: limits.CodeAllowance) -> str:
    """Return the text as Python reads a module, except that a stray byte is no error."""
    if b"\0" in content[:1000]:
        raise Unreadable("is UTF-16 or is not text; save it as UTF-8")
    allowance.bytes.spend(len(content))
    head = (line.decode(errors="replace").encode() for line in content[:1000].splitlines())
    try:
        encoding, _ = tokenize.detect_encoding(head.__next__)
        # The one codec whose time is quadratic.
        if "punycode" in encoding.lower():
            raise LookupError(encoding)
        text = io.TextIOWrapper(io.BytesIO(content), encoding, "replace").read()
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise Unreadable("is not in an encoding that Python reads; save it as UTF-8") from error
    allowance.lines.spend(text.count("\n") + 1)
    return text
