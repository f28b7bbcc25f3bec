"""A notebook as inert HTML.

This calls nbconvert's filters rather than its exporter, which validates and copies each notebook, takes
many times as long as grading it, and passes a student's HTML and scripts through.
"""

import json
import re
import threading
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import nbformat
from markupsafe import Markup, escape
from mistune import import_plugin  # type: ignore[attr-defined]
from nbconvert.filters.ansi import ansi2html
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from autograder.classroom.pages.render import highlight
from autograder.intake import limits
from autograder.intake.skim import Shape, decoded, skim
from autograder.report.text import printable

_MAX_CELLS = 2_000
_MAX_TEXT = 50_000
_MAX_OUTPUT = 5_000
# Markdown can be written to parse slowly. Past these limits it is shown as it was typed.
_MAX_MARKDOWN = 8_000
_MARKDOWN_SECONDS = 1
_PICTURES = ("image/png", "image/jpeg", "image/gif")
# Colab keeps pasted pictures inside the text.
_PASTED = re.compile(r"data:(image/(?:png|jpeg|gif));base64,([A-Za-z0-9+/=]+)")

# A notebook past either limit is skimmed, and only values of a modest size are decoded.
_MAX_DECODED_BYTES = 16 * limits.MB
_MAX_DECODED_VALUES = 500_000
_MAX_VALUE_BYTES = 2 * limits.MB
_ROOM_FOR_TEXT = 1_000_000
_NO_ROOM = "<p>[Too large to show.]</p>"
_OUTPUT: Shape = {"text": None, "traceback": None, "data": dict.fromkeys(("text/plain", *_PICTURES))}
_SHOWN: Shape = {"cells": [{"cell_type": None, "source": None, "outputs": [_OUTPUT]}]}


class _Inert(IPythonRenderer):
    """Escapes HTML, and leaves nothing to follow or to fetch."""

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return f"<u>{text}</u> ({escape(url)})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return f"[picture: {text}]"

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre>{highlight(code)}</pre>"

    def block_error(self, text: str) -> str:
        return f"<pre>{escape(text)}</pre>"


_parser = MarkdownWithMath(
    _Inert(escape=True, exclude_anchor_links=True), plugins=map(import_plugin, ("strikethrough", "table"))
)
_parsing = threading.Lock()


def notebook_html(content: bytes, room: int) -> Markup:
    """Return the notebook's cells in about `room` characters. Pictures are the first to be left out."""
    cells = _cells_in(content)
    deadline = time.thread_time() + _MARKDOWN_SECONDS
    pieces = []
    for number, cell in enumerate(cells[:_MAX_CELLS], 1):
        pieces.append(f'<div class="cell"><b>{number}</b><div>')
        for piece in _cell(cell, deadline):
            reserved = _ROOM_FOR_TEXT if piece.startswith("<img") else 0
            pieces.append(piece if len(piece) <= room - reserved else _NO_ROOM)
            room -= len(pieces[-1])
        pieces.append("</div></div>\n")
    if len(cells) > _MAX_CELLS:
        pieces.append("<p>The remaining cells are not shown.</p>")
    return Markup("".join(pieces))


def _cells_in(content: bytes) -> Any:
    is_large = len(content) > _MAX_DECODED_BYTES
    if is_large or sum(map(content.count, (b",", b"[", b"{"))) > _MAX_DECODED_VALUES:
        return skim(content, _SHOWN, limits.CodeAllowance().json_steps)["cells"]
    notebook = json.loads(content.decode(json.detect_encoding(content), "replace"), strict=False)
    if "cells" not in notebook:
        old = nbformat.versions[notebook["nbformat"]].to_notebook_json(notebook)
        notebook = nbformat.convert(old, 4)  # type: ignore[no-untyped-call]
    return notebook["cells"]


def _cell(cell: dict[str, Any], deadline: float) -> Iterator[str]:
    source = _joined(cell.get("source"))
    kind = _joined(cell.get("cell_type"))
    if kind == "code":
        yield f"<pre>{_code(_cut(source, _MAX_TEXT))}</pre>"
        yield from map(_output, (cell.get("outputs") or [])[:100])
        return
    pictures = [{media: data} for media, data in _PASTED.findall(source)]
    source = _PASTED.sub("", source)
    if kind == "markdown" and len(source) <= _MAX_MARKDOWN and time.thread_time() < deadline:
        yield _markdown(source)
    else:
        yield f"<pre>{escape(printable(_cut(source, _MAX_TEXT)))}</pre>"
    yield from map(_picture, [*pictures, *(cell.get("attachments") or {}).values()])


# Most cells come from the handout, and are the same for the whole class.
_code = lru_cache(maxsize=256)(highlight)


@lru_cache(maxsize=256)
def _markdown(source: str) -> str:
    with _parsing:
        return _parser.render(printable(source.replace("\r\n", "\n")))


def _output(output: dict[str, Any]) -> str:
    data = output.get("data") or {}
    if picture := _picture(data):
        return picture
    text = _joined(output.get("text") or data.get("text/plain")) or _joined(output.get("traceback"), "\n")
    text = _cut(text, _MAX_OUTPUT).replace("\r\n", "\n").replace("\r", "\n")
    html = ansi2html(text or f"[{', '.join(data)} is not shown]" if text or data else "")  # type: ignore[no-untyped-call]
    return f'<pre class="output">{printable(html)}</pre>'


def _picture(data: dict[str, Any]) -> str:
    for kind in _PICTURES:
        if kind in data:
            # Only a quotation mark could end the attribute, and escaping megabytes is slow.
            encoded = _joined(data[kind]).replace('"', "")
            return f'<img alt="picture" src="data:{kind};base64,{encoded}">'
    return ""


def _joined(text: Any, separator: str = "") -> str:
    if isinstance(text, memoryview) and len(text) > _MAX_VALUE_BYTES:
        return "[Too large to show.]"
    text = decoded(text)
    return text if isinstance(text, str) else separator.join(text or [])


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n[The rest is not shown.]"
