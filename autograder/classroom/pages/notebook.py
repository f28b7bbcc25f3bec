"""A notebook as HTML that can neither run nor fetch anything.

nbconvert takes many times as long as grading does, and passes a student's HTML and scripts through.
"""

import base64
import contextlib
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from markupsafe import Markup, escape

from autograder.classroom.pages.highlight import highlight
from autograder.classroom.pages.markup import cleaned, markdown_html
from autograder.classroom.pages.terminal import terminal_html
from autograder.intake import limits
from autograder.intake.skim import Shape, decoded, load_whole, skim
from autograder.report.text import printable

_MAX_CELLS = 2_000
_MAX_TEXT = 50_000
_MAX_OUTPUT = 5_000
_MAX_OUTPUTS = 100
_MAX_HTML = 200_000
# Nested ones take quadratic time to clean.
_MAX_TAGS = 10_000
# Markdown can be written to parse slowly. Past these limits it is shown as it was typed.
_MAX_MARKDOWN = 8_000
_MARKDOWN_SECONDS = 1
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_SVG = "image/svg+xml"
_TYPESET = ("text/markdown", "text/latex")
# Colab keeps pasted pictures inside the text.
_PASTED = re.compile(r"data:(image/(?:png|jpeg|gif|webp));base64,([A-Za-z0-9+/=]+)")

# A notebook past either limit is skimmed, and only values of a modest size are decoded.
_MAX_DECODED_BYTES = 16 * limits.MB
_MAX_DECODED_VALUES = 500_000
_MAX_VALUE_BYTES = 2 * limits.MB
_ROOM_FOR_TEXT = 1_000_000
_NO_ROOM = "<p>[Too large to show.]</p>"
_MEDIA = ("text/plain", "text/html", *_TYPESET, *_PICTURES, _SVG)
_OUTPUT: Shape = {"text": None, "traceback": None, "data": dict.fromkeys(_MEDIA)}
_SHOWN: Shape = {"cells": [{"cell_type": None, "source": None, "outputs": [_OUTPUT]}]}


def notebook_html(content: bytes, room: int) -> str:
    """Return the notebook's cells in about `room` characters. Pictures are the first to be left out."""
    cells = _cells_in(content)
    deadline = time.thread_time() + _MARKDOWN_SECONDS
    pieces = []
    for number, cell in enumerate(cells[:_MAX_CELLS], 1):
        pieces.append(f'<div class="cell"><b>{number}</b><div>')
        for piece in _cell_html(cell, deadline):
            reserved = _ROOM_FOR_TEXT if piece.startswith("<img") else 0
            pieces.append(piece if len(piece) <= room - reserved else _NO_ROOM)
            room -= len(pieces[-1])
        pieces.append("</div></div>\n")
    if len(cells) > _MAX_CELLS:
        pieces.append("<p>The remaining cells are not shown.</p>")
    return "".join(pieces)


def cells_html(cells: Iterable[Mapping[str, Any]]) -> Markup:
    """Return the cells of one answer."""
    deadline = time.thread_time() + _MARKDOWN_SECONDS
    parts = []
    for cell in cells:
        kind = "code" if cell["cell_type"] == "code" else "prose"
        parts.append(f'<div class="{kind}">{"".join(_cell_html(cell, deadline))}</div>')
    return Markup("".join(parts))


def _cells_in(content: bytes) -> Any:
    is_large = len(content) > _MAX_DECODED_BYTES
    if is_large or _has_many_values(content):
        return skim(content, _SHOWN, limits.CodeAllowance().json_steps)["cells"]
    notebook = load_whole(content)
    if "cells" not in notebook:
        import nbformat  # It is slow to import, and only formats before 4 need it.

        old = nbformat.versions[notebook["nbformat"]].to_notebook_json(notebook)
        notebook = nbformat.convert(old, 4)  # type: ignore[no-untyped-call]
    return notebook["cells"]


def _has_many_values(content: bytes) -> bool:
    if len(content) <= _MAX_DECODED_VALUES:
        return False
    return sum(map(content.count, (b",", b"[", b"{"))) > _MAX_DECODED_VALUES


def _cell_html(cell: Mapping[str, Any], deadline: float) -> Iterator[str]:
    source = _joined(cell.get("source"))
    kind = _joined(cell.get("cell_type"))
    if kind == "code":
        yield f"<pre>{_cached_highlight(_cut(source, _MAX_TEXT))}</pre>"
        yield from (_output_html(output, deadline) for output in _first_and_last(cell.get("outputs") or []))
        return
    pictures = [{media: data} for media, data in _PASTED.findall(source)]
    source = _PASTED.sub("", source)
    yield _prose(source, deadline) if kind == "markdown" else _as_typed(source)
    yield from map(_picture, [*pictures, *(cell.get("attachments") or {}).values()])


# Most cells come from the handout, and are the same for the whole class.
_cached_highlight = lru_cache(maxsize=256)(highlight)


def _prose(source: str, deadline: float) -> str:
    if len(source) <= _MAX_MARKDOWN and time.thread_time() < deadline:
        # Whatever one answer does to the parser, the class's pages must still be written.
        with contextlib.suppress(Exception):
            return markdown_html(source)
    return _as_typed(source)


def _as_typed(source: str) -> str:
    return f"<pre>{escape(printable(_cut(source, _MAX_TEXT)))}</pre>"


def _first_and_last(outputs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if len(outputs) <= _MAX_OUTPUTS:
        return outputs
    gap = {"text": f"[{len(outputs) - _MAX_OUTPUTS:,} outputs are not shown.]"}
    return [*outputs[: _MAX_OUTPUTS // 2], gap, *outputs[-_MAX_OUTPUTS // 2 :]]


def _output_html(output: dict[str, Any], deadline: float) -> str:
    data = output.get("data") or {}
    if picture := _picture(data):
        return picture
    if formatted := _formatted(data, deadline):
        return f'<div class="output">{formatted}</div>'
    text = _joined(output.get("text") or data.get("text/plain")) or _joined(output.get("traceback"), "\n")
    if not text and data:
        text = f"[{', '.join(data)} is not shown]"
    # A progress bar redraws its line, and only the last drawing stays.
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    html = terminal_html(_cut("\n".join(lines), _MAX_OUTPUT))
    return f'<pre class="output">{html}</pre>'


def _formatted(data: dict[str, Any], deadline: float) -> str:
    """Return an output's Markdown, TeX or HTML, if it has any that shows something without a script."""
    for media in _TYPESET:
        if media in data:
            return _prose(_joined(data[media]), deadline)
    html = _joined(data.get("text/html"))
    is_too_large = len(html) > _MAX_HTML or html.count("<") > _MAX_TAGS
    if not html or is_too_large or time.thread_time() > deadline:
        return ""
    shown = cleaned(html)
    return shown if shown.striptags() or "<img" in shown else ""


def _picture(data: dict[str, Any]) -> str:
    """Return the <img> for an output or attachment, or "" if it is no picture."""
    kind = next((kind for kind in (*_PICTURES, _SVG) if kind in data), None)
    if kind is None:
        return ""
    content = _joined(data[kind])
    # An output has its SVG as text, and an attachment in base 64. Inside <img>, neither can run or fetch.
    if kind == _SVG and "<" in content:
        content = base64.b64encode(content.encode(errors="replace")).decode()
    # Only a quotation mark could end the attribute, and escaping megabytes is slow.
    encoded = content.replace('"', "")
    return f'<img alt="picture" src="data:{kind};base64,{encoded}">'


def _joined(text: Any, separator: str = "") -> str:
    """Return a notebook's text, which may be a string, a list of them, or still undecoded."""
    if isinstance(text, memoryview) and len(text) > _MAX_VALUE_BYTES:
        return "[Too large to show.]"
    text = decoded(text)
    return text if isinstance(text, str) else separator.join(text or [])


def _cut(text: str, limit: int) -> str:
    """Return both ends of a long text. A log's last lines are its result."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[{len(text) - limit:,} characters are not shown.]\n{text[-limit // 2 :]}"
