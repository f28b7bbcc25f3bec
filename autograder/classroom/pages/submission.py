"""A submission's files as HTML, for staff's page about the student."""

import contextlib
import json
from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup

from autograder.classroom.pages.render import highlight, render
from autograder.intake import answer_files, names
from autograder.intake.gather import Upload

_MAX_FILES = 20
_MAX_CHARACTERS = 200_000
_MAX_NOTEBOOK_CHARACTERS = 12_000_000
_TABLE_LINES = 10
_TABLE_BYTES = 2000


class _File(NamedTuple):
    name: str
    html: Markup
    # The numbers beside a module's lines. A notebook has none.
    gutter: str = ""


def submission_page(title: str, upload: Upload, graded: str | None, answers: Iterable[str] = ()) -> bytes:
    """Return part of a page. `graded` is the Report's list of files, and `answers` names answer files."""
    graded_paths = tuple(f"/{path}" for path in graded.split(", ")) if graded else ()

    def is_graded(name: str) -> bool:
        unpacked = "/".join([*names.folders(name), names.base_name(name)])
        return (
            f"/{names.shown(unpacked)}".endswith(graded_paths) or names.shown(names.base_name(name)) == graded
        )

    # A file with no extension of code is taken for data, unless it was graded.
    code = [name for name in upload.files if names.is_code(name) or is_graded(name)]
    code.sort(key=lambda name: (not is_graded(name), names.nearest_first(name)))
    shown = code[:_MAX_FILES]
    files, room = [], _MAX_NOTEBOOK_CHARACTERS
    for name in shown:
        files.append(_file(name, upload.files[name], room))
        room -= len(files[-1].html)
    found = (name for wanted in answers for name in answer_files.best_versions(upload.data, wanted))
    tables = [name for name in found if not name.lower().endswith(".npy")]
    files += [_table_top(name, upload.data[name]) for name in tables]
    others = [*code[_MAX_FILES:], *(name for name in upload.names if name not in code and name not in tables)]
    return render("submission.html", title=title, files=files, others=names.listed(others, most=30))


def _table_top(name: str, content: bytes) -> _File:
    """Return the first lines of a table, which show how it was saved."""
    top = content[:_TABLE_BYTES]
    lines = top.decode(json.detect_encoding(top), "replace").splitlines()
    is_cut = len(lines) > _TABLE_LINES or len(content) > _TABLE_BYTES
    shown = lines[:_TABLE_LINES] + ["[The rest is not shown.]"] * is_cut
    return _File(name, Markup("<pre>{}</pre>").format("\n".join(shown)))


def _file(name: str, content: bytes, room: int) -> _File:
    if content[:100].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{"):
        from autograder.classroom.pages.notebook import notebook_html

        # However a notebook is malformed, its grade stands, and its text is shown instead.
        with contextlib.suppress(Exception):
            return _File(name, notebook_html(content, room))
    text = content[:_MAX_CHARACTERS].decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip() + ("\n# [The rest is not shown.]" if len(content) > _MAX_CHARACTERS else "")
    return _File(name, highlight(text), "\n".join(map(str, range(1, text.count("\n") + 2))))
