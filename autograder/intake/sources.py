"""From the bytes of one file to Python. Its content decides whether it is a module or a notebook."""

import io
import json
import re
import tokenize
from typing import NamedTuple

from autograder.intake import limits, names
from autograder.intake.entries import Unreadable
from autograder.intake.exports import translate_script
from autograder.intake.magics import Written, translate_cell
from autograder.submission import Cell, Source

_SIGNATURES = {
    (b"%pdf-",): "a PDF",
    (b"pk\x03\x04",): "a zip or a Word document",
    (b"{\\rtf",): "rich text",
    (b"<!doctype html", b"<html"): "a web page",
}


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


def read_files(path: str, content: bytes, code: limits.CodeAllowance) -> list[File]:
    """The file itself, then the modules that it writes."""
    start = content[:1000].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    for signatures, kind in _SIGNATURES.items():
        if start.startswith(signatures):
            raise Unreadable(f"is {kind}, not Python code or a notebook")
    # Without the zero bytes, this also sees a notebook saved as UTF-16.
    is_notebook = re.match(rb'[\xff\xfe]*\s*\{\s*["}]', start.replace(b"\0", b"")) is not None
    if is_notebook:
        from autograder.intake.notebooks import code_cells

        cells = code_cells(content.decode(json.detect_encoding(content), "replace"))
        code.spend("\n".join(cell.text for cell in cells))
        translated = [_translate(cell) for cell in cells]
    else:
        text = _decode(content)
        code.spend(text)
        translated = translate_script(text)
    source = Source(names.shown(names.base_name(path)), tuple(cell for cell, _ in translated), is_notebook)
    return [File(path, source), *_written_modules(path, translated)]


def _translate(cell: Cell) -> tuple[Cell, list[Written]]:
    text, written = translate_cell(cell.text)
    return cell.translated(text), [written] if written else []


def _decode(content: bytes) -> str:
    """As Python reads a module, except that a stray byte is no error."""
    if b"\0" in content[:1000]:
        raise Unreadable("is UTF-16 or is not text; save it as UTF-8")
    head = (line.decode(errors="replace").encode() for line in content[:1000].splitlines())
    try:
        encoding, _ = tokenize.detect_encoding(head.__next__)
        # The one codec whose time is quadratic.
        if "punycode" in encoding.lower():
            raise LookupError(encoding)
        text = io.TextIOWrapper(io.BytesIO(content), encoding, "replace").read()
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise Unreadable("is not in an encoding that Python reads; save it as UTF-8") from error
    return text


def _written_modules(path: str, translated: list[tuple[Cell, list[Written]]]) -> list[File]:
    modules: dict[str, list[Cell]] = {}
    for cell, written in translated:
        for name, text, appends in written:
            if not appends or name not in modules:
                modules[name] = []
            # Without a cell to cite, errors cite lines of the module as it is written.
            modules[name].append(Cell(text if cell.number else text.lstrip("\n"), cell.number))
    folder, writer = path.removesuffix(names.base_name(path)), names.shown(names.base_name(path))
    return [
        File(
            folder + name, Source(f"{names.shown(name)} (written by {writer})", tuple(cells)), written_by=path
        )
        for name, cells in modules.items()
    ]
