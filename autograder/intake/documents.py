"""Any file that may hold written answers, as cells: a notebook, Markdown, or a script's comments."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from autograder.intake import limits
from autograder.intake.pictures import MEDIA_TYPES, Picture
from autograder.intake.skim import Shape, decoded, load
from autograder.intake.tree import Unreadable
from autograder.key.questions import ANSWER_TAG

MAX_LINES = 500_000
_SHOWN_TYPES = (
    *dict.fromkeys(MEDIA_TYPES.values()),
    "text/html",
    "text/latex",
    "text/markdown",
    "text/plain",
)
# Jupyter exports Markdown as comments, and Colab as strings.
_PROSE_IN_SCRIPT = re.compile(
    r'^r?"""(?P<string>.*?)(?:"""|\Z)|(?P<comments>(?:^#[^\n]*\n?){1,5000})', re.M | re.S
)
_CELL_BORDER = re.compile(r"^# ?(?:In\[[ \d*]*\]:|%%.*)$", re.MULTILINE)


class _AnyKey(dict[str, Any]):
    """The shape of an object of which every key is wanted."""

    def __contains__(self, key: object) -> bool:
        return True

    def __missing__(self, key: str) -> Shape:
        return dict.fromkeys(_SHOWN_TYPES)


_OUTPUT: Shape = {"name": None, "text": None, "traceback": None, "data": dict.fromkeys(_SHOWN_TYPES)}
_CELL: Shape = {
    "cell_type": None,
    "source": None,
    "metadata": {ANSWER_TAG: None},
    "attachments": _AnyKey(),
    "outputs": [_OUTPUT],
}


class DocumentCell(NamedTuple):
    is_code: bool
    text: str
    # Counted from 1. Only a notebook's cells have one.
    number: int | None = None
    # The question that its metadata names.
    tag: str = ""
    # As the notebook has it. Most cells are no answer, so their outputs are never decoded.
    stored: Any = None

    def attachments(self) -> dict[str, Picture]:
        attached = _field(self.stored, "attachments", dict)
        return {name: _bundle(bundle) for name, bundle in attached.items()}

    def shows_a_plot(self) -> bool:
        return any(kind.startswith("image/") for output in self.outputs() for kind in output.get("data", ()))

    def outputs(self) -> Iterator[dict[str, Any]]:
        for output in _field(self.stored, "outputs", list):
            if data := _bundle(_field(output, "data", dict)):
                yield {"output_type": "display_data", "data": data}
            elif text := _text(_field(output, "text")):
                name = "stderr" if _text(_field(output, "name")) == "stderr" else "stdout"
                yield {"output_type": "stream", "name": name, "text": text}
            elif traceback := _text(_field(output, "traceback"), "\n"):
                yield {"output_type": "error", "traceback": [traceback]}


def notebook_cells(content: bytes, steps: limits.Allowance) -> list[DocumentCell]:
    try:
        notebook = load(content, {"cells": [_CELL]}, steps)
        return [_notebook_cell(cell, number) for number, cell in enumerate(notebook["cells"], 1)]
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise Unreadable("is not a readable notebook") from error


def script_cells(text: str) -> list[DocumentCell]:
    """Return the top-level comments and strings as Markdown, and what lies between them as code."""
    text = _CELL_BORDER.sub("", text)
    cells, start = [], 0
    for prose in _PROSE_IN_SCRIPT.finditer(text):
        cells.append(DocumentCell(True, text[start : prose.start()]))
        cells.append(DocumentCell(False, prose["string"] or re.sub("(?m)^# ?", "", prose["comments"] or "")))
        start = prose.end()
    return [*cells, DocumentCell(True, text[start:])]


def text_of(content: bytes) -> str:
    """Return a text file as its editor showed it. Notepad may save UTF-16, or Windows' own encoding."""
    is_utf_16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    try:
        return _text(content.decode("utf-16" if is_utf_16 else "utf-8-sig"))
    except UnicodeDecodeError:
        return _text(content.decode("cp1252", "replace"))


def _notebook_cell(cell: Any, number: int) -> DocumentCell:
    is_code = _text(_field(cell, "cell_type")) == "code"
    tag = _text(_field(_field(cell, "metadata"), ANSWER_TAG))
    return DocumentCell(is_code, _text(_field(cell, "source")), number, tag, cell)


def _field(owner: Any, name: str, kind: type | None = None) -> Any:
    """Return a field of a JSON object. If it should be of a `kind` and is not, return an empty one."""
    value = owner.get(name) if isinstance(owner, dict) else None
    return value if kind is None or isinstance(value, kind) else kind()


def _bundle(data: Any) -> dict[str, str]:
    texts = {kind: _text(_field(data, kind)) for kind in _SHOWN_TYPES}
    return {kind: text for kind, text in texts.items() if text}


def _text(value: Any, separator: str = "") -> str:
    """Return a string, or a list of them, as one with LF line ends. Any other value is no text."""
    # Each line of a list takes many times its own size once it is decoded.
    if isinstance(value, memoryview) and len(value) > limits.MB and bytes(value).count(b'",') > MAX_LINES:
        return "[Too large to show.]"
    try:
        value = decoded(value)
    except ValueError:
        return ""
    pieces = value if isinstance(value, list) else [value]
    text = separator.join(piece for piece in pieces if isinstance(piece, str))
    # JSON can spell half a surrogate pair, which cannot be stored.
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
