"""A submission's files as HTML, for staff's page about the student.

Workers make it, and use no template so that they need not import Jinja.
"""

import contextlib
import json
from collections.abc import Iterable, Sequence

from markupsafe import escape

from autograder.classroom.pages.highlight import highlight
from autograder.intake import answer_files, names
from autograder.intake.gather import Upload
from autograder.intake.sources import holds_a_notebook
from autograder.report.text import printable

_MAX_FILES = 20
_MAX_CHARACTERS = 200_000
_MAX_NOTEBOOK_CHARACTERS = 12_000_000
_TABLE_LINES = 10
_TABLE_BYTES = 2000


def submission_page(upload: Upload, graded: Sequence[str], answers: Iterable[str] = ()) -> bytes:
    """Return part of a page. `graded` are the Report's files, and `answers` names answer files."""
    graded_paths = tuple(f"/{path}" for path in graded)

    def is_graded(name: str) -> bool:
        unpacked = "/".join([*names.folders(name), names.base_name(name)])
        return (
            f"/{names.shown(unpacked)}".endswith(graded_paths) or names.shown(names.base_name(name)) in graded
        )

    # A file with no extension of code is taken for data, unless it was graded.
    code = [name for name in upload.files if names.is_code(name) or is_graded(name)]
    code.sort(key=lambda name: (not is_graded(name), names.nearest_first(name)))
    found = (name for wanted in answers for name in answer_files.best_versions(upload.data, wanted))
    tables = [name for name in found if not name.lower().endswith(".npy")]
    sections, room = [], _MAX_NOTEBOOK_CHARACTERS
    for name in code[:_MAX_FILES]:
        html = _code_html(upload.files[name], room)
        sections += [_heading(name), html]
        room -= len(html)
    for name in tables:
        sections += [_heading(name), _table_top(upload.data[name])]
    if not sections:
        sections.append("<p>There is no code to show.</p>")
    others = [*code[_MAX_FILES:], *(name for name in upload.names if name not in code and name not in tables)]
    if others:
        sections.append(f'<p class="soft">Not shown: {_text(names.listed(others, most=30))}.</p>')
    return "\n".join([*sections, ""]).encode(errors="replace")


def _text(text: str) -> str:
    return escape(printable(text))


def _heading(name: str) -> str:
    return f'<h2 class="file"><code>{_text(name)}</code></h2>'


def _table_top(content: bytes) -> str:
    """Return the first lines of a table, which show how it was saved."""
    top = content[:_TABLE_BYTES]
    lines = top.decode(json.detect_encoding(top), "replace").splitlines()
    if len(lines) > _TABLE_LINES or len(content) > _TABLE_BYTES:
        lines[_TABLE_LINES:] = ["[The rest is not shown.]"]
    shown = _text("\n".join(lines))
    return f"<pre>{shown}</pre>"


def _code_html(content: bytes, room: int) -> str:
    """Return a notebook in about `room` characters, or a module with its line numbers."""
    if holds_a_notebook(content):
        from autograder.classroom.pages.notebook import notebook_html

        # However a notebook is malformed, its grade stands, and its text is shown instead.
        with contextlib.suppress(Exception):
            return notebook_html(content, room)
    text = content[:_MAX_CHARACTERS].decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip() + ("\n# [The rest is not shown.]" if len(content) > _MAX_CHARACTERS else "")
    numbers = "\n".join(map(str, range(1, text.count("\n") + 2)))
    return f'<div class="module"><pre class="soft">{numbers}</pre><pre>\n{highlight(text)}</pre></div>'
