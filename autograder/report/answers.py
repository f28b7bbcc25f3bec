"""A written answer as its student, and a marker on Gradescope, see it."""

import re
from collections.abc import Iterator, Mapping
from html import escape
from typing import Any, NamedTuple

from autograder.report.model import WrittenAnswer
from autograder.report.text import printable

# Gradescope cuts each output at 100,000 characters, from the middle, which would break a picture.
MAX_HTML = 98_000
_MAX_LOG = 2_000
_PICTURES = ("image/png", "image/jpeg", "image/gif")
_NO_ROOM = "<p>[Too large to show here. Open the submitted file.]</p>"
_NOT_SHOWN = "<p>[A picture that cannot be shown here. Open the submitted file.]</p>"


class _Piece(NamedTuple):
    html: str
    is_picture: bool = False


def answer_status(answer: WrittenAnswer) -> str:
    """Return what was found, in words for the student."""
    has_code = any(cell["cell_type"] == "code" for cell in answer.cells)
    shows_something = any(cell.get("outputs") or cell.get("attachments") for cell in answer.cells)
    if not answer.cells:
        found = (
            "No answer was found. Answer under its label in the notebook or in answers.md, and upload that."
        )
    elif has_code and not shows_something:
        found = f"Found in {answer.place}. Its code has no saved output: run it, and save the notebook."
    else:
        found = f"Found in {answer.place}."
    return " ".join(filter(None, [found, answer.note]))


def answer_html(status: str, answer: WrittenAnswer) -> str:
    """Return the answer with its text as typed, so that none of it acts as HTML. Text gets room first."""
    pieces = [_Piece(f"<p>{escape(printable(status))}</p>")]
    pieces += [piece for cell in answer.cells for piece in _pieces(cell)]
    room = MAX_HTML - len(_NO_ROOM)
    kept = set()
    for position in sorted(range(len(pieces)), key=lambda position: pieces[position].is_picture):
        if (size := len(pieces[position].html) + 1) <= room:
            room -= size
            kept.add(position)
    shown = [piece.html for position, piece in enumerate(pieces) if position in kept]
    return "\n".join(shown if len(kept) == len(pieces) else [*shown, _NO_ROOM])


def _pieces(cell: Mapping[str, Any]) -> Iterator[_Piece]:
    source = re.sub(r"!\[picture\]\(attachment:[\w-]+\)", "", cell["source"])
    if cell["cell_type"] == "code":
        yield _Piece(f"<pre>{_text(source)}</pre>")
    else:
        paragraphs = (_text(paragraph).replace("\n", "<br>\n") for paragraph in source.split("\n\n"))
        yield from (_Piece(f"<p>{paragraph}</p>") for paragraph in paragraphs if paragraph.strip())
    yield from map(_shown, cell.get("attachments", {}).values())
    for output in cell.get("outputs", ()):
        log = output.get("text") or "".join(output.get("traceback", ()))
        yield _shown(output.get("data", {"text/plain": log}))


def _shown(bundle: Mapping[str, str]) -> _Piece:
    for media_type in _PICTURES:
        if media_type in bundle:
            encoded = re.sub("[^A-Za-z0-9+/=]", "", bundle[media_type])
            return _Piece(f'<img alt="picture" src="data:{media_type};base64,{encoded}">', is_picture=True)
    if "image/svg+xml" in bundle:
        return _Piece(_NOT_SHOWN)
    log = re.sub(r"\x1b\[[\d;]*m", "", bundle.get("text/plain", ""))
    return _Piece(f"<pre>{_text(log if len(log) <= _MAX_LOG else '[...]' + log[-_MAX_LOG:])}</pre>")


def _text(text: str) -> str:
    return escape(printable(text), quote=False)
